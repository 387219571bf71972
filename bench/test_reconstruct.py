import runpy
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from safetensors.torch import load_file

import wavelens as wl
from baselines import nah
from wavelens.nah.iterative import ITERATIVE

ITERATIONS = 2000


@pytest.mark.filterwarnings("ignore::wavelens.ConvergenceWarning")
@pytest.mark.parametrize(("method", "source"), [("cs", "quadrupole"), ("tv", "piston"), ("tgv", "plate")])
def test_iterations(method, source, speedup):
    problem = getattr(wl.gallery, source)()
    hologram, grid = problem.hologram, problem.grid
    weight = wl.reconstruct(hologram, grid, method).regularization
    order, sparsity = ITERATIVE[method]

    def baseline():
        # Single precision, like the core's copy of G, and twice as fast as double.
        G = nah.green(hologram.positions, grid.points, hologram.frequency).astype(np.complex64)
        p = hologram.pressure.astype(np.complex64)
        if method == "cs":
            return nah.fista(G, p, weight, ITERATIONS).reshape(grid.shape)
        return nah.condat_vu(G, p, weight, grid.shape, order, sparsity, ITERATIONS)

    def ours():
        options = {"regularization": weight, "tolerance": 1e-30, "max_iterations": ITERATIONS}
        return wl.reconstruct(hologram, grid, method, **options).strength

    assert wl.metrics.rmse(ours(), baseline()) < 0.01
    speedup(f"{method}, 64×1681, {ITERATIONS} iterations, against NumPy", ours, baseline, 3)


def test_least_norm(speedup):
    problem = wl.gallery.piston(np.linspace(100, 3000, 256))
    hologram, grid = problem.hologram, problem.grid
    weights = wl.reconstruct(hologram, grid, "ln").regularization

    def baseline():
        rows = zip(hologram.frequency, hologram.pressure, weights, strict=True)
        return np.array(
            [nah.least_norm(nah.green(hologram.positions, grid.points, f), p, w) for f, p, w in rows]
        )

    def ours():
        return wl.reconstruct(hologram, grid, "ln", regularization=weights).strength.reshape(len(weights), -1)

    assert wl.metrics.rmse(ours(), baseline()) < 1e-8
    speedup("ln, 64×1681, 256 frequencies, against NumPy's SVD", ours, baseline, 10)


@pytest.mark.parametrize(("count", "target"), [(1, 1), (64, None)])
def test_the_default_against_plain_torch(count, target, speedup):
    """The whole default call, against the bare network as the project's first experiments ran it."""
    folder = Path(__file__).parents[2] / "shared" / "spikes" / "learned"
    if not folder.is_dir():
        pytest.skip("the experiments are not beside this checkout")
    network = (
        runpy.run_path(folder / "networks.py")["PriorNetwork"]().to(memory_format=torch.channels_last).eval()
    )
    network.load_state_dict(load_file(folder / "prior-net.safetensors"))
    problem = wl.gallery.piston(np.linspace(1000, 3000, count))
    hologram, grid = problem.hologram, problem.grid

    @torch.no_grad()
    def baseline():
        for frequency, pressure in zip(hologram.frequency, hologram.pressure, strict=True):
            G = wl.green_matrix(hologram.positions, grid.points, [frequency])
            setup = torch.tensor([[2 * np.pi * frequency / 343 / 80, 4.8, 40 / 7]], dtype=torch.float32)
            network(*(torch.tensor(z, dtype=torch.complex64) for z in (G, pressure[None])), setup, grid.shape)

    speedup(
        f"auto, 64×1681, {count} frequencies, against plain torch",
        lambda: wl.reconstruct(hologram, grid),
        baseline,
        target,
    )


@pytest.mark.parametrize("count", [2, 8])
def test_a_recording_takes_less_time_than_it_lasted(count, tmp_path, report):
    strengths = [1e-8 * wl.gallery.shape(kind).strength for kind in wl.gallery.SHAPES[:count]]
    recording = wl.gallery.record(strengths, seconds=10)
    soundfile.write(
        tmp_path / "run.wav", recording.samples / 2 / abs(recording.samples).max(), 48_000, "PCM_24"
    )
    start = time.perf_counter()
    bands = wl.reconstruct(wl.read_recording(tmp_path / "run.wav", recording.positions)).bands()
    seconds = time.perf_counter() - start
    report(f"10 s of 64 channels, {count} sources, to third octaves", f"{seconds:.1f} s", "under 10 s")
    assert bands.centre[-1] == 5000
    assert np.isfinite(bands.power).all()
    assert seconds < 10
