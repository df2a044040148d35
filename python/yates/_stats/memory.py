"""Arrays whose size the caller decides are refused at once if they can't fit."""

import math
import os

import numpy as np

from .. import _native
from .arrays import Array

# The rest is for the data, and for all else that the process holds.
_SHARE_OF_MEMORY = 0.9


def allocate(shape: tuple[int, ...], dtype: np.dtype[np.generic], what: str, cure: str) -> Array:
    """An array with any content. The system may promise more than it has, so it isn't simply asked."""
    size = math.prod(shape) * dtype.itemsize
    try:
        if size > _SHARE_OF_MEMORY * (_native.memory_limit() or _physical_bytes()):
            raise MemoryError
        return np.empty(shape, dtype)
    except MemoryError:
        raise MemoryError(f"{what} needs {size / 1e9:.3g} GB, which is more than there is: {cure}") from None


def _physical_bytes() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else math.inf
