"""Checks of argument types, with errors that name the argument. The engine checks their meaning."""

import operator
import secrets
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

U32_MAX = 2**32 - 1
U64_MAX = 2**64 - 1


def whole(name: str, value: SupportsIndex, low: int = 0, high: int = U64_MAX) -> int:
    try:
        if isinstance(value, bool):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if not low <= number <= high:
        raise ValueError(f"{name} is {number}, but must be from {low} to {high}")
    return number


def whole_or_none(name: str, value: SupportsIndex | None, low: int = 0, high: int = U64_MAX) -> int | None:
    return None if value is None else whole(name, value, low, high)


def seed_or_drawn(seed: SupportsIndex | None) -> int:
    """A drawn seed is below 2^53, so that R and JavaScript keep it exactly."""
    return secrets.randbits(53) if seed is None else whole("seed", seed)


def index_range(start: SupportsIndex, count: SupportsIndex) -> range:
    first = whole("start", start)
    return range(first, first + whole("count", count, high=U64_MAX - first))


def text(name: str, value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {value!r}, but must be a string")
    return value


def integer_dtype(dtype: DTypeLike, max_value: int) -> np.dtype[Any]:
    try:
        checked = np.dtype(dtype)
    except TypeError as error:
        raise TypeError(f"dtype is {dtype!r}: {error}") from None
    if checked.kind not in "iu" or not checked.isnative:
        raise TypeError(f"dtype is {checked}, but must be an integer type in native byte order")
    if max_value > (limit := np.iinfo(checked.name).max):
        raise ValueError(f"dtype is {checked}, which stops at {limit}, but values go up to {max_value}")
    return checked


def label_numbers(strata: Iterable[Hashable]) -> list[int]:
    """Numbers the labels in order of appearance."""
    if isinstance(strata, str | bytes | Mapping | Set) or not isinstance(strata, Iterable):
        raise TypeError(f"strata is a {type(strata).__name__}, but must be a sequence of labels")
    if (ndim := getattr(strata, "ndim", 1)) != 1:
        raise ValueError(f"strata has {ndim} dimensions, but must have one")
    numbers: dict[Hashable, int] = {}
    try:
        numbered = [numbers.setdefault(label, len(numbers)) for label in strata]
    except TypeError as error:
        raise TypeError(f"strata must hold hashable labels: {error}") from None
    for label, number in numbers.items():
        # NaN and pandas.NA don't equal themselves, so each would silently be a stratum of its own.
        equals_itself = label == label
        if label is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself):
            raise ValueError(f"strata has a missing label ({label}) at position {numbered.index(number)}")
    return numbered
