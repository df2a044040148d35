"""The rows of a permutation test: drawn at random, or every rearrangement once."""

import math
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._design import Design
from ._permutations import Permutations
from ._samples import Array, for_engine
from ._table import rows_within

MAX_EXACT = 10**9

_ENGINE_VALUES = 1 << 24
_MAX_ENGINE_ROWS = 1 << 15


def engine_batch(values_per_row: int) -> int:
    """The rows for one call, when the engine takes the sums."""
    return min(rows_within(_ENGINE_VALUES, values_per_row), _MAX_ENGINE_ROWS)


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

    Attributes:
        drawn: The random rows, or ``None`` for every rearrangement.
    """

    def __init__(self, source: Permutations | Design, threads: int | None) -> None:
        """A design stands for all of its rearrangements."""
        self.drawn = source if isinstance(source, Permutations) else None
        self._threads = threads
        if isinstance(source, Design):
            self._size = source.size
            strata = source.strata or [0] * source.size
            is_rotated = source.kind == "shifts"
            self._labels = None if is_rotated else list(zip(strata, source.classes, strict=True))

    @cached_property
    def _engine(self) -> _native.Arrangements:
        if self.drawn is not None:
            return _native.Arrangements.drawn(self.drawn._engine)
        if self._labels is not None:
            return _native.Arrangements.every(self._labels)
        return _native.Arrangements.rotations(self._size // 2)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_engine"}

    def rows(self, indexes: range) -> Array:
        if self.drawn is not None:
            return self.drawn[indexes.start : indexes.stop]
        return self._computed("items", np.empty((0, 0)), 0, indexes, self._size).astype(np.intp)

    def sums(self, terms: str, table: Array, positions: int, indexes: range) -> Array:
        """For each row, the sums of ``table``, which has a line for each item, over ``terms``."""
        return self._computed(terms, for_engine(table), positions, indexes, table.shape[1])

    def sums_at(self, positions: Array, table: Array, indexes: range) -> Array:
        """For each row, ``table[row[positions]].sum(axis=0)``. The table has two columns."""
        out = np.empty((len(indexes), 2))
        self._engine.sum_at(for_engine(positions), for_engine(table), indexes.start, out, self._threads)
        return out

    def weighted_sums(self, values: Array, weights: Array, square_weights: Array, indexes: range) -> Array:
        """For each row, ``weights @ values[row]``, and then ``square_weights @ values[row] ** 2``."""
        out = np.empty((len(indexes), len(weights) + len(square_weights)))
        values, weights, square_weights = map(for_engine, (values, weights, square_weights))
        self._engine.weigh(values, weights, square_weights, indexes.start, out, self._threads)
        return out

    def _computed(self, terms: str, table: Array, positions: int, indexes: range, results: int) -> Array:
        out = np.empty((len(indexes), results))
        self._engine.compute(terms, table, positions, indexes.start, out, self._threads)
        return out
