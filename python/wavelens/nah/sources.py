"""The result of `reconstruct`, and the sound field that it radiates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks
from wavelens._arrays import Complexes, Reals
from wavelens._result import Result
from wavelens._version import __version__
from wavelens.nah.grid import Grid
from wavelens.nah.hologram import Hologram, describe_frequencies
from wavelens.nah.layers import Layers
from wavelens.nah.propagator import Propagator


@dataclass(frozen=True, eq=False, repr=False)
class Sources(Result):
    """Monopoles on a grid that reproduce a hologram.

    With several frequencies, every array and every number has a leading axis of length F.

    Attributes:
        strength: (ny, nx) complex volume velocities, as peak values in m³/s.
        strength_error: Their standard errors. Only "prior-net" gives them; they are NaN otherwise.
        grid, hologram: The inputs.
        regularization: The weight λ that was used; NaN for the networks.
        iterations, converged: How the solver ended; 0 and True for the direct ones.
        sound_speed, density: Of the air, in m/s and kg/m³.
        method: What ran. Where "auto" chose by frequency it is "prior-net+ln", and
            `parameters["methods"]` has each frequency's.
        parameters, version: How the result was made.
        layers: For "vn", the image after each layer.
    """

    strength: Complexes
    strength_error: Reals
    grid: Grid
    hologram: Hologram
    regularization: float | Reals
    iterations: int | NDArray[np.intp]
    converged: bool | NDArray[np.bool_]
    sound_speed: float
    density: float
    method: str
    parameters: dict[str, Any]
    layers: Layers | None = None
    version: str = __version__

    @property
    def frequency(self) -> float | Reals:
        """In Hz."""
        return self.hologram.frequency

    @property
    def reason(self) -> str:
        """Why this method ran."""
        return self.parameters.get("reason", "it was asked for")

    @property
    def velocity(self) -> Complexes:
        """The surface's normal velocity, (ny, nx) in m/s. A monopole sends half its flow backwards."""
        return self.strength / (2 * self.grid.cell_area)

    @property
    def misfit(self) -> float | Reals:
        """‖Gq − p‖/‖p‖: the share of the measurement that the sources leave unexplained."""
        measured = self.hologram.pressure
        residual = np.linalg.norm(self.pressure(self.hologram.positions) - measured, axis=-1)
        return residual / np.maximum(np.linalg.norm(measured, axis=-1), np.finfo(float).tiny)

    @property
    def power(self) -> float | Reals:
        """The sound power radiated to one side of the plane, in watts: ρck²/(16π)·qᴴ·sinc(kr)·q."""
        from scipy import fft

        # On a regular grid the double sum needs only the autocorrelation of q.
        padded = [fft.next_fast_len(2 * size - 1) for size in self.grid.shape]
        dy, dx = (
            step * fft.fftfreq(size, 1 / size) for step, size in zip(self.grid.steps, padded, strict=True)
        )
        distance = np.hypot(dy[:, np.newaxis], dx)
        k = 2 * np.pi * np.ravel(self.frequency) / self.sound_speed
        sums = [
            np.sum(fft.ifft2(abs(fft.fft2(q, padded)) ** 2).real * np.sinc(wavenumber / np.pi * distance))
            for q, wavenumber in zip(self.strength.reshape(-1, *self.grid.shape), k, strict=True)
        ]
        power = self.density * self.sound_speed * k**2 / (16 * np.pi) * np.maximum(sums, 0)
        return power if np.ndim(self.frequency) else float(power[0])

    def pressure(self, points: ArrayLike) -> Complexes:
        """The complex pressure in Pa at `points` (..., 3), with shape (...)."""
        G, shape = self._propagator(points)
        return G.radiate(self._rows).reshape(shape)

    def particle_velocity(self, points: ArrayLike) -> Complexes:
        """The complex particle velocity in m/s at `points` (..., 3), with shape (..., 3)."""
        G, shape = self._propagator(points)
        return G.pressure_and_velocity(self._rows)[1].reshape(*shape, 3)

    def intensity(self, points: ArrayLike) -> Reals:
        """The active intensity ½·Re(p·v*) in W/m² at `points` (..., 3), with shape (..., 3)."""
        G, shape = self._propagator(points)
        pressure, velocity = G.pressure_and_velocity(self._rows)
        return (0.5 * (pressure[..., np.newaxis] * velocity.conj()).real).reshape(*shape, 3)

    @property
    def _rows(self) -> Complexes:
        return self.strength.reshape(np.size(self.frequency), -1)

    def _propagator(self, points: ArrayLike) -> tuple[Propagator, tuple[int, ...]]:
        xyz, grid = _checks.points("points", points), self.grid
        among = grid.on_plane(xyz)
        for values, axis, step in zip((xyz[..., 1], xyz[..., 0]), (grid.y, grid.x), grid.steps, strict=True):
            among &= (values > axis.min() - step / 2) & (values < axis.max() + step / 2)
        if among.any():
            raise ValueError(
                f"points has {xyz[among][0].tolist()}, which lies among the sources, where their field is "
                "infinite; move it off the plane, or use `velocity` for the surface itself"
            )
        G = Propagator.of(xyz, grid.points, self.frequency, self.sound_speed, self.density)
        return G, (*np.shape(self.frequency), *xyz.shape[:-1])

    def summary(self) -> str:
        """The result in a few lines."""
        lines = [
            f"{self.method} at {describe_frequencies(self.frequency)}",
            f"  sound power: {np.sum(self.power):.4g} W",
            f"  peak velocity: {abs(self.velocity).max():.4g} m/s",
            f"  misfit at the microphones: {np.median(self.misfit):.1%}",
        ]
        if "reason" in self.parameters:
            lines.insert(1, f"  chosen because {self.reason}")
        if np.any(self.iterations):
            ending = "converged" if np.all(self.converged) else "NOT converged"
            lines.append(f"  {ending} after at most {np.max(self.iterations)} iterations")
        return "\n".join(lines)

    def __repr__(self) -> str:
        shape = "×".join(map(str, self.strength.shape))
        return f"<Sources {shape}: {self.method} at {describe_frequencies(self.frequency)}>"
