"""Besag and Clifford's rule: a column stops at its ``h``-th resample that is at least as extreme.

The resamples go in rounds, each as long as all before it, and a round leaves out the columns that have
stopped. Rounds and parts follow from the request alone, so the workers can't change a result.
"""

from dataclasses import dataclass

import numpy as np

from .._counting import Resampling, true_by_column
from .._pilot import PILOT_RESAMPLES
from .._rearrangements import Rearrangements
from .._samples import Array
from .._table import rows_within, split
from .._workers import MAX_PARTS, Workers
from ._statistic import LinearStatistic

# The resamples of a part, times its columns.
_PART_VALUES = 1 << 22


@dataclass(frozen=True)
class _Finder:
    resampling: Resampling
    thresholds: Array

    def of_range(self, indexes: range) -> Array:
        """A bit for each resample and column, set if it is at least as extreme."""
        return np.packbits(
            np.concatenate([null >= self.thresholds for null in self.resampling.values(indexes)])
        )


def count_until(
    stop_after: int,
    count: int,
    statistic: LinearStatistic,
    thresholds: Array,
    rearrangements: Rearrangements,
    workers: Workers,
) -> tuple[Array, Array]:
    """For each column, the resamples that reached its threshold, and all those that it took."""
    extreme = np.zeros(statistic.columns, int)
    taken = np.full(statistic.columns, count)
    start = 0
    while start < count and (running := np.flatnonzero(extreme < stop_after)).size:
        remaining = statistic.only(running)
        finder = _Finder(Resampling(remaining, rearrangements, remaining.batch), thresholds[running])
        part_rows = rows_within(_PART_VALUES, len(running))
        stop = min(start + max(start, PILOT_RESAMPLES), start + MAX_PARTS * part_rows, count)
        parts = list(split(range(start, stop), part_rows))
        for bits, part in zip(workers.map(finder, parts), parts, strict=True):
            is_extreme = np.unpackbits(bits, count=len(part) * len(running)).reshape(len(part), -1)
            lacking = stop_after - extreme[running]
            found = true_by_column(is_extreme)
            stops = (lacking > 0) & (found >= lacking)
            has_enough = is_extreme[:, stops].cumsum(axis=0) >= lacking[stops]
            taken[running[stops]] = part.start + has_enough.argmax(axis=0) + 1
            extreme[running] += np.minimum(found, lacking)
        start = stop
    return extreme, taken
