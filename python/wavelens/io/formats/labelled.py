"""NetCDF files and xarray objects, and TIFF stacks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens.io.formats.variable import Variable, Variables
from wavelens.pde.tiles import Box, Deferred


@dataclass(frozen=True)
class _Decoded:
    """An xarray variable, which applies a file's scale factors and fill values to what is read."""

    variable: Any
    shape: tuple[int, ...]

    def __getitem__(self, box: Box) -> NDArray[Any]:
        return self.variable[box].values


def read_netcdf(path: Path) -> Variables:
    import xarray

    return of_xarray(
        xarray.open_dataset(path, decode_times=False, decode_timedelta=False, cache=False), on_disk=True
    )


def of_xarray(source: Any, on_disk: bool = False) -> Variables:
    dataset = source if hasattr(source, "data_vars") else source.to_dataset(name=source.name or "u")
    variables = {str(key): Variable(np.asarray(value)) for key, value in dataset.attrs.items()}
    for name, array in dataset.variables.items():
        unit = str(array.attrs.get("units", array.attrs.get("unit", ""))).partition(" since ")[0]
        values = (
            Deferred.of(_Decoded(array, array.shape), array.dtype)
            if on_disk and array.ndim > 1
            else array.data
        )
        if array.dtype.kind in "mM" and array.ndim == 1:
            values, unit = (array.values - array.values[0]) / np.timedelta64(1, "s"), "s"
        variables[str(name)] = Variable(values, unit, tuple(map(str, array.dims)))
        variables |= {
            f"{name}/{key}": Variable(np.asarray(v))
            for key, v in array.attrs.items()
            if key not in ("units", "unit")
        }
    return variables


def read_tiff(path: Path) -> Variables:
    import tifffile

    with tifffile.TiffFile(path) as file:
        series, notes = file.series, file.imagej_metadata or {}
        # Frames that were appended one by one are each a series of their own.
        frames = series[0].asarray() if len(series) == 1 else np.stack([each.asarray() for each in series])
        variables = {
            "frames": Variable(
                frames, dims=tuple("tyx") if series[0].axes == "TYX" and len(series) == 1 else ()
            )
        }
        if "finterval" in notes:
            variables["dt"] = Variable(np.asarray(notes["finterval"]), notes.get("tunit", "s"))
        # Without ImageJ's unit, a resolution is only the printer's dots per inch.
        if notes.get("unit", "pixel") != "pixel":
            unit = notes["unit"].replace("\\u00B5", "µ")
            for name, pixels in zip(("dx", "dy"), file.pages.first.resolution, strict=True):
                variables[name] = Variable(np.asarray(1 / pixels), unit)
    return variables
