"""What permutations and deals share: an endless table whose rows are made on demand."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arguments import U64_MAX, index_range, integer_dtype, whole, whole_or_none
from ._native import Engine
from ._server import Server

if TYPE_CHECKING:
    import dask.array

BATCH_BYTES = 8 << 20
DASK_CHUNK_BYTES = 64 << 20


def split(indexes: range, rows: int) -> Iterator[range]:
    return (range(start, min(start + rows, indexes.stop)) for start in indexes[::rows])


def rows_within(total: int, each: int) -> int:
    """A power of two, so that batches begin and end where the engine's blocks do."""
    return 1 << max(total // each, 1).bit_length() - 1


class Table:
    _METHOD: ClassVar[str]

    def __init__(
        self,
        fields: dict[str, Any],
        max_value: int,
        dtype: DTypeLike,
        threads: SupportsIndex | None,
        server: str | Server | None,
    ) -> None:
        self._fields = fields
        self._row_len = self._engine.row_len
        self._dtype = integer_dtype(dtype, max_value)
        self._threads = whole_or_none("threads", threads, 1, 1024)
        self._server = server if server is None or isinstance(server, Server) else Server(server)

    def _make_engine(self) -> Engine:
        raise NotImplementedError

    def _request_fields(self) -> dict[str, Any]:
        return self._fields

    @cached_property
    def _engine(self) -> Engine:
        return self._make_engine()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_engine"}

    def __repr__(self) -> str:
        shown = (
            f"{name}={'…' if name == 'strata' else repr(value)}"
            for name, value in self._fields.items()
            if value or name == "seed"
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def seed(self) -> int:
        """The seed, given or drawn. With it, the same request gives the same rows in every release."""
        return int(self._fields["seed"])

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__} has no end: take a slice such as [:1000], or use batches()")

    def __getitem__(self, key: SupportsIndex | slice) -> NDArray[Any]:
        """One row, or the rows of a slice such as ``[1000:2000]``."""
        if not isinstance(key, slice):
            index = whole("index", key, high=U64_MAX - 1)
            return self._rows(range(index, index + 1)).reshape(-1)
        if key.stop is None:
            raise ValueError("the slice has no stop, but the rows have no end")
        if key.step not in (None, 1):
            raise ValueError(f"the slice's step is {key.step!r}, but must be 1")
        start = whole("the slice's start", 0 if key.start is None else key.start)
        return self._rows(range(start, max(start, whole("the slice's stop", key.stop))))

    def batches(
        self, count: SupportsIndex, start: SupportsIndex = 0, rows: SupportsIndex | None = None
    ) -> Iterator[NDArray[Any]]:
        """``count`` rows from row ``start``, in arrays of at most ``rows`` rows (default: about 8 MiB)."""
        return map(self._rows, split(index_range(start, count), self._rows_per_part(rows, BATCH_BYTES)))

    def to_dask(
        self, count: SupportsIndex, start: SupportsIndex = 0, rows: SupportsIndex | None = None
    ) -> "dask.array.Array":
        """``count`` rows from row ``start``, as a lazy array in chunks of ``rows`` (default: about 64 MiB).

        Each task makes its rows where it runs, so only this small object travels.
        """
        import dask.array

        indexes = index_range(start, count)
        parts = split(indexes, self._rows_per_part(rows, DASK_CHUNK_BYTES))
        chunks = (tuple(map(len, parts)) or (0,), (self._row_len,))
        meta = np.empty((0, 0), self._dtype)
        make = partial(_dask_chunk, self, indexes.start)
        array: dask.array.Array = dask.array.map_blocks(make, chunks=chunks, meta=meta, dtype=self._dtype)
        return array

    def _rows_per_part(self, rows: SupportsIndex | None, default_bytes: int) -> int:
        return whole_or_none("rows", rows, 1) or rows_within(
            default_bytes, self._row_len * self._dtype.itemsize
        )

    def _rows(self, indexes: range) -> NDArray[Any]:
        out = np.empty((indexes.stop - indexes.start, self._row_len), self._dtype)
        if self._server is None:
            self._engine.fill(indexes.start, out, self._threads)
        else:
            from . import _client

            _client.fill(self._server, self._METHOD, self._request_fields(), indexes.start, out)
        return out


def _dask_chunk(table: Table, start: int, block_info: Any = None) -> NDArray[Any]:
    first, stop = block_info[None]["array-location"][0]
    return table[start + int(first) : start + int(stop)]
