"""An example of a plugin package."""

from saddlebench import hookimpl

from .clipped import ClippedGda
from .group_dro import GroupDro


@hookimpl
def saddlebench_plugins() -> list[type]:
    return [ClippedGda, GroupDro]
