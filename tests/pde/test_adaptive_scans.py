"""The faults of real scans, and the options that deal with them."""

import numpy as np
import pytest

import wavelens as wl

SPEED, DT = 560.0, 1 / 300e3
SHAPE = (600, 64, 70)
U = wl.gallery.plate_waves(38e3, SPEED, noise_ratio=0.01, shape=SHAPE, seed=41).field.u
RNG = np.random.default_rng(42)
POINTS, SAMPLES = RNG.random(SHAPE[1:]) < 0.02, RNG.random(SHAPE) < 1e-3
NOISE, FRAME = RNG.standard_normal(SHAPE), np.arange(SHAPE[0])[:, None, None]

FAULTS = {
    "dead points": lambda: np.where(POINTS, 0, U),
    "missing points": lambda: np.where(POINTS, np.nan, U),
    "points of pure noise": lambda: np.where(POINTS, 3 * NOISE, U),
    "a missing line": lambda: np.where(np.arange(70) == 33, np.nan, U),
    "missing samples": lambda: np.where(SAMPLES, np.inf, U),
    "missing frames": lambda: np.where((FRAME > 60) & (FRAME < 80), np.nan, U),
    "spikes": lambda: U + 100 * SAMPLES * NOISE,
    "offsets and drift": lambda: U + 100 * NOISE[0] + FRAME / 200 * NOISE[1],
    "hum": lambda: U + 2 * np.sin(0.05 * FRAME),
    "unequal gain": lambda: U * (1 + 0.1 * NOISE[0]),
    "few bits": lambda: np.rint(3 * U + 128).astype(np.uint8),
    "a quiet lead-in": lambda: np.concatenate([0.1 * NOISE, U]),
}


def identify(u, **options):
    return wl.identify(wl.Wavefield(u, "tyx", dt=DT, dx=1e-3), **options)


def assert_speed(maps, tolerance=0.007, margin=5):
    miss = maps.speed[margin:-margin, margin:-margin] / SPEED - 1
    assert np.isfinite(miss).mean() > 0.98
    assert np.sqrt(np.nanmean(miss**2)) < tolerance


@pytest.mark.parametrize("fault", FAULTS)
def test_faults(fault):
    u = FAULTS[fault]()
    before = u.copy()
    assert_speed(identify(u))
    np.testing.assert_array_equal(u, before)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(np.nan, "MASKED"), (0, "NO_SIGNAL"), (1e6 * NOISE[:, 20:34, 25:45], "MASKED")],
    ids=["NaN", "zeros", "mask"],
)
def test_a_hole_stays_a_hole_and_every_gap_has_a_reason(content, reason):
    u, hole = U.copy(), np.zeros(SHAPE[1:], bool)
    u[:, 20:34, 25:45], hole[20:34, 25:45] = content, True
    maps = identify(u, region=~hole if np.ndim(content) else None)
    np.testing.assert_array_equal(maps.reason == wl.Reason[reason], hole)
    for values in (
        maps.speed,
        maps.speed_error,
        maps.resolution,
        maps.coefficients["u_t"],
        maps.errors["u_t"],
    ):
        np.testing.assert_array_equal(np.isnan(values), maps.reason != wl.Reason.FOUND)
    assert np.isfinite(maps.speed[5:15, 5:-5]).all()
    assert np.nanmax(abs(maps.speed / SPEED - 1)) < 0.02


@pytest.mark.parametrize("axes", ["tyx", "txy"])
def test_unequal_steps(axes):
    steps = dict(zip(("d" + axes[1], "d" + axes[2]), (2e-3, 1e-3), strict=True))
    assert_speed(wl.identify(wl.Wavefield(U[:, ::2], axes, dt=DT, **steps)))


def test_a_second_mode_and_the_ways_to_pick_one():
    fast = wl.gallery.plate_waves(38e3, 4 * SPEED, shape=SHAPE, seed=43).field.u
    assert_speed(identify(U + 0.3 * fast), 0.02)
    assert_speed(identify(U + fast, wavenumbers=(270, 620)), 0.02, margin=8)
    assert_speed(identify(np.concatenate([3 * fast, U]), time_gate=(600 * DT, 1)))
    other = wl.gallery.plate_waves(70e3, 800, shape=SHAPE, seed=44).field.u
    assert_speed(identify(U + 3 * other, band=(35e3, 41e3)))


@pytest.mark.parametrize("samples_a_wavelength", [2.2, 3, 3.6])
def test_waves_too_short_for_the_grid(samples_a_wavelength):
    dx = SPEED / 38e3 / samples_a_wavelength
    maps = wl.identify(
        wl.gallery.plate_waves(38e3, SPEED, noise_ratio=0.01, shape=(400, 40, 40), dx=dx).field
    )
    assert np.isnan(maps.speed).all()
    assert (maps.reason[5:-5, 5:-5] == wl.Reason.TOO_SHORT).all()


@pytest.mark.parametrize("value", [0, 2.5])
def test_nothing_moves(value):
    maps = identify(np.full((50, 12, 12), value))
    assert maps.equation is maps.pooled is None
    assert (maps.reason == wl.Reason.NO_SIGNAL).all()


def test_a_box_of_interest():
    maps = identify(U, region={"x": (0.03, 0.04), "y": (0.02, 0.05)})
    assert np.isfinite(maps.speed).sum() == np.isfinite(maps.speed[20:51, 30:41]).sum() == 31 * 11


def test_terms_equation_and_anisotropy():
    u = wl.gallery.simulate("wave", (250, 44, 48), variation=0, seed=6).field.u
    stretched = wl.identify(wl.Wavefield(u, "tyx", dt=0.5, dx=1, dy=1.3), anisotropic=True)
    assert stretched.pooled.coefficients["u_yy"] == pytest.approx(-1.69, rel=0.005)
    assert stretched.pooled.coefficients["u_xx"] == pytest.approx(-1, rel=0.005)
    assert identify(U, equation="plate").equation == "plate"
    assert list(identify(U, terms=["u_tt", "laplacian(u)"]).coefficients) == ["u_tt", "laplacian(u)"]


def test_an_unlisted_equation_from_extra_terms():
    """A string in a moving frame: u_tt + u_tx − 0.75·u_xx = 0 has the speeds 1.5 and −0.5."""
    rng, (t, x) = np.random.default_rng(0), np.ogrid[:400, :120]
    u = sum(
        np.sin(k * (x - c * t) + rng.uniform(0, 7)) for c in (1.5, -0.5) for k in rng.uniform(0.1, 0.6, 8)
    )
    maps = wl.identify(wl.Wavefield(u, "tx", dt=1, dx=1), extra_terms=["u_tx"])
    assert maps.equation == "other"
    assert maps.pooled.coefficients == pytest.approx({"u_tt": 1, "u_tx": 1, "u_xx": -0.75}, rel=1e-3)


@pytest.mark.parametrize(
    ("u", "options", "message"),
    [
        (U[:15], {}, "too few samples along t"),
        (U[:, :8], {}, "too few samples along y"),
        (np.where(FRAME % 10 < 3, np.nan, U), {}, "frames in a row"),
        (U, {"threshold": 0.1}, "threshold does not apply"),
        (U, {"equation": "sound"}, "equation must be one of"),
        (U, {"equation": "kdv"}, "cannot be written"),
        (U, {"terms": ["u_t", "u"]}, "spatial derivative"),
        (U, {"terms": ["u_t", "u_xx"], "anisotropic": True}, "whole dictionary"),
        (U, {"wavenumbers": (2000, 3000)}, "four samples a wavelength"),
        (U, {"method": "weak", "equation": "wave"}, "equation does not apply"),
    ],
)
def test_bad_input(u, options, message):
    with pytest.raises(ValueError, match=message):
        identify(u, **options)
