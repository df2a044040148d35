"""Checks of argument types, with errors that name the argument. The engine checks their meaning."""

import functools
import operator
import os
import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any, ParamSpec, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _native

U32_MAX = 2**32 - 1
U64_MAX = 2**64 - 1

# An integer, or a float such as 1e6 that is one.
Whole = SupportsIndex | float

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def points_to_seed(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Tells those who use numpy's or scikit-learn's word for the source of chance what it is called here."""

    @functools.wraps(function)
    def checked(*positional: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        for name in ("rng", "random_state"):
            if name in named:
                raise TypeError(f"there is no argument {name}: use seed, which is an integer such as 42")
        return function(*positional, **named)

    return checked


def shown(value: object) -> str:
    """A value for a message. It may be a key that was given in the wrong place."""
    return _native.redacted(repr(value))


def warn(message: str) -> None:
    """Warns at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame = frame.f_back
        level += 1
    warnings.warn(message, stacklevel=level)


def whole(name: str, value: Whole, low: int = 0, high: int = U64_MAX) -> int:
    # From 2^53 on, a float may not be the number that was typed.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    try:
        if isinstance(value, bool | float):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {shown(value)}, but must be an integer") from None
    if not low <= number <= high:
        raise ValueError(f"{name} is {number}, but must be from {low} to {high}")
    return number


def whole_or_none(name: str, value: Whole | None, low: int = 0, high: int = U64_MAX) -> int | None:
    return None if value is None else whole(name, value, low, high)


def chance(seed: Whole | None, stream: Whole, key: _native.Key | str | None, salt: str) -> dict[str, Any]:
    """The fields that decide the words."""
    fields: dict[str, Any] = {"seed": whole_or_none("seed", seed), "stream": whole("stream", stream)}
    if text("salt", salt):
        fields["salt"] = salt
    if key is not None:
        if not isinstance(key, _native.Key | str):
            raise TypeError(
                f"key is of type {type(key).__name__}, but must be from new_key(), or a key's text"
            )
        fields["key"] = _native.Key(key) if isinstance(key, str) else key
    return fields


def index_range(start: Whole, count: Whole | None, end: int | None = None) -> range:
    return range(*_native.index_range(whole("start", start), whole_or_none("count", count), end))


def thread_limit(threads: Whole | None) -> int | None:
    if (limit := whole_or_none("threads", threads)) is not None:
        _native.thread_count(limit)
    return limit


def text(name: str, value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {shown(value)}, but must be a string")
    return value


def flag(name: str, value: bool) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} is {shown(value)}, but must be True or False")
    return bool(value)


def function_of_batch(function: Callable[..., _Result]) -> Callable[..., _Result]:
    if not callable(function):
        raise TypeError(f"function is {shown(function)}, but must be a function of a batch")
    return function


def choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    """One of ``choices``, in any letter case."""
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{name} is {shown(value)}, but must be one of {', '.join(choices)}")
    return value.lower()


def integer_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        checked = np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        raise TypeError(f"dtype is {shown(dtype)}, which numpy doesn't know") from None
    if checked.kind not in "iu" or not checked.isnative:
        raise TypeError(f"dtype is {checked}, but must be an integer type in native byte order")
    return checked
