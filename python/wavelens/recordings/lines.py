"""The frequency lines of a spectrum, and the narrow bands into which they are pooled."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wavelens._arrays import Flags, Reals
from wavelens._regions import Interval
from wavelens.nah.bands import band_edges, band_number

# Across this many hertz, the phase over an array of half a metre changes by a quarter of a radian.
_WIDEST_GROUP = 100.0
_WINDOW_LINES = 2.6  # a Hann window spreads a tone this far to either side


class Group(NamedTuple):
    """Neighbouring lines, the share of each that belongs to the group, and its third octave's limits."""

    lines: slice
    shares: Reals
    limits: Interval = (0, np.inf)


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines from a recording are `step` Hz apart and cover `band`. Others stand each for itself."""

    frequency: Reals
    step: float | None = None
    band: Interval | None = None

    def groups(self, merge: bool) -> list[Group]:
        if self.step is None or self.band is None:
            return [Group(slice(line, line + 1), np.ones(1)) for line in range(len(self.frequency))]
        first, last = band_number(np.multiply(self.band, [1.01, 0.99]), 3)
        groups = []
        for low, high in band_edges(np.arange(first, last + 1), 3):
            shares = self._shares(low, high, self.step)
            inside = np.flatnonzero(shares > 1e-9)
            count = min(max(4, int(np.ceil((high - low) / _WIDEST_GROUP))), max(len(inside) // 3, 1))
            cuts = (
                np.linspace(inside[0], inside[-1] + 1, (count if merge else len(inside)) + 1)
                .round()
                .astype(int)
            )
            groups += [
                Group(slice(start, stop), shares[start:stop], (low, high)) for start, stop in pairwise(cuts)
            ]
        return groups

    def around(self, tone: float) -> Flags:
        reach = 1e-6 * tone if self.step is None else _WINDOW_LINES * self.step
        near = abs(self.frequency - tone) <= reach
        if not near.any():
            nearest = self.frequency[abs(self.frequency - tone).argmin()]
            raise ValueError(f"frequency={tone:g} Hz was not analysed; the nearest line is {nearest:g} Hz")
        return near

    def _shares(self, low: float, high: float, step: float) -> Reals:
        overlap = np.minimum(self.frequency + step / 2, high) - np.maximum(self.frequency - step / 2, low)
        return np.maximum(overlap / step, 0)
