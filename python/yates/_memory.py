"""Arrays whose size the caller decides are refused at once if they can't fit."""

import math
import os

import numpy as np

from ._samples import Array


def allocate(shape: tuple[int, ...], dtype: np.dtype[np.generic], what: str, cure: str) -> Array:
    """An array with any content. The system may promise more than it has, so it isn't simply asked."""
    size = math.prod(shape) * dtype.itemsize
    try:
        if size > _physical_bytes():
            raise MemoryError
        return np.empty(shape, dtype)
    except MemoryError:
        raise MemoryError(f"{what} needs {size / 1e9:.3g} GB, which is more than there is: {cure}") from None


def _physical_bytes() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
