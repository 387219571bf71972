"""`wavelens reconstruct`."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

import wavelens as wl
from wavelens.cli.common import Output, Plot, Threads, check_destinations, deliver
from wavelens.nah.pipeline import METHODS
from wavelens.nah.propagator import DENSITY, SOUND_SPEED

Axis = Annotated[
    tuple[float, float, int] | None,
    Option(metavar="FROM TO COUNT", help="The grid along this axis, in m; by default it spans the array."),
]


def reconstruct(
    file: Annotated[Path, Argument(help="A hologram, as .npz or .mat.")],
    output: Output = None,
    plot: Plot = None,
    pressure: Annotated[str, Option(help="The name of the pressures in the file.")] = "pressure",
    positions: Annotated[str, Option(help="The name of the positions in the file.")] = "positions",
    frequency: Annotated[
        str, Option(help="The frequency's name in the file, or its value in Hz.")
    ] = "frequency",
    x: Axis = None,
    y: Axis = None,
    z: Annotated[float, Option(help="The height of the source plane, in m.")] = 0.0,
    method: Annotated[str, Option(help=", ".join(METHODS) + ".")] = "auto",
    regularization: Annotated[float | None, Option(help="The weight λ; by default the data decide.")] = None,
    snr_db: Annotated[float | None, Option(help="Set the weight from this signal-to-noise ratio.")] = None,
    tolerance: Annotated[float | None, Option(help="Where iterative solvers stop.")] = None,
    max_iterations: Annotated[int | None, Option(help="When iterative solvers give up.")] = None,
    sound_speed: Annotated[float, Option(help="In m/s.")] = SOUND_SPEED,
    density: Annotated[float, Option(help="Of the air, in kg/m³.")] = DENSITY,
    threads: Threads = None,
) -> None:
    """Image a vibrating surface from microphones near it.

    Example: wavelens reconstruct array.npz --method tv -o sources.nc --plot sources.png
    """
    check_destinations(file, output, plot)
    wl.set_threads(threads)
    hologram = wl.read_hologram(
        file, pressure=pressure, positions=positions, frequency=_name_or_value(frequency)
    )
    grid = wl.Grid(
        np.linspace(*x) if x else wl.Grid.under(hologram.positions).x,
        np.linspace(*y) if y else wl.Grid.under(hologram.positions).y,
        z,
    )
    sources = wl.reconstruct(
        hologram,
        grid,
        method,
        regularization=regularization,
        snr_db=snr_db,
        tolerance=tolerance,
        max_iterations=max_iterations,
        sound_speed=sound_speed,
        density=density,
    )
    deliver(sources, output, plot)


def _name_or_value(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text
