"""How many resamples are at least as extreme as the data, here or on Dask's workers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ._memory import allocate
from ._rearrangements import Rearrangements
from ._samples import Array
from ._step_down import StepDown
from ._table import split
from ._workers import MAX_PARTS, Workers

if TYPE_CHECKING:
    from distributed import Client


class Statistic(Protocol):
    @property
    def observed(self) -> Array: ...

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        """A value like ``observed`` for each of these resamples."""


@dataclass(frozen=True)
class Resampling:
    """Everything that a worker needs for any range of resamples."""

    statistic: Statistic
    rearrangements: Rearrangements
    batch: int

    def values(self, indexes: range) -> Iterator[Array]:
        """The statistic of these resamples, batch by batch."""
        return (self.statistic.null(self.rearrangements, batch) for batch in split(indexes, self.batch))

    def gathered(self, ranges: list[range]) -> Array:
        return np.concatenate([null for indexes in ranges for null in self.values(indexes)])


def true_by_column(flags: Array) -> Array:
    # Narrow sums are several times as fast.
    is_wide = flags.ndim > 1 and len(flags) < 2**16
    return np.asarray(flags.sum(axis=0, dtype=np.uint16) if is_wide else np.count_nonzero(flags, axis=0))


class NullDistribution:
    """It takes all of its memory at first, so that a test that can't keep it fails before the work."""

    def __init__(self, count: int, first: Array) -> None:
        cure = "pass keep_null=False, which gives the same p-values"
        self.values = allocate((count, *first.shape[1:]), first.dtype, "the null distribution", cure)
        self._filled = 0

    def append(self, batch: Array) -> None:
        # A function may return whole numbers for some resamples, and fractions for others.
        self.values = self.values.astype(np.result_type(self.values, batch), copy=False)
        self.values[self._filled : self._filled + len(batch)] = batch
        self._filled += len(batch)


@dataclass
class Counts:
    at_most: Array
    at_least: Array
    undefined: Array
    by_step_down: Array
    # The resamples themselves, on their way from a worker to the null distribution.
    batches: list[Array]

    def add(self, other: "Counts") -> None:
        self.at_most += other.at_most
        self.at_least += other.at_least
        self.undefined += other.undefined
        self.by_step_down += other.by_step_down


@dataclass(frozen=True)
class TailCounter:
    """It counts the resamples in each tail. Values from ``low`` to ``high`` tie with the observed one.

    Without ``high``, only the upper tail is counted. That is for a statistic that is never NaN.
    """

    resampling: Resampling
    low: Array
    high: Array | None
    step_down: StepDown | None
    keep_null: bool

    def of_values(self, batches: Iterable[Array]) -> Counts:
        at_most, at_least, undefined = (np.zeros(self.low.shape, int) for _ in range(3))
        by_step_down = np.zeros(0 if self.step_down is None else self.step_down.shape, int)
        counts = Counts(at_most, at_least, undefined, by_step_down, [])
        for null in batches:
            counts.at_least += true_by_column(null >= self.low)
            if self.high is not None:
                counts.at_most += true_by_column(null <= self.high)
                counts.undefined += true_by_column(null != null)
            if self.step_down is not None:
                counts.by_step_down += self.step_down.reached(null)
            if self.keep_null:
                counts.batches.append(null)
        return counts

    def of_range(self, indexes: range) -> Counts:
        return self.of_values(self.resampling.values(indexes))


def count_all(
    counter: TailCounter,
    first: Array,
    count: int,
    null: NullDistribution | None,
    client: "Client | None",
    progress: bool,
) -> Counts:
    """Counts ``count`` resamples, of which the values of the ``first`` are known already."""
    total = counter.of_values([first])
    if null is not None:
        null.append(first)
    batch = counter.resampling.batch
    parts = split(range(count), batch * -(-count // (batch * MAX_PARTS)))
    later = [range(max(part.start, len(first)), part.stop) for part in parts if part.stop > len(first)]
    with Workers(client, progress, count - len(first)) as workers:
        for counts in workers.map(counter, later):
            total.add(counts)
            if null is not None:
                for values in counts.batches:
                    null.append(values)
    return total
