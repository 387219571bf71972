"""The experiments of Liu et al. (2023) and of Pagavino and Zotter (2025), run again."""

from wavelens.reproduce.report import Report, Row
from wavelens.reproduce.runner import run

__all__ = ["Report", "Row", "run"]
