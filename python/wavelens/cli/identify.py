"""`wavelens identify`."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

import wavelens as wl
from wavelens.cli.common import (
    Output,
    Pair,
    Plot,
    Threads,
    check_destinations,
    deliver,
    parse_list,
    parse_region,
)
from wavelens.io.readers import holds_hologram
from wavelens.pde import plates


def identify(
    file: Annotated[
        Path, Argument(help="A wavefield or a plate's hologram, as .npz or .mat, or saved sources.")
    ],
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
    check_destinations([file, baseline], [output], plot)
    wl.set_threads(threads)
    if material is not None:
        plates.constants(material)
    reading: dict[str, Any] = {
        "axes": axes,
        "variable": variable,
        "dt": dt,
        "dx": dx,
        "dy": dy,
        "dz": dz,
        "frequency": frequency,
    }
    selection: dict[str, Any] = {
        "time_gate": time_gate,
        "region": None if region is None else parse_region(region),
        "wavenumbers": wavenumbers,
    }
    fitting: dict[str, Any] = {
        "terms": None if terms is None else terms.split(","),
        "extra_terms": None if extra_terms is None else extra_terms.split(","),
        "equation": equation,
        "anisotropic": anisotropic,
        "signs": None if signs is None else parse_list("--signs", signs),
        "threshold": threshold,
        "stride": stride,
        "fill": fill,
    }
    if dispersion is not None:
        others = fitting | {"method": method != "adaptive", "material": material, "baseline": baseline}
        if given := [name for name, value in others.items() if value is not None and value is not False]:
            raise ValueError(f"--dispersion cannot be combined with --{given[0].replace('_', '-')}")
        curves = wl.dispersion(wl.read_wavefield(file, **reading), dispersion, band=band, **selection)
        deliver(curves.summary(), (output, curves.save), (plot, curves.plot))
        return
    before = None if baseline is None else wl.load(baseline)
    if before is not None and not isinstance(before, wl.Maps):
        raise ValueError(
            f"--baseline must be a result of identify, but {baseline} holds {type(before).__name__}"
        )
    maps = wl.identify(_field(file, reading), method, band=band, **selection, **fitting)
    deliver(maps.summary(), (output, maps.save), (plot, maps.plot))
    if material is not None:
        low, middle, high = 1e3 * np.nanpercentile(maps.thickness(material), [1, 50, 99])
        print(f"thickness: median {middle:.3g} mm, 1 to 99 % from {low:.3g} to {high:.3g}")
        print(f"bending stiffness: median {np.nanmedian(maps.bending_stiffness(material)):.3g} N·m")
    if before is not None or (method == "adaptive" and maps.equation not in (None, "other", "kdv")):
        print(maps.findings(before))


def _field(file: Path, reading: dict[str, Any]) -> wl.Wavefield | wl.Sources:
    """A scan, or the vibration that microphones heard."""
    if file.suffix.lower() == ".nc":
        saved = wl.load(file)
        if not isinstance(saved, wl.Sources):
            raise ValueError(
                f"{file} holds {type(saved).__name__}, but identify needs a result of reconstruct"
            )
        return saved
    if all(value is None for value in reading.values()) and holds_hologram(file):
        sources = wl.reconstruct(wl.read_hologram(file))
        print(sources.summary())
        return sources
    return wl.read_wavefield(file, **reading)
