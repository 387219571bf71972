"""The figure of `Sources`."""

import numpy as np
from matplotlib.figure import FigureBase

from wavelens.nah import Sources
from wavelens.plot.panels import Size, length_unit, panels, quantity


def draw_sources(figure: FigureBase, sources: Sources) -> Size:
    """The vibration at the loudest frequency, and the power spectrum if there are several."""
    frequency, power = np.ravel(sources.frequency), np.ravel(sources.power)
    loudest = power.argmax()
    velocity = sources.velocity.reshape(-1, *sources.grid.shape)[loudest]
    peak = velocity.flat[abs(velocity).argmax()] or 1.0
    coordinates = {"y": sources.grid.y, "x": sources.grid.x}
    error = sources.strength_error.reshape(-1, *sources.grid.shape)[loudest] / (2 * sources.grid.cell_area)
    has_error = bool(np.isfinite(error).all())

    axes, size = panels(figure, 2 + has_error + (len(frequency) > 1))
    quantity(
        axes[0], abs(velocity), coordinates, "Surface velocity (m/s), and microphones", cmap="magma", vmin=0
    )
    x, y = length_unit(coordinates)[1] * sources.hologram.positions[:, :2].T
    axes[0].plot(
        x,
        y,
        "o",
        color="w",
        markeredgecolor="0.3",
        markersize=2.5,
        markeredgewidth=0.4,
        scalex=False,
        scaley=False,
    )
    shape = (velocity / peak).real
    quantity(axes[1], shape, coordinates, "Shape at the moment of the peak", cmap="RdBu_r", vmin=-1, vmax=1)
    if has_error:
        quantity(axes[2], error, coordinates, "Standard error of the velocity (m/s)", vmin=0)
    if len(frequency) > 1:
        order = frequency.argsort()
        level = 10 * np.log10(np.where(power > 0, power, np.nan) / 1e-12)
        axes[-1].plot(frequency[order], level[order], ".-", markersize=3)
        axes[-1].set(xlabel="frequency (Hz)")
        axes[-1].set_title("Sound power (dB re 1 pW)", fontsize="medium")
    method = sources.parameters["methods"][loudest] if "methods" in sources.parameters else sources.method
    figure.suptitle(f"Sources at {frequency[loudest]:g} Hz, by {method}")
    return size
