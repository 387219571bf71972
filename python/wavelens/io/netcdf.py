"""Results as NetCDF-4 files."""

from os import PathLike
from pathlib import Path

import numpy as np

from wavelens._result import Result
from wavelens.io.atomic import replacing
from wavelens.nah import Sources
from wavelens.pde import Dispersion, Maps

FORMAT_VERSION = 1


def save(result: Result, path: str | PathLike[str]) -> None:
    dataset = result.to_xarray().assign_attrs(format_version=FORMAT_VERSION)
    # NetCDF has no portable complex type, so real and imaginary parts get an axis of their own.
    for name, array in list(dataset.data_vars.items()):
        if array.dtype.kind == "c":
            dataset[name] = (*array.dims, "complex"), np.stack([array.real, array.imag], -1), array.attrs
    with replacing(path) as temporary:
        dataset.to_netcdf(temporary, engine="h5netcdf")


def load(path: str | PathLike[str]) -> Maps | Dispersion | Sources:
    """Read a result that its `save` method wrote."""
    import xarray

    from wavelens.io.datasets import from_dataset

    Path(path).open("rb").close()  # a missing or unreadable file is an OSError, not a format error
    try:
        dataset = xarray.load_dataset(path, engine="h5netcdf", decode_timedelta=False)
        version = dataset.attrs["format_version"]
    except (OSError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is not a result saved by wavelens") from error
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {version}; upgrade wavelens to read it")
    for name, array in list(dataset.data_vars.items()):
        if "complex" in array.dims:
            dataset[name] = array.dims[:-1], array.values.copy().view(complex)[..., 0], array.attrs
    return from_dataset(dataset)
