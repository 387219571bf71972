# Every instruction level's module has these functions. The headers in cpp/ describe them.
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Reals = NDArray[np.float64]
_Complexes = NDArray[np.complex128]
_Flags = NDArray[np.bool_]
_Taps = Sequence[tuple[int, int, float]]

def supported_levels() -> list[str]: ...
def gram(
    samples: NDArray[Any],
    span: int,
    stride: int,
    time_filters: Sequence[tuple[str, Sequence[float]]],
    stages: Sequence[Sequence[_Taps]],
    columns: Sequence[tuple[_Taps, str, bool]],
    paper_axes: int,
    threads: int,
    /,
) -> _Reals: ...
def lasso(
    gram: _Reals, signs: _Reals, scales: _Reals, penalty: float, threshold: float, threads: int, /
) -> tuple[_Reals, _Reals, _Flags, _Flags]: ...
def zero_phase_filter(
    samples: NDArray[Any], sections: _Reals, settled: _Reals, threads: int, /
) -> _Reals: ...
def project(
    samples: NDArray[Any],
    blocks: Sequence[tuple[int, str, _Reals, Sequence[int], Sequence[int]]],
    threads: int,
    /,
) -> _Reals: ...
def despike(samples: NDArray[Any], threads: int, /) -> _Reals: ...
def pool(planes: _Reals, first: int, last: int, threads: int, /) -> _Reals: ...
def local_mean(planes: _Reals, level: int, threads: int, /) -> _Reals: ...
def regress(
    planes: _Reals, local: _Reals, tables: NDArray[np.intp], threads: int, /
) -> tuple[_Reals, _Reals]: ...
def green(
    receivers: _Reals, sources: _Reals, k: _Reals, impedance: float, normals: _Reals | None, threads: int, /
) -> _Complexes: ...
def radiate(
    receivers: _Reals,
    sources: _Reals,
    k: _Reals,
    impedance: float,
    strengths: _Complexes,
    gradient: bool,
    threads: int,
    /,
) -> _Complexes: ...
def svd(
    receivers: _Reals,
    sources: _Reals,
    k: _Reals,
    impedance: float,
    table: _Complexes | None,
    precise: bool,
    threads: int,
    /,
) -> tuple[_Reals, _Complexes]: ...
def minimise(
    receivers: _Reals,
    sources: _Reals,
    k: _Reals,
    impedance: float,
    table: _Complexes | None,
    starts: NDArray[np.intp],
    pressure: _Complexes,
    weights: _Reals,
    scales: _Reals | None,
    order: int,
    sparse: bool,
    row_length: int,
    tolerance: float,
    max_iterations: int,
    threads: int,
    /,
) -> tuple[_Complexes, NDArray[np.intp], _Reals]: ...
def tridiagonalise(matrix: _Complexes, threads: int, /) -> tuple[_Reals, _Reals, _Complexes, _Complexes]: ...
def nearest(points: _Reals, queries: _Reals, rank: int, /) -> tuple[NDArray[np.intp], _Reals]: ...
def examine(
    receivers: _Reals,
    sources: _Reals,
    k: _Reals,
    impedance: float,
    table: _Complexes | None,
    readings: _Complexes,
    reach: _Reals,
    width: float,
    threads: int,
    /,
) -> tuple[_Reals, _Complexes]: ...
def whiten(
    green: NDArray[np.complex64], variance: NDArray[np.float32], noise: NDArray[np.float32], threads: int, /
) -> tuple[NDArray[np.complex64], NDArray[np.float32]]: ...
