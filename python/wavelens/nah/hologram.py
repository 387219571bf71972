"""Complex pressures measured by microphones."""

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
        frequency: A number or (F,), in Hz.

    Example:
        >>> Hologram([1, 1j], [[0, 0, 0.05], [0.1, 0, 0.05]], 1000)
        <Hologram 2 microphones, 1000 Hz>
    """

    pressure: NDArray[np.complex128]
    positions: NDArray[np.float64]
    frequency: float | NDArray[np.float64]

    def __init__(self, pressure: ArrayLike, positions: ArrayLike, frequency: ArrayLike) -> None:
        p = _checks.finite("pressure", pressure, complex_allowed=True)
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

    def __repr__(self) -> str:
        return f"<Hologram {len(self.positions)} microphones, {describe_frequencies(self.frequency)}>"


def describe_frequencies(frequency: ArrayLike) -> str:
    f = np.ravel(frequency)
    return f"{f[0]:g} Hz" if f.size == 1 else f"{f.size} frequencies from {f.min():g} to {f.max():g} Hz"
