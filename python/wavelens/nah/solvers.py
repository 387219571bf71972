"""Turns a method's name and options into a solver, and lets "auto" choose for each frequency."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wavelens._arrays import Reals
from wavelens.nah import classical, reliability
from wavelens.nah.hologram import describe_frequencies
from wavelens.nah.neural import NETWORKS, NetworkSolver
from wavelens.nah.point_neurons import solve_point_neurons
from wavelens.nah.rig import Rig
from wavelens.nah.solution import Solution
from wavelens.nah.spectrum import Spectrum

METHODS = ("auto", *classical.SPECTRAL, *classical.ITERATIVE, "pnn", *NETWORKS)


@dataclass(frozen=True)
class Solver:
    """`weight` and `snr_db`, if given, hold one value for each frequency."""

    method: str
    rig: Rig
    weight: Reals | None
    snr_db: Reals | None
    stopping: classical.Stopping
    weights: Path | None
    device: str

    def __post_init__(self) -> None:
        if self.method in NETWORKS or not self._objection:
            _ = self._network  # its errors come before any work

    def __call__(self, spectrum: Spectrum, rows: NDArray[np.intp]) -> tuple[Solution, NDArray[np.str_]]:
        """The solution at the frequencies `rows`, and at each any reason why "auto" took "ln"."""
        if self.method != "auto":
            return self._solve(self.method, spectrum, rows), np.full(len(rows), "")
        if self._objection:
            return self._solve("ln", spectrum, rows), np.full(len(rows), self._objection)
        objections = reliability.objections_to_data(self.rig, spectrum)
        parts = [
            (which, self._solve(method, spectrum[which], rows[which]))
            for method, chosen in (("prior-net", objections == ""), ("ln", objections != ""))
            if (which := np.flatnonzero(chosen)).size
        ]
        return Solution.gathered(parts, len(rows)), objections

    def _solve(self, method: str, spectrum: Spectrum, rows: NDArray[np.intp]) -> Solution:
        weight, snr_db = (None if hint is None else hint[rows] for hint in (self.weight, self.snr_db))
        if method in NETWORKS:
            return self._network(spectrum, snr_db)
        if method == "pnn":
            return solve_point_neurons(spectrum, self.rig.grid, snr_db)
        if method in classical.SPECTRAL:
            return classical.solve_spectral(spectrum, method, weight, snr_db)
        return classical.solve_iterative(
            spectrum, method, weight, snr_db, len(self.rig.grid.x), self.stopping
        )

    @cached_property
    def _network(self) -> NetworkSolver:
        name = "prior-net" if self.method == "auto" else self.method
        return NetworkSolver(name, self.rig, self.weights, self.device)

    @cached_property
    def _objection(self) -> str:
        if self.method != "auto":
            return "another method was asked for"
        if self.weight is not None:
            return "regularization was given, which the network does not take"
        # Users' own weights may well have been trained for a rig that ours were not.
        return "" if self.weights else reliability.objection_to_rig(self.rig)


def account_for_choice(objections: NDArray[np.str_], frequency: Reals) -> tuple[str, dict[str, object]]:
    """What "auto" ran, and the parameters that say where and why."""
    methods = ["ln" if objection else "prior-net" for objection in objections]
    reasons = []
    for objection in np.unique(objections):
        reason = str(objection) or "the measurement is within the network's reliable range"
        if (objections != objection).any():
            where = describe_frequencies(frequency[objections == objection])
            reason = f"at {where} {reason} ({'ln' if objection else 'prior-net'})"
        reasons.append(reason)
    return "+".join(sorted(set(methods), reverse=True)), {"methods": methods, "reason": "; ".join(reasons)}
