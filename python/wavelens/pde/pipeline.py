"""`identify`: checks the options and runs the chosen method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from wavelens import _checks
from wavelens.pde.assemble import median_filled
from wavelens.pde.maps import Maps
from wavelens.pde.published import identify_published
from wavelens.pde.selection import Interval, Region, Selection
from wavelens.pde.wavefield import Wavefield

METHODS = ("stencil", "weak")


def identify(
    field: Wavefield,
    method: str = "stencil",
    *,
    band: Interval | None = None,
    time_gate: Interval | None = None,
    region: Region | None = None,
    terms: Sequence[str] | Mapping[str, float] | None = None,
    signs: Sequence[float] | None = None,
    threshold: float | None = None,
    stride: int | None = None,
    fill: bool = False,
) -> Maps:
    """Find the equation that a wavefield obeys at each pixel, and map the material's properties.

    Args:
        field: The scan.
        method: "stencil" differentiates the samples, and suits clean data. "weak" integrates them
            against a smooth weight, and tolerates noise.
        band: Use only these frequencies, (low, high) in Hz.
        time_gate: Use only these times, (start, end) in seconds from the first frame.
        region: Map only these pixels: limits in metres such as {"x": (0.01, 0.05)}, or a boolean mask.
        terms: The terms to choose from, such as ["u_t", "u_tt", "laplacian(u)"], or a mapping from
            each to its expected sign.
        signs: The expected sign of each term, +1 or -1.
        threshold: Drop terms that weigh less than this share of the largest; by default 1e-4 for
            "stencil" and 0.13 for "weak".
        stride: For "weak", the frames between integration domains; by default 10.
        fill: Where no equation fits, take the median of 21 neighbours along y.

    Example:
        >>> import wavelens as wl
        >>> print(wl.identify(wl.gallery.burgers().field, "stencil").pooled)
        u_t + u*u_x - 0.1 u_xx = 0
    """
    if not isinstance(field, Wavefield):
        raise ValueError(
            f"field must be a Wavefield, got {type(field).__name__}; use Wavefield(u, axes, dt=, dx=)"
        )
    _checks.choice("method", method, METHODS)
    selection = Selection.of(field, region, time_gate, band)
    maps = identify_published(field, method, selection, terms, signs, threshold, stride)
    limits = {"band": selection.band, "time_gate": time_gate}
    recorded = {name: [float(edge) for edge in value] for name, value in limits.items() if value is not None}
    maps = replace(maps, parameters=maps.parameters | recorded)
    return median_filled(maps) if fill else maps
