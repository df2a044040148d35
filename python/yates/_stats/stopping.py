"""Besag and Clifford's rule: a tail stops at its ``h``-th resample that is at least as extreme.

The resamples go in rounds, each as long as all before it, and a round leaves out the columns whose tails have
all stopped. Rounds and parts follow from the request alone, so the workers can't change a result.
"""

from dataclasses import dataclass

import numpy as np

from .._table import rows_within, split
from .arrays import Array
from .counting import Resamples, Tails, batches, true_by_column
from .linear_statistic import LinearStatistic
from .rearrangements import Rearrangements
from .summed import linear_statistic
from .workers import MAX_PARTS, Workers

_FIRST_ROUND = 64
# The resamples of a part, times its tails.
_PART_VALUES = 1 << 22


@dataclass(frozen=True)
class _Finder:
    statistic: LinearStatistic
    rearrangements: Rearrangements
    tails: Tails

    def of_range(self, indexes: range) -> Array:
        """A bit for each resample, tail and column, set if it is at least as extreme."""
        nulls = batches(self.statistic, self.rearrangements, indexes)
        return np.packbits(np.concatenate([self.tails.reached(null) for null in nulls]))


def test_until(
    stop_after: int, resamples: Resamples, statistic: LinearStatistic, tails: Tails
) -> tuple[Array, Array]:
    """For each column, its p-value and the resamples that it took."""
    extreme = np.zeros(tails.shape, int)
    taken = np.full(tails.shape, resamples.count)
    start = 0
    with Workers(resamples.client, resamples.progress, resamples.count) as workers:
        while start < resamples.count and (running := np.flatnonzero(extreme.min(axis=0) < stop_after)).size:
            remaining = linear_statistic(statistic.model, statistic.formula, statistic.fit.only(running))
            finder = _Finder(remaining, resamples.rearrangements, tails.only(running))
            shape = finder.tails.shape
            part_rows = rows_within(_PART_VALUES, shape[0] * shape[1])
            stop = min(start + max(start, _FIRST_ROUND), start + MAX_PARTS * part_rows, resamples.count)
            parts = list(split(range(start, stop), part_rows))
            for bits, part in zip(workers.map(finder, parts), parts, strict=True):
                flags = np.unpackbits(bits, count=len(part) * shape[0] * shape[1]).reshape(-1, *shape)
                lacking = stop_after - extreme[:, running]
                found = true_by_column(flags)
                sides, columns = np.nonzero((lacking > 0) & (found >= lacking))
                has_enough = flags[:, sides, columns].cumsum(axis=0) >= lacking[sides, columns]
                taken[sides, running[columns]] = part.start + has_enough.argmax(axis=0) + 1
                extreme[:, running] += np.minimum(found, lacking)
            start = stop
    of_tails = np.where(extreme == stop_after, extreme / taken, resamples.share(extreme))
    return tails.pvalues(of_tails), taken.max(axis=0)
