"""`reconstruct`: checks the options and runs the chosen solver on each frequency."""

import warnings
from dataclasses import asdict
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks, _core
from wavelens._arrays import Reals
from wavelens.nah import classical
from wavelens.nah.grid import Grid
from wavelens.nah.hologram import Hologram, describe_frequencies
from wavelens.nah.layers import Layers
from wavelens.nah.neural import NETWORKS
from wavelens.nah.propagator import DENSITY, SOUND_SPEED, Propagator
from wavelens.nah.rig import Rig
from wavelens.nah.solution import Solution
from wavelens.nah.solvers import METHODS, Solver, account_for_choice
from wavelens.nah.sources import Sources
from wavelens.nah.spectrum import Spectrum

_BATCH_ENTRIES = 1 << 21  # of singular vectors and evidence tables held at once


class ConvergenceWarning(UserWarning):
    """An iterative solver reached its iteration limit before its tolerance."""


def reconstruct(
    hologram: Hologram,
    grid: Grid,
    method: str = "auto",
    *,
    regularization: ArrayLike | None = None,
    snr_db: ArrayLike | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    weights: str | PathLike[str] | None = None,
    device: str = "cpu",
    sound_speed: float = SOUND_SPEED,
    density: float = DENSITY,
) -> Sources:
    """Find the strengths q of monopoles on a grid that explain the pressures p at the microphones.

    Args:
        hologram: The measurement.
        grid: Where the sources lie.
        method: "auto" is "prior-net", our trained network, wherever it is reliable, and otherwise
            "ln". "vn" and "pnn" are the paper's Variational and Point Neuron Networks. The others
            minimise ‖Gq − p‖² + λR(q): "ln" (least norm), "tsvd" (truncated SVD), "cs" (a few
            points), "tv" (flat patches), "tgv" (smooth shapes), "cs-tv" and "cs-tgv" (compact patches).
        regularization: λ, as a number or one for each frequency. By default the data decide.
        snr_db: The signal-to-noise ratio, as a hint. "prior-net" judges the noise for itself.
        tolerance, max_iterations: Where the iterative solvers stop; by default 1e-4 and 200,000.
        weights: A file from `wavelens.train`, to use in place of the shipped network.
        device: Where "prior-net" and "vn" run: "cpu", "cuda" or "cuda:N".
        sound_speed, density: Of the air, in m/s and kg/m³.

    Example:
        >>> import wavelens as wl
        >>> problem = wl.gallery.piston()
        >>> sources = wl.reconstruct(problem.hologram, problem.grid)
        >>> sources.method, sources.velocity.shape
        ('prior-net', (41, 41))
    """
    _checks.choice("method", method, METHODS)
    rig = Rig.checked(
        _checks.instance("hologram", hologram, Hologram).positions, _checks.instance("grid", grid, Grid)
    )
    G = Propagator.of(hologram.positions, grid.points, hologram.frequency, sound_speed, density)
    pressure = np.atleast_2d(hologram.pressure)
    if regularization is not None and snr_db is not None:
        raise ValueError("regularization and snr_db both set the weight; give only one")
    weight = _per_frequency("regularization", regularization, len(pressure), 0, np.inf)
    snr = _per_frequency("snr_db", snr_db, len(pressure), -100, 400)
    parameters: dict[str, Any] = {} if snr is None else {"snr_db": snr.tolist()}
    stopping = _stopping(tolerance, max_iterations)
    if method in classical.ITERATIVE:
        parameters |= asdict(stopping)
    else:
        _checks.unused(method, tolerance=tolerance, max_iterations=max_iterations)
    if method in ("pnn", *NETWORKS):
        _checks.unused(method, regularization=regularization)
    device = _checks.device(device)
    if method not in ("auto", *NETWORKS):
        _checks.unused(method, weights=weights, device=device != "cpu")
    file = None if weights is None else _checks.path("weights", weights)
    if file:
        parameters["weights"] = str(file)

    solver = Solver(method, rig, weight, snr, stopping, file, device)
    batch = max(_BATCH_ENTRIES // (len(G.receivers) * (len(G.receivers) + 256)), 2 * _core.get_threads())
    batches = np.split(np.arange(len(pressure)), range(batch, len(pressure), batch))
    parts, objections = zip(
        *(solver(Spectrum.of(G[rows], pressure[rows]), rows) for rows in batches), strict=True
    )
    solution = Solution.gathered(list(zip(batches, parts, strict=True)), len(pressure))
    if method == "auto":
        method, account = account_for_choice(np.concatenate(objections), np.ravel(hologram.frequency))
        parameters |= account
    if not np.all(solution.converged):
        where = describe_frequencies(np.ravel(hologram.frequency)[~np.asarray(solution.converged)])
        warnings.warn(
            f"{method} did not converge at {where}; raise max_iterations", ConvergenceWarning, stacklevel=2
        )

    def shaped(values: Any) -> Any:
        return values if np.ndim(hologram.frequency) else values[0] if values.ndim > 1 else values.item()

    def images(values: NDArray[Any]) -> Any:
        return shaped(values.reshape(*values.shape[:-1], *grid.shape))

    strength = images(solution.strengths)
    return Sources(
        strength=strength,
        strength_error=np.broadcast_to(np.nan, strength.shape)
        if solution.error is None
        else images(solution.error),
        grid=grid,
        hologram=hologram,
        regularization=shaped(solution.weight),
        iterations=shaped(solution.iterations),
        converged=shaped(solution.converged),
        sound_speed=float(sound_speed),
        density=float(density),
        method=method,
        parameters=parameters,
        layers=None if solution.layers is None else Layers(images(solution.layers), grid),
    )


def _per_frequency(name: str, value: ArrayLike | None, count: int, low: float, high: float) -> Reals | None:
    if value is None:
        return None
    values = _checks.finite(name, value)
    if values.shape not in ((), (1,), (count,)):
        raise ValueError(
            f"{name} must be a number or one for each of {count} frequencies, got shape {values.shape}"
        )
    if ((values < low) | (values > high)).any():
        raise ValueError(f"{name} must lie between {low} and {high}, got {value}")
    return np.full(count, values)


def _stopping(tolerance: float | None, max_iterations: int | None) -> classical.Stopping:
    default = classical.Stopping()
    return classical.Stopping(
        default.tolerance if tolerance is None else _checks.positive("tolerance", tolerance),
        default.max_iterations if max_iterations is None else _checks.count("max_iterations", max_iterations),
    )
