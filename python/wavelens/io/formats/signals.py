"""Sound files, TDMS, and Acoular's XML files of positions and calibration factors."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from wavelens.io.formats.variable import Variable, Variables


def read_sound(path: Path) -> Variables:
    import soundfile

    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return {"samples": Variable(samples, dims=("t", "channel")), "sample_rate": Variable(np.asarray(rate))}


def read_tdms(path: Path) -> Variables:
    """Each group's channels side by side, with their scaling applied."""
    from nptdms import TdmsFile

    variables = {}
    for group in TdmsFile.read(path).groups():
        channels = [channel for channel in group.channels() if len(channel) and channel.dtype.kind in "iuf"]
        if not channels:
            continue
        if len(timings := {(len(c), c.properties.get("wf_increment")) for c in channels}) > 1:
            raise ValueError(f"the channels of group {group.name!r} differ in length or sample rate")
        units = {channel.properties.get("unit_string", "") for channel in channels}
        samples = np.column_stack([channel[:] for channel in channels])
        variables[group.name] = Variable(samples, units.pop() if len(units) == 1 else "", ("t", "channel"))
        if step := timings.pop()[1]:
            variables[f"{group.name}/dt"] = Variable(np.asarray(step))
    return variables


def read_acoular_xml(path: Path) -> Variables:
    entries = [entry.attrib for entry in ElementTree.parse(path).iter("pos")]
    if entries and "factor" in entries[0]:
        return {"calibration": Variable(np.array([float(entry["factor"]) for entry in entries]))}
    return {"positions": Variable(np.array([[float(entry[axis]) for axis in "xyz"] for entry in entries]))}
