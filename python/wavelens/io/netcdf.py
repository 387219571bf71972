"""Results as NetCDF-4 files."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from wavelens.io.datasets import from_dataset, layout_of
from wavelens.nah import Sources
from wavelens.pde import Dispersion, Maps

FORMAT_VERSION = 1

_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable.{:10d}"


def write(result: Any, path: Path) -> None:
    """Straight through HDF5's dimension scales. xarray takes longer to write a small scan's maps than the
    scan takes to identify."""
    import h5py

    variables, coordinates, attributes = layout_of(result)
    scalars = " ".join(name for name, (dims, *_) in coordinates.items() if not dims)
    with h5py.File(path, "w", track_order=True) as file:
        file.attrs.update(
            attributes | {"format_version": FORMAT_VERSION} | ({"coordinates": scalars} if scalars else {})
        )
        scales = {}
        for name, variable in (coordinates | variables).items():
            dims, values, notes = _storable(*variable)
            stored = file.create_dataset(name, data=values)
            stored.attrs.update(notes)
            if dims == (name,):
                stored.make_scale(name)
                scales[name] = stored
                continue
            for axis, (dim, size) in enumerate(zip(dims, values.shape, strict=True)):
                if dim not in scales:
                    scales[dim] = file.create_dataset(dim, (size,), ">f4")
                    scales[dim].make_scale(_BARE_DIMENSION.format(size))
                h5py.h5ds.attach_scale(stored.id, scales[dim].id, axis)


def _storable(
    dims: Any, values: Any, notes: dict[str, Any] | None = None
) -> tuple[tuple[str, ...], Any, dict[str, Any]]:
    """NetCDF has no portable complex or boolean type."""
    dims, array, notes = (dims,) if isinstance(dims, str) else dims, np.asarray(values), notes or {}
    if array.dtype.kind == "c":
        return (*dims, "complex"), np.stack([array.real, array.imag], -1), notes
    if array.dtype.kind == "b":
        return dims, array.astype(np.int8), notes | {"dtype": "bool"}
    return dims, array.astype(object) if array.dtype.kind == "U" else array, notes


def load(path: str | PathLike[str]) -> Maps | Dispersion | Sources:
    """Read a result that its `save` method wrote."""
    import xarray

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
