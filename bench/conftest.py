"""Times wavelens against a baseline in one run, and prints every figure beside its target."""

import cpuinfo
import pytest
from threadpoolctl import threadpool_limits

import measure
import wavelens as wl

COMPARISONS, FIGURES = [], []
HEADINGS = "Work", "Against", "Ours", "Theirs", "Ratio", "Target", "Peak memory", "Limit"


@pytest.fixture
def report():
    def add(work, figure, target=""):
        FIGURES.append((work, figure, target))

    return add


@pytest.fixture
def speedup(benchmark):
    """speedup(work, ours, baseline, target) requires `ours` to be `target` times as fast.

    `flops` and `traffic` are the least that our algorithm needs, as `measure.share_of_limit` takes them.
    """

    def compare(work, ours, baseline, target, against="NumPy", flops=0, traffic=0):
        benchmark(ours)
        mine, peak = benchmark.stats.stats.min, measure.peak_bytes(ours)
        times = []
        for threads in sorted({1, wl.get_threads()}):  # the baseline gets its best count, up to ours
            with threadpool_limits(threads, "blas"):
                times.append(measure.best_time(baseline, min(max(20 * mine, 0.7), 2)))
        ratio = min(times) / mine
        COMPARISONS.append(
            (
                work,
                against,
                *map(_duration, (mine, min(times))),
                _figure(ratio),
                f"{target:g}{'' if ratio >= target else ', missed'}" if target else "",
                "" if peak is None else f"{peak / 1e6:.0f} MB",
                measure.share_of_limit(mine, flops, traffic) if flops or traffic else "",
            )
        )
        assert ratio >= (target or 0)

    return compare


def _figure(value):
    return f"{value:.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def _duration(seconds):
    return f"{_figure(seconds)} s" if seconds >= 1 else f"{_figure(1e3 * seconds)} ms"


def pytest_terminal_summary(terminalreporter):
    processor = cpuinfo.get_cpu_info().get("brand_raw", "")
    terminalreporter.section(f"{processor}, {wl.instruction_level()}, {wl.get_threads()} threads")
    if COMPARISONS:
        arithmetic, memory = measure.flops_per_second() / 1e9, measure.bytes_per_second() / 1e9
        terminalreporter.line(f"Limits: {arithmetic:.0f} GFLOP/s and {memory:.0f} GB/s")
    for headings, rows in ((HEADINGS, COMPARISONS), (("Work", "Measured", "Target"), FIGURES)):
        widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
        for row in ("", headings, ["-" * width for width in widths], *rows) if rows else ():
            terminalreporter.line(row and f"| {' | '.join(map(str.ljust, row, widths))} |")
