"""Whole commands: a scan larger than their memory, a batch of small ones, and the help."""

import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import wavelens as wl

COMMAND = [sys.executable, "-m", "wavelens"]
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def seconds_for(*words):
    start = time.perf_counter()
    subprocess.run([*COMMAND, *words], check=True, capture_output=True)
    return time.perf_counter() - start


@pytest.fixture(scope="module")
def large_scan(tmp_path_factory):
    """6000×500×500 in single precision: noisy waves of many frequencies, at 500 m/s."""
    path, rng, axis = (
        tmp_path_factory.mktemp("large") / "scan.h5",
        np.random.default_rng(0),
        np.arange(500) * 1e-3,
    )
    omega, heading = 2 * np.pi * rng.uniform(15e3, 40e3, (40, 1, 1)), rng.uniform(0, 7, (40, 1, 1))
    phases = (omega / 500 * (np.cos(heading) * axis + np.sin(heading) * axis[:, None])).reshape(40, -1)
    patterns = np.vstack([np.cos(phases), np.sin(phases)]).astype(np.float32)
    with h5py.File(path, "w") as file:
        u = file.create_dataset("u", (6000, 500, 500), np.float32)
        u.attrs.update(axes="tyx", dt=1 / 300e3, dx=1e-3)
        for first in range(0, 6000, 100):
            turns = np.outer(np.arange(first, first + 100) / 300e3, omega)
            frames = np.hstack([np.cos(turns), np.sin(turns)]).astype(np.float32) @ patterns
            u[first : first + 100] = (frames + 0.01 * rng.random(frames.shape, np.float32)).reshape(
                100, 500, 500
            )
    yield path
    path.unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory in Linux's unit")
@pytest.mark.parametrize("method", ["adaptive", "stencil", "weak"])
def test_a_6_gb_scan_in_1_gb(method, large_scan, tmp_path, report):
    start, words = (
        time.perf_counter(),
        ["identify", large_scan, "--method", method, "-o", tmp_path / "maps.nc"],
    )
    words += ["--threshold", "0.1"] * (method == "stencil")
    printed = subprocess.run(
        [sys.executable, "-c", PEAK, *COMMAND, *words], check=True, capture_output=True
    ).stdout
    peak, seconds = 1024e-9 * int(printed.split()[-1]), time.perf_counter() - start
    report(f"{method}, a 6 GB scan", f"{peak:.2f} GB, {seconds:.0f} s", "under 1 GB")
    assert np.nanmedian(wl.load(tmp_path / "maps.nc").speed) == pytest.approx(500, rel=0.03)
    assert peak < 1


@pytest.mark.parametrize("shape", [(200, 30, 30), (400, 50, 50)])
def test_200_small_scans(shape, tmp_path, report):
    for seed in range(200):
        field = wl.gallery.plate_waves(shape=shape, noise_ratio=0.1, directions=4, seed=seed).field
        np.savez(tmp_path / f"{seed}.npz", u=field.u.astype(np.float32), axes="tyx", dt=field.dt, dx=field.dx)
    wl.identify(field)
    start = time.perf_counter()
    for path in tmp_path.iterdir():
        wl.identify(wl.read_wavefield(path))
    bare, batch = (
        time.perf_counter() - start,
        seconds_for("batch", "identify", tmp_path, "-o", tmp_path / "out"),
    )
    report(
        f"a batch of 200 scans of {shape}",
        f"{batch:.1f} s against {bare:.1f} s bare: {batch / bare:.2f}",
        "at most 1.3",
    )
    assert batch <= 1.3 * bare


IDENTIFY = """import sys, numpy as np
from baselines import pde
u = np.load(sys.argv[1])["u"].astype(float)
lasso = lambda *problem: pde.lasso_by_descent(*problem, tuned=True)
np.save(sys.argv[2], pde.wave_speed(pde.weak_columns(u, 1, (1, 1), 10), 0.13, lasso))"""
RECONSTRUCT = """import sys, numpy as np
from baselines import nah
file, x = np.load(sys.argv[1]), np.linspace(-0.25, 0.25, 41)
points = np.stack(np.meshgrid(x, x, 0), -1).reshape(-1, 3)
matrices = nah.greens(file["positions"], points, file["frequency"])
np.save(sys.argv[2], [nah.least_norm_by_eigh(G, p, 1e6) for G, p in zip(matrices, file["pressure"])])"""


@pytest.mark.parametrize("scale", [0.1, 1, 10])
@pytest.mark.parametrize("command", ["identify", "reconstruct"])
def test_a_command_against_a_script(command, scale, tmp_path, speedup):
    if command == "identify":
        u = wl.gallery.plate_waves(shape=(round(1000 * scale) + 20, 100, 100), noise_ratio=0.1).field.u
        np.savez(tmp_path / "in.npz", u=u.astype(np.float32), axes="tyx", dt=1, dx=1)
        script, options, size = IDENTIFY, "--method weak", "×".join(map(str, u.shape))
    else:
        hologram = wl.gallery.piston(np.linspace(100, 3000, round(256 * scale))).hologram
        np.savez(
            tmp_path / "in.npz",
            **{name: getattr(hologram, name) for name in ("pressure", "positions", "frequency")},
        )
        script, options = RECONSTRUCT, "--method ln --x -0.25 0.25 41 --y -0.25 0.25 41"
        size = f"{len(hologram.frequency)} frequencies"

    def baseline():
        words = [sys.executable, "-c", script, tmp_path / "in.npz", tmp_path / "out.npy"]
        subprocess.run(words, check=True, cwd=Path(__file__).parents[1])

    def ours():
        seconds_for(command, tmp_path / "in.npz", *options.split(), "-o", tmp_path / "out.nc")

    speedup(
        f"`wavelens {command} {' '.join(options.split()[:2])}`, {size}", ours, baseline, 1, "a NumPy script"
    )


def test_help(report):
    seconds = min(seconds_for("--help") for _ in range(5))
    report("wavelens --help", f"{seconds:.2f} s", "under 0.3 s")
    assert seconds < 0.3
