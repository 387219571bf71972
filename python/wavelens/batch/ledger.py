"""Which input each result in a folder belongs to, and whether it is still up to date.

Each result has a small record in the folder's `.wavelens`. It is written before the work, to claim the
name, and again after it, so a batch can be killed at any moment.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from wavelens.io.atomic import replacing

_ENDS = 1 << 16  # bytes


def signature(path: Path) -> str:
    """Changes when the file does, without reading gigabytes: its size, its time and both its ends."""
    status = path.stat()
    with path.open("rb") as file:
        head = file.read(_ENDS)
        file.seek(max(status.st_size - _ENDS, 0))
        return digest(status.st_size, status.st_mtime_ns, hashlib.sha256(head + file.read()).hexdigest())


def digest(*parts: Any) -> str:
    text = json.dumps(
        parts,
        sort_keys=True,
        default=lambda v: v.tolist() if isinstance(v, np.ndarray | np.generic) else str(v),
    )
    return hashlib.sha256(text.encode()).hexdigest()


def read_record(result: Path) -> dict[str, Any]:
    try:
        return json.loads(record_of(result).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def write_record(result: Path, record: dict[str, Any]) -> None:
    with replacing(record_of(result), precious=False) as temporary:
        temporary.write_text(json.dumps(record))


def claim_names(sources: Iterable[Path], folder: Path) -> dict[Path, Path]:
    """A result for each source: named after it, with a tag of its path if that name is someone else's."""
    (folder / ".wavelens").mkdir(parents=True, exist_ok=True)
    results, taken = {}, set()
    for source in sources:
        plain, tagged = (
            folder / f"{source.stem[:200]}{tag}.nc" for tag in ("", f"-{digest(str(source))[:10]}")
        )
        owner = read_record(plain).get("source")
        free = (
            owner is None
            and not any(plain.with_suffix(s).exists() for s in (".nc", ".png"))
            and not read_record(tagged)
        )
        # Some file systems ignore letter case.
        result = plain if (owner == str(source) or free) and plain.name.casefold() not in taken else tagged
        if result == plain and owner is None:
            write_record(plain, {"source": str(source)})
        results[source] = result
        taken.add(result.name.casefold())
    return results


def record_of(result: Path) -> Path:
    return result.parent / ".wavelens" / f"{result.stem}.json"


def is_result(path: Path) -> bool:
    return path.suffix == ".nc" and record_of(path).exists()
