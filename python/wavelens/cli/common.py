"""The options and the ending that commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from wavelens import Grid
from wavelens._arrays import Reals

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Save the result here, as NetCDF.")]
Plot = Annotated[Path | None, typer.Option(help="Save a picture here: .png, .pdf or .svg.")]
Threads = Annotated[int | None, typer.Option(help="Threads to use; by default, every core.")]
Device = Annotated[str, typer.Option(help="Where networks run: cpu, cuda or cuda:N.")]
Pair = tuple[float, float] | None
Height = Annotated[float, typer.Option(help="The height of the source plane, in m.")]
Axis = Annotated[
    tuple[float, float, int] | None,
    typer.Option(
        metavar="FROM TO COUNT", help="The grid along this axis, in m; by default it covers the array."
    ),
]


def grid_from(positions: Reals, x: Axis, y: Axis, z: float) -> Grid:
    if x and y:
        return Grid(np.linspace(*x), np.linspace(*y), z)
    usual = Grid.around(positions, z)
    return Grid(np.linspace(*x) if x else usual.x, np.linspace(*y) if y else usual.y, z)


def parse_region(text: str) -> dict[str, tuple[float, float]]:
    try:
        parts = [part.replace("=", ":").split(":") for part in text.split(",")]
        return {axis.strip().lower(): (float(low), float(high)) for axis, low, high in parts}
    except ValueError:
        raise ValueError(f"--region must look like x=0.01:0.05,y=0:0.02; got {text!r}") from None


def parse_list(option: str, text: str | None, kind: type[int] | type[float] = float) -> list[Any]:
    try:
        return [kind(part) for part in text.split(",")] if text else []
    except ValueError:
        raise ValueError(
            f"{option} must be numbers with commas between them, such as 1,2,5; got {text!r}"
        ) from None


def check_destinations(
    inputs: Sequence[Path | None], outputs: Sequence[Path | None], *pictures: Path | None
) -> None:
    """Fail before the long work, and never write over an input."""
    destinations = [path for path in (*outputs, *pictures) if path]
    for path in destinations:
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"cannot write {path}: name a file in a folder that exists")
        if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
            raise ValueError(f"{path} is an input file; choose another name")
        if sum(path.resolve() == other.resolve() for other in destinations) > 1:
            raise ValueError(f"two options name {path}; give each its own file")
    for picture in filter(None, pictures):
        from wavelens.plot import check_format

        check_format(picture)


def deliver(summary: str, *files: tuple[Path | None, Callable[[Path], object]]) -> None:
    """Print the summary, and write each file that was asked for."""
    print(summary)
    for path, write in files:
        if path:
            write(path)
            print(f"wrote {path}")
