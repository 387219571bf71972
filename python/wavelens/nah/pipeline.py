"""`reconstruct`: checks the options and runs the chosen solver on each frequency."""

import warnings
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks, _core
from wavelens._arrays import Reals
from wavelens.nah import classical
from wavelens.nah.grid import Grid
from wavelens.nah.hologram import Hologram, describe_frequencies
from wavelens.nah.propagator import DENSITY, SOUND_SPEED, Propagator
from wavelens.nah.sources import Sources

METHODS = ("auto", *classical.SPECTRAL, *classical.ITERATIVE)
MOST_MICROPHONES = 10_000
MOST_PATHS = 250_000_000  # microphones times sources; G then takes 4 GB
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
    sound_speed: float = SOUND_SPEED,
    density: float = DENSITY,
) -> Sources:
    """Find the strengths q of monopoles on a grid that explain the pressures p at the microphones.

    Args:
        hologram: The measurement.
        grid: Where the sources lie.
        method: What is known about the source. Each minimises ‖Gq − p‖² + λR(q): "ln" (least norm),
            "tsvd" (truncated SVD), "cs" (a few points), "tv" (flat patches), "tgv" (smooth shapes),
            "cs-tv" and "cs-tgv" (compact patches). "auto" is "ln".
        regularization: λ, as a number or one for each frequency. By default the data decide.
        snr_db: The signal-to-noise ratio from which to set λ instead.
        tolerance, max_iterations: Where the iterative solvers stop; by default 1e-4 and 200,000.
        sound_speed, density: Of the air, in m/s and kg/m³.

    Example:
        >>> import wavelens as wl
        >>> problem = wl.gallery.piston()
        >>> wl.reconstruct(problem.hologram, problem.grid, "tv").velocity.shape
        (41, 41)
    """
    for name, value, kind in (("hologram", hologram, Hologram), ("grid", grid, Grid)):
        if not isinstance(value, kind):
            raise ValueError(f"{name} must be a wavelens.{kind.__name__}, got {type(value).__name__}")
    method = "ln" if _checks.choice("method", method, METHODS) == "auto" else method
    microphones, cells = len(hologram.positions), len(grid.x) * len(grid.y)
    if microphones > MOST_MICROPHONES or microphones * cells > MOST_PATHS:
        raise ValueError(
            f"{microphones:,} microphones and {cells:,} sources are too many: the limits are "
            f"{MOST_MICROPHONES:,} microphones and {MOST_PATHS:,} for the product; use fewer"
        )
    if (touching := np.flatnonzero(grid.on_plane(hologram.positions))).size:
        raise ValueError(
            f"microphone {touching[0]} lies on the source plane, z = {grid.z:g} m; "
            "give the microphones their stand-off, or move the grid with z="
        )
    G = Propagator.of(hologram.positions, grid.points, hologram.frequency, sound_speed, density)
    pressure = np.atleast_2d(hologram.pressure)
    if regularization is not None and snr_db is not None:
        raise ValueError("regularization and snr_db both set the weight; give only one")
    weight = _per_frequency("regularization", regularization, len(pressure), 0, np.inf)
    snr = _per_frequency("snr_db", snr_db, len(pressure), -100, 400)
    parameters: dict[str, Any] = {} if snr is None else {"snr_db": snr.tolist()}
    if method in classical.SPECTRAL:
        _checks.unused(method, tolerance=tolerance, max_iterations=max_iterations)
    else:
        stopping = _stopping(tolerance, max_iterations)
        parameters |= asdict(stopping)

    def solve(part: slice) -> classical.Solution:
        hints = None if weight is None else weight[part], None if snr is None else snr[part]
        if method in classical.SPECTRAL:
            return classical.solve_spectral(G[part], pressure[part], method, *hints)
        return classical.solve_iterative(G[part], pressure[part], method, *hints, len(grid.x), stopping)

    batch = max(_BATCH_ENTRIES // (len(G.receivers) * (len(G.receivers) + 256)), 2 * _core.get_threads())
    parts = [solve(slice(first, first + batch)) for first in range(0, len(pressure), batch)]
    solution = classical.Solution(
        *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(parts[0]))
    )
    if not solution.converged.all():
        where = describe_frequencies(np.ravel(hologram.frequency)[~solution.converged])
        warnings.warn(
            f"{method} did not converge at {where}; raise max_iterations", ConvergenceWarning, stacklevel=2
        )

    def shaped(values: NDArray[Any]) -> Any:
        return values if np.ndim(hologram.frequency) else values[0] if values.ndim > 1 else values.item()

    strength = shaped(solution.strengths.reshape(-1, *grid.shape))
    return Sources(
        strength=strength,
        strength_error=np.broadcast_to(np.nan, strength.shape),
        grid=grid,
        hologram=hologram,
        regularization=shaped(solution.weight),
        iterations=shaped(solution.iterations),
        converged=shaped(solution.converged),
        sound_speed=float(sound_speed),
        density=float(density),
        method=method,
        parameters=parameters,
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
