"""The time, iterations and memory that a call takes, and what this machine can do at best."""

import ctypes
import re
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import wavelens as wl


def best_time(function, seconds=3.0):
    """The best of as many calls as fit in `seconds`, and of two unless one takes longer than that."""
    times = []
    while sum(times) < seconds and len(times) < 200:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def iterations_to_one_percent(solve, minimiser, most=None):
    """When solve(iterations, watch) first comes that close. A baseline is stopped right there."""
    distances = []

    def watch(q):
        distances.append(wl.metrics.rmse(q.ravel(), minimiser.ravel()))
        if distances[-1] < 0.01:
            raise StopIteration

    with suppress(StopIteration):
        solve(most or 100_000, watch)
    assert most or distances[-1] < 0.01
    return len(distances)


@cache
def flops_per_second():
    """Of BLAS's matrix product in double precision. Single precision has twice that."""
    square = np.ones((2000, 2000))
    with threadpool_limits(wl.get_threads(), "blas"):
        return 2 * len(square) ** 3 / best_time(lambda: square @ square)


@cache
def bytes_per_second():
    """Of BLAS's dot product, on 800 MB."""
    vector = np.ones(100_000_000)
    with threadpool_limits(wl.get_threads(), "blas"):
        return vector.nbytes / best_time(lambda: vector @ vector, 1)


def share_of_limit(seconds, flops=0, traffic=0):
    """For work of so many double-precision operations and bytes to or from memory."""
    bounds = {"arithmetic": flops / flops_per_second(), "memory": traffic / bytes_per_second()}
    nearest = max(bounds, key=bounds.get)
    return f"{bounds[nearest] / seconds:.0%} of {nearest}"


def peak_bytes(function):
    """How far a call raises the resident memory; None where that cannot be read."""
    if sys.platform != "linux":
        return None

    def peak():
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse what earlier ones have freed
    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    function()
    return peak() - before
