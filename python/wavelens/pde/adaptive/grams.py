"""Gram matrices of smoothed terms and of their noise, and the choice of the smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wavelens import _core
from wavelens.pde import dictionary
from wavelens.pde.adaptive.kernels import SHORTEST_REACH, ghost_kernels, spatial_kernels
from wavelens.pde.adaptive.pooling import pool
from wavelens.pde.adaptive.rows import Stack
from wavelens.pde.selection import interior
from wavelens.pde.terms import Term, parse_term

Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]
Reaches = tuple[int, ...]


def pair_table(terms: int) -> NDArray[np.intp]:
    """Which plane of a Gram array holds each product."""
    high, low = np.maximum.outer(*[np.arange(terms)] * 2), np.minimum.outer(*[np.arange(terms)] * 2)
    return high * (high + 1) // 2 + low


@dataclass(frozen=True)
class Fit:
    """See cpp/pde/regression.hpp. The first three have a map for each term but the leading one."""

    coefficients: Reals
    sensitivity: Reals
    wobble: Reals
    residual: Reals
    noise: Reals


@dataclass(frozen=True)
class Grams:
    """Products of columns, as `planes` (n, z, y, x) that are zero outside `valid`.

    `tables` (2 or 3, terms, terms) names the plane of term·term, ghost·ghost and term·ghost.
    """

    terms: Sequence[Term]
    planes: Reals
    tables: NDArray[np.intp]
    valid: Flags

    @classmethod
    def of(
        cls,
        stack: Stack,
        terms: Sequence[Term],
        steps: tuple[float, ...],
        reaches: Reaches,
        *,
        cross: bool,
        thinning: int = 1,
    ) -> Self:
        """With `thinning`, only every so many pixels along each axis are kept."""
        shape, count = stack.images.shape[2:], len(terms)
        picks = np.eye(len(stack.sources))
        in_time = {source: ("identity", pick) for source, pick in zip(stack.sources, picks, strict=True)}
        sets = [[spatial_kernels(r) for r in reaches], [ghost_kernels(r) for r in reaches]]
        kept = (slice(None, None, thinning),) * len(shape)

        def gram(in_space: Sequence[Sequence[dictionary.Kernels]]) -> Reals:
            planes = dictionary.separable_gram(
                stack.images.reshape(-1, *shape), terms, steps, in_time, in_space, len(picks)
            )
            return planes.reshape(-1, *shape)[(slice(None), *kept)]

        pairs = pair_table(2 * count)
        own = pairs[:count, :count]
        if cross:
            planes = np.ascontiguousarray(gram(sets))
            tables = np.stack([own, pairs[count:, count:], pairs[:count, count:]])
            # A ghost kernel leaves the noise multiplied by a checkerboard.
            checkerboard = 1 - 2 * (sum(np.ix_(*map(np.arange, shape))) % 2)
            for plane in tables[2].ravel():
                planes[plane] *= checkerboard
        else:
            planes = np.concatenate([gram(sets[:1]), gram(sets[1:])])
            tables = np.stack([own, own + len(planes) // 2])
        valid = interior(shape, reaches)[kept] & np.isfinite(planes[own.diagonal()].sum(0))
        np.copyto(planes, 0, where=~valid)
        return cls(terms, planes, tables, valid)

    def energy(self, term: Term) -> tuple[Reals, Reals]:
        """A term's energy, and the noise's part in it."""
        i = self.terms.index(term)
        return self.planes[self.tables[0, i, i]], self.planes[self.tables[1, i, i]]

    def weighted(self, weights: Reals | Flags) -> Self:
        return replace(self, planes=self.planes * weights, valid=self.valid & (weights > 0))

    def balanced(self, term: Term, level: int) -> Self:
        """Weighted so that a loud pixel does not outvote its neighbours, nor a noisy one count for much."""
        signal, noise, share = pool(np.stack([*self.energy(term), self.valid]), level)
        size = signal + 30 * noise + 1e-12 * signal.max()
        return self.weighted(np.divide(share, size, out=np.zeros_like(size), where=size > 0))

    def pooled(self, level: int, start: int = 0) -> Self:
        return self if level == start else replace(self, planes=pool(self.planes, level, start))

    def fit(self, terms: Sequence[Term], judge: "Grams | None" = None) -> Fit:
        """Fit terms[0] + Σ aᵢ·terms[i] = 0. The residuals are those on `judge`, by default on these."""
        chosen = np.array([self.terms.index(term) for term in terms])
        planes = self.planes.reshape(len(self.planes), -1)
        local = planes if judge is None else judge.planes.reshape(planes.shape)
        each, whole = _core.kernels.regress(
            planes, local, self.tables[:, chosen[:, np.newaxis], chosen], _core.get_threads()
        )
        return Fit(*each.reshape(3, -1, *self.valid.shape), *whole.reshape(2, *self.valid.shape))


class Smoothing:
    """Chooses kernels: the narrowest under which a derivative stands well above its noise.

    Pooling removes the remaining scatter just as well, and can stop at an edge where a kernel cannot.
    """

    def __init__(self, stack: Stack, space: str, steps: tuple[float, ...]) -> None:
        images = stack.of(("identity", 0))
        self._stack = Stack(images[:: len(images) // 4 + 1, np.newaxis].copy(), [("identity", 0)])
        self._steps = steps
        self._terms = [parse_term(name, space) for name in ("u", "laplacian(u)", "biharmonic(u)")]
        self._tried: dict[Reaches, Reals] = {}

    def reaches(self, order: int, wanted: float) -> Reaches:
        """For a spatial derivative of this order, and the `wanted` ratio of its energy to its noise's."""
        ladder = self._ladder
        ladder = ladder[
            order > 3 and len(ladder) > 1 :
        ]  # the shortest kernel is 1 % off for a fourth derivative
        best, best_ratio = ladder[0], 0.0
        for reaches in ladder:
            # A wide kernel can smooth short waves away while their derivatives still look good.
            ratio = self._ratios(reaches)[[0, 1 + (order > 2)]].min()
            if ratio < 1.3 * best_ratio and best_ratio > 3:  # the kernel has begun to smooth the waves away
                break
            if ratio > 1.3 * best_ratio:
                best, best_ratio = reaches, ratio
            if ratio >= wanted:
                break
        return best

    def too_short(self) -> Flags:
        """Where even the narrowest kernel passes less of the field than it would of white noise."""
        kernels, u = (SHORTEST_REACH,) * len(self._steps), self._terms[0]
        grams = Grams.of(self._stack, [u], self._steps, kernels, cross=False)
        raw = np.where(grams.valid, np.einsum("rs...,rs...->...", self._stack.images, self._stack.images), 0)
        passed, whole = pool(np.stack([grams.energy(u)[0], raw]), 3 if raw.ndim > 1 else 5)
        return passed < 0.4 * whole * np.sum(spatial_kernels(SHORTEST_REACH)[0] ** 2) ** raw.ndim

    @cached_property
    def _ladder(self) -> list[Reaches]:
        """Kernels of growing size, round in metres where the steps allow."""
        shape = self._stack.images.shape[2:]
        longest = [max(size // 6, SHORTEST_REACH) for size in shape]
        sizes = (SHORTEST_REACH + 1) * np.outer(
            1.26 ** np.arange(14), min(self._steps) / np.array(self._steps)
        )
        ladder = np.clip(np.rint(sizes).astype(int) - 1, SHORTEST_REACH, longest)
        return list(dict.fromkeys(map(tuple, ladder.tolist())))

    def _ratios(self, reaches: Reaches) -> Reals:
        if reaches not in self._tried:
            grams = Grams.of(self._stack, self._terms, self._steps, reaches, cross=False, thinning=2)
            energies = pool(grams.planes[grams.tables.diagonal(0, 1, 2).ravel()], 2)[:, grams.valid]
            signal, noise = energies[:3], energies[3:]
            reached = signal[0] > np.maximum(4 * noise[0], 1e-4 * signal[0].max(initial=0))
            ratios = signal[:, reached] / np.maximum(noise[:, reached], 1e-30 * signal[:, reached] + 1e-300)
            self._tried[reaches] = np.median(ratios, 1) if reached.any() else np.zeros(3)
        return self._tried[reaches]
