"""The sheet of panels on which every experiment draws."""

from typing import Any

from matplotlib.figure import Figure


def sheet(title: str, rows: int, columns: int, panel: tuple[float, float] = (3.6, 3.0)) -> tuple[Figure, Any]:
    """A figure and its axes (rows, columns). `panel` is the width and height of each, in inches."""
    figure = Figure((panel[0] * columns, panel[1] * rows + 0.4), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False)
