"""Permutations."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import U32_MAX, Whole, chance, flag, points_to_seed, warn, whole, whole_or_none
from ._labels import label_numbers
from ._native import Engine, Key
from ._server import Server
from ._table import Table


class Permutations(Table):
    """An endless table of random permutations of ``range(size)``. It is small, lazy and picklable.

    >>> Permutations(52, seed=42, take=5)[2].tolist()
    [51, 9, 16, 20, 50]

    Args:
        size: The number of items.
        seed: Fixes the rows. By default one is drawn; read it from ``seed``.
        stream: One of the seed's or key's independent streams.
        key: Makes the rows secret, in place of a seed, whose rows are predictable. A pickle holds it.
        salt: With a key, public text of up to 1,024 bytes that changes every row.
        take: Keep only the first ``take`` values of each row.
        first: Added to every value, so that 1 gives 1 to ``size``.
        strata: A label for each position, such as a pandas column. Items move only within their label.
            A row keeps the labels of its first ``take`` positions, so those must have each in proportion.
        literal: Allow ``strata`` that look like a mistake: labels that all differ, or differ only in case or
            spacing, and a ``take`` out of proportion.
        dtype: Any numpy integer type that holds the values.
        threads: The most threads to use; by default, one for each CPU. They never change the rows.
        server: Fetch the same rows from this server instead of making them here.
    """

    @points_to_seed
    def __init__(
        self,
        size: Whole,
        seed: Whole | None = None,
        *,
        stream: Whole = 0,
        key: Key | str | None = None,
        salt: str = "",
        take: Whole | None = None,
        first: Whole = 0,
        strata: Iterable[Hashable] | None = None,
        literal: bool = False,
        dtype: DTypeLike = np.int64,
        threads: Whole | None = None,
        server: str | Server | None = None,
    ) -> None:
        fields = {
            "size": whole("size", size, 0, U32_MAX),
            **chance(seed, stream, key, salt),
            "take": whole_or_none("take", take, 0, U32_MAX),
            "first": whole("first", first, 0, U32_MAX),
            "strata": None if strata is None else _strata_numbers(strata, literal),
            "literal": flag("literal", literal),
        }
        super().__init__(fields, dtype, threads, server)

    def _make_engine(self) -> Engine:
        return Engine.permutations(self._fields)


def _strata_numbers(strata: Iterable[Hashable], literal: bool) -> list[int]:
    numbers, look_alikes = label_numbers("strata", strata)
    if look_alikes and not literal:
        raise ValueError(f"{look_alikes}: spell them alike, or pass literal=True to keep both")
    if look_alikes:
        warn(look_alikes)
    return numbers
