"""scikit-learn on the published dictionary, and the three baselines of Liu et al.'s Table IV.

Those take the pooled dictionary (rows, terms) and return the indices of the terms that they find.
"""

from itertools import combinations

import numpy as np
from sklearn.linear_model import ARDRegression, Lasso, OrthogonalMatchingPursuit
from sklearn.model_selection import cross_val_score

from baselines import pde

_TERM_COST = 1e-7  # in relative squared error


def lasso_for_each_pixel(grams, signs):
    """On the square root of each Gram matrix, which gives the same weights sooner than all the rows."""
    values, vectors = np.linalg.eigh(pde.lasso_matrix(grams, 0 * signs)[0])
    roots = np.sqrt(np.maximum(values, 0))[..., None] * vectors.mT
    target = np.r_[0 * signs, 1]
    model = Lasso(pde.PENALTY / 2 / len(target), fit_intercept=False, max_iter=3000, tol=1e-9)
    return np.array([model.fit(np.vstack([root, signs]), target).coef_ for root in roots])


def exhaustive(dictionary):
    unit = _unit(dictionary)

    def cost(terms):
        misfit = np.linalg.lstsq(unit[:, terms[1:]], unit[:, terms[0]])[1].sum()
        return misfit + _TERM_COST * len(terms)

    count = unit.shape[1]
    return set(min((c for size in range(2, count + 1) for c in combinations(range(count), size)), key=cost))


def sparse_bayesian(dictionary):
    def fit(others, target):
        return ARDRegression(fit_intercept=False).fit(others, target).coef_

    return _best_over_assumed_terms(dictionary, fit)


def cross_validated(dictionary):
    def fit(others, target):
        models = [
            OrthogonalMatchingPursuit(n_nonzero_coefs=n, fit_intercept=False)
            for n in range(1, others.shape[1] + 1)
        ]
        scores = [cross_val_score(m, others, target, scoring="neg_mean_squared_error").mean() for m in models]
        best = np.argmin(_TERM_COST * np.arange(len(models)) - np.array(scores))
        return models[best].fit(others, target).coef_

    return _best_over_assumed_terms(dictionary, fit)


def _best_over_assumed_terms(dictionary, fit):
    unit, found = _unit(dictionary) * np.sqrt(len(dictionary)), []
    for assumed in range(unit.shape[1]):
        others = np.delete(unit, assumed, 1)
        weights = fit(others, unit[:, assumed])
        weights[abs(weights) < 1e-4 * abs(weights).max()] = 0
        terms = np.flatnonzero(np.insert(weights, assumed, 1))
        found.append(
            (np.mean((others @ weights - unit[:, assumed]) ** 2) + _TERM_COST * len(terms), set(terms))
        )
    return min(found, key=lambda each: each[0])[1]


def _unit(dictionary):
    return np.asfortranarray(dictionary / np.linalg.norm(dictionary, axis=0))
