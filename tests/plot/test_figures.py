import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import wavelens as wl


def titles(figure):
    return [axes.get_title() for axes in figure.axes]


def test_maps_show_what_the_equation_has(tmp_path):
    maps = wl.identify(wl.gallery.wave_pulse().field, "stencil")
    figure = maps.plot(tmp_path / "maps.png")
    assert titles(figure) == ["Equation", "Speed (m/s)", "Attenuation (1/s)"]
    np.testing.assert_array_equal(figure.axes[1].images[0].get_array().filled(np.nan), maps.speed)
    assert figure.axes[1].images[0].get_extent() == pytest.approx([-0.05, 3.15, -0.05, 3.15])
    assert not pyplot.get_fignums()


def test_sources_add_a_spectrum_for_several_frequencies():
    problem = wl.gallery.piston([500, 900])
    figure = wl.reconstruct(problem.hologram, problem.grid).plot()
    assert "Sound power" in titles(figure)[3]
    pyplot.close(figure)


def test_levels_over_a_photo_with_the_faulty_microphone_marked(tmp_path):
    problem = wl.gallery.piston([500, 900])
    sources = wl.reconstruct(problem.hologram, problem.grid, "ln", faulty=[9])
    pyplot.imsave(tmp_path / "photo.png", np.eye(8))
    options = {"photo": tmp_path / "photo.png", "extent": (-0.3, 0.3, -0.2, 0.2), "range_db": 12}
    axes = sources.plot(tmp_path / "map.png", frequency=480, **options).axes[0]
    photo, levels = axes.images
    assert photo.get_extent() == pytest.approx(options["extent"])
    peak = 20 * np.log10(abs(sources.velocity[0]).max() / np.sqrt(2) / 1e-9)
    assert levels.get_clim() == pytest.approx((peak - 12, peak))
    np.testing.assert_allclose(axes.lines[1].get_xydata(), problem.hologram.positions[[9], :2])
    assert titles(sources.bands().plot(tmp_path / "bands.png", **options))[1:] == ["500 Hz", "1000 Hz"]


@pytest.mark.parametrize("gain", [0, 1])
def test_any_sources_can_be_drawn_and_animated(gain, tmp_path):
    problem = wl.gallery.plate()
    hologram = wl.Hologram(gain * problem.hologram.pressure, problem.hologram.positions, 800)
    for grid in (problem.grid, problem.grid.points[::7]):
        sources = wl.reconstruct(hologram, grid, "ln")
        assert sources.plot(tmp_path / "map.png").axes
        assert sources.bands().plot(tmp_path / "map.png").axes
    sources.animate(tmp_path / "shape.gif")
    with Image.open(tmp_path / "shape.gif") as animation:
        assert animation.n_frames == (24 if gain else 1)


@pytest.mark.parametrize("axes", ["tx", "tyx", "tzyx"])
@pytest.mark.parametrize("size", [0, 1])
def test_any_field_and_its_maps_can_be_drawn(axes, size, tmp_path):
    u = size * np.random.default_rng(0).standard_normal((40, 13, 14, 15)[: len(axes)])
    field = wl.Wavefield(u, axes, dt=1, dx=1)
    harmonic = wl.Wavefield.harmonic(u[0] + 0j, axes[1:], frequency=1, dx=1)
    for subject in (field, harmonic, wl.identify(field)):
        assert subject.plot(tmp_path / "figure.svg").axes
        assert b"<svg" in (tmp_path / "figure.svg").read_bytes()


def test_the_default_method_shows_errors_resolution_and_findings(tmp_path):
    figure = wl.identify(wl.gallery.wave_pulse().field).plot(tmp_path / "maps.png")
    assert titles(figure)[3:] == ["Standard error of speed (m/s)", "Resolution (m)"]
    assert figure.axes[1].collections
    assert "Coefficient of u_xxx" in titles(
        wl.identify(wl.gallery.simulate("kdv").field).plot(tmp_path / "kdv.png")
    )
