"""Several domains side by side in one vector."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import accumulate, pairwise

import numpy as np

from .._base.arrays import Array, Geometry, Pair
from .domain import Domain
from .simplex import Simplex


class Product(Domain):
    """The product of `parts`. A point is theirs, concatenated."""

    def __init__(self, *parts: Domain) -> None:
        self.parts = parts
        self.dim = sum(part.dim for part in parts)
        self._slices = [slice(*ends) for ends in pairwise(accumulate((p.dim for p in parts), initial=0))]

    def __repr__(self) -> str:
        return " × ".join(map(repr, self.parts))

    def _split(self, *arrays: Array) -> Iterator[tuple[Domain, list[Array]]]:
        for part, where in zip(self.parts, self._slices, strict=True):
            yield part, [array[..., where] for array in arrays]

    @property
    def geometry(self) -> Geometry:
        return "entropy" if any(part.geometry == "entropy" for part in self.parts) else "euclidean"

    @property
    def centre(self) -> Array:
        return np.concatenate([part.centre for part in self.parts])

    def contains(self, point: Array) -> Array:
        return np.asarray(np.all([part.contains(own) for part, (own,) in self._split(point)], axis=0))

    def extreme(self, direction: Array) -> Array:
        return np.concatenate([part.extreme(own) for part, (own,) in self._split(direction)], axis=-1)

    def size(self, geometry: Geometry | None = None) -> float:
        return math.hypot(*(part.size(geometry) for part in self.parts))

    def norm(self, move: Array, geometry: Geometry | None = None) -> Array:
        return reduce(np.hypot, (part.norm(own, geometry) for part, (own,) in self._split(move)))

    def dual_norm(self, gradient: Array, geometry: Geometry | None = None) -> Array:
        return reduce(np.hypot, (part.dual_norm(own, geometry) for part, (own,) in self._split(gradient)))

    def _step(
        self, point: Array, gradient: Array, size: float, geometry: Geometry | None, start: int, out: Array
    ) -> None:
        for part, where in zip(self.parts, self._slices, strict=True):
            if type(part).step is Domain.step:
                part._step(point, gradient, size, geometry, start + where.start, out)
            else:
                own = slice(start + where.start, start + where.stop)
                out[:, own] = part.step(point[:, own], gradient[:, own], size, geometry)

    def divergence(self, point: Array, origin: Array, geometry: Geometry | None = None) -> Array:
        return np.asarray(sum(part.divergence(p, o, geometry) for part, (p, o) in self._split(point, origin)))

    def face(self, point: Array, gradient: Array) -> Pair:
        faces = [part.face(p, g) for part, (p, g) in self._split(point, gradient)]
        columns = [
            np.pad(basis, [(where.start, self.dim - where.stop), (0, 0)])
            for (basis, _), where in zip(faces, self._slices, strict=True)
        ]
        return np.hstack(columns), np.concatenate([curvature for _, curvature in faces])


def leaves(domain: Domain) -> list[Domain]:
    return [leaf for part in domain.parts for leaf in leaves(part)] if type(domain) is Product else [domain]


def simplex_mask(domain: Domain) -> Array:
    """Which coordinates are a simplex's."""
    if isinstance(domain, Product):
        return np.concatenate([simplex_mask(part) for part in domain.parts])
    return np.full(domain.dim, isinstance(domain, Simplex))
