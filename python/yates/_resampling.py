"""The designs of a permutation test, and the statistic over a range of resamples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._permutations import Permutations

Array = NDArray[Any]


@dataclass(frozen=True)
class Design:
    """All observations along one last axis, the strata within which they move, and each sample's columns."""

    pooled: Array
    strata: Sequence[Any] | None
    samples: list[slice]

    @classmethod
    def of(cls, permutation_type: str, samples: list[Array], strata: list[int] | None) -> "Design":
        sizes = [sample.shape[-1] for sample in samples]
        if permutation_type == "independent" and len(samples) < 2:
            raise ValueError("data has one sample, but an independent test needs two or more")
        if permutation_type != "independent" and len(set(sizes)) > 1:
            raise ValueError(f"data has samples of sizes {sizes}, but paired samples must be equally long")
        if permutation_type == "samples":
            if strata is not None:
                raise ValueError(
                    "strata can't be used with permutation_type='samples': the pairs are the strata"
                )
            # One sample stands for the differences of pairs, whose signs flip.
            columns = samples if len(samples) > 1 else [samples[0], -samples[0]]
            pooled = np.stack(columns, axis=-1).reshape(*samples[0].shape[:-1], -1)
            pairs = [position // len(columns) for position in range(pooled.shape[-1])]
            return cls(pooled, pairs, [slice(number, None, len(columns)) for number in range(len(samples))])

        expected = sum(sizes) if permutation_type == "independent" else sizes[0]
        if strata is not None and len(strata) != expected:
            raise ValueError(
                f"strata has {len(strata)} labels, but needs {expected}: one for each observation"
            )
        labels: Sequence[Any] | None = strata
        if permutation_type == "pairings":
            labels = [(number, label) for number in range(len(samples)) for label in strata or [0] * expected]
        spans = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        return cls(np.concatenate(samples, axis=-1), labels, spans)


@dataclass(frozen=True)
class Statistic:
    function: Callable[..., Any]
    vectorized: bool

    def __call__(self, samples: list[Array]) -> Array:
        """The statistic along the last axis."""
        if self.vectorized:
            return np.asarray(self.function(*samples, axis=-1))
        shape = samples[0].shape[:-1]
        values = [self.function(*(sample[index] for sample in samples)) for index in np.ndindex(shape)]
        return np.reshape(values, shape + np.shape(values[0]))


@dataclass(frozen=True)
class Counts:
    at_most: Array
    at_least: Array
    null: list[Array]


@dataclass(frozen=True)
class Resampling:
    """Everything that a worker needs for any range of resamples."""

    design: Design
    statistic: Statistic
    permutations: Permutations
    observed: Array
    batch: int
    keep_null: bool

    def count(self, indexes: range) -> Counts:
        # As in scipy: values that differ from the observed one only by rounding are ties.
        inexact = np.issubdtype(self.observed.dtype, np.inexact)
        tolerance = np.abs(100 * np.finfo(self.observed.dtype).eps * self.observed) if inexact else 0
        tolerance = np.where(np.isfinite(tolerance), tolerance, 0)
        at_most, at_least, kept = np.zeros(self.observed.shape, int), np.zeros(self.observed.shape, int), []
        for rows in self.permutations.batches(len(indexes), indexes.start, self.batch):
            # The rows are valid indexes, and "wrap" spares numpy its slower check of that.
            resampled = np.moveaxis(self.design.pooled.take(rows, axis=-1, mode="wrap"), -2, 0)
            null = self.statistic([resampled[..., columns] for columns in self.design.samples])
            if null.shape != (len(rows), *self.observed.shape):
                raise ValueError(
                    f"statistic returned shape {null.shape} for {len(rows)} resamples: "
                    "it must reduce only along axis, or be given with vectorized=False"
                )
            at_most += (null <= self.observed + tolerance).sum(axis=0)
            at_least += (null >= self.observed - tolerance).sum(axis=0)
            if self.keep_null:
                # A view would keep its whole batch alive.
                kept.append(null.copy())
        return Counts(at_most, at_least, kept)
