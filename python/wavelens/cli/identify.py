"""`wavelens identify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wavelens as wl
from wavelens.cli.common import Output, Plot, Threads, check_destinations, deliver

Pair = tuple[float, float] | None


def identify(
    file: Annotated[Path, Argument(help="A wavefield, as .npz or .mat.")],
    output: Output = None,
    plot: Plot = None,
    axes: Annotated[str | None, Option(help="The order of the array's axes, such as xyt.")] = None,
    variable: Annotated[str | None, Option(help="The array's name, if several could be the field.")] = None,
    dt: Annotated[float | None, Option(help="The time step in s, if the file lacks it.")] = None,
    dx: Annotated[float | None, Option(help="The grid step in m, if the file lacks it.")] = None,
    dy: Annotated[float | None, Option(help="The step along y, if it differs.")] = None,
    dz: Annotated[float | None, Option(help="The step along z, if it differs.")] = None,
    frequency: Annotated[float | None, Option(help="Of a harmonic field, in Hz.")] = None,
    method: Annotated[str, Option(help="stencil or weak.")] = "stencil",
    band: Annotated[Pair, Option(metavar="LOW HIGH", help="Use only these frequencies, in Hz.")] = None,
    time_gate: Annotated[Pair, Option(metavar="START END", help="Use only these times, in s.")] = None,
    region: Annotated[str | None, Option(help="Map only this box, in m: x=0.01:0.05,y=0:0.02.")] = None,
    terms: Annotated[str | None, Option(help="The terms to choose from: u_t,u_tt,u_xx.")] = None,
    signs: Annotated[str | None, Option(help="The sign that each term should have: 1,1,-1.")] = None,
    threshold: Annotated[float | None, Option(help="Drop terms below this share of the largest.")] = None,
    stride: Annotated[int | None, Option(help="Frames between the domains of weak.")] = None,
    fill: Annotated[bool, Option("--fill", help="Fill failed pixels with their neighbours' median.")] = False,
    threads: Threads = None,
) -> None:
    """Map a material's properties from a scanned wavefield.

    Example: wavelens identify scan.mat --axes xyt -o maps.nc --plot maps.png
    """
    check_destinations(file, output, plot)
    wl.set_threads(threads)
    field = wl.read_wavefield(file, axes, variable=variable, dt=dt, dx=dx, dy=dy, dz=dz, frequency=frequency)
    maps = wl.identify(
        field,
        method,
        band=band,
        time_gate=time_gate,
        region=None if region is None else _region(region),
        terms=None if terms is None else terms.split(","),
        signs=None if signs is None else _signs(signs),
        threshold=threshold,
        stride=stride,
        fill=fill,
    )
    deliver(maps, output, plot)


def _region(text: str) -> dict[str, tuple[float, float]]:
    try:
        parts = [part.replace("=", ":").split(":") for part in text.split(",")]
        return {axis.strip().lower(): (float(low), float(high)) for axis, low, high in parts}
    except ValueError:
        raise ValueError(f"--region must look like x=0.01:0.05,y=0:0.02; got {text!r}") from None


def _signs(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ValueError(f"--signs must look like 1,1,-1; got {text!r}") from None
