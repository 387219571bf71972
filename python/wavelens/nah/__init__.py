"""Source images from microphones: near-field acoustic holography."""

from wavelens.nah import metrics
from wavelens.nah.bands import Bands
from wavelens.nah.grid import Grid
from wavelens.nah.hologram import Hologram
from wavelens.nah.layers import Layers
from wavelens.nah.pipeline import ConvergenceWarning, reconstruct
from wavelens.nah.propagator import green_matrix
from wavelens.nah.sources import Sources
from wavelens.nah.surface import Surface

__all__ = [
    "Bands",
    "ConvergenceWarning",
    "Grid",
    "Hologram",
    "Layers",
    "Sources",
    "Surface",
    "green_matrix",
    "metrics",
    "reconstruct",
]
