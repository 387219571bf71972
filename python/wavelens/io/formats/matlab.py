"""MATLAB's files. Those of version 7.3 are HDF5, so their large arrays can stay on disk."""

import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from wavelens.io.formats.hdf5_arrays import is_readable, stored_in
from wavelens.io.formats.stored import require_room
from wavelens.io.formats.variable import Variable, Variables
from wavelens.pde.tiles import Deferred

_COMPRESSED, _COMPLEX_FLAG = 15, 0x800


def read_mat(path: Path) -> Variables:
    with path.open("rb") as file:
        header = file.read(128)
        if header[124:] in (b"\x00\x02IM", b"\x02\x00MI"):
            return read_version_7_3(path)
        if header[126:] in (b"IM", b"MI"):
            require_room(_unpacked_size(file, "<" if header[126:] == b"IM" else ">"), "its variables")
        from scipy.io import loadmat

        return dict(_flatten(loadmat(file, simplify_cells=True), ""))


def read_version_7_3(path: Path) -> Variables:
    import h5py

    def value_of(node: Any) -> Any:
        if "MATLAB_object_decode" in node.attrs:
            return _warn_of_object(node.name)
        if isinstance(node, h5py.Group):
            names = [] if "MATLAB_sparse" in node.attrs else [name for name in node if name[0] != "#"]
            return {
                n: value_of(node[n]) for n in names if isinstance(node.get(n, getlink=True), h5py.HardLink)
            }
        if "MATLAB_empty" in node.attrs or not is_readable(node):
            return None
        if node.dtype.kind == "O":  # a cell array
            return value_of(node.file[node[()].item()]) if node.size == 1 else None
        values = stored_in(path, node, squeezed=True).values()
        if node.attrs.get("MATLAB_class") == b"char":
            return "".join(map(chr, np.asarray(values).T.ravel().tolist()))
        return values.transpose(range(values.ndim)[::-1])

    with h5py.File(path) as file:
        return dict(_flatten(value_of(file), ""))


def _unpacked_size(file: IO[bytes], order: str) -> int:
    """From each variable's first bytes. SciPy's `whosmat` does not see into structs."""
    total = 0
    while len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(f"{order}II", tag)
        end, start = file.tell() + size, file.read(min(size, 4096))
        start = zlib.decompressobj().decompress(start, 20) if kind == _COMPRESSED else tag + start
        size, flags = struct.unpack_from(f"{order}4xI8xI", start.ljust(20, b"\0"))
        total += size * (2 if flags & _COMPLEX_FLAG else 1)  # the parts are read, and then joined
        file.seek(end)
    return total


def _flatten(fields: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Variable]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            inner = dict(_flatten(value, f"{prefix}{name}/"))
            quantity, unit = inner.get(f"{prefix}{name}/value"), value.get("unit", value.get("units"))
            if quantity and quantity.values.dtype.kind in "iufc":  # a value beside its unit
                inner = {prefix + name: replace(quantity, unit=unit if isinstance(unit, str) else "")}
            yield from inner.items()
        elif type(value).__name__ == "MatlabOpaque":
            _warn_of_object(prefix + name)
        elif isinstance(value, Deferred):
            yield prefix + name, Variable(value)
        elif isinstance(value, np.ndarray | np.generic | str | int | float | complex) and name[:2] != "__":
            yield prefix + name, Variable(np.asarray(value))


def _warn_of_object(name: str) -> None:
    warnings.warn(
        f"{name} is a MATLAB string or object, which cannot be read; if it is a unit, save it as char",
        stacklevel=2,
    )
