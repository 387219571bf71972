"""What a file holds, as named arrays, whatever its format."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Contents:
    """A file's variables. Those inside structs are named by their path, as in "scan/u"."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        reader = _READERS.get(self.path.suffix.lower())
        if reader is None:
            raise ValueError(f"{self.path}: only {' and '.join(_READERS)} files can be read")
        self.path.open("rb").close()  # a missing or unreadable file is an OSError, not a format error
        try:
            self.arrays = dict(_flatten(reader(self.path), ""))
        except MemoryError:
            raise
        except Exception as error:  # each library has its own errors for a damaged file
            raise ValueError(f"{self.path} is not a readable {self.path.suffix} file: {error}") from error

    def find(self, *names: str) -> NDArray[Any] | None:
        """The variable with the first of these names that exists, in any letter case or struct."""
        for name in names:
            if name in self.arrays:
                return self.arrays[name]
            found = [key for key in self.arrays if f"/{key}".lower().endswith(f"/{name}".lower())]
            if len(found) > 1:
                raise self.error(
                    f"{name!r} could be any of {', '.join(found)}; give the value or the full name"
                )
            if found:
                return self.arrays[found[0]]
        return None

    def require(self, name: str, remedy: str) -> NDArray[Any]:
        found = self.find(name)
        if found is None:
            raise self.error(f"there is no {name!r}; {remedy}")
        return found

    def error(self, problem: str) -> ValueError:
        listing = [f"{name} {array.shape}" if array.ndim else name for name, array in self.arrays.items()]
        shown = ", ".join(listing[:30] + ["..."] * (len(listing) > 30)) or "nothing"
        return ValueError(f"{self.path}: {problem}. The file holds {shown}")


def _flatten(variables: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}/")
        elif isinstance(value, np.ndarray | np.generic | str | int | float | complex) and not name.startswith(
            "__"
        ):
            yield prefix + name, np.asarray(value)


def _read_npz(path: Path) -> dict[str, Any]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                try:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                except ValueError as error:
                    # Pickled objects are never opened, but notes saved beside the data do no harm.
                    if "allow_pickle" not in str(error):
                        raise
    return arrays


def _read_mat(path: Path) -> dict[str, Any]:
    from pymatreader import read_mat

    return read_mat(path)


_READERS: dict[str, Callable[[Path], dict[str, Any]]] = {".npz": _read_npz, ".mat": _read_mat}
