"""How far from the observed statistic a resample may lie and still be a tie.

Rounding error goes by the size of the data, not of the statistic: two means near 1,013 that are equal on
paper can differ by 1e-13, however small their difference is. So the tolerance is a share of the null
distribution's width, and that share is the data's rounding error over the data's own width.
"""

import numpy as np

from ._samples import Array

# The resamples that show the width of the null distribution.
PILOT_RESAMPLES = 64


def tolerance_of(observed: Array, pilot: Array, data: list[Array]) -> Array | None:
    """``None`` for a statistic that has no rounding error, such as a count."""
    if observed.dtype.kind != "f":
        return None
    floats = [array.dtype for array in (observed, *data) if array.dtype.kind == "f"]
    eps = max(float(np.finfo(dtype).eps) for dtype in floats)
    with np.errstate(all="ignore"):
        condition = np.max([_size_over_width(array) for array in data], axis=0)
        # A statistic of another shape mixes the data's columns.
        condition = condition if condition.shape == observed.shape else condition.max()
        share = np.minimum(np.sqrt(eps), 100 * eps * condition)
        by_data = share * _finite_mean(np.abs(pilot.astype(float) - observed), axis=0)
        tolerance = np.fmax(by_data, np.abs(100 * np.finfo(observed.dtype).eps * observed))
    return np.where(np.isfinite(tolerance), tolerance, 0)


def _size_over_width(array: Array) -> Array:
    """max|data| / sd(data) of each column's finite values; 0 where that is undefined."""
    try:
        values = array.astype(complex if array.dtype.kind == "c" else float)
    except (TypeError, ValueError):  # Labels, which are never rounded.
        return np.zeros(array.shape[:-1])
    # Scaled first, so that no square overflows.
    scaled = values / np.abs(values).max(axis=-1, where=np.isfinite(values), initial=0, keepdims=True)
    variance = _finite_mean(np.abs(scaled - _finite_mean(scaled, axis=-1)[..., None]) ** 2, axis=-1)
    return np.where(variance > 0, variance**-0.5, 0)


def _finite_mean(values: Array, axis: int) -> Array:
    is_finite = np.isfinite(values)
    return np.asarray(values.sum(axis=axis, where=is_finite) / is_finite.sum(axis=axis))
