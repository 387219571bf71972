"""Wavefields and holograms from files. Keywords override what a file states; nothing is guessed."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks
from wavelens.io.contents import Contents
from wavelens.nah import Hologram
from wavelens.pde import Wavefield


def read_wavefield(
    path: str | PathLike[str],
    axes: str | None = None,
    *,
    variable: str | None = None,
    dt: float | None = None,
    dx: float | None = None,
    dy: float | None = None,
    dz: float | None = None,
    frequency: ArrayLike | None = None,
) -> Wavefield:
    """Read a wavefield from a .npz or .mat file.

    Args:
        axes: The order of the array's axes, such as "xyt"; needed unless the file has a text `axes`.
            Without a "t" the field is harmonic.
        variable: The array's name; needed only if several arrays could be the field.
        dt, dx, dy, dz: Steps in seconds and metres, where the file has no variable of that name.
            A sampling rate `fs` in the file also gives `dt`.
        frequency: In Hz, for a harmonic field whose file does not state it.
    """
    contents = Contents(path)
    if axes is None:
        axes = str(contents.require("axes", "give the order of the array's axes, such as axes='xyt'"))
    u = (
        _field_array(contents, len(axes))
        if variable is None
        else contents.require(variable, "check variable=")
    )
    steps: dict[str, Any] = {
        "dx": contents.require("dx", "give dx in metres") if dx is None else dx,
        "dy": contents.find("dy") if dy is None else dy,
        "dz": contents.find("dz") if dz is None else dz,
    }
    if "t" not in axes.lower():
        remedy = f"give frequency in Hz, or put t in axes={axes!r} if this is a movie"
        frequency = contents.require("frequency", remedy) if frequency is None else frequency
        return Wavefield.harmonic(u, axes, frequency=frequency, **steps)
    if frequency is not None:
        raise ValueError(f"frequency is for harmonic fields, but axes={axes!r} describes a movie; use band")
    if dt is None:
        if contents.find("dt") is None and (rate := contents.find("fs")) is not None:
            dt = 1 / _checks.positive("fs", rate, "Hz")
        else:
            dt = _checks.number("dt", contents.require("dt", "give dt in seconds"))
    return Wavefield(u, axes, dt=dt, **steps)


def _field_array(contents: Contents, dimensions: int) -> NDArray[Any]:
    arrays = {name: array for name, array in contents.arrays.items() if array.dtype.kind in "iufc"}
    # A map of material properties beside a movie must not be taken for the field.
    most = max((array.ndim for array in arrays.values()), default=0)
    names = [name for name, array in arrays.items() if array.ndim == most]
    if most != dimensions:
        raise contents.error(
            f"axes names {dimensions} axes, but the field seems to have {most}; check axes, or give variable"
        )
    if len(names) > 1:
        raise contents.error(f"the field could be any of {', '.join(names)}; choose one with variable")
    return arrays[names[0]]


def read_hologram(
    path: str | PathLike[str],
    *,
    pressure: str | ArrayLike = "pressure",
    positions: str | ArrayLike = "positions",
    frequency: str | ArrayLike = "frequency",
) -> Hologram:
    """Read a hologram from a .npz or .mat file.

    Each keyword is either the name of a variable in the file, or the value itself. Shapes and units
    are those of `Hologram`; a table stored the other way round is turned if its shape leaves no doubt.
    """
    contents = Contents(path)
    given = {"pressure": pressure, "positions": positions, "frequency": frequency}
    p, xyz, f = (
        contents.require(value, f"give {key} as a variable's name or as a value")
        if isinstance(value, str)
        else np.asarray(value)
        for key, value in given.items()
    )
    xyz, f = _as_rows(xyz), f.squeeze()
    if p.ndim == 2 and p.shape != (f.size, len(np.atleast_2d(xyz))):
        p = p.T if p.shape[1] == f.size else p
    return Hologram(p[0] if p.ndim == 2 and len(p) == 1 and f.ndim == 0 else p, xyz, f)


def read_positions(path: str | PathLike[str]) -> NDArray[np.float64]:
    """The microphones' positions (M, 3) in a .npz or .mat file."""
    xyz = Contents(path).require("positions", "store the microphones' coordinates under that name")
    return _checks.points("positions", _as_rows(xyz))


def _as_rows(xyz: NDArray[Any]) -> NDArray[Any]:
    return xyz.T if xyz.ndim == 2 and xyz.shape[1] != 3 else xyz
