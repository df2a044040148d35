"""How far from the observed statistic a resample may lie and still be a tie.

Rounding error goes by the size of the data, not of the statistic: two means near 1,013 that are equal on
paper can differ by 1e-13, however small their difference is. So the tolerance is a share of the null
distribution's width, and that share is the data's rounding error over the data's own width.
"""

import numpy as np

from ._arguments import warn
from ._samples import Array
from ._scores import EPS

# Real ties lie within this share of the tolerance, and this share of the pilot beyond it is too much.
_CERTAIN_TIES = 1 / 30
_DOUBTFUL_RESAMPLES = 0.1


def tolerance_of(
    observed: Array, pilot: Array, data: list[Array], least: Array | float, is_named: bool
) -> Array | None:
    """At least ``least``; or ``None`` for a statistic that has no rounding error, such as a count."""
    if observed.dtype.kind != "f":
        return None
    floats = [array.dtype for array in (observed, *data) if array.dtype.kind == "f"]
    eps = max(float(np.finfo(dtype).eps) for dtype in floats)
    with np.errstate(all="ignore"):
        share = np.max([_rounding_over_width(array, eps, is_named) for array in data], axis=0)
        # A statistic of another shape mixes the data's columns.
        share = np.minimum(np.sqrt(eps), share if share.shape == observed.shape else share.max())
        distances = np.abs(pilot.astype(float, copy=False) - observed)
        is_finite = np.isfinite(distances)
        by_data = share * distances.sum(axis=0, where=is_finite) / is_finite.sum(axis=0)
        tolerance = np.fmax(by_data, np.abs(100 * np.finfo(observed.dtype).eps * observed))
        tolerance = np.maximum(np.where(np.isfinite(tolerance), tolerance, 0), least)
        # So small a spread may be real or may be the rounding of a long sum, and only the user knows which.
        farthest = distances.max(axis=0)
        terms = max(array.shape[-1] for array in data)
        is_doubtful = (distances > _CERTAIN_TIES * tolerance) & (distances <= tolerance)
        if eps > EPS and np.any(is_doubtful.mean(axis=0) > _DOUBTFUL_RESAMPLES):
            warn(
                "the data's dtype is so coarse that resamples which differ count as ties, and may raise the "
                "p-value: convert the data to float64"
            )
        elif np.any((tolerance < farthest) & (farthest < terms * EPS * np.abs(observed))):
            warn(
                f"the first {len(pilot)} resamples are so close to the statistic that rounding may decide "
                "the p-value: use a named statistic, centre the data, or pass tolerance"
            )
    return np.asarray(tolerance)


def _rounding_over_width(array: Array, eps: float, is_named: bool) -> Array:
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
    of_values: Array | float = 100 * eps
    if is_named and eps > EPS:
        # Its arithmetic is in float64, so an outlier's rounding doesn't spread to the other values.
        sizes = np.sort(np.abs(values), axis=-1)
        middle_of_nonzero = -1 - np.count_nonzero(sizes, axis=-1, keepdims=True) // 2
        of_values = 100 * np.maximum(EPS, eps * np.take_along_axis(sizes, middle_of_nonzero, axis=-1))
    # Each of n additions may be rounded, and the null distribution of a mean narrows with √n.
    of_long_sums = EPS * np.sqrt(count) * np.abs(values).sum(axis=-1, keepdims=True)
    values -= values.sum(axis=-1, keepdims=True) / count
    values *= is_finite
    variance = (np.abs(values) ** 2).sum(axis=-1, keepdims=True) / count
    return np.where(variance > 0, np.maximum(of_values, of_long_sums) / np.sqrt(variance), 0)[..., 0]
