"""Checks of a problem's domains and proximal terms, against the inequalities that define them."""

import math

import numpy as np

from .._base.arrays import Array, dot
from .._contracts.problem import Problem
from .._geometry.domain import Domain, length
from .._geometry.penalised import Penalised, bare
from .._geometry.product import leaves
from .._geometry.terms import ProximalTerm
from .._objectives.composite import sides_of
from .finding import Fault
from .probe import points_in, scattered

ROOM = 1e-7


def check_domains(problem: Problem) -> None:
    for domain in (*leaves(problem.X), *leaves(problem.Y)):
        try:
            _domain(domain, np.random.default_rng(3))
        except Fault as fault:
            raise Fault(f"in the domain {domain!r}, {fault}") from None


def check_terms(problem: Problem) -> None:
    for name, side in zip("xy", sides_of(problem), strict=True):
        try:
            if isinstance(side, Penalised):
                _term(side, np.random.default_rng(4))
        except Fault as fault:
            raise Fault(f"in the proximal term of {name}, {fault}") from None


def _domain(domain: Domain, rng: np.random.Generator) -> None:
    size, centre, count = domain.size("euclidean"), np.asarray(domain.centre), points_in(domain.dim)
    if centre.shape != (domain.dim,) or not size >= 0:
        raise Fault(f"centre must have dim = {domain.dim} entries, and size must be at least 0.")
    outer = scattered(domain, rng, count) * 10 ** rng.uniform(-2, 1, (count, 1)) + centre
    inner, scale = domain.project(given := outer.copy()), length(outer) + length(outer - centre)
    if np.shape(inner) != outer.shape or not np.array_equal(given, outer):
        raise Fault("project must return a new array, shaped like the points that it is given in rows.")
    if not (length(domain.project(outer[:2]) - inner[:2]) <= ROOM * scale[:2]).all():
        raise Fault("a row's projection depends on the other rows. Give axis=-1 to every sum, sort and norm.")
    if not domain.contains(centre[None]).all():
        raise Fault("the centre lies outside it.")
    if not (domain.contains(inner).all() and (length(domain.project(inner) - inner) <= ROOM * scale).all()):
        raise Fault("project returns points that contains refuses, or that a second projection moves.")
    if (domain.contains(outer) & (length(outer - inner) > 1e-5 * scale)).any():
        raise Fault("contains accepts points that project moves.")
    others = inner
    if size < math.inf:
        directions = np.vstack([outer - inner, rng.standard_normal(outer.shape)])
        corners = domain.extreme(directions)
        if np.shape(corners) != directions.shape or not domain.contains(corners).all():
            raise Fault("extreme must return a point of the domain for each row, also for a direction of zero.")
        others = np.vstack([inner, corners])
        room = ROOM * length(directions) * (length(corners) + size)
        if not ((directions @ others.T).max(axis=1) <= dot(directions, corners) + room).all():
            raise Fault("extreme does not maximise the inner product with its direction, so gaps would be too small.")
        if not (farthest := length(others - centre).max()) <= size * (1 + ROOM):
            raise Fault(f"size is {size:.4g}, but a point lies {farthest:.4g} from the centre.")
    # No point of the domain lies beyond the plane through a projection.
    beyond = ((outer - inner) @ others.T).max(axis=1) - dot(outer - inner, inner)
    if not (beyond <= ROOM * scale * (scale + length(others).max())).all():
        raise Fault("project does not return the nearest point, or the set is not convex.")
    sizes = rng.uniform(0.5, 2, count)
    stepped = domain.step(inner, (inner - outer) / sizes[:, None], sizes, "euclidean")
    if not (length(stepped - inner) <= ROOM * scale).all():
        raise Fault("a Euclidean step is not the projection of point − size·gradient.")


def _term(side: Penalised, rng: np.random.Generator) -> None:
    term, count = side.term, points_in(side.dim)
    points = scattered(side, rng, count) * 10 ** rng.uniform(-2, 0.5, (count, 1)) + side.centre
    values, slopes = term.value(points), term.subgradient(points)
    if (np.shape(values), np.shape(slopes)) != ((count,), points.shape):
        raise Fault("value must give a number for each row, and subgradient a row for each.")
    sizes = (length(points) / (length(slopes).mean() or 1.0) * 10 ** rng.uniform(-2, 1, count))[:, None]
    inner = term.prox(given := points.copy(), sizes)
    if np.shape(inner) != points.shape or not np.array_equal(given, points):
        raise Fault("prox must return a new array, shaped like the points that it is given in rows.")
    # The results of prox lie on the kinks.
    both = np.vstack([points, inner])
    if not _supports(term, both, term.subgradient(both), rng):
        raise Fault("subgradient does not give a plane beneath value, or the term is not finite and convex.")
    if not _supports(term, inner, (points - inner) / sizes, rng):
        raise Fault("prox does not minimise size·value(u) + ‖u − point‖²/2. Its size is a column, one entry a row.")
    if (compiled := term.row_prox()) is not None:
        found, numbers = np.full(points.shape, np.nan), np.array(compiled[1], float).ravel()
        for point, size, out in zip(points, sizes[:, 0], found, strict=True):
            compiled[0](point, size, out, numbers)
        if not (length(found - inner) <= ROOM * length(points)).all():
            raise Fault("row_prox() differs from prox. Its kernel must write every entry of out.")
    if term.projects_onto(domain := bare(side)):
        claimed, solved = domain.project(inner), side.iterated(points, sizes)
        if not (length(claimed - solved) <= 1e-5 * length(points)).all():
            raise Fault(f"projects_onto is true of {domain!r}, but the projection of prox is not the minimiser there.")


def _supports(term: ProximalTerm, points: Array, slopes: Array, rng: np.random.Generator) -> bool:
    """Whether the planes with these slopes stay beneath the term, near and far."""
    for share in (1e-3, 1.0):
        moves = share * (points[rng.permutation(len(points))] - points)
        for move in (moves, -moves, -share * points, share * points):
            here, there = term.value(points), term.value(points + move)
            room = 1e-10 * (abs(here) + abs(there)) + ROOM * length(slopes) * length(move)
            if not (there >= here + dot(slopes, move) - room).all():
                return False
    return True
