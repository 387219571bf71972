"""What `wavelens reconstruct` reads: a recording, a cross-spectral matrix or a hologram."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import wavelens as wl
from wavelens.cli.common import Pair, parse_list
from wavelens.io.readers import read_sound

SOUND_FILES = (".wav", ".flac")


@dataclass(frozen=True)
class RecordingOptions:
    calibration: str | None
    calibrator: Path | None
    calibrator_db: float | None
    background: Path | None
    segment: Pair
    band: Pair
    resolution: float | None


def read_measurement(
    file: Path,
    names: dict[str, str | None],
    references: str | None,
    convention: str,
    recording: RecordingOptions,
) -> wl.Hologram:
    """`names` has the options --pressure, --positions, --frequency and --matrix."""
    channels = parse_list("--references", references, int)
    if file.suffix.lower() in SOUND_FILES:
        _refuse(
            "a recording", pressure=names["pressure"], matrix=names["matrix"], convention=convention != "+jwt"
        )
        return _from_sound(file, names["positions"], names["frequency"], channels, recording)
    _refuse("anything but a recording", **vars(recording))
    if matrix := names["matrix"]:
        _refuse("a cross-spectral matrix", **names | {"matrix": None})
        return wl.read_cross_spectra(
            file, matrix=matrix, references=channels, convention=convention
        ).partial_fields()
    _refuse("a hologram", references=references)
    given: dict[str, Any] = {name: name_or_value(text) for name, text in names.items() if text}
    return wl.read_hologram(file, convention=convention, **given)


def _from_sound(
    file: Path, positions: str | None, tones: str | None, references: list[int], options: RecordingOptions
) -> wl.Hologram:
    if positions is None:
        raise ValueError("a recording needs --positions, a .npz or .mat file with the microphones' positions")
    if (options.calibration is None) == (options.calibrator is None):
        raise ValueError(
            "a recording needs either --calibration (pascals at full scale; 1 for relative levels) "
            "or --calibrator"
        )
    recording = wl.read_recording(file, positions, references=references)
    if options.calibrator:
        level = {} if options.calibrator_db is None else {"level_db": options.calibrator_db}
        recording = recording.calibrated(tone=read_sound(options.calibrator)[0], **level)
    else:
        recording = recording.calibrated(parse_list("--calibration", options.calibration))
    quiet = (
        wl.read_recording(options.background, positions, references=references)
        if options.background
        else None
    )
    analysis: dict[str, Any] = {
        "segment": options.segment,
        "resolution": options.resolution,
        "background": quiet,
    }
    if tones:
        _refuse("single tones", band=options.band)
        return recording.hologram(parse_list("--frequency", tones), **analysis)
    return recording.partial_fields(options.band, **analysis)


def _refuse(subject: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise ValueError(f"--{name.replace('_', '-')} does not apply to {subject}; leave it out")


def name_or_value(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text
