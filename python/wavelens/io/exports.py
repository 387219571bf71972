"""Results for other programs: MATLAB files and tables. Only NetCDF files load again."""

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens.io.datasets import Layout

_ROWS = 20_000  # turned into text at a time


def write_mat(layout: Layout, path: Path) -> None:
    """Every variable and attribute under its own name, and structs `units` and `dimensions`."""
    from scipy.io import savemat

    arrays = layout.arrays()
    values = {
        n: a.values.astype(object) if a.values.dtype.kind == "U" else a.values for n, a in arrays.items()
    }
    units = {name: array.notes["units"] for name, array in arrays.items() if "units" in array.notes}
    dimensions = {name: " ".join(array.dims) for name, array in arrays.items() if array.dims}
    savemat(path, values | layout.attributes | {"units": units, "dimensions": dimensions}, oned_as="column")


def write_csv(layout: Layout, path: Path) -> None:
    """One row for each pixel or source, at each frequency. Headings carry the units."""
    columns = _columns(layout)
    places = [name for name in columns if re.fullmatch(r"(frequency|[xyz]) \(.*", name)]
    names = [*places, *(name for name in columns if name not in places)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerow(names)
        for first in range(0, columns[names[0]].size, _ROWS):
            cells = [_as_text(columns[name].flat[first : first + _ROWS]) for name in names]
            file.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")


def _columns(layout: Layout) -> dict[str, NDArray[Any]]:
    """Each under its heading, in the shape of the main map."""
    arrays = layout.arrays()
    columns: dict[str, NDArray[Any]] = {}
    main = next(arrays[name] for name in ("speed", "strength") if name in arrays)
    for name, (dims, values, notes) in arrays.items():
        if name in ("coefficients", "errors"):
            terms, dims = arrays["term"].values, dims[1:]
            parts = {f"{name[:-1]} of {term}": each for term, each in zip(terms, values, strict=True)}
        elif name == "points":
            parts, dims = dict(zip("xyz", values.T, strict=True)), dims[:1]
        elif not set(dims) <= set(main.dims) or not (dims or name in layout.coordinates):
            continue
        elif "flag_meanings" in notes:
            parts = {name: np.array(notes["flag_meanings"].split())[values]}
        elif values.dtype.kind == "c":
            parts = {f"{name} real": values.real, f"{name} imag": values.imag}
        else:
            parts = {name: values}
        spread = tuple(slice(None) if dim in dims else np.newaxis for dim in main.dims)
        unit = f" ({notes['units']})" if "units" in notes else ""
        columns |= {
            key + unit: np.broadcast_to(part[spread], main.values.shape) for key, part in parts.items()
        }
    return columns


def _as_text(values: NDArray[Any]) -> list[str]:
    """Printing a number is the slow part, and most columns repeat a few. NaN is an empty cell."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([str(v) if v == v else "" for v in distinct.tolist()], object)[places].tolist()
