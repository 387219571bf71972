"""Wavefields from files. Keywords override what a file states; nothing is guessed."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wavelens import _checks
from wavelens.io import regular
from wavelens.io.contents import Contents, Source
from wavelens.io.formats.stored import Unpacked
from wavelens.pde import Wavefield
from wavelens.pde.tiles import Deferred
from wavelens.recordings.lines import without_zero_hz

STREAM_BYTES = 1 << 29  # a movie on disk that is larger is read in tiles
_LABELS = {
    "t": ("t", "time"),
    "f": ("frequency", "f", "freq"),
    "x": ("x",),
    "y": ("y",),
    "z": ("z",),
    "n": ("node", "point"),
}
_UNITS = {"t": "s", "f": "Hz", "x": "m", "y": "m", "z": "m"}


def read_wavefield(
    path: Source,
    axes: str | None = None,
    *,
    variable: str | None = None,
    dt: float | None = None,
    dx: float | None = None,
    dy: float | None = None,
    dz: float | None = None,
    frequency: ArrayLike | None = None,
    resample: bool = False,
    stream: bool | None = None,
) -> Wavefield:
    """Read a wavefield from MAT, HDF5, NetCDF, NPY, NPZ, UFF or a TIFF stack, or from an xarray object.

    Args:
        axes: The order of the array's axes, such as "xyt", if the file does not label them. Without a
            "t" the field is harmonic. "n" stands for scan points whose `positions` the file holds.
        variable: The array's name; needed only if several arrays could be the field.
        dt, dx, dy, dz: Steps in seconds and metres, in place of those that the file states.
        frequency: In Hz, for a harmonic field whose file does not state it.
        resample: Interpolate uneven steps or scattered points onto a grid, instead of refusing them.
        stream: Leave a movie in its HDF5, NetCDF, NPY or MAT 7.3 file, to be read in tiles; by default
            from 512 MB.

    Example:
        >>> import xarray
        >>> x = xarray.Variable("x", np.arange(20), {"units": "mm"})
        >>> read_wavefield(xarray.DataArray(np.zeros((20, 50)), {"x": x, "t": np.arange(50) / 10})).dx
        0.001
    """
    contents = Contents.of(path)
    name = _field_name(contents, variable, axes)
    u, letters = contents.variables[name].values, _letters(contents, name, axes)
    coordinates: dict[str, Any] = {}
    if "n" in letters:
        u, letters, coordinates = _from_points(contents, name, np.asarray(u), letters, resample)

    steps: dict[str, Any] = {"dt": dt, "dx": dx, "dy": dy, "dz": dz}
    origin = {}
    for index, axis in enumerate(letters):
        if axis not in "tzyx" or steps[f"d{axis}"] is not None:
            continue
        values = (
            coordinates[axis]
            if axis in coordinates
            else _coordinate(contents, name, axis, u.shape[index], index)
        )
        if values is None:
            steps[f"d{axis}"] = _stated_step(contents, name, axis)
            continue
        try:
            step = regular.even_step(f"{contents.label}: {axis}", values, _UNITS[axis])
        except ValueError:
            if not resample:
                raise
            u, values = regular.resampled(axis, np.asarray(u), index, values)
            step = values[1] - values[0]
        if step < 0:
            u = u[(*[slice(None)] * index, slice(None, None, -1))]
        steps[f"d{axis}"], origin[axis] = abs(step), float(values.min())
    if steps["dx"] is None:
        raise contents.error("there is no 'dx'; give dx in metres", "dx")
    origin.pop("t", None)

    if "t" in letters:
        if frequency is not None:
            raise ValueError(
                f"frequency is for harmonic fields, but axes={letters!r} describes a movie; use band"
            )
        if steps["dt"] is None:
            raise contents.error("there is no 'dt'; give dt in seconds", "dt")
        return Wavefield(_opened(u, stream, letters.index("t")), letters, origin=origin, **steps)
    if steps.pop("dt") is not None:
        raise ValueError(f"dt is for movies, but axes={letters!r} has no t")
    if frequency is None:
        remedy = f"give frequency in Hz, or put t in axes={letters!r} if this is a movie"
        frequency = contents.require(
            *_LABELS["f"], remedy=remedy, option="frequency", near=name, unit="Hz"
        ).ravel()
        if "f" in letters:
            u, frequency = without_zero_hz(np.asarray(u), frequency, letters.index("f"))
    return Wavefield.harmonic(_opened(u, False), letters, frequency=frequency, origin=origin, **steps)


def _opened(u: Any, stream: bool | None, time_axis: int = 0) -> Any:
    """In memory, or ready to be read in tiles."""
    if not isinstance(u, Deferred):
        return u
    stored = u.source
    if not stored.streams or not (stored.nbytes > STREAM_BYTES if stream is None else stream):
        return np.asarray(u)
    whole_series = not stored.packed or stored.packed[time_axis] >= stored.shape[time_axis]
    return u if whole_series else replace(u, source=Unpacked(stored))


def _field_name(contents: Contents, variable: str | None, axes: str | None) -> str:
    if variable is not None:
        name = contents.name_of(variable)
        if name is None:
            raise contents.error(f"there is no {variable!r}; check variable=")
        return name
    # Neither a map of material properties beside a movie nor a mesh of coordinates is the field.
    arrays = {
        name: v.values
        for name, v in contents.numeric().items()
        if name.rpartition("/")[2].lower() not in ("positions", *"xyz")
    }
    most = max((array.ndim for array in arrays.values()), default=0)
    if axes is not None and most != len(axes):
        raise contents.error(
            f"axes names {len(axes)} axes, but the field seems to have {most}; check axes, or give variable"
        )
    return contents.only("field", [name for name, array in arrays.items() if array.ndim == most > 0])


def _letters(contents: Contents, name: str, axes: str | None) -> str:
    dims, shape = contents.variables[name].dims, contents.variables[name].values.shape
    labelled = "".join(
        next((a for a, labels in _LABELS.items() if dim.lower() in labels), "?") for dim in dims
    )
    if axes is None and labelled and "?" not in labelled:
        return labelled
    if axes is None and (stated := contents.find("axes", near=name)) is not None:
        axes = "".join(map(str, stated.ravel().tolist()))
    if axes is None:
        # Coordinate vectors of different lengths leave no doubt.
        vectors = {axis: contents.find(*_LABELS[axis], near=name) for axis in _UNITS}
        fitting = [
            [a for a, v in vectors.items() if v is not None and v.size == max(v.shape, default=0) == n]
            for n in shape
        ]
        if all(len(each) == 1 for each in fitting) and len(set(shape)) == len(shape):
            return "".join(each[0] for each in fitting)
        raise contents.error(
            f"the order of the axes of {name} is not stated; give it, such as axes='xyt' (--axes xyt)", "axes"
        )
    if not isinstance(axes, str) or len(axes) != len(shape):
        raise contents.error(f"axes={axes!r} must have one letter for each axis of {name}")
    if any(label not in ("?", letter) for label, letter in zip(labelled, axes.lower(), strict=False)):
        raise contents.error(f"axes={axes!r} contradicts the labels {dims} of {name}; leave it out")
    return axes.lower()


def _coordinate(contents: Contents, name: str, axis: str, size: int, index: int) -> Any:
    """The places of an axis's samples, if the file lists them."""
    dims = contents.variables[name].dims
    found = contents.name_of(*dims[index : index + 1], *_LABELS[axis], near=name) or ""
    if found not in contents.numeric() or [n for n in contents.variables[found].values.shape if n > 1] != [
        size
    ]:
        return None
    values = _checks.finite(found, contents.require(found, remedy="", unit=_UNITS[axis])).ravel()
    stated, listed = _stated_step(contents, name, axis), abs(np.median(np.diff(values)))
    if stated is None or abs(listed / stated - 1) < 0.02:
        return values
    if listed == 1:  # indices, not places
        return None
    raise contents.error(
        f"{found} has steps of {listed:g}, but the stated step is {stated:g} {_UNITS[axis]}; give d{axis}",
        f"d{axis}",
    )


def _stated_step(contents: Contents, name: str, axis: str) -> float | None:
    step = contents.find(f"d{axis}", near=name, unit=_UNITS[axis])
    if (
        step is None
        and axis == "t"
        and (rate := contents.find("fs", "sample_rate", "sampling_rate", near=name, unit="Hz")) is not None
    ):
        return 1 / _checks.positive("fs", rate, "Hz")
    if step is not None and step.size > 1 and np.ptp(step) > 1e-9 * abs(step).max():
        raise contents.error(f"d{axis} has several values; give dx and dy in metres", f"d{axis}")
    return None if step is None else _checks.positive(f"d{axis}", step.ravel()[:1], _UNITS[axis])


def _from_points(
    contents: Contents, name: str, u: Any, letters: str, resample: bool
) -> tuple[Any, str, dict[str, Any]]:
    if letters not in ("n", "nt", "tn", "nf", "fn"):
        raise ValueError(f"axes={letters!r} must be n, or n with t or f")
    remedy = "a scan needs its points' coordinates (in a Universal File, dataset 15 or 2411)"
    positions, rows = (
        contents.require("positions", remedy=remedy, near=name, unit="m"),
        np.atleast_2d(u.T if letters[0] == "n" else u),
    )
    positions = _checks.finite(
        "positions", positions if positions.shape[:1] == rows.shape[1:] else positions.T
    )
    if positions.shape not in ((rows.shape[1], 2), (rows.shape[1], 3)):
        raise contents.error(f"positions must have a row for each of the {rows.shape[1]} points of {name}")
    movie, axes = regular.gridded(rows, positions, resample)
    space = "yx"[-len(axes) :]
    return movie, (letters.replace("n", "") or "f") + space, dict(zip(space, axes, strict=True))
