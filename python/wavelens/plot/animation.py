"""One period of a vibration, as a GIF."""

from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure

from wavelens.io.atomic import replacing
from wavelens.nah import Sources
from wavelens.plot.levels import LevelMaps
from wavelens.plot.sources import SHAPE_STYLE, peak_first

_FRAMES = 24


def check_gif(path: str | PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"an animation is a GIF, so end {str(path)!r} in .gif")


def write_animation(sources: Sources, path: str | PathLike[str], frequency: float | None) -> None:
    check_gif(path)
    row, maps = sources.loudest(frequency), LevelMaps(sources)
    shape = peak_first(sources.strength.reshape(-1, *sources.grid.shape)[row])
    figure = Figure((5, 4.2), layout="constrained")
    axes, writer = (
        figure.add_subplot(title=f"Vibration at {np.ravel(sources.frequency)[row]:.5g} Hz"),
        PillowWriter(fps=16),
    )
    with replacing(path) as temporary, writer.saving(figure, temporary, dpi=90):
        for frame in range(_FRAMES):
            drawn = maps.paint(axes, (shape * np.exp(2j * np.pi * frame / _FRAMES)).real, **SHAPE_STYLE)
            if frame == 0:
                figure.colorbar(drawn, label="velocity over its peak")
            writer.grab_frame()
            figure.set_layout_engine("none")  # or the frames would jitter
            drawn.set_visible(False)
