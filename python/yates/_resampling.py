"""A statistic over a range of resamples, and how many of them are as extreme as the data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._design import Design
from ._permutations import Permutations
from ._samples import Array


@dataclass(frozen=True)
class Statistic:
    function: Callable[..., Any]
    vectorized: bool

    def __call__(self, samples: list[Array]) -> Array:
        """The statistic along the last axis."""
        if self.vectorized:
            return np.asarray(_mask_as_nan(self.function(*samples, axis=-1)))
        shape = samples[0].shape[:-1]
        values = [
            _mask_as_nan(self.function(*(sample[index] for sample in samples))) for index in np.ndindex(shape)
        ]
        return np.reshape(values, shape + np.shape(values[0]))


def _mask_as_nan(value: Any) -> Any:
    if isinstance(value, np.ma.MaskedArray) and np.ma.getmaskarray(value).any():
        return np.ma.filled(value.astype(float), np.nan)
    return value


@dataclass(frozen=True)
class Resampling:
    """Everything that a worker needs for any range of resamples."""

    design: Design
    statistic: Statistic
    permutations: Permutations
    shape: tuple[int, ...]
    batch: int

    def values(self, indexes: range) -> Iterator[Array]:
        """The statistic of these resamples, batch by batch."""
        for rows in self.permutations.batches(len(indexes), indexes.start, self.batch):
            null = self.statistic(self.design.resampled(rows))
            if null.shape != (len(rows), *self.shape):
                raise ValueError(
                    f"statistic returned shape {null.shape} for {len(rows)} resamples: "
                    "it must reduce only along axis, or be given with vectorized=False"
                )
            # A view would keep its whole batch alive.
            yield null.copy()


@dataclass(frozen=True)
class Counts:
    at_most: Array
    at_least: Array
    undefined: Array
    null: list[Array]


@dataclass(frozen=True)
class Comparison:
    """Values from ``low`` to ``high`` tie with the observed one."""

    low: Array
    high: Array
    keep_null: bool

    def count(self, batches: Iterable[Array]) -> Counts:
        at_most, at_least, undefined = (np.zeros(self.low.shape, int) for _ in range(3))
        kept = []
        for null in batches:
            at_most += (null <= self.high).sum(axis=0)
            at_least += (null >= self.low).sum(axis=0)
            undefined += (null != null).sum(axis=0)
            if self.keep_null:
                kept.append(null)
        return Counts(at_most, at_least, undefined, kept)
