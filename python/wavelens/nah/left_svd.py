"""Singular values and left vectors of a matrix with many rows, from LAPACK's steps taken one by one."""

from functools import cached_property

import numpy as np

from wavelens._arrays import Complexes

_BLOCK = 64  # of the workspace; with less, LAPACK falls back to products of vectors


class LeftSvd:
    """For A (M, N), with AAᴴ = Q·Z·diag(values²)·Zᵀ·Qᴴ and the largest value first.

    Forming U = QZ costs as much as the rest, and one projection does not need it.
    """

    def __init__(self, matrix: Complexes) -> None:
        from scipy.linalg import blas, eigh_tridiagonal, lapack

        # In C order this is the conjugate of AAᴴ, so what follows gives the conjugate of U.
        outer = blas.zherk(1, matrix.T, trans=2, lower=1)
        reflectors, diagonal, beside, self._scales, _ = lapack.zhetrd(
            outer, lower=1, lwork=_BLOCK * len(outer), overwrite_a=1
        )
        self._reflectors = np.asfortranarray(reflectors[1:, :-1])
        squares, rotation = eigh_tridiagonal(diagonal, beside, check_finite=False)
        self.values, self._rotation = np.sqrt(np.maximum(squares[::-1], 0)), rotation[:, ::-1]

    def project(self, p: Complexes) -> Complexes:
        """Uᴴp."""
        turned = self._reflect("C", p.conj()[:, np.newaxis])[:, 0]
        return turned.real @ self._rotation - 1j * (turned.imag @ self._rotation)

    @cached_property
    def vectors(self) -> Complexes:
        """Uᵀ."""
        return self._reflect("N", self._rotation).T.conj()

    def _reflect(self, how: str, columns: np.ndarray) -> Complexes:
        from scipy.linalg import lapack

        out = np.array(columns, complex, order="F")
        if len(out) > 1:
            room = _BLOCK * (out.shape[1] + 2 * _BLOCK)
            out[1:] = lapack.zunmqr("L", how, self._reflectors, self._scales, out[1:], room)[0]
        return out
