"""Checks of a problem's declared constants. Random points can refute a constant, but never prove it."""

import numpy as np

from .._base.arrays import Array, Geometry, dot
from .._contracts.problem import Problem, population_of
from .._geometry.domain import Domain
from .._geometry.faces import NoFace, face_of
from .._measuring.limit import MAX_DIMENSION, gradient_jacobian
from .._objectives.certificates import ROUNDING
from .._objectives.constants import draw_sigmas, geometry_of, own_constants
from .._objectives.objective import estimated_from
from .finding import Fault
from .probe import Probe

ROOM = 1e-4
# A population of M draws shows the true curvature only roughly.
ESTIMATED_ROOM = 0.05


def _geometries(problem: Problem) -> list[Geometry]:
    return ["entropy", "euclidean"] if geometry_of(problem) == "entropy" else ["euclidean"]


def check_curvature(problem: Problem) -> None:
    probe, dim = Probe(problem), problem.X.dim
    room = ESTIMATED_ROOM if estimated_from(population_of(problem)) else ROOM
    points = [(problem.X.centre, problem.Y.centre), *zip(probe.x[:3], probe.y[:3], strict=True)]
    # The Jacobians are dense. Without them the curvature is still tried along the probe's moves.
    points = points if dim + problem.Y.dim <= MAX_DIMENSION else []
    jacobians = [gradient_jacobian(problem, np.concatenate(point)) for point in points]
    at_probe = problem.gradient(probe.x, probe.y, probe.draws)
    changes = (
        problem.gradient(probe.other_x, probe.y, probe.draws)[0] - at_probe[0],
        at_probe[1] - problem.gradient(probe.x, probe.other_y, probe.draws)[1],
    )
    sides = (
        ("x", "convex", problem.X, probe.x, probe.other_x, [j[:dim, :dim] for j in jacobians]),
        ("y", "concave", problem.Y, probe.y, probe.other_y, [-j[dim:, dim:] for j in jacobians]),
    )
    noise = 1e-8 * max((abs(each).max() for each in jacobians), default=own_constants(problem).smoothness)
    for geometry in _geometries(problem):
        constants = problem.constants(geometry)
        for i, (side, shape, domain, one, other, hessians) in enumerate(sides):
            curvatures = [_least_curvature(domain, p[i], h, geometry) for p, h in zip(points, hessians, strict=True)]
            least = min(curvatures, default=np.inf)
            distance = domain.divergence(one, other, geometry) + domain.divergence(other, one, geometry)
            least_in_a_draw = np.min(dot(changes[i], other - one) / distance, where=distance > 0, initial=np.inf)
            if min(least, least_in_a_draw) < -noise:
                raise Fault(
                    f"F is not {shape} in {side}: its curvature reaches {min(least, least_in_a_draw):.3g}. Check "
                    "the signs in loss."
                )
            if (sigma := (constants.sigma_x, constants.sigma_y)[i]) > least * (1 + room) + noise:
                raise Fault(
                    f"sigma_{side} = {sigma:g} is overstated in the {geometry} geometry, where the curvature falls "
                    f"to {least:.4g}. Declare no more."
                )
            if (sigma := draw_sigmas(constants)[i]) > least_in_a_draw * (1 + ROOM) + noise:
                raise Fault(
                    f"one draw's curvature in {side} falls to {least_in_a_draw:.4g}, below {sigma:g}. Declare "
                    f"draw_sigma_{side} too (0 is safe)."
                )


def _least_curvature(domain: Domain, point: Array, hessian: Array, geometry: Geometry) -> float:
    # On a simplex this basis is orthonormal for the entropy's own Hessian.
    try:
        basis = face_of(domain, point, np.zeros_like(point), 1.0)[0]
    except NoFace:
        return np.inf
    basis = np.linalg.qr(basis)[0] if geometry == "euclidean" else basis
    return float(np.linalg.eigvalsh(basis.T @ (hessian + hessian.T) @ basis / 2).min(initial=np.inf))


def check_bounds(problem: Problem) -> None:
    probe, (X, Y) = Probe(problem), (problem.X, problem.Y)
    here = problem.gradient(probe.x, probe.y, probe.draws)
    moved_x, moved_y = (
        problem.gradient(probe.other_x, probe.y, probe.draws),
        problem.gradient(probe.x, probe.other_y, probe.draws),
    )
    noise = ROUNDING * max(abs(side).max() for side in here)
    for geometry in _geometries(problem):
        constants = problem.constants(geometry)
        sizes = X.dual_norm(here[0], geometry), Y.dual_norm(here[1], geometry)
        coupling = max(
            _largest(X.dual_norm(moved_y[0] - here[0], geometry), Y.norm(probe.other_y - probe.y, geometry)),
            _largest(Y.dual_norm(moved_x[1] - here[1], geometry), X.norm(probe.other_x - probe.x, geometry)),
        )
        bends = [
            _largest(
                abs(dot(change, other - one)),
                d.divergence(one, other, geometry) + d.divergence(other, one, geometry),
            )
            for d, change, one, other in (
                (X, moved_x[0] - here[0], probe.x, probe.other_x),
                (Y, moved_y[1] - here[1], probe.y, probe.other_y),
            )
        ]
        seen = {"lipschitz_x": sizes[0].max(), "lipschitz_y": sizes[1].max(), "coupling": coupling}
        seen["gradient_bound"] = np.sqrt(np.mean(sizes[0] ** 2 + sizes[1] ** 2))
        if X.size() + Y.size() == np.inf:
            # It is then a typical size, and the probe's points have no claim to be typical.
            del seen["gradient_bound"]
        # Where draws are unbounded, the smoothness is a typical value, which single draws may exceed.
        seen["smoothness"] = 0.0 if constants.coupling == np.inf else max(*bends, coupling)
        for name, value in seen.items():
            if (declared := getattr(constants, name)) is not None and value > declared * (1 + ROOM) + 100 * noise / min(
                X.size(), Y.size()
            ):
                raise Fault(
                    f"{name} = {declared:g} is understated in the {geometry} geometry, where {value:.4g} was seen. "
                    "Declare at least that."
                )


def _largest(top: Array, bottom: Array) -> float:
    return float(np.max(top / bottom, where=bottom > 0, initial=0.0))
