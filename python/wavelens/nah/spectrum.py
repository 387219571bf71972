"""The problem in the singular basis of G: least norm, truncation, and the evidence for a weight."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens._arrays import Complexes, Reals
from wavelens.nah.propagator import Propagator

# The weights that the evidence chooses from, as powers of ten of s_max². The lowest stands for
# 120 dB, which is beyond any microphone and within the precision of the fast SVD.
LOWEST, HIGHEST = -12, 2
# Near the array's sampling limit a source can excite the weakest modes most, which the likelihood
# alone would call pure noise. So a measurement is taken to be at least 8 dB above its noise.
_NOISE_SHARES = 10 ** (-np.arange(8, 100, 3) / 10)
# A residual may be mostly noise. Lower levels would gain nothing: a network has fitted the strong modes
# already, so the evidence against signal is strong where there is none.
_RESIDUAL_NOISE_SHARES = 10 ** (-np.arange(-3, 60, 3) / 10)
_DECAYS = np.array([0, 0.25, 0.5, 1, 1.5, 2.5])


@dataclass(frozen=True)
class Spectrum:
    """For each of F frequencies: `values` s (F, K) and `vectors` Uᵀ (F, K, M)."""

    G: Propagator
    pressure: Complexes
    values: Reals
    vectors: Complexes

    @classmethod
    def of(cls, G: Propagator, pressure: Complexes, precise: bool = False) -> "Spectrum":
        return cls(G, pressure, *G.svd(precise))

    def __getitem__(self, rows: NDArray[Any]) -> "Spectrum":
        return Spectrum(self.G[rows], self.pressure[rows], self.values[rows], self.vectors[rows])

    @cached_property
    def projection(self) -> Complexes:
        """Uᴴp, (F, K)."""
        return np.einsum("fkm,fm->fk", self.vectors, self.pressure.conj()).conj()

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
        gains = np.divide(
            1, squares if truncate else squares + weight, out=np.zeros_like(squares), where=kept
        )
        return self._combine(gains)

    def signal_in_residual(self) -> Complexes:
        """Given what an image leaves unexplained, the sources (F, N) that the evidence finds in it."""
        shares = self.signal_shares(_RESIDUAL_NOISE_SHARES)[0]
        return self._combine(shares / (self._squares * self.values[:, :1] ** 2))

    def _combine(self, gains: Reals) -> Complexes:
        return self.G.back_propagate(np.einsum("fk,fkm->fm", self.projection * gains, self.vectors))

    def signal_shares(self, noise_shares: Reals = _NOISE_SHARES) -> tuple[Reals, Reals]:
        """The share of each mode that is signal, (F, K), and the SNR at the microphones in dB, (F,).

        Mode i is taken to have the variance σ²(sᵢ^(2 + 2γ) + ε), and γ and ε are weighted by their
        marginal likelihood. White sources have γ = 0. Extended ones put less into the weak modes,
        and fixing γ = 0 for them would mistake noise for signal and double the error.
        """
        microphones, rank = self.pressure.shape[1], self.values.shape[1]
        total = (abs(self.pressure) ** 2).sum(1, keepdims=True)
        energies = np.divide(
            abs(self.projection) ** 2, total, out=np.ones_like(self.values) / rank, where=total > 0
        )
        signal = self._squares[:, np.newaxis, np.newaxis] ** (1 + _DECAYS[:, np.newaxis, np.newaxis])
        noise = signal.sum(-1) / microphones * noise_shares  # (F, decays, levels)
        precision = 1 / (signal + noise[..., np.newaxis])
        scale = np.einsum("fdlk,fk->fdl", precision, energies)
        if rank < microphones:  # the part of p that no source can produce
            scale += np.maximum(1 - energies.sum(1), 0)[:, np.newaxis, np.newaxis] / noise
        evidence = (
            np.log(precision).sum(-1) - (microphones - rank) * np.log(noise) - microphones * np.log(scale)
        )
        belief = np.exp(evidence - evidence.max((1, 2), keepdims=True))
        belief /= belief.sum((1, 2), keepdims=True)
        shares = 1 - np.einsum("fdl,fdlk->fk", belief * noise, precision)
        return np.maximum(shares, 0), -10 * np.log10((belief * scale * noise).sum((1, 2)))

    def best_weight(self, truncate: bool) -> Reals:
        """The λ whose solution is closest to the posterior mean, and so has the least expected error."""
        squares = self._squares[:, np.newaxis]
        weights = 10.0 ** np.arange(LOWEST, HIGHEST, 0.1)
        passed = (
            squares > weights[:, np.newaxis] if truncate else squares / (squares + weights[:, np.newaxis])
        )
        miss = (passed - self.signal_shares()[0][:, np.newaxis]) ** 2
        error = np.einsum("flk,fk->fl", miss, abs(self.projection) ** 2 / self._squares)
        return weights[error.argmin(1)] * self.largest**2

    @property
    def _squares(self) -> Reals:
        """(s/s_max)², no smaller than the fast SVD can tell."""
        return np.maximum((self.values / self.values[:, :1]) ** 2, 1e-15)
