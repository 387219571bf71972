"""PySINDy's libraries and its default optimiser."""

import numpy as np
import pysindy as ps


def equation(field, weak, order, threshold):
    """The terms that make up u_t (`order` 1) or u_tt (2), with their coefficients."""
    u, time = np.moveaxis(field.u, 0, -1)[..., None], field.dt * np.arange(len(field.u))
    axes = list(field.coordinates.values())
    options = {"function_library": ps.PolynomialLibrary(1, include_bias=False), "derivative_order": 2}
    if weak:
        np.random.seed(0)  # noqa: NPY002  # it draws its domains from the global generator
        grid = np.stack(np.meshgrid(*axes, time, indexing="ij"), -1)
        library = ps.WeakPDELibrary(
            spatiotemporal_grid=grid, H_xt=[np.ptp(a) / 8 for a in (*axes, time)], **options
        )
        rate = library.convert_u_dot_integral(np.gradient(u, field.dt, axis=-2) if order == 2 else u)
        columns = np.asarray(library.fit_transform(u))
    else:
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), -1) if len(axes) > 1 else axes[0]
        library = ps.PDELibrary(spatial_grid=grid, diff_kwargs={"is_uniform": True}, **options)
        inner = (slice(1, -1),) * field.u.ndim  # one-sided differences would spoil the fit
        rate = np.asarray(ps.FiniteDifference(d=order, axis=-2, is_uniform=True)(u, time))[inner]
        columns = np.asarray(library.fit_transform(u))[inner]
    fit = ps.STLSQ(threshold, alpha=1e-12).fit(columns.reshape(-1, columns.shape[-1]), rate.reshape(-1, 1))
    return {name: c for name, c in zip(library.get_feature_names(["u"]), fit.coef_[0], strict=True) if c}
