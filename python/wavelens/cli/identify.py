"""`wavelens identify`."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

import wavelens as wl
from wavelens.cli.common import Output, Plot, Threads, check_destinations, deliver
from wavelens.pde import plates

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
    method: Annotated[str, Option(help="adaptive, stencil or weak.")] = "adaptive",
    band: Annotated[Pair, Option(metavar="LOW HIGH", help="Use only these frequencies, in Hz.")] = None,
    time_gate: Annotated[Pair, Option(metavar="START END", help="Use only these times, in s.")] = None,
    region: Annotated[str | None, Option(help="Map only this box, in m: x=0.01:0.05,y=0:0.02.")] = None,
    terms: Annotated[str | None, Option(help="The terms to choose from: u_t,u_tt,u_xx.")] = None,
    extra_terms: Annotated[str | None, Option(help="Terms to try as well as the usual ones.")] = None,
    equation: Annotated[str | None, Option(help="The family to fit, such as wave or plate.")] = None,
    anisotropic: Annotated[bool, Option("--anisotropic", help="Fit u_xx, u_yy and u_xy separately.")] = False,
    wavenumbers: Annotated[
        Pair, Option(metavar="LOW HIGH", help="Use only these, in rad/m, to pick a mode.")
    ] = None,
    material: Annotated[str | None, Option(help="Report the thickness of a plate of this metal.")] = None,
    baseline: Annotated[Path | None, Option(help="A saved result against which to list findings.")] = None,
    dispersion: Annotated[
        int | None, Option(metavar="BANDS", help="Map the speed in this many bands instead.")
    ] = None,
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
    check_destinations(baseline, output, None)
    wl.set_threads(threads)
    field = wl.read_wavefield(file, axes, variable=variable, dt=dt, dx=dx, dy=dy, dz=dz, frequency=frequency)
    selection: dict[str, Any] = {
        "time_gate": time_gate,
        "region": None if region is None else _region(region),
        "wavenumbers": wavenumbers,
    }
    fitting: dict[str, Any] = {
        "terms": None if terms is None else terms.split(","),
        "extra_terms": None if extra_terms is None else extra_terms.split(","),
        "equation": equation,
        "anisotropic": anisotropic,
        "signs": None if signs is None else _signs(signs),
        "threshold": threshold,
        "stride": stride,
        "fill": fill,
    }
    if dispersion is not None:
        others = fitting | {"method": method != "adaptive", "material": material, "baseline": baseline}
        if given := [name for name, value in others.items() if value is not None and value is not False]:
            raise ValueError(f"--dispersion cannot be combined with --{given[0].replace('_', '-')}")
        deliver(wl.dispersion(field, dispersion, band=band, **selection), output, plot)
        return
    if material is not None:
        plates.constants(material)
    before = None if baseline is None else wl.load(baseline)
    if before is not None and not isinstance(before, wl.Maps):
        raise ValueError(
            f"--baseline must be a result of identify, but {baseline} holds {type(before).__name__}"
        )
    maps = wl.identify(field, method, band=band, **selection, **fitting)
    deliver(maps, output, plot)
    if material is not None:
        low, middle, high = 1e3 * np.nanpercentile(maps.thickness(material), [1, 50, 99])
        print(f"thickness: median {middle:.3g} mm, 1 to 99 % from {low:.3g} to {high:.3g}")
    if before is not None or (method == "adaptive" and maps.equation not in (None, "other", "kdv")):
        print(maps.findings(before))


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
