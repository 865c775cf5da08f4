"""Reducing a stream of draws without holding it. A chunk of draws is shaped (draws, repetitions, ...)."""

from collections.abc import Iterable, Iterator

import numpy as np

from saddlebench import Array

# The draws that are summed before the first draw is taken off them.
GROUP = 16


def mean_draw(chunks: Iterable[Array]) -> Array:
    """Each repetition's mean draw.

    Small groups are summed and measured from the first draw, since a running sum of draws that lie far from zero
    would round their noise away.
    """
    count = 0
    pending_count = 0
    for chunk in chunks:
        if count == 0:
            first = chunk[0].copy()
            total = np.zeros(first.shape)
            pending_sum = np.zeros(first.shape)
        grouped = len(chunk) - len(chunk) % GROUP
        if grouped:
            groups = chunk[:grouped].reshape(-1, GROUP, *first.shape)
            total += (groups.sum(axis=1) - GROUP * first).sum(axis=0)
        # Large draws come in short chunks, which are gathered into groups.
        for draw in chunk[grouped:]:
            pending_sum += draw
            pending_count += 1
            if pending_count == GROUP:
                total += pending_sum - GROUP * first
                pending_sum[:] = 0
                pending_count = 0
        count += len(chunk)
    total += pending_sum - pending_count * first
    return np.asarray(first + total / count)


def lengthened(chunks: Iterable[Array], least: int) -> Iterator[Array]:
    """The same draws, in chunks that have at least so many, but for the last."""
    waiting: list[Array] = []
    for chunk in chunks:
        # A stream draws its next chunk into the same memory.
        waiting.append(chunk.copy())
        if sum(map(len, waiting)) >= least:
            yield np.concatenate(waiting)
            waiting.clear()
    if waiting:
        yield np.concatenate(waiting)


def count_draws(rows: int, chunks: Iterable[Array]) -> Array:
    """How often each repetition drew each row, where a draw is a row's number: (repetitions, rows)."""
    counts = np.zeros((0, rows))
    for chunk in chunks:
        reps = chunk.shape[1]
        if len(counts) == 0:
            counts = np.zeros((reps, rows))
        np.add.at(counts, (np.arange(reps), chunk), 1.0)
    return counts
