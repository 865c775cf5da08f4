"""How values are spelled, and which rows are positive."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError

POSITIVE_WORDS = ("true", "yes", "positive", "pos", "case", "y", "t")


def folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def bare(word: str) -> str:
    """Without spaces and punctuation. Signs stay, as in A+ and A-, or >9 and <=9."""
    return re.sub(r"""[\s_.,;:!?#*/'"‘’“”`()]|(?<=\w)[-–](?=\w)""", "", folded(word))


def twins(words: Iterable[str], where: str) -> list[str]:
    """A warning if two texts differ only in punctuation."""
    seen: dict[str, str] = {}
    for word in sorted(words):
        if re.search(r"[^\W\de]", word) and seen.setdefault(bare(word), word) != word:
            return [f"'{seen[bare(word)]}' and '{word}' in {where} differ only in punctuation, but are kept apart."]
    return []


def as_text(labels: Array) -> Array:
    """One spelling for each class, and an empty one for a missing label."""
    distinct, inverse = np.unique(labels, return_inverse=True)
    words = np.char.decode(distinct, "utf-8", "replace") if distinct.dtype.kind == "S" else distinct.astype(str)
    return np.array([_spell(str(word)) for word in words], str)[inverse]


def _spell(label: str) -> str:
    """Without the quotes or the full stop that some programs add."""
    label = re.sub(r"""^(?:b(?=['"]))?['"‘“](.+)['"’”]$""", r"\1", label.strip().removesuffix(".")).strip()
    try:
        return f"{float(label) + 0:.15g}".replace("nan", "")
    except ValueError:
        return folded(label)


def positive_classes(labels: Array, wanted: str | None, column: str | None) -> list[str]:
    """The classes asked for, against all others. Else the larger number, a word like yes, or the rarer one."""
    classes, counts = np.unique(labels, return_counts=True)
    found = ", ".join(classes[:12]) + (", ..." if len(classes) > 12 else "")
    where = f"the label column '{column}'" if column else "the labels"
    other_column = ", or label=COLUMN for another column" if column else ""
    if len(classes) < 2:
        raise InputError(
            f"only one class was found in {where}: {found or 'none'}. "
            f"Give data with rows both of positive=CLASS and of another class{other_column}."
        )
    if wanted is not None:
        parts = [wanted] if _spell(wanted) in classes else re.split(r"(?<=.)\+(?!\+|$)", wanted)
        chosen = list(dict.fromkeys(map(_spell, parts)))
        if not set(chosen) <= set(classes):
            raise InputError(f"positive={wanted} is not among the classes in {where}: {found}.")
        if len(chosen) == len(classes):
            raise InputError(f"positive={wanted} leaves no class to be the negative one.")
        return chosen
    if len(classes) > 2:
        raise InputError(
            f"{len(classes)} classes were found in {where}: {found}. Give positive=CLASS to set one against "
            f"the rest, or positive=CLASS+CLASS for several{other_column}. {' '.join(twins(classes, where))}".strip()
        )
    try:
        return [str(max(classes, key=float))]
    except ValueError:
        return [next((word for word in POSITIVE_WORDS if word in classes), str(classes[counts.argmin()]))]
