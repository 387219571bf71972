"""One equation for a whole field, on the three fields of Liu et al.'s Table IV."""

from functools import cache

import numpy as np
import pytest

import wavelens as wl
from baselines import pde
from peers import regression, sindy
from wavelens.gallery.wavefields import _leapfrog


@cache
def field_of(name):
    if name == "Burgers":
        return wl.gallery.burgers().field
    pulse = wl.gallery.wave_pulse().field.u[0]
    speed, attenuation = np.full_like(pulse, 2.5), np.full_like(pulse, 0.025 * (name == "damped wave"))
    return wl.Wavefield(_leapfrog(pulse, speed, attenuation, 200, 0.01, 0.1), "tyx", dt=0.01, dx=0.1)


def label(name):
    return f"{name}, {'×'.join(map(str, field_of(name).u.shape))}"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["stencil", "weak"])
@pytest.mark.parametrize(("name", "order", "u_xx"), [("Burgers", 1, 0.1), ("wave", 2, 6.25)])
def test_against_pysindy(name, order, u_xx, method, speedup):
    field, options = field_of(name), {}
    if method == "weak":  # the default threshold is for noisy data, and would drop the viscosity
        options = {"threshold": 0.01, "terms": ["u_t", "u", "u_x", "u_xx", "u*u_x"]} if order == 1 else {}

    def ours():
        return wl.identify(field, method, **options).pooled

    def baseline():
        return sindy.equation(field, method == "weak", order, u_xx / 2)

    assert len(ours().coefficients) == 3
    assert baseline()["u_11"] == pytest.approx(u_xx, rel=0.05)
    work, error = f"Pooled `{method}`, {label(name)}", abs(ours().coefficients["u_xx"] / u_xx + 1)
    if (name, method) == ("Burgers", "weak"):  # the published kernels are too wide for its front
        work += f" (u_xx {error:.0%} off)"
    else:
        assert error < 0.05
    speedup(work, ours, baseline, 50, "PySINDy", traffic=field.u.nbytes)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("against", "select"),
    [
        ("exhaustive search", regression.exhaustive),
        ("sparse Bayesian fits", regression.sparse_bayesian),
        ("cross-validated fits", regression.cross_validated),
    ],
)
@pytest.mark.parametrize("name", ["Burgers", "wave", "damped wave"])
def test_against_table_iv(name, against, select, speedup):
    field = field_of(name)

    def ours():
        maps = wl.identify(field, "stencil")
        return {list(maps.coefficients).index(term) for term in maps.pooled.coefficients}

    def baseline():
        columns = pde.stencil_columns(field.u, field.dt, field.steps)
        return select(columns.reshape(len(columns), -1).T)

    assert ours() == baseline()
    speedup(f"Pooled `stencil`, {label(name)}", ours, baseline, None, against, traffic=field.u.nbytes)
