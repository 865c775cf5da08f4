"""AUC maximisation with a linear scorer (Pirau, section 4.2)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from saddlebench import Array, Ball, Box, Constants, Geometry, Objective, Product, RowGradient

from ._auc_data import Rows
from ._auc_gradient import auc_gradient
from ._auc_objective import AucObjective, class_means, fold
from ._data_problem import DataProblem
from ._scaling import largest_norm
from ._trust_region import dot


@dataclass(frozen=True)
class _Data:
    train: Rows
    test: Rows | None
    p: float
    kappa: float
    centres: Array
    gradient: RowGradient


class Auc(DataProblem):
    """The square-loss surrogate of AUC, with x = (w, a, b) and y = α, plus β‖w‖².

    The population is uniform on the training rows, so risks are exact. σ_y is 2p(1 − p), not O(β) as the
    paper says, and one draw curves only one of a and b, so Assumption 1 holds for the population alone.
    """

    name = "auc"

    beta: float = Field(0.1, ge=0, description="regularisation β")
    radius: float = Field(5.0, gt=0, description="‖w‖ ≤ radius")

    @cached_property
    def _data(self) -> _Data:
        train = self._rows.train
        p, kappa = float(train.positive.mean()), largest_norm(train.features)
        return _Data(train, self._rows.test, p, kappa, class_means(train), auc_gradient(train, self.beta))

    def domains(self) -> tuple[Product, Box]:
        reach = self.radius * self._data.kappa
        weights = Ball(self._data.train.features.shape[1], self.radius)
        return Product(weights, Box([-reach] * 2, [reach] * 2)), Box([-2 * reach], [2 * reach])

    def loss(self, x: Array, y: Array, draws: Array) -> Array:
        p, train = self._data.p, self._data.train
        w, a, b, alpha = x[:, :-2], x[:, -2], x[:, -1], y[:, 0]
        score = dot(w, train.features[draws])
        if_positive = (1 - p) * ((score - a) ** 2 - 2 * (1 + alpha) * score)
        if_negative = p * ((score - b) ** 2 + 2 * (1 + alpha) * score)
        own = np.where(train.positive[draws], if_positive, if_negative)
        return np.asarray(own - p * (1 - p) * alpha**2 + self.beta * dot(w, w))

    def gradient(self, x: Array, y: Array, draws: Array) -> tuple[Array, Array]:
        return self._data.gradient(x, y, draws)

    def row_gradient(self) -> RowGradient:
        return self._data.gradient

    def saddlebench_forms(self) -> dict[str, dict[str, float]]:
        l1 = getattr(self, "l1", 0.0)
        return {"auc": {"beta": self.beta, "l1": l1, "radius": self.radius, "kappa": self._data.kappa}}

    def constants(self, geometry: Geometry) -> Constants:
        return self._constants

    @cached_property
    def _constants(self) -> Constants:
        p, kappa, population = self._data.p, self._data.kappa, self._on_all_rows()
        heavier, reach = 2 * max(p, 1 - p), self.radius * kappa
        in_w = heavier * kappa * (1 + 4 * reach) + 2 * self.beta * self.radius
        in_x, in_y = math.hypot(in_w, 2 * heavier * reach), (heavier + 4 * p * (1 - p)) * reach
        return Constants(
            # Without β the curvature is the data's smallest variance, too slight to set steps by.
            sigma_x=population.least_curvature() if self.beta else 0.0,
            sigma_y=2 * p * (1 - p),
            draw_sigma_x=0.0,
            smoothness=heavier * (kappa**2 + 1) + 2 * self.beta,
            gradient_bound=math.hypot(in_x, in_y),
            lipschitz_x=in_x,
            lipschitz_y=in_y,
            coupling=heavier * kappa,
            mean_coupling=population.coupling(),
        )

    def population(self) -> Objective:
        return self._on_all_rows()

    def _on_all_rows(self) -> AucObjective:
        rows = np.arange(len(self._data.train.positive))[:, None]
        return self._objective(np.array_split(rows, len(rows) // 4096 + 1), is_population=True)

    def empirical(self, chunks: Iterable[Array]) -> Objective:
        return self._objective(chunks, is_population=False)

    def _objective(self, chunks: Iterable[Array], is_population: bool) -> AucObjective:
        data = self._data
        moments = fold(data.train, data.centres, chunks)
        count = None if is_population else len(moments.weights)
        return AucObjective(self, moments, self.beta, data.p * (1 - data.p), self.radius, count)

    def workspace(self) -> int:
        return 48 * self.X.dim**2

    def metrics(self, x: Array, y: Array) -> dict[str, Array]:
        scored = {"auc": self._data.train if self.draw == "replace" else None, "test_auc": self._data.test}
        return {name: rows.auc(x[:, :-2]) for name, rows in scored.items() if rows}
