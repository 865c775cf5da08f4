"""Reducing a stream of draws without holding it."""

from collections.abc import Iterable

import numpy as np

from saddlebench import Array

GROUP = 16


def mean_draw(chunks: Iterable[Array]) -> Array:
    """Each repetition's mean draw. Small groups are summed and measured from the first draw, since a running sum
    of draws that lie far from zero would round their noise away."""
    count = loose = 0
    for chunk in chunks:
        if not count:
            first, total, rest = chunk[0].copy(), np.zeros(chunk.shape[1:]), np.zeros(chunk.shape[1:])
        if whole := len(chunk) - len(chunk) % GROUP:
            total += (chunk[:whole].reshape(-1, GROUP, *first.shape).sum(axis=1) - GROUP * first).sum(axis=0)
        # Large draws come in short chunks, which are gathered into groups.
        for draw in chunk[whole:]:
            rest += draw
            if (loose := loose + 1) == GROUP:
                total += rest - GROUP * first
                rest[:] = loose = 0
        count += len(chunk)
    return np.asarray(first + (total + (rest - loose * first)) / count)
