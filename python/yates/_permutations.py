"""Permutations."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import U32_MAX, Whole, seed_or_drawn, whole, whole_or_none
from ._labels import label_numbers
from ._native import Engine
from ._server import Server
from ._table import Table


class Permutations(Table):
    """An endless table of random permutations of ``range(size)``. It is small, lazy and picklable.

    >>> Permutations(52, seed=42, take=5)[2].tolist()
    [51, 9, 16, 20, 50]

    Args:
        size: The number of items.
        seed: Fixes the rows. By default one is drawn; read it from ``seed``.
        stream: One of the seed's independent streams.
        take: Keep only the first ``take`` values of each row.
        first: Added to every value, so that 1 gives 1 to ``size``.
        strata: A label for each position, such as a pandas column. Items move only within their label.
        dtype: Any numpy integer type that holds the values.
        threads: By default, one for each CPU. They never change the rows.
        server: Fetch the same rows from this server instead of making them here.
    """

    _METHOD = "Permute"

    def __init__(
        self,
        size: Whole,
        seed: Whole | None = None,
        *,
        stream: Whole = 0,
        take: Whole | None = None,
        first: Whole = 0,
        strata: Iterable[Hashable] | None = None,
        dtype: DTypeLike = np.int64,
        threads: Whole | None = None,
        server: str | Server | None = None,
    ) -> None:
        size, first = whole("size", size, 1, U32_MAX), whole("first", first, 0, U32_MAX)
        fields = {
            "size": size,
            "seed": seed_or_drawn(seed),
            "stream": whole("stream", stream),
            "take": whole_or_none("take", take, 1, U32_MAX),
            "first": first,
            "strata": None if strata is None else label_numbers("strata", strata),
        }
        super().__init__(fields, dtype, threads, server)

    def _make_engine(self) -> Engine:
        return Engine.permutations(**self._fields)

    @property
    def _max_value(self) -> int:
        return int(self._fields["first"] + self._fields["size"] - 1)
