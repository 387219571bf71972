"""Puts samples on even steps: checks that they are, or resamples them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _checks
from wavelens._arrays import Reals

_TOLERANCE = 0.05  # of a step: more than rounded coordinates are off, and less than a map would show
_SCATTER = 0.1  # the same for scan points, whose places are measured
_MOST_GROWTH = 20  # of the number of samples, by resampling


def even_step(
    name: str, values: Reals, unit: str, remedy: str = "give resample=True (--resample) to interpolate"
) -> float:
    """The signed step of a coordinate, or a ValueError that names its first gap."""
    steps = np.diff(_checks.finite(name, values))
    if not steps.size:
        raise ValueError(f"{name} has a single value, so it gives no step")
    step, usual = float(steps.mean()), np.median(steps)
    rounding = min(1e-5 * abs(values).max(), 0.3 * abs(step))  # files often keep six digits
    drift = abs(values - values[0] - step * np.arange(len(values)))
    if not step or drift.max() > _TOLERANCE * abs(step) + rounding:
        odd = abs(steps - usual) > _TOLERANCE * abs(usual) + rounding
        first = int(odd.argmax() if odd.any() else abs(steps - usual).argmax())
        raise ValueError(
            f"{name} is not evenly spaced: from sample {first} to {first + 1} it goes from "
            f"{values[first]:.7g} to "
            f"{values[first + 1]:.7g} {unit}, but the usual step is {usual:.4g} {unit}; {remedy}"
        )
    return step


def resampled(name: str, u: NDArray[Any], axis: int, values: Reals) -> tuple[NDArray[Any], Reals]:
    """`u` at the usual step of its coordinate `values`, by cubic splines, and the new coordinate."""
    from scipy.interpolate import make_interp_spline

    order = np.argsort(_checks.finite(name, values))
    steps = np.diff(values[order])
    count = round(np.ptp(values) / np.median(steps)) + 1 if steps.all() else 0
    if not 0 < count <= _MOST_GROWTH * len(values) or not np.isfinite(u).all():
        raise ValueError(
            f"{name} cannot be resampled: it repeats a value or is mostly gaps, or the field has NaN"
        )
    even = np.linspace(values.min(), values.max(), count)
    return make_interp_spline(values[order], u.take(order, axis), min(3, len(steps)), axis=axis)(even), even


def gridded(u: NDArray[Any], positions: Reals, resample: bool) -> tuple[NDArray[Any], list[Reals]]:
    """From (samples, points) at `positions` (points, 2 or 3) to (samples, y, x), and those coordinates.

    A line gives (samples, x). Points that a regular grid lacks are NaN.
    """
    spans = np.ptp(positions, axis=0)
    # The points of a flat scan scatter a little about their plane.
    spread = np.sort(np.argsort(spans)[-2:])
    places = positions[:, spread[spans[spread] > 0.01 * spans.max()][::-1]]
    if len(spans) == 3 and spans.min() > 0.1 * spans.max():
        raise ValueError(
            "the scan points do not lie in a plane of two axes; turn the coordinates into the surface"
        )
    if not places.size:
        raise ValueError("all scan points have the same position")
    spacing = _nearest_neighbour(places)
    try:
        axes, indices = zip(
            *(_lines(name, v, spacing) for name, v in zip("yx"[-places.shape[1] :], places.T, strict=True)),
            strict=True,
        )
        shape = [len(axis) for axis in axes]
        flat = np.ravel_multi_index(indices, shape)
        if len(np.unique(flat)) < len(flat) or np.prod(shape) > _MOST_GROWTH * len(flat):
            raise ValueError("the scan grid is irregular: two points share a place, or most places have none")
    except ValueError:
        if not resample:
            raise
        return _interpolated(u, places)
    movie = np.full((len(u), np.prod(shape)), np.nan, np.result_type(u, np.float32))
    movie[:, flat] = u
    return movie.reshape(-1, *shape), list(axes)


def _nearest_neighbour(places: Reals) -> float:
    from scipy.spatial import KDTree

    return float(np.median(KDTree(places).query(places, [2])[0]))


def _lines(name: str, values: Reals, spacing: float) -> tuple[Reals, NDArray[np.intp]]:
    """The scan lines along one axis, and the line of each point."""
    ordered = np.sort(values)
    index = np.searchsorted(ordered[1:][np.diff(ordered) > 0.4 * spacing], values, "right")
    lines = np.bincount(index, values) / np.bincount(index)
    if (off := np.flatnonzero(abs(values - lines[index]) > _SCATTER * spacing)).size:
        raise ValueError(
            f"the scan grid is irregular: point {off[0]} is at {name} = {values[off[0]]:.6g} m, off "
            "its line at "
            f"{lines[index[off[0]]]:.6g} m; give resample=True (--resample) to interpolate"
        )
    even_step(f"the scan grid's {name}", lines, "m")
    return lines, index


def _interpolated(u: NDArray[Any], places: Reals) -> tuple[NDArray[Any], list[Reals]]:
    from scipy.interpolate import CloughTocher2DInterpolator
    from scipy.spatial import Delaunay

    if places.shape[1] == 1:
        movie, x = resampled("x", u, 1, places[:, 0])
        return movie, [x]
    mesh = Delaunay(places)
    step = np.sqrt(np.median(abs(np.linalg.det(np.diff(places[mesh.simplices], axis=1)))))
    y, x = (np.linspace(v.min(), v.max(), min(round(np.ptp(v) / step) + 1, len(places))) for v in places.T)
    return np.moveaxis(CloughTocher2DInterpolator(mesh, u.T)(y[:, np.newaxis], x), -1, 0), [y, x]
