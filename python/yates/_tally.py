"""The result of a tally. It is exact, so it adds up over any split of the range."""

from dataclasses import dataclass, field
from typing import Any

from . import _native


@dataclass(frozen=True)
class Average:
    """One expression over the deals that matched.

    Attributes:
        mean: ``None`` if none matched.
        standard_error: Of the mean, with the variance taken over n - 1; ``None`` if fewer than two matched.
        unseen_bound: If every deal gave the same value, the chance of any other is below this, with 95%
            confidence. Otherwise ``None``.
    """

    expression: str
    mean: float | None
    standard_error: float | None
    sum: int
    sum_of_squares: int
    unseen_bound: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Frequency:
    """How often each value, or pair of values, came.

    Attributes:
        cells: From a tuple with a value of each expression to its count, in rising order.
    """

    expressions: tuple[str, ...]
    cells: dict[tuple[int, ...], int]


@dataclass(frozen=True)
class Tally:
    """What :meth:`Deals.tally` counted. Tallies of different ranges add up with ``+``.

    Attributes:
        tried: The deals that were looked at. Add this to ``start`` to go on from there.
        matched: Those that satisfied the condition, and so were counted.
    """

    tried: int
    matched: int
    averages: list[Average]
    frequencies: list[Frequency]

    def __add__(self, other: "Tally") -> "Tally":
        if not isinstance(other, Tally):
            return NotImplemented
        return from_engine(_native.add_tallies(_for_engine(self), _for_engine(other)))


def from_engine(plain: tuple[int, int, list[Any], list[Any]]) -> Tally:
    tried, matched, averages, frequencies = plain
    return Tally(
        tried,
        matched,
        [Average(*fields) for fields in averages],
        [
            Frequency(tuple(expressions), {tuple(values): count for values, count in cells})
            for expressions, cells in frequencies
        ],
    )


def _for_engine(tally: Tally) -> tuple[int, int, list[Any], list[Any]]:
    averages = [(each.expression, each.sum, each.sum_of_squares) for each in tally.averages]
    frequencies = [(each.expressions, each.cells) for each in tally.frequencies]
    return tally.tried, tally.matched, averages, frequencies
