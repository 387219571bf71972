from pathlib import Path

import pytest

from wavelens.reproduce import run


@pytest.fixture(scope="session")
def rows_of():
    """Runs one experiment quickly, and checks that the manual's table has each of its rows."""
    manual = (Path(__file__).parents[2] / "docs/reproduction.md").read_text("utf-8")

    def rows_of(name, **options):
        (rows,) = run(name, quick=True, **options).rows.values()
        for row in rows:
            assert "| {} | {} |".format(*row.cells()) in manual
        return rows

    return rows_of
