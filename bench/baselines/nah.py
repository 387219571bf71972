"""The Green's matrix and the classical solvers. All minimise ‖Gq − p‖² + λR(q)."""

import numpy as np
from scipy.spatial.distance import cdist


def green(receivers, sources, frequency, sound_speed=343.0, density=1.2):
    omega, r = 2 * np.pi * frequency, cdist(receivers, sources)
    return 1j * omega * density * np.exp(-1j * omega / sound_speed * r) / (4 * np.pi * r)


def least_norm(G, p, weight, truncate=False):
    U, s, Vh = np.linalg.svd(G, full_matrices=False)
    gains = (s**2 > weight) / s if truncate else s / (s**2 + weight)
    return Vh.conj().T @ (gains * (U.conj().T @ p))


def shrink(q, amount):
    size = np.maximum(abs(q), amount)
    return q * (1 - amount / size)


def fista(G, p, weight, iterations):
    """With adaptive restarts. Works in the precision of G."""
    step, adjoint = 1 / float(np.linalg.eigvalsh(G @ G.conj().T)[-1]), np.ascontiguousarray(G.conj().T)
    q = ahead = np.zeros(G.shape[1], G.dtype)
    t = 1.0
    for _ in range(iterations):
        new = shrink(ahead - step * (adjoint @ (G @ ahead - p)), step * weight / 2)
        if np.vdot(new - ahead, new - q).real < 0:
            t = 1.0
        t, last_t = (1 + (1 + 4 * t * t) ** 0.5) / 2, t
        q, ahead = new, new + (last_t - 1) / t * (new - q)
    return q


def differences(image, order):
    """(Dx q, Dy q), with zeros outside the grid."""
    q = np.zeros((image.shape[0] + 2, image.shape[1] + 2), image.dtype)
    q[1:-1, 1:-1] = image
    if order == 1:
        return np.array([q[:-1, 1:] - q[:-1, :-1], q[1:, :-1] - q[:-1, :-1]])
    return np.array([q[1:-1, 2:] + q[1:-1, :-2], q[2:, 1:-1] + q[:-2, 1:-1]]) - 2 * image


def differences_adjoint(w, order):
    if order == 1:
        return w[0, 1:, :-1] - w[0, 1:, 1:] + w[1, :-1, 1:] - w[1, 1:, 1:]
    image = -2 * (w[0] + w[1])
    image[:, 1:] += w[0, :, :-1]
    image[:, :-1] += w[0, :, 1:]
    image[1:] += w[1, :-1]
    image[:-1] += w[1, 1:]
    return image


def condat_vu(G, p, weight, shape, order, sparsity, iterations):
    """R(q) = Σ‖(Dx q, Dy q)‖₂ + sparsity·‖q‖₁. Works in the precision of G."""
    lipschitz, adjoint = float(np.linalg.eigvalsh(G @ G.conj().T)[-1]), np.ascontiguousarray(G.conj().T)
    tau, sigma, radius = 0.99 / (0.6 * lipschitz), 0.1 * lipschitz / (8, 32)[order - 1], weight / 2
    q = np.zeros(shape, G.dtype)
    w = differences(q, order)
    for _ in range(iterations):
        new = q - tau * ((adjoint @ (G @ q.ravel() - p)).reshape(shape) + differences_adjoint(w, order))
        if sparsity:
            new = shrink(new, tau * sparsity * radius)
        w += sigma * differences(2 * new - q, order)
        w *= radius / np.maximum(np.sqrt((w.real**2 + w.imag**2).sum(0)), radius)
        q = new
    return q


def objective(G, p, weight, q, order, sparsity):
    variation = np.linalg.norm(differences(q, order), axis=0).sum() if order else 0
    return np.linalg.norm(G @ q.ravel() - p) ** 2 + weight * (variation + sparsity * abs(q).sum())
