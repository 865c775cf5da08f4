"""Points computed elsewhere, one a row."""

import re
from pathlib import Path

import numpy as np

from .._base.arrays import Array, Pair
from .._base.errors import InputError
from .._geometry.domain import Domain
from . import files
from .arrays import finite, read_arrays
from .formats import read_table
from .sources import Options, Source, open_source


def read_points(path: Path, X: Domain, Y: Domain) -> Pair:
    """The x and y of every row, each checked against its domain."""
    with files.naming(path):
        points, places = _numbers(open_source(path, Options()))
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


def _numbers(source: Source) -> tuple[Array, list[str]]:
    if source.holds_arrays:
        array, *others = read_arrays(source).values()
        if others or array.ndim not in (1, 2) or not array.size:
            raise InputError("one array with a point in each row is needed.")
        points = np.atleast_2d(finite(array, "the array"))
        return points, [f"row {row + 1}" for row in range(len(points))]
    table = read_table(source)
    names = table.words(table.codes[0])
    if len(table.codes) > 1 and (not names[0] or table.named or table.is_text(table.codes[0]).all()):
        order = list(range(not names[0], len(names)))
        places = {c: re.fullmatch(r"([xy])\W?_?(\d{0,9})\W?", names[c].casefold()) for c in order}
        keys = {c: (place[1], int(place[2] or 0)) for c, place in places.items() if place}
        # Columns named like x1, x2 and y1 may stand in any order.
        table = table[1:, sorted(order, key=keys.__getitem__) if len(keys) == len(order) else order]
    return table.settled().numbers(), [f"line {line}" for line in table.lines]
