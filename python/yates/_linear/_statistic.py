"""The statistic of the data and of any resamples, with no refit."""

from functools import cached_property

import numpy as np

from .._rearrangements import Rearrangements
from .._samples import Array
from ._formulas import Formula, Parts, ratio
from ._sums import sums_of


class LinearStatistic:
    """Its values are turned so that the greater is the more extreme."""

    def __init__(self, formula: Formula, residuals: Array, rounding: Array, alternative: str) -> None:
        self._formula = formula
        self._residuals = residuals
        self._rounding = rounding
        self._alternative = alternative
        self.columns = len(rounding)
        self._sums = sums_of(formula, residuals)
        self.batch = self._sums.batch
        self.take = self._sums.take

    def only(self, columns: Array) -> "LinearStatistic":
        residuals = self._residuals[:, columns]
        return LinearStatistic(self._formula, residuals, self._rounding[columns], self._alternative)

    @cached_property
    def _observed_parts(self) -> Parts:
        sums = self._formula.weights @ self._residuals
        square_sums = self._formula.square_weights @ self._residuals**2
        return self._formula.parts(sums[:, None], square_sums[:, None], self._rounding)

    @property
    def observed(self) -> Array:
        """By the arithmetic of the resamples."""
        signal, variance, _ = self._observed_parts
        return self._turned(ratio(signal, variance)[0, ...])

    def own_tolerance(self) -> Array:
        """How far rounding, in the data or in the sums, can move a resample that ties."""
        signal, variance, largest = self._observed_parts
        with np.errstate(all="ignore"):
            cancellation = largest / variance
            share = self._formula.arithmetic * cancellation + 2 * self._rounding * np.sqrt(cancellation)
            moved = self._formula.signal_error(self._rounding) + np.abs(signal) * (1 - 1 / np.sqrt(1 + share))
            return np.where(variance > 0, moved / np.sqrt(variance), 0)[0, ...]

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        values = np.empty((len(indexes), self.columns))
        for columns, sums, square_sums in self._sums.blocks(rearrangements, indexes):
            self._formula.write_values(sums, square_sums, self._rounding[columns], values[:, columns])
        return self._turned(values)

    def _turned(self, values: Array) -> Array:
        """In place."""
        if self._alternative == "greater":
            return values
        return np.asarray((np.negative if self._alternative == "less" else np.abs)(values, out=values))

    def signals_and_variances(self, rearrangements: Rearrangements, indexes: range) -> Array:
        """Both as resamples × columns."""
        both = np.empty((2, len(indexes), self.columns))
        for columns, sums, square_sums in self._sums.blocks(rearrangements, indexes):
            both[:, :, columns] = self._formula.parts(sums, square_sums, self._rounding[columns])[:2]
        return both
