"""`wavelens reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wavelens as wl
from wavelens.cli.common import Threads
from wavelens.cli.terminal import progress


def reproduce(
    experiments: Annotated[
        list[str] | None, Argument(help="Papers or single experiments; by default all.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the figures and the table.")
    ] = Path("reproduction"),
    measurement: Annotated[
        Path | None, Option(help="The hologram of the loudspeaker box, for pagavino-12.")
    ] = None,
    quick: Annotated[
        bool, Option("--quick", help="One noise draw instead of ten, and a fifth of Figure 6's frequencies.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Rerun the experiments of both papers, and compare the results with the printed ones.

    \b
    liu       liu-3a, liu-3b, liu-3c (sections); liu-table-1, liu-table-2, liu-table-3
    pagavino  pagavino-4, pagavino-5, pagavino-6, pagavino-7, pagavino-8-10, pagavino-12 (figures)

    \b
    Examples:
      wavelens reproduce --quick
      wavelens reproduce liu pagavino-12 --measurement box.npz -o results
    """
    from wavelens.reproduce import run

    wl.set_threads(threads)
    with progress():
        report = run(experiments or (), output, measurement=measurement, quick=quick)
    print("\n".join([report.summary(), *(f"wrote {path}" for path in report.files)]))
