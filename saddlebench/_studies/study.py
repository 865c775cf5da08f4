"""The form of a study."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from .._base.errors import unknown
from .._statistics.formula import Rate

MAX_BUDGET = 1_000_000_000
MAX_REPS = 10_000_000


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | range) else [value]


Budgets = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_BUDGET)]],
    BeforeValidator(_listed),
    AfterValidator(lambda budgets: sorted(set(budgets))),
    Field(min_length=1, max_length=200),
]
Reps = Annotated[int, Field(ge=1, le=MAX_REPS)]
Delta = Annotated[float, Field(gt=0, lt=1)]
# Specs, or from Python also classes and objects.
Plugins = Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1)]
Part = Literal["risks", "tails", "sweep", "pool", "ranking"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        spelled = {}
        for key, value in given.items():
            name = key.casefold()
            # `problem = "..."` reads better than a list of one, and so does [[claim]].
            name = name if name in cls.model_fields or f"{name}s" not in cls.model_fields else f"{name}s"
            if name not in cls.model_fields:
                raise unknown(f"key in the {cls.__name__.lower()}", key, cls.model_fields)
            if name in spelled:
                raise ValueError(f"{name} is given twice")
            spelled[name] = value
        return spelled


class Claim(Section):
    """A rate that a method is said to have. What is left out comes from the study."""

    id: str = ""
    method: str
    measure: Annotated[
        Literal["strong", "weak", "primal", "quantile", "primal-quantile"],
        BeforeValidator(lambda text: "strong" if str(text).casefold() == "mean" else str(text).casefold()),
    ] = "strong"
    delta: Delta | None = None
    rate: str
    assumptions: Annotated[
        list[Literal["1", "2", "3", "4", "C-SC"]],
        BeforeValidator(lambda names: [str(name).upper() for name in _listed(names)]),
    ] = []
    problems: Plugins | None = None
    budgets: Budgets | None = None
    reps: Reps | None = None
    algorithm: str = ""
    reference: str = ""
    note: str = ""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.measure.endswith("quantile") != (self.delta is not None):
            raise ValueError("a claim has a delta if, and only if, its measure is a quantile")
        try:
            _ = Rate(self.rate, self.delta).power
        except ValueError as error:
            raise ValueError(f"cannot read the rate '{self.rate}': {error}") from None
        return self


class Experiment(Section):
    """Every method on every problem at every budget. What is left out comes from the study."""

    title: str = ""
    description: str = ""
    problems: Plugins | None = None
    methods: Plugins | None = None
    budgets: Budgets | None = None
    reps: Reps | None = None
    deltas: Annotated[list[Delta], BeforeValidator(_listed)] = []
    sweep: str | None = None
    pool: str | None = None
    show: Annotated[list[Part], BeforeValidator(_listed)] | None = None


class Tuning(Section):
    grid: Annotated[list[float], AfterValidator(lambda grid: sorted(set(grid))), Field(min_length=2)] = [
        2.0**k for k in range(-3, 10)
    ]
    reps: Reps = 64


class Tuned(Section):
    """The outcome of a search, shipped with the study so that it need not be repeated."""

    problem: str
    method: str
    value: float


class Study(Experiment):
    """With `methods` and no `experiments`, the study is its own one experiment."""

    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    target: Annotated[float, Field(gt=0)] = 1e-4
    tuning: Tuning | None = None
    tuned: list[Tuned] = []
    experiments: list[Experiment] = []
    claims: list[Claim] = []
    # The ids of the claims that a brief report shows. By default it shows all.
    headline: Annotated[list[str], BeforeValidator(_listed)] = []
    # What reports call a problem or a method, by its spec.
    names: dict[str, Annotated[str, Field(min_length=1, max_length=60)]] = {}
