"""The radiated field against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import j1

import wavelens as wl
from wavelens.gallery.holograms import GRID

IMPEDANCE, RADIUS, SPEED = 1.2 * 343, 0.1, 0.01


def baffled_piston(frequency):
    axis = np.linspace(-0.105, 0.105, 211)
    grid = wl.Grid(axis, axis)
    coverage = np.clip((RADIUS - np.hypot(axis, axis[:, None])) / 1e-3 + 0.5, 0, 1)
    sources = wl.reconstruct(wl.Hologram([1], [[0, 0, 1]], frequency), grid, "ln")
    return replace(sources, strength=2 * grid.cell_area * SPEED * coverage + 0j)


@pytest.mark.parametrize("ka", [0.5, 2, 5])
def test_piston(ka):
    k, z = ka / RADIUS, np.array([0.02, 0.1, 1.0])
    sources = baffled_piston(k * 343 / (2 * np.pi))
    rim, points = np.hypot(z, RADIUS), np.outer(z, [0, 0, 1])
    pressure = IMPEDANCE * SPEED * (np.exp(-1j * k * z) - np.exp(-1j * k * rim))
    velocity = SPEED * (np.exp(-1j * k * z) - z / rim * np.exp(-1j * k * rim))
    assert sources.velocity[105, 105] == pytest.approx(SPEED)
    np.testing.assert_allclose(sources.pressure(points), pressure, rtol=1e-3)
    np.testing.assert_allclose(
        sources.particle_velocity(points), np.outer(velocity, [0, 0, 1]), rtol=1e-3, atol=1e-12
    )
    np.testing.assert_allclose(
        sources.intensity(points)[:, 2], 0.5 * (pressure * velocity.conj()).real, rtol=2e-3
    )
    assert sources.power == pytest.approx(
        0.5 * IMPEDANCE * np.pi * RADIUS**2 * SPEED**2 * (1 - j1(2 * ka) / ka), rel=1e-3
    )


def test_shapes_follow_the_points_and_the_frequencies():
    problem = wl.gallery.piston([500, 900])
    sources, points = wl.reconstruct(problem.hologram, problem.grid), np.ones((4, 5, 3))
    assert sources.pressure(points).shape == (2, 4, 5)
    assert sources.intensity(points[0, 0]).shape == (2, 3)
    assert (sources.misfit < 0.05).all()


def test_metrics():
    truth = np.zeros((9, 9), complex)
    truth[4, 4] = 2j
    assert wl.metrics.rmse(1.1 * truth, truth) == pytest.approx(0.1)
    assert wl.metrics.ncc(-3j * truth, truth) == pytest.approx(1)
    assert wl.metrics.ncc(np.ones((9, 9)), truth) == pytest.approx(1 / 9)
    assert wl.metrics.psnr(abs(truth) + 0.02, truth) == pytest.approx(40)
    assert wl.metrics.ssim(-truth, truth) == pytest.approx(1)
    assert wl.metrics.ssim(np.roll(truth, 1), truth) < 0.1
    with pytest.raises(ValueError, match="must agree"):
        wl.metrics.rmse(truth[0], truth)


@pytest.mark.parametrize("ka", [0.5, 2, 5])
def test_the_piston_s_efficiency_and_directivity(ka):
    sources, polar = baffled_piston(ka / RADIUS * 343 / (2 * np.pi)), np.array([1e-9, 0.4, 1.2])
    efficiency, argument = 1 - j1(2 * ka) / ka, ka * np.sin(polar)
    assert sources.radiation_efficiency == pytest.approx(efficiency, rel=5e-3)
    expected = ka**2 / efficiency * (2 * j1(argument) / argument) ** 2
    np.testing.assert_allclose(sources.directivity(polar, [[0], [2]]), [expected] * 2, rtol=5e-3)


def known(strength, frequency, grid=GRID, **options):
    hologram = wl.Hologram(np.ones((len(frequency), 1)), [[0, 0.5, 1]], frequency)
    found = wl.reconstruct(hologram, grid, "ln", **options)
    return replace(found, strength=np.broadcast_to(strength + 0j, found.strength.shape))


@pytest.mark.parametrize(
    ("floor", "closed", "polar", "azimuth"),
    [(None, False, 1, 4), (None, True, 2, 4), (("y", -0.3), False, 1, 2), (("z", -0.07), False, 1, 4)],
)
def test_the_power_is_what_reaches_the_far_field(floor, closed, polar, azimuth):
    """`polar` and `azimuth` are the open part of the sphere, in right angles."""
    grid = wl.Grid(GRID.x[::8], GRID.y[::10])
    strength = np.random.default_rng(0).standard_normal((*grid.shape, 2)) @ [1, 1j]
    points = known(strength.ravel(), [700], wl.Surface(grid.points, closed=closed), floor=floor)
    theta, phi = ((np.arange(150) + 0.5) / 150 * np.pi / 2 * angles for angles in (polar, azimuth))
    mean = np.mean(points.directivity(theta[:, None], phi) * np.sin(theta)[:, None])
    assert mean * polar * azimuth * np.pi / 16 == pytest.approx(1, rel=1e-3)
    if not closed:
        on_grid = known(strength, [700], grid, floor=floor).power_map.ravel()
        assert wl.metrics.rmse(points.power_map.ravel(), on_grid) < 1e-5


def test_regions_are_ranked_and_add_up():
    sources = known((abs(GRID.x) > 0.1) * (2 + np.sign(GRID.x)) * np.ones((41, 1)), [3000, 4000])
    powers = sources.region_powers(
        {"left": {"x": (-1, -0.01)}, "right": GRID.points[:, 0].reshape(41, 41) >= 0}
    )
    assert list(powers) == ["right", "left"]
    np.testing.assert_allclose(sum(powers.values()), sources.power)
    np.testing.assert_allclose(powers["right"] / powers["left"], 9, rtol=0.25)


def test_bands():
    sources = known(1e-6, [100, 1000, 1100, 1300, 10_000])
    thirds, octaves, weighted = sources.bands(), sources.bands(1), sources.bands(weighting="a")
    assert thirds.centre[:8].tolist() == pytest.approx([100, 125, 160, 200, 250, 315, 400, 500])
    assert octaves.centre.tolist() == [125, 250, 500, 1000, 2000, 4000, 8000]
    assert np.flatnonzero(np.isfinite(thirds.power)).tolist() == [0, 10, 11, 20]
    assert np.isnan(thirds.velocity[1]).all()
    assert [thirds.power[10], octaves.power[3]] == pytest.approx(
        [sources.power[1:3].sum(), sources.power[1:4].sum()]
    )
    np.testing.assert_allclose(thirds.velocity[10], np.sqrt(2) * abs(sources.velocity[1]))
    np.testing.assert_allclose(
        (weighted.power_db - thirds.power_db)[[0, 20]], [-19.1, -2.5], atol=0.05
    )  # IEC 61672
    assert thirds.total_db == pytest.approx(10 * np.log10(sources.power.sum() / 1e-12))


def test_what_the_array_supports():
    hologram, axis = wl.gallery.piston([50, 1000, 3000]).hologram, np.linspace(-0.5, 0.5, 21)
    sources = wl.reconstruct(hologram, wl.Grid(axis, axis), "ln")
    assert (sources.support.lowest, sources.support.highest) == pytest.approx((343 / 4, 343 * 7))
    assert sources.support.cells[10].tolist() == (abs(axis) < 0.31).tolist()
    assert "86 to 2401 Hz; below that: 50 Hz; above that: 3000 Hz" in sources.summary()


def test_air_from_its_temperature():
    sources = wl.reconstruct(wl.gallery.plate().hologram, method="ln", temperature=0)
    assert (sources.sound_speed, sources.density) == pytest.approx((331.3, 1.292), rel=1e-3)
