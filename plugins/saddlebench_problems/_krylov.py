"""Convex quadratics over a ball, from products with the Hessian alone."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from saddlebench import Array

from ._trust_region import BallQuadratic

Operator = Callable[[Array], Array]

MOST_STEPS = 2500
# A relative residual below which the solution may be at hand.
NEAR = 1e-10
# The numbers of the basis that are kept at least. The vectors beyond are made again when they are needed.
KEPT = 8_000_000
# A relative error this small in w is lost in F, which feels its square.
PARALLEL = 1e-11


def is_rounding(residual: Array, linear: Array, quadratic: Array) -> Array:
    """Whether a gradient is as short as its two terms, of these sizes, let it be."""
    return np.asarray(residual <= 1e-13 * linear + 2e-15 * quadratic)


class Krylov:
    """Minimises ½ wᵀHw + ½ stiffness·(kᵀw)² + lean·kᵀw over ‖w‖ ≤ radius. `times` multiplies rows by H ⪰ 0.

    Lanczos's recurrence makes H tridiagonal on the span of k, Hk, H²k, ..., as conjugate gradients do. That span is
    the same for every lean, stiffness and multiplier of the ball, so one recurrence serves them all.
    """

    def __init__(self, times: Operator, k: Array, radius: float, kept: int = 0) -> None:
        self._times, self._length, self._radius = times, float(np.linalg.norm(k)), radius
        self._diagonal: list[float] = []
        self._beside = [0.0]
        self._last = np.zeros(len(k)), k / (self._length or 1.0)
        self._kept, self._room = list(self._last), max(2, max(KEPT, kept) // len(k))
        self._free: tuple[int, Array] | None = None

    def minimise(self, leans: Array, stiffness: float = 0.0) -> Array:
        """A row for each lean. After MOST_STEPS it is the best that was found, so the caller must certify it."""
        for steps in self._sizes():
            beside = np.diag(self._beside[1:steps], 1)
            plain = np.diag(self._diagonal[:steps]) + beside + beside.T
            small = plain.copy()
            small[0, 0] += stiffness * self._length**2
            y = BallQuadratic(small[None], self._radius).minimise(np.outer(leans * self._length, np.eye(1, steps)))
            lengths = np.linalg.norm(y, axis=1)
            residuals = self._beside[steps] * abs(y[:, -1])
            if is_rounding(residuals, abs(leans) * self._length, small.max() * lengths).all():
                break
        w = self._combined(y) if steps <= self._room else self._by_free_minimum(y, plain)
        # Rounding bends the basis, which would move a point off the sphere.
        bound = lengths >= self._radius * (1 - 1e-12)
        w[bound] *= self._radius / np.linalg.norm(w[bound], axis=1, keepdims=True)
        return w

    def _combined(self, y: Array) -> Array:
        """The points with these coordinates in the basis."""
        w, basis = np.zeros((len(y), len(self._last[0]))), self._basis()
        # Stacking copies the vectors, so it takes a few at a time.
        for own in np.array_split(y, range(together := max(1, KEPT // w.shape[1]), y.shape[1], together), axis=1):
            w += own @ np.array(list(islice(basis, own.shape[1])))
        return w

    def _by_free_minimum(self, y: Array, tridiagonal: Array) -> Array:
        """The same. Where the ball does not bind they are multiples of H⁻¹k, which spares making the basis again."""
        free = BallQuadratic(tridiagonal[None], np.inf).minimise(np.eye(1, steps := len(tridiagonal)))
        multiples = y @ free.T / (np.sum(free**2) or 1.0)
        if not (np.linalg.norm(y - multiples * free, axis=1) <= PARALLEL * np.linalg.norm(y, axis=1)).all():
            return self._combined(y)
        if self._free is None or self._free[0] != steps:
            self._free = steps, self._combined(free)
        return np.asarray(multiples * self._free[1])

    def _sizes(self) -> Iterator[int]:
        """The steps after which to try a solution. They do not depend on how far earlier calls went.

        A singular H must stop on time: further steps lose their orthogonality, and find its flat direction again. So
        each last digit of the conjugate gradients' residual, at right angles to k, earns a try of its own.
        """
        due, near, residual, pivot = 8, NEAR, 1.0, np.inf
        for steps in range(1, MOST_STEPS + 1):
            if len(self._diagonal) < steps:
                self._extend()
            if steps > 1:
                pivot = (self._diagonal[steps - 1] - self._beside[steps - 1] ** 2 / pivot) or 1e-300
                residual *= self._beside[steps] / abs(pivot)
            if (is_last := self._beside[steps] == 0) or steps in (due, MOST_STEPS) or residual < near:
                yield steps
                near = min(near, residual / 10)
            if is_last:
                return
            due += due // 3 * (steps == due)

    def _extend(self) -> None:
        """One more step. A zero beside the diagonal means that H keeps the span to itself."""
        diagonal, beside, following = self._step(*self._last, self._beside[-1])
        self._diagonal.append(diagonal)
        self._beside.append(beside if beside > 1e-15 * max(self._diagonal) else 0.0)
        self._last = self._last[1], following
        self._kept += [following] * (len(self._kept) <= self._room)

    def _step(self, previous: Array, current: Array, beside: float) -> tuple[float, float, Array]:
        rest = self._times(current[None])[0] - beside * previous
        rest -= (diagonal := float(rest @ current)) * current
        length = float(np.linalg.norm(rest))
        return diagonal, length, rest / (length or 1.0)

    def _basis(self) -> Iterator[Array]:
        yield from self._kept[1:]
        previous, current = self._kept[-2:]
        for beside in self._beside[len(self._kept) - 2 :]:
            previous, current = current, self._step(previous, current, beside)[2]
            yield current
