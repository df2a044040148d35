"""The result of a linear test."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import Array
from .interval import Interval, Inversion

# A printed result shows at most so many columns of y, and for Wald's test the estimates of so many.
_SHOWN_COLUMNS = 10
_SHOWN_ESTIMATES = 5


@dataclass(frozen=True, eq=False)
class LinearTestResult:
    """The result of :func:`linear_test`. With the data, it holds all that replays it.

    For one column of ``y`` the figures are numbers. For a table they are arrays, in the order of its columns.

    Attributes:
        estimate: The coefficient of ``x``. For Wald's test, a first axis has one for each of ``terms``.
        statistic: t, or Wald's statistic.
        pvalue: ``(b + 1) / (m + 1)``, where ``b`` of the ``m`` resamples were at least as extreme, or
            ``stop_after / n_resamples`` for a column that stopped. It is doubled where it goes by tails.
        adjusted_pvalue: With ``adjust="max"``, p-values that control the family-wise error.
        n_resamples: The resamples that were taken. With ``stop_after``, each column has its own number.
        max_resamples: The ``n_resamples`` that was asked for.
        seed: The seed, given or drawn.
        terms: What each coefficient is, such as ``"new minus old"`` or ``"slope on dose"``.
        columns: The names of the columns of ``y``, or ``None``.
    """

    estimate: Any
    statistic: Any
    pvalue: Any
    adjusted_pvalue: Any
    n_resamples: Any
    max_resamples: int
    seed: int
    stream: int
    alternative: str
    adjust: str | None
    stop_after: int | None
    terms: list[str]
    columns: list[Hashable] | None
    _title: str = field(repr=False)
    _inversion: Inversion | None = field(repr=False)
    # Earlier releases stored none, and had the classical F.
    _joint_statistic: str = field(default="F", repr=False)

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """The least and the greatest coefficient that this test doesn't reject, up to infinity.

        It goes through all ``max_resamples`` rows again, in this process, and is not adjusted.
        """
        if self._inversion is None:
            raise ValueError(
                f"x makes {len(self.terms)} columns, but confidence_interval is for one: "
                "compare two groups at a time"
            )
        return self._inversion.interval(level)

    def __repr__(self) -> str:
        pvalues = np.atleast_1d(self.pvalue)
        is_cut = len(pvalues) > _SHOWN_COLUMNS
        strongest_first = np.lexsort([-np.abs(np.atleast_1d(self.statistic)), pvalues])
        shown = strongest_first[:_SHOWN_COLUMNS] if is_cut else np.arange(len(pvalues))
        lines = [self._title, *self._table_of_tests(shown)]
        if is_cut:
            lines.append(f"These are the {len(shown)} of {len(pvalues)} columns with the smallest p-values.")
        if len(self.terms) > 1:
            lines += self._table_of_estimates(shown[:_SHOWN_ESTIMATES])
        replay = {
            "alternative": self.alternative,
            "n_resamples": self.max_resamples,
            "adjust": self.adjust,
            "stop_after": self.stop_after,
            "seed": self.seed,
            "stream": self.stream,
        }
        lines.append(", ".join(f"{name}={value!r}" for name, value in replay.items() if value is not None))
        return "\n".join(lines)

    def _table_of_tests(self, shown: Array) -> list[str]:
        figures = [(self.terms[0], self.estimate), ("t", self.statistic)]
        if len(self.terms) > 1:
            figures = [(self._joint_statistic, self.statistic)]
        figures.append(("pvalue", self.pvalue))
        if self.adjust is not None:
            figures.append(("adjusted_pvalue", self.adjusted_pvalue))
        if self.stop_after is not None:
            figures.append(("n_resamples", self.n_resamples))
        names = [self._name_of(column) for column in shown]
        return _table("", names, [(title, np.atleast_1d(values)[shown]) for title, values in figures])

    def _table_of_estimates(self, shown: Array) -> list[str]:
        estimates = np.reshape(self.estimate, (len(self.terms), -1))
        return _table("estimate", self.terms, [(self._name_of(each), estimates[:, each]) for each in shown])

    def _name_of(self, column: int) -> str:
        if self.columns is not None:
            return str(self.columns[column])
        return f"y[{column}]" if np.ndim(self.pvalue) else "y"


def _table(corner: str, names: list[str], columns: list[tuple[str, Array]]) -> list[str]:
    width = max(map(len, [corner, *names]))
    lines = [name.ljust(width) for name in [corner, *names]]
    for title, values in columns:
        cells = [title, *(format(value, "d" if values.dtype.kind == "i" else ".4g") for value in values)]
        width = max(map(len, cells))
        lines = [f"{line}  {cell:>{width}}" for line, cell in zip(lines, cells, strict=True)]
    return lines
