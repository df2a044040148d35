"""A few resamples that show where the null distribution lies, and how wide it is."""

import numpy as np

from ._samples import Array

# They decide the tolerance for ties, and the warnings.
PILOT_RESAMPLES = 64

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def spread_over(count: int, wanted: int) -> list[range]:
    """About evenly spaced ones of all rearrangements, since the first are nearly the data itself."""
    indexes = [int(number * _GOLDEN_RATIO % 1 * count) for number in range(1, wanted + 1)]
    return [range(index, index + 1) for index in indexes]


def is_off_centre(pilot: Array, tolerance: Array | float, centre: float | None = 0) -> bool:
    """Whether some column that varies at all lies clearly away from ``centre``, or else from the others."""
    if pilot.dtype.kind not in "biuf":
        return False
    values = np.ma.masked_invalid(pilot.astype(float))
    with np.errstate(all="ignore"):
        means = np.ma.filled(values.mean(axis=0), 0)
        widths = np.ma.filled(values.std(axis=0), 0)
    distances = np.abs(means - (np.median(means) if centre is None else centre))
    return bool(np.any((distances > clear_distance(distances.size) * widths) & (widths > tolerance)))


def clear_distance(columns: int) -> float:
    """In standard deviations: one, or what chance alone gives to the farthest of many columns."""
    return max(1.0, float(np.sqrt(2 * np.log(columns))))
