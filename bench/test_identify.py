import subprocess
import sys

import numpy as np
import pytest

import wavelens as wl
from baselines import pde

# A fresh process, so that its peak memory belongs to this one call. VmHWM is in kB.
MEMORY_SCRIPT = """
import re, sys, numpy as np, wavelens as wl
def peak(): return 1024 * int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
u = np.load(sys.argv[1])
before = peak()
wl.identify(wl.Wavefield(u, "tyx", dt=0.2, dx=1), sys.argv[2])
print((peak() - before) / u.nbytes)
"""


@pytest.fixture(scope="module")
def clean():
    return wl.gallery.chirped_waves(noise_variance=0).field


@pytest.fixture(scope="module")
def noisy():
    return wl.gallery.chirped_waves().field


@pytest.mark.parametrize(("tuned", "target"), [(False, 100), (True, None)], ids=["plain", "tuned"])
def test_stencil(clean, tuned, target, speedup):
    def baseline():
        return pde.wave_speed(pde.stencil_columns(clean.u, clean.dt, clean.steps), 1e-4, tuned)

    def ours():
        return wl.identify(clean, "stencil").speed[1:-1, 1:-1]

    assert np.allclose(ours(), baseline())
    speedup(f"stencil, 1000×100×100, against {'tuned' if tuned else 'plain'} NumPy", ours, baseline, target)


def test_weak(noisy, speedup):
    def baseline():
        return pde.wave_speed(pde.weak_columns(noisy.u, noisy.dt, noisy.steps, 10), 0.13, tuned=True)

    def ours():
        return wl.identify(noisy, "weak").speed[5:-5, 5:-5]

    assert np.isclose(ours(), baseline()).mean() > 0.99
    speedup("weak, 1000×100×100, against SciPy filters", ours, baseline, 30)


@pytest.mark.parametrize("name", ["chirps", "narrow band", "broad band"])
def test_adaptive(name, noisy, speedup):
    bandwidth = 2e3 if name == "narrow band" else 40e3
    field = noisy if name == "chirps" else wl.gallery.plate_waves(bandwidth=bandwidth, noise_ratio=1).field
    work = f"adaptive, 1000×100×100, {name}, against stencil"
    speedup(work, lambda: wl.identify(field), lambda: wl.identify(field, "stencil"), 0.2)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_stencil_memory(clean, dtype, tmp_path, report):
    np.save(tmp_path / "u.npy", clean.u.astype(dtype))
    share = float(
        subprocess.check_output([sys.executable, "-c", MEMORY_SCRIPT, tmp_path / "u.npy", "stencil"])
    )
    report(f"stencil, memory beyond its {dtype} input", f"{share:.0%}", "under 25%")
    assert share < 0.25
