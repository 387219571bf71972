"""The Gaussian prior with a correlation length: R(q) = qᴴK⁻¹q, where K = exp(−r²/2ℓ²)."""

from functools import cache

import numpy as np

from wavelens._arrays import Complexes, Reals
from wavelens.nah.classical import Weighting
from wavelens.nah.grid import Grid
from wavelens.nah.propagator import Propagator, left_svd
from wavelens.nah.solution import Solution
from wavelens.nah.spectrum import Spectrum

# The lengths that the marginal likelihood chooses from, in microphone spacings.
_LENGTHS, _FIRST_TRIED = (0.1, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0), 5


class SmoothSolver:
    def __init__(self, grid: Grid, spacing: float, length: float | None) -> None:
        self.grid = grid
        self.lengths = [share * spacing for share in _LENGTHS] if length is None else [length]
        self.roots = cache(self._roots)

    def __call__(self, G: Propagator, pressure: Complexes, weighting: Weighting) -> Solution:
        rows = [np.array([row]) for row in range(len(pressure))]
        return Solution.gathered(
            [(row, self._solve(G[row], pressure[row], weighting[row])) for row in rows], len(rows)
        )

    def _solve(self, G: Propagator, p: Complexes, weighting: Weighting) -> Solution:
        matrix = G.matrix().reshape(-1, *self.grid.shape)

        @cache
        def trial(index: int) -> tuple[float, Reals, Complexes, Spectrum]:
            """With K = LLᵀ and q = Lw, the problem for w is least norm with GL for G."""
            rows, columns = self.roots(self.lengths[index])
            product = _sandwich(rows.T, matrix, columns).reshape(len(matrix), -1)
            values, vectors = left_svd(product)
            spectrum = Spectrum(G, p, values[np.newaxis], vectors[np.newaxis])
            evidence, weight = spectrum.white_prior()
            return evidence[0], weight, product, spectrum

        best = min(_FIRST_TRIED, len(self.lengths) - 1)
        for step in (1, -1):  # the likelihood has one peak
            while 0 <= best + step < len(self.lengths) and trial(best + step)[0] > trial(best)[0]:
                best += step
        _, likeliest, product, spectrum = trial(best)
        by_evidence = (
            weighting.weight is None and weighting.snr_db is None and weighting.criterion == "evidence"
        )
        weight = likeliest if by_evidence else weighting.for_quadratic(spectrum)

        rows, columns = self.roots(self.lengths[best])
        variances = np.maximum(spectrum.values[0] ** 2 + weight, 1e-14 * spectrum.largest**2)
        # Each whitened mode of the data, as the image that it would add.
        modes = (spectrum.vectors[0].conj() / np.sqrt(variances)[:, np.newaxis]) @ product
        modes = _sandwich(rows, modes.reshape(len(modes), rows.shape[1], -1), columns.T).reshape(
            len(modes), -1
        )
        white = spectrum.projection[0] / np.sqrt(variances)
        unknown = np.maximum(1 - (modes.real**2 + modes.imag**2).sum(0), 0)
        error = np.sqrt(np.mean(abs(white) ** 2) * unknown)
        strengths = (white.conj() @ modes).conj()
        return Solution(
            strengths[np.newaxis], weight, error=error[np.newaxis], length=np.array([self.lengths[best]])
        )

    def _roots(self, length: float) -> tuple[Reals, Reals]:
        """Along y and x, L with LLᵀ = K, less the columns that add nothing."""
        roots = []
        for axis in (self.grid.y, self.grid.x):
            values, vectors = np.linalg.eigh(np.exp(-0.5 * (np.subtract.outer(axis, axis) / length) ** 2))
            kept = values > 1e-8 * values[-1]
            roots.append(vectors[:, kept] * np.sqrt(values[kept]))
        return roots[0], roots[1]


def _sandwich(left: Reals, images: Complexes, right: Reals) -> Complexes:
    """left·image·right for each image, in real arithmetic."""
    half = (left @ np.ascontiguousarray(images).view(float)).reshape(len(images) * len(left), -1)
    return (half @ np.kron(right, np.eye(2))).view(complex).reshape(len(images), len(left), -1)
