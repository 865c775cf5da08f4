"""Which rows are positive."""

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError

POSITIVE_WORDS = ("true", "yes", "positive", "pos", "case", "y", "t")


def as_text(labels: Array) -> Array:
    """Labels in the spelling that tables give them."""
    distinct, inverse = np.unique(labels, return_inverse=True)
    spelled = [_spell(str(label)) for label in distinct.astype(str)]
    return np.array(spelled, str)[inverse]


def _spell(label: str) -> str:
    try:
        return f"{float(label):.15g}"
    except ValueError:
        return label.strip().casefold()


def positive_class(labels: Array, wanted: str | None, column: str | None) -> str:
    """The class asked for, against all others. Else the larger number, a word like yes, or the rarer one."""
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
        if _spell(wanted) not in classes:
            raise InputError(f"positive={wanted} is not among the classes in {where}: {found}.")
        return _spell(wanted)
    if len(classes) > 2:
        raise InputError(
            f"{len(classes)} classes were found in {where}: {found}. "
            f"Give positive=CLASS to set one against the rest{other_column}."
        )
    try:
        return str(max(classes, key=float))
    except ValueError:
        return next((word for word in POSITIVE_WORDS if word in classes), str(classes[counts.argmin()]))
