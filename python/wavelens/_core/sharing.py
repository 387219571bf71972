"""Independent jobs side by side, for those that are part core and part NumPy."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from wavelens import _core
from wavelens._core.blas import one_blas_thread

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(job: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """job(item) for each item, with one thread each; or one after another if that would leave most idle."""
    threads = _core.get_threads()
    if min(threads, len(items)) <= max(threads // 4, 1):
        return list(map(job, items))
    with one_blas_thread(), ThreadPoolExecutor(threads, initializer=_core.work_alone) as pool:
        return list(pool.map(job, items))
