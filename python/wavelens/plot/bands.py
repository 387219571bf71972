"""The figure of `Bands`."""

from typing import Any

import numpy as np
from matplotlib.figure import FigureBase

from wavelens.nah import Bands
from wavelens.plot.levels import VELOCITY_LEVEL, LevelMaps
from wavelens.plot.panels import Size

_COLUMNS = 6


def draw_bands(figure: FigureBase, bands: Bands, **options: Any) -> Size:
    """The spectrum, and under it a map of each band that was computed."""
    maps, shown = (
        LevelMaps(bands.sources, **options),
        np.flatnonzero(np.isfinite(bands.velocity.reshape(len(bands.centre), -1)).all(1)),
    )
    columns = min(max(len(shown), 2), _COLUMNS)
    rows = -(-len(shown) // columns)
    layout = figure.add_gridspec(1 + rows, columns)
    spectrum, unit = figure.add_subplot(layout[0, :]), "dB(A)" if bands.weighting else "dB"
    levels, places = bands.power_db, np.arange(len(bands.centre))
    for chosen, colour, label in (
        (bands.supported, "C0", None),
        (~bands.supported, "0.7", "outside the array's range"),
    ):
        if chosen.any():
            spectrum.bar(places[chosen], levels[chosen], color=colour, label=label)
    if not bands.supported.all():
        spectrum.legend(fontsize="small")
    if np.isfinite(levels).any():
        spectrum.set_ylim(np.nanmin(levels) - 10, np.nanmax(levels) + 5)
    spectrum.set_xticks(places, [f"{centre:g}" for centre in bands.centre])
    spectrum.set(
        xlabel="band (Hz)",
        ylabel=f"{unit} re 1 pW",
        title=f"Sound power: {bands.total_db:.1f} {unit}",
        xlim=(-0.6, places[-1] + 0.6),
    )
    for place, band in enumerate(shown):
        axes = figure.add_subplot(layout[1 + place // columns, place % columns])
        colours = maps.draw(axes, bands.velocity[band])
        figure.colorbar(colours, cax=axes.inset_axes((1.03, 0, 0.05, 1)))
        axes.set_title(f"{bands.centre[band]:g} Hz", fontsize="medium")
        axes.label_outer()
    if shown.size:
        figure.supxlabel(f"The maps show the surface's velocity in {VELOCITY_LEVEL}.", fontsize="medium")
    return 2.7 * columns + 0.6, 2.3 * (1 + rows) + 0.6
