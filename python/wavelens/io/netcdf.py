"""Results as NetCDF-4 files."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _checks
from wavelens.io.datasets import Array, Layout, result_of
from wavelens.io.formats.hdf5_arrays import is_readable, text
from wavelens.io.formats.stored import reading, require_room
from wavelens.nah import Sources
from wavelens.pde import Dispersion, Maps

FORMAT_VERSION = 1

_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable.{:10d}"


def write(layout: Layout, path: Path) -> None:
    """Straight through HDF5's dimension scales. xarray takes longer to write a small scan's maps than the
    scan takes to identify."""
    import h5py

    scalars = " ".join(name for name, (dims, *_) in layout.coordinates.items() if not dims)
    with h5py.File(path, "w", track_order=True) as file:
        file.attrs.update(layout.attributes | {"format_version": FORMAT_VERSION})
        if scalars:
            file.attrs["coordinates"] = scalars
        scales = {}
        for name, variable in layout.arrays().items():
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


def _storable(dims: tuple[str, ...], array: NDArray[Any], notes: dict[str, Any]) -> Array:
    """NetCDF has no portable complex or boolean type."""
    if array.dtype.kind == "c":
        return Array((*dims, "complex"), array[..., np.newaxis].view(array.real.dtype), notes)
    if array.dtype.kind == "b":
        return Array(dims, array.view(np.int8), notes | {"dtype": "bool"})
    return Array(dims, array.astype(object) if array.dtype.kind == "U" else array, notes)


def load(path: str | PathLike[str]) -> Maps | Dispersion | Sources:
    """Read a result that its `save` method wrote."""
    import h5py

    source = _checks.path("path", path)
    source.open("rb").close()  # a missing or unreadable file is an OSError, not a format error
    with reading(source), h5py.File(source) if h5py.is_hdf5(source) else nullcontext() as file:
        if file is None or "format_version" not in file.attrs:
            raise ValueError("it is not a result saved by wavelens")
        if (version := file.attrs["format_version"].item()) > FORMAT_VERSION:
            raise ValueError(f"it has format version {version}; upgrade wavelens to read it")
        nodes = {name: node for name, node in file.items() if is_readable(node)}
        require_room(sum(node.nbytes for node in nodes.values()), "the result")
        scales = {node.id: name for name, node in nodes.items() if node.is_scale}
        arrays = {name: _restored(node, scales) for name, node in nodes.items()}
        return result_of(arrays, {name: text(value) for name, value in file.attrs.items()})


def _restored(node: Any, scales: dict[Any, str]) -> Array:
    values = np.asarray(node.asstr()[()] if node.dtype.kind == "O" else node[()])
    dims = (scales[node.id],) if node.id in scales else tuple(scales[dim[0].id] for dim in node.dims)
    if dims[-1:] == ("complex",) and len(dims) > 1:
        return Array(dims[:-1], values.astype(float, copy=False).view(complex)[..., 0], {})
    return Array(dims, values.astype(bool) if "dtype" in node.attrs else values, {})
