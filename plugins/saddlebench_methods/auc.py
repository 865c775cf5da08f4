"""Three methods made for AUC. A draw is a row x with a label; p is the share of positive rows, and u and v are the
means of the positive and of the negative rows."""

from typing import ClassVar

import numpy as np

from saddlebench import Array, Averaging, Loop, Oracle, Schedule, Task

from ._auc import AucMethod, Penalty, State, dot, labelled_row, point


class Solam(AucMethod):
    """Stochastic online AUC maximisation (Ying, Wen and Lyu 2016): SGDA with p estimated from the rows so far.

    Steps are s/√t, and weigh the average. The penalty takes a proximal step, as in Lei and Ying (2021).
    """

    name = "solam"

    def start(self, task: Task, w: Array) -> State:
        return w, 0.0, 0.0, 0.0, 0.0

    def update(self, omega: Penalty, run: Oracle, state: State, eta: float) -> tuple[State, Array]:
        w, a, b, alpha, p = state
        x, positive, negative = labelled_row(run)
        p = p + (positive - p) / run.t
        score, plus, minus = dot(w, x), 2 * eta * (1 - p) * positive, 2 * eta * p * negative
        reach = omega.radius * omega.kappa
        w, a, b, alpha = (
            omega.prox(w - (plus * (score - a - 1 - alpha) + minus * (score - b + 1 + alpha)) * x, eta),
            np.clip(a + plus * (score - a), -reach, reach),
            np.clip(b + minus * (score - b), -reach, reach),
            np.clip(alpha + (minus - plus) * score - 2 * eta * p * (1 - p) * alpha, -2 * reach, 2 * reach),
        )
        return (w, a, b, alpha, p), point(w, a, b, alpha)

    def _usual_schedule(self, omega: Penalty) -> str:
        return "sqrt"

    def _usual_averaging(self, schedule: str) -> str:
        return "step"


class Spam(AucMethod):
    """Stochastic proximal AUC maximisation (Natole, Ying and Lyu 2018): a, b and α are set to their best for w.

    That needs p, u and v, which cost a first pass over the sample.
    """

    name = "spam"

    one_pass: ClassVar[bool] = False

    def start(self, task: Task, w: Array) -> State:
        loop = Loop(task)
        (_, n_plus, s_plus, s_minus), _ = loop.run(
            _tally, (loop.start(), 0.0, w, w), task.n, Schedule(0.0), Averaging("last")
        )
        u, v = s_plus / np.maximum(n_plus, 1), s_minus / np.maximum(task.n - n_plus, 1)
        return w, 0.0, 0.0, n_plus / task.n, u, v

    def update(self, omega: Penalty, run: Oracle, state: State, eta: float) -> tuple[State, Array]:
        w, a, b, p, u, v = state
        x, positive, negative = labelled_row(run)
        score, alpha = dot(w, x), b - a
        slope = (1 - p) * positive * (score - a - 1 - alpha) + p * negative * (score - b + 1 + alpha)
        w = omega.prox(w - 2 * eta * slope * x, eta)
        a, b = dot(w, u), dot(w, v)
        return (w, a, b, p, u, v), point(w, a, b, b - a)


def _tally(run: Oracle, state: State, eta: float) -> tuple[State, Array]:
    z, n_plus, s_plus, s_minus = state
    x, positive, negative = labelled_row(run)
    return (z, n_plus + positive, s_plus + positive * x, s_minus + negative * x), z


class Spauc(AucMethod):
    """SPAUC (Lei and Ying 2021, Algorithm 1): proximal SGD in w alone, with p, u and v from the rows so far.

    The gradient (their 2.10) is 2(1 − p)(x − u)(x − u)ᵀw on a positive row or 2p(x − v)(x − v)ᵀw on a negative one,
    plus 2p(1 − p)(1 + (v − u)ᵀw)(v − u).
    """

    name = "spauc"

    def start(self, task: Task, w: Array) -> State:
        return w, 0.0, w, w

    def update(self, omega: Penalty, run: Oracle, state: State, eta: float) -> tuple[State, Array]:
        w, n_plus, u, v = state
        x, positive, negative = labelled_row(run)
        n_plus = n_plus + positive
        p = n_plus / run.t
        u = u + positive / np.maximum(n_plus, 1) * (x - u)
        v = v + negative / np.maximum(run.t - n_plus, 1) * (x - v)
        score, a, b = dot(w, x), dot(w, u), dot(w, v)
        plus, minus = 2 * eta * (1 - p) * positive * (score - a), 2 * eta * p * negative * (score - b)
        apart = 2 * eta * p * (1 - p) * (1 + b - a)
        # η times the gradient is plus·(x − u) + minus·(x − v) + apart·(v − u).
        w = omega.prox(w - (plus + minus) * x + (plus + apart) * u + (minus - apart) * v, eta)
        a, b = dot(w, u), dot(w, v)
        return (w, n_plus, u, v), point(w, a, b, b - a)
