"""Material maps from wavefields."""

from wavelens.pde.equations import Equation
from wavelens.pde.maps import Maps, Reason
from wavelens.pde.pipeline import identify
from wavelens.pde.wavefield import Wavefield

__all__ = ["Equation", "Maps", "Reason", "Wavefield", "identify"]
