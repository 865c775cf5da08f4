"""The sets that x and y live in. A point is a vector; leading axes are repetitions."""

from abc import ABC, abstractmethod
from typing import cast

import numpy as np

from .._base.arrays import Array, Geometry, Pair, dot

# Room for rounding when a point is tested for membership, relative to the domain's size.
SLACK = 1e-9


class Domain(ABC):
    """A closed convex set. For one of your own, set `dim` and write `centre`, `project`, `extreme` and `size`.

    The geometry "entropy" is entropic on simplices and Euclidean elsewhere. It is the default.
    """

    dim: int

    @property
    def geometry(self) -> Geometry:
        """The domain's own geometry."""
        return "euclidean"

    @property
    @abstractmethod
    def centre(self) -> Array:
        """Where methods start."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.dim})"

    def contains(self, point: Array) -> Array:
        """Whether each point lies in the domain, up to rounding."""
        rows = np.reshape(point, (-1, self.dim))
        near = length(self.project(rows) - rows) <= SLACK * (reach(self, rows) + length(rows))
        return np.asarray(near).reshape(np.shape(point)[:-1])

    @abstractmethod
    def extreme(self, direction: Array) -> Array:
        """The point that maximises its inner product with `direction`."""

    @abstractmethod
    def size(self, geometry: Geometry | None = None) -> float:
        """D, with D²/2 the largest divergence of a point from the centre; `math.inf` if it is unbounded."""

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
        out = np.empty(shape)
        self._step(point, gradient, size, geometry, 0, out)
        return out

    def _step(
        self, point: Array, gradient: Array, size: float, geometry: Geometry | None, start: int, out: Array
    ) -> None:
        """The step on this domain's columns, from `start` on, of rows that are contiguous doubles."""
        if type(self).project is Domain.project:
            raise TypeError(f"the domain {type(self).__name__} must write project")
        own = slice(start, start + self.dim)
        out[:, own] = self.project(point[:, own] - size * gradient[:, own])

    def project(self, point: Array) -> Array:
        """The nearest point of the domain, in the Euclidean norm."""
        return self.step(point, np.zeros(np.shape(point)), 0.0, "euclidean")

    def norm(self, move: Array, geometry: Geometry | None = None) -> Array:
        """The geometry's norm: ℓ1 on a simplex under "entropy", else ℓ2."""
        return length(move)

    def dual_norm(self, gradient: Array, geometry: Geometry | None = None) -> Array:
        """The most that `gradient` changes along a unit move within the domain."""
        return length(gradient)

    def divergence(self, point: Array, origin: Array, geometry: Geometry | None = None) -> Array:
        """Kullback-Leibler's on a simplex under "entropy", else half the squared distance."""
        return dot(point - origin, point - origin) / 2

    def face(self, point: Array, gradient: Array) -> Pair:
        """At a minimiser: a basis of the active face's tangent space, and the curvature that the
        constraints add to each coordinate. Without it, both come from differences of `project`."""
        raise NotImplementedError


def reach(domain: Domain, point: Array) -> Array | float:
    """The domain's size or, if it is unbounded, the scale of the region that each point has come to."""
    size = domain.size()
    return size if size < np.inf else np.maximum(length(point - domain.centre), 1.0)


def length(vectors: Array) -> Array:
    """The Euclidean norm of each row, in operations that an update can be compiled with."""
    return cast(Array, np.sqrt(np.vecdot(vectors, vectors)))


def complement(vector: Array) -> Array:
    """An orthonormal basis, in columns, of the space orthogonal to `vector`."""
    return np.linalg.qr(vector[:, None], mode="complete")[0][:, 1:]
