"""Newton's method with conjugate gradients, for a batch of problems min f(w) + β‖w‖² with f smooth and convex.

It needs only products with the Hessian. The gradient g of the whole certifies an error of at most ‖g‖²/(4β).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from saddlebench import Array, SolverError

from ._trust_region import dot

# The certified distance from the minimiser, as a share of ‖w‖.
PRECISION = 1e-11
# Where rounding stops the solver short of that, the certified error may be this share of f(0).
ACCEPTABLE = 1e-12
ROUNDING = 1e-14
NEWTON_STEPS, CONJUGATE_STEPS, HALVINGS, MULTIPLIER_STEPS = 200, 2000, 60, 100


@dataclass(frozen=True)
class Expansion:
    """f to second order, at one point for each problem."""

    value: Array
    # The size of the terms that make up the value.
    size: Array
    gradient: Array
    times_hessian: Callable[[Array], Array]
    # Roughly the Hessian's diagonal, which evens out the features' units.
    diagonal: Array


Function = Callable[[Array], Expansion]


def minimise(f: Function, start: Array, beta: float, radius: float) -> Array:
    """The minimiser over ‖w‖ ≤ radius. A ball that binds adds a multiplier to β, which is found by Newton's
    method on 1/‖w‖ = 1/radius, within a bracket."""
    penalty = low = np.full(len(start), beta)
    w, at = descend(f, start, penalty)
    if (binds := _length(w) > radius).any():
        high = beta + _length(f(np.zeros_like(w)).gradient) / (2 * radius)
        for _ in range(MULTIPLIER_STEPS):
            excess = np.where(binds, _length(w) / radius - 1, 0.0)
            if not (unsolved := abs(excess) > 10 * PRECISION).any():
                break
            low, high = np.where(excess > 0, penalty, low), np.where(excess < 0, penalty, high)
            give = dot(w, _solve(at, penalty, w * unsolved[:, None], 1e-4 * _length(w)))
            guess = penalty + excess * _ratio(dot(w, w), 2 * give)
            guess = np.where((low < guess) & (guess < high), guess, np.sqrt(low * high))
            penalty = np.where(unsolved, guess, penalty)
            w, at = descend(f, w, penalty)
        w = w * np.where(binds, _ratio(np.full(len(w), radius), _length(w)), 1.0)[:, None]
        at = f(w)
    gradient = at.gradient + 2 * penalty[:, None] * w
    # By weak duality this bound holds for any multiplier, where w lies on the sphere.
    error = dot(gradient, gradient) / (4 * penalty)
    if not (error <= ACCEPTABLE * at.size).all() and not (error <= ACCEPTABLE * f(np.zeros_like(w)).size).all():
        raise SolverError(
            f"Newton's method certifies its answer only to {error.max():.1e}; scale the data, or raise beta or lam"
        )
    return w


def descend(f: Function, w: Array, penalty: Array, precision: float = PRECISION) -> tuple[Array, Expansion]:
    """Damped steps with no constraint, until `precision` is certified or rounding stops all progress."""
    at, stalled = f(w), np.zeros(len(w), bool)
    gradient = at.gradient + 2 * penalty[:, None] * w
    first = slope = _length(gradient)
    for _ in range(NEWTON_STEPS):
        target = precision * 2 * penalty * _length(w)
        if not (unsolved := (slope > target) & ~stalled).any():
            break
        residual = np.maximum(slope * np.minimum(0.1, _ratio(slope, first)), target / 2)
        move = _solve(at, penalty, -gradient * unsolved[:, None], np.maximum(residual, 1e-8 * slope))
        value, fall = at.value + penalty * dot(w, w), -dot(gradient, move)
        noise, share = ROUNDING * (at.size + abs(value)), np.ones(len(w))
        for _ in range(HALVINGS):
            at = f(trial := w + share[:, None] * move)
            if not (far := at.value + penalty * dot(trial, trial) > value - 1e-4 * share * fall + noise).any():
                break
            share[far] /= 2
        w, gradient = trial, at.gradient + 2 * penalty[:, None] * trial
        slope, before = _length(gradient), slope
        stalled |= (fall <= noise) & (slope > before / 2)
    return w, at


def _solve(at: Expansion, penalty: Array, right: Array, tolerance: Array) -> Array:
    """(Hessian + 2·penalty)⁻¹ `right`, to a residual of length `tolerance`."""
    shift = 2 * penalty[:, None]
    scales, solution, residual = 1 / (at.diagonal + shift), np.zeros_like(right), right.copy()
    direction = residual * scales
    energy = dot(residual, direction)
    for _ in range(CONJUGATE_STEPS):
        if not (unsolved := _length(residual) > tolerance).any():
            break
        bent = at.times_hessian(direction) + shift * direction
        step = _ratio(energy * unsolved, dot(direction, bent))[:, None]
        solution += step * direction
        residual -= step * bent
        scaled = residual * scales
        energy, before = dot(residual, scaled), energy
        direction = scaled + _ratio(energy * unsolved, before)[:, None] * direction
    return solution


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))
