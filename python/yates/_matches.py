"""The deals that a search finds, and putting them together by ranges of indexes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np


class Matches(NamedTuple):
    """The deals that a search found, as numpy arrays or, from ``to_dask``, as Dask arrays.

    Attributes:
        indexes: Each deal's index, as uint64.
        rows: The deals.
    """

    indexes: Any
    rows: Any


def joined(found: Iterable[tuple[Any, Any]], empty: Matches) -> Matches:
    """``empty`` has the shape and the types."""
    indexes, rows = zip(empty, *found, strict=True)
    return Matches(np.concatenate(indexes), np.concatenate(rows))


def cut_by_range(stream: Iterator[Matches], ranges: Iterable[range], empty: Matches) -> Iterator[Matches]:
    """The matches within each of ``ranges``, which follow one another."""
    found: Matches | None = empty
    for part in ranges:
        pieces = []
        while found is not None:
            within = np.searchsorted(found.indexes, np.uint64(part.stop))
            pieces.append((found.indexes[:within], found.rows[:within]))
            if within < len(found.indexes):
                found = Matches(found.indexes[within:], found.rows[within:])
                break
            found = next(stream, None)
        yield joined(pieces, empty)


def as_dask_arrays(
    search: Callable[[int, int], Matches],
    matches_early: Callable[[range], bool],
    ranges: Iterable[range],
    empty: Matches,
) -> Matches:
    """A task calls ``search`` with the start and the end of each range."""
    import dask.array
    from dask.delayed import delayed

    # Dask's var and max go wrong on an empty chunk of unknown length. So a chunk begins only with a
    # task that is known to find something, and takes in the tasks after it.
    chunks: list[list[Any]] = [[]]
    has_match = False
    for part in ranges:
        if matches_early(part):
            if has_match:
                chunks.append([])
            has_match = True
        chunks[-1].append(delayed(search)(part.start, part.stop))
    parts = [delayed(joined)(tasks, empty) for tasks in chunks]

    def column(number: int) -> Any:
        shape, dtype = (np.nan, *empty[number].shape[1:]), empty[number].dtype
        return dask.array.concatenate([dask.array.from_delayed(part[number], shape, dtype) for part in parts])

    return Matches(column(0), column(1))
