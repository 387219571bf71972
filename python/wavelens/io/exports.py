"""Results for other programs: MATLAB files and tables. Only NetCDF files load again."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import xarray


def write_mat(dataset: xarray.Dataset, path: Path) -> None:
    """Every variable and attribute under its own name, and structs `units` and `dimensions`."""
    from scipy.io import savemat

    arrays: dict[str, Any] = {
        str(name): array.values.astype(object) if array.dtype.kind in "UO" else array.values
        for name, array in dataset.variables.items()
    }
    units = {
        name: array.attrs["units"] for name, array in dataset.variables.items() if "units" in array.attrs
    }
    dimensions = {
        name: " ".join(map(str, array.dims)) for name, array in dataset.variables.items() if array.ndim
    }
    savemat(path, arrays | dict(dataset.attrs) | {"units": units, "dimensions": dimensions}, oned_as="column")


def write_csv(dataset: xarray.Dataset, path: Path) -> None:
    """One row for each pixel or source, at each frequency. Headings carry the units."""
    main = next(dataset[name] for name in ("speed", "strength") if name in dataset)
    columns: dict[str, Any] = {}
    for name, array in dataset.variables.items():
        label = f"{{}} ({array.attrs['units']})" if "units" in array.attrs else "{}"
        if name in ("coefficients", "errors"):
            parts = {f"{name[:-1]} of {term}": array[i] for i, term in enumerate(dataset["term"].values)}
        elif name == "points":
            parts = {axis: array[:, i] for i, axis in enumerate("xyz")}
        elif not set(array.dims) <= set(main.dims) or not (array.ndim or name in dataset.coords):
            continue
        elif "flag_meanings" in array.attrs:
            parts = {str(name): array.copy(data=np.array(array.attrs["flag_meanings"].split())[array.values])}
        else:
            parts = (
                {f"{name} real": array.real, f"{name} imag": array.imag}
                if array.dtype.kind == "c"
                else {str(name): array}
            )
        columns |= {
            label.format(key): part.set_dims(dict(main.sizes)).transpose(*main.dims).values.ravel()
            for key, part in parts.items()
        }
    places = [name for name in columns if re.fullmatch(r"(frequency|[xyz]) \(.*", name)]
    pandas.DataFrame(columns)[[*places, *(name for name in columns if name not in places)]].to_csv(
        path, index=False
    )
