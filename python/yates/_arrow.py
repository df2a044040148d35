"""Rows as Arrow's record batches, with the columns that ``docs/pipelines.md`` defines."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Engine

try:
    import pyarrow
except ImportError as error:
    raise ImportError("to_arrow needs pyarrow: pip install pyarrow") from error

_MAX_CARD_COLUMNS = 1000

# Each batch's indexes and rows.
_Batches = Iterable[tuple[NDArray[np.uint64], NDArray[Any]]]


def permutations_reader(batches: _Batches, dtype: np.dtype[Any], metadata: dict[str, str]) -> Any:
    kind = pyarrow.list_(pyarrow.field("element", pyarrow.from_numpy_dtype(dtype), nullable=False))

    def columns(rows: NDArray[Any]) -> list[Any]:
        offsets = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
        return [pyarrow.ListArray.from_arrays(_array(offsets), _array(rows.reshape(-1)), type=kind)]

    return _reader(batches, {"values": kind}, columns, metadata)


def deals_reader(batches: _Batches, engine: Engine, metadata: dict[str, str]) -> Any:
    if engine.row_len > _MAX_CARD_COLUMNS:
        raise ValueError(
            f"a deal has {engine.row_len} cards, but at most {_MAX_CARD_COLUMNS} can each have a column: "
            "deal fewer, or use batches()"
        )
    names = _text_array(engine.card_names)
    # Not every reader takes unsigned codes.
    code = np.int8 if len(names) <= np.iinfo(np.int8).max else np.int16
    kind = pyarrow.dictionary(pyarrow.from_numpy_dtype(code), pyarrow.string())

    def columns(rows: NDArray[Any]) -> list[Any]:
        by_card = np.ascontiguousarray(rows.T.view(np.int8) if code is np.int8 else rows.T, code)
        return [pyarrow.DictionaryArray.from_arrays(_array(codes), names, safe=False) for codes in by_card]

    kinds = {f"{hand}_{card + 1}": kind for hand, size in engine.hands for card in range(size)}
    return _reader(batches, kinds, columns, metadata)


def _array(values: NDArray[Any]) -> Any:
    """Unlike ``pyarrow.array``, this doesn't import pandas, which takes longer than millions of deals."""
    kind = pyarrow.from_numpy_dtype(values.dtype)
    return pyarrow.Array.from_buffers(kind, len(values), [None, pyarrow.py_buffer(values)])


def _text_array(texts: list[str]) -> Any:
    """Like ``_array``."""
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = map(pyarrow.py_buffer, (offsets, b"".join(encoded)))
    return pyarrow.StringArray.from_buffers(len(texts), *buffers)


def _reader(
    batches: _Batches,
    kinds: dict[str, Any],
    columns: Callable[[NDArray[Any]], list[Any]],
    metadata: dict[str, str],
) -> Any:
    named = {"index": pyarrow.uint64(), **kinds}
    schema = pyarrow.schema([pyarrow.field(*field, nullable=False) for field in named.items()], metadata)
    record_batches = (
        pyarrow.RecordBatch.from_arrays([_array(indexes), *columns(rows)], schema=schema)
        for indexes, rows in batches
    )
    return pyarrow.RecordBatchReader.from_batches(schema, record_batches)
