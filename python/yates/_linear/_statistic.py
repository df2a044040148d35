"""The statistic of any resamples, with no refit and no copy of the data.

For one column the engine takes the sums. For many, the weights are permuted in place of the residuals,
and matrix products take them.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .._rearrangements import Rearrangements
from .._samples import Array
from .._table import rows_within
from ._formulas import Formula, Parts, ratio

_ENGINE_VALUES = 1 << 24
_MAX_ENGINE_ROWS = 1 << 15
# A batch has at most so many permuted weights, and so many results.
_BATCH_WEIGHTS = 1 << 18
_BATCH_RESULTS = 1 << 20
# It takes its columns in blocks, whose sums stay in the cache.
_BLOCK_SUMS = 1 << 17


class LinearStatistic:
    """Its values are turned so that the greater is the more extreme."""

    def __init__(self, formula: Formula, residuals: Array, rounding: Array, alternative: str) -> None:
        self._formula = formula
        self._residuals = np.ascontiguousarray(residuals)
        self._rounding = rounding
        self._alternative = alternative
        self.columns = len(rounding)
        # The caller has no say in the batch, since a matrix product rounds differently for each size.
        if self.columns == 1:
            self.batch = min(rows_within(_ENGINE_VALUES, formula.weights.size), _MAX_ENGINE_ROWS)
        else:
            self.batch = min(
                rows_within(_BATCH_WEIGHTS, formula.weights.size),
                rows_within(_BATCH_RESULTS, self.columns or 1),
            )

    def only(self, columns: Array) -> "LinearStatistic":
        residuals = self._residuals[:, columns]
        return LinearStatistic(self._formula, residuals, self._rounding[columns], self._alternative)

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(self._residuals**2)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_squares"}

    @cached_property
    def _observed_parts(self) -> Parts:
        sums = self._formula.weights @ self._residuals
        square_sums = self._formula.square_weights @ self._squares
        return self._formula.parts(sums[:, None], square_sums[:, None], self._rounding)

    @property
    def observed(self) -> Array:
        """By the arithmetic of the resamples."""
        return np.asarray(self._extremity(self._observed_parts)[0])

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
        for block, parts in self.parts(rearrangements, indexes):
            values[:, block] = self._extremity(parts)
        return values

    def _extremity(self, parts: Parts) -> Array:
        values = ratio(parts.signal, parts.variance)
        if self._alternative == "greater":
            return values
        return np.asarray((np.negative if self._alternative == "less" else np.abs)(values, out=values))

    def parts(self, rearrangements: Rearrangements, indexes: range) -> Iterator[tuple[slice, Parts]]:
        """Those of these resamples, for one block of columns after another."""
        weights = self._formula.weights
        square_weights = self._formula.square_weights
        if self.columns == 1:
            both = rearrangements.weighted_sums(self._residuals[:, 0], weights, square_weights, indexes)
            sums, square_sums = np.split(np.ascontiguousarray(both.T)[:, :, None], [len(weights)])
            yield slice(1), self._formula.parts(sums, square_sums, self._rounding)
            return

        # A residual gets the weight of the position that it moves to.
        rows = rearrangements.rows(indexes)
        positions = np.empty_like(rows)
        np.put_along_axis(positions, rows, np.arange(rows.shape[1]), axis=1)
        weights = weights.take(positions, axis=1, mode="wrap")
        square_weights = square_weights.take(positions, axis=1, mode="wrap")
        width = rows_within(_BLOCK_SUMS, len(weights) * len(rows))
        for start in range(0, self.columns, width):
            block = slice(start, start + width)
            sums = _product(weights, self._residuals[:, block])
            square_sums = _product(square_weights, self._squares[:, block])
            yield block, self._formula.parts(sums, square_sums, self._rounding[block])


def _product(weights: Array, table: Array) -> Array:
    """As one matrix product, where numpy would make one for each kind of weight."""
    return np.reshape(weights.reshape(-1, len(table)) @ table, (*weights.shape[:2], table.shape[1]))
