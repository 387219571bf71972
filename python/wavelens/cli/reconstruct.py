"""`wavelens reconstruct`."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

import wavelens as wl
from wavelens.cli.common import (
    Axis,
    Device,
    Height,
    Output,
    Plot,
    Threads,
    check_destinations,
    deliver,
    grid_from,
)
from wavelens.nah.propagator import DENSITY, SOUND_SPEED
from wavelens.nah.solvers import METHODS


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
    z: Height = 0.0,
    method: Annotated[str, Option(help=", ".join(METHODS) + ".")] = "auto",
    regularization: Annotated[float | None, Option(help="The weight λ; by default the data decide.")] = None,
    snr_db: Annotated[float | None, Option(help="Set the weight from this signal-to-noise ratio.")] = None,
    tolerance: Annotated[float | None, Option(help="Where iterative solvers stop.")] = None,
    max_iterations: Annotated[int | None, Option(help="When iterative solvers give up.")] = None,
    weights: Annotated[Path | None, Option(help="A network from `wavelens train`, in place of ours.")] = None,
    device: Device = "cpu",
    plot_layers: Annotated[
        Path | None, Option(help="With --method vn, save a picture of its layers.")
    ] = None,
    sound_speed: Annotated[float, Option(help="In m/s.")] = SOUND_SPEED,
    density: Annotated[float, Option(help="Of the air, in kg/m³.")] = DENSITY,
    threads: Threads = None,
) -> None:
    """Image a vibrating surface from microphones near it.

    Example: wavelens reconstruct array.npz -o sources.nc --plot sources.png
    """
    check_destinations(file, output, plot)
    if plot_layers:
        if method != "vn":
            raise ValueError("--plot-layers needs --method vn")
        for other in (output, plot):
            check_destinations(file, other, plot_layers)
    wl.set_threads(threads)
    hologram = wl.read_hologram(
        file, pressure=pressure, positions=positions, frequency=_name_or_value(frequency)
    )
    sources = wl.reconstruct(
        hologram,
        grid_from(hologram.positions, x, y, z),
        method,
        regularization=regularization,
        snr_db=snr_db,
        tolerance=tolerance,
        max_iterations=max_iterations,
        weights=weights,
        device=device,
        sound_speed=sound_speed,
        density=density,
    )
    deliver(sources, output, plot)
    if plot_layers and sources.layers:
        sources.layers[int(np.argmax(sources.power))].plot(plot_layers)
        print(f"wrote {plot_layers}")


def _name_or_value(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text
