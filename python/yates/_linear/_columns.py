"""The arguments of a linear test, as named columns."""

from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._arguments import shown
from .._labels import is_missing
from .._observation_labels import index_of
from .._samples import Array, exceeds_floats


@dataclass(frozen=True)
class Column:
    """One column of an argument.

    Attributes:
        label: Its pandas name, or its place among several, or ``None``.
        categories: Those of a pandas categorical, in their order.
    """

    argument: str
    label: Hashable
    values: Array
    categories: Any = None

    @property
    def name(self) -> str:
        """What a result calls it."""
        if isinstance(self.label, Integral):
            return f"{self.argument}[{self.label}]"
        return self.argument if self.label is None else str(self.label)

    def __str__(self) -> str:
        return self.argument if self.label is None else f"{self.argument} column {shown(self.label)}"


def require_same_rows(y: Any, x: Any, **optional: Any) -> None:
    arguments = {"y": y, "x": x} | {name: values for name, values in optional.items() if values is not None}
    counts = {name: _row_count(name, values) for name, values in arguments.items()}
    for name, count in counts.items():
        if count != counts["y"]:
            cure = ""
            if _table(y).shape[1:] == (count,):
                cure = ". If y has a row for each variable, pass y.T"
            elif _table(arguments[name]).shape[1:] == (counts["y"],):
                cure = f". Give several columns as a data frame, or as np.column_stack({name})"
            raise ValueError(
                f"{name} has {count} rows, but y has {counts['y']}: each needs one for each observation{cure}"
            )
    indexes = {name: index_of(values, -getattr(values, "ndim", 1)) for name, values in arguments.items()}
    indexed = [name for name, index in indexes.items() if index is not None]
    for name in indexed[1:]:
        if not indexes[name].equals(indexes[indexed[0]]):
            raise ValueError(
                f"{name} has another pandas index than {indexed[0]}: line them up, as in "
                f"{name}.loc[{indexed[0]}.index], or pass .to_numpy() if the rows are in the same order"
            )


def _row_count(argument: str, values: Any) -> int:
    shape = _table(values).shape
    if not shape:
        raise TypeError(
            f"{argument} is of type {type(values).__name__}, but must be an array, a series or a data frame"
        )
    if len(shape) > 2:
        raise ValueError(f"{argument} has shape {shape}, but must be one column or a table")
    if 0 in shape and argument != "covariates":
        raise ValueError(f"{argument} has shape {shape}, so it is empty")
    return int(shape[0])


def _table(values: Any) -> Array:
    if isinstance(values, np.ma.MaskedArray) and np.ma.getmaskarray(values).any():
        return np.array(values.tolist(), object)
    # numpy would turn all of a list into text if some of it is.
    return np.asarray(values, None if hasattr(values, "__array__") else object)


def _is_frame(values: Any) -> bool:
    return index_of(values, -2) is not None


def columns_of(argument: str, values: Any) -> list[Column]:
    if values is None:
        return []
    if _is_frame(values):
        return [_column(argument, label, series) for label, series in values.items()]
    table = _table(values)
    if table.ndim == 1:
        return [_column(argument, getattr(values, "name", None), values)]
    return [Column(argument, place, each) for place, each in enumerate(table.T)]


def _column(argument: str, label: Hashable, values: Any) -> Column:
    categories = getattr(getattr(values, "dtype", None), "categories", None)
    return Column(argument, label, _table(values), categories)


def outcomes_of(y: Any) -> tuple[Array, list[Hashable] | None]:
    """Numbers with the shape of ``y``, and the pandas names of its columns. What is missing becomes NaN."""
    table = _table(y)
    names = list(y.columns) if _is_frame(y) else None
    if table.ndim == 1 and getattr(y, "name", None) is not None:
        names = [y.name]
    dtypes = set(y.dtypes) if _is_frame(y) else {getattr(y, "dtype", None)}
    if dtypes == {table.dtype} and table.dtype.kind in "biuf":
        return _within_floats(table), names
    columns = []
    for column in columns_of("y", y):
        if (numbers := numbers_of(column)) is None:
            raise TypeError(f"{column} holds labels, such as {example_of(column)}, but must hold numbers")
        columns.append(numbers)
    return np.column_stack(columns).reshape(table.shape), names


def numbers_of(column: Column) -> Array | None:
    """``None`` for labels."""
    values = column.values
    if column.categories is not None or values.dtype.kind in "SUT":
        return None
    if values.dtype.kind in "biuf":
        return _within_floats(values)
    if values.dtype.kind != "O":
        raise TypeError(f"{column} has dtype {values.dtype}: convert it to real numbers, or to text")

    types = set(map(type, values))
    if all(issubclass(each, str) for each in types):
        return None
    if all(issubclass(each, int) for each in types):
        # They may be too large for any dtype, so they lose their offset first.
        return np.asarray((values - values[0]).astype(float))
    present = [value for value in values if not is_missing(value)]
    if others := [value for value in present if not isinstance(value, Real | Decimal | np.bool_)]:
        if all(isinstance(value, str | bytes) for value in present):
            return None
        odd = next((value for value in others if not isinstance(value, str)), others[0])
        raise TypeError(f"{column} holds {shown(odd)}, but must be all numbers or all text")
    numbers = np.array([np.nan if is_missing(value) else value for value in values])
    return _within_floats(numbers.astype(float) if numbers.dtype == object else numbers)


def _within_floats(values: Array) -> Array:
    """What float64 would round loses its offset first, while that is exact. No result depends on it."""
    if exceeds_floats(values):
        return np.asarray((values.astype(object) - values[:1].astype(object)).astype(float))
    with np.errstate(all="ignore"):
        return values if values.dtype.itemsize <= 8 else (values - values[0]).astype(float)


def example_of(column: Column) -> str:
    """A label of the column, and if it has one, the label that keeps it from being read as numbers."""
    present = [value for value in column.values.tolist() if not is_missing(value)]
    return shown(min(present, key=is_numeral, default=None))


def is_numeral(label: Any) -> bool:
    try:
        float(str(label).replace(",", "."))
    except ValueError:
        return False
    return True
