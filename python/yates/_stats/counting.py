"""How many resamples are at least as extreme as the data, here or on Dask's workers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._table import split
from .arrays import Array
from .max_t import MaxT
from .memory import allocate
from .rearrangements import Rearrangements
from .workers import MAX_PARTS, Workers

if TYPE_CHECKING:
    from distributed import Client


class Statistic(ABC):
    """Its arrays have a last axis for the columns.

    Attributes:
        batch: The resamples to compute at once. A matrix product rounds differently for each size.
        by_size: The columns whose two-sided test goes by the absolute value, and so has one tail.
    """

    observed: Array
    batch: int
    by_size: Array = np.array(False)

    @abstractmethod
    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        """A line for each of these resamples."""

    @abstractmethod
    def ties(self) -> tuple[Array, Array]:
        """The least and the greatest value that tie with the observed one. Contrasts have a line each."""


def batches(statistic: Statistic, rearrangements: Rearrangements, indexes: range) -> Iterator[Array]:
    return (statistic.null(rearrangements, batch) for batch in split(indexes, statistic.batch))


def true_by_column(flags: Array) -> Array:
    # Narrow sums are several times as fast.
    return np.asarray(flags.sum(axis=0, dtype=np.uint16 if len(flags) < 2**16 else int), int)


@dataclass(frozen=True)
class Tails:
    """What counts as extreme. A p-value is that of a column's smallest tail, times its number of tails."""

    alternative: str
    low: Array
    high: Array
    by_size: Array
    sides: int

    @classmethod
    def of(cls, alternative: str, low: Array, high: Array, by_size: Array) -> "Tails":
        by_size = np.broadcast_to(by_size & (alternative == "two-sided"), low.shape[-1])
        if by_size.any():
            size = np.maximum(low, -high)
            low, high = np.where(by_size, size, low), np.where(by_size, -size, high)
        return cls(alternative, low, high, by_size, 1 if alternative != "two-sided" or by_size.all() else 2)

    def only(self, columns: Array) -> "Tails":
        low, high, by_size = (each[..., columns] for each in (self.low, self.high, self.by_size))
        return Tails(self.alternative, low, high, by_size, self.sides)

    @property
    def shape(self) -> tuple[int, int]:
        """Tails × columns. Beside a column that has two, one that goes by size has its own twice."""
        return self.sides * self.low.size // len(self.by_size), len(self.by_size)

    def reached(self, null: Array) -> Array:
        """Flags, as resamples × tails × columns."""
        if self.alternative != "two-sided":
            flags = null >= self.low if self.alternative == "greater" else null <= self.high
        elif self.sides == 1:
            flags = (null >= self.low) | (null <= self.high)
        else:
            # Each tail stays in one piece, which is far faster to count.
            flags = np.array([null >= self.low, null <= self.high]).swapaxes(0, 1)
            if self.by_size.any():
                flags |= flags[:, ::-1] & self.by_size
        return flags.reshape(len(null), *self.shape)

    def pvalues(self, of_tails: Array) -> Array:
        return np.asarray(np.minimum(np.where(self.by_size, 1, len(of_tails)) * of_tails.min(axis=0), 1))


@dataclass(frozen=True)
class _Counter:
    """Everything that a worker needs for any range of resamples."""

    statistic: Statistic
    rearrangements: Rearrangements
    tails: Tails
    max_t: MaxT | None
    keep_null: bool

    def of_range(self, indexes: range) -> tuple[list[Any], list[Array]]:
        """The counts of each tail, of NaN and of max-T; and the resamples themselves, if they are kept."""
        counts: list[Any] = [0, 0, 0]
        kept = []
        for null in batches(self.statistic, self.rearrangements, indexes):
            counts[0] += true_by_column(self.tails.reached(null))
            counts[1] += true_by_column(null != null)
            if self.max_t:
                counts[2] += self.max_t.reached(null)
            if self.keep_null:
                kept.append(null)
        return counts, kept


@dataclass(frozen=True)
class Outcome:
    """The p-values of each column, and how many resamples were in its smallest tail, or were NaN."""

    pvalue: Array
    adjusted: Array
    extreme: Array
    undefined: Array
    null: Array


@dataclass(frozen=True)
class Resamples:
    """The resamples that were asked for, and who counts them."""

    rearrangements: Rearrangements
    count: int
    client: "Client | None"
    progress: bool

    def share(self, extreme: Array) -> Array:
        # Drawn resamples don't include the data itself.
        own = int(self.rearrangements.are_drawn)
        return np.asarray((extreme + own) / (self.count + own))

    def test(self, statistic: Statistic, tails: Tails, max_t: MaxT | None, keep_null: bool) -> Outcome:
        shape = self.count if keep_null else 0, len(statistic.observed)
        cure = "pass keep_null=False, which gives the same p-values"
        null = allocate(shape, statistic.observed.dtype, "the null distribution", cure)
        counter = _Counter(statistic, self.rearrangements, tails, max_t, keep_null)
        parts = split(range(self.count), statistic.batch * -(-self.count // (statistic.batch * MAX_PARTS)))
        totals: list[Any] = [0, 0, 0]
        filled = 0
        with Workers(self.client, self.progress, self.count) as workers:
            for counts, kept in workers.map(counter, list(parts)):
                totals = [total + count for total, count in zip(totals, counts, strict=True)]
                for batch in kept:
                    # A function may return whole numbers for some resamples, and fractions for others.
                    null = null.astype(np.result_type(null, batch), copy=False)
                    null[filled : filled + len(batch)] = batch
                    filled += len(batch)
        extreme, undefined, by_max_t = totals
        pvalue = tails.pvalues(self.share(extreme))
        adjusted = np.maximum(max_t.pvalues(self.share(by_max_t)), pvalue) if max_t else pvalue
        return Outcome(pvalue, adjusted, extreme.min(axis=0), undefined, null)
