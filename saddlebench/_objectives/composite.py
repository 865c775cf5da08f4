"""F = loss + h(x) − h(y): the smooth part that a problem writes, and the proximal terms that it declares."""

import inspect
import math
from typing import Any

from .._base.arrays import Array, Pair
from .._base.errors import InputError
from .._geometry.domain import Domain
from .._geometry.penalised import Penalised, penalty
from .._geometry.terms import ProximalTerm
from .constants import Setting, own_constants

Sides = tuple[Domain, Domain]


def sides_of(problem: Setting) -> Sides:
    """X and Y, each with its term if it has one."""
    for_x, for_y = _declared(problem)
    return Penalised(problem.X, for_x) if for_x else problem.X, Penalised(problem.Y, for_y) if for_y else problem.Y


def has_terms(sides: Sides) -> bool:
    return any(isinstance(side, Penalised) for side in sides)


def why_no_gap(problem: Setting) -> str | None:
    constants = own_constants(problem)
    sides = ("x", problem.X, constants.sigma_x), ("y", problem.Y, constants.sigma_y)
    if not (flat := [name for name, domain, sigma in sides if sigma <= 0 and domain.size() == math.inf]):
        return None
    subject = "x and y are unbounded and have" if len(flat) == 2 else f"{flat[0]} is unbounded and has"
    return f"{subject} no curvature, so the duality gap may be infinite"


def whole_value(sides: Sides, x: Array, y: Array, smooth: Array) -> Array:
    return smooth + penalty(sides[0], x) - penalty(sides[1], y) if has_terms(sides) else smooth


def whole_gradient(sides: Sides, x: Array, y: Array, smooth: Pair) -> Pair:
    (in_x, in_y), (X, Y) = smooth, sides
    return (
        in_x + X.term.subgradient(x) if isinstance(X, Penalised) else in_x,
        in_y - Y.term.subgradient(y) if isinstance(Y, Penalised) else in_y,
    )


def _declared(problem: Setting) -> tuple[Any, Any]:
    """A plugin may use the hook's name for something of its own: a parameter, or a helper that gives no terms."""
    hook: Any = getattr(problem, "proximal_terms", None)
    try:
        inspect.signature(hook).bind()
    except (TypeError, ValueError):
        return None, None
    given = hook()
    items = list(given) if isinstance(given, tuple | list) else [given]
    if len(items) == 2 and all(item is None or isinstance(item, ProximalTerm) for item in items):
        return items[0], items[1]
    if any(hasattr(item, "prox") or (item is None and len(items) == 2) for item in items):
        raise InputError("proximal_terms() must return a pair, for x and for y, of a saddlebench.ProximalTerm or None.")
    return None, None
