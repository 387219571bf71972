"""The options and the ending that commands share."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from wavelens import Dispersion, Grid, Maps, Sources
from wavelens._arrays import Reals

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save the result here, as NetCDF.")]
Plot = Annotated[Path | None, typer.Option(help="Save a picture here: .png, .pdf or .svg.")]
Threads = Annotated[int | None, typer.Option(help="Threads to use; by default, every core.")]
Device = Annotated[str, typer.Option(help="Where networks run: cpu, cuda or cuda:N.")]
Height = Annotated[float, typer.Option(help="The height of the source plane, in m.")]
Axis = Annotated[
    tuple[float, float, int] | None,
    typer.Option(
        metavar="FROM TO COUNT", help="The grid along this axis, in m; by default it spans the array."
    ),
]


def grid_from(positions: Reals, x: Axis, y: Axis, z: float) -> Grid:
    return Grid(
        np.linspace(*x) if x else Grid.under(positions).x,
        np.linspace(*y) if y else Grid.under(positions).y,
        z,
    )


def check_destinations(source: Path | None, output: Path | None, plot: Path | None) -> None:
    """Fail before the long work, and never write over the measurement."""
    for path in filter(None, (output, plot)):
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"cannot write {path}: name a file in a folder that exists")
        if source and source.exists() and path.exists() and path.samefile(source):
            raise ValueError(f"{path} is an input file; choose another name")
    if output and plot and output.resolve() == plot.resolve():
        raise ValueError(f"two options name {output}; give each its own file")
    if plot:
        from wavelens.plot import check_format

        check_format(plot)


def deliver(result: Maps | Dispersion | Sources, output: Path | None, plot: Path | None) -> None:
    print(result.summary())
    for path, write in ((output, result.save), (plot, result.plot)):
        if path:
            write(path)
            print(f"wrote {path}")
