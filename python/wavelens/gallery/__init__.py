"""Simulated problems with known answers."""

from wavelens.gallery.bending import plate_scan
from wavelens.gallery.equations import EQUATIONS, simulate
from wavelens.gallery.holograms import SourceProblem, measure, piston, plate, quadrupole
from wavelens.gallery.recordings import record
from wavelens.gallery.shapes import SHAPES, shape
from wavelens.gallery.wavefields import FieldProblem, burgers, chirped_waves, plate_waves, wave_pulse

__all__ = [
    "EQUATIONS",
    "SHAPES",
    "FieldProblem",
    "SourceProblem",
    "burgers",
    "chirped_waves",
    "measure",
    "piston",
    "plate",
    "plate_scan",
    "plate_waves",
    "quadrupole",
    "record",
    "shape",
    "simulate",
    "wave_pulse",
]
