"""The method contract."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from .._base.arrays import Pair
from .plugin import Plugin
from .task import Brief, Task


class Method(Plugin):
    """Turns n draws into one point. Write `solve`."""

    lockstep: ClassVar[bool] = True
    """False runs one repetition at a time: arrays then have no axis of repetitions."""

    if TYPE_CHECKING:

        @property
        def one_pass(self) -> bool: ...

    else:
        # True promises to read the draws in order, so they are streamed and never held. A subclass may
        # set it as a plain attribute or compute it as a property.
        one_pass: ClassVar[bool] = False

    @abstractmethod
    def solve(self, task: Task) -> Pair:
        """The final x and y, one row for each repetition."""

    def needs(self, brief: Brief) -> str | None:
        """What this problem lacks, such as "strong convexity", or None if the method can run on it."""
        return None

    def settings(self, brief: Brief) -> dict[str, Any]:
        """What the method chooses for itself on this problem, as JSON values for the report."""
        return {}
