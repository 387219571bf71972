"""The stencil method in Numba: one parallel pass that never stores the dictionary."""

import numba
import numpy as np

from baselines.pde import PENALTY, paper_signs

TERMS = 9
numba.config.THREADING_LAYER = "workqueue"  # its OpenMP layer would halve torch's speed in later tests


@numba.njit(parallel=True, fastmath=True)
def _speeds(u, dt, step, signs, threshold):
    frames, ny, nx = u.shape
    speed = np.empty((ny - 2, nx - 2))
    scales = np.array(
        [1 / dt, 1 / dt**2, 1 / step, 1 / step, 1 / step**2, 1 / step**2, 1 / dt / step, 1 / dt / step, 1]
    )
    for y in numba.prange(1, ny - 1):
        grams, c = np.zeros((TERMS, TERMS, nx - 2)), np.empty((TERMS, nx - 2))
        for t in range(1, frames - 1):
            before, now, after = u[t - 1], u[t], u[t + 1]
            for i in range(nx - 2):
                x, centre = i + 1, now[y, i + 1]
                c[0, i] = (after[y, x] - before[y, x]) / 2
                c[1, i] = after[y, x] - 2 * centre + before[y, x]
                c[2, i] = centre * (now[y, x + 1] - now[y, i]) / 2
                c[3, i] = centre * (now[y + 1, x] - now[y - 1, x]) / 2
                c[4, i] = now[y, x + 1] - 2 * centre + now[y, i]
                c[5, i] = now[y + 1, x] - 2 * centre + now[y - 1, x]
                c[6, i] = (after[y, x + 1] - after[y, i] - before[y, x + 1] + before[y, i]) / 4
                c[7, i] = (after[y + 1, x] - after[y - 1, x] - before[y + 1, x] + before[y - 1, x]) / 4
            for i in range(nx - 2):
                c[8, i] = np.sin(now[y, i + 1])
            for j in range(TERMS):
                for k in range(j + 1):
                    for i in range(nx - 2):
                        grams[j, k, i] += c[j, i] * c[k, i]
        for i in range(nx - 2):
            speed[y - 1, i] = _one_speed(grams[:, :, i], signs, scales, threshold)
    return speed


@numba.njit(fastmath=False)
def _one_speed(lower, signs, scales, threshold):
    norms, unit = np.sqrt(np.diag(lower)), np.empty((TERMS, TERMS))
    for j in range(TERMS):
        for k in range(j + 1):
            unit[j, k] = unit[k, j] = lower[j, k] / (norms[j] * norms[k])
    H, a, pull = unit + np.outer(signs, signs), np.zeros(TERMS), signs.copy()
    for _ in range(3000):
        largest = 0.0
        for j in range(TERMS):
            free = pull[j] + 2 * a[j]
            change = (free - min(max(free, -PENALTY / 2), PENALTY / 2)) / 2 - a[j]
            if change:
                a[j] += change
                largest = max(largest, abs(change))
                for k in range(TERMS):
                    pull[k] -= change * H[j, k]
        if largest < 1e-8:
            break
    active = np.abs(a) >= threshold * np.abs(a).max()
    if not (active[1] and active[4] and active[5]) or active.sum() > 3 + active[0]:
        return np.nan
    row = active * signs / (norms * scales)
    row /= np.sqrt(np.sum(row**2))
    system = unit * np.outer(active, active) + np.outer(row, row) + np.diag(1.0 - active)
    c = np.linalg.solve(system, row) / (norms * scales)
    return np.sqrt(-(c[4] + c[5]) / (2 * c[1]))


def wave_speed(u, dt, step, threshold):
    return _speeds(u, dt, step, paper_signs(2), threshold)
