"""The steps of the adaptive method, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavelens import _checks
from wavelens.pde.adaptive import catalogue, choice
from wavelens.pde.adaptive.atoms import FEWEST_FRAMES
from wavelens.pde.adaptive.catalogue import Model
from wavelens.pde.adaptive.estimate import Scales, estimate
from wavelens.pde.adaptive.exact import exact_fit
from wavelens.pde.adaptive.grams import Grams, Smoothing
from wavelens.pde.adaptive.kernels import SHORTEST_REACH, kernel_width
from wavelens.pde.adaptive.output import Canvas
from wavelens.pde.adaptive.pooling import level_for
from wavelens.pde.adaptive.repair import Repair
from wavelens.pde.adaptive.rows import HarmonicRows, MovieRows, Rows, Source, Stack
from wavelens.pde.maps import Maps, Reason
from wavelens.pde.selection import Interval, Selection, centre_frequency, interior
from wavelens.pde.terms import Term, parse_term
from wavelens.pde.wavefield import Wavefield

Reals = NDArray[np.float64]

_PILOT_RATIO = 30  # of ∇⁴u's energy to its noise, so that every equation gets a fair hearing
_FINAL_RATIO = 20  # the same, for the chosen equation's highest derivative
_HALO = 12  # pixels around a box of interest that the kernels may use


@dataclass(frozen=True)
class Options:
    terms: Sequence[str] | None = None
    extra_terms: Sequence[str] | None = None
    equation: str | None = None
    anisotropic: bool = False
    wavenumbers: Interval | None = None


def identify_adaptive(field: Wavefield, selection: Selection, options: Options) -> Maps:
    terms, named = catalogue.dictionary_for(field, options.anisotropic, options.terms, options.extra_terms)
    models = catalogue.models_for(terms, named, options.equation)
    wavenumbers = _checked_wavenumbers(options.wavenumbers, field)
    # Unknown values are NaN throughout, and are given their reasons at the end.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        rows, box = open_rows(field, selection)
        canvas, u = Canvas(field, selection, box, terms, rows.dt), field.u[(selection.frames, *box)]
        plain = (
            field.frequency is None
            and wavenumbers is None
            and selection.band is None
            and selection.trusted.all()
        )
        if plain and (exact := exact_fit(u, models, field.space, field.steps)):
            model, found, moving = exact
            canvas.paint(model, found, moving, moving, [0.5] * len(box))
            canvas.extend(interior(moving.shape, [1] * len(box)), (1,) * len(box))
            frequency = centre_frequency(u, np.flatnonzero(moving), field.dt)
            return canvas.finish(frequency, parameters={"exact_differences": True})
        if not len(rows):
            return canvas.finish()
        return _fit(field, rows, models, terms, canvas, ~selection.trusted[box], wavenumbers)


def open_rows(field: Wavefield, selection: Selection) -> tuple[Rows, tuple[slice, ...]]:
    """The rows of the selected part of a field, and the box that they cover."""
    box = selection.box([_HALO] * len(field.space))
    u = field.u[(selection.frames, *box)]
    needed = [FEWEST_FRAMES if field.frequency is None else 1] + [2 * SHORTEST_REACH + 1] * len(box)
    for axis, size, least in zip(field.axes, u.shape, needed, strict=True):
        if size < least:
            raise ValueError(f"too few samples along {axis}: method='adaptive' needs {least}, got {size}")
    if field.frequency is not None:
        return HarmonicRows(u, field.frequency, selection.band), box
    return MovieRows(u, field.dt, selection.trusted[box], selection.band), box


def _fit(
    field: Wavefield,
    rows: Rows,
    models: Sequence[Model],
    terms: Sequence[Term],
    canvas: Canvas,
    hidden: NDArray[np.bool_],
    wavenumbers: Interval | None,
) -> Maps:
    """A pilot with every term and a few rows chooses the equations. All the rows then fit them."""
    gauges = [parse_term(name, field.space) for name in ("u", "u_t", "u_tt", "laplacian(u)")]
    pilot_terms = list(dict.fromkeys([*gauges, *(term for model in models for term in model.terms)]))
    pilot = rows.stack(_sources(pilot_terms), pilot=True)
    repair = Repair(pilot, rows.still | hidden, field.steps, wavenumbers)
    canvas.blank(repair.blank, rows.still)
    smoothing = Smoothing(repair(pilot), field.space, field.steps)
    reaches = smoothing.reaches(max(term.space_order for term in pilot_terms), _PILOT_RATIO)

    # Neighbouring Gram matrices are nearly alike, so on a large scan some of them suffice to choose.
    thinning = 2 if hidden.size > 4000 and hidden.ndim > 1 else 1
    grams = Grams.of(pilot, pilot_terms, field.steps, reaches, cross=False, thinning=thinning)
    level = max(level_for(2.5 * kernel_width(max(reaches))), 3) - (thinning - 1)
    chosen = choice.choose(grams, models, gauges[1], level)
    too_short = smoothing.too_short()
    if chosen is None:
        canvas.refuse(too_short, Reason.TOO_SHORT)
        return canvas.finish()
    gauged = _Gauges.of(grams, gauges, level, field.steps)
    del pilot, grams

    models = [_with_damping(model, terms) for model in chosen.models]
    final_terms = list(dict.fromkeys(term for model in models for term in model.terms))
    reaches = smoothing.reaches(max(term.space_order for term in final_terms), _FINAL_RATIO)
    stack = repair(rows.stack(_sources(final_terms), pilot=False))
    final = Grams.of(stack, final_terms, field.steps, reaches, cross=True)
    scales = Scales(tuple(map(kernel_width, reaches)), gauged.wavenumber, rows.diversity)
    expand = np.ix_(*(np.arange(size) // thinning for size in hidden.shape))
    for label, model in enumerate(models):
        own = final if len(models) == 1 else final.weighted(chosen.labels[expand] == label)
        reached = choice.reached(own, model.lead, level_for(2.5 * scales.kernel) + 1, 1.5)
        canvas.paint(model, estimate(own, model, scales, field.steps), own.valid, reached, scales.kernels)
    canvas.refuse(too_short | gauged.too_short[expand], Reason.TOO_SHORT)
    canvas.extend(final.valid, reaches)
    parameters = {"kernel_reach": list(reaches), "rows": len(rows), "group_to_phase": gauged.group_to_phase}
    # A plate's speed can be given at any frequency, but a wave's holds at the one that it was fitted to.
    omega = _centre_omega(stack, final.valid) if models[0].family == "wave" else rows.centroid
    return canvas.finish(omega / (2 * np.pi * rows.dt), chosen.alternatives, parameters)


@dataclass(frozen=True)
class _Gauges:
    """What the waves are like, whatever their equation. The wavenumber is per step of the first axis."""

    wavenumber: float
    too_short: NDArray[np.bool_]
    group_to_phase: float | None

    @classmethod
    def of(cls, grams: Grams, gauges: Sequence[Term], level: int, steps: tuple[float, ...]) -> "_Gauges":
        u, u_t, u_tt, laplacian = gauges
        inside = choice.reached(grams, u_t, level)
        pooled = grams.balanced(u_t, level - 1).pooled(level)
        energy = {term: np.maximum(np.subtract(*pooled.energy(term)), 1e-300) for term in gauges}
        # The Laplacian is in units of the first axis's step, and the coarsest axis limits the wavelength.
        wavenumber = (energy[laplacian] / energy[u]) ** 0.25
        ratio = None
        if biharmonic := next(
            (t for t in grams.terms if t == parse_term("biharmonic(u)", "zyx"[-len(steps) :])), None
        ):
            tension, bending = pooled.fit([u_tt, laplacian, biharmonic]).coefficients
            share = (bending * wavenumber**2 / (bending * wavenumber**2 - tension))[
                inside & np.isfinite(bending)
            ]
            ratio = 1 + float(np.median(share)) if share.size else None
        return cls(
            float(np.clip(np.median(wavenumber[inside]), 1e-3, np.pi)),
            inside & (wavenumber * max(steps) / steps[0] > 1.6),
            ratio,
        )


def _centre_omega(stack: Stack, valid: NDArray[np.bool_]) -> float:
    """The frequency at which u_tt = −ω²u fits best, in rad/sample."""
    pixels = np.flatnonzero(valid)
    u, u_tt = (
        stack.of(("identity", n)).reshape(len(stack.images), -1)[:, pixels[:: len(pixels) // 499 + 1]]
        for n in (0, 2)
    )
    own, shared = np.einsum("rp,rp->p", u_tt, u_tt), -np.einsum("rp,rp->p", u, u_tt)
    weights = 1 / (own + 0.1 * own.sum() / max(len(own), 1) + 1e-300)
    return float(np.sqrt(weights @ own / (weights @ shared))) if weights @ shared > 0 else np.nan


def _sources(terms: Sequence[Term]) -> list[Source]:
    return sorted({term.source for term in terms})


def _with_damping(model: Model, terms: Sequence[Term]) -> Model:
    """Light damping hardly changes the misfit, yet a whole scan can measure it."""
    damping = tuple(term for term in terms if term.name == "u_t")
    damped = any(term.time_order == 1 for term in model.terms)
    if model.lead.time_order < 2 or model.family == "other" or damped or not damping:
        return model
    return replace(model, groups=(*model.groups, damping), optional=(*model.optional, damping))


def _checked_wavenumbers(wavenumbers: Any, field: Wavefield) -> Interval | None:
    if wavenumbers is None:
        return None
    low, high = _checks.interval("wavenumbers", wavenumbers, "rad/m")
    limit = np.pi / 2 / max(field.steps)
    if not 0 <= low < limit:
        raise ValueError(
            f"wavenumbers={wavenumbers} must begin between 0 and {limit:g} rad/m, four samples a wavelength"
        )
    return low, min(high, limit)
