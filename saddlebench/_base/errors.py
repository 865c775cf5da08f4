"""The errors that users are meant to see."""

import difflib
import os
import re
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

_LIBRARIES = {"importlib", "jax", "numba", "numpy", "pluggy", "pydantic", "scipy", "torch"}
# Each is installed by the extra of its name.
AUTODIFF_LIBRARIES = ("jax", "torch")
_OWN_FOLDER = str(Path(__file__).parents[1]) + os.sep
_STANDARD_FOLDER = Path(sysconfig.get_path("stdlib"))
# Numba's colours, and its lines on the compiler's own stages.
_NUMBA_NOISE = re.compile(r"\x1b\[\d+m|Failed in nopython mode pipeline.*")
# A kernel's name, before its digest.
_KERNEL_NAME = re.compile(r"<function (\w+)_[0-9a-f]{24} ")
_MOST_NAMES_LISTED = 30
_LONGEST_MESSAGE = 500


class InputError(Exception):
    """Something that the user gave is wrong, such as a spec, a parameter or a file.

    The message names the cause and the mend. A plugin may raise it too.
    """


class BudgetError(Exception):
    """A method asked for a draw beyond its budget: an index outside 0 to `task.n` − 1."""


class SolverError(Exception):
    """A solver could not certify a best response, a saddle point or a proximal step."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = sorted(known)
    by_case = {each.casefold(): each for each in names}
    nearest = difflib.get_close_matches(name.casefold(), by_case, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_case[nearest[0]]}'?" if nearest else ""
    listed = ", ".join(names[:_MOST_NAMES_LISTED])
    if len(names) > _MOST_NAMES_LISTED:
        listed += ", ..."
    return InputError(f"Unknown {kind} '{name}'.{hint} Known: {listed or 'none'}.")


def explain(error: BaseException) -> str:
    """One line on an exception raised in a plugin, with the last place in the plugin's own code."""
    is_from_numba = type(error).__module__.startswith("numba.")
    text = _compilers_complaint(str(error)) if is_from_numba else str(error)
    message = " ".join(text.split())[:_LONGEST_MESSAGE]
    line = f"{type(error).__name__}: {message}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_plugin_code(frame.filename)]
    if frames:
        last = frames[-1]
        line += f" ({Path(last.filename).name}, line {last.lineno})"
    if isinstance(error, ModuleNotFoundError) and error.name in AUTODIFF_LIBRARIES:
        line += f". {install_hint(error.name)}"
    return line


def _compilers_complaint(text: str) -> str:
    """Without the chain of calls that led to it, which runs through the framework's own kernels."""
    complaint, _, calls = _NUMBA_NOISE.sub("", text).partition("During: ")
    kernel = _KERNEL_NAME.search(calls)
    return f"in the kernel {kernel[1]}, {complaint}" if kernel else complaint


def _is_plugin_code(filename: str) -> bool:
    # Code without a file has a name such as <string>.
    if filename.startswith((_OWN_FOLDER, "<")) or Path(filename).parent == _STANDARD_FOLDER:
        return False
    return _LIBRARIES.isdisjoint(Path(filename).parts)


def install_hint(extra: str) -> str:
    return f"Install saddlebench with its extra: pip install '.[{extra}]'"
