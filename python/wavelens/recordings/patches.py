"""Joins a scan that was made one patch at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wavelens.nah.hologram import Hologram
from wavelens.recordings import partial
from wavelens.recordings.cross_spectra import CrossSpectra
from wavelens.recordings.recording import Recording


def join_patches(
    patches: Sequence[Recording | CrossSpectra], *, merge: bool = True, **options: Any
) -> Hologram:
    """The partial fields of a whole scan, from patches that share fixed references.

    Each patch gives only its transfer functions, which the source's level does not change. The level is
    the references' mean over all patches. Every independent source needs a reference.

    Args:
        patches: Each with its own positions, and the same references in the same order.
        merge: As in `CrossSpectra.partial_fields`.
        options: For recordings, those of `Recording.cross_spectra`.
    """
    if not len(patches) or not all(isinstance(patch, Recording | CrossSpectra) for patch in patches):
        raise ValueError("patches must be a list of wavelens.Recording or wavelens.CrossSpectra")
    recordings = [patch for patch in patches if isinstance(patch, Recording)]
    if recordings and "resolution" not in options:  # the shortest decides, so that all have the same lines
        shortest = min(recordings, key=lambda recording: len(recording.samples))
        options["resolution"] = shortest.default_resolution(options.get("segment"))
    transfers, levels, coherent, first = [], [], [], None
    for index, patch in enumerate(patches):
        spectra = patch.cross_spectra(**options) if isinstance(patch, Recording) else patch
        first, references = first or spectra, spectra.channels.references
        if not references.size or references.size != first.channels.references.size:
            raise ValueError(
                f"every patch needs the same references, but patch {index} has {references.size}"
            )
        if spectra.frequency.shape != first.frequency.shape or not np.allclose(
            spectra.frequency, first.frequency
        ):
            raise ValueError(f"patch {index} has other frequency lines than patch 0; analyse all alike")
        transfers.append(partial.responses(spectra, references))
        levels.append(spectra.matrix[:, references[:, np.newaxis], references])
        coherent.append(partial.beyond_chance(spectra, transfers[-1] @ partial.drives(levels[-1])))
    assert first is not None
    fields = np.concatenate(transfers, 1) @ partial.drives(np.mean(levels, 0)) * np.any(coherent, 0)
    channels = [patch.channels for patch in patches]
    normals = np.vstack([0 * c.positions if c.normals is None else c.normals for c in channels])
    found = partial.pooled(fields, first.lines.groups(merge), first.frequency)
    return partial.as_hologram(found, np.vstack([c.positions for c in channels]), normals, first.lines.band)
