"""The two intervals of a permutation test: for its p-value, and for the effect."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ._arguments import shown
from ._counting import Resampling
from ._design import Design, spans_of
from ._memory import allocate
from ._named import NamedStatistic
from ._samples import Array


class Interval(NamedTuple):
    low: Any
    high: Any


def tail_of(level: float, sides: int) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level is {shown(level)}, but must lie between 0 and 1, such as 0.95")
    return (1 - level) / sides


def resamples_needed(tail: float, count: int, exact: bool) -> int:
    """The fewest of ``count`` that give a p-value above ``tail``. When drawn, the data itself is one more."""
    own = int(not exact)
    return math.floor(tail * (count + own) + 1e-9) + 1 - own


def clopper_pearson(hits: Array, trials: int, level: float) -> tuple[Array, Array]:
    try:
        from scipy.special import betaincinv
    except ImportError as error:
        raise ImportError("pvalue_interval needs the package's scipy extra") from error
    tail = tail_of(level, 2)
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), trials - hits + 1, tail), 0)
    return low, np.where(hits < trials, betaincinv(hits + 1, np.maximum(trials - hits, 1), 1 - tail), 1)


@dataclass(frozen=True)
class Shifts:
    """Tests of a mean with the first sample shifted, all on the same rearrangements.

    Taking δ off that sample lowers the statistic by δ, and a resample's by δ times the statistic that
    it gives a sample of ones against one of zeros. So each resample crosses the observed value at one δ, and
    the ends of the interval are order statistics of those crossings.
    """

    design: Design
    resampling: Resampling

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older pickles hold the statistic in another form, so it is made again from their data."""
        design = state["design"]
        resampling = state["resampling"]
        if not hasattr(resampling.statistic, "_formula"):
            samples = [resampling.statistic.data[0][..., span] for span in spans_of(design.sizes)]
            resampling = replace(resampling, statistic=_mean_of(design, samples))
        vars(self).update(design=design, resampling=resampling)

    def not_rejected(self, count: int, exact: bool, alternative: str, level: float) -> Interval:
        needed = resamples_needed(tail_of(level, 2 if alternative == "two-sided" else 1), count, exact)
        observed = self.resampling.statistic.observed
        infinite = np.where(np.isnan(observed), np.nan, np.inf)
        if needed <= 0:
            return Interval(-infinite[()], infinite[()])
        low, negated_high = (
            np.where(np.isnan(observed), np.nan, end) for end in self._ends(count, min(needed, count))
        )
        return Interval(
            (-infinite if alternative == "less" else low)[()],
            (infinite if alternative == "greater" else -negated_high)[()],
        )

    def _ends(self, count: int, rank: int) -> Array:
        """The crossings that are the ``rank``-th from below, and negated, from above."""
        marks = [np.full(size, float(number == 0)) for number, size in enumerate(self.design.sizes)]
        unit = replace(self.resampling, statistic=_mean_of(self.design, marks))
        observed = self.resampling.statistic.observed
        # The lowest so far stand in front, and are sorted out again whenever the room behind them is full.
        shape = (2 * rank + min(count, self.resampling.batch), 2, *observed.shape)
        held = allocate(shape, np.dtype(float), "the interval", "use fewer resamples or columns")
        filled = 0
        for null, slopes in zip(self.resampling.values(range(count)), unit.values(range(count)), strict=True):
            gaps = (1 - slopes).reshape(-1, *[1] * observed.ndim)
            # The data's own arrangement ties at every shift, so it is in both tails.
            is_own = gaps < 1e-9
            crossings = (observed - null) / np.where(is_own, 1, gaps)
            both = np.where(is_own[:, None], -np.inf, np.stack([crossings, -crossings], axis=1))
            held[filled : filled + len(both)] = both
            filled += len(both)
            if filled >= 2 * rank:
                held[:filled].partition(rank - 1, axis=0)
                filled = rank
        held[:filled].partition(rank - 1, axis=0)
        return np.array(held[rank - 1])


def _mean_of(design: Design, samples: list[Array]) -> NamedStatistic:
    return NamedStatistic("mean", replace(design, samples=samples))
