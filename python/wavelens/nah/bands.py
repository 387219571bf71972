"""Octave and third-octave bands (base ten, as in IEC 61260), and A-weighting (IEC 61672)."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks
from wavelens._arrays import Flags, Reals
from wavelens._regions import Region
from wavelens._result import finite_or_none
from wavelens.nah.radiation import decibels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from wavelens.nah.sources import Sources

_PREFERRED = np.array([1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8])


def band_number(frequency: ArrayLike, fraction: int) -> NDArray[np.intp]:
    """Of the 1/`fraction` octave that holds each frequency. The one around 1 kHz is 0."""
    return np.floor(np.log10(np.divide(frequency, 1000)) * fraction / 0.3 + 0.5).astype(np.intp)


def band_edges(number: ArrayLike, fraction: int) -> Reals:
    """(..., 2), in Hz."""
    return 1000 * 10 ** (np.add.outer(number, [-0.5, 0.5]) * 0.3 / fraction)


def a_weighting(frequency: ArrayLike) -> Reals:
    """The factor on power."""

    def response(f: Any) -> Reals:
        return f**8 / (
            (f**2 + 20.599**2) ** 2 * (f**2 + 107.653**2) * (f**2 + 737.862**2) * (f**2 + 12194.2**2) ** 2
        )

    return response(np.asarray(frequency, float)) / response(1000.0)


def check_bands(fraction: int, weighting: str | None) -> str | None:
    """The weighting as "A" or None. "Z" is the usual name for none."""
    if fraction not in (1, 3):
        raise ValueError(f"bands are octaves (1) or third octaves (3), got {fraction!r}")
    return "A" if _checks.choice("weighting", str(weighting or "Z").upper(), ("A", "Z")) == "A" else None


def ranked(powers: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(powers.items(), key=lambda item: -np.nansum(item[1])))


@dataclass(frozen=True, eq=False, repr=False)
class Bands:
    """Energies summed over B bands. Everything is NaN in a band that was not computed.

    Attributes:
        centre, edges: The nominal centre frequencies (B,) and the exact limits (B, 2), in Hz.
        power_map: (B, ny, nx): each cell's share of the sound power, in watts, with the weighting.
        velocity: (B, ny, nx): the root of the summed squared peak velocities, in m/s, unweighted.
        reason: Why a band is NaN, or "".
        supported: Whether the array's aperture and spacing support each band.
        weighting: "A" or None.
    """

    centre: Reals
    edges: Reals
    power_map: Reals
    velocity: Reals
    reason: tuple[str, ...]
    supported: Flags
    weighting: str | None
    sources: "Sources"

    @classmethod
    def of(cls, sources: "Sources", fraction: int, weighting: str | None) -> "Bands":
        weighting = check_bands(fraction, weighting)
        frequency, shape, covered = np.ravel(sources.frequency), sources.grid.shape, sources.hologram.band
        rows = band_number(frequency, fraction)
        ends = rows if covered is None else band_number(np.multiply(covered, [1 + 1e-9, 1 - 1e-9]), fraction)
        numbers = np.arange(ends.min(), ends.max() + 1)
        edges, members = band_edges(numbers, fraction), rows == numbers[:, np.newaxis]
        reason = np.where(
            members.any(1), "", "no frequency lies in it" if covered is None else "nothing above the noise"
        )
        if covered is not None:
            whole = (edges[:, 0] > covered[0] * (1 - 1e-9)) & (edges[:, 1] < covered[1] * (1 + 1e-9))
            reason = np.where(whole, reason, "only part of it was analysed")

        def summed(weights: Reals, values: Reals) -> Reals:
            totals = weights @ values.reshape(len(frequency), -1)
            return np.where((reason == "")[:, np.newaxis], totals, np.nan).reshape(-1, *shape)

        thirds = numbers * 3 // fraction
        return cls(
            centre=_PREFERRED[thirds % 10] * 10.0 ** (3 + thirds // 10),
            edges=edges,
            power_map=summed(members * (a_weighting(frequency) if weighting else 1.0), sources.power_map),
            velocity=np.sqrt(summed(members * 1.0, np.abs(sources.velocity) ** 2)),
            reason=tuple(reason.tolist()),
            supported=sources.support.holds(edges[:, 0]) & sources.support.holds(edges[:, 1]),
            weighting=weighting,
            sources=sources,
        )

    @property
    def power(self) -> Reals:
        """(B,), in watts."""
        return np.maximum(self.power_map.reshape(len(self.centre), -1).sum(1), 0)

    @property
    def power_db(self) -> Reals:
        """(B,), in dB re 1 pW."""
        return decibels(self.power)

    @property
    def total_db(self) -> float:
        """Of all the bands that were computed."""
        return float(decibels(np.nansum(self.power)))

    def region_powers(self, regions: Mapping[str, Region]) -> dict[str, Reals]:
        """As `Sources.region_powers`, with (B,) for each region."""
        return ranked(
            {name: self.power_map[:, self.sources.grid.mask(r, name)].sum(1) for name, r in regions.items()}
        )

    def plot(self, path: str | PathLike[str] | None = None, **options: Any) -> "Figure":
        """Draw the spectrum and a map for each band. The options are `photo`, `extent` and `range_db`."""
        from wavelens.plot import figure_of

        return figure_of(self, path, **options)

    def facts(self, regions: Mapping[str, Region] | None = None) -> dict[str, Any]:
        """The levels in dB re 1 pW as plain data, with None for those that were not computed."""
        powers = self.region_powers(regions or {})
        return {
            "weighting": self.weighting,
            "total_db": finite_or_none(self.total_db),
            "bands_db": {
                f"{centre:g} Hz": finite_or_none(level)
                for centre, level in zip(self.centre, self.power_db, strict=True)
            },
            "regions_db": {
                name: finite_or_none(decibels(np.nansum(power))) for name, power in powers.items()
            },
        }

    def _repr_html_(self) -> str:
        from wavelens.plot import as_html

        return as_html(self, self.summary())

    def summary(self, regions: Mapping[str, Region] | None = None) -> str:
        """A table of levels in dB re 1 pW, with a column for each region, the loudest first.

        "inward" marks a region that takes back more than it sends out.
        """
        columns = [("total", self.power), *self.region_powers(regions or {}).items()]

        def line(first: str, powers: list[Any], note: str = "") -> str:
            cells = [
                ("inward" if power < 0 else f"{decibels(power):.1f}" if power > 0 else "-").rjust(
                    max(len(name), 6)
                )
                for (name, _), power in zip(columns, powers, strict=True)
            ]
            return "  ".join([f"{first:>8}", *cells, note]).rstrip()

        unit = "dB(A)" if self.weighting else "dB"
        lines = [
            "  ".join([f"{'Hz':>8}", *(f"{name:>6}" for name, _ in columns), f"sound power, {unit} re 1 pW"])
        ]
        for i, centre in enumerate(self.centre):
            note = self.reason[i] or ("" if self.supported[i] else "outside the array's range")
            lines.append(line(f"{centre:g}", [power[i] for _, power in columns], note))
        return "\n".join([*lines, line("all", [np.nansum(power) for _, power in columns])])

    def __repr__(self) -> str:
        return self.summary()
