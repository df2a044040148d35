"""The rows of a permutation test: drawn at random, or every rearrangement once."""

import math
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .._arguments import Whole, thread_limit
from .._permutations import Permutations
from .._table import rows_within
from .arrays import Array, for_engine
from .design import Design

MAX_EXACT = 10**9

# What the engine is asked for: the first row, how many rows, and the most threads.
Job = tuple[int, int, int | None]
ONE_ROW: Job = (0, 1, 1)

_ENGINE_VALUES = 1 << 24
_MAX_ENGINE_ROWS = 1 << 15
_ENGINE_RESULTS = 1 << 21


def engine_batch(size: int, results: int = 1) -> int:
    """The rows for one call of the engine."""
    return min(rows_within(_ENGINE_VALUES, size), rows_within(_ENGINE_RESULTS, results), _MAX_ENGINE_ROWS)


def count_of(design: Design) -> tuple[int | None, str]:
    """The number of rearrangements, unless it is far beyond the limit, and that number as text."""
    if design.kind == "shifts":
        return design.sizes[0], str(design.sizes[0])
    if design.kind == "independent" and design.strata is None and design.clusters is None:
        # Counting them would take as long as dozens of resamples.
        classes = {(0, number): members for number, members in enumerate(design.sizes)}
    else:
        classes = Counter(zip(design.strata or [0] * design.size, design.classes, strict=True))
    strata = Counter(design.strata).values() if design.strata else [design.size]
    logarithm = sum(math.lgamma(n + 1) for n in strata) - sum(math.lgamma(n + 1) for n in classes.values())
    exponent, fraction = divmod(logarithm / math.log(10), 1)
    if exponent >= 30:
        return None, f"about {10**fraction:.1f}e{exponent:.0f}"
    count = 1
    placed = Counter[int]()
    for (stratum, _), members in classes.items():
        placed[stratum] += members
        count *= math.comb(placed[stratum], members)
    return count, str(count)


class Rearrangements:
    """It is picklable, and any range of it can be made anywhere.

    The rows are drawn, unless there is a design to take ``every`` rearrangement of.
    """

    def __init__(
        self,
        size: int,
        strata: list[int] | None,
        seed: Whole | None,
        stream: Whole = 0,
        threads: Whole | None = 1,
        every: Design | None = None,
    ) -> None:
        # The first positions are all that some statistics need, whatever their strata.
        self._table = partial(Permutations, size, stream=stream, strata=strata, literal=True, threads=threads)
        self._drawn = self._table(seed)
        self.seed: int = self._drawn.seed
        self.threads = thread_limit(threads)
        self.every = every and replace(every, samples=[])
        self.are_rotations = every is not None and every.kind == "shifts"
        self._size = size
        self._engines: dict[int, _native.Arrangements] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engines": {}}

    def engine(self, take: int) -> _native.Arrangements:
        """It takes sums over rows, which may end after ``take`` items."""
        if take not in self._engines:
            if self.every:
                labels = zip(self.every.strata or [0] * self._size, self.every.classes, strict=True)
                self._engines[take] = _native.Arrangements.every(list(labels))
            else:
                self._engines[take] = _native.Arrangements.drawn(self._table(self.seed, take=take)._engine)
        return self._engines[take]

    def job(self, indexes: range) -> Job:
        return indexes.start, len(indexes), self.threads

    def sum_at(self, indexes: range, positions: Array, table: Array, rule: Any = ((1, 0), (0, 0))) -> Array:
        """For each row, a sum at some positions. ``Terms::At`` has the rule that makes a t of it."""
        arrays = for_engine(positions, np.uint32), for_engine(table)
        return self.engine(int(positions[-1]) + 1).sum_at(self.job(indexes), *arrays, rule)

    def rows(self, indexes: range) -> Array:
        if not self.every:
            return self._drawn[indexes.start : indexes.stop]
        if self.are_rotations:
            items = np.arange(size := self._size // 2)
            return np.array([np.concatenate([items, np.roll(items, index) + size]) for index in indexes])
        return self.engine(self._size).items(self.job(indexes)).astype(np.intp)
