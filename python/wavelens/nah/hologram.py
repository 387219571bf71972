"""Complex pressures measured by microphones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Hologram:
    """The pressure at M microphones, at one frequency or at F.

    Args:
        pressure: (M,) or (F, M) complex peak amplitudes in Pa. Time goes as exp(+jωt).
        positions: (M, 3), in metres. Any layout will do.
        frequency: A number or (F,), in Hz. Rows may share one: they are then incoherent partial fields.
        normals: For particle-velocity probes, the direction (3,) or (M, 3) along which each measures.
            A probe's entry in `pressure` is in m/s. A row of zeros marks a microphone.
        convention: "-jwt" if `pressure` has time going as exp(−jωt). It is then conjugated.
        band: The range in Hz whose sound the rows account for, if they come from a spectrum.

    Example:
        >>> Hologram([1, 1j], [[0, 0, 0.05], [0.1, 0, 0.05]], 1000)
        <Hologram 2 microphones, 1000 Hz>
    """

    pressure: NDArray[np.complex128]
    positions: NDArray[np.float64]
    frequency: float | NDArray[np.float64]
    normals: NDArray[np.float64] | None
    band: tuple[float, float] | None

    def __init__(
        self,
        pressure: ArrayLike,
        positions: ArrayLike,
        frequency: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        convention: str = "+jwt",
        band: tuple[float, float] | None = None,
    ) -> None:
        p = in_our_convention(_checks.finite("pressure", pressure, complex_allowed=True), convention)
        xyz = _checks.points("positions", positions)
        f = _checks.positives("frequency", frequency, "Hz")
        if xyz.ndim != 2 or not len(xyz):
            raise ValueError(f"positions must have shape (microphones, 3), got {xyz.shape}")
        if f.ndim > 1 or not f.size:
            raise ValueError(f"frequency must be a number or a list of numbers, got shape {f.shape}")
        if p.shape != (f.size, len(xyz)) and (f.size, *p.shape) != (1, len(xyz)):
            hint = "; transpose it" if p.shape == (len(xyz), f.size) else ""
            raise ValueError(
                f"pressure has shape {p.shape}, but {f.size} frequencies and {len(xyz)} positions "
                f"need {(*f.shape, len(xyz))}{hint}"
            )
        vars(self).update(pressure=p, positions=xyz, frequency=f.item() if p.ndim == 1 else f.ravel())
        limits = None if band is None else _checks.interval("band", band, "Hz")
        vars(self).update(normals=unit_normals(normals, len(xyz)), band=limits)

    def readings(self, impedance: float) -> NDArray[np.complex128]:
        """(F, M), all in pascals: a probe's velocity is multiplied by the air's `impedance` ρc."""
        pressure = np.atleast_2d(self.pressure)
        return pressure if self.normals is None else pressure * np.where(self.normals.any(1), impedance, 1)

    def __repr__(self) -> str:
        return f"<Hologram {len(self.positions)} microphones, {describe_frequencies(self.frequency)}>"


class Measurement(ABC):
    """Something that `reconstruct` can turn into a hologram."""

    @abstractmethod
    def partial_fields(self) -> Hologram: ...


def in_our_convention(values: NDArray[np.complex128], convention: str) -> NDArray[np.complex128]:
    return values.conj() if _checks.choice("convention", convention, ("+jwt", "-jwt")) == "-jwt" else values


def unit_normals(normals: ArrayLike | None, count: int) -> NDArray[np.float64] | None:
    """(count, 3) with rows of length 1 or 0, or None if every sensor is a microphone."""
    if normals is None:
        return None
    directions = _checks.points("normals", normals)
    if directions.shape not in ((3,), (count, 3)):
        raise ValueError(f"normals must have shape (3,) or ({count}, 3), got {directions.shape}")
    lengths = np.linalg.norm(directions, axis=-1, keepdims=True)
    return directions / np.where(lengths > 0, lengths, 1) * np.ones((count, 1)) if lengths.any() else None


def describe_frequencies(frequency: ArrayLike) -> str:
    f = np.unique(frequency)
    return f"{f[0]:.5g} Hz" if f.size == 1 else f"{f.size} frequencies from {f.min():.5g} to {f.max():.5g} Hz"
