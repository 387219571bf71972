"""The default method on analytic, simulated and measured fields."""

import numpy as np
import pytest
from scipy import ndimage, signal
from scipy.io import loadmat

import wavelens as wl

INNER = np.s_[6:-6, 6:-6]


def rms(values):
    return np.sqrt(np.nanmean(values**2))


@pytest.mark.parametrize(("frequency", "speed"), [(23e3, 410), (64e3, 690), (75e3, 375)])
def test_clean_plate_waves(frequency, speed, level):
    maps = wl.identify(wl.gallery.plate_waves(frequency, speed, shape=(1000, 41, 53), seed=21).field)
    assert (maps.method, maps.equation) == ("adaptive", "plate")
    np.testing.assert_allclose(maps.speed[INNER], speed, rtol=0.002)
    assert maps.frequency == pytest.approx(frequency, rel=0.004)


@pytest.mark.parametrize(("noise_ratio", "limit"), [(6.56, 0.006), (65.6, 0.015)])
def test_narrow_band_in_noise(noise_ratio, limit):
    covered = []
    for seed, (frequency, speed) in enumerate([(27e3, 450), (35e3, 515), (48e3, 600), (58e3, 660)], 30):
        problem = wl.gallery.plate_waves(
            frequency, speed, noise_ratio=noise_ratio, shape=(1000, 84, 92), seed=seed
        )
        maps = wl.identify(problem.field)
        miss = maps.speed[INNER] - speed
        assert np.isfinite(miss).mean() >= 0.98
        assert rms(miss / speed) <= limit
        assert not maps.active["u_t"].any()
        covered.append(np.mean(abs(miss) < 2 * maps.speed_error[INNER]))
    assert 0.9 <= np.mean(covered) <= 0.99


def test_chirps_with_half_the_published_error(chirped):
    def errors(maps):
        speed = (maps.speed / chirped.truth["speed"] - 1)[5:-5, 5:-5]
        return np.array(
            [
                np.nanmedian(abs(speed)),
                rms(speed),
                rms((maps.attenuation - chirped.truth["attenuation"])[5:-5, 5:-5]),
            ]
        )

    maps = wl.identify(chirped.field)
    assert (errors(maps) <= errors(wl.identify(chirped.field, "weak")) / 2).all()
    even = ndimage.maximum_filter(chirped.truth["speed"], 11) == ndimage.minimum_filter(
        chirped.truth["speed"], 11
    )
    assert (
        0.9
        <= np.mean((abs(maps.speed - chirped.truth["speed"]) < 2 * maps.speed_error)[INNER][even[INNER]])
        <= 0.99
    )
    assert np.nanmedian(maps.resolution[30:90, 16:20]) < 4  # the ramp is not pooled away
    assert not maps.attenuation[5:40, 5:-5].any()


@pytest.mark.parametrize("equation", wl.gallery.EQUATIONS)
@pytest.mark.parametrize("shape", [(350, 230), (250, 44, 52)], ids=["1D", "2D"])
def test_every_equation(equation, shape):
    if equation == "kdv" and len(shape) > 2:
        shape = (500, 310)
    problem = wl.gallery.simulate(equation, shape, wavenumber=0.3, seed=77)
    maps, inner = wl.identify(problem.field), INNER[: len(shape) - 1]
    wanted = {*problem.truth, wl.gallery.EQUATIONS[equation][1]}
    assert maps.equation == problem.equation
    assert (
        np.all([active == (name in wanted) for name, active in maps.active.items()], 0)[inner].mean() >= 0.95
    )
    name, truth = next(iter(problem.truth.items()))
    assert np.nanmedian(abs(maps.coefficients[name] / truth - 1)) <= 0.03


def test_three_dimensions():
    problem = wl.gallery.simulate("damped wave", (100, 20, 24, 28), wavenumber=0.4, seed=3)
    maps = wl.identify(problem.field)
    assert np.nanmedian(abs(maps.speed**2 / problem.truth["laplacian(u)"] + 1)) < 0.03
    assert np.nanmedian(abs(maps.attenuation / problem.truth["u_t"] - 1)) < 0.1


@pytest.mark.parametrize(
    ("other", "family"), [("heat", "heat"), ("plate", "plate"), ("klein-gordon", "klein-gordon")]
)
def test_regions_have_their_own_equations(other, family):
    halves = [
        wl.gallery.simulate(name, (250, 40, 64), wavenumber=0.3, seed=5).field.u for name in ("wave", other)
    ]
    maps = wl.identify(wl.Wavefield(np.concatenate(halves, 2), "tyx", dt=1, dx=1))
    assert maps.where("wave")[5:-5, 5:48].mean() > 0.95
    assert maps.where(family)[5:-5, 80:-5].mean() > 0.95


def test_a_narrow_band_names_what_it_cannot_rule_out():
    t, y, x = np.ogrid[:300, :40, :50]
    maps = wl.identify(wl.Wavefield(np.sin(0.3 * t - 0.24 * x - 0.32 * y), "tyx", dt=1, dx=1))
    assert str(maps.pooled) == "u_tt - 0.5625 laplacian(u) = 0"
    assert "plate" in maps.alternatives


@pytest.mark.parametrize("shape", [(1000, 50, 60), (400, 150), (80, 14, 16, 18)])
def test_pure_noise(shape):
    noise, axes = np.random.default_rng(8).standard_normal(shape), "t" + "zyx"[1 - len(shape) :]
    narrow = signal.sosfiltfilt(signal.butter(6, (0.2, 0.22), "bandpass", output="sos"), noise, axis=0)
    fields = [wl.Wavefield(u, axes, dt=1, dx=1) for u in (noise, narrow)]
    for field in [*fields, wl.Wavefield.harmonic(noise[0] + 1j * noise[1], axes[1:], frequency=1, dx=1)]:
        maps = wl.identify(field)
        assert (maps.reason == wl.Reason.FOUND).mean() < 0.01


@pytest.mark.parametrize("equation", ["damped wave", "heat", "klein-gordon"])
def test_gain_units_memory_order_and_threads_change_nothing(equation):
    field = wl.gallery.simulate(equation, (200, 33, 37), seed=2).field
    expected = wl.identify(field).coefficients["laplacian(u)"]
    for gain, step in ((1e-9, 1), (-1e9, 1), (1e-30, 1e-3), (1e30, 1e3)):
        found = wl.identify(wl.Wavefield(gain * field.u, "tyx", dt=field.dt, dx=step))
        np.testing.assert_allclose(found.coefficients["laplacian(u)"], expected * step**2, rtol=1e-6)
    wl.set_threads(3)
    found = wl.identify(wl.Wavefield(field.u.T.copy(), "xyt", dt=field.dt, dx=1))
    np.testing.assert_allclose(found.coefficients["laplacian(u)"], expected, rtol=1e-10)


def diffuse(wavenumber, seed=0):
    rng, (y, x) = np.random.default_rng(seed), np.indices((70, 80))
    waves = sum(
        np.exp(1j * (wavenumber * (x * np.cos(a) + y * np.sin(a)) + b)) for a, b in rng.uniform(0, 7, (16, 2))
    )
    return waves / 4 + 0.03 * (rng.standard_normal((70, 80, 2)) @ [1, 1j])


def test_one_frequency():
    maps = wl.identify(wl.Wavefield.harmonic(diffuse(0.55), "yx", frequency=150e3, dx=1e-3))
    assert (maps.equation, maps.alternatives) == ("wave", ("plate",))
    assert maps.frequency == pytest.approx(150e3)
    assert rms(maps.speed / (2 * np.pi * 150e3 / 550) - 1) < 0.005


def test_several_frequencies_tell_a_plate():
    frequency = np.array([1e3, 2e3, 3e3])
    u = [diffuse(0.3 * np.sqrt(f / 1e3), seed) for seed, f in enumerate(frequency)]
    maps = wl.identify(wl.Wavefield.harmonic(u, "fyx", frequency=frequency, dx=0.01))
    assert maps.pooled.coefficients["biharmonic(u)"] == pytest.approx(
        (2 * np.pi * 1e3) ** 2 / 30**4, rel=0.01
    )


def test_attenuation_of_a_decaying_wave():
    omega, k = 2 * np.pi * 1e4, 400 - 5j
    maps = wl.identify(
        wl.Wavefield.harmonic(np.exp(-1j * k * 1e-3 * np.arange(200)), "x", frequency=1e4, dx=1e-3)
    )
    np.testing.assert_allclose(maps.attenuation[5:-5], -omega * (k**2).imag / (k**2).real, rtol=1e-3)
    np.testing.assert_allclose(maps.attenuation_db_per_m[5:-5], 5 * 8.686, rtol=2e-3)


def test_difference_schemes_are_recovered_exactly():
    problem = wl.gallery.wave_pulse()
    maps = wl.identify(problem.field)
    assert maps.parameters["exact_differences"]
    for name, truth in problem.truth.items():
        np.testing.assert_allclose(getattr(maps, name)[1:-1, 1:-1], truth[1:-1, 1:-1], atol=1e-9)


def test_a_tone_is_not_taken_for_a_difference_scheme():
    t, x = np.ogrid[:200, :60]
    maps = wl.identify(wl.Wavefield(np.exp(-0.002 * t) * np.sin(1.5 * t) * np.cos(0.6 * x), "tx", dt=1, dx=1))
    np.testing.assert_allclose(maps.speed[5:-5], 2.5, rtol=1e-3)


def test_authors_simulations(data):
    for name, axes, family in (
        ("Waves_dp", "xyt", "wave"),
        ("Burgers_idp", "xt", "burgers"),
        ("Heat_dp", "xt", "heat"),
    ):
        maps = wl.identify(wl.read_wavefield(data / f"wavefields/{name}.mat", axes))
        assert maps.equation == family
    np.testing.assert_allclose(
        maps.diffusivity[1:-1], loadmat(data / "wavefields/Heat_dp.mat")["alpha"][1:-1, 0], rtol=1e-6
    )


def test_measured_guided_wave(data):
    maps = wl.identify(wl.read_wavefield(data / "wavefields/guided_wave.npz", "tyx", dt=1, dx=1))
    speed = maps.speed[5:-5, 5:-5]
    assert 0.82 <= np.nanmedian(speed) <= 0.87
    assert np.mean(abs(speed / np.nanmedian(speed) - 1) <= 0.03) >= 0.95
    (scatterer,) = maps.findings()
    assert scatterer.position == pytest.approx({"y": 48, "x": 52}, abs=3)


def test_thinned_steel(data):
    maps = wl.identify(wl.read_wavefield(data / "wavefields/steel_150kHz.npz", "yx"))
    square, found = np.zeros((300, 300), bool), maps.findings()[0].mask
    square[130:171, 80:121] = True
    assert (square & found).sum() / (square | found).sum() >= 0.8
    around = maps.thickness("steel")[5:-5, 5:230][
        ~ndimage.binary_dilation(square, iterations=15)[5:-5, 5:230]
    ]
    assert np.mean(abs(around / 2e-3 - 1) < 0.05) > 0.99


def test_measured_laminate(data):
    maps = wl.identify(wl.read_wavefield(data / "wavefields/laminate_150kHz.npz", "yx"))
    k = 2 * np.pi * 150e3 / maps.speed
    assert 600 < np.nanmedian(k[90:190, 90:190]) < 750
    assert 450 < np.nanmedian(k[:, :25]) < 570
    assert np.unravel_index(np.nanargmax(k), k.shape) == pytest.approx((140, 140), abs=6)


def test_a_small_scan_with_strong_contrast_is_not_blurred():
    problem = wl.gallery.wave_pulse()
    u = problem.field.u + 0.01 * problem.field.u.std() * np.random.default_rng(0).standard_normal(
        problem.field.u.shape
    )
    maps = wl.identify(wl.Wavefield(u, "tyx", dt=0.01, dx=0.1))
    assert np.median(abs(maps.speed / problem.truth["speed"] - 1)[4:-4, 4:-4]) < 0.02
