"""Fits one equation's coefficients, pooling each as far as its noise demands and not across edges."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wavelens.pde.adaptive.catalogue import Model, required_sign
from wavelens.pde.adaptive.grams import Fit, Grams
from wavelens.pde.adaptive.pooling import level_for, local_mean, pool, pool_width
from wavelens.pde.equations import FAMILIES, role_of
from wavelens.pde.terms import Term

Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]

_PRECISION = 0.006  # of the first group's coefficients, beyond which pooling only blurs
_MINOR_PRECISION = 0.02  # of the others
_DISAGREEMENT = 4.0  # mean squared standard errors between two windows that mark an edge
_CLEAN_FIT = 1e-4  # a misfit too small to ripple a map
_COARSE = 0.015  # a relative error
_SIGNIFICANT = 3.0
_KERNEL_ERROR = 5e-4
_GEOMETRIC_TO_MEAN = 3.56  # of the squares of normal values
_FAINTEST = 0.002  # a term's size, relative to the leading one, below which it is not claimed


@dataclass(frozen=True)
class Estimate:
    """Maps in grid units. The first three have one for each of `terms`, which follow the leading term."""

    terms: list[Term]
    coefficients: Reals
    errors: Reals
    widths: Reals  # the pooling window's standard deviation, in pixels
    sizes: Reals  # each term's norm over the leading term's
    misfit: Reals  # the share of the leading term's energy that neither the equation nor noise explains


@dataclass(frozen=True)
class Scales:
    """The kernels' widths in pixels, the waves' wavenumber in rad/pixel, and `Rows.diversity`."""

    kernels: tuple[float, ...]
    wavenumber: float
    diversity: float

    @property
    def kernel(self) -> float:
        return max(self.kernels)


def estimate(grams: Grams, model: Model, scales: Scales, steps: tuple[float, ...]) -> Estimate:
    """The model's coefficients, with its optional terms set to zero where the data show none."""
    found = _fit_adaptively(grams, model, scales)
    if model.family == "advection-diffusion":
        _remove_false_diffusion(found, grams.valid, scales, steps)
    smear = (
        scales.kernel**2 * scales.wavenumber * _relative_slope(found.coefficients[0], grams.valid)
        if model.optional and required_sign(found.terms[0])
        else 0
    )
    for group in model.optional:
        chosen = [found.terms.index(term) for term in group]
        absent = _absent(
            found, chosen, grams.valid, smear, role_of(group[0]) in FAMILIES.get(model.family, [()])[0]
        )
        found.coefficients[chosen] = np.where(absent, 0, found.coefficients[chosen])
        # Damping is a quarter period out of step with the other terms, so dropping it changes none.
        if group in model.groups and group[0].time_order != 1 and (absent & grams.valid).any():
            groups, optional = (
                tuple(g for g in model.groups if g != group),
                model.optional[model.optional.index(group) + 1 :],
            )
            optional = tuple(
                g
                for g in optional
                if not set(g) <= set(group)
                and (g not in groups or any(t.space_order for h in groups if h != g for t in h))
            )
            simpler = estimate(grams, replace(model, groups=groups, optional=optional), scales, steps)
            for i, term in enumerate(simpler.terms):
                for name in ("coefficients", "errors", "widths"):
                    np.copyto(
                        getattr(found, name)[found.terms.index(term)], getattr(simpler, name)[i], where=absent
                    )
    return found


def _fit_adaptively(grams: Grams, model: Model, scales: Scales) -> Estimate:
    """Widen the window level by level, for as long as the estimate stays within the narrower ones' errors."""
    terms, shape = model.terms[1:], grams.valid.shape
    # With few frequencies, interference between waves does not average out, and ripples the map.
    oscillates = model.lead.time_order == 2
    few = scales.diversity < 6 and oscillates
    kernel_level, most = level_for(scales.kernel), max(level_for(max(shape) / 8), 2)
    wave_level = min(level_for(2.5 / scales.wavenumber), most)
    broad = max(level_for(2 * scales.kernel), wave_level if few else 2)
    narrowest, widest = (
        max(wave_level - 2, 1) if few else int(scales.diversity < 4 * len(terms)),
        max(min(max(kernel_level + 3, (wave_level + 1) * oscillates), most), broad),
    )

    grams = grams.balanced(model.terms[1], broad)
    smooth = grams.pooled(broad)
    energies = np.array(
        [np.maximum(signal - noise, signal / 4) for signal, noise in map(smooth.energy, model.terms)]
    )
    sizes, overall = np.sqrt(energies[1:] / energies[0]), smooth.fit(model.terms, judge=grams)
    excess = pool(np.nan_to_num(overall.residual - overall.noise)[np.newaxis], broad)[0]
    misfit = np.maximum(excess, 0) / energies[0]
    imperfect = (
        misfit > _CLEAN_FIT + 0.2 * pool(np.nan_to_num(overall.noise)[np.newaxis], broad)[0] / energies[0]
    )
    rippled = oscillates and scales.diversity < 20 and imperfect[grams.valid].sum() > grams.valid.sum() / 2
    precision = np.array(
        [_PRECISION if term in model.groups[0] else _MINOR_PRECISION for term in terms]
    ).reshape(-1, *[1] * len(shape))

    best, errors, widths = np.full((3, len(terms), *shape), np.nan)
    growing, ripple = np.ones(best.shape, bool), np.full(best.shape, np.inf)
    narrower: list[tuple[int, Reals, Reals]] = []
    pooled, previous = grams, 0
    for level in range(narrowest, widest + 1):
        pooled, previous = (
            smooth if level == broad else pooled.pooled(level, previous) if level else grams,
            level,
        )
        fit = pooled.fit(model.terms)
        values, error = fit.coefficients, _noise_errors(fit, grams.valid, max(level, kernel_level))
        spread = error  # what more pooling would reduce
        if rippled:
            # Pooling past a wavelength is worth it only against ripples that are coarse and still fading.
            before, ripple = ripple, np.fmin(ripple, _ripple(fit, grams.valid, max(level, wave_level)))
            error = np.fmax(error, ripple)
            fading = (ripple * sizes > 2 * _COARSE) & (ripple < 0.8 * before)
            spread = np.where((level < wave_level) | fading, error, spread)
        for finer, finer_values, finer_error in narrower[-2:]:
            # An edge moves a whole neighbourhood, where an outlier moves one pixel.
            disagreement = np.minimum(((values - finer_values) / finer_error) ** 2, 16 * _DISAGREEMENT)
            # Ripples and coarse noise have heavy tails, and a false edge in them would cost the most.
            coarse = finer_error * sizes > _COARSE * (1 if rippled and finer < wave_level else 2)
            limit = _DISAGREEMENT * np.where(coarse, 4, 2 if rippled else 1)
            growing &= ~(local_mean(disagreement, max(finer, kernel_level) + 1) > limit)
        for target, source in ((best, values), (errors, error), (widths, pool_width(level))):
            np.copyto(target, source, where=growing & np.isfinite(error))
        growing &= ~(spread < np.maximum(precision * abs(values), 0.15 * _FAINTEST / sizes))
        if not (growing & grams.valid).any():
            break
        narrower.append((level, values, error))

    # Noise is not the only error. Blurring shows as curvature, and a misfit leaves a bias.
    bounded = np.clip(best, -3 / sizes, 3 / sizes)
    blur = local_mean(np.minimum((bounded - local_mean(bounded, broad)) ** 2, 0.04 / sizes**2), broad + 1)
    reported = np.sqrt(errors**2 + 0.4 * np.maximum(blur - errors**2 / 2, 0) + (0.01 * misfit + _KERNEL_ERROR**2) / sizes**2)
    return Estimate(terms, best, reported, widths, sizes, misfit)


def _ripple(fit: Fit, valid: Flags, level: int) -> Reals:
    """The size of a map's fine structure, by a geometric mean, which a few edges do not raise."""
    values = np.where(valid, fit.coefficients, np.nan)
    squares = (values - local_mean(values, level + 1)) ** 2 / fit.sensitivity
    logs = local_mean(np.log(squares), level + 2)
    # A large defect is fine structure too, so no place counts as much rougher than the scan as a whole.
    typical = np.array(
        [np.median(each[np.isfinite(each)][::7]) if np.isfinite(each).any() else 0 for each in logs]
    )
    logs = np.minimum(logs, typical.reshape(-1, *[1] * valid.ndim) + 1.5)
    return np.sqrt(_GEOMETRIC_TO_MEAN * fit.sensitivity * np.exp(logs))


def _noise_errors(fit: Fit, valid: Flags, level: int) -> Reals:
    """One draw of the noise's effect at each pixel, averaged over many windows, measures its variance."""
    shape = valid.shape
    expected = np.where(valid, fit.sensitivity * fit.noise, np.nan)
    averaging = level + (2 if len(shape) > 1 else 3)
    variance = expected * local_mean(np.where(expected == 0, 0, fit.wobble**2 / expected), averaging)
    # A variance from few windows is itself uncertain, as in Student's t.
    windows = np.prod(
        [max(min(size / (2.5 * pool_width(level)), 2.0 ** (averaging - level)), 1) for size in shape]
    )
    return np.sqrt(variance) * (1 + 1.5 / windows)


def _gradient(values: Reals, valid: Flags, axis: int) -> Reals:
    return np.nan_to_num(np.gradient(local_mean(np.where(valid, [values], np.nan), 2)[0], axis=axis))


def _relative_slope(values: Reals, valid: Flags) -> Reals:
    smooth = np.log(abs(local_mean(np.where(valid, [values], np.nan), 2)[0]))
    return np.nan_to_num(np.sqrt(sum(np.gradient(smooth, axis=axis) ** 2 for axis in range(valid.ndim))))


def _remove_false_diffusion(found: Estimate, valid: Flags, scales: Scales, steps: tuple[float, ...]) -> None:
    """A kernel of width σ turns v·u_x into v·u_x + σ²·v_x·u_xx, which would pass for diffusion."""
    diffusion = [
        i for i, term in enumerate(found.terms) if role_of(term) == "laplacian" and required_sign(term)
    ]
    for term, speed in zip(found.terms, found.coefficients, strict=True):
        if role_of(term) == "gradient":
            axis = term.parts[0][1].index(1)
            for i in diffusion:
                share = sum(weight for weight, orders in found.terms[i].weighted_parts(steps) if orders[axis])
                if share:
                    parts = len(found.terms[i].parts)
                    found.coefficients[i] -= (
                        scales.kernels[axis] ** 2 * _gradient(speed, valid, axis) / (share * parts)
                    )


def _absent(found: Estimate, chosen: list[int], valid: Flags, smear: Reals | float, essential: bool) -> Flags:
    """Where an optional group of terms is not part of the equation.

    A kernel that straddles a change of material leaves a residual of the relative size `smear`, which
    looks like damping. An `essential` term names the family, and stays wherever the data are silent.
    """
    floor = np.hypot(_FAINTEST, 1.5 * smear) / found.sizes[chosen]
    signs = np.array([required_sign(found.terms[i]) for i in chosen]).reshape(-1, *[1] * valid.ndim)
    values = np.where(signs, signs * found.coefficients[chosen], abs(found.coefficients[chosen]))
    doubt = _SIGNIFICANT * found.errors[chosen] + floor
    clear = (values > doubt).any(0) & valid
    opposed = (values < -doubt).any(0) & valid
    if not clear.any() and essential:
        return np.zeros_like(valid)
    if not essential and clear.sum() < 0.04 * valid.sum() + 1.5 * opposed.sum():
        return np.ones_like(valid)
    # A pixel too faint to tell keeps a term that the rest of the field has.
    typical = np.median(values[:, clear], 1).reshape(signs.shape)
    if essential or clear.sum() > ((values + doubt < typical).all(0) & valid & ~clear).sum():
        clear |= (((values > 0) | essential) & (values + doubt > typical)).any(0)
    return ~clear
