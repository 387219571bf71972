"""What every format's reader gives."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Variable:
    """`values` is an array, or is `Deferred` while it is still on disk. `dims` labels its axes."""

    values: Any
    unit: str = ""
    dims: tuple[str, ...] = ()


Variables = dict[str, Variable]
