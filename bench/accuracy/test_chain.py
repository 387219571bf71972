"""Thickness from microphones alone, with default arguments. Errors are in percent."""

import numpy as np
import pytest

import wavelens as wl

BAND = np.linspace(800, 3200, 25)
# The first is the stated target. `None` marks arrays that are measured to find the limit.
CASES = {
    "3 mm aluminium, 14 cm at 2 mm": ({"seed": 10}, (3, 8)),
    "2 mm steel, 16 cm at 1.5 mm": (
        {
            "thickness": 2e-3,
            "patch": (0.2, 0.4, 0.16, 1.5e-3),
            "material": "steel",
            "drive": (0.47, 0.2),
            "frequency": BAND[::2] * 0.75,
        },
        (3, 8),
    ),
    "4 mm brass, 15 cm at 5 mm": (
        {
            "thickness": 4e-3,
            "patch": (0.36, 0.25, 0.15, 5e-3),
            "material": "brass",
            "drive": (0.15, 0.43),
            "frequency": BAND[::2],
        },
        (3, 8),
    ),
    "6 mm titanium, 20 cm at 4 mm, 20 dB": (
        {
            "thickness": 6e-3,
            "patch": (0.3, 0.3, 0.2, 4e-3),
            "material": "titanium",
            "snr_db": 20,
            "frequency": BAND[::2] * 1.5,
        },
        (3, 8),
    ),
    **{
        f"the first, {n}×{n} microphones": ({"microphones": n, "frequency": BAND[::2]}, None)
        for n in (16, 12, 10, 8)
    },
}


@pytest.mark.parametrize("name", CASES)
def test_thickness(name, report):
    options, targets = CASES[name]
    problem = wl.gallery.plate_scan(**options)
    sources = wl.reconstruct(problem.hologram, problem.grid)
    maps, truth = wl.identify(sources), problem.thickness
    if maps.equation is None:
        report(name, "no plate found")
        assert targets is None
        return
    error = 100 * (maps.thickness(options.get("material", "aluminium")) / truth - 1)
    depth = abs(truth - truth[0, -1]) / np.ptp(truth)
    plate, patch = error[depth < 1e-4], error[depth > 0.999]
    covered = np.mean((abs(error) < 400 * maps.speed_error / maps.speed)[np.isfinite(error)])
    spread = np.nanpercentile(abs(plate), 95)
    figures = f"plate {np.nanmedian(plate):+.1f}, 95 % within {spread:.1f}; patch {np.nanmedian(patch):+.1f}"
    used = f"{sources.method}, {len(maps.parameters['frequencies'])} frequencies, {covered:.0%} covered"
    report(name, figures, f"{targets or ''} {used}")
    if targets:
        np.testing.assert_array_less(np.abs([np.nanmedian(plate), np.nanmedian(patch)]), targets)
