"""Westfall and Young's max-T: a column is held against the largest of it and the less extreme ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from .. import _native
from .arrays import Array

# With so many resamples, the width of a tail is known to within about 4%.
SCALE_RESAMPLES = 1024
# Null distributions are alike within this ratio of their widths, and this share of a width between centres.
_ALIKE_WIDTHS = 1.5
_ALIKE_CENTRES = 0.35


@dataclass(frozen=True)
class Scale:
    """What makes columns comparable whose null distributions lie apart, or differ in width.

    Attributes:
        widths: For ``less`` and ``greater``, the root mean square of the distance beyond the centre.
    """

    centre: Array
    widths: dict[str, Array]


def scale_of(pieces: Callable[[], Iterator[Array]], side: str, tolerance: Array) -> Scale | None:
    """``None`` if the columns are alike. It goes through the resamples twice, to hold a piece at a time."""
    floats = (np.ma.masked_invalid(piece.astype(float)) for piece in pieces())
    moments = np.ma.array([[np.median(each.data, axis=0), each.var(axis=0)] for each in floats])
    centre, variance = np.ma.masked_invalid(moments).mean(axis=0).filled(0)
    varies = np.sqrt(variance) > tolerance
    width = np.sqrt(variance[varies])
    # Two-sided, every null must be centred on 0. One-sided, they need only share a centre.
    offset = np.abs(centre - (0 if side == "two-sided" else np.median(centre)))[varies]
    if np.all((width <= _ALIKE_WIDTHS * width.min(initial=np.inf)) & (offset <= _ALIKE_CENTRES * width)):
        return None
    distances = (np.nan_to_num(piece.astype(float) - centre, posinf=0, neginf=0) for piece in pieces())
    squares = [np.mean(np.square([np.minimum(each, 0), np.maximum(each, 0)]), axis=1) for each in distances]
    # A column that varies by rounding alone must not be blown up.
    widths = np.maximum(np.sqrt(np.mean(squares, axis=0)), tolerance)
    widths[widths == 0] = 1
    return Scale(centre, {"less": widths[0], "greater": widths[1]})


class MaxT:
    """Values from ``low`` to ``high`` tie with the observed ones. A column that is NaN is left out."""

    def __init__(self, observed: Array, low: Array, high: Array, side: str, scale: Scale | None) -> None:
        observed, low, high = (each.astype(float) for each in (observed, low, high))
        self._scale = scale
        # A null that isn't centred on 0 is seldom symmetric, so each tail gets half of the error.
        self._sides = ["less", "greater"] if scale and side == "two-sided" else [side]
        self._columns = len(observed)
        self._orders = []
        self._thresholds = []
        for side in self._sides:
            extremity, of_low, of_high = self._turned(np.array([observed, low, high]), side)
            least = np.minimum(of_low, of_high)
            if side == "two-sided":
                extremity, least = np.abs(observed), np.maximum(low, -high)
            family = np.flatnonzero(~np.isnan(extremity))
            # From the least extreme column up.
            order = family[np.argsort(extremity[family], kind="stable")]
            self._orders.append(order)
            self._thresholds.append(least[order])

    def _turned(self, null: Array, side: str) -> Array:
        values = null.astype(float, copy=False)
        if self._scale:
            values = (values - self._scale.centre) / self._scale.widths[side]
        return -values if side == "less" else values

    def reached(self, null: Array) -> Array:
        """For each side and column, in how many resamples the maximum is as extreme as the data."""
        counts = []
        for side, order, thresholds in zip(self._sides, self._orders, self._thresholds, strict=True):
            values = np.ascontiguousarray(self._turned(null, side))
            counts.append(_native.count_reached(values, order, thresholds, side == "two-sided"))
        return np.array(counts)

    def pvalues(self, shares: Array) -> Array:
        """From the shares of those counts. No column may come out ahead of a more extreme one."""
        adjusted = np.full((len(shares), self._columns), np.nan)
        for side, order in enumerate(self._orders):
            adjusted[side, order] = np.maximum.accumulate(shares[side, ::-1])[::-1]
        return np.asarray(np.minimum(len(shares) * adjusted.min(axis=0), 1))
