"""The figure of `Maps`."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import FigureBase
from matplotlib.patches import Patch

from wavelens.pde import Maps, Reason
from wavelens.pde.equations import NAMES, OTHER, PROPERTIES
from wavelens.plot.panels import Size, image, length_unit, middle_slice, panels, quantity, robust_range

_REASON_COLOURS = ["white", "0.92", "0.7", "0.45", "0.15", "mistyrose"]


def draw_maps(figure: FigureBase, maps: Maps) -> Size:
    shown = {f"{name.capitalize()} ({unit})": getattr(maps, name) for name, (unit, _) in PROPERTIES.items()}
    shown = {label: values for label, values in shown.items() if np.nan_to_num(values).any()}
    axes, size = panels(figure, 1 + len(shown))
    _draw_families(axes[0], maps)
    for panel, (label, values) in zip(axes[1:], shown.items(), strict=True):
        quantity(panel, values, maps.coordinates, label, **robust_range(values))
    figure.suptitle(_title(maps))
    return size


def _title(maps: Maps) -> str:
    title = f"{maps.equation or 'no equation'}, by {maps.method}"
    if maps.pooled and maps.pooled.family == maps.equation != "other":
        title += f":  {maps.pooled}"
    if "z" in maps.coordinates:
        title += f"   (slice at z = {maps.coordinates['z'][len(maps.family) // 2]:.3g} m)"
    return title


def _draw_families(axes: Axes, maps: Maps) -> None:
    """Each pixel's equation in colour, or in grey why it has none."""
    labels = [*map(str, NAMES), *(reason.label for reason in Reason)]
    colours: list[Any] = [
        "white",
        "white",
        *(colormaps["tab10"](i) for i in (0, 2, 3, 1, 4, 5, 6, 9)),
        *_REASON_COLOURS,
    ]
    codes = middle_slice(np.where(maps.family > OTHER, maps.family, len(NAMES) + maps.reason))
    style: dict[str, Any] = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(colours) - 0.5}
    if codes.ndim == 1:
        unit, scale = length_unit(maps.coordinates)
        axes.pcolormesh(scale * maps.coordinates["x"], [0, 1], [codes, codes], shading="nearest", **style)
        axes.set(xlabel=f"x ({unit})", yticks=[])
    else:
        image(axes, codes, maps.coordinates, **style)
    axes.set_title("Equation", fontsize="medium")
    keys = [Patch(facecolor=colours[code], edgecolor="0.4", label=labels[code]) for code in np.unique(codes)]
    axes.legend(
        handles=keys,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        fontsize="small",
        frameon=False,
        handlelength=1,
    )
