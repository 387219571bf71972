import numpy as np
import pytest
from scipy.io import loadmat

import wavelens as wl

INNER = np.s_[1:-1, 1:-1]


@pytest.fixture(scope="module")
def pulse():
    return wl.gallery.wave_pulse()


def test_burgers(level):
    maps = wl.identify(wl.gallery.burgers().field, "stencil")
    assert (maps.equation, maps.converged) == ("burgers", True)
    np.testing.assert_allclose(maps.viscosity[1:-1], 0.1, rtol=1e-7)
    assert str(maps.pooled) == "u_t + u*u_x - 0.1 u_xx = 0"
    assert np.isnan([maps.speed, maps.attenuation, maps.diffusivity]).all()


def test_wave_pulse(pulse, level):
    maps = wl.identify(pulse.field, "stencil")
    for name, truth in pulse.truth.items():
        np.testing.assert_allclose(getattr(maps, name)[INNER], truth[INNER], atol=1e-10)
    np.testing.assert_array_equal(maps.active["u_t"][INNER], pulse.truth["attenuation"][INNER] > 0)
    np.testing.assert_array_equal(maps.coefficients["u_tt"][INNER], 1)
    np.testing.assert_array_equal(np.isnan(maps.speed), maps.reason == wl.Reason.EDGE)


def test_weak_form_on_noisy_chirps(chirped):
    maps = wl.identify(chirped.field, "weak")
    assert maps.where("wave")[5:-5, 5:-5].mean() >= 0.976
    assert np.nanmedian(abs(maps.speed / chirped.truth["speed"] - 1)) < 0.01


@pytest.mark.parametrize(
    ("khz", "speed", "printed"),
    [(30, 476, 473), (40, 556, 548), (50, 610, 613), (60, 667, 675), (70, 722, 731)],
)
def test_table_iii(khz, speed, printed):
    maps = wl.identify(
        wl.gallery.plate_waves(1e3 * khz, speed, shape=(1000, 50, 50)).field, "weak", threshold=0.2
    )
    assert np.nanmean(maps.speed) == pytest.approx(printed, rel=0.025)


def test_wrong_signs_find_no_wave():
    field = wl.gallery.plate_waves(shape=(300, 30, 30)).field
    assert wl.identify(field, "stencil", threshold=0.2).equation == "wave"
    assert not wl.identify(field, "stencil", threshold=0.2, signs=[1] * 9).where("wave").any()


@pytest.mark.parametrize("method", ["stencil", "weak"])
def test_memory_order_and_threads_change_nothing(method, chirped):
    u = chirped.field.u[500:800, :41, :37].copy()
    expected = wl.identify(wl.Wavefield(u, "tyx", dt=0.2, dx=1), method).coefficients["u_xx"]
    wl.set_threads(3)
    layouts = [
        (u.T.copy(), "xyt"),
        (u.astype(">f8"), "TYX"),
        (u[::-1].copy()[::-1], "tyx"),
        (u.swapaxes(0, 1).copy(), "ytx"),
    ]
    for samples, axes in layouts:
        found = wl.identify(wl.Wavefield(samples, axes, dt=0.2, dx=1), method)
        np.testing.assert_array_equal(found.coefficients["u_xx"], expected)


@pytest.mark.parametrize(("method", "tolerance"), [("stencil", 0.02), ("weak", 0.03)])
def test_own_terms_unequal_steps_and_single_precision(method, tolerance):
    u = (
        wl.gallery.plate_waves(15e3, 400, bandwidth=200, shape=(400, 60, 30))
        .field.u[:, ::2]
        .astype(np.float32)
    )
    field = wl.Wavefield(u, "tyx", dt=1 / 300e3, dx=1e-3, dy=2e-3)
    maps = wl.identify(field, method, terms={"u_t": 1, "u_tt": 1, "laplacian(u)": -1}, threshold=0.1)
    assert list(maps.coefficients) == ["u_t", "u_tt", "laplacian(u)"]
    assert maps.pooled.speed == pytest.approx(400, rel=tolerance)


def test_a_plate_from_fourth_differences():
    field = wl.gallery.plate_waves(10e3, 300, shape=(600, 30, 30)).field
    maps = wl.identify(field, "stencil", terms=["u_tt", "biharmonic(u)"])
    assert maps.equation == "plate"
    assert maps.pooled.coefficients["biharmonic(u)"] == pytest.approx(
        (300**2 / (2 * np.pi * 10e3)) ** 2, rel=0.02
    )
    assert np.nanmedian(maps.speed) == pytest.approx(300, rel=0.02)


def test_a_band_picks_one_of_two_waves():
    waves = [
        wl.gallery.plate_waves(f, c, shape=(2000, 25, 25)).field.u for f, c in ((10e3, 300), (25e3, 600))
    ]
    field = wl.Wavefield(sum(waves), "tyx", dt=1 / 300e3, dx=1e-3)
    for band, speed in (((7e3, 13e3), 300), ((21e3, 29e3), 600)):
        assert np.nanmedian(wl.identify(field, "stencil", band=band, threshold=0.2).speed) == pytest.approx(
            speed, rel=0.02
        )


def test_region_and_time_gate(pulse):
    spoilt = pulse.field.u.copy()
    spoilt[150:] = np.random.default_rng(0).standard_normal(spoilt[150:].shape)
    field = wl.Wavefield(spoilt, "tyx", dt=0.01, dx=0.1)
    maps = wl.identify(field, "stencil", region={"x": (1.3, 2.0), "y": (0.3, 1.0)}, time_gate=(0, 1.49))
    inside = np.zeros((32, 32), bool)
    inside[3:11, 13:21] = True
    np.testing.assert_allclose(maps.speed, np.where(inside, 3, np.nan))
    np.testing.assert_array_equal(maps.reason == wl.Reason.MASKED, ~inside)
    masked = wl.identify(field, "stencil", region=inside, time_gate=(0, 1.49))  # uses no sample outside
    np.testing.assert_array_equal(masked.speed[4:10, 14:20], maps.speed[4:10, 14:20])
    assert np.isfinite(masked.speed).sum() == 36


def test_gaps_spoil_only_their_neighbours_and_filling_mends_failures(pulse):
    u = pulse.field.u.copy()
    u[50, 5, 5] = np.nan
    u[:, 10, 25] += np.random.default_rng(0).standard_normal(len(u))
    field = wl.Wavefield(u, "tyx", dt=0.01, dx=0.1)
    maps, filled = (wl.identify(field, "stencil", fill=fill) for fill in (False, True))
    assert (maps.reason == wl.Reason.MASKED).sum() == 5
    assert maps.reason[10, 25] == wl.Reason.NO_EQUATION
    assert np.isnan([maps.speed[10, 25], filled.speed[5, 5], filled.speed[0, 9]]).all()
    assert filled.speed[10, 25] == pytest.approx(3)


@pytest.mark.parametrize("method", ["stencil", "weak"])
@pytest.mark.parametrize("value", [0, 3.7, np.nan, np.inf])
def test_a_field_that_never_moves_has_no_equation(method, value):
    maps = wl.identify(wl.Wavefield(np.full((120, 13, 13), value), "tyx", dt=1, dx=1), method)
    assert maps.equation is maps.pooled is None
    assert np.isnan(maps.speed).all()
    assert (maps.reason != wl.Reason.FOUND).all()


def test_authors_waves(data, level):
    path = data / "wavefields/Waves_dp.mat"
    maps, truth, inner = (
        wl.identify(wl.read_wavefield(path, "xyt"), "stencil", threshold=1e-3),
        loadmat(path),
        np.s_[2:-2, 2:-2],
    )
    np.testing.assert_allclose(maps.speed[inner], truth["c"].T[inner], rtol=0, atol=1e-10)
    np.testing.assert_allclose(maps.attenuation[inner], truth["alpha"].T[inner], rtol=0, atol=1e-10)


def test_authors_burgers_and_heat(data, level):
    burgers, heat = (
        wl.identify(wl.read_wavefield(data / f"wavefields/{name}.mat", "xt"), "stencil")
        for name in ("Burgers_idp", "Heat_dp")
    )
    assert (burgers.equation, heat.equation) == ("burgers", "heat")
    np.testing.assert_allclose(burgers.viscosity[1:-1], 0.15, rtol=1e-6)
    np.testing.assert_allclose(
        heat.diffusivity[1:-1], loadmat(data / "wavefields/Heat_dp.mat")["alpha"][1:-1, 0], rtol=1e-6
    )


@pytest.mark.parametrize("method", ["stencil", "weak"])
def test_a_measured_scan_converges(data, method):
    maps = wl.identify(wl.read_wavefield(data / "wavefields/guided_wave.npz", "tyx", dt=1, dx=1), method)
    assert maps.converged
    assert np.isfinite(maps.coefficients["u_tt"][5:-5, 5:-5]).mean() > 0.99
