"""The options and the ending that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from wavelens import Dispersion, Maps, Sources

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save the result here, as NetCDF.")]
Plot = Annotated[Path | None, typer.Option(help="Save a picture here: .png, .pdf or .svg.")]
Threads = Annotated[int | None, typer.Option(help="Threads to use; by default, every core.")]


def check_destinations(source: Path | None, output: Path | None, plot: Path | None) -> None:
    """Fail before the long work, and never write over the measurement."""
    for path in filter(None, (output, plot)):
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"cannot write {path}: name a file in a folder that exists")
        if source and source.exists() and path.exists() and path.samefile(source):
            raise ValueError(f"{path} is an input file; choose another name")
    if output and plot and output.resolve() == plot.resolve():
        raise ValueError(f"-o and --plot both name {output}; give each its own file")
    if plot:
        from wavelens.plot import check_format

        check_format(plot)


def deliver(result: Maps | Dispersion | Sources, output: Path | None, plot: Path | None) -> None:
    print(result.summary())
    for path, write in ((output, result.save), (plot, result.plot)):
        if path:
            write(path)
            print(f"wrote {path}")
