"""Material maps from wavefields."""

from wavelens.pde.dispersion import Dispersion, dispersion
from wavelens.pde.equations import Equation
from wavelens.pde.findings import Finding, Findings
from wavelens.pde.maps import Maps, Reason
from wavelens.pde.pipeline import identify
from wavelens.pde.plates import MATERIALS
from wavelens.pde.wavefield import Wavefield

__all__ = [
    "MATERIALS",
    "Dispersion",
    "Equation",
    "Finding",
    "Findings",
    "Maps",
    "Reason",
    "Wavefield",
    "dispersion",
    "identify",
]
