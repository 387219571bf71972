"""Holograms, cross-spectra and recordings from files. Keywords override what a file states."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks
from wavelens._arrays import Reals
from wavelens.io import regular
from wavelens.io.contents import READERS, Contents, Source
from wavelens.io.units import si_factor
from wavelens.nah import Hologram
from wavelens.recordings import CrossSpectra, Recording
from wavelens.recordings.lines import without_zero_hz

POSITIONS = "positions", "microphonePositionsM"
PRESSURES = "pressure", "pressure_spectrum", "pressure_frf"
MATRICES = "csm", "csmReal"
SAMPLES = "samples", "time_data", "microphoneDataPa"
_RATES = "sample_rate", "fs", "sampling_rate", "sample_freq", "sampleRateHz"
_FREQUENCIES = "frequency", "f", "freq", "frequencies", "binCenterFrequenciesHz"

Positions = str | PathLike[str] | ArrayLike | None


def read_hologram(
    path: Source,
    *,
    pressure: str | ArrayLike | None = None,
    positions: Positions = None,
    frequency: str | ArrayLike | None = None,
    convention: str = "+jwt",
) -> Hologram:
    """Read `pressure`, `positions` and `frequency` from NPZ, MAT, HDF5, NetCDF, UFF, CSV or a spreadsheet.

    Each keyword is another name in the file, or the value itself; `positions` may also be another file.
    Shapes and units are those of `Hologram`. A table stored the other way round is turned if its shape
    leaves no doubt, and a row at 0 Hz is dropped.
    """
    contents, near = Contents.of(path), ""
    if pressure is None or isinstance(pressure, str):
        names = PRESSURES if pressure is None else (pressure,)
        p = contents.require(
            *names, remedy="give pressure as a variable's name or as a value", option="pressure"
        )
        near = contents.name_of(*names) or ""
        p = _checks.numbers(near, p, complex_allowed=True) * (_pascals(contents, near) or 1.0)
    else:
        p = np.asarray(pressure)
    xyz, f = _positions(contents, positions, near), _frequencies(contents, frequency, near).squeeze()
    labelled = near and contents.variables[near].dims[-1:] in (("f",), ("frequency",))
    if p.ndim == 2 and (labelled or (p.shape != (f.size, len(np.atleast_2d(xyz))) and p.shape[1] == f.size)):
        p = p.T
    p, f = without_zero_hz(p, f)
    if near and p.size > 3 and not p.imag.any() and 0 < p.real.min() < p.real.max():
        raise ValueError(
            f"{contents.label}: {near} is real and positive throughout, so it holds magnitudes or levels; "
            "holography needs the phase too"
        )
    normals = contents.find("normals", near=near)
    p = p[0] if p.ndim == 2 and len(p) == 1 and f.ndim == 0 else p
    return Hologram(p, xyz, f, convention=convention, normals=None if normals is None else _as_rows(normals))


def read_cross_spectra(
    path: Source,
    *,
    matrix: str | None = None,
    positions: Positions = None,
    frequency: str | ArrayLike | None = None,
    **options: Any,
) -> CrossSpectra:
    """Read `csm` (F, C, C) or (C, C, F), or the matrix of an AIAA benchmark file with its stated sign.

    `matrix` is another name for it, and `positions` and `frequency` are as in `read_hologram`. The
    options are those of `CrossSpectra`.
    """
    contents, names = Contents.of(path), MATRICES if matrix is None else (matrix,)
    values = contents.require(*names, remedy="give the matrix's name", option="matrix")
    name = contents.name_of(*names) or ""
    f = _frequencies(contents, frequency, name).ravel()
    if name.endswith("csmReal"):
        values, options = _benchmark_matrix(contents, name, values, f), {"rms": True} | options
    elif values.ndim == 3 and values.shape[1] != values.shape[2]:  # MATLAB puts the frequency last
        values = np.moveaxis(values, -1, 0)
    return CrossSpectra(values, _positions(contents, positions, name), f, **options)


def _benchmark_matrix(contents: Contents, name: str, real: NDArray[Any], frequency: Reals) -> NDArray[Any]:
    imaginary, sign, kind = (
        contents.require(part, remedy="the file is incomplete", near=name)
        for part in ("csmImaginary", "fftSign", "spectrumType")
    )
    if real.shape != imaginary.shape or real.shape[2:] != frequency.shape:
        raise contents.error(f"csmReal and csmImaginary must both have shape (C, C, {frequency.size})")
    if abs(turn := _checks.number("fftSign", sign)) != 1:
        raise contents.error(f"fftSign must be 1 or -1, got {turn:g}")
    values = _checks.finite(name, real) + 1j * turn * _checks.finite("csmImaginary", imaginary)
    if str(kind).lower() == "psd":
        values *= np.gradient(_checks.finite("frequency", frequency))
    return np.moveaxis(values, -1, 0)


def read_recording(
    path: Source,
    positions: Positions = None,
    *,
    variable: str | None = None,
    sample_rate: float | None = None,
    calibration: str | PathLike[str] | ArrayLike | None = None,
    references: Sequence[int] = (),
    normals: ArrayLike | None = None,
) -> Recording:
    """Read time signals from WAV, FLAC, HDF5 (Acoular's and AIAA's too), UFF, TDMS, MAT or NPZ.

    Args:
        positions: (M, 3) in metres, or a file that holds them, such as Acoular's XML or a table.
        variable: The signals' name, if several arrays could be them.
        sample_rate: In Hz, if the file does not state it.
        calibration: Factors to pascals, or Acoular's XML file of them. A sound file's full scale is 1.
        references, normals: As in `Recording`.
    """
    contents = Contents.of(path)
    name = signals_in(contents, variable)
    samples, rate = read_signals(contents, name, sample_rate)
    recording = Recording(
        samples, _positions(contents, positions, name), rate, references=references, normals=normals
    )
    if isinstance(calibration, str | PathLike):
        calibration = Contents(calibration).require(
            "calibration", remedy="give a file of calibration factors"
        )
    factors = _pascals(contents, name) if calibration is None else calibration
    return recording if factors is None else recording.calibrated(factors)


def signals_in(contents: Contents, variable: str | None = None) -> str:
    name = contents.name_of(*(SAMPLES if variable is None else [variable]))
    if name is None and variable is not None:
        raise contents.error(f"there is no {variable!r}; check variable=")
    tables = [
        n
        for n, v in contents.numeric().items()
        if v.values.ndim == 2 and not n.lower().endswith(("positions", "normals"))
    ]
    return name or contents.only("recording", tables)


def read_signals(
    contents: Contents, name: str, sample_rate: float | None = None
) -> tuple[NDArray[Any], float]:
    """Samples (T, C), and their rate in Hz. No recording has more channels than samples."""
    samples = np.atleast_2d(contents.variables[name].values)
    samples = samples.T if samples.ndim == 2 and len(samples) < samples.shape[1] else samples
    if sample_rate is not None:
        return samples, sample_rate
    if (rate := contents.find(*_RATES, near=name, unit="Hz")) is not None:
        return samples, _checks.positive("the sample rate", rate, "Hz")
    if (step := contents.find("dt", near=name, unit="s")) is not None:
        return samples, 1 / _checks.positive("dt", step, "seconds")
    times = contents.require(
        "t", "time", remedy="give sample_rate in Hz", option="sample_rate", near=name, unit="s"
    )
    return samples, 1 / regular.even_step(
        f"{contents.label}: t", times.ravel(), "s", "resample it, or give sample_rate"
    )


def states_pascals(contents: Contents, name: str) -> bool:
    return _pascals(contents, name) is not None


def read_positions(path: Source) -> Reals:
    """The microphones' positions (M, 3) in any file that holds them."""
    return _positions(Contents.of(path), None, "")


def names_a_file(value: Any) -> bool:
    return isinstance(value, PathLike) or (isinstance(value, str) and Path(value).suffix.lower() in READERS)


def _positions(contents: Contents, given: Positions, near: str) -> Reals:
    if names_a_file(given):
        return read_positions(given)
    if given is None or isinstance(given, str):
        remedy = "give positions as a variable's name, another file or a value"
        given = contents.require(
            *(POSITIONS if given is None else [given]), remedy=remedy, option="positions", near=near, unit="m"
        )
    return _checks.points("positions", _as_rows(np.asarray(given)))


def _frequencies(contents: Contents, given: str | ArrayLike | None, near: str) -> NDArray[Any]:
    if given is not None and not isinstance(given, str):
        return np.asarray(given)
    remedy = "give frequency as a variable's name or in Hz"
    return contents.require(
        *(_FREQUENCIES if given is None else [given]), remedy=remedy, option="frequency", near=near, unit="Hz"
    )


def _pascals(contents: Contents, name: str) -> float | None:
    """The factor to pascals, if the file states a unit of pressure."""
    unit = contents.unit_of(name)
    return si_factor(unit, "Pa", name) if unit.lower().endswith(("pa", "pascal", "pascals")) else None


def _as_rows(xyz: NDArray[Any]) -> NDArray[Any]:
    return xyz.T if xyz.ndim == 2 and xyz.shape[1] != 3 else xyz
