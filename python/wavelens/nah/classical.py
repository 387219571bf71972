"""The classical solvers, which all minimise ‖Gq − p‖² + λR(q)."""

from dataclasses import dataclass

import numpy as np

from wavelens import _core
from wavelens._arrays import Complexes, Reals
from wavelens.nah.solution import Solution
from wavelens.nah.spectrum import LOWEST, Spectrum

SPECTRAL = ("ln", "tsvd")
# The order of the differences in R (0 for none), and the weight μ of ‖q‖₁ in it.
ITERATIVE = {"cs": (0, 1.0), "tv": (1, 0.0), "tgv": (2, 0.0), "cs-tv": (1, 1.0), "cs-tgv": (2, 1.0)}
CRITERIA = ("evidence", "paper", "gcv", "l-curve")

# Where every mode of G is well above the noise, the evidence cannot tell noise from signal and
# overrates the SNR. No array is calibrated better than this.
_HIGHEST_SNR_DB = 40.0
# Eq. 25 takes no account of the penalty's size. A sum of two penalties needs a smaller weight.
_EASING_DB = {"cs": 0, "tv": 2, "tgv": 0, "cs-tv": 8, "cs-tgv": 8}


@dataclass(frozen=True)
class Stopping:
    tolerance: float = 1e-4
    max_iterations: int = 200_000


@dataclass(frozen=True)
class Weighting:
    """How λ is set: by `weight` or by `snr_db`, one for each frequency, or else by `criterion`."""

    weight: Reals | None = None
    snr_db: Reals | None = None
    criterion: str = "evidence"

    def __getitem__(self, rows: np.ndarray) -> "Weighting":
        weight, snr_db = (None if hint is None else hint[rows] for hint in (self.weight, self.snr_db))
        return Weighting(weight, snr_db, self.criterion)

    def for_quadratic(self, spectrum: Spectrum, truncate: bool = False) -> Reals:
        if self.weight is not None:
            return self.weight
        if self.snr_db is None and self.criterion != "paper":
            return spectrum.best_weight(self.criterion, truncate)
        # Eq. 25 itself would make λ depend on the gain of p, which a quadratic penalty must not.
        return spectrum.largest**2 * 10 ** (-self._snr_db(spectrum) / 10)

    def for_iterative(self, spectrum: Spectrum, method: str) -> Reals:
        if self.weight is not None:
            return self.weight
        snr_db = self._snr_db(spectrum)
        if self.snr_db is not None or self.criterion == "paper":
            return _equation_25(spectrum, snr_db)
        # Above the frequency that the array samples, G is well conditioned. The noise can then not be
        # measured, but neither is it amplified, so a close fit is safe.
        condition_db = -20 * np.log10(np.maximum(spectrum.values[:, -1] / spectrum.largest, 1e-9))
        weight = _equation_25(
            spectrum, np.maximum(snr_db + _EASING_DB[method], np.minimum(30, 60 - 1.5 * condition_db))
        )
        least_db = np.minimum(snr_db - 8, np.where(condition_db < 25, 10, np.inf))
        return _weight_for_points(spectrum, least_db, weight) if method == "cs" else weight

    def _snr_db(self, spectrum: Spectrum) -> Reals:
        return (
            np.minimum(spectrum.signal_shares()[1], _HIGHEST_SNR_DB) if self.snr_db is None else self.snr_db
        )


def solve_spectral(spectrum: Spectrum, method: str, weighting: Weighting) -> Solution:
    truncate = method == "tsvd"
    weight = weighting.for_quadratic(spectrum, truncate)
    strengths = spectrum.solve(weight, truncate)
    delicate = np.maximum(weight, spectrum.values[:, -1] ** 2) < 0.5 * 10.0**LOWEST * spectrum.largest**2
    if delicate.any():
        precise = Spectrum.of(spectrum.G[delicate], spectrum.pressure[delicate], precise=True)
        strengths[delicate] = precise.solve(weight[delicate], truncate)
    return Solution(strengths, weight)


def solve_iterative(
    spectrum: Spectrum, method: str, weight: Reals, row_length: int, stopping: Stopping
) -> Solution:
    # The core works in single precision, on a problem with ‖G‖ = ‖p‖ = 1 and half the objective.
    largest, size = spectrum.largest, np.linalg.norm(spectrum.pressure, axis=1)
    size = np.where(size > 0, size, 1)
    scaled = weight / (2 * largest * size)
    order, sparsity = ITERATIVE[method]
    strengths, iterations, residuals = _core.kernels.minimise(
        *spectrum.G.arguments,
        spectrum.pressure / size[:, np.newaxis],
        1 / largest,
        sparsity * scaled,
        scaled,
        order,
        row_length,
        stopping.tolerance,
        stopping.max_iterations,
        _core.get_threads(),
    )
    return Solution(
        strengths * (size / largest)[:, np.newaxis], weight, iterations, residuals <= stopping.tolerance
    )


def _equation_25(spectrum: Spectrum, snr_db: Reals | float) -> Reals:
    size = np.linalg.norm(spectrum.pressure, axis=1)
    return spectrum.largest * 10 ** (-snr_db / 20) * size / np.sqrt(len(spectrum.G.sources))


def _weight_for_points(spectrum: Spectrum, least_db: Reals, otherwise: Reals) -> Reals:
    """Where a few points explain the data to `least_db`, the λ that just keeps other sources at zero.

    It follows from the noise, which is what those points leave over. Each round sharpens the other.
    """
    trial, rows = _equation_25(spectrum, 5.0), np.flatnonzero(spectrum.pressure.any(1))
    microphones, sources = len(spectrum.G.receivers), len(spectrum.G.sources)
    found_db = np.full(len(trial), -np.inf)
    for _ in range(2):
        if not rows.size:
            break
        images = solve_iterative(spectrum[rows], "cs", trial[rows], sources, Stopping(3e-3, 3000)).strengths
        for row, image in zip(rows, images, strict=True):
            trial[row], found_db[row] = _noise_threshold(
                spectrum.G[row : row + 1].matrix()[0], spectrum.pressure[row], image
            )
        rows = rows[np.isfinite(found_db[rows])]
    return np.where((found_db > least_db) & (microphones >= 8), trial, otherwise)


def _noise_threshold(G: Complexes, p: Complexes, image: Complexes) -> tuple[float, float]:
    """The universal threshold as λ, and the SNR in dB; −∞ if the image is more than a few points."""
    energy = abs(image / (abs(image).max() or 1)) ** 2
    active = np.flatnonzero(energy > 3e-3)
    if not 0 < len(active) <= len(p) / 2 or energy.sum() ** 2 > len(p) / 6 * (energy**2).sum():
        return np.nan, -np.inf
    left = np.linalg.norm(p - G[:, active] @ np.linalg.lstsq(G[:, active], p)[0]) / np.sqrt(
        len(p) - len(active)
    )
    rms = np.linalg.norm(p) / np.sqrt(len(p))
    noise = max(left, 10 ** (-_HIGHEST_SNR_DB / 20) * rms / 3)
    column = np.linalg.norm(G) / np.sqrt(G.shape[1])
    return float(2 * noise * column * np.sqrt(np.log(G.shape[1]))), float(20 * np.log10(rms / noise))
