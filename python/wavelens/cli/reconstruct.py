"""`wavelens reconstruct`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wavelens as wl
from wavelens.cli.common import (
    Axis,
    Device,
    Height,
    Output,
    Pair,
    Plot,
    Threads,
    check_destinations,
    deliver,
    grid_from,
    parse_list,
    parse_region,
)
from wavelens.cli.measurement import SOUND_FILES, RecordingOptions, name_or_value, read_measurement
from wavelens.nah.bands import check_bands
from wavelens.nah.solvers import METHODS


def reconstruct(
    file: Annotated[Path, Argument(help="A recording (.wav, .flac), or a hologram or matrix (.npz, .mat).")],
    output: Output = None,
    plot: Plot = None,
    positions: Annotated[
        str | None, Option(help="The positions' name in the file; for a recording, their file.")
    ] = None,
    pressure: Annotated[str | None, Option(help="The name of the pressures in the file.")] = None,
    frequency: Annotated[
        str | None, Option(help="Its name in the file or its value in Hz; a recording's tones.")
    ] = None,
    matrix: Annotated[str | None, Option(help="Read the cross-spectral matrix of this name.")] = None,
    convention: Annotated[str, Option(help="-jwt if the file's time goes as exp(-jωt).")] = "+jwt",
    references: Annotated[str | None, Option(help="Channels that follow the sources, from 0: 64,65.")] = None,
    calibration: Annotated[
        str | None, Option(help="Pascals at full scale: one number, or one a channel.")
    ] = None,
    calibrator: Annotated[Path | None, Option(help="A recording of a calibrator's tone instead.")] = None,
    calibrator_db: Annotated[float | None, Option(help="Its level, if not 94 dB.")] = None,
    background: Annotated[Path | None, Option(help="A recording without the source, to subtract.")] = None,
    segment: Annotated[Pair, Option(metavar="START END", help="Use only these times, in s.")] = None,
    band: Annotated[Pair, Option(metavar="LOW HIGH", help="Analyse these frequencies, in Hz.")] = None,
    resolution: Annotated[float | None, Option(help="The spacing of the spectrum's lines, in Hz.")] = None,
    x: Axis = None,
    y: Axis = None,
    z: Height = 0.0,
    method: Annotated[str, Option(help=", ".join(METHODS) + ".")] = "auto",
    regularization: Annotated[
        str | None, Option(help="The weight λ, or evidence, paper, gcv or l-curve.")
    ] = None,
    snr_db: Annotated[float | None, Option(help="Set the weight from this signal-to-noise ratio.")] = None,
    correlation_length: Annotated[float | None, Option(help="For smooth, in m.")] = None,
    tolerance: Annotated[float | None, Option(help="Where iterative solvers stop.")] = None,
    max_iterations: Annotated[int | None, Option(help="When iterative solvers give up.")] = None,
    weights: Annotated[Path | None, Option(help="A network from `wavelens train`, in place of ours.")] = None,
    device: Device = "cpu",
    faulty: Annotated[
        str | None, Option(help="Microphones to leave out, from 0, or none; by default they are found.")
    ] = None,
    floor: Annotated[
        tuple[str, float] | None, Option(metavar="AXIS PLACE", help="A rigid plane, such as: y -0.4.")
    ] = None,
    temperature: Annotated[float | None, Option(help="Of the air, in °C.")] = None,
    sound_speed: Annotated[float | None, Option(help="In m/s; by default 343.")] = None,
    density: Annotated[float | None, Option(help="Of the air, in kg/m³; by default 1.2.")] = None,
    bands: Annotated[
        int | None, Option(help="Report octaves (1) or third octaves (3), as for a recording.")
    ] = None,
    weighting: Annotated[str | None, Option(help="A, to weight the bands.")] = None,
    region: Annotated[
        list[str] | None, Option(help="Rank a region's power; repeat it: pump:x=0:0.1,y=0:0.2.")
    ] = None,
    photo: Annotated[
        Path | None, Option(help="A picture of the grid's area, to draw under the maps.")
    ] = None,
    plot_layers: Annotated[
        Path | None, Option(help="With --method vn, save a picture of its layers.")
    ] = None,
    animate: Annotated[Path | None, Option(help="Save the loudest vibration shape as a .gif.")] = None,
    threads: Threads = None,
) -> None:
    """Image a vibrating surface from microphones near it, and find its sound power.

    Example: wavelens reconstruct run.wav --positions array.npz --calibration 20 --plot bands.png
    """
    inputs = [file, calibrator, background, weights, photo, Path(positions) if positions else None]
    check_destinations(inputs, [output, animate], plot, plot_layers)
    if animate:
        from wavelens.plot.animation import check_gif

        check_gif(animate)
    if plot_layers and method != "vn":
        raise ValueError("--plot-layers needs --method vn")
    in_bands = bool(bands or weighting or region or (file.suffix.lower() in SOUND_FILES and not frequency))
    check_bands(bands or 3, weighting)
    regions = {
        name: parse_region(limits) for name, _, limits in (text.partition(":") for text in region or [])
    }
    if len(regions) < len(region or []):
        raise ValueError("two regions have the same name; give each its own")

    wl.set_threads(threads)
    names = {"pressure": pressure, "positions": positions, "frequency": frequency, "matrix": matrix}
    recording = RecordingOptions(
        calibration, calibrator, calibrator_db, background, segment, band, resolution
    )
    hologram = read_measurement(file, names, references, convention, recording)
    grid = grid_from(hologram.positions, x, y, z)
    for name, limits in regions.items():
        grid.mask(limits, name)
    sources = wl.reconstruct(
        hologram,
        grid,
        method,
        regularization=regularization and name_or_value(regularization),
        snr_db=snr_db,
        correlation_length=correlation_length,
        tolerance=tolerance,
        max_iterations=max_iterations,
        weights=weights,
        device=device,
        faulty=None
        if faulty is None
        else ()
        if faulty.lower() == "none"
        else parse_list("--faulty", faulty, int),
        floor=floor,
        temperature=temperature,
        sound_speed=sound_speed,
        density=density,
    )
    table = sources.bands(bands or 3, weighting) if in_bands else None
    deliver(
        sources.summary() + (f"\n{table.summary(regions)}" if table else ""),
        (output, sources.save),
        (plot, lambda path: (table or sources).plot(path, photo=photo)),
        (plot_layers, lambda path: sources.layers and sources.layers[sources.loudest()].plot(path)),
        (animate, sources.animate),
    )
