"""Labels of any type as numbers. Only which of them are equal matters."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from ._arguments import shown
from ._native import look_alikes, redacted


def label_numbers(name: str, labels: Iterable[Hashable]) -> tuple[list[int], str | None]:
    """Numbers the labels of the argument ``name`` in order of appearance.

    With them comes a sentence that names two labels that a reader would take for one, if there are such.
    """
    if isinstance(labels, str | bytes | Mapping | Set) or not isinstance(labels, Iterable):
        raise TypeError(f"{name} is a {type(labels).__name__}, but must be a sequence of labels")
    if (ndim := getattr(labels, "ndim", 1)) != 1:
        raise ValueError(f"{name} has {ndim} dimensions, but must have one")
    if isinstance(labels, np.ma.MaskedArray):
        labels = labels.tolist()
    numbers: dict[Hashable, int] = {}
    try:
        numbered = [numbers.setdefault(label, len(numbers)) for label in labels]
    except TypeError as error:
        raise TypeError(f"{name} must hold hashable labels: {error}") from None
    distinct = [_plain(label) for label in numbers]
    for number, label in enumerate(distinct):
        if is_missing(label):
            raise ValueError(
                f"{name} has a missing label ({redacted(str(label))}) at position {numbered.index(number)}"
            )
    return numbered, _look_alikes(name, distinct)


def _plain(label: Any) -> Any:
    """Arrow wraps each value, a null too, in an object that equals itself."""
    return label.as_py() if hasattr(label, "as_py") else label


def is_missing(label: Any) -> bool:
    if isinstance(label, tuple):
        return any(is_missing(_plain(part)) for part in label)
    # NaN and pandas.NA don't equal themselves, so each would silently be a label of its own.
    equals_itself = label == label
    return label is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself)


def _look_alikes(name: str, distinct: list[Any]) -> str | None:
    has_text = any(isinstance(label, str) for label in distinct)
    if not has_text or (positions := look_alikes([str(label) for label in distinct])) is None:
        return None
    one, other = (shown(distinct[position]) for position in positions)
    return f"{one} and {other} differ only in case, spacing or encoding, but are two {name}"
