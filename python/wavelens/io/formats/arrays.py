"""NumPy's and MATLAB's files. Pickled objects are never opened."""

import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens.io.formats.variable import Variable, Variables
from wavelens.pde.tiles import Box, Deferred


@dataclass(frozen=True)
class _NpyFile:
    path: Path
    shape: tuple[int, ...]

    def __getitem__(self, box: Box) -> NDArray[Any]:
        # A map that stayed open would keep every page that it had touched.
        return np.array(np.load(self.path, mmap_mode="r")[box])


def read_npy(path: Path) -> Variables:
    mapped = np.lib.format.open_memmap(path, "r")
    return {path.stem: Variable(Deferred.of(_NpyFile(path.resolve(), mapped.shape), mapped.dtype))}


def read_npz(path: Path) -> Variables:
    variables = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                try:
                    variables[name.removesuffix(".npy")] = Variable(
                        np.lib.format.read_array(member, allow_pickle=False)
                    )
                except ValueError as error:
                    if "allow_pickle" not in str(error):  # notes saved beside the data do no harm
                        raise
    return variables


def read_mat(path: Path) -> Variables:
    import pymatreader

    return dict(_flatten(pymatreader.read_mat(path), ""))


def _flatten(struct: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Variable]]:
    for name, value in struct.items():
        if isinstance(value, Mapping) and isinstance(value.get("value"), np.ndarray | int | float):
            unit = value.get("unit", value.get("units"))  # a quantity: its value beside its unit
            yield prefix + name, Variable(np.asarray(value["value"]), unit if isinstance(unit, str) else "")
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}/")
        elif isinstance(value, np.ndarray | np.generic | str | int | float | complex) and not name.startswith(
            "__"
        ):
            yield prefix + name, Variable(np.asarray(value))
