"""Averaged spectra of time signals, through SciPy's short-time Fourier transform."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _checks, _core
from wavelens._arrays import Complexes, Reals

FEWEST_SAMPLES = 64
MOST_ENTRIES = 250_000_000  # of the cross-spectral matrix, which then takes 4 GB

_RESOLUTION = 6.0  # Hz; the third octave at 50 Hz is two such lines wide
# At three windows to a block, squared Hann windows sum to a constant, so that every moment counts alike.
_HOPS, _INDEPENDENT_HOPS = 3, 1.5
_CHUNK_ENTRIES = 1 << 22


def block_length(samples: int, sample_rate: float, resolution: float | None) -> int:
    if resolution is None:
        longest = min(2 ** np.ceil(np.log2(sample_rate / _RESOLUTION)), 2 ** np.floor(np.log2(samples / 4)))
        return max(int(longest), 16)
    block = round(sample_rate / _checks.positive("resolution", resolution, "Hz"))
    if not 16 <= block <= samples:
        raise ValueError(
            f"resolution must be from {sample_rate / samples:.3g} to {sample_rate / 16:g} Hz for this "
            f"recording, got {resolution:g}"
        )
    return block


def cross_spectral_matrix(samples: NDArray[Any], block: int, lines: slice) -> tuple[Complexes, float]:
    """The mean of ppᴴ (lines, C, C) for peak amplitudes, and the number of independent averages in it."""
    count, channels = lines.stop - lines.start, samples.shape[1]
    if count * channels**2 > MOST_ENTRIES:
        raise ValueError(
            f"{count:,} lines of {channels} channels would take {16e-9 * count * channels**2:.0f} GB; "
            "the limit "
            "is 4 GB, so narrow the band or coarsen the resolution"
        )
    matrix, frames = np.zeros((count, channels, channels), complex), 0
    for spectra in _spectra(samples, block, lines):
        matrix += spectra @ spectra.conj().swapaxes(1, 2)
        frames += spectra.shape[-1]
    matrix /= frames
    return matrix, 1 + (frames - 1) * _INDEPENDENT_HOPS / _HOPS


def tone_levels(samples: NDArray[Any], sample_rate: float) -> Reals:
    """The rms value of a calibrator's tone in each channel of (T, C), over the time that it is steady."""
    block = int(sample_rate / 10)
    if len(samples) < 3 * block:
        raise ValueError(f"tone must last at least 0.3 s, got {len(samples)} samples")
    # Calibrators sound at 250 Hz or 1 kHz, well above the rumble of handling them.
    lines, tones, totals = slice(10, min(block // 2, 1000)), [], []
    for spectra in _spectra(samples, block, lines):
        energy = spectra.real**2 + spectra.imag**2
        near = abs(np.arange(len(energy))[:, np.newaxis, np.newaxis] - energy.argmax(0)) <= 3
        tones.append((energy * near).sum(0))
        totals.append(energy.sum(0))
    tone, total = np.hstack(tones), np.hstack(totals)
    pure = np.where(tone > 0.95 * total, tone, 0)
    # Other channels may pick the tone up faintly, but they then hear it loudly in their own turn.
    steady = pure > 0.5 * np.sort(pure, 1)[:, -3:-2]
    levels = np.array(
        [np.median(row[kept]) if kept.sum() >= 3 else 0 for row, kept in zip(pure, steady, strict=True)]
    )
    if (missing := np.flatnonzero(levels <= 1e-3 * np.median(levels))).size:
        raise ValueError(f"tone has no steady calibrator tone at microphone {missing[0]}")
    return np.sqrt(levels / 2)


def _spectra(samples: NDArray[Any], block: int, lines: slice) -> Iterator[Complexes]:
    """Runs of frames (lines, C, frames), scaled so that the lines' squares sum to a tone's peak²."""
    from scipy import fft, signal

    hop = block // _HOPS
    transform = signal.ShortTimeFFT(
        signal.get_window("hann", block), hop, fs=1, scale_to="psd", phase_shift=None
    )
    frames = (len(samples) - block) // hop + 1
    run = max(_CHUNK_ENTRIES // (block * samples.shape[1]), 1)
    gathered, together = [], max(_CHUNK_ENTRIES // ((lines.stop - lines.start) * samples.shape[1] * run), 1)
    for first in range(0, frames, run):
        count = min(run, frames - first)
        piece = samples[first * hop : (first + count - 1) * hop + block].T.astype(float, order="C")
        if not np.isfinite(piece).all():
            channel, time = np.argwhere(~np.isfinite(piece))[0]
            raise ValueError(f"samples must be finite, but channel {channel} has {piece[channel, time]}")
        with fft.set_workers(_core.get_threads()):
            spectra = transform.stft(piece, 0, count, k_offset=transform.m_num_mid)
        gathered.append(spectra[:, lines].swapaxes(0, 1) * (2 / np.sqrt(block)))
        if len(gathered) == together or first + count == frames:
            yield np.ascontiguousarray(np.concatenate(gathered, -1))
            gathered = []
