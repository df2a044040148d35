"""The data of a permutation test as arrays that hold the user's own values."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import whole
from .arrays import Array, widened
from .frames import frame_of


def samples_of(data: Sequence[ArrayLike], axis: int) -> tuple[list[Array], int]:
    """The samples with their observations along the last axis, and their other axes broadcast.

    With them comes ``axis``, counted from the end.
    """
    arrays = [_array_of(f"data[{number}]", sample) for number, sample in enumerate(data)]
    if not arrays or any(array.ndim == 0 or array.size == 0 for array in arrays):
        raise ValueError("data must be a sequence of samples that aren't empty, such as (x, y)")
    ndim = max(array.ndim for array in arrays)
    axis = whole("axis", axis, -ndim, ndim - 1) % ndim - ndim
    shapes = ", ".join(str(array.shape) for array in arrays)
    # Broadcasting makes a single observation of a sample that lacks the axis. That can only be meant if it
    # has a value for each column of another, and not for each observation.
    full = [np.moveaxis(array, axis, -1).shape for array in arrays if array.ndim >= -axis]
    for array in arrays:
        is_one_row = all(array.shape == shape[:-1] and len(array) != shape[-1] for shape in full)
        if array.ndim < -axis and array.size > 1 and not is_one_row:
            raise ValueError(
                f"data has samples of shapes {shapes}: give the shorter a second axis, as x[:, None] for "
                "one column, or as x[None] for one observation"
            )
    padded = [np.moveaxis(np.array(array, ndmin=ndim), axis, -1) for array in arrays]
    try:
        shape = np.broadcast_shapes(*(array.shape[:-1] for array in padded))
    except ValueError:
        raise ValueError(f"data has samples of shapes {shapes}, whose other axes don't match") from None
    return [np.broadcast_to(array, (*shape, array.shape[-1])) for array in padded], axis


def _array_of(name: str, sample: ArrayLike) -> Array:
    if (frame := frame_of(sample)) and 0 not in frame.shape:
        if (numbers := frame.numbers()) is not None:
            return numbers
        columns = [_typed(column.values) for column in frame.columns(name)]
        is_mixed = any(column.dtype == object for column in columns)
        return np.stack(columns if is_mixed else in_one_dtype(columns), axis=-1).reshape(frame.shape)
    parts = sample if isinstance(sample, list | tuple) else [sample]
    if any(isinstance(part, np.ma.MaskedArray) and np.ma.getmaskarray(part).any() for part in parts):
        raise ValueError(f"{name} has masked values: leave them out first, as with .compressed()")
    return widened(np.asarray(sample))


def _typed(values: Array) -> Array:
    """Objects that are plain numbers, as those of a categorical may be, get a dtype of numbers."""
    is_plain = values.dtype == object and set(map(type, values)) in ({bool}, {int}, {float})
    return np.array(values.tolist()) if is_plain else values


def in_one_dtype(samples: list[Array]) -> list[Array]:
    """Samples that exchange values need one dtype, and it must change none of them."""
    dtypes = [sample.dtype for sample in samples]
    # numpy would turn numbers into text, or into times.
    kinds = {"number" if dtype.kind in "biufc" else dtype.kind for dtype in dtypes}
    if len(kinds) == 1 or "O" in kinds:
        common = np.result_type(*dtypes)
        converted = [sample.astype(common, copy=False) for sample in samples]
        # Python compares an integer with a float exactly.
        may_round = [
            (old, new)
            for old, new in zip(samples, converted, strict=True)
            if old.dtype.kind in "iu" and common.kind in "fc"
        ]
        if all((old.astype(object) == new.astype(object)).all() for old, new in may_round):
            return converted
    raise TypeError(
        f"data has samples of dtypes {', '.join(map(str, dtypes))}, and no one dtype holds all their values: "
        "convert them first"
    )


def signed(sample: Array) -> Array:
    """``sample`` in a dtype that also holds each value's negative: its own, if that does."""
    kind = sample.dtype.kind
    if kind not in "biufcmO":
        raise TypeError(f"data has one sample of dtype {sample.dtype}, whose signs can't be flipped")
    if kind not in "biu" or (kind == "i" and sample.min() > np.iinfo(sample.dtype).min):
        return sample
    if (largest := max(int(sample.max()), -int(sample.min()))) > np.iinfo(np.int64).max:
        raise ValueError(f"data holds ±{largest}, which no integer dtype holds with both signs")
    return sample.astype(np.int64)
