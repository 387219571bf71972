"""The loops of the adaptive method."""

import numpy as np
from scipy.ndimage import correlate1d


def pool(planes, first, last):
    for level in range(first, last):
        taps = np.zeros(4 * 2**level + 1)
        taps[:: 2**level] = np.array([1, 4, 6, 4, 1]) / 16
        for axis in range(1, planes.ndim):
            planes = correlate1d(planes, taps, axis, mode="constant")
    return planes


def regress(signal, noise, cross):
    """For one pixel: coefficients, sensitivity, wobble, residual and the noise's residual."""
    level = 0.0
    for _ in range(3):
        system = signal - level * noise
        a = np.r_[1, np.linalg.solve(system[1:, 1:], -system[1:, 0])]
        level = min((a @ signal @ a) / (a @ noise @ a), 1.5)
    inverse = np.linalg.inv(system[1:, 1:])
    return a[1:], inverse.diagonal(), inverse @ cross[1:] @ a, a @ signal @ a, a @ noise @ a
