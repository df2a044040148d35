"""How many resamples are at least as extreme as the data, here or on Dask's workers."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ._function import FunctionStatistic
from ._named import NamedStatistic
from ._rearrangements import Rearrangements
from ._samples import Array
from ._table import split

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Resampling:
    """Everything that a worker needs for any range of resamples."""

    statistic: FunctionStatistic | NamedStatistic
    rearrangements: Rearrangements
    batch: int

    def values(self, indexes: range) -> Iterator[Array]:
        """The statistic of these resamples, batch by batch."""
        return (self.statistic.null(self.rearrangements, batch) for batch in split(indexes, self.batch))


def _true_by_column(flags: Array) -> Array:
    # Narrow sums are several times as fast.
    is_wide = flags.ndim > 1 and len(flags) < 2**16
    return np.asarray(flags.sum(axis=0, dtype=np.uint16) if is_wide else np.count_nonzero(flags, axis=0))


class StepDown:
    """Westfall and Young's max-T: a column is held against the largest of it and the less extreme ones."""

    def __init__(self, observed: Array, tolerance: Array | float, alternative: str) -> None:
        self._alternative, self._shape = alternative, observed.shape
        extremity = self._extremity(observed.astype(float)).ravel()
        family = np.flatnonzero(~np.isnan(extremity))
        # From the least extreme column up.
        self._order = family[np.argsort(extremity[family], kind="stable")]
        self._thresholds = (extremity - np.broadcast_to(tolerance, observed.shape).ravel())[self._order]

    def __len__(self) -> int:
        return len(self._order)

    def _extremity(self, values: Array) -> Array:
        """In place."""
        if self._alternative == "greater":
            return values
        return np.asarray((np.negative if self._alternative == "less" else np.abs)(values, out=values))

    def count(self, null: Array) -> Array:
        ordered = null.reshape(len(null), -1).take(self._order, axis=1, mode="wrap").astype(float, copy=False)
        largest = np.fmax.accumulate(self._extremity(ordered), axis=1, out=ordered)
        return _true_by_column(largest >= self._thresholds)

    def by_column(self, shares: Array) -> Array:
        """No column may come out ahead of a more extreme one."""
        adjusted = np.full(self._shape, np.nan)
        adjusted.flat[self._order] = np.maximum.accumulate(shares[::-1])[::-1]
        return adjusted


@dataclass
class Counts:
    at_most: Array
    at_least: Array
    undefined: Array
    by_step_down: Array
    null: list[Array]

    def add(self, other: "Counts") -> None:
        self.at_most += other.at_most
        self.at_least += other.at_least
        self.undefined += other.undefined
        self.by_step_down += other.by_step_down
        self.null += other.null


@dataclass(frozen=True)
class Counter:
    """Values from ``low`` to ``high`` tie with the observed one."""

    resampling: Resampling
    low: Array
    high: Array
    step_down: StepDown | None
    keep_null: bool

    def of_values(self, batches: Iterable[Array]) -> Counts:
        at_most, at_least, undefined = (np.zeros(self.low.shape, int) for _ in range(3))
        counts = Counts(at_most, at_least, undefined, np.zeros(len(self.step_down or ()), int), [])
        for null in batches:
            counts.at_most += _true_by_column(null <= self.high)
            counts.at_least += _true_by_column(null >= self.low)
            counts.undefined += _true_by_column(null != null)
            if self.step_down is not None:
                counts.by_step_down += self.step_down.count(null)
            if self.keep_null:
                counts.null.append(null)
        return counts

    def of_range(self, indexes: range) -> Counts:
        return self.of_values(self.resampling.values(indexes))


def count_into(
    total: Counts, counter: Counter, parts: list[range], client: "Client | None", progress: bool
) -> None:
    with ExitStack() as stack:
        results: Iterator[Counts] = map(counter.of_range, parts)
        if client is not None:
            from dask.delayed import delayed

            # One task holds the data, so it is sent once, and again if its worker dies.
            shared = delayed(counter, traverse=False)
            futures = client.compute([shared.of_range(part) for part in parts], optimize_graph=False)
            stack.callback(client.cancel, futures)
            results = (future.result() for future in futures)
        if progress:
            from tqdm.auto import tqdm

            bar = stack.enter_context(tqdm(total=sum(map(len, parts)), unit="resample", unit_scale=True))
        for part, counts in zip(parts, results, strict=True):
            total.add(counts)
            if progress:
                bar.update(len(part))
