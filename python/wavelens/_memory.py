"""Refuses work that cannot fit in memory, before the system ends the process for trying."""

import sys
from contextlib import suppress
from pathlib import Path

_NOT_WORTH_ASKING = 50e6  # bytes


def require(size: float, what: str, remedy: str) -> None:
    """Raise ValueError unless `size` more bytes can be had."""
    if size > _NOT_WORTH_ASKING and size > (free := available()):
        raise ValueError(
            f"{what} would need {size / 1e9:,.2f} GB of memory, but {free / 1e9:,.2f} GB is free; {remedy}"
        )


def available() -> float:
    """Bytes that the machine, this process's limit and its container's limit all leave."""
    import psutil

    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
        with suppress(OSError, ValueError):  # no container, or one whose limit reads "max"
            room.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    return max(min(room), 0)
