"""The problem contract."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._base.arrays import Array, Geometry, Pair
from .._geometry.domain import Domain
from .._geometry.terms import ProximalTerm
from .._objectives.composite import has_terms, sides_of
from .._objectives.constants import Constants
from .._objectives.derived import Unsolved
from .._objectives.objective import Objective
from .._objectives.sampled import SampledObjective
from .plugin import Plugin
from .row_gradient import RowGradient
from .seeds import Purpose, Seeds

# Each optional shortcut, with the methods whose meaning it was written for.
_SHORTCUTS = {
    "gradient_at": ("gradient",),
    "row_gradient": ("gradient", "domains", "observe"),
    "empirical": ("loss", "gradient", "domains"),
    "population": ("loss", "gradient", "domains", "sample", "support"),
    "covariance": ("gradient", "sample", "support"),
    "support": ("sample",),
    "saddlebench_forms": ("loss", "gradient", "proximal_terms", "domains", "sample", "observe"),
}


class Problem(Plugin):
    """min over x, max over y, of E F(x, y, ξ).

    Write `domains`, `sample`, `loss`, `gradient` and `constants`. The rest has generic defaults, which
    closed forms may replace. In `loss` and `gradient`, row i of x, y and draws belong together.
    """

    population_size: ClassVar[int] = 50_000
    """M: how many draws stand in for a population that is known only by sampling."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A shortcut that a base class wrote for its own F must not stand in for a subclass's other F.
        for shortcut, premises in _SHORTCUTS.items():
            author = next(base for base in cls.__mro__ if shortcut in vars(base))
            written = {name: getattr(author, name, None) for name in premises}
            if author is not Problem and any(
                old not in (None, getattr(Problem, name), getattr(cls, name)) for name, old in written.items()
            ):
                setattr(cls, shortcut, getattr(Problem, shortcut))

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        # Bad parameters and files show now, and the data travels with the object to the workers.
        _ = self.X

    @abstractmethod
    def domains(self) -> tuple[Domain, Domain]:
        """The domains of x and of y."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, size: int) -> Array:
        """`size` independent draws along the first axis, made with `rng` alone."""

    @abstractmethod
    def loss(self, x: Array, y: Array, draws: Array) -> Array:
        """F(x, y, ξ), one value a row."""

    @abstractmethod
    def gradient(self, x: Array, y: Array, draws: Array) -> Pair:
        """∇ₓF and ∇ᵧF, shaped like x and y. Neither is negated."""

    @abstractmethod
    def constants(self, geometry: Geometry) -> Constants:
        """The constants in that geometry. Without a simplex it is always "euclidean"."""

    def proximal_terms(self) -> tuple[ProximalTerm | None, ProximalTerm | None]:
        """Convex terms in x and in y, which make F = loss + h(x) − h(y). `loss`, `gradient`, `constants` and an
        objective's `value` and `gradient` leave them out; best responses and saddle points take them in."""
        return None, None

    def gradient_at(self, x: Array, y: Array, draws: Array, rows: Array) -> Pair:
        """`gradient` on `draws[rows]`. A kernel can override it to spare that copy."""
        return self.gradient(x, y, draws.take(rows, axis=0))

    def row_gradient(self) -> RowGradient | None:
        """`gradient` as a kernel. With it, updates run compiled on this problem."""
        return None

    def support(self) -> Pair | None:
        """Every possible draw and its probability, if they are finitely many. Risks are then exact."""
        return None

    def population(self) -> Objective:
        """The expectation of F, on which risks are taken."""
        return _sampled_population(self)

    def empirical(self, chunks: Iterable[Array]) -> Objective:
        """The mean of F over each repetition's sample. A chunk is shaped (draws, repetitions, ...).

        Chunks share one buffer. An override should fold each into running sums, and keep none.
        """
        return SampledObjective.of_samples(self, np.concatenate([chunk.copy() for chunk in chunks]))

    def covariance(self, x: Array, y: Array) -> Array:
        """The covariance of one draw's (∇ₓF, ∇ᵧF) at a single point, for the statistical limit."""
        return _sampled_population(self).covariance(x, y)

    def metrics(self, x: Array, y: Array) -> dict[str, Array]:
        """The problem's own figures, such as a test score: one value a point under each name."""
        return {}

    def facts(self) -> dict[str, Any]:
        """What `describe` adds, as JSON values. A run prints the sentence under "summary"."""
        return {}

    def interpret(self, x: Array, y: Array, value: float) -> dict[str, Any]:
        """The saddle point in the user's terms, as JSON values for `describe`."""
        return {}

    def observe(self, draws: Array) -> Array:
        """What a method sees of these draws, where they are stored as something shorter, like row numbers."""
        return draws

    def saddlebench_forms(self) -> dict[str, dict[str, float]]:
        """The named forms that F has, each with its numbers, for methods that are made for one of them."""
        return {}

    def workspace(self) -> int:
        """The bytes that one repetition's empirical problem and its solver need, where that is large."""
        return 0

    def max_draws(self) -> int | None:
        """Set when `sample` deals this many rows without replacement. Risks are then not reported."""
        return None

    @cached_property
    def _domains(self) -> tuple[Domain, Domain]:
        return self.domains()

    @property
    def X(self) -> Domain:
        """The domain of x."""
        return self._domains[0]

    @property
    def Y(self) -> Domain:
        """The domain of y."""
        return self._domains[1]

    @cached_property
    def _population(self) -> Objective:
        return _for_its_terms(self, "population", self.population())

    @cached_property
    def _one_draw(self) -> Array:
        return draw_sample(self, 1, Purpose.PROBE)


def population_of(problem: Problem) -> Objective:
    """The population, built once."""
    return problem._population


def empirical_of(problem: Problem, chunks: Iterable[Array]) -> Objective:
    return _for_its_terms(problem, "empirical", problem.empirical(chunks))


def _for_its_terms(problem: Problem, hook: str, objective: Objective) -> Objective:
    """Closed forms that a base class wrote know nothing of a subclass's proximal terms. Its values still hold."""
    author: Any = next(base for base in type(problem).__mro__ if hook in vars(base))
    if author is Problem or getattr(author, "proximal_terms", None) is getattr(type(problem), "proximal_terms", None):
        return objective
    had_terms = getattr(author, "proximal_terms", Problem.proximal_terms) is not Problem.proximal_terms
    return Unsolved(objective) if had_terms or has_terms(sides_of(problem)) else objective


def one_draw(problem: Problem) -> Array:
    """A draw that shows the shape and type of all, with a leading axis of one."""
    return problem._one_draw


def _sampled_population(problem: Problem) -> SampledObjective:
    if (support := problem.support()) is not None:
        return SampledObjective.of_support(problem, *map(np.asarray, support))
    return SampledObjective.standing_in(problem, draw_sample(problem, problem.population_size, Purpose.POPULATION))


def draw_sample(problem: Problem, size: int, purpose: Purpose) -> Array:
    """A fixed sample that no repetition shares."""
    draws = np.asarray(problem.sample(Seeds(0, [0], purpose).generators("draws")[0], size))
    if draws.shape[:1] != (size,):
        raise ValueError(f"sample(rng, {size}) must return {size} draws along axis 0, not shape {draws.shape}")
    return draws
