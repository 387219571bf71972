"""HDF5, including Acoular's and the AIAA array benchmark's layouts. Attributes count as variables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens.io.formats.variable import Variable, Variables
from wavelens.pde.tiles import Box, Deferred

_SMALL = 10_000  # values; such a dataset is read at once
_HOUSEKEEPING = (
    "CLASS",
    "NAME",
    "TITLE",
    "VERSION",
    "EXTDIM",
    "FLAVOR",
    "DIMENSION_",
    "REFERENCE_",
    "PYTABLES",
    "_",
)
_AIAA_UNITS = {"microphoneDataPa": "Pa"}


@dataclass(frozen=True)
class _Dataset:
    path: Path
    name: str
    shape: tuple[int, ...]

    def __getitem__(self, box: Box) -> NDArray[Any]:
        import h5py

        with h5py.File(self.path) as file:
            return _plain(file[self.name][box])


def read_hdf5(path: Path) -> Variables:
    import h5py

    variables: Variables = {}

    def visit(name: str, node: Any) -> None:
        attributes = {key.strip(): node.attrs[key] for key in node.attrs if not key.startswith(_HOUSEKEEPING)}
        unit = _text(
            attributes.pop("units", attributes.pop("unit", _AIAA_UNITS.get(name.rpartition("/")[2], "")))
        )
        if isinstance(node, h5py.Dataset) and node.shape is not None:
            if node.is_virtual or node.external:  # it would read some other file on this computer
                return
            values: Any = _plain(node[()]) if node.size < _SMALL else None
            if values is None:
                values = Deferred.of(
                    _Dataset(path.resolve(), name, node.shape), _plain(np.empty(0, node.dtype)).dtype
                )
            dims = tuple(
                dim.label or (dim[0].name.rpartition("/")[2] if len(dim) else "") for dim in node.dims
            )
            variables[name] = Variable(values, unit, dims if all(dims) else ())
        for key, value in attributes.items():
            variables[f"{name}/{key}".lstrip("/")] = Variable(_plain(value))

    with h5py.File(path) as file:
        visit("", file)
        file.visititems(visit)
    return variables


def _plain(values: Any) -> NDArray[Any]:
    """With text as text, and pairs of real and imaginary parts as complex numbers."""
    array = np.asarray(values)
    if array.dtype.names in (("real", "imag"), ("re", "im")):
        return array[array.dtype.names[0]] + 1j * array[array.dtype.names[1]]
    return np.asarray(_text(array.item())) if array.dtype.kind in "SO" and array.size == 1 else array


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
