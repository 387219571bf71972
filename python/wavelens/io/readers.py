"""Wavefields and holograms from files. Keywords override what a file states; nothing is guessed."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks
from wavelens.io.contents import Contents
from wavelens.nah import Hologram
from wavelens.pde import Wavefield
from wavelens.recordings import CrossSpectra, Recording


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
    convention: str = "+jwt",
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
    normals = contents.find("normals")
    p = p[0] if p.ndim == 2 and len(p) == 1 and f.ndim == 0 else p
    return Hologram(p, xyz, f, convention=convention, normals=None if normals is None else _as_rows(normals))


def holds_hologram(path: str | PathLike[str]) -> bool:
    contents = Contents(path)
    return contents.find("axes") is None and all(
        contents.find(name) is not None for name in ("pressure", "positions")
    )


def read_cross_spectra(path: str | PathLike[str], *, matrix: str = "csm", **options: Any) -> CrossSpectra:
    """Read `csm` (F, C, C), `positions` and `frequency` from a .npz or .mat file.

    `matrix` is another name for the first. The options are those of `CrossSpectra`.
    """
    contents = Contents(path)
    values = contents.require(matrix, "give the matrix's name")
    xyz, f = (contents.require(name, "store it under that name") for name in ("positions", "frequency"))
    if values.ndim == 3 and values.shape[1] != values.shape[2]:  # MATLAB puts the frequency last
        values = np.moveaxis(values, -1, 0)
    return CrossSpectra(values, _as_rows(xyz), f, **options)


def read_positions(path: str | PathLike[str]) -> NDArray[np.float64]:
    """The microphones' positions (M, 3) in a .npz or .mat file."""
    xyz = Contents(path).require("positions", "store the microphones' coordinates under that name")
    return _checks.points("positions", _as_rows(xyz))


def read_recording(
    path: str | PathLike[str],
    positions: str | PathLike[str] | ArrayLike,
    *,
    references: Sequence[int] = (),
    normals: ArrayLike | None = None,
) -> Recording:
    """Read a multichannel WAV or FLAC file. Full scale is 1 until it is `calibrated`.

    `positions` is (M, 3) in metres, or a .npz or .mat file that holds them. The other arguments are
    those of `Recording`.
    """
    xyz = read_positions(positions) if isinstance(positions, str | PathLike) else positions
    samples, rate = read_sound(path)
    return Recording(samples, xyz, rate, references=references, normals=normals)


def read_sound(path: str | PathLike[str]) -> tuple[NDArray[np.float32], int]:
    """Samples (T, C), and their rate in Hz."""
    import soundfile

    with Path(path).open("rb") as file:
        try:
            return soundfile.read(file, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{path} is not a readable sound file: {error.error_string}") from None


def _as_rows(xyz: NDArray[Any]) -> NDArray[Any]:
    return xyz.T if xyz.ndim == 2 and xyz.shape[1] != 3 else xyz
