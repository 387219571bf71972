"""Puts samples on even steps: checks that they are, or resamples them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _checks, _memory
from wavelens._arrays import Reals

_TOLERANCE = 0.05  # of a step: more than rounded coordinates are off, and less than a map would show
_SCATTER = 0.1  # the same for scan points, whose places are measured
_MOST_GROWTH = 20  # of the number of samples, by resampling
_FEWER = "save a smaller part of the scan"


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
            f"{values[first]:.7g} to {values[first + 1]:.7g} {unit}, but the usual step is "
            f"{usual:.4g} {unit}; {remedy}"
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
    _require_room(u.size // len(values) * (count + 3 * len(values)), u)
    even = np.linspace(values.min(), values.max(), count)
    return make_interp_spline(values[order], u.take(order, axis), min(3, len(steps)), axis=axis)(even), even


def gridded(u: NDArray[Any], positions: Reals, resample: bool) -> tuple[NDArray[Any], list[Reals]]:
    """From (samples, points) at `positions` (points, 2 or 3) to (samples, y, x), and those coordinates.

    A line gives (samples, x). Points that a regular grid lacks are NaN.
    """
    if not positions.size:
        raise ValueError("the scan has no points")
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
    if not (spacing := _nearest_neighbour(places)):
        raise ValueError("most scan points share their position with another; keep one signal for each")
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
    _memory.require(len(u) * math.prod(shape) * max(u.itemsize, 4), "the scan on its grid", _FEWER)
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
            f"its line at {lines[index[off[0]]]:.6g} m; give resample=True (--resample) to interpolate"
        )
    even_step(f"the scan grid's {name}", lines, "m")
    return lines, index


def _interpolated(u: NDArray[Any], places: Reals) -> tuple[NDArray[Any], list[Reals]]:
    from scipy.interpolate import CloughTocher2DInterpolator
    from scipy.spatial import Delaunay

    if places.shape[1] == 1:
        movie, x = resampled("x", u, 1, places[:, 0])
        return movie, [x]
    if np.linalg.matrix_rank(places - places.mean(0), rtol=1e-6) < 2:
        raise ValueError("the scan points lie on a slanted line; give their distance along it as x")
    mesh = Delaunay(places)
    step = np.sqrt(np.median(abs(np.linalg.det(np.diff(places[mesh.simplices], axis=1)))))
    y, x = (np.linspace(v.min(), v.max(), min(round(np.ptp(v) / step) + 1, len(places))) for v in places.T)
    _require_room(len(u) * (len(y) * len(x) + 3 * len(places)), u)
    return np.moveaxis(CloughTocher2DInterpolator(mesh, u.T)(y[:, np.newaxis], x), -1, 0), [y, x]


def _require_room(samples: int, u: NDArray[Any]) -> None:
    _memory.require(samples * np.result_type(u, float).itemsize, "resampling", _FEWER)
