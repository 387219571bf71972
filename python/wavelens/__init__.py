"""Turn measured waves into pictures of what made them.

`identify` maps material properties from a scanned wavefield, and `reconstruct` images a vibrating
surface from microphones near it.
"""

from wavelens import gallery
from wavelens._core import get_threads, instruction_level, set_threads
from wavelens._version import __version__
from wavelens.io import load, read_hologram, read_wavefield
from wavelens.learned.train import train
from wavelens.nah import (
    ConvergenceWarning,
    Grid,
    Hologram,
    Layers,
    Sources,
    green_matrix,
    metrics,
    reconstruct,
)
from wavelens.pde import (
    MATERIALS,
    Dispersion,
    Equation,
    Finding,
    Findings,
    Maps,
    Reason,
    Wavefield,
    dispersion,
    identify,
)

__all__ = [
    "MATERIALS",
    "ConvergenceWarning",
    "Dispersion",
    "Equation",
    "Finding",
    "Findings",
    "Grid",
    "Hologram",
    "Layers",
    "Maps",
    "Reason",
    "Sources",
    "Wavefield",
    "__version__",
    "dispersion",
    "gallery",
    "get_threads",
    "green_matrix",
    "identify",
    "instruction_level",
    "load",
    "metrics",
    "read_hologram",
    "read_wavefield",
    "reconstruct",
    "set_threads",
    "train",
]
