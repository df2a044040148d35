"""The arguments of a linear test, as named columns."""

from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._arguments import shown
from .._labels import is_missing
from .arrays import Array, widened, within_floats
from .frames import Column, frame_of, index_of


def require_same_rows(y: Any, x: Any, **optional: Any) -> None:
    arguments = {"y": y, "x": x} | {name: values for name, values in optional.items() if values is not None}
    shapes = {name: _shape(name, values) for name, values in arguments.items()}
    rows = shapes["y"][0]
    for name, shape in shapes.items():
        if shape[0] != rows:
            cure = ""
            if shapes["y"][1:] == shape[:1]:
                cure = ". If y has a row for each variable, pass y.T"
            elif shape[1:] == (rows,):
                cure = f". Give several columns as a data frame, or as np.column_stack({name})"
            raise ValueError(
                f"{name} has {shape[0]} rows, but y has {rows}: each needs one for each observation{cure}"
            )
    indexes = {name: index_of(values, -len(shapes[name])) for name, values in arguments.items()}
    indexed = [name for name, index in indexes.items() if index is not None]
    for name in indexed[1:]:
        if not indexes[name].equals(indexes[indexed[0]]):
            raise ValueError(
                f"{name} has another pandas index than {indexed[0]}: line them up, as in "
                f"{name}.loc[{indexed[0]}.index], or pass .to_numpy() if the rows are in the same order"
            )


def _shape(argument: str, values: Any) -> tuple[int, ...]:
    shape = (frame_of(values) or _table(values)).shape
    if not shape:
        raise TypeError(
            f"{argument} is of type {type(values).__name__}, but must be an array, a series or a data frame"
        )
    if len(shape) > 2:
        raise ValueError(f"{argument} has shape {shape}, but must be one column or a table")
    if 0 in shape and argument != "covariates":
        raise ValueError(f"{argument} has shape {shape}, so it is empty")
    return shape


def _table(values: Any) -> Array:
    if isinstance(values, np.ma.MaskedArray) and np.ma.getmaskarray(values).any():
        return np.where(values.mask, np.array(None), widened(values.data))
    # numpy would turn all of a list into text if some of it is.
    return np.asarray(values, None if hasattr(values, "__array__") else object)


def columns_of(argument: str, values: Any) -> list[Column]:
    if values is None:
        return []
    if frame := frame_of(values):
        return frame.columns(argument)
    table = widened(_table(values))
    if table.ndim == 1:
        return [Column(argument, None, table)]
    return [Column(argument, place, each) for place, each in enumerate(table.T)]


def outcomes_of(y: Any) -> tuple[Array, list[Hashable] | None]:
    """Numbers with the shape of ``y``, and the names of its columns. What is missing becomes NaN."""
    frame = frame_of(y)
    names = frame.labels if frame and frame.labels != [None] else None
    table = frame.numbers() if frame else widened(_table(y))
    if table is not None and table.dtype.kind in "biuf":
        return within_floats(table), names
    columns = []
    for column in columns_of("y", y):
        if (numbers := numbers_of(column)) is None:
            raise TypeError(f"{column} holds labels, such as {example_of(column)}, but must hold numbers")
        columns.append(numbers)
    return np.column_stack(columns).reshape(_shape("y", y)), names


def numbers_of(column: Column) -> Array | None:
    """``None`` for labels."""
    values = column.values
    if column.categories is not None or values.dtype.kind in "SUT":
        return None
    if values.dtype.kind in "biuf":
        return within_floats(values)
    if values.dtype.kind != "O":
        raise TypeError(f"{column} has dtype {values.dtype}: convert it to real numbers, or to text")

    types = set(map(type, values))
    if all(issubclass(each, str) for each in types):
        return None
    if all(issubclass(each, int) for each in types):
        return within_floats(values)
    present = [value for value in values if not is_missing(value)]
    if others := [value for value in present if not isinstance(value, Real | Decimal | np.bool_)]:
        if all(isinstance(value, str | bytes) for value in present):
            return None
        odd = next((value for value in others if not isinstance(value, str)), others[0])
        raise TypeError(f"{column} holds {shown(odd)}, but must be all numbers, all text, or a categorical")
    numbers = np.array(present)
    filled = np.full(len(values), np.nan)
    filled[[not is_missing(value) for value in values]] = within_floats(widened(numbers))
    return filled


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
