"""The examples in the docstrings run, and print what they say."""

import doctest
import pkgutil
from importlib import import_module

import wavelens as wl


def test_docstrings():
    names = [
        module.name for module in pkgutil.walk_packages(wl.__path__, "wavelens.") if "._" not in module.name
    ]
    results = [doctest.testmod(import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0
