"""Splits cross-spectra into partial fields: coherent holograms whose energies add."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavelens._arrays import Complexes, Reals
from wavelens._regions import Interval
from wavelens.nah.hologram import Hologram
from wavelens.recordings.lines import Group

if TYPE_CHECKING:
    from wavelens.recordings.cross_spectra import CrossSpectra

_NEGLIGIBLE = 0.004  # the share of a group's energy that may be dropped: 0.02 dB
_WINDOW_WIDTH = 1.9  # lines that a Hann window ties together into one independent value
_SILENT = 1e-12  # of the loudest field's energy: leakage and rounding, not sound


class Fields(NamedTuple):
    """Partial fields (K, M), and the frequency of each."""

    pressure: Complexes
    frequency: Reals


def principal(spectra: "CrossSpectra", group: Group) -> Fields:
    """The principal components of a group of lines that stand above the noise."""
    array = spectra.channels.array
    lines = (
        spectra.matrix[group.lines][:, array[:, np.newaxis], array] * group.shares[:, np.newaxis, np.newaxis]
    )
    # Pascals and metres a second must weigh alike, or the probes would count for nothing.
    scale = _balance(spectra.channels.normals, np.einsum("fcc->c", lines).real)
    lines *= np.outer(scale, scale)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(lines.sum(0)))
    averages = spectra.averages * max(group.shares.sum() / _WINDOW_WIDTH, 1)
    floor = np.zeros(len(values))
    if spectra.subtracted is not None:  # a difference keeps the scatter of both its terms
        removed = np.tensordot(group.shares, spectra.subtracted[group.lines], 1)[
            np.ix_(array, array)
        ] * np.outer(scale, scale)
        along = np.einsum("mk,mk->k", vectors.conj(), removed @ vectors).real
        floor = np.maximum(4 * along / np.sqrt(averages), -1.5 * values[-1])
    energies = _above_noise(values, averages)
    kept = _worth_imaging(np.where(values > floor, energies, 0))
    heard = np.einsum("mk,fmk->fk", vectors[:, kept].conj(), lines @ vectors[:, kept]).real
    return Fields(
        (vectors[:, kept] * np.sqrt(energies[kept])).T / scale, _centres(heard, group, spectra.frequency)
    )


def _balance(normals: Reals | None, energies: Reals) -> Reals:
    probes = np.zeros(len(energies), bool) if normals is None else normals.any(1)
    if probes.all() or not probes.any() or min(energies[probes].sum(), energies[~probes].sum()) <= 0:
        return np.ones(len(energies))
    return np.where(probes, np.sqrt(energies[~probes].mean() / energies[probes].mean()), 1)


def _above_noise(values: Reals, averages: float) -> Reals:
    """Eigenvalues, largest first, less the noise in them; 0 for those that white noise could reach."""
    count, signals = len(values), 0
    if averages < 3 or count < 4:  # too few to tell
        return np.maximum(values, 0)
    edge = 1.5 * (1 + np.sqrt(count / averages)) ** 2  # Marchenko and Pastur's, with room to spare
    while True:
        noise = max(values[signals:].mean(), 0)
        found = int(np.count_nonzero(values[: count - 1] > edge * noise))
        if found <= signals:
            return np.where(np.arange(count) < signals, values - noise * (1 + count / averages), 0)
        signals = found


def _worth_imaging(energies: Reals) -> NDArray[np.intp]:
    remaining = np.cumsum(energies[::-1])[::-1]
    return np.flatnonzero((energies > 0) & (remaining > _NEGLIGIBLE * energies.sum()))


def _centres(heard: Reals, group: Group, frequency: Reals) -> Reals:
    """Each field's frequency, from its energy on each line (lines, K).

    It is the strongest field's mean frequency, so that they add up to one value, unless it is a tone
    of its own.
    """
    weights, lines = np.maximum(heard, 0), frequency[group.lines]
    weights /= weights.sum(0)
    centres = lines @ weights
    spreads = np.sqrt(((lines[:, np.newaxis] - centres) ** 2 * weights).sum(0))
    centres = np.where(abs(centres - centres[:1]) > spreads + spreads[:1], centres, centres[:1])
    # A line on the limit of a third octave is shared, and each part must stay on its own side.
    return np.clip(centres, group.limits[0] * (1 + 1e-6), group.limits[1] * (1 - 1e-6))


def responses(spectra: "CrossSpectra", references: NDArray[np.intp]) -> Complexes:
    """The transfer matrix (F, M, R) from the references to the array."""
    among = spectra.matrix[:, references[:, np.newaxis], references]
    size = np.sqrt(np.maximum(np.einsum("frr->fr", among).real, 0))
    if not size.any(0).all():
        raise ValueError(f"reference channel {references[size.any(0).argmin()]} is silent")
    # References come in any units, and two of them may follow the same source.
    inverse_size = np.divide(1, size, out=np.zeros_like(size), where=size > 0)
    scales = inverse_size[:, :, np.newaxis] * inverse_size[:, np.newaxis]
    inverse = np.linalg.pinv(among * scales, 1e-6, hermitian=True) * scales
    return spectra.matrix[:, spectra.channels.array[:, np.newaxis], references] @ inverse


def drives(among: Complexes) -> Complexes:
    """Independent signals (F, R, R), as columns, whose sum has the references' cross-spectra `among`."""
    size = np.sqrt(np.maximum(np.einsum("frr->fr", among).real, np.finfo(float).tiny ** 0.25))
    values, vectors = np.linalg.eigh(among / size[:, :, np.newaxis] / size[:, np.newaxis])
    return size[:, :, np.newaxis] * vectors * np.sqrt(np.maximum(values, 0))[:, np.newaxis]


def referenced(spectra: "CrossSpectra", references: NDArray[np.intp]) -> Complexes:
    """What the array hears of the references on each line, as fields (F, M, R)."""
    fields = responses(spectra, references) @ drives(spectra.matrix[:, references[:, np.newaxis], references])
    return fields * beyond_chance(spectra, fields)


def beyond_chance(spectra: "CrossSpectra", fields: Complexes) -> NDArray[np.bool_]:
    """Which lines' `fields` (F, M, R) exceed what unrelated noise shows of coherence, as (F, 1, 1)."""
    coherent, count = (abs(fields) ** 2).sum((1, 2)), fields.shape[2]
    if spectra.averages <= count + 1:
        return (coherent > 0)[:, np.newaxis, np.newaxis]
    rest = np.maximum(spectra.spectra[:, spectra.channels.array].sum(1) - coherent, 0)
    return (coherent > 3 * rest * count / (spectra.averages - count))[:, np.newaxis, np.newaxis]


def pooled(fields: Complexes, groups: list[Group], frequency: Reals) -> list[Fields]:
    """The fewest fields that carry the energy of each group's `fields` (F, M, R)."""
    found = []
    for group in groups:
        rows = fields[group.lines].swapaxes(1, 2) * np.sqrt(group.shares)[:, np.newaxis, np.newaxis]
        mixing, values, shapes = np.linalg.svd(rows.reshape(-1, rows.shape[-1]), full_matrices=False)
        kept = _worth_imaging(values**2)
        heard = (abs(mixing[:, kept]) ** 2).reshape(*rows.shape[:2], len(kept)).sum(1)
        found.append(Fields(shapes[kept] * values[kept, np.newaxis], _centres(heard, group, frequency)))
    return found


def as_hologram(
    found: list[Fields], positions: Reals, normals: Reals | None, band: Interval | None
) -> Hologram:
    pressure, frequency = (np.concatenate(parts) for parts in zip(*found, strict=True))
    if not pressure.any():
        raise ValueError(
            "nothing in the measurement stands above its noise; check the channels, the band and any "
            "background"
        )
    energy = (abs(pressure) ** 2).sum(1)
    kept = energy > _SILENT * energy.max()
    return Hologram(pressure[kept], positions, frequency[kept], normals=normals, band=band)
