"""The radiated field against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import j1

import wavelens as wl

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
