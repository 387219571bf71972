"""Times wavelens against a baseline in one run, and prints every ratio beside its target."""

import time

import pytest
from threadpoolctl import threadpool_limits

import wavelens as wl

ROWS = []


def best_time(function, seconds=3.0):
    times = []
    while len(times) < 2 or (sum(times) < seconds and len(times) < 200):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


@pytest.fixture
def report():
    def add(work, figure, target=""):
        ROWS.append((work, figure, target))

    return add


@pytest.fixture
def speedup(benchmark, report):
    """speedup(name, ours, baseline, target) requires `ours` to be `target` times as fast."""

    def measure(work, ours, baseline, target):
        benchmark(ours)
        mine = benchmark.stats.stats.min
        # NumPy gets its best thread count, up to ours.
        times = []
        for threads in sorted({1, wl.get_threads()}):
            with threadpool_limits(threads, "blas"):
                times.append(best_time(baseline))
        theirs = min(times)
        report(
            work,
            f"{1e3 * mine:.1f} ms against {1e3 * theirs:.1f} ms: {theirs / mine:.3g}×",
            f"at least {target}×" if target else "",
        )
        assert theirs / mine >= (target or 0)

    return measure


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section(f"wavelens, {wl.instruction_level()}, {wl.get_threads()} threads")
    for work, figure, target in ROWS:
        terminalreporter.line(f"{work:<56}{figure:<60}{target}")
