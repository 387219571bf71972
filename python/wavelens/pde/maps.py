"""The result of `identify`."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _checks
from wavelens._result import Result
from wavelens._version import __version__
from wavelens.pde.equations import NAMES, PROPERTIES, Equation
from wavelens.pde.terms import ByTerm

Reals = NDArray[np.float64]


class Reason(IntEnum):
    """Why a pixel has no value."""

    FOUND = 0
    EDGE = 1
    MASKED = 2
    NO_SIGNAL = 3
    NO_EQUATION = 4
    TOO_SHORT = 5  # the waves have fewer than four samples a wavelength

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False, repr=False)
class Maps(Result):
    """The equation at every pixel, and the material properties that follow from it.

    Every map covers the field's whole grid, in (z, y, x) order, with NaN where nothing can be said.

    Attributes:
        equation: The dominant family ("wave", "heat", "burgers", ...), "other", or None.
        pooled: One equation with constant coefficients for the whole region, or None.
        alternatives: Other equations that fit the data as well as that one.
        speed: Phase speed in m/s: c of u_tt = c²∇²u + ..., or a plate's at `frequency`.
        speed_error: Its standard error. The published methods give no errors and no resolution.
        attenuation: α of u_tt + αu_t = c²∇²u, in 1/s; 0 where that term is absent.
        viscosity: ν of Burgers's equation, or of the Stokes term ν∇²u_t, in m²/s.
        diffusivity: κ of u_t = κ∇²u, in m²/s.
        coefficients: A map for each term. The terms sum to zero, and the highest time derivative has 1.
        errors: The standard error of each coefficient.
        resolution: The full width at half maximum of the window behind each value, in metres.
        active: For each term, where it is part of the equation.
        family: The code of each pixel's family; `where` decodes it.
        reason: A `Reason` for each pixel.
        frequency: The signal's centre frequency in Hz, at which dispersive speeds are given.
        coordinates: The positions along each axis, in metres.
        converged: Whether the solver met its optimality conditions at every pixel.
        method, parameters, version: How the result was made.
    """

    equation: str | None
    pooled: Equation | None
    alternatives: tuple[str, ...]
    speed: Reals
    speed_error: Reals
    attenuation: Reals
    viscosity: Reals
    diffusivity: Reals
    coefficients: ByTerm[Reals]
    errors: ByTerm[Reals]
    resolution: Reals
    active: ByTerm[NDArray[np.bool_]]
    family: NDArray[np.uint8]
    reason: NDArray[np.uint8]
    frequency: float
    coordinates: dict[str, Reals]
    converged: bool
    method: str
    parameters: dict[str, Any]
    version: str = __version__

    def where(self, family: str) -> NDArray[np.bool_]:
        """The pixels that obey an equation of this family."""
        return self.family == NAMES.index(_checks.choice("family", family, [str(n) for n in NAMES[1:]]))

    @property
    def attenuation_db_per_m(self) -> Reals:
        """How fast a travelling wave's amplitude falls, in dB/m, for light damping."""
        group_speed = np.where(self.where("plate"), 2, 1) * self.speed
        return 20 / np.log(10) * self.attenuation / (2 * group_speed)

    def summary(self) -> str:
        """The result in a few lines."""
        tried = np.count_nonzero((self.reason != Reason.EDGE) & (self.reason != Reason.MASKED))
        lines = [f"{self.equation or 'no equation'} ({self.method})"]
        if self.pooled and self.pooled.family == self.equation != "other":
            lines.append(f"  pooled: {self.pooled}")
        if self.alternatives:
            lines.append(f"  not ruled out: {', '.join(self.alternatives)}")
        for code, count in enumerate(np.bincount(self.family.ravel())):
            if code and count:
                lines.append(f"  {NAMES[code]} at {count} of {tried} pixels")
        for name, (unit, _) in PROPERTIES.items():
            values = getattr(self, name)
            if (known := values[np.isfinite(values)]).size:
                low, middle, high = np.percentile(known, [5, 50, 95])
                lines.append(f"  {name}: median {middle:.4g} {unit}, 5 to 95 % from {low:.4g} to {high:.4g}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Maps {'×'.join(map(str, self.family.shape))}: {self.summary()}>"
