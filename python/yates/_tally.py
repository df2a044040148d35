"""The result of a tally. It is exact, so it adds up over any split of the range."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from . import _native


@dataclass(frozen=True)
class Average:
    """One expression over the deals that matched.

    Attributes:
        mean: ``None`` if none matched.
        standard_error: Of the mean, with the variance taken over n - 1; ``None`` if fewer than two matched.
    """

    expression: str
    mean: float | None
    standard_error: float | None
    sum: int
    sum_of_squares: int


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
        if _expressions(self) != _expressions(other):
            raise ValueError("the two tallies have different expressions")
        matched = self.matched + other.matched
        averages = [
            _average(one.expression, matched, one.sum + two.sum, one.sum_of_squares + two.sum_of_squares)
            for one, two in zip(self.averages, other.averages, strict=True)
        ]
        frequencies = [
            Frequency(one.expressions, dict(sorted((Counter(one.cells) + Counter(two.cells)).items())))
            for one, two in zip(self.frequencies, other.frequencies, strict=True)
        ]
        return Tally(self.tried + other.tried, matched, averages, frequencies)


def _expressions(tally: Tally) -> list[object]:
    return [*(each.expression for each in tally.averages), *(each.expressions for each in tally.frequencies)]


def _average(expression: str, count: int, total: int, squares: int) -> Average:
    return Average(expression, *_native.moments(count, total, squares), total, squares)


def count_here(
    counter: _native.Counter,
    averages: list[str],
    start: int,
    count: int | None,
    end: int | None,
    threads: int | None,
) -> Tally:
    tried, matched, sums, frequencies = counter.run(start, count, end, threads)
    return Tally(
        tried,
        matched,
        [_average(text, matched, *each) for text, each in zip(averages, sums, strict=True)],
        [Frequency(tuple(texts), {tuple(values): n for values, n in cells}) for texts, cells in frequencies],
    )


def of_message(message: Any) -> Tally:
    return Tally(
        message.tried,
        message.matched,
        [
            _average(each.expression, message.matched, int(each.sum), int(each.sum_of_squares))
            for each in message.averages
        ],
        [
            Frequency(tuple(each.expressions), {tuple(cell.values): cell.count for cell in each.cells})
            for each in message.frequencies
        ],
    )
