"""The free-field model p = Gq, with G = jωρ·exp(−jkr)/(4πr) and q in m³/s."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavelens import _checks, _core
from wavelens._arrays import Complexes, Reals

SOUND_SPEED = 343.0
DENSITY = 1.2


@dataclass(frozen=True)
class Propagator:
    """G from N sources to M receivers at F frequencies. The core rebuilds it whenever it is needed,
    which is faster than fetching it from memory."""

    receivers: Reals
    sources: Reals
    wavenumbers: Reals
    impedance: float  # ρc

    @classmethod
    def of(
        cls, receivers: Reals, sources: Reals, frequency: ArrayLike, sound_speed: float, density: float
    ) -> "Propagator":
        sound_speed = _checks.positive("sound_speed", sound_speed, "m/s")
        impedance = sound_speed * _checks.positive("density", density, "kg/m³")
        return cls(
            receivers.reshape(-1, 3), sources, 2 * np.pi / sound_speed * np.ravel(frequency), impedance
        )

    def __getitem__(self, frequencies: slice | NDArray[Any]) -> "Propagator":
        return replace(self, wavenumbers=self.wavenumbers[frequencies])

    @property
    def arguments(self) -> tuple[Reals, Reals, Reals, float]:
        """What each function of the core begins with."""
        return self.receivers, self.sources, self.wavenumbers, self.impedance

    def matrix(self, normals: Reals | None = None) -> Complexes:
        """G as (F, M, N), or with `normals` (M, 3) its derivative along them."""
        return _core.kernels.green(*self.arguments, normals, _core.get_threads())

    def radiate(self, strengths: Complexes) -> Complexes:
        """Gq, from (F, N) to (F, M)."""
        return _core.kernels.radiate(*self.arguments, strengths, False, _core.get_threads())[..., 0]

    def pressure_and_gradient(self, strengths: Complexes) -> tuple[Complexes, Complexes]:
        """Gq as (F, M), and its gradient as (F, M, 3)."""
        field = _core.kernels.radiate(*self.arguments, strengths, True, _core.get_threads())
        return field[..., 0], field[..., 1:]

    def pressure_and_velocity(self, strengths: Complexes) -> tuple[Complexes, Complexes]:
        """Gq as (F, M), and the particle velocity −∇p/(jωρ) as (F, M, 3)."""
        pressure, gradient = self.pressure_and_gradient(strengths)
        return pressure, gradient * (1j / (self.wavenumbers * self.impedance))[:, None, None]

    @property
    def reversed(self) -> "Propagator":
        """Gᵀ, which by reciprocity is G with the two ends swapped."""
        return replace(self, receivers=self.sources, sources=self.receivers)

    def back_propagate(self, pressure: Complexes) -> Complexes:
        """Gᴴp, from (F, M) to (F, N)."""
        return self.reversed.radiate(pressure.conj()).conj()

    def svd(self, precise: bool = False) -> tuple[Reals, Complexes]:
        """Singular values (F, K), largest first, and the left singular vectors as rows (F, K, M).

        Values below 1e-8 of the largest are lost unless `precise` is set.
        """
        return _core.kernels.svd(*self.arguments, precise, _core.get_threads())


def green_matrix(
    receivers: ArrayLike,
    sources: ArrayLike,
    frequency: ArrayLike,
    *,
    normal: ArrayLike | None = None,
    sound_speed: float = SOUND_SPEED,
    density: float = DENSITY,
) -> Complexes:
    """G = jωρ·exp(−jkr)/(4πr): the pressure at each receiver from a unit volume velocity at each source.

    Args:
        receivers, sources: (M, 3) and (N, 3), in metres.
        frequency: A number or (F,), in Hz.
        normal: A unit vector (3,), or one for each receiver. The result is then ∂G/∂n at the receivers.

    Returns:
        (M, N) or (F, M, N), in Pa·s/m³.

    Example:
        >>> round(abs(green_matrix([[0, 0, 1]], [[0, 0, 0]], 1000).item()))
        600
    """
    frequencies = _checks.positives("frequency", frequency, "Hz")
    origins = _checks.points("sources", sources).reshape(-1, 3)
    G = Propagator.of(_checks.points("receivers", receivers), origins, frequencies, sound_speed, density)
    normals = None if normal is None else np.broadcast_to(_checks.points("normal", normal), G.receivers.shape)
    shared = set(map(tuple, G.receivers.tolist())).intersection(map(tuple, origins.tolist()))
    if shared:
        raise ValueError(f"a receiver and a source are both at {shared.pop()}, where G is infinite")
    matrix = G.matrix(normals)
    return matrix.reshape(*frequencies.shape, *matrix.shape[1:])
