"""Regions of a map that differ significantly from their surroundings, or from an earlier scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _checks
from wavelens._arrays import Flags, Reals
from wavelens.pde.equations import PROPERTIES, property_error
from wavelens.pde.terms import parse_term

if TYPE_CHECKING:
    from wavelens.pde.maps import Maps


# Standard errors at a finding's strongest point. Specks smaller than the resolution are many more, so
# chance lifts some of them higher.
_SIGNIFICANT, _SIGNIFICANT_SPECK = 4.0, 6.0
_NORMAL_QUARTILE = 0.3186  # of the magnitude of a standard normal value


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """One region.

    Attributes:
        position: Its centre along each axis, in metres.
        area: In m²; a length in one dimension, and a volume in three.
        value, reference: The quantity at its core, and what was expected there.
        significance: Its largest difference, in standard errors.
        mask: Its pixels: those with at least half of the core's difference.
    """

    position: dict[str, float]
    area: float
    value: float
    reference: float
    significance: float
    mask: Flags

    @property
    def change(self) -> float:
        """The relative change: −0.1 is 10 % below the reference. Infinite if that is zero."""
        return self.value / self.reference - 1 if self.reference else np.inf

    def __repr__(self) -> str:
        place = ", ".join(f"{axis} = {value:.4g} m" for axis, value in sorted(self.position.items()))
        size = f"{self.area:.3g} m{['', '²', '³'][len(self.position) - 1]}"
        return f"{place}: {self.value:.4g} against {self.reference:.4g} ({self.change:+.1%}) over {size}"


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Sequence[Finding]):
    """A list of `Finding`, the most significant first. `labels` numbers their pixels from 1."""

    quantity: str
    items: tuple[Finding, ...]
    labels: NDArray[np.int32]

    @property
    def mask(self) -> Flags:
        """The pixels of all of them."""
        return self.labels > 0

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    def __repr__(self) -> str:
        lines = [f"  {number}. {finding}" for number, finding in enumerate(self.items[:20], 1)]
        heading = f"{len(self) or 'no'} finding{'s' * (len(self) != 1)} in {self.quantity}"
        return "\n".join([heading, *lines, *["  ..."] * (len(self) > 20)])


def main_quantity(maps: "Maps") -> str:
    for name, (_, families) in PROPERTIES.items():
        if maps.equation in families:
            return name
    raise ValueError(f"findings need a material property, and the equation {maps.equation!r} has none")


def error_of(maps: "Maps", quantity: str) -> Reals:
    """The standard error of one of the material properties."""
    terms = [parse_term(name, "".join(maps.coordinates)) for name in maps.coefficients]
    coefficients, errors = (np.stack(list(each.values())) for each in (maps.coefficients, maps.errors))
    return property_error(quantity, terms, coefficients, errors, maps.family, getattr(maps, quantity))


def find(maps: "Maps", baseline: "Maps | None", quantity: str | None, min_change: float) -> Findings:
    quantity = main_quantity(maps) if quantity is None else _checks.choice("quantity", quantity, PROPERTIES)
    min_change = _checks.number("min_change", min_change)
    values, errors = getattr(maps, quantity), np.nan_to_num(error_of(maps, quantity))
    if baseline is None:
        reference = np.zeros_like(values)
    else:
        _require_same_grid(maps, baseline)
        reference = getattr(baseline, quantity)
        errors = np.hypot(errors, np.nan_to_num(error_of(baseline, quantity)))
        if quantity == "speed" and baseline.equation == "plate":  # at this scan's frequency
            reference = reference * np.sqrt(maps.frequency / baseline.frequency)
    known = np.isfinite(values - reference)
    if not known.any():
        return Findings(quantity, (), np.zeros(values.shape, np.int32))
    if baseline is None:
        reference = _background(values, known)
    difference = np.where(known, values - reference, 0)
    # What scatters everywhere is no finding, whatever the standard errors say. Where the map is smoother
    # than they are, they include a bias that all pixels share, which a difference does not have.
    scatter = (
        np.quantile(abs(difference[known] - (0 if baseline is None else np.median(difference[known]))), 0.25)
        / _NORMAL_QUARTILE
    )
    errors *= np.clip(scatter / (np.median(errors[known]) or 1), 0.5, 1)
    doubt = np.maximum(np.maximum(errors, scatter), 1e-9 * abs(values[known]).max() or 1)
    strong = (abs(difference) > _SIGNIFICANT * doubt) & (abs(difference) > min_change * abs(reference))
    items = [
        _describe(maps, mask, core, values, reference, abs(difference) / doubt)
        for sign in (-1, 1)
        for mask, core in _regions(sign * difference, strong & (sign * difference > 0))
    ]
    cell = np.median(maps.resolution[known]) ** values.ndim
    items = [item for item in items if item.significance > _SIGNIFICANT_SPECK or item.area > cell / 2]
    items.sort(key=lambda finding: -finding.significance * np.sqrt(finding.area))
    labels = np.zeros(values.shape, np.int32)
    for number, finding in enumerate(items, 1):
        labels[finding.mask] = number
    return Findings(quantity, tuple(items), labels)


def _require_same_grid(maps: "Maps", baseline: "Maps") -> None:
    if not isinstance(baseline, type(maps)):
        raise ValueError(f"baseline must be a result of identify, got {type(baseline).__name__}")
    pairs = zip(maps.coordinates.values(), baseline.coordinates.values(), strict=True)
    if maps.family.shape != baseline.family.shape or not all(
        np.allclose(a, b, rtol=1e-4, atol=0) for a, b in pairs
    ):
        raise ValueError(
            f"baseline must be on the same grid; its shape is {baseline.family.shape} against "
            f"{maps.family.shape}, and the steps must agree too"
        )


def _background(values: Reals, known: Flags) -> Reals:
    """The level that most of the map has, tilted if the whole part tapers."""
    basis = np.stack([np.ones(values.shape), *np.indices(values.shape)], -1)
    step = known.sum() // 5003 + 1
    rows, samples = basis[known][::step], values[known][::step]
    # From the densest half, so that a large defect does not pull the level towards itself.
    ordered, half = np.sort(samples), (len(samples) + 1) // 2
    start = (ordered[-half:] - ordered[:half]).argmin()
    plane = np.r_[ordered[start + half // 2], np.zeros(values.ndim)]
    for _ in range(10):
        residual = abs(samples - rows @ plane)
        typical = residual <= np.median(residual)
        plane += np.linalg.lstsq(rows[typical], (samples - rows @ plane)[typical])[0]
    return basis @ plane if np.ptp(ordered[start : start + half]) else np.full(values.shape, ordered[start])


def _regions(difference: Reals, strong: Flags, most: int = 100) -> list[tuple[Flags, Flags]]:
    """Each significant patch's extent at half its height, and its core."""
    from scipy import ndimage

    seeds, count = ndimage.label(strong)
    weights = np.bincount(seeds.ravel(), np.where(strong, difference, 0).ravel(), count + 1)[1:]
    regions, taken = [], np.zeros_like(strong)
    for seed in np.argsort(-weights)[:most] + 1:
        patch = seeds == seed
        if (patch & taken).any():
            continue
        core = patch & (difference >= np.percentile(difference[patch], 60))
        parts = ndimage.label((difference >= np.median(difference[core]) / 2) & ~taken)[0]
        mask = np.isin(parts, np.unique(parts[core])) & (parts > 0)
        taken |= mask
        regions.append((mask, core))
    return regions


def _describe(
    maps: "Maps", mask: Flags, core: Flags, values: Reals, reference: Reals, significance: Reals
) -> Finding:
    axes = maps.coordinates
    position = {
        axis: float(places[index].mean())
        for (axis, places), index in zip(axes.items(), np.nonzero(mask), strict=True)
    }
    area = float(mask.sum() * np.prod([places[1] - places[0] for places in axes.values()]))
    value, expected = (float(np.median(each[core])) for each in (values, reference))
    return Finding(position, area, value, expected, float(significance[mask].max()), mask)
