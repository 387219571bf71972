"""BLAS's threads go on spinning after a product, and would take a core from the core's own threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_lock, _users = threading.Lock(), 0
_limit: Any = None


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  # it has a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For products too small to gain from more. The last Python thread to leave restores the setting."""
    global _users, _limit
    libraries = _libraries()
    with _lock:
        _limit = _limit if _users else libraries.limit(limits=1, user_api="blas")
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.restore_original_limits()
