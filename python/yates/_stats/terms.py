"""What a linear model is made of: numbers, an indicator for each level, and strata."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._arguments import shown
from .._labels import is_missing
from .arrays import Array
from .columns import example_of, is_numeral, numbers_of
from .frames import Column
from .observation_labels import distinct_numbers

# For x, and again for the covariates. Each costs two sums over all observations in every resample.
MAX_TERMS = 500
# Text with more different numbers than this, or than half its rows, was hardly meant as groups.
_MOST_NUMERALS = 10


@dataclass(frozen=True)
class Term:
    """A column of the model: numbers as they are, or the indicator of a level.

    Attributes:
        name: What its coefficient is, for the result.
        source: Where it comes from, for an error.
        is_reference: It is a first level, which has no coefficient, since the others are compared with it.
    """

    name: str
    source: str
    values: Array
    is_level: bool = False
    is_reference: bool = False


def terms_of(columns: list[Column]) -> list[Term]:
    terms: list[Term] = []
    for column in columns:
        require_complete(column)
        if (numbers := numbers_of(column)) is None:
            terms += _indicators(column, prefix=f"{column.name}: " if len(columns) > 1 else "")
        else:
            terms.append(Term(f"slope on {column.name}", str(column), numbers))
        if sum(not term.is_reference for term in terms) > MAX_TERMS:
            raise ValueError(f"{column.argument} makes more than {MAX_TERMS} columns, which is the limit")
    return terms


def strata_of(columns: list[Column]) -> list[int]:
    """With several columns, each combination of their labels is a stratum."""
    for column in columns:
        require_complete(column)
    numbers = [distinct_numbers("strata", each.values.tolist(), bool(each.categories)) for each in columns]
    return numbers[0] if len(numbers) == 1 else distinct_numbers("strata", zip(*numbers, strict=True))


def require_complete(column: Column) -> None:
    values = column.values
    if values.dtype.kind == "f":
        faulty = np.flatnonzero(~np.isfinite(values)).tolist()
    elif values.dtype.kind in "OT":
        faulty = [row for row, value in enumerate(values) if _is_missing_or_infinite(value)]
    else:
        return
    if faulty:
        raise ValueError(
            f"{column} has a missing or infinite value ({values[faulty[0]]}) at position {faulty[0]}: "
            "leave such rows out of every argument"
        )


def _is_missing_or_infinite(value: Any) -> bool:
    if isinstance(value, str | int):
        return False
    return is_missing(value) or (isinstance(value, Real | Decimal) and abs(value) == np.inf)


def _indicators(column: Column, prefix: str) -> list[Term]:
    labels = column.values.tolist()
    # In order of appearance, which is how their numbers go too.
    levels = list(dict.fromkeys(labels))
    if len(levels) > MAX_TERMS + 1:
        raise ValueError(
            f"{column} has {len(levels)} different labels, such as {example_of(column)}, but the limit is "
            f"{MAX_TERMS + 1}: convert numbers from text, and pass subjects or pairs as strata"
        )
    numerals = sum(map(is_numeral, levels))
    if not column.categories and numerals > max(min(_MOST_NUMERALS, len(labels) / 2), len(levels) / 2):
        raise ValueError(
            f"{column} is text, such as {example_of(column)}, with {numerals} different numbers: convert it "
            "to numbers for a slope, or to a categorical if groups are meant"
        )
    if len(levels) == 1 and column.argument == "x":
        raise ValueError(f"{column} has only the level {shown(levels[0])}, so there is nothing to compare")
    numbers = np.array(distinct_numbers(f"levels of {column}", labels, bool(column.categories)))
    places = {label: place for place, label in enumerate(column.categories or sorted(levels))}
    order = sorted(range(len(levels)), key=lambda number: places[levels[number]])
    return [
        Term(
            f"{prefix}{levels[number]} minus {levels[order[0]]}",
            f"level {shown(levels[number])} of {column}",
            numbers == number,
            is_level=True,
            is_reference=number == order[0],
        )
        for number in order
    ]
