"""Universal files: functions (58 and 58b), their nodes (15 or 2411) and the unit of length (164)."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from wavelens.io.formats.stored import require_room
from wavelens.io.formats.variable import Variable, Variables

_QUANTITIES = {
    8: "displacement",
    11: "velocity",
    12: "acceleration",
    13: "force",
    15: "pressure",
    21: "pressure",
}
_FUNCTIONS = {
    1: "",
    4: "frf",
    12: "spectrum",
    3: "cross_spectrum",
    2: "auto_spectrum",
    6: "coherence",
    9: "psd",
}
_WITHOUT_PHASE = (2, 6, 9)
_TIME_RESPONSE, _TIME = 1, 17


def read_universal(path: Path) -> Variables:
    """Functions of one kind become one variable (node, t) or (node, f), named like "velocity_z"."""
    import pyuff

    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 1000, 0))
        # The library would pass over the unfinished set, and half a scan would look like a whole one.
        if not file.read().rstrip(b" \r\n\x00\x1a").endswith(b"    -1"):
            raise ValueError("it ends in the middle of a dataset, so it was cut short")
    require_room(3 * path.stat().st_size, "its functions")
    sets = pyuff.UFF(str(path)).read_sets()
    nodes: dict[int, Any] = {}
    kinds, per_metre = defaultdict(list), 1.0
    for entry in [sets] if isinstance(sets, dict) else sets:
        if entry["type"] in (15, 2411):
            nodes |= zip(
                map(int, entry["node_nums"]), np.column_stack([entry[axis] for axis in "xyz"]), strict=True
            )
        elif entry["type"] == 164:
            per_metre = entry["length"]
        elif entry["type"] == 58:
            kinds[_name(entry)].append(entry)
    if not kinds:
        raise ValueError("it has no functions (dataset 58)")
    variables = {}
    for name, functions in kinds.items():
        first = functions[0]
        if any(not np.array_equal(function["x"], first["x"]) for function in functions):
            raise ValueError(f"its {name} functions differ in their times or frequencies")
        axis = (
            "t" if first["func_type"] == _TIME_RESPONSE or first["abscissa_spec_data_type"] == _TIME else "f"
        )
        # A negative direction is the same axis, pointing the other way.
        values = np.array([-f["data"] if f["rsp_dir"] < 0 else f["data"] for f in functions])
        values = values.real if first["func_type"] in _WITHOUT_PHASE else values
        variables[name] = Variable(values, _unit(first["ordinate_axis_units_lab"]), ("node", axis))
        variables[f"{name}/{axis}"] = Variable(
            np.asarray(first["x"]), _unit(first["abscissa_axis_units_lab"])
        )
        if all(function["rsp_node"] in nodes for function in functions):
            variables[f"{name}/positions"] = Variable(
                np.array([nodes[f["rsp_node"]] for f in functions]) / per_metre
            )
    return variables


def _name(function: dict[str, Any]) -> str:
    quantity = _QUANTITIES.get(function["ordinate_spec_data_type"], "signal")
    direction = (
        "" if quantity == "pressure" else ["", "x", "y", "z", "rx", "ry", "rz"][abs(function["rsp_dir"]) % 7]
    )
    kind = _FUNCTIONS.get(function["func_type"], f"function{function['func_type']}")
    return "_".join(filter(None, (quantity, direction, kind)))


def _unit(label: str) -> str:
    return "" if label.strip().upper() == "NONE" else label.strip()
