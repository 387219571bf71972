"""Tables of positions and complex pressures, as CSV or as a spreadsheet."""

import cmath
import csv
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from wavelens.io.formats.stored import require_room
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
_MOST_TITLE_LINES, _LONGEST_HEADING = 1000, 100
_TEXT_GROWTH = 15  # a cell as a Python string, over its bytes in the file
_ROWS = 16_000  # parsed at a time, which keeps the parser's buffers in the cache
_WORTH_PANDAS = 50_000  # bytes


class _Column(NamedTuple):
    place: int
    factor: float
    kind: type


def read_csv(path: Path) -> Variables:
    require_room(_TEXT_GROWTH * (size := path.stat().st_size), "the table")
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header, separator, number = _find_header(file)
        start, rows = file.tell(), partial(csv.reader, delimiter=separator, skipinitialspace=True)
        if labelled := _with_units(header, next(rows([file.readline()]), [])):
            header, start, number = labelled, file.tell(), number + 1
        if size > _WORTH_PANDAS and (plain := _plain_table(header, path, separator, number)):
            return plain
        file.seek(start)
        return _any_table(header, rows(file), number)


def _find_header(file: TextIO) -> tuple[list[str], str, int]:
    """Its cells, their separator and its line's number."""
    for number, line in enumerate(islice(iter(file.readline, ""), _MOST_TITLE_LINES), 1):
        for separator in ",;\t":
            if _is_header(cells := next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])):
                return cells, separator, number
    raise ValueError(_NO_HEADER)


def read_spreadsheet(path: Path) -> Variables:
    import openpyxl  # type: ignore[import-untyped]

    with zipfile.ZipFile(path) as archive:
        require_room(_TEXT_GROWTH * sum(member.file_size for member in archive.infolist()), "the workbook")
    tables = {}
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # which some programs state wrongly
            rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
            for number, header in enumerate(islice(rows, _MOST_TITLE_LINES), 1):
                if _is_header(header):
                    second = next(rows, [])
                    labelled = _with_units(header, second)
                    rest = chain([[] if labelled else second], rows)
                    tables[sheet.title] = _any_table(labelled or header, rest, number)
                    break
    if not tables:
        raise ValueError(_NO_HEADER)
    prefix = "{}/" if len(tables) > 1 else ""
    return {
        prefix.format(sheet) + name: value for sheet, table in tables.items() for name, value in table.items()
    }


def _heading(text: str) -> tuple[str | None, str]:
    """Which column it is, and its unit."""
    match = _UNIT.fullmatch(text.strip()) if len(text) < _LONGEST_HEADING else None
    name, unit = (match[1], match[2] or match[3]) if match else (text, "")
    return _COLUMNS.get(re.sub(r"[\W_]", "", name).lower()), unit


def _is_header(cells: list[str]) -> bool:
    names = {_heading(cell)[0] for cell in cells if not cell[-1:].isdigit()}
    return {"x", "y"} <= names or "calibration" in names


def _named(header: list[str]) -> int:
    return max(index for index, text in enumerate(header) if text.strip()) + 1


def _with_units(header: list[str], row: list[str]) -> list[str] | None:
    """The headings with the units in the `row` under them, if that is what it holds."""
    units = [cell.strip(" \t()[]-") for cell in row]
    if not any(map(str.strip, row)) or row == header or re.search(r"\d", "".join(units)):
        return None
    return [
        f"{text} ({unit})" if unit and _heading(text)[0] and not _heading(text)[1] else text
        for text, unit in zip(header, chain(units, repeat("")), strict=False)
    ]


def _places(header: list[str]) -> dict[Any, _Column]:
    """The columns that matter, under their names or their frequencies."""
    places: dict[Any, _Column] = {}
    for index, text in enumerate(header):
        name, unit = _heading(text)
        tone = _FREQUENCY.fullmatch(text.strip())
        key = float(tone[1].replace(",", ".")) * si_factor(tone[2], "Hz", text) if tone else name
        if key in places:
            raise ValueError(f"two columns stand for {key}: {header[places[key].place]!r} and {text!r}")
        if key is not None:
            kind = complex if tone or key == "pressure" else float
            places[key] = _Column(index, _factor(key, "" if tone else unit, text), kind)
    return places


def _plain_table(header: list[str], path: Path, separator: str, header_line: int) -> Variables | None:
    """Most long tables are full rows of real numbers, which pandas reads many times faster."""
    places, named = _places(header), _named(header)
    if any(column.kind is complex for column in places.values()):
        return None
    import pandas

    with path.open(encoding="latin-1", newline="") as text:  # a character for each byte
        start = sum(map(len, islice(text, header_line)))
        decimal = "," if separator != "," and "," in text.read(_WORTH_PANDAS) else "."
    kinds: dict[int, type] = defaultdict(lambda: object, {column.place: float for column in places.values()})
    options: dict[str, Any] = {"header": None, "skip_blank_lines": False, "skipinitialspace": True}
    options |= {"keep_default_na": False, "na_values": [""], "chunksize": _ROWS}
    # One block, filled a piece at a time, so that the table is in memory only once.
    most = (path.stat().st_size - start) // (2 * len(places)) + 1
    table, lines, count = np.empty((len(places), most)), [], 0
    try:
        with path.open("rb") as file:
            file.seek(start)
            for frame in pandas.read_csv(file, sep=separator, decimal=decimal, dtype=kinds, **options):
                rows = frame.dropna(how="all") if frame[0].hasnans else frame
                if rows.shape[1] < named or (rows.shape[1] > named and rows.iloc[:, named:].count().any()):
                    return None
                for values, column in zip(table[:, count : count + len(rows)], places.values(), strict=True):
                    np.multiply(rows[column.place].to_numpy(), column.factor, out=values)
                lines.append(header_line + 1 + rows.index.to_numpy())
                count += len(rows)
    except ValueError:
        return None
    if not count or not np.isfinite(table[:, :count]).all():
        return None
    return _arranged(dict(zip(places, table[:, :count], strict=True)), np.concatenate(lines))


def _any_table(header: list[str], rows: Iterable[list[str]], header_line: int) -> Variables:
    places, named = _places(header), _named(header)
    body, lines = [], []
    for line, row in enumerate(rows, header_line + 1):
        if len(row) > named and "".join(row[named:]).strip():
            raise ValueError(
                f"line {line} has more cells than the header; is a decimal comma also the separator?"
            )
        if row != header and any(map(str.strip, row)):
            body.append(row if len(row) >= named else row + [""] * (named - len(row)))
            lines.append(line)
    if not body:
        raise ValueError("the table has a header but no rows")
    cells = {key: list(map(itemgetter(column.place), body)) for key, column in places.items()}
    _check_decimal_marks(list(cells.values()), lines)
    columns = {
        key: _numbers(cells[key], lines, header[column.place], column.kind) * column.factor
        for key, column in places.items()
    }
    return _arranged(columns, np.array(lines))


def _check_decimal_marks(columns: list[list[str]], lines: list[int]) -> None:
    everything = "".join(map("".join, columns))
    if "," in everything and "." in everything:
        comma, point = (
            next(
                f"'{cell}' on line {line}"
                for line, *row in zip(lines, *columns, strict=True)
                for cell in row
                if mark in cell
            )
            for mark in ",."
        )
        raise ValueError(
            f"{comma} has a comma and {point} a point; use one decimal mark, and none for thousands"
        )


def _numbers(cells: list[str], lines: list[int], column: str, kind: Any) -> NDArray[Any]:
    with suppress(ValueError):
        usual = "\n".join(cells).replace(",", ".").replace("i", "j").split("\n")
        quick = np.fromiter(map(kind, usual), kind)
        if len(quick) == len(cells) and np.isfinite(quick).all():
            return quick
    values = []
    for line, cell in zip(lines, map(str.strip, cells), strict=True):
        text = re.sub(r"\s*([-+])\s*", r"\1", cell.replace("−", "-").replace(",", ".")).replace("+-", "-")
        try:
            values.append(kind(re.sub(r"\s*\*?[iI](\)?)$", r"j\1", text)))
            if not cmath.isfinite(values[-1]):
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
        np.array([columns[axis] for axis in "xyz"]).T,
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
    row, (first, column) = _ranks(frequency), _numbered(positions)
    tones = np.zeros(row.max() + 1)
    tones[row] = frequency
    if len(tones) * len(first) > len(lines):
        short = np.bincount(row).argmin()
        missing = tuple(
            positions[first[np.isin(np.arange(len(first)), column[row == short]).argmin()]].tolist()
        )
        raise ValueError(f"the microphone at {missing} has no row for {tones[short]:g} Hz")
    if np.bincount(cell := row * len(first) + column).max() > 1:
        repeated = np.setdiff1d(np.arange(len(lines)), np.unique(cell, return_index=True)[1])
        raise ValueError(f"line {lines[repeated[0]]} repeats a microphone at a frequency")
    table = np.zeros((len(tones), len(first)), complex)
    table[row, column] = pressure
    return {"positions": positions[first], "pressure": table, "frequency": tones}


def _numbered(positions: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first row of each place, and each row's place."""
    repeats = np.flatnonzero((positions == positions[0]).all(1))
    if len(repeats) > 1 and (positions[repeats[1] :] == positions[: -repeats[1]]).all():  # as most tables go
        first, places = _numbered(positions[: repeats[1]])
        return first, np.resize(places, len(positions))
    ranks = [_ranks(values) for values in positions.T]
    codes = _ranks(np.ravel_multi_index(ranks, [each.max() + 1 for each in ranks]))
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return np.sort(first), np.argsort(np.argsort(first))[codes]


def _ranks(values: NDArray[Any]) -> NDArray[np.intp]:
    """The inverse of `np.unique`, several times faster where values come in runs."""
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return np.repeat(np.unique(values[starts], return_inverse=True)[1], np.diff(starts, append=len(values)))
