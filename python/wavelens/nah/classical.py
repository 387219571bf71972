"""The classical solvers, which all minimise ‖Gq − p‖² + λR(q)."""

from dataclasses import dataclass

import numpy as np

from wavelens import _core
from wavelens._arrays import Reals
from wavelens.nah.solution import Solution
from wavelens.nah.spectrum import LOWEST, Spectrum

SPECTRAL = ("ln", "tsvd")
# The order of the differences in R (0 for none), and the weight μ of ‖q‖₁ in it.
ITERATIVE = {"cs": (0, 1.0), "tv": (1, 0.0), "tgv": (2, 0.0), "cs-tv": (1, 1.0), "cs-tgv": (2, 1.0)}

# Where every mode of G is well above the noise, the evidence cannot tell noise from signal and
# overrates the SNR. No array is calibrated better than this.
HIGHEST_SNR_DB = 40.0


@dataclass(frozen=True)
class Stopping:
    tolerance: float = 1e-4
    max_iterations: int = 200_000


def solve_spectral(spectrum: Spectrum, method: str, weight: Reals | None, snr_db: Reals | None) -> Solution:
    G, pressure = spectrum.G, spectrum.pressure
    if weight is None:
        # Eq. 25 of the paper would make λ depend on the gain of p, which this penalty must not.
        weight = (
            spectrum.best_weight(method == "tsvd")
            if snr_db is None
            else spectrum.largest**2 * 10 ** (-snr_db / 10)
        )
    strengths = spectrum.solve(weight, method == "tsvd")
    delicate = np.maximum(weight, spectrum.values[:, -1] ** 2) < 0.5 * 10.0**LOWEST * spectrum.largest**2
    if delicate.any():
        strengths[delicate] = Spectrum.of(G[delicate], pressure[delicate], precise=True).solve(
            weight[delicate], method == "tsvd"
        )
    return Solution(strengths, weight)


def solve_iterative(
    spectrum: Spectrum,
    method: str,
    weight: Reals | None,
    snr_db: Reals | None,
    row_length: int,
    stopping: Stopping,
) -> Solution:
    G, pressure = spectrum.G, spectrum.pressure
    largest, size = spectrum.largest, np.linalg.norm(pressure, axis=1)
    if weight is None:
        if snr_db is None:
            snr_db = np.minimum(spectrum.signal_shares()[1], HIGHEST_SNR_DB)
        weight = largest * 10 ** (-snr_db / 20) * size / np.sqrt(len(G.sources))  # Eq. 25
    # The core works in single precision, on a problem with ‖G‖ = ‖p‖ = 1 and half the objective.
    size = np.where(size > 0, size, 1)
    scaled = weight / (2 * largest * size)
    order, sparsity = ITERATIVE[method]
    strengths, iterations, residuals = _core.kernels.minimise(
        *G.arguments,
        pressure / size[:, np.newaxis],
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
