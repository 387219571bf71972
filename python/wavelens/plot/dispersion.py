"""The figure of `Dispersion`."""

import numpy as np
from matplotlib.figure import FigureBase

from wavelens.pde import Dispersion
from wavelens.plot.panels import Size, panels, quantity, robust_range

_MOST_MAPS = 8


def draw_dispersion(figure: FigureBase, curves: Dispersion) -> Size:
    shown = np.unique(np.linspace(0, len(curves.frequency) - 1, _MOST_MAPS).round().astype(int))
    axes, size = panels(figure, 1 + len(shown))
    axes[0].fill_between(curves.frequency, curves.curve(percentile=5), curves.curve(percentile=95), alpha=0.3)
    axes[0].plot(curves.frequency, curves.curve(), "o-")
    axes[0].set(xlabel="frequency (Hz)")
    axes[0].set_title("Speed (m/s): median, and 5 to 95 %", fontsize="medium")
    axes[0].ticklabel_format(axis="x", scilimits=(-2, 4))
    for panel, i in zip(axes[1:], shown, strict=True):
        label = f"Speed at {curves.frequency[i]:.5g} Hz (m/s)"
        quantity(panel, curves.speed[i], curves.coordinates, label, **robust_range(curves.speed[i]))
    return size
