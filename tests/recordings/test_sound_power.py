"""From a recording to watts, with default arguments, against closed forms."""

import numpy as np
import pytest
import soundfile
from scipy.special import j1

import wavelens as wl
from wavelens.gallery.holograms import MICROPHONES

RATE, AXIS = 16_000, np.linspace(-0.2, 0.2, 101)
FINE = wl.Grid(AXIS, AXIS)


def piston(radius, x=0.0):
    """Its strengths at 1 mm/s."""
    return 2e-3 * FINE.cell_area * np.clip((radius - np.hypot(AXIS - x, AXIS[:, None])) / 0.004 + 0.5, 0, 1)


def piston_power(radius, frequency):
    ka = 2 * np.pi * frequency / 343 * radius
    return 0.5 * 1.2 * 343 * np.pi * radius**2 * 1e-6 * (1 - j1(2 * ka) / ka)


@pytest.mark.parametrize("radius", [0.1, 0.17])
def test_a_baffled_piston_from_a_wav_file(radius, tmp_path):
    frequency = np.round(np.array([0.5, 1, 2, 3.5, 5]) / radius * 343 / (2 * np.pi))
    tones = np.cos(2 * np.pi * np.outer(np.arange(RATE) / RATE, frequency)).sum(1)
    heard = wl.gallery.record([piston(radius)], tones, sample_rate=RATE, grid=FINE).samples
    soundfile.write(tmp_path / "piston.wav", heard / 4, RATE)
    recording = wl.read_recording(tmp_path / "piston.wav", MICROPHONES).calibrated(4)
    sources = wl.reconstruct(recording.hologram(frequency))
    face = np.hypot(sources.grid.x, sources.grid.y[:, None]) < radius
    np.testing.assert_allclose(abs(sources.velocity[:, face].mean(1)), 1e-3, rtol=0.08)
    np.testing.assert_allclose(10 * np.log10(sources.power / piston_power(radius, frequency)), 0, atol=0.3)
    total = 10 * np.log10(piston_power(radius, frequency).sum() / 1e-12)
    assert wl.reconstruct(recording).bands().total_db == pytest.approx(total, abs=0.3)


@pytest.mark.parametrize("references", [False, True])
def test_two_incoherent_sources_10_db_apart(references):
    signals = np.random.default_rng(0).standard_normal((4 * RATE, 2))
    strengths = [piston(0.06, -0.11), piston(0.06, 0.11) / np.sqrt(10)]
    recording = wl.gallery.record(strengths, signals, sample_rate=RATE, references=references, grid=FINE)
    bands = wl.reconstruct(recording.partial_fields((450, 1100))).bands()
    powers = bands.region_powers({"weak": {"x": (0, 1)}, "strong": {"x": (-1, 0)}})
    expected = [
        2 * np.ptp(edges) / (RATE / 2) * piston_power(0.06, np.linspace(*edges)).mean()
        for edges in bands.edges
    ]
    assert list(powers) == ["strong", "weak"]
    np.testing.assert_allclose(
        10 * np.log10(np.array(list(powers.values())) / expected), [[0] * 4, [-10] * 4], atol=1
    )


def test_faulty_channels_of_a_recording_are_named():
    samples = wl.gallery.record([piston(0.12, 0.05)], seconds=1, sample_rate=RATE, grid=FINE).samples
    samples[:, [3, 20, 44]] *= [0, -1, 2]
    samples[:, 58] += samples.std() * np.random.default_rng(1).standard_normal(RATE)
    found = wl.reconstruct(wl.Recording(samples, MICROPHONES, RATE), method="ln").faulty
    assert found == {3: "dead", 20: "wrong polarity", 44: "gain off by +6 dB", 58: "noisy"}
