"""NetCDF files and xarray objects, and TIFF stacks."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens.io.formats.stored import Stored, packing, require_room
from wavelens.io.formats.variable import Variable, Variables
from wavelens.pde.tiles import Box

_FILTERS = "compression", "zlib", "shuffle", "fletcher32"

# Python would print its log of a damaged file beside the error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_netcdf(path: Path) -> Variables:
    import xarray

    unread: dict[str, Any] = {"cache": False, "create_default_indexes": False}
    dataset = xarray.open_dataset(path, decode_times=False, decode_timedelta=False, **unread)
    return of_xarray(dataset, path.resolve())


def of_xarray(source: Any, path: Path | None = None) -> Variables:
    """`path` is the file that its arrays are still in."""
    dataset = source if hasattr(source, "data_vars") else source.to_dataset(name=source.name or "u")
    variables = {str(key): Variable(np.asarray(value)) for key, value in dataset.attrs.items()}
    for name, array in dataset.variables.items():
        unit = str(array.attrs.get("units", array.attrs.get("unit", ""))).partition(" since ")[0]
        if path:
            packed = packing(
                array.encoding.get("chunksizes"), array.shape, any(map(array.encoding.get, _FILTERS))
            )
            values = Stored(path, name, array.shape, array.dtype, partial(_decoded, array), packed).values()
        elif array.dtype.kind in "mM" and array.ndim == 1:
            values, unit = (array.values - array.values[:1]) / np.timedelta64(1, "s"), "s"
        else:
            values = array.data
        variables[str(name)] = Variable(values, unit, tuple(map(str, array.dims)))
        variables |= {
            f"{name}/{key}": Variable(np.asarray(v))
            for key, v in array.attrs.items()
            if key not in ("units", "unit")
        }
    return variables


def _decoded(variable: Any, box: Box) -> NDArray[Any]:
    """xarray applies the file's scale factors and fill values to what is read."""
    return variable[box].values


def read_tiff(path: Path) -> Variables:
    import tifffile

    with tifffile.TiffFile(path) as file:
        series, notes = file.series, file.imagej_metadata or {}
        require_room(sum(each.nbytes for each in series) * min(len(series), 2), "its frames")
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
