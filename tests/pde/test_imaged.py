"""Thickness from microphones. bench/test_chain.py has the full-size scans."""

from dataclasses import replace

import numpy as np
import pytest

import wavelens as wl
from wavelens.cli import main
from wavelens.gallery.holograms import GRID


@pytest.fixture(scope="module")
def scan():
    problem = wl.gallery.plate_scan(
        patch=(0.25, 0.24, 0.13, 2e-3),
        side=0.4,
        drive=(0.1, 0.11),
        microphones=16,
        frequency=np.linspace(1500, 3300, 10),
    )
    return problem, wl.reconstruct(problem.hologram, problem.grid, "smooth")


def test_a_thinned_patch(scan):
    problem, sources = scan
    maps = wl.identify(sources)
    error, truth = maps.thickness("aluminium") / problem.thickness - 1, problem.thickness
    assert (maps.equation, maps.alternatives) == ("plate", ())
    assert abs(np.nanmedian(error[truth > 2.99e-3])) < 0.03
    assert abs(np.median(error[truth < 2.01e-3])) < 0.08
    assert np.isnan(error[[0, -1]]).all()
    assert maps.reason[13, 12] != wl.Reason.FOUND  # the drive
    assert maps.findings()[0].position == pytest.approx({"x": 0.25, "y": 0.24}, abs=0.01)
    stiffness = maps.bending_stiffness("aluminium")[truth > 2.99e-3]
    assert np.nanmedian(stiffness) == pytest.approx(69e9 * 27e-9 / 12 / (1 - 0.33**2), rel=0.09)


def test_gain_band_and_region(scan):
    sources = scan[1]
    expected = wl.identify(sources)
    scaled = wl.identify(replace(sources, strength=1e-20j * sources.strength))
    np.testing.assert_allclose(scaled.speed, expected.speed, rtol=1e-3)
    right = wl.identify(sources, region={"x": (0.2, 1)}).speed
    np.testing.assert_allclose(right, np.where(sources.grid.x >= 0.2, expected.speed, np.nan), rtol=0.03)
    assert wl.identify(sources, band=(2000, 2600)).parameters["frequencies"] == [2100, 2300, 2500]
    with pytest.raises(ValueError, match="does not apply"):
        wl.identify(sources, "weak")


@pytest.mark.parametrize("kind", ["piston", "noise", "silence", "gaps", "sound"])
def test_what_is_no_plate_gets_no_thickness(kind):
    frequency = np.linspace(700, 2000, 6)
    sources = wl.reconstruct(wl.gallery.piston(frequency).hologram, GRID)
    strength = {
        "piston": sources.strength,
        "noise": np.random.default_rng(0).standard_normal(sources.strength.shape),
        "silence": 0 * sources.strength,
        "gaps": np.where(np.eye(41), np.nan, sources.strength),
        "sound": np.exp(2j * np.pi / 343 * frequency[:, None, None] * (0.6 * GRID.x + 0.8 * GRID.y[:, None])),
    }[kind]
    assert wl.identify(replace(sources, strength=strength + 0j)).equation is None


def test_one_command(scan, tmp_path, capsys):
    hologram = scan[0].hologram
    np.savez(
        tmp_path / "scan.npz",
        pressure=hologram.pressure[::3],
        positions=hologram.positions,
        frequency=hologram.frequency[::3],
    )
    scan[1].save(tmp_path / "sources.nc")
    for name in ("scan.npz", "sources.nc"):
        with pytest.raises(SystemExit, match="0"):
            main(
                [
                    "identify",
                    str(tmp_path / name),
                    "--material",
                    "aluminium",
                    "--plot",
                    str(tmp_path / "maps.png"),
                ]
            )
        assert float(capsys.readouterr().out.split("thickness: median ")[1].split()[0]) == pytest.approx(
            3, rel=0.04
        )


def test_a_material_puts_its_maps_in_the_picture_and_the_file(scan, tmp_path):
    maps = wl.identify(scan[1]).with_material("aluminium")
    assert "Thickness (mm)" in [axes.get_title() for axes in maps.plot(tmp_path / "maps.png").axes]
    maps.save(tmp_path / "maps.nc")
    np.testing.assert_array_equal(
        wl.load(tmp_path / "maps.nc").to_xarray()["thickness"], maps.thickness("aluminium")
    )
