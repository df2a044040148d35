"""The data of a permutation test as arrays that hold the user's own values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import warn, whole

Array = NDArray[Any]


def samples_of(data: Sequence[ArrayLike], axis: int) -> tuple[list[Array], int]:
    """The samples with their observations along the last axis, and their other axes broadcast.

    With them comes ``axis``, counted from the end.
    """
    arrays = [_unmasked(number, sample) for number, sample in enumerate(data)]
    if not arrays or any(array.ndim == 0 or array.size == 0 for array in arrays):
        raise ValueError("data must be a sequence of samples that aren't empty, such as (x, y)")
    ndim = max(array.ndim for array in arrays)
    axis = whole("axis", axis, -ndim, ndim - 1) % ndim - ndim
    shapes = ", ".join(str(array.shape) for array in arrays)
    # Broadcasting makes a single observation of a sample that lacks the axis.
    short = [array for array in arrays if array.ndim < -axis]
    lengths = [array.shape[axis] for array in arrays if array.ndim >= -axis]
    cure = ": give a single column its own axis, as in x[:, None]" if short else ""
    padded = [np.moveaxis(np.array(array, ndmin=ndim), axis, -1) for array in arrays]
    try:
        shape = np.broadcast_shapes(*(array.shape[:-1] for array in padded))
    except ValueError:
        raise ValueError(f"data has samples of shapes {shapes}, whose other axes don't match{cure}") from None
    if any(len(array) > 1 and len(array) in lengths for array in short):
        warn(f"data has samples of shapes {shapes}, so the shorter is taken for one observation{cure}")
    return [np.broadcast_to(array, (*shape, array.shape[-1])) for array in padded], axis


def for_engine(array: Array) -> Array:
    """It reads only plain, aligned memory. Dask hands a worker arrays that lie anywhere in a message."""
    return np.require(array, requirements=["CONTIGUOUS", "ALIGNED"])


def exceeds_floats(sample: Array) -> bool:
    """Whether it holds integers so large that float64 can't tell them from their neighbours."""
    is_wide = sample.dtype.kind in "iu" and sample.dtype.itemsize == 8
    return is_wide and max(int(sample.max()), -int(sample.min())) > 2**53


def _unmasked(number: int, sample: ArrayLike) -> Array:
    parts = sample if isinstance(sample, list | tuple) else [sample]
    if any(isinstance(part, np.ma.MaskedArray) and np.ma.getmaskarray(part).any() for part in parts):
        raise ValueError(f"data[{number}] has masked values: leave them out first, as with .compressed()")
    return np.asarray(sample)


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
