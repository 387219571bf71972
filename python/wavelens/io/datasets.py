"""Results as xarray datasets, and back. docs/files.md describes the layout."""

import json
from typing import Any

import numpy as np
import xarray

from wavelens._result import Result
from wavelens.nah import Grid, Hologram, Sources
from wavelens.pde import Equation, Maps, Reason
from wavelens.pde.equations import NAMES, PROPERTIES
from wavelens.pde.terms import ByTerm

_MAP_UNITS = {name: unit.replace("²", "2") for name, (unit, _) in PROPERTIES.items()} | {"speed_error": "m/s"}
_PER_FREQUENCY = ("regularization", "iterations", "converged")


def to_dataset(result: Result) -> xarray.Dataset:
    assert isinstance(result, Maps | Sources)
    dataset = _maps_dataset(result) if isinstance(result, Maps) else _sources_dataset(result)
    return dataset.assign_attrs(
        result=type(result).__name__,
        method=result.method,
        parameters=json.dumps(result.parameters),
        wavelens_version=result.version,
    )


def from_dataset(dataset: xarray.Dataset) -> Maps | Sources:
    attrs = dataset.attrs
    made = {
        "method": attrs["method"],
        "parameters": json.loads(attrs["parameters"]),
        "version": attrs["wavelens_version"],
    }
    return _maps(dataset, made) if attrs["result"] == "Maps" else _sources(dataset, made)


def _flags(meanings: list[str]) -> dict[str, Any]:
    return {"flag_values": np.arange(len(meanings), dtype=np.uint8), "flag_meanings": " ".join(meanings)}


def _maps_dataset(maps: Maps) -> xarray.Dataset:
    space = tuple(maps.coordinates)
    pooled = maps.pooled.coefficients if maps.pooled else ByTerm[float]("")
    variables: dict[str, Any] = {
        name: (space, getattr(maps, name), {"units": unit}) for name, unit in _MAP_UNITS.items()
    }
    variables |= {
        "coefficients": (("term", *space), np.stack(list(maps.coefficients.values()))),
        "active": (("term", *space), np.stack(list(maps.active.values()))),
        "pooled": ("term", [pooled.get(name, 0.0) for name in maps.coefficients]),
        "family": (space, maps.family, _flags([name or "none" for name in NAMES])),
        "reason": (space, maps.reason, _flags([reason.name.lower() for reason in Reason])),
        "frequency": ((), maps.frequency, {"units": "Hz"}),
        "converged": ((), maps.converged),
    }
    coordinates = {axis: (axis, values, {"units": "m"}) for axis, values in maps.coordinates.items()}
    attrs = {
        "equation": maps.equation or "none",
        "pooled_equation": maps.pooled.family if maps.pooled else "none",
    }
    return xarray.Dataset(variables, {"term": list(maps.coefficients), **coordinates}, attrs)


def _maps(dataset: xarray.Dataset, made: dict[str, Any]) -> Maps:
    space = "".join(map(str, dataset["family"].dims))
    names, frequency = [str(name) for name in dataset["term"].values], float(dataset["frequency"])
    pooled = {name: value for name, value in zip(names, dataset["pooled"].values, strict=True) if value}
    equation = dataset.attrs["equation"]
    arrays: dict[str, Any] = {name: dataset[name].values for name in (*_MAP_UNITS, "family", "reason")}
    return Maps(
        equation=None if equation == "none" else equation,
        pooled=Equation.of(dataset.attrs["pooled_equation"], pooled, space, frequency) if pooled else None,
        coefficients=ByTerm(space, zip(names, dataset["coefficients"].values, strict=True)),
        active=ByTerm(space, zip(names, dataset["active"].values, strict=True)),
        frequency=frequency,
        coordinates={axis: dataset[axis].values for axis in space},
        converged=bool(dataset["converged"]),
        **arrays,
        **made,
    )


def _sources_dataset(sources: Sources) -> xarray.Dataset:
    each = ("frequency",) * np.ndim(sources.frequency)
    image = (*each, "y", "x")
    variables: dict[str, Any] = {
        "strength": (image, sources.strength, {"units": "m3/s"}),
        "strength_error": (image, sources.strength_error, {"units": "m3/s"}),
        "velocity": (image, sources.velocity, {"units": "m/s"}),
        "pressure": ((*each, "microphone"), sources.hologram.pressure, {"units": "Pa"}),
        "positions": (("microphone", "xyz"), sources.hologram.positions, {"units": "m"}),
        "sound_speed": ((), sources.sound_speed, {"units": "m/s"}),
        "density": ((), sources.density, {"units": "kg/m3"}),
        **{name: (each, getattr(sources, name)) for name in _PER_FREQUENCY},
    }
    coordinates = {
        "x": ("x", sources.grid.x, {"units": "m"}),
        "y": ("y", sources.grid.y, {"units": "m"}),
        "z": ((), sources.grid.z, {"units": "m"}),
        "frequency": (each, sources.frequency, {"units": "Hz"}),
    }
    return xarray.Dataset(variables, coordinates)


def _sources(dataset: xarray.Dataset, made: dict[str, Any]) -> Sources:
    values: dict[str, Any] = {
        str(name): array.values if array.ndim else array.values.item()
        for name, array in dataset.variables.items()
    }
    return Sources(
        grid=Grid(values["x"], values["y"], values["z"]),
        hologram=Hologram(values["pressure"], values["positions"], values["frequency"]),
        **{
            name: values[name]
            for name in ("strength", "strength_error", "sound_speed", "density", *_PER_FREQUENCY)
        },
        **made,
    )
