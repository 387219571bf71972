"""Tables of positions and complex pressures, as CSV or as a spreadsheet."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens.io.formats.variable import Variable, Variables
from wavelens.io.units import si_factor

_SPELLINGS = {
    "x": "x",
    "y": "y",
    "z": "z",
    "frequency": "f freq frequency",
    "pressure": "p pressure",
    "real": "re real rep pre realp preal realpart pressurereal pressurere",
    "imag": "im imag imp pim imagp pimag imaginary imaginarypart pressureimag pressureim",
    "magnitude": "abs mag magnitude amplitude",
    "phase": "phase angle",
    "calibration": "factor calibration",
}
_COLUMNS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_UNIT = re.compile(
    r"(.+?)(?:\s*[(\[]\s*(?!p[)\]])([^)\]]+?)\s*[)\]]|[\s_/]+(?:in\s+)?([cmµu]?m|k?hz|[mk]?pa|deg|rad))", re.I
)
_FREQUENCY = re.compile(r"(?:p\w*\W+|p\w*_)?(\d+(?:[.,]\d+)?)\s*(k?hz)", re.I)
_NO_HEADER = "no row names the columns x, y and z; add such a header, and save text as UTF-8"


def read_csv(path: Path) -> Variables:
    import pandas

    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines):
        for separator in ",;\t":
            if _is_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])):
                text = io.StringIO("\n".join(lines[number:]))
                width = max(row.count(separator) for row in lines[number:]) + 1
                options: dict[str, Any] = {"dtype": str, "skip_blank_lines": False, "keep_default_na": False}
                frame = pandas.read_csv(
                    text, sep=separator, names=range(width), skipinitialspace=True, **options
                )
                return _variables(frame.fillna("").to_numpy(str), number + 1)
    raise ValueError(_NO_HEADER)


def read_spreadsheet(path: Path) -> Variables:
    import pandas

    tables = {}
    for name, frame in pandas.read_excel(path, None, header=None, dtype=str, keep_default_na=False).items():
        cells = frame.fillna("").to_numpy(str)
        if (first := next((i for i, row in enumerate(cells) if _is_header(row)), None)) is not None:
            tables[name] = _variables(cells[first:], first + 1)
    if not tables:
        raise ValueError(_NO_HEADER)
    prefix = "{}/" if len(tables) > 1 else ""
    return {
        prefix.format(sheet) + name: value for sheet, table in tables.items() for name, value in table.items()
    }


def _heading(text: str) -> tuple[str | None, str]:
    """Which column it is, and its unit."""
    match = _UNIT.fullmatch(text.strip())
    name, unit = (match[1], match[2] or match[3]) if match else (text, "")
    return _COLUMNS.get(re.sub(r"[\W_]", "", name).lower()), unit


def _is_header(cells: Any) -> bool:
    names = {_heading(cell)[0] for cell in cells}
    return {"x", "y"} <= names or "calibration" in names


def _variables(cells: NDArray[np.str_], header_line: int) -> Variables:
    header, body = cells[0], np.strings.strip(cells[1:])
    kept = (body != "").any(1) & ~(cells[1:] == header).all(1)
    body, lines = body[kept], header_line + 1 + np.flatnonzero(kept)
    if not len(body):
        raise ValueError("the table has a header but no rows")
    named = np.flatnonzero(np.strings.strip(header) != "")[-1] + 1
    if (beyond := np.flatnonzero((body[:, named:] != "").any(1))).size:
        raise ValueError(
            f"line {lines[beyond[0]]} has more cells than the header; is a decimal comma also the separator?"
        )
    places: dict[Any, tuple[int, str]] = {}
    for index, text in enumerate(header):
        name, unit = _heading(text)
        tone = _FREQUENCY.fullmatch(text.strip())
        key = float(tone[1].replace(",", ".")) * si_factor(tone[2], "Hz", text) if tone else name
        if key in places:
            raise ValueError(
                f"two columns stand for {key}: {header[places[key][0]]!r} and {text!r}".replace("np.str_", "")
            )
        if key is not None:
            places[key] = index, "" if tone else unit
    _check_decimal_marks(body[:, [index for index, _ in places.values()]], lines)
    columns = {}
    for key, (index, unit) in places.items():
        values = _numbers(
            body[:, index],
            lines,
            str(header[index]),
            complex if key == "pressure" or isinstance(key, float) else float,
        )
        columns[key] = values * _factor(key, unit, str(header[index]))
    return _arranged(columns, lines)


def _check_decimal_marks(cells: NDArray[np.str_], lines: NDArray[np.intp]) -> None:
    commas, points = (np.argwhere(np.strings.find(cells, mark) >= 0) for mark in ",.")
    if len(commas) and len(points):
        shown = [f"'{cells[tuple(found[0])]}' on line {lines[found[0, 0]]}" for found in (commas, points)]
        raise ValueError(
            f"{shown[0]} has a comma and {shown[1]} a point; use one decimal mark, and none for thousands"
        )


def _numbers(cells: NDArray[np.str_], lines: NDArray[np.intp], column: str, kind: Any) -> NDArray[Any]:
    values = []
    for line, cell in zip(lines, cells.tolist(), strict=True):
        text = re.sub(r"\s*([-+])\s*", r"\1", cell.replace("−", "-").replace(",", ".")).replace("+-", "-")
        try:
            values.append(kind(re.sub(r"\s*\*?[iI](\)?)$", r"j\1", text)))
            if not np.isfinite(values[-1]):
                raise ValueError
        except ValueError:
            raise ValueError(f"line {line} has {cell!r} under {column!r}, which is not a number") from None
    return np.array(values)


def _factor(key: Any, unit: str, column: str) -> float:
    if key == "phase":
        if unit.lower() not in ("deg", "degrees", "°", "rad", "radians"):
            raise ValueError(
                f"{column!r} may be in degrees or radians; name it 'phase (deg)' or 'phase (rad)'"
            )
        return 1.0 if unit.lower().startswith("rad") else np.pi / 180
    return (
        1.0
        if key == "calibration"
        else si_factor(unit, {"x": "m", "y": "m", "z": "m", "frequency": "Hz"}.get(key, "Pa"), column)
    )


def _arranged(columns: dict[Any, NDArray[Any]], lines: NDArray[np.intp]) -> Variables:
    variables = {"calibration": Variable(columns["calibration"])} if "calibration" in columns else {}
    if "x" not in columns:
        return variables
    if "z" not in columns:
        raise ValueError("there is no column z; add one with the microphones' height")
    positions, tones = (
        np.column_stack([columns[axis] for axis in "xyz"]),
        [key for key in columns if isinstance(key, float)],
    )
    found: dict[str, Any] = {"positions": positions}
    if tones:
        found |= {"pressure": np.array([columns[tone] for tone in tones]), "frequency": np.array(tones)}
    elif {"real", "imag"} <= columns.keys():
        found["pressure"] = columns["real"] + 1j * columns["imag"]
    elif "phase" in columns and (size := columns.get("magnitude", columns.get("pressure"))) is not None:
        found["pressure"] = size * np.exp(1j * columns["phase"])
    elif "pressure" in columns:
        found["pressure"] = columns["pressure"]
    if "frequency" in columns and "pressure" in found and not tones:
        found = _by_frequency(positions, found["pressure"], columns["frequency"], lines)
    return variables | {name: Variable(values) for name, values in found.items()}


def _by_frequency(
    positions: NDArray[Any], pressure: NDArray[Any], frequency: NDArray[Any], lines: NDArray[np.intp]
) -> dict[str, Any]:
    """One row for each microphone and frequency, in any order. Microphones count as they first appear."""
    numbers: dict[tuple[float, ...], int] = {}
    column = np.array([numbers.setdefault(place, len(numbers)) for place in map(tuple, positions.tolist())])
    tones, row = np.unique(frequency, return_inverse=True)
    if len(tones) * len(numbers) > len(lines):
        short = np.bincount(row).argmin()
        missing = list(numbers)[np.setdiff1d(np.arange(len(numbers)), column[row == short])[0]]
        raise ValueError(f"the microphone at {missing} has no row for {tones[short]:g} Hz")
    repeated = np.setdiff1d(
        np.arange(len(lines)), np.unique(row * len(numbers) + column, return_index=True)[1]
    )
    if repeated.size:
        raise ValueError(f"line {lines[repeated[0]]} repeats a microphone at a frequency")
    table = np.zeros((len(tones), len(numbers)), complex)
    table[row, column] = pressure
    return {"positions": np.array(list(numbers)), "pressure": table, "frequency": tones}
