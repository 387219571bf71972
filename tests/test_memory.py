"""Requests that cannot fit are refused with their size, under a cap that they would otherwise run into."""

import re
import subprocess
import sys

import pytest

SCRIPT = """
import resource
import numpy as np, wavelens as wl

def scan(*shape, kind="f4"):
    return wl.Wavefield(np.broadcast_to(np.ones(1, kind), shape), "t" + "zyx"[4 - len(shape):], dt=1, dx=1)

def images(microphones, cells, frequencies, method):
    x, f = np.linspace(0, 1, microphones), np.linspace(100, 200, frequencies)
    hologram = wl.Hologram(np.ones((frequencies, microphones**2)), wl.Grid(x, x, 0.1).points, f)
    return wl.reconstruct(hologram, wl.Grid(*(np.linspace(0, 1, n) for n in cells)), method, faulty=())

points = np.random.default_rng(0).uniform(1, 2, (100_000, 3))
sources = images(3, (5, 5), 1000, "ln")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**9,) * 2)
for request in {requests!r}:
    try:
        eval(request)
        print(request, "ran")
    except ValueError as error:
        print(request, error)
"""
REQUESTS = [
    "wl.identify(scan(100, 100_000, 100_000))",
    "wl.identify(scan(100, 1500, 1500))",
    "wl.identify(scan(100, 1500, 1500), 'stencil')",
    "wl.identify(scan(100_000, 100, 100), 'weak', band=(0.1, 0.2))",
    "scan(100_000, 100, 100, kind='i8')",
    "wl.Wavefield.harmonic(np.broadcast_to(1, (10**5, 10**5)), 'yx', frequency=1, dx=1)",
    "wl.Hologram(np.broadcast_to(1, (10**6, 10**4)), points[:10**4], np.ones(10**6))",
    "images(4, (1000, 1000), 1000, 'ln')",
    "images(4, (2, 30_000), 1, 'smooth')",
    "images(60, (100, 100), 1, 'auto')",
    "images(10, (1500, 1500), 1, 'tv')",
    "wl.green_matrix(points, -points, 1000)",
    "sources.intensity(points)",
]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_oversized_requests():
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(requests=REQUESTS)], capture_output=True, text=True, timeout=60
    )
    assert not run.stderr
    for line, _ in zip(run.stdout.splitlines(), REQUESTS, strict=True):
        assert re.search(r"would need [\d,.]+ GB of memory, but [01]\.\d+ GB is free", line)
