"""The sets that x and y live in. A point is a vector; leading axes are repetitions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .._base.arrays import Array, Geometry, Pair, dot, floats
from .._base.errors import InputError
from . import steps

# Room for rounding when a point is tested for membership, relative to the domain's size.
SLACK = 1e-9


class Domain(ABC):
    """A compact convex set: a Simplex, a Ball, a Box or a Product of them.

    The geometry "entropy" is entropic on simplices and Euclidean elsewhere. It is the default.
    """

    dim: int
    _has_simplex = False

    @property
    def geometry(self) -> Geometry:
        """The domain's own geometry."""
        return "entropy" if self._has_simplex else "euclidean"

    @property
    @abstractmethod
    def centre(self) -> Array:
        """Where methods start."""

    @abstractmethod
    def contains(self, point: Array) -> Array:
        """Whether each point lies in the domain, up to rounding."""

    @abstractmethod
    def extreme(self, direction: Array) -> Array:
        """The point that maximises its inner product with `direction`."""

    @abstractmethod
    def size(self, geometry: Geometry | None = None) -> float:
        """D, with D²/2 the largest divergence of a point from the centre."""

    def step(self, point: Array, gradient: Array, size: float | Array, geometry: Geometry | None = None) -> Array:
        """The projected mirror step against `gradient`. A negative `size` ascends.

        `size` is one number, or one for each repetition.
        """
        point, gradient = np.ascontiguousarray(point, float), np.ascontiguousarray(gradient, float)
        shape = point.shape
        if shape != gradient.shape or shape[-1] != self.dim:
            raise ValueError(
                f"step needs a point and a gradient of one shape, ending in {self.dim}; "
                f"got {shape} and {gradient.shape}"
            )
        if type(size) is not float or len(shape) != 2:
            if np.ndim(size):
                gradient, size = gradient * np.reshape(size, (*shape[:-1], 1)), 1.0
            rows = point.reshape(-1, self.dim), gradient.reshape(-1, self.dim)
            return self.step(*rows, float(size), geometry).reshape(shape)
        if geometry != "euclidean" and self._has_simplex:
            return self._entropic_step(point, gradient, size)
        out, (parts, bounds) = np.empty(shape), self._layout
        steps.euclidean_step(point, gradient, size, parts, bounds, out)
        return out

    def project(self, point: Array) -> Array:
        """The nearest point of the domain, in the Euclidean norm."""
        return self.step(point, np.zeros(np.shape(point)), 0.0, "euclidean")

    def norm(self, move: Array, geometry: Geometry | None = None) -> Array:
        """The geometry's norm: ℓ1 on a simplex under "entropy", else ℓ2."""
        return np.asarray(np.sqrt(dot(move, move)))

    def dual_norm(self, gradient: Array, geometry: Geometry | None = None) -> Array:
        """The most that `gradient` changes along a unit move within the domain."""
        return np.asarray(np.sqrt(dot(gradient, gradient)))

    def _entropic_step(self, point: Array, gradient: Array, size: float) -> Array:
        """Only a domain with a simplex has one."""
        raise NotImplementedError

    def divergence(self, point: Array, origin: Array, geometry: Geometry | None = None) -> Array:
        """Kullback-Leibler's on a simplex under "entropy", else half the squared distance."""
        return dot(point - origin, point - origin) / 2

    @property
    @abstractmethod
    def _layout(self) -> Pair:
        """For the kernels: a row (kind, start, stop) per part, and each coordinate's two bounds."""

    @abstractmethod
    def face(self, point: Array, gradient: Array) -> Pair:
        """At a minimiser: a basis of the active face's tangent space, and the curvature that the
        constraints add to each coordinate."""

    def _single_layout(self, kind: int, lower: float | Array, upper: float | Array) -> Pair:
        # Unsigned indices spare the kernels a test for negative ones.
        bounds = [np.broadcast_to(bound, self.dim) for bound in (lower, upper)]
        return np.array([[kind, 0, self.dim]], np.uint64), floats(bounds)


class Ball(Domain):
    """The Euclidean ball around the origin."""

    def __init__(self, dim: int, radius: float = 1.0) -> None:
        if dim < 1 or not 0 < radius < math.inf:
            raise InputError(f"A ball needs dim ≥ 1 and a finite radius > 0, not {dim} and {radius}.")
        self.dim, self.radius = dim, float(radius)

    def __repr__(self) -> str:
        return f"Ball({self.dim}, radius={self.radius:g})"

    @property
    def centre(self) -> Array:
        return np.zeros(self.dim)

    def contains(self, point: Array) -> Array:
        return self.norm(point) <= self.radius * (1 + SLACK)

    def extreme(self, direction: Array) -> Array:
        length = self.norm(direction)[..., None]
        return np.asarray(self.radius * direction / np.where(length > 0, length, 1.0))

    def size(self, geometry: Geometry | None = None) -> float:
        return self.radius

    @cached_property
    def _layout(self) -> Pair:
        return self._single_layout(steps.BALL, -self.radius, self.radius)

    def face(self, point: Array, gradient: Array) -> Pair:
        if self.norm(point) < self.radius * (1 - SLACK):
            return np.eye(self.dim), np.zeros(self.dim)
        return _complement(point), np.full(self.dim, self.norm(gradient) / self.radius)


class Box(Domain):
    """A product of intervals, given by their lower and upper ends."""

    def __init__(self, lower: Sequence[float] | Array, upper: Sequence[float] | Array) -> None:
        self.lower, self.upper = floats(lower), floats(upper)
        same_shape = self.lower.ndim == 1 and self.lower.shape == self.upper.shape
        if not (same_shape and np.isfinite([self.lower, self.upper]).all() and all(self.lower < self.upper)):
            raise InputError("A box needs two finite lists of one length, with each lower < upper.")
        self.dim = len(self.lower)

    def __repr__(self) -> str:
        return f"Box({self.dim}, from {self.lower.min():g} to {self.upper.max():g})"

    @property
    def centre(self) -> Array:
        return np.asarray((self.lower + self.upper) / 2)

    def contains(self, point: Array) -> Array:
        slack = SLACK * (self.upper - self.lower)
        return np.asarray(((point >= self.lower - slack) & (point <= self.upper + slack)).all(axis=-1))

    def extreme(self, direction: Array) -> Array:
        return np.where(direction > 0, self.upper, self.lower)

    def size(self, geometry: Geometry | None = None) -> float:
        return float(self.norm(self.upper - self.lower)) / 2

    @cached_property
    def _layout(self) -> Pair:
        return self._single_layout(steps.BOX, self.lower, self.upper)

    def face(self, point: Array, gradient: Array) -> Pair:
        slack = SLACK * (self.upper - self.lower)
        free = (point > self.lower + slack) & (point < self.upper - slack)
        return np.eye(self.dim)[:, free], np.zeros(self.dim)


class Simplex(Domain):
    """Probability vectors with every entry at least `floor`."""

    _has_simplex = True

    def __init__(self, dim: int, floor: float = 0.0) -> None:
        if dim < 1 or not 0 <= floor * dim < 1:
            raise InputError(f"A floor of {floor:g} leaves no room in a simplex of {dim} entries.")
        self.dim, self.floor = dim, float(floor)

    def __repr__(self) -> str:
        return f"Simplex({self.dim}, floor={self.floor:g})"

    @property
    def centre(self) -> Array:
        return np.full(self.dim, 1 / self.dim)

    def contains(self, point: Array) -> Array:
        return np.asarray((abs(point.sum(axis=-1) - 1) <= SLACK) & (point.min(axis=-1) >= self.floor - SLACK))

    def extreme(self, direction: Array) -> Array:
        best = np.arange(self.dim) == direction.argmax(axis=-1)[..., None]
        return np.asarray(self.floor + (1 - self.dim * self.floor) * best)

    def softmax(self, scores: Array) -> Array:
        """The maximiser of ⟨scores, p⟩ − Σ p log p: max(floor, c·exp(scores)), with c set by Σp = 1."""
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        # Σp is the largest, over k, of c·(the k heaviest weights) + (dim − k)·floor.
        heaviest = np.cumsum(-np.sort(-weights, axis=-1), axis=-1)
        room = 1 - self.floor * np.arange(self.dim - 1, -1, -1)
        return np.asarray(np.maximum(self.floor, weights * (room / heaviest).min(axis=-1, keepdims=True)))

    def size(self, geometry: Geometry | None = None) -> float:
        return math.sqrt(2 * self.divergence(self.extreme(self.centre), self.centre, geometry))

    def norm(self, move: Array, geometry: Geometry | None = None) -> Array:
        return super().norm(move) if geometry == "euclidean" else np.asarray(abs(move).sum(axis=-1))

    def dual_norm(self, gradient: Array, geometry: Geometry | None = None) -> Array:
        if geometry == "euclidean":
            return super().dual_norm(gradient - gradient.mean(axis=-1, keepdims=True))
        return np.asarray(np.ptp(gradient, axis=-1) / 2)

    def _entropic_step(self, point: Array, gradient: Array, size: float) -> Array:
        out = np.empty(point.shape)
        steps.entropic_step(point, gradient, size, self.floor or steps.SMALLEST_WEIGHT, out)
        return out

    def divergence(self, point: Array, origin: Array, geometry: Geometry | None = None) -> Array:
        if geometry == "euclidean":
            return super().divergence(point, origin)
        point, origin = np.maximum(point, steps.SMALLEST_WEIGHT), np.maximum(origin, steps.SMALLEST_WEIGHT)
        move = point - origin
        # log1p keeps the divergence of close points accurate; the solvers' step sizes rest on it.
        logs = np.where(abs(move) < origin / 2, np.log1p(np.maximum(move / origin, -0.5)), np.log(point / origin))
        return np.asarray(np.maximum((point * logs - move).sum(axis=-1), 0.0))

    @cached_property
    def _layout(self) -> Pair:
        return self._single_layout(steps.SIMPLEX, self.floor, 1.0)

    def face(self, point: Array, gradient: Array) -> Pair:
        free = point > self.floor * (1 + SLACK) + 1e-12
        # Scaling by √p keeps an entropy's Hessian well conditioned in this basis.
        root = np.sqrt(point[free])
        basis = np.zeros((self.dim, free.sum() - 1))
        basis[free] = root[:, None] * _complement(root)
        return basis, np.zeros(self.dim)


def _complement(vector: Array) -> Array:
    """An orthonormal basis, in columns, of the space orthogonal to `vector`."""
    return np.linalg.qr(vector[:, None], mode="complete")[0][:, 1:]


def simplex_mask(domain: Domain) -> Array:
    """Which coordinates are a simplex's."""
    parts = domain._layout[0].astype(int)
    return np.repeat(parts[:, 0] == steps.SIMPLEX, parts[:, 2] - parts[:, 1])
