"""Each named statistic as a function of sums of scores. The shapes are those of ``_layouts.py``."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ._layouts import Comparison, Products
from ._samples import Array
from ._scores import EPS, is_constant, unit_length

# A variance below this share of the terms that it is the difference of is rounding error.
_NO_VARIANCE = 100 * EPS
# Where each sample is constant, a variance is either 0 or far above this, and long sums round by more.
_NO_VARIANCE_OF_CONSTANTS = 1e-9


class Scored(NamedTuple):
    """What a formula makes of the samples.

    Attributes:
        lacks_variance: The columns for which that makes the statistic undefined.
        direct: The statistic straight from the data, where that is more exact than from sums.
    """

    scores: Array
    lacks_variance: Any = np.False_
    direct: Array | None = None


class Formula(ABC):
    """Unless a subclass says more, the statistic is the sum of the scores."""

    @abstractmethod
    def score(self, samples: list[Array]) -> Scored:
        """It is called once, before anything else."""

    def features(self, scores: Array) -> list[Array]:
        """All that has to be summed."""
        return [scores]

    def of_sums(self, sums: Array) -> Array:
        """It works in place, since passes over memory are most of the time for many columns."""
        return sums[:, 0]

    def relative_rounding(self, sums: Array) -> Array | None:
        """What the formula adds to the rounding of these sums, as a share of its value."""
        return None


class RankSum(Formula):
    def __init__(self, layout: Comparison) -> None:
        self._layout = layout

    def score(self, samples: list[Array]) -> Scored:
        return Scored(self._layout.ranks(samples))


class Correlation(Formula):
    """Pearson's, or of ranks Spearman's."""

    def __init__(self, layout: Products, of_ranks: bool) -> None:
        self._layout = layout
        self._of_ranks = of_ranks

    def score(self, samples: list[Array]) -> Scored:
        scores = self._layout.ranks(samples) if self._of_ranks else self._layout.scores(samples)
        return Scored(scores, self._layout.lacks_variance(samples))


class Mean(Formula):
    def __init__(self, layout: Comparison) -> None:
        self._layout = layout

    def score(self, samples: list[Array]) -> Scored:
        return Scored(self._layout.scores(samples))

    def features(self, scores: Array) -> list[Array]:
        return self._layout.features_for_mean(scores)

    def of_sums(self, sums: Array) -> Array:
        values = sums[:, 0]
        values *= self._layout.gain(sums)
        return values


class T(Formula):
    """Welch's, or the paired one."""

    def __init__(self, layout: Comparison) -> None:
        self._layout = layout

    def score(self, samples: list[Array]) -> Scored:
        scores = self._layout.scores_for_t(samples)
        groups = self._layout.groups(scores)
        are_constant = np.all([is_constant(group) for group in groups], axis=0)
        self._no_variance = np.where(are_constant, _NO_VARIANCE_OF_CONSTANTS, _NO_VARIANCE)

        gap = groups[0].mean(axis=0) - (groups[1].mean(axis=0) if len(groups) == 2 else 0)
        # By a power of two, which is exact, so that no square overflows or vanishes.
        unit = 2.0 ** np.frexp(np.abs(scores).max(axis=0))[1]
        variance = sum((group / unit).var(axis=0, ddof=1) / len(group) for group in groups)
        direct = gap / unit / np.sqrt(np.where(are_constant, 0, variance))
        return Scored(unit_length(scores), (scores == 0).all(axis=0), direct)

    def features(self, scores: Array) -> list[Array]:
        return self._layout.features_for_t(scores)

    def of_sums(self, sums: Array) -> Array:
        variance, largest_term = self._layout.variance(sums)
        np.putmask(variance, variance <= self._no_variance * largest_term, 0)
        values = sums[:, 0]
        values *= self._layout.gain(sums)
        values /= np.sqrt(variance, out=variance)
        return values

    def relative_rounding(self, sums: Array) -> Array:
        # The variance is a difference, so it is rounded more the further apart the samples lie.
        variance, largest_term = self._layout.variance(sums)
        return np.asarray(_NO_VARIANCE * largest_term / variance)
