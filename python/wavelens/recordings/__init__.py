"""From time signals to holograms."""

from wavelens.recordings.cross_spectra import CrossSpectra
from wavelens.recordings.patches import join_patches
from wavelens.recordings.recording import Recording

__all__ = ["CrossSpectra", "Recording", "join_patches"]
