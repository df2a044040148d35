"""The commonest linear tests from a few sums, which is faster than a refit.

For many columns, matrix products take the sums. A row moves residuals only within strata, so their means
there stay 0, and need no sums.
"""

from collections.abc import Iterator

import numpy as np

from .. import _native
from .._table import rows_within
from .arrays import EPS, Array
from .linear_statistic import LinearStatistic
from .model import Fit, Formula, Model
from .rearrangements import Rearrangements, engine_batch

# A batch has at most so many permuted weights. It takes its columns in blocks, whose sums stay in the cache.
_BATCH_VALUES = 1 << 18
_BLOCK_SUMS = 1 << 17

_Block = tuple[slice, Array, Array]


def linear_statistic(model: Model, formula: Formula, fit: Fit) -> LinearStatistic:
    if formula.directions.size == 1:
        weights = np.r_[model.tested, formula.weights]
        others = weights[:, (weights != weights[:, -1:]).any(axis=0)]
        if len(model.basis) == 1 and (others == others[:, :1]).all():
            return TwoGroups(model, formula, fit)
        if len(fit.statistic) > 1:
            return SummedT(model, formula, fit)
    if formula is model.formula and model.groups is not None:
        return Groups(model, formula, fit)
    return LinearStatistic(model, formula, fit)


def _batch(weights: Array, columns: int) -> int:
    """Few sums gain most from results that stay in the cache, and many from long matrix products."""
    by_results = rows_within(_BATCH_VALUES * min(len(weights), 8), columns)
    return min(max(by_results, 16), rows_within(_BATCH_VALUES, weights.size))


def _sums(table: Array, weights: Array, square_weights: Array, rows: Array) -> Iterator[_Block]:
    """For each block of columns, weighted sums and those of the squares, as weights × rows × columns."""
    # The weights are permuted in place of the values: each gets those of the position it moves to.
    positions = np.empty_like(rows)
    np.put_along_axis(positions, rows, np.arange(len(table)), axis=1)
    plain, of_squares = (
        each.take(positions, 1).reshape(-1, len(table)) for each in (weights, square_weights)
    )
    are_equal = np.ptp(square_weights) <= EPS * square_weights.max()
    width = rows_within(_BLOCK_SUMS, len(plain) + len(of_squares))
    for columns in (slice(start, start + width) for start in range(0, table.shape[1], width)):
        block = table[:, columns]
        shape = -1, len(rows), block.shape[1]
        # The squares of a column add up to 1, so equal weights need no product.
        squares = np.tile(of_squares[:, :1], block.shape[1]) if are_equal else of_squares @ block**2
        yield columns, (plain @ block).reshape(shape), squares.reshape(shape)


class SummedT(LinearStatistic):
    """With basis B and residuals r, a refit has coefficients c = B r and errors e = r − Bᵀc. With the HC2
    weights W, its variance eᵀW e is rᵀW r − cᵀ(2 B W − B W Bᵀ B) r."""

    def __init__(self, model: Model, formula: Formula, fit: Fit) -> None:
        super().__init__(model, formula, fit)
        weighted = model.basis * formula.weights
        self._weights = np.concatenate([model.basis, 2 * weighted - weighted @ model.basis.T @ model.basis])
        self._factor = 1.0
        self._errors = np.c_[model.signal_error(fit.rounding), model.arithmetic + fit.rounding**2]
        self.batch = _batch(self._weights, len(fit.statistic))

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        t = np.empty((len(indexes), len(self.observed)))
        rows = rearrangements.rows(indexes)
        for columns, sums, [squares] in _sums(self.fit.residuals, self._weights, self.formula.weights, rows):
            block = np.empty_like(squares)
            parts = [sums[: len(self.model.basis)], sums[-len(self.model.basis) :], squares]
            _native.robust_t(parts, self._factor, self._errors[columns], block)
            t[:, columns] = block
        return t


class TwoGroups(SummedT):
    """With only two sets of weights, the sums of the smaller group decide all. The other has the rest."""

    def __init__(self, model: Model, formula: Formula, fit: Fit) -> None:
        super().__init__(model, formula, fit)
        is_like_last = model.tested[0] == model.tested[0, -1]
        own, other = sorted([np.flatnonzero(~is_like_last), np.flatnonzero(is_like_last)], key=len)
        weights = np.r_[self._weights, formula.weights]
        gains = weights[:, own[0]] - weights[:, other[0]]
        self._weights, self._factor = model.tested, gains[1] / gains[0]
        self.batch = _batch(model.tested, len(fit.statistic))
        if len(fit.statistic) == 1:
            values = np.c_[gains[0] * fit.residuals, gains[2] * fit.residuals**2]
            variance, errors = (weights[2, other[0]], self._factor), tuple(self._errors[0])
            self._terms = {"positions": own, "values": values, "variance": variance, "errors": errors}
            self._take = int(own[-1]) + 1
            self.batch = engine_batch(len(values))

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        if len(self.observed) > 1:
            return super().null(rearrangements, indexes)
        return rearrangements.compute(indexes, self._take, **self._terms)


class Groups(LinearStatistic):
    """For groups alone, Wald's statistic is the spread of their means, each weighed by its precision."""

    def __init__(self, model: Model, formula: Formula, fit: Fit) -> None:
        super().__init__(model, formula, fit)
        groups = np.array(model.groups)
        self._sizes = groups.sum(axis=1)[:, None, None]
        self._weights = groups / self._sizes[:, 0]
        self._by_group = np.nonzero(groups)[1]
        self.batch = _batch(groups, len(fit.statistic))

    def _moments(self, rows: Array) -> Iterator[_Block]:
        if len(self.observed) > 1:
            return _sums(self.fit.residuals, self._weights, self._weights, rows)
        values = self.fit.residuals[rows[:, self._by_group], 0]
        starts = np.cumsum(self._sizes) - self._sizes.ravel()
        sums, squares = (np.add.reduceat(each, starts, axis=1).T[:, :, None] for each in (values, values**2))
        return iter([(slice(1), sums / self._sizes, squares / self._sizes)])

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        wald = np.empty((len(indexes), len(self.observed)))
        # It works in place, since passes over memory are half of the time.
        for columns, means, variances in self._moments(rearrangements.rows(indexes)):
            variances -= means**2
            np.maximum(variances, 0, out=variances)
            variances += _native.RIDGE / len(self._by_group) * (self._sizes - 1) / self._sizes
            precisions = np.divide(self._sizes - 1, variances, out=variances)
            means -= np.einsum("grc,grc->rc", precisions, means) / precisions.sum(axis=0)
            np.einsum("grc,grc,grc->rc", precisions, means, means, out=wald[:, columns])
        wald /= len(self._sizes) - 1
        return np.sqrt(wald, out=wald)
