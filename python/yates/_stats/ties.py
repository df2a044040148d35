"""How far from the observed statistic a resample may lie and still be a tie, if it isn't studentised.

Rounding error goes by the size of the data, not of the statistic: two means near 1,013 that are equal on
paper can differ by 1e-13, however small their difference is. So the tolerance is a share of the null
distribution's width, and that share is the data's rounding error over the data's own width.
"""

import numpy as np

from .arrays import EPS, LEAST_TIE, Array


def tolerance_of(observed: Array, pilot: Array, data: list[Array]) -> Array:
    """The arrays of ``data`` have their observations last."""
    with np.errstate(all="ignore"):
        share = np.max([_rounding_over_width(array).ravel() for array in data], axis=0)
        # A statistic of another shape mixes the data's columns.
        share = np.clip(share if share.shape == observed.shape else share.max(), LEAST_TIE, np.sqrt(EPS))
        distances = np.abs(pilot.astype(float, copy=False) - observed)
        is_finite = np.isfinite(distances)
        by_data = share * distances.sum(axis=0, where=is_finite) / is_finite.sum(axis=0)
        tolerance = np.fmax(by_data, np.abs(100 * np.finfo(observed.dtype).eps * observed))
    return np.where(np.isfinite(tolerance), tolerance, 0)


def _rounding_over_width(array: Array) -> Array:
    """For each column's finite values; 0 where it is undefined."""
    try:
        values = array.astype(complex if array.dtype.kind == "c" else float)
    except (TypeError, ValueError):  # Labels, which are never rounded.
        return np.zeros(array.shape[:-1])
    is_finite = np.isfinite(values)
    count = is_finite.sum(axis=-1, keepdims=True)
    values[~is_finite] = 0
    # The largest becomes 1, so that no square overflows.
    values /= np.abs(values).max(axis=-1, keepdims=True)
    # Each of n additions may be rounded, and the null distribution of a mean narrows with √n.
    rounding = EPS * np.maximum(100, np.sqrt(count) * np.abs(values).sum(axis=-1, keepdims=True))
    values -= values.sum(axis=-1, keepdims=True) / count
    variance = (np.abs(values * is_finite) ** 2).sum(axis=-1, keepdims=True) / count
    return np.where(variance > 0, rounding / np.sqrt(variance), 0)
