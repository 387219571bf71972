"""Reading measurements, and saving and loading results."""

from wavelens.io.netcdf import load
from wavelens.io.readers import read_hologram, read_wavefield

__all__ = ["load", "read_hologram", "read_wavefield"]
