"""The published identification. Fields are (t, x) or (t, y, x), and dictionaries (term, t, ...)."""

from itertools import product

import numpy as np
from scipy.ndimage import correlate1d

PENALTY = 0.4


def paper_signs(dimensions):
    return np.array([1.0, 1.0] + [1.0] * dimensions + [-1.0] * 2 * dimensions + [1.0])


def stencil_columns(u, dt, steps):
    """Eq. 21 or 24, on the samples one step in from every edge."""

    def at(moves):
        return u[tuple(slice(1 + moves.get(a, 0), n - 1 + moves.get(a, 0)) for a, n in enumerate(u.shape))]

    centre, axes = at({}), list(enumerate(steps, 1))[::-1]
    columns = [(at({0: 1}) - at({0: -1})) / (2 * dt), (at({0: 1}) - 2 * centre + at({0: -1})) / dt**2]
    columns += [centre * (at({a: 1}) - at({a: -1})) / (2 * h) for a, h in axes]
    columns += [(at({a: 1}) - 2 * centre + at({a: -1})) / h**2 for a, h in axes]
    for a, h in axes:
        corners = at({0: 1, a: 1}) - at({0: 1, a: -1}) - at({0: -1, a: 1}) + at({0: -1, a: -1})
        columns.append(corners / (4 * dt * h))
    return np.stack([*columns, np.sin(centre)])


def weak_taps(order, step):
    """Each tap is the integral of one unit sample's quintic fit against the weight's derivative."""
    nodes, fine = np.linspace(-1, 1, 11), np.linspace(-1, 1, 101)
    weight = np.poly1d([-1, 0, 1]) ** 3
    if order == 0:
        return weight(nodes)
    fits = [np.polyval(np.polyfit(nodes, sample, 5), fine) for sample in np.eye(11)]
    taps = np.array(fits) @ weight.deriv(order)(fine) / 10 / (-5 * step) ** order
    return taps - taps.sum() * weight(nodes) / weight(nodes).sum()  # a constant has no derivative


def weak_columns(u, dt, steps, stride):
    """Eq. 17 or 25, on the samples five steps in from every edge."""

    def integrate(values, orders):
        for axis, step in enumerate((dt, *steps)):
            kept = np.arange(5, u.shape[axis] - 5, stride if axis == 0 else 1)
            values = correlate1d(values, weak_taps(orders.get(axis, 0), step), axis).take(kept, axis)
        return values

    axes = range(len(steps), 0, -1)
    columns = [integrate(u, {0: 1}), integrate(u, {0: 2})]
    columns += [integrate(u * u / 2, {a: 1}) for a in axes]
    columns += [integrate(u, {a: 2}) for a in axes] + [integrate(u, {0: 1, a: 1}) for a in axes]
    return np.stack([*columns, integrate(np.sin(u), {})])


def gram(columns):
    """(pixels, terms, terms)."""
    rows = np.ascontiguousarray(columns.reshape(*columns.shape[:2], -1).transpose(2, 0, 1))
    return rows @ rows.swapaxes(1, 2)


def lasso_matrix(grams, signs):
    """H of Eq. 11 written as aᵀHa − 2sᵀa + λ‖a‖₁, and the columns' norms."""
    norms = np.sqrt(np.einsum("...ii->...i", grams))
    return grams / norms[..., None] / norms[..., None, :] + np.outer(signs, signs), norms


def lasso_by_descent(grams, signs, tuned=False, sweeps=3000, tolerance=1e-8):
    """Coordinate descent on all pixels at once. When `tuned`, pixels that have settled drop out."""
    H = np.ascontiguousarray(lasso_matrix(grams, signs)[0].transpose(1, 2, 0))
    weights, moving = np.zeros(H.shape[1:]), np.arange(len(grams))
    for _ in range(sweeps // 10):
        a = weights[:, moving]
        for _ in range(10):
            before = a.copy()
            for j, sign in enumerate(signs):
                free = sign - np.einsum("in,in->n", H[j], a) + 2 * a[j]
                a[j] = (free - np.clip(free, -PENALTY / 2, PENALTY / 2)) / 2
        weights[:, moving] = a
        unsettled = abs(a - before).max(0) > tolerance
        if not unsettled.any():
            break
        if tuned:
            moving, H = moving[unsettled], H[:, :, unsettled]
    return weights.T


def lasso_by_enumeration(one_gram, signs):
    """The exact solution for one pixel: the best of all sign patterns."""
    H = lasso_matrix(one_gram, signs)[0]
    patterns = np.array(list(product((-1.0, 0.0, 1.0), repeat=len(signs))))
    used = patterns != 0
    systems = np.where(used[:, :, None] & used[:, None], H, np.eye(len(signs)))
    a = np.linalg.solve(systems, (used * (signs - PENALTY / 2 * patterns))[..., None])[..., 0]
    return a[np.argmin(np.einsum("ni,ij,nj->n", a, H, a) - 2 * a @ signs + PENALTY * abs(a).sum(1))]


def refit(grams, signs, weights, threshold):
    """Eq. 12: the active terms, and their coefficients up to a factor."""
    active = abs(weights) >= threshold * abs(weights).max(1, keepdims=True)
    unit, norms = lasso_matrix(grams, 0 * signs)
    row = active * signs / norms
    row /= np.linalg.norm(row, axis=1, keepdims=True)
    system = unit * active[:, None] * active[:, :, None] + row[:, None] * row[:, :, None]
    return active, active * (np.linalg.pinv(system, 1e-13, hermitian=True) @ row[..., None])[..., 0] / norms


def coefficients(columns, threshold, lasso=lasso_by_descent):
    """The whole method on a dictionary: each pixel's active terms, and their coefficients."""
    grams, signs = gram(columns), paper_signs(columns.ndim - 2)
    return refit(grams, signs, lasso(grams, signs), threshold)


def wave_speed(columns, threshold, lasso=lasso_by_descent):
    """For a two-dimensional field. NaN where it finds no wave equation."""
    active, c = coefficients(columns, threshold, lasso)
    wave = active[:, [1, 4, 5]].all(1) & ~active[:, [2, 3, 6, 7, 8]].any(1)
    speed = np.full(len(c), np.nan)
    speed[wave] = np.sqrt(-(c[wave, 4] + c[wave, 5]) / (2 * c[wave, 1]))
    return speed.reshape(columns.shape[2:])
