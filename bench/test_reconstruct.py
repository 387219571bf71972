import numpy as np
import pytest

import wavelens as wl
from baselines import nah
from wavelens.nah.classical import ITERATIVE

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
