"""What permutations and deals share: an endless table whose rows are made on demand."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arguments import (
    U64_MAX,
    Whole,
    flag,
    function_of_batch,
    index_range,
    integer_dtype,
    shown,
    thread_limit,
    warn,
    whole,
    whole_or_none,
)
from ._map import Batch, Job, Result
from ._native import BatchMaker, Engine, Key, RowStream, thread_count
from ._request_file import request_metadata
from ._server import Server

if TYPE_CHECKING:
    import dask.array
    import pyarrow
    from distributed import Client

BATCH_BYTES = 8 << 20
DASK_CHUNK_BYTES = 64 << 20
# A batch of `map` fits the cache, and takes far longer than handing it over.
_MAP_VALUES = 1 << 20
_MAP_BYTES = 4 << 20
# Each column of a record batch has its own cost, and the rows should fit the cache while they are turned.
_ARROW_VALUES = 1 << 20
# Making this many values that nobody wants costs about as much as another call of the engine.
_GAP_VALUES = 1 << 15
# The most that is made ahead of a loop over single rows: several blocks, and little enough for the cache.
_AHEAD_BYTES = 1 << 18
_AHEAD_GROWTH = 8


def split(indexes: range, rows: int) -> Iterator[range]:
    return (range(start, min(start + rows, indexes.stop)) for start in indexes[::rows])


def rows_within(total: int, each: int) -> int:
    """A power of two, so that batches begin and end where the engine's blocks do."""
    return 1 << max(total // each, 1).bit_length() - 1


class Table:
    # The index before which the rows end, if they do.
    _end: int | None = None
    _is_key_drawn = False
    # The rows last made for a single index, and the index of the first. One value, as threads may share it.
    _ahead: tuple[int, NDArray[Any]] = (0, np.empty(0))

    def __init__(
        self,
        fields: dict[str, Any],
        dtype: DTypeLike,
        threads: Whole | None,
        server: str | Server | None,
    ) -> None:
        self._fields = fields
        self._row_len = self._engine.row_len
        # A pickle needs the seed or key that the engine drew.
        fields["seed"] = self._engine.seed
        if "key" not in fields and self._engine.key is not None:
            fields["key"] = self._engine.key
            self._is_key_drawn = True
        self._dtype = integer_dtype(dtype)
        name, highest = self._dtype.name, self._engine.max_value
        if highest > (limit := np.iinfo(name).max):
            raise ValueError(f"dtype is {name}, which stops at {limit}, but values go up to {highest}")
        self._threads = thread_limit(threads)
        self._server = server if server is None or isinstance(server, Server) else Server(server)
        if self._server is not None:
            self._engine.require_private(self._server)
        for warning in self._engine.warnings:
            warn(warning)

    def _make_engine(self) -> Engine:
        raise NotImplementedError

    def _place(self, rows: int) -> Server | int | None:
        """Where so many rows are made: on the server, or on at most so many threads."""
        return self._server if self._server is not None and rows else self._threads

    @cached_property
    def _engine(self) -> Engine:
        return self._make_engine()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_engine", "_ahead")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Until the field came, every table did exactly what was written.
        self._fields.setdefault("literal", True)

    def __repr__(self) -> str:
        parts = (
            f"{name}={'…' if name == 'strata' else repr(value) if name == 'key' else shown(value)}"
            for name, value in self._fields.items()
            if value or (name == "seed" and value is not None)
        )
        return f"{type(self).__name__}({', '.join(parts)})"

    @property
    def seed(self) -> Any:
        """The seed, given or drawn; ``None`` if a key was given. It gives the same rows in every release.

        Deals that drew a key raise ``ValueError``, since ``seed=None`` would not repeat them.
        """
        if self._is_key_drawn:
            raise ValueError(
                "these deals have no seed, so they are secret: repeat them with key=deals.key, "
                "or pass a seed for predictable ones"
            )
        return self._fields["seed"]

    @property
    def key(self) -> Key | None:
        """The key, given or drawn; ``None`` with a seed. It gives the same rows in every release."""
        return self._fields.get("key")

    @property
    def commitment(self) -> str | None:
        """The key's commitment, which is for publishing; ``None`` without a key."""
        return self._fields["key"].commitment if "key" in self._fields else None

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__} has no end: take a slice such as [:1000], or use batches()")

    def __getitem__(self, key: Whole | slice | ArrayLike) -> NDArray[Any]:
        """One row, the rows of a slice such as ``[1000:2000]``, or those at a list or array of indexes."""
        if type(key) is int or isinstance(key, np.integer):
            return self._row(int(key))
        if isinstance(key, tuple):
            raise TypeError(f"index is {shown(key)}, but picks only rows: write [rows][:, columns]")
        if isinstance(key, slice):
            indexes = self._range_of(key)
            if indexes.step == 1:
                return self._rows(indexes)
            return self._rows_at(np.fromiter(indexes, np.uint64, len(indexes)))
        # As objects, since numpy would turn a mix of small and huge integers into floats.
        cells = np.asarray(key, object)
        wanted = [whole("index", cell, high=self._stop - 1) for cell in cells.flat]
        return self._rows_at(np.array(wanted, np.uint64)).reshape(*cells.shape, self._row_len)

    @property
    def _stop(self) -> int:
        return U64_MAX if self._end is None else self._end

    def _row(self, index: int) -> NDArray[Any]:
        """A row alone costs much of its block, so while the indexes rise, ever more are made ahead."""
        start, rows = self._ahead
        if not 0 <= index - start < len(rows):
            whole("index", index, high=self._stop - 1)
            is_rising = 0 < index - start <= _AHEAD_GROWTH * len(rows)
            most = rows_within(_AHEAD_BYTES, self._row_len * self._dtype.itemsize)
            # A server is asked only for what the caller asked for.
            if most == 1 or self._server is not None:
                return self._rows(range(index, index + 1)).reshape(-1)
            count = min(_AHEAD_GROWTH * len(rows), most) if is_rising else 1
            start = index
            rows = self._rows(range(index, min(index + count, self._stop)))
            self._ahead = (start, rows)
        row: NDArray[Any] = rows[index - start].copy()
        return row

    def _range_of(self, key: slice) -> range:
        step = whole("the slice's step", 1 if key.step is None else key.step, -U64_MAX)
        if step == 0:
            raise ValueError("the slice's step is 0")
        start = whole_or_none("the slice's start", key.start)
        stop = whole_or_none("the slice's stop", key.stop)
        far_side, far_end = ("stop", stop) if step > 0 else ("start", start)
        if far_end is None and self._end is None:
            raise ValueError(f"the slice has no {far_side}, but the rows have no end")
        return range(self._stop)[start:stop:step]

    def batches(self, count: Whole, start: Whole = 0, rows: Whole | None = None) -> Iterator[NDArray[Any]]:
        """``count`` rows from row ``start``, in arrays of at most ``rows`` rows (default: about 8 MiB)."""
        indexes = index_range(start, whole("count", count))
        make = partial(self._rows, source=self._stream(indexes))
        return map(make, split(indexes, self._rows_per_part(rows, BATCH_BYTES)))

    def map(
        self,
        function: Callable[..., Result],
        count: Whole,
        start: Whole = 0,
        rows: Whole | None = None,
        client: "Client | None" = None,
        progress: bool = False,
    ) -> Iterator[Result]:
        """The result of ``function`` for each batch of ``count`` rows from row ``start``, in order.

        Several threads call it at once, each on a batch that it has just made. They gain only if it releases
        the GIL, as numpy does, and numba with ``nogil=True``. The batches are the same on any threads.

        Args:
            function: Gets an array of rows, which it may keep or change. Its exception ends the loop.
            rows: The rows of a batch. By default, as many as fit the cache.
            client: A Dask client, whose workers then make the batches and call the function.
            progress: Whether to show a progress bar; needs tqdm.
        """
        return self._map(
            function_of_batch(function), index_range(start, whole("count", count)), rows, client, progress
        )

    def _map(
        self,
        function: Callable[..., Result],
        indexes: range,
        rows: Whole | None,
        client: "Client | None",
        progress: bool,
    ) -> Iterator[Result]:
        if client is not None and not hasattr(client, "nthreads"):
            raise TypeError(f"client is {shown(client)}, but must be a Client of Dask's distributed")
        job = Job(function, self._map_batches, whole_or_none("rows", rows, 1) or self._default_map_rows())
        return job.results(indexes, thread_count(self._threads), client, flag("progress", progress))

    def _default_map_rows(self) -> int:
        return rows_within(min(_MAP_VALUES, _MAP_BYTES // self._dtype.itemsize), self._row_len)

    def _map_batches(self, indexes: range, rows: int, maker: BatchMaker) -> Iterator[Batch]:
        stream = self._stream(indexes)
        for part in split(indexes, rows):
            if stream is None:
                yield partial(self._made_here, part, maker)
            else:
                yield partial(tuple, [self._rows(part, stream)])

    def _made_here(self, indexes: range, maker: BatchMaker) -> tuple[NDArray[Any], ...]:
        return (self._rows(indexes, maker),)

    def to_arrow(self, count: Whole, start: Whole = 0) -> "pyarrow.RecordBatchReader":
        """``count`` rows from row ``start``, made as they are read, as ``index`` and ``values``."""
        from ._arrow import permutations_reader

        batches = self._indexed_batches(index_range(start, whole("count", count)), self._dtype)
        return permutations_reader(batches, self._dtype, self._metadata(start, count))

    def _indexed_batches(
        self, indexes: range, dtype: DTypeLike
    ) -> Iterator[tuple[NDArray[np.uint64], NDArray[Any]]]:
        stream = self._stream(indexes)
        offsets = np.arange(rows_within(_ARROW_VALUES, self._row_len), dtype=np.uint64)
        for part in split(indexes, len(offsets)):
            yield offsets[: len(part)] + np.uint64(part.start), self._rows(part, stream, dtype)

    def _metadata(self, start: Whole, count: Whole | None) -> dict[str, str]:
        span = {"start": whole("start", start), "count": whole_or_none("count", count), "end": self._end}
        return request_metadata(self._fields | span)

    def to_dask(self, count: Whole, start: Whole = 0, rows: Whole | None = None) -> "dask.array.Array":
        """``count`` rows from row ``start``, as a lazy array in chunks of ``rows`` (default: about 64 MiB).

        Each task makes its rows where it runs, so only this small object travels.
        """
        import dask.array

        indexes = index_range(start, whole("count", count))
        parts = split(indexes, self._rows_per_part(rows, DASK_CHUNK_BYTES))
        chunks = (tuple(map(len, parts)) or (0,), (self._row_len,))
        meta = np.empty((0, 0), self._dtype)
        make = partial(_dask_chunk, self, indexes.start)
        array: dask.array.Array = dask.array.map_blocks(make, chunks=chunks, meta=meta, dtype=self._dtype)
        return array

    def _rows_per_part(self, rows: Whole | None, default_bytes: int) -> int:
        return whole_or_none("rows", rows, 1) or rows_within(
            default_bytes, self._row_len * self._dtype.itemsize
        )

    def _stream(self, indexes: range) -> RowStream | None:
        """The server's call for these rows, if they come from one. It begins when the first are wanted."""
        return RowStream(self._server, indexes.stop) if self._server is not None and indexes else None

    def _rows(
        self, indexes: range, source: RowStream | BatchMaker | None = None, dtype: DTypeLike | None = None
    ) -> NDArray[Any]:
        shape = (max(indexes.stop - indexes.start, 0), self._row_len)
        out = np.empty(shape, self._dtype if dtype is None else dtype)
        self._engine.fill(indexes.start, out, source or self._stream(indexes) or self._threads)
        return out

    def _rows_at(self, indexes: NDArray[np.uint64]) -> NDArray[Any]:
        """Makes indexes that lie close together as one range, of at most a batch."""
        out = np.empty((len(indexes), self._row_len), self._dtype)
        order = np.argsort(indexes)
        rising = indexes[order]
        is_far = np.diff(rising) > max(_GAP_VALUES // self._row_len, 1)
        is_in_next_batch = np.diff(rising // np.uint64(self._rows_per_part(None, BATCH_BYTES))) > 0
        for run in np.split(order, np.flatnonzero(is_far | is_in_next_batch) + 1) if len(order) else []:
            first = indexes[run[0]]
            last = indexes[run[-1]]
            out[run] = self._rows(range(int(first), int(last) + 1))[(indexes[run] - first).astype(np.intp)]
        return out


def _dask_chunk(table: Table, start: int, block_info: Any = None) -> NDArray[Any]:
    first, stop = block_info[None]["array-location"][0]
    return table[start + int(first) : start + int(stop)]
