"""Points computed elsewhere, one a row."""

from pathlib import Path

import numpy as np

from .._base.arrays import Array, Pair
from .._base.errors import InputError
from .._geometry.domains import Domain
from . import files
from .tables import read_table


def read_points(path: Path, X: Domain, Y: Domain) -> Pair:
    """The x and y of every row, each checked against its domain."""
    with files.naming(path):
        points, places = _numbers(files.read_bytes(path))
        if points.shape[1] != X.dim + Y.dim:
            raise InputError(f"a row needs {X.dim} numbers for x, then {Y.dim} for y, but has {points.shape[1]}.")
        x, y = points[:, : X.dim], points[:, X.dim :]
        for name, domain, own in (("x", X, x), ("y", Y, y)):
            if not (inside := domain.contains(own)).all():
                row = inside.argmin()
                distance = np.linalg.norm(own[row] - domain.project(own[row]))
                raise InputError(
                    f"{places[row]}: {name} is outside the domain {domain!r}, by {distance:.2g}. "
                    "Give feasible points, with all their digits."
                )
    return x, y


def _numbers(content: bytes) -> tuple[Array, list[str]]:
    if (arrays := files.numpy_arrays(content)) is not None:
        array, *others = arrays.values()
        if others or array.ndim not in (1, 2) or not array.size:
            raise InputError("one array with a point in each row is needed.")
        points = np.atleast_2d(files.finite_numbers(array, "the array"))
        return points, [f"row {row + 1}" for row in range(len(points))]
    table = read_table(content)
    first = table.codes[0]
    if len(table.codes) > 1 and table.words(first[:1]) == [""]:
        table = table[1:, 1:]
    elif len(table.codes) > 1 and (table.named or table.is_text(first).all()):
        table = table[1:, :]
    return table.numbers(), [f"line {line}" for line in table.lines]
