"""The errors that users are meant to see."""

import difflib
import os
import traceback
from collections.abc import Iterable
from pathlib import Path

_LIBRARIES = {"importlib", "numba", "numpy", "pluggy", "pydantic", "scipy"}


class InputError(Exception):
    """Something the user gave is wrong. The message names the cause and the mend."""


class BudgetError(Exception):
    """A method asked for a draw beyond its budget."""


class SolverError(Exception):
    """A solver could not certify its answer."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = sorted(known)
    by_case = {each.casefold(): each for each in names}
    nearest = difflib.get_close_matches(name.casefold(), by_case, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_case[nearest[0]]}'?" if nearest else ""
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return InputError(f"Unknown {kind} '{name}'.{hint} Known: {listed or 'none'}.")


def explain(error: BaseException) -> str:
    """One line on an exception raised in a plugin, with the last place in the plugin's own code."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((str(Path(__file__).parents[1]) + os.sep, "<"))
        and not _LIBRARIES.intersection(Path(frame.filename).parts)
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}{place}"
