"""The result of a linear test."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._intervals import Interval
from .._samples import Array
from ._interval import Inversion

# A printed result shows at most so many columns of y, and so many estimates for each.
_SHOWN_COLUMNS = 10
_SHOWN_TERMS = 8


@dataclass(frozen=True, eq=False)
class LinearTestResult:
    """The result of :func:`linear_test`. With the data, it holds all that replays it.

    For one column of ``y`` the figures are numbers. For a table they are arrays, in the order of its columns.

    Attributes:
        estimate: The coefficient of ``x``. For an F test, a first axis has one for each of ``terms``.
        statistic: t or F.
        pvalue: ``(b + 1) / (m + 1)``, where ``b`` of the ``m`` resamples were at least as extreme. For a
            column that stopped, ``stop_after / n_resamples``.
        adjusted_pvalue: With ``adjust="max"``, p-values that control the family-wise error.
        n_resamples: The resamples that were taken. With ``stop_after``, each column has its own number.
        max_resamples: The ``n_resamples`` that was asked for.
        seed: The seed, given or drawn.
        terms: What each coefficient is, such as ``"new minus old"`` or ``"slope on dose"``.
        columns: The pandas names of the columns of ``y``, or ``None``.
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
    # An F test has none.
    _inversion: Inversion | None = field(repr=False)

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """The least and the greatest coefficient that this test doesn't reject, up to infinity.

        It goes through all ``max_resamples`` rows again, in this process, and is not adjusted.
        """
        if self._inversion is None:
            raise ValueError(
                f"x makes {len(self.terms)} columns, but confidence_interval is for one: "
                "compare two groups at a time"
            )
        ends = np.full((2, *np.shape(self.pvalue)), np.nan)
        has_test = ~np.isnan(self.pvalue)
        ends[:, has_test] = self._inversion.ends(self.max_resamples, self.alternative, level)
        return Interval(*ends)

    def __repr__(self) -> str:
        pvalues = np.atleast_1d(self.pvalue)
        sizes = np.abs(np.atleast_1d(self.statistic))
        is_cut = len(pvalues) > _SHOWN_COLUMNS
        shown = np.lexsort([-sizes, pvalues])[:_SHOWN_COLUMNS] if is_cut else np.arange(len(pvalues))
        lines = [self._title, *self._table(shown)]
        if is_cut:
            lines.append(f"These are the {len(shown)} of {len(pvalues)} columns with the smallest p-values.")
        if len(self.terms) > _SHOWN_TERMS:
            lines.append(f"These are the first {_SHOWN_TERMS} of {len(self.terms)} estimates.")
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

    def _table(self, shown: Array) -> list[str]:
        estimates = np.reshape(self.estimate, (len(self.terms), -1))
        figures = [*zip(self.terms, estimates, strict=True)][:_SHOWN_TERMS]
        figures += [("t" if len(self.terms) == 1 else "F", self.statistic), ("pvalue", self.pvalue)]
        if self.adjust is not None:
            figures.append(("adjusted_pvalue", self.adjusted_pvalue))
        cells = [
            [title, *(f"{value:.4g}" for value in np.atleast_1d(each)[shown])] for title, each in figures
        ]
        if self.stop_after is not None:
            cells.append(["n_resamples", *map(str, np.atleast_1d(self.n_resamples)[shown])])
        names = ["", *(self._name_of(column) for column in shown)]
        justified = [[name.ljust(max(map(len, names))) for name in names]]
        justified += [[cell.rjust(max(map(len, column))) for cell in column] for column in cells]
        return ["  ".join(row) for row in zip(*justified, strict=True)]

    def _name_of(self, column: int) -> str:
        if self.columns is not None:
            return str(self.columns[column])
        return f"y[{column}]" if np.ndim(self.pvalue) else "y"
