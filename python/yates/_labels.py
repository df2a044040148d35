"""Labels of any type as numbers. Only which of them are equal matters."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from ._arguments import warn
from ._native import look_alikes


def label_numbers(name: str, labels: Iterable[Hashable]) -> list[int]:
    """Numbers the labels of the argument ``name`` in order of appearance."""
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
            raise ValueError(f"{name} has a missing label ({label}) at position {numbered.index(number)}")
    if any(isinstance(label, str) for label in distinct):
        _warn_of_look_alikes(name, distinct)
    return numbered


def _plain(label: Any) -> Any:
    """Arrow wraps each value, a null too, in an object that equals itself."""
    return label.as_py() if hasattr(label, "as_py") else label


def is_missing(label: Any) -> bool:
    if isinstance(label, tuple):
        return any(is_missing(_plain(part)) for part in label)
    # NaN and pandas.NA don't equal themselves, so each would silently be a label of its own.
    equals_itself = label == label
    return label is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself)


def _warn_of_look_alikes(name: str, distinct: list[Any]) -> None:
    positions = look_alikes([str(label) for label in distinct])
    if positions is not None:
        one, other = (distinct[position] for position in positions)
        warn(f"{one!r} and {other!r} differ only in case, spacing or encoding, but are two {name}")
