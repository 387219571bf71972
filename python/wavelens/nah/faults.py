"""Finds sensors whose readings no sound field explains.

The array is explained by sources whose variances are learnt from the data, and each sensor may add a
noise of its own. A sensor is faulty where that noise explains its reading much better than any one
extra source does. A good microphone right over a source is not, since its neighbours hear that source.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _core
from wavelens._arrays import Complexes, Reals
from wavelens.nah.propagator import Propagator

_FEWEST_SENSORS = 16
_PROBES, _PROBE_BUDGET = 12, 1e9  # the frequencies examined: at most this many, and this much M²N in all
_HIGHEST_WAVENUMBER = 3.0  # in radians a spacing; above it, neighbours need not agree
_ROUNDS = 5
_AFFECTED = 37  # the sensors whose predictions one bad reading spoils, to three spacings away
_NEIGHBOURHOOD = 0.6  # in spacings: sources this close share their variance
_TOLERANCE = 0.03  # a good sensor's share of error from its calibration and its place
_HARMLESS = 0.2  # the share of error up to which a reading is better kept
# Squared standard deviations off the prediction, at which a reading stops shaping the sources'
# variances, and at which it counts against its sensor.
_DOUBTFUL, _SUSPECT = 3.0, 7.0
# The log-likelihood by which a fault must win: this much, and more for each frequency examined.
_CONVICTION, _CONVICTION_EACH = 25.0, 1.5


def find_faults(G: Propagator, readings: Complexes) -> dict[int, str]:
    """What is wrong with which receiver of `G`, whose sources show where the sound can come from."""
    sensors, heard = len(G.receivers), np.flatnonzero(readings.any(1))
    if sensors < _FEWEST_SENSORS or not heard.size:
        return {}
    # Silence to the last bit needs no model, and is no real reading even at a node.
    live = np.flatnonzero(readings.any(0))
    if len(live) < sensors / 2:
        return {}
    probes = None if G.probes is None else G.probes[live]
    found = _misfits(
        replace(G[heard], receivers=G.receivers[live], probes=probes), readings[np.ix_(heard, live)]
    )
    faults = dict.fromkeys(set(range(sensors)).difference(live.tolist()), "dead")
    return dict(sorted((faults | {int(live[sensor]): fault for sensor, fault in found.items()}).items()))


def _misfits(G: Propagator, readings: Complexes) -> dict[int, str]:
    from scipy.spatial import KDTree

    sensors = len(G.receivers)
    distances, nearest = KDTree(G.receivers).query(G.receivers, min(_AFFECTED, sensors))
    spacing = np.median(distances[:, 2])
    if not spacing or not (heard := np.flatnonzero(G.wavenumbers * spacing < _HIGHEST_WAVENUMBER)).size:
        return {}
    candidates = _thinned(G.sources, G.receivers)
    count = int(min(_PROBES, _PROBE_BUDGET // (sensors**2 * len(candidates)) + 1))
    rows = heard[_most_telling(G.wavenumbers[heard], readings[heard], count)]
    p = readings[rows] / abs(readings[rows]).max(1, keepdims=True)
    tree = KDTree(candidates)
    neighbours = tree.sparse_distance_matrix(
        tree, 3 * _NEIGHBOURHOOD * spacing, output_type="coo_matrix"
    ).tocsr()
    neighbours.data = np.exp(-0.5 * (neighbours.data / (_NEIGHBOURHOOD * spacing)) ** 2)
    margins, predictions = _examine(replace(G[rows], sources=candidates).matrix(), p, neighbours, nearest)
    faults = {}
    for sensor in np.flatnonzero(margins.sum(0) > _CONVICTION + _CONVICTION_EACH * len(rows)):
        telling = margins[:, sensor] > 0
        faults[int(sensor)] = _name(p[telling, sensor], predictions[telling, sensor])
    # Many faults at once mean that the model is wrong, not the sensors.
    return faults if len(faults) <= sensors / 6 else {}


def _thinned(sources: Reals, receivers: Reals) -> Reals:
    """About six sources for each receiver, among them the one nearest to each."""
    from scipy.spatial import KDTree

    nearest = KDTree(sources).query(receivers)[1]
    spans = np.sort(np.ptp(sources, axis=0))
    box = np.sqrt(spans[1] * spans[2] / (5 * len(receivers))) or spans[2] / len(receivers) or 1.0
    boxes = np.rint((sources - sources.min(0)) / box) @ [1, 2**17, 2**34]
    return sources[np.union1d(np.unique(boxes, return_index=True)[1], nearest)]


def _most_telling(wavenumbers: Reals, readings: Complexes, count: int) -> NDArray[np.intp]:
    """Mostly low frequencies, at which neighbours must agree, and the rows that one sensor dominates."""
    if len(readings) <= count:
        return np.arange(len(readings))
    lonely = np.argsort(np.linalg.norm(readings, axis=1) / abs(readings).max(1))[: count // 3]
    ranks = (np.linspace(0, 0.8, count - len(lonely)) ** 2 * len(readings)).astype(int)
    return np.union1d(np.argsort(wavenumbers, kind="stable")[ranks], lonely)


def _examine(
    G: Complexes, p: Complexes, neighbours: Any, nearest: NDArray[np.intp]
) -> tuple[Reals, Complexes]:
    """By how much a fault beats a source at each reading (F, M), and what the other sensors predict.

    `neighbours` is a sparse matrix that blurs over the sources, and `nearest` lists each sensor's neighbours.
    """
    green = (G / np.linalg.norm(G, axis=(1, 2), keepdims=True) * np.sqrt(p.shape[1])).astype(np.complex64)
    level = np.mean(abs(p) ** 2, axis=1, keepdims=True)
    variance, noise, own = level * np.ones(G.shape[::2]), 1e-3 * level, np.zeros(p.shape)
    for step in range(_ROUNDS + 1):
        usual = noise + _TOLERANCE**2 * abs(p) ** 2
        scale = (usual + own) ** -0.5
        root, reach = _core.kernels.whiten(
            green * scale[..., np.newaxis].astype(np.float32),
            variance,
            np.ones(len(p), np.float32),
            _core.get_threads(),
        )
        root = root * scale[:, np.newaxis]
        pull = np.einsum("fkm,fk->fm", root.conj(), np.einsum("fkm,fm->fk", root, p))  # C⁻¹p
        precision = (abs(root) ** 2).sum(1)
        # What each sensor reads beyond the others' prediction, and how much a good one might.
        surplus, spread = pull / precision, np.maximum(1 / precision - own, usual)
        back = (pull.conj()[:, np.newaxis].astype(np.complex64) @ green)[:, 0].conj()
        off = abs(surplus) ** 2 / spread
        if step == _ROUNDS:
            break
        # Only the worst new suspect of a neighbourhood, since the others look bad by its fault.
        worst = np.where(own > 0, 0, off)[:, nearest].max(-1)
        own = np.where((off > _DOUBTFUL) & ((own > 0) | (off >= worst)), abs(surplus) ** 2, 0)
        # MacKay's updates.
        energy, share = (x @ neighbours for x in (abs(variance * back) ** 2, variance * reach))
        variance = np.maximum(energy / share, 1e-3 * level)
        noise = np.maximum(
            noise * (abs(pull) ** 2).sum(1, keepdims=True) / precision.sum(1, keepdims=True), 1e-4 * level
        )

    margins = np.zeros(p.shape)
    for row, sensor in zip(
        *np.nonzero((own > 0) & (off > _SUSPECT) & (abs(surplus) > _HARMLESS * abs(p - surplus))), strict=True
    ):
        # Take this sensor's own noise back, and ask what the best extra source could explain instead.
        overlap = root[row, :, sensor].conj() @ root[row] @ green[row]
        restored = own[row, sensor] / (precision[row, sensor] * spread[row, sensor])
        gain = abs(back[row] + restored * overlap.conj() * pull[row, sensor]) ** 2
        margins[row, sensor] = max(
            off[row, sensor] - max(gain / (reach[row] + restored * abs(overlap) ** 2)), 0
        )
    return np.nan_to_num(margins), p - surplus


def _name(read: Complexes, predicted: Complexes) -> str:
    gain = np.vdot(predicted, read) / np.vdot(predicted, predicted)
    if np.linalg.norm(read) < 0.1 * np.linalg.norm(predicted):
        return "dead"
    steady = np.linalg.norm(read - gain.real * predicted) < 0.4 * np.linalg.norm(read - predicted)
    if not steady:
        return "noisy"
    return "wrong polarity" if gain.real < 0 else f"gain off by {20 * np.log10(gain.real):+.0f} dB"
