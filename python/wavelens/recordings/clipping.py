"""Finds channels that overloaded their recorder."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens._arrays import Reals

# Shares of the samples. In noise, they distort by −39 and by −27 dB.
_NOTICEABLE, _RUINOUS = 0.001, 0.01
_LOOKED_AT = 12_000  # moments, spread over the recording


def clipped_shares(samples: NDArray[Any]) -> Reals:
    """The share of each channel of (T, C) that piles up at its highest or lowest value.

    The recorder's limit is unknown once a file has been scaled. A tone repeats its peak too, but about as
    often as the value next to it.
    """
    ordered = np.array(samples[:: len(samples) // _LOOKED_AT + 1].T, order="C")
    ordered.sort()
    clipped = np.zeros(len(ordered))
    for channel, values in enumerate(ordered):
        near = (float(values[-1]) - float(values[0])) / 8
        for inwards in (values, values[::-1]):
            if inwards[0] == inwards[7] != 0 and near > 0:
                pile = np.count_nonzero(values == inwards[0])
                beside = np.count_nonzero(values == inwards[pile])
                if pile > 4 * beside and abs(float(inwards[pile]) - float(inwards[0])) < near:
                    clipped[channel] += pile
    return clipped / ordered.shape[1]


def check_clipping(name: str, samples: NDArray[Any], channels: NDArray[np.intp], keep: bool) -> None:
    """Refuse much clipping in these `channels`, and warn of a little."""
    shares = clipped_shares(samples)[channels]
    if shares.max() < _NOTICEABLE:
        return
    listed = ", ".join(map(str, channels[shares >= _NOTICEABLE]))
    problem = f"{name} is clipped, by up to {shares.max():.1%} of the samples, in channel {listed}"
    if shares.max() >= _RUINOUS and not keep:
        raise ValueError(
            f"{problem}; record with less gain, choose another segment, or give keep_clipped=True "
            "(--keep-clipped)"
        )
    warnings.warn(problem, stacklevel=2)
