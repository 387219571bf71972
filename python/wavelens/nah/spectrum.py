"""The problem in the singular basis of G: least norm, truncation, and the evidence for a weight."""

from dataclasses import dataclass

import numpy as np

from wavelens.nah.propagator import Complexes, Propagator, Reals

# The weights that the evidence chooses from, as powers of ten of s_max². The lowest stands for
# 120 dB, which is beyond any microphone and within the precision of the fast SVD.
LOWEST, HIGHEST = -12, 2


@dataclass(frozen=True)
class Spectrum:
    """For each of F frequencies: `values` s (F, K), `vectors` Uᵀ (F, K, M) and `projection` Uᴴp (F, K)."""

    G: Propagator
    pressure: Complexes
    values: Reals
    vectors: Complexes
    projection: Complexes

    @classmethod
    def of(cls, G: Propagator, pressure: Complexes, precise: bool = False) -> "Spectrum":
        values, vectors = G.svd(precise)
        return cls(G, pressure, values, vectors, np.einsum("fkm,fm->fk", vectors, pressure.conj()).conj())

    @property
    def largest(self) -> Reals:
        return self.values[:, 0]

    def solve(self, weight: Reals, truncate: bool) -> Complexes:
        """Least norm for the weight λ, or with `truncate` the modes with s² > λ alone. (F, N)."""
        squares, weight = self.values**2, weight[:, np.newaxis]
        rounding = (1e-14 * self.values[:, :1]) ** 2
        kept = squares > (np.maximum(weight, rounding) if truncate else rounding)
        if not truncate:  # a mode whose value was rounded to zero still carries s/λ
            kept |= weight > 1e14 * rounding
        gains = np.divide(1, squares if truncate else squares + weight, out=np.zeros_like(squares), where=kept)
        return self.G.back_propagate(np.einsum("fk,fkm->fm", self.projection * gains, self.vectors))

    def most_likely_weight(self) -> Reals:
        """The λ that maximises the marginal likelihood of p, for white sources and white noise."""
        exponents = np.tile(np.arange(LOWEST, HIGHEST + 0.1, 0.5), (len(self.values), 1))
        for spacing in (0.1, 0.02, 0.0):
            cost, _ = self._evidence(10.0**exponents)
            best = np.take_along_axis(exponents, cost.argmin(1)[:, np.newaxis], 1)
            exponents = np.clip(best + spacing * np.arange(-3, 4), LOWEST, HIGHEST)
        return 10.0 ** best[:, 0] * self.largest**2

    def snr_db(self, weight: Reals) -> Reals:
        """The signal-to-noise ratio at the microphones that a least-norm weight implies."""
        ratio = (weight / self.largest**2)[:, np.newaxis]
        return -10 * np.log10((ratio * self._evidence(ratio)[1])[:, 0])

    def _evidence(self, ratios: Reals) -> tuple[Reals, Reals]:
        """For weights (F, L) over s_max²: minus the log likelihood, and the sources' variance over ‖p‖².

        p has the covariance σ²(GGᴴ + λI), and σ² takes its most likely value.
        """
        microphones, rank = self.pressure.shape[1], self.values.shape[1]
        total = (abs(self.pressure) ** 2).sum(1, keepdims=True)
        shares = np.divide(abs(self.projection) ** 2, total, out=np.ones_like(self.values) / rank, where=total > 0)
        variances = ((self.values / self.values[:, :1]) ** 2)[:, np.newaxis] + ratios[..., np.newaxis]
        energy = (shares[:, np.newaxis] / variances).sum(-1)
        if rank < microphones:  # the part of p that no source can produce
            energy += np.maximum(1 - shares.sum(1, keepdims=True), 0) / ratios
        return np.log(variances).sum(-1) + (microphones - rank) * np.log(ratios) + microphones * np.log(energy), energy
