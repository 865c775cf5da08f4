"""The built-in studies."""

from pathlib import Path

from saddlebench import hookimpl


@hookimpl
def saddlebench_plugins() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.toml"))


# Any later name gives way to a third party's plugin that has it too.
FIRST_RELEASED = ["compare", "coupling", "leaderboard", "online-tails", "table1", "theorem1"]
