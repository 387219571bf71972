"""PyProximal, in single precision, with the arguments of the solvers in baselines.nah."""

import numpy as np
import pylops
import pyproximal
from pyproximal.optimization.primal import ProximalGradient
from pyproximal.optimization.primaldual import PrimalDual

from baselines import nah


def _unit_operator(G):
    largest = float(np.sqrt(np.linalg.eigvalsh(G @ G.conj().T)[-1]))
    operator = pylops.MatrixMult(G / largest, dtype=G.dtype)
    operator.explicit = False  # or the misfit would form GᴴG, which no step needs
    return operator, largest


def fista(G, p, weight, iterations, watch=None):
    operator, largest = _unit_operator(G)
    return ProximalGradient(
        pyproximal.L2(Op=operator, b=p / largest),
        pyproximal.L1(weight / 2 / largest**2),
        np.zeros(G.shape[1], G.dtype),
        tau=1.0,
        niter=iterations,
        acceleration="fista",
        callback=watch,
    )


def primal_dual(G, p, weight, shape, order, iterations, watch=None, tau=0.95):
    """By default with equal primal and dual steps, as in its tutorials."""
    operator, largest = _unit_operator(G)
    layout, balance = nah.differences(np.zeros(shape), order).shape, (8, 32)[order - 1] ** -0.5
    differences = pylops.FunctionOperator(
        lambda q: balance * nah.differences(q.reshape(shape), order).ravel(),
        lambda w: balance * nah.differences_adjoint(w.reshape(layout), order).ravel(),
        int(np.prod(layout)),
        G.shape[1],
        dtype=G.dtype,
    )
    terms = [pyproximal.L2(b=p / largest), pyproximal.L21(2, weight / 2 / largest**2 / balance)]
    return PrimalDual(
        pyproximal.L2(sigma=0.0),
        pyproximal.VStack(terms, nn=[len(p), differences.shape[0]]),
        pylops.VStack([operator, differences]),
        np.zeros(G.shape[1], G.dtype),
        tau=tau,
        mu=0.9 / tau,
        niter=iterations,
        callback=watch,
    ).reshape(shape)
