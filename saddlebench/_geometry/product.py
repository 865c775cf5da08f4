"""Several domains side by side in one vector."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from .._base.arrays import Array, Geometry, Pair
from .domains import Domain


class Product(Domain):
    """The product of `parts`. A point is theirs, concatenated."""

    def __init__(self, *parts: Domain) -> None:
        self.parts = parts
        self.dim = sum(part.dim for part in parts)
        self._slices = [slice(*ends) for ends in pairwise(accumulate((p.dim for p in parts), initial=0))]
        self._has_simplex = any(part._has_simplex for part in parts)

    def __repr__(self) -> str:
        return " × ".join(map(repr, self.parts))

    def _split(self, *arrays: Array) -> Iterator[tuple[Domain, list[Array]]]:
        for part, where in zip(self.parts, self._slices, strict=True):
            yield part, [array[..., where] for array in arrays]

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
        norms = [part.norm(own, geometry) for part, (own,) in self._split(move)]
        return np.asarray(np.linalg.norm(norms, axis=0))

    def dual_norm(self, gradient: Array, geometry: Geometry | None = None) -> Array:
        norms = [part.dual_norm(own, geometry) for part, (own,) in self._split(gradient)]
        return np.asarray(np.linalg.norm(norms, axis=0))

    def _entropic_step(self, point: Array, gradient: Array, size: float) -> Array:
        return np.hstack([part.step(p, g, size) for part, (p, g) in self._split(point, gradient)])

    def divergence(self, point: Array, origin: Array, geometry: Geometry | None = None) -> Array:
        return np.asarray(sum(part.divergence(p, o, geometry) for part, (p, o) in self._split(point, origin)))

    @cached_property
    def _layout(self) -> Pair:
        rows = [
            part._layout[0] + np.array([0, where.start, where.start], np.uint64)
            for part, where in zip(self.parts, self._slices, strict=True)
        ]
        return np.vstack(rows), np.hstack([part._layout[1] for part in self.parts])

    def face(self, point: Array, gradient: Array) -> Pair:
        faces = [part.face(p, g) for part, (p, g) in self._split(point, gradient)]
        columns = [
            np.pad(basis, [(where.start, self.dim - where.stop), (0, 0)])
            for (basis, _), where in zip(faces, self._slices, strict=True)
        ]
        return np.hstack(columns), np.concatenate([curvature for _, curvature in faces])
