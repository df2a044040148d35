"""The rows of a permutation test: drawn at random, or every rearrangement once."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _native
from .._arguments import Whole
from .._permutations import Permutations
from .._table import rows_within
from .arrays import Array

_ENGINE_VALUES = 1 << 24
_ENGINE_RESULTS = 1 << 21
_MAX_ENGINE_ROWS = 1 << 15


def engine_batch(size: int, results: int = 1) -> int:
    """The rows for one call of the engine."""
    return min(rows_within(_ENGINE_VALUES, size), rows_within(_ENGINE_RESULTS, results), _MAX_ENGINE_ROWS)


class Rearrangements:
    """It is picklable, and any range of it can be made anywhere.

    The rows are drawn, unless the positions have ``classes``, as in a ``Design``, or ``are_rotations``.
    """

    def __init__(
        self,
        size: int,
        strata: list[int] | None = None,
        seed: Whole | None = 0,
        stream: Whole = 0,
        threads: Whole | None = 1,
        classes: Array | None = None,
        are_rotations: bool = False,
    ) -> None:
        # The first positions are all that some statistics need, whatever their strata.
        self._table = partial(Permutations, size, stream=stream, strata=strata, literal=True, threads=threads)
        self._drawn = self._table(seed)
        self.seed: int = self._drawn.seed
        self.threads = self._drawn._threads
        self.are_rotations = are_rotations
        self.are_drawn = classes is None and not are_rotations
        self._labels = None if classes is None else np.c_[strata or np.zeros(size, int), classes]
        self._size = size
        self._engines: dict[int, _native.Arrangements] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engines": {}}

    def compute(self, indexes: range, take: int, **terms: Any) -> Array:
        """A line of results for each row, of which ``take`` items are needed. ``terms.rs`` has the terms."""
        if take not in self._engines:
            if self._labels is None:
                self._engines[take] = _native.Arrangements.drawn(self._table(self.seed, take=take)._engine)
            else:
                self._engines[take] = _native.Arrangements.every(self._labels)
        return self._engines[take].compute(
            SimpleNamespace(**terms), indexes.start, len(indexes), self.threads
        )

    def rows(self, indexes: range) -> Array:
        if self.are_drawn:
            return self._drawn[indexes.start : indexes.stop]
        if self.are_rotations:
            items = np.arange(size := self._size // 2)
            return np.array([np.concatenate([items, np.roll(items, index) + size]) for index in indexes])
        return self.compute(indexes, self._size, size=self._size).astype(np.intp)


def own_row(size: int) -> tuple[Rearrangements, range]:
    """With a single class, the only rearrangement is the data's own."""
    return Rearrangements(size, classes=np.zeros(size, int)), range(1)
