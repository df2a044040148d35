"""From the resamples of a linear test to its p-values."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._counting import Resampling, TailCounter, count_all
from .._pilot import PILOT_RESAMPLES
from .._rearrangements import Rearrangements
from .._samples import Array
from .._step_down import StepDown
from .._ties import tolerance_of
from .._workers import Workers
from ._statistic import LinearStatistic
from ._stopping import count_until

if TYPE_CHECKING:
    from distributed import Client


class PValues(NamedTuple):
    """Each has a value for every column. Without max-T, the adjusted ones are the plain ones."""

    plain: Array
    adjusted: Array
    resamples: Array


@dataclass(frozen=True)
class Resamples:
    """The resamples that were asked for, and who counts them."""

    rearrangements: Rearrangements
    count: int
    is_adjusted: bool
    stop_after: int | None
    client: "Client | None"
    progress: bool

    def pvalues(self, statistic: LinearStatistic, y: Array) -> PValues:
        """The rounding of ``y`` decides what is a tie."""
        if statistic.columns == 0:
            return PValues(np.empty(0), np.empty(0), np.empty(0, int))
        resampling = Resampling(statistic, self.rearrangements, statistic.batch)
        first = resampling.gathered([range(min(PILOT_RESAMPLES, self.count))])
        observed = statistic.observed
        tolerance = tolerance_of(observed, first, [y.T], statistic.own_tolerance(), is_named=True)
        assert tolerance is not None, "only a statistic of integers has none"
        if self.stop_after is not None:
            return self._until(self.stop_after, statistic, observed - tolerance)

        # Every column's null is centred and has no unit, so max-T needs no scale, even with strata.
        step_down = StepDown(observed, tolerance, "greater", scale=None) if self.is_adjusted else None
        counter = TailCounter(
            resampling, observed - tolerance, high=None, step_down=step_down, keep_null=False
        )
        counts = count_all(counter, first, self.count, None, self.client, self.progress)
        plain = adjusted = self._share(counts.at_least)
        if step_down is not None:
            adjusted = np.maximum(step_down.pvalues(self._share(counts.by_step_down)), plain)
        return PValues(plain, adjusted, np.full(statistic.columns, self.count))

    def _until(self, stop_after: int, statistic: LinearStatistic, thresholds: Array) -> PValues:
        with Workers(self.client, self.progress, self.count) as workers:
            extreme, taken = count_until(
                stop_after, self.count, statistic, thresholds, self.rearrangements, workers
            )
        plain = np.where(extreme == stop_after, extreme / taken, self._share(extreme))
        return PValues(plain, plain, taken)

    def _share(self, extreme: Array) -> Array:
        # The data itself is one more.
        return np.asarray((extreme + 1) / (self.count + 1))
