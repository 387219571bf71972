"""Sound files, TDMS, and Acoular's XML files of positions and calibration factors."""

import logging
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from wavelens.io.formats.stored import require_room
from wavelens.io.formats.variable import Variable, Variables

_SHORTFALL = re.compile(r"^ *(?:data|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_LENGTHS = 0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000  # what programs state when they write to a pipe


def read_sound(path: Path) -> Variables:
    import soundfile

    with soundfile.SoundFile(path) as file:
        # The library reads what is there, and only notes in its log that more was promised.
        short = _SHORTFALL.search(file.extra_info)
        if short and int(short[2]) < int(short[1]) not in _UNKNOWN_LENGTHS:
            raise ValueError(f"it has {int(short[2]):,} of {int(short[1]):,} bytes, so it was cut short")
        kind = np.dtype("float64" if file.subtype == "DOUBLE" else "float32")
        require_room(file.frames * file.channels * kind.itemsize, f"{file.frames:,} samples in each channel")
        samples, rate = file.read(dtype=kind.name, always_2d=True), file.samplerate
    return {"samples": Variable(samples, dims=("t", "channel")), "sample_rate": Variable(np.asarray(rate))}


def read_tdms(path: Path) -> Variables:
    """Each group's channels side by side, with their scaling applied."""
    from nptdms import TdmsFile, log

    log.log_manager.set_level(logging.ERROR)  # it would print what is raised below
    require_room(2 * path.stat().st_size, "its channels")
    variables, file = {}, TdmsFile.read(path)
    if file.file_status.incomplete_final_segment:
        raise ValueError("it ends in the middle of a segment, so it was cut short")
    for group in file.groups():
        channels = [channel for channel in group.channels() if len(channel) and channel.dtype.kind in "iuf"]
        if not channels:
            continue
        if len(timings := {(len(c), c.properties.get("wf_increment")) for c in channels}) > 1:
            raise ValueError(f"the channels of group {group.name!r} differ in length or sample rate")
        units = {channel.properties.get("unit_string", "") for channel in channels}
        require_room(2 * sum(len(c) * c.dtype.itemsize for c in channels), f"group {group.name!r}")
        samples = np.array([channel[:] for channel in channels]).T
        variables[group.name] = Variable(samples, units.pop() if len(units) == 1 else "", ("t", "channel"))
        if step := timings.pop()[1]:
            variables[f"{group.name}/dt"] = Variable(np.asarray(step))
    return variables


def read_acoular_xml(path: Path) -> Variables:
    entries = [entry.attrib for entry in ElementTree.parse(path).iter("pos")]
    if entries and "factor" in entries[0]:
        return {"calibration": Variable(np.array([float(entry["factor"]) for entry in entries]))}
    return {"positions": Variable(np.array([[float(entry[axis]) for axis in "xyz"] for entry in entries]))}
