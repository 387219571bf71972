from importlib import import_module
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

import wavelens as wl
from wavelens import _core

matplotlib.use("agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=_core.LEVELS)
def level(request, monkeypatch):
    """Runs a test on each build of the core that this processor supports."""
    monkeypatch.setattr(_core, "kernels", import_module(f"wavelens._core._{request.param}"))


@pytest.fixture(params=[1, 2, 3])
def threads(request):
    wl.set_threads(request.param)


@pytest.fixture(autouse=True)
def _restore_threads():
    yield
    wl.set_threads(None)


@pytest.fixture(scope="session")
def data():
    """Measurements that cannot be distributed with the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the measured data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def chirped():
    return wl.gallery.chirped_waves(seed=5)
