"""The examples in the docstrings and in the manual run."""

import doctest
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import wavelens as wl


def test_docstrings():
    names = [
        module.name for module in pkgutil.walk_packages(wl.__path__, "wavelens.") if "._" not in module.name
    ]
    results = [doctest.testmod(import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/identify.md",
        "docs/reconstruct.md",
        "docs/learned.md",
        "docs/recordings.md",
        "docs/power.md",
        "docs/plates.md",
    ],
)
def test_manual(page, capsys):
    blocks = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[1] / page).read_text("utf-8"), re.DOTALL
    )
    exec("\n".join(blocks), {})
    assert capsys.readouterr().out
