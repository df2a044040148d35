"""Weighted sums of permuted residuals and of their squares, with no copy of the data.

For one column the engine takes them, and for many matrix products do. They are weights × resamples × columns.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._rearrangements import Rearrangements, engine_batch
from .._samples import Array
from .._table import rows_within
from ._formulas import Formula

# A batch has at most so many permuted weights, and so many results.
_BATCH_WEIGHTS = 1 << 18
_BATCH_RESULTS = 1 << 21
# It takes its columns in blocks, whose sums stay in the cache.
_BLOCK_SUMS = 1 << 17


class Block(NamedTuple):
    columns: slice
    sums: Array
    square_sums: Array


class Sums(Protocol):
    """One way to take them.

    Attributes:
        batch: The caller has no say in it, since a matrix product rounds differently for each size.
        take: The shortest prefix of a row that decides the sums.
    """

    batch: int
    take: int

    def blocks(self, rearrangements: Rearrangements, indexes: range) -> Iterator[Block]: ...


def sums_of(formula: Formula, residuals: Array) -> Sums:
    if residuals.shape[1] != 1:
        return _ManyColumns(formula, residuals)
    weights = np.concatenate([formula.weights, formula.square_weights])
    is_like_first = (weights == weights[:, :1]).all(axis=0)
    others = weights[:, ~is_like_first]
    if (others == others[:, :1]).all():
        return _TwoGroups(formula, residuals[:, 0], is_like_first)
    return _OneColumn(formula, residuals[:, 0])


class _OneColumn:
    def __init__(self, formula: Formula, residuals: Array) -> None:
        self._formula = formula
        self._residuals = residuals
        self.batch = engine_batch(formula.weights.size)
        self.take = len(residuals)

    def blocks(self, rearrangements: Rearrangements, indexes: range) -> Iterator[Block]:
        weights = self._formula.weights
        both = rearrangements.weighted_sums(self._residuals, weights, self._formula.square_weights, indexes)
        yield Block(slice(1), *np.split(np.ascontiguousarray(both.T)[:, :, None], [len(weights)]))


class _TwoGroups:
    """With only two sets of weights, the smaller group's plain sums decide all. The other has the rest."""

    def __init__(self, formula: Formula, residuals: Array, is_like_first: Array) -> None:
        groups = (np.flatnonzero(is_like_first), np.flatnonzero(~is_like_first))
        smaller, larger = sorted(groups, key=len)
        self._positions = smaller.astype(np.uint32)
        self._table = np.column_stack([residuals, residuals**2])
        self._gains = formula.weights[:, smaller[0]] - formula.weights[:, larger[0]]
        self._square_gains = formula.square_weights[:, smaller[0]] - formula.square_weights[:, larger[0]]
        # The residuals themselves add up to 0.
        self._square_offsets = formula.square_weights[:, larger[0]] * self._table[:, 1].sum()
        self.batch = engine_batch(formula.weights.size)
        self.take = int(smaller[-1]) + 1

    def blocks(self, rearrangements: Rearrangements, indexes: range) -> Iterator[Block]:
        plain, squares = rearrangements.sums_at(self._positions, self._table, indexes).T
        square_sums = np.outer(self._square_gains, squares) + self._square_offsets[:, None]
        yield Block(slice(1), np.outer(self._gains, plain)[:, :, None], square_sums[:, :, None])


class _ManyColumns:
    """The weights are permuted in place of the residuals: each gets those of the position it moves to."""

    def __init__(self, formula: Formula, residuals: Array) -> None:
        self._formula = formula
        self._residuals = residuals
        self.take, columns = residuals.shape
        self.batch = min(
            rows_within(_BATCH_WEIGHTS, formula.weights.size), rows_within(_BATCH_RESULTS, columns or 1)
        )

    @cached_property
    def _tables(self) -> list[tuple[slice, Array, Array]]:
        """For each block, its residuals and their squares."""
        width = rows_within(_BLOCK_SUMS, len(self._formula.weights) * self.batch)
        spans = [slice(start, start + width) for start in range(0, self._residuals.shape[1], width)]
        return [(span, self._residuals[:, span].copy(), self._residuals[:, span] ** 2) for span in spans]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    def blocks(self, rearrangements: Rearrangements, indexes: range) -> Iterator[Block]:
        rows = rearrangements.rows(indexes)
        positions = np.empty_like(rows)
        np.put_along_axis(positions, rows, np.arange(rows.shape[1]), axis=1)
        weights = self._formula.weights.take(positions, axis=1, mode="wrap")
        square_weights = self._formula.square_weights.take(positions, axis=1, mode="wrap")
        for span, residuals, squares in self._tables:
            yield Block(span, _product(weights, residuals), _product(square_weights, squares))


def _product(weights: Array, table: Array) -> Array:
    """As one matrix product, where numpy would make one for each kind of weight."""
    return np.reshape(weights.reshape(-1, len(table)) @ table, (*weights.shape[:2], table.shape[1]))
