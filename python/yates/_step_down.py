"""Westfall and Young's max-T: a column is held against the largest of it and the less extreme ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from . import _native
from ._samples import Array, for_engine

# With so many resamples, the width of a tail is known to within about 4%.
SCALE_RESAMPLES = 1024


@dataclass(frozen=True)
class Scale:
    """What makes columns comparable whose null distributions lie apart, or differ in width or skew.

    Attributes:
        widths: For ``less`` and ``greater``, the root mean square of the distance beyond the centre.
    """

    centre: Array
    widths: dict[str, Array]

    @classmethod
    def of(cls, pieces: Callable[[], Iterator[Array]]) -> "Scale":
        """It goes through the same resamples twice, so that it holds only one piece at a time."""
        with np.errstate(all="ignore"):
            medians = np.array([np.median(_by_column(piece), axis=0) for piece in pieces()])
            is_finite = np.isfinite(medians)
            centre = medians.sum(axis=0, where=is_finite) / np.maximum(is_finite.sum(axis=0), 1)
            below = np.zeros_like(centre)
            above = np.zeros_like(centre)
            count = 0
            for piece in pieces():
                distances = np.nan_to_num(_by_column(piece) - centre, posinf=0, neginf=0)
                below += (np.minimum(distances, 0) ** 2).sum(axis=0)
                above += (np.maximum(distances, 0) ** 2).sum(axis=0)
                count += len(piece)
        return cls(centre, {"less": np.sqrt(below / count), "greater": np.sqrt(above / count)})


def _by_column(null: Array) -> Array:
    return null.reshape(len(null), -1).astype(float, copy=False)


class StepDown:
    """With a ``scale``, each column is measured from its null's centre, and in the width of the tail."""

    def __init__(
        self, observed: Array, tolerance: Array | float, alternative: str, scale: Scale | None
    ) -> None:
        sides = [alternative]
        if scale is not None and alternative == "two-sided":
            # A null that isn't centred on 0 is seldom symmetric, so each tail gets half of the error.
            sides = ["less", "greater"]
        self._tails = [_Tail(observed, tolerance, side, scale) for side in sides]
        self.shape = (len(sides), len(self._tails[0]))

    def reached(self, null: Array) -> Array:
        """For each tail and column, in how many resamples the maximum is as extreme as the data."""
        return np.array([tail.reached(null) for tail in self._tails])

    def pvalues(self, shares: Array) -> Array:
        """From the share of resamples that reached each tail and column."""
        by_tail = [tail.by_column(each) for tail, each in zip(self._tails, shares, strict=True)]
        return np.asarray(np.minimum(len(by_tail) * np.min(by_tail, axis=0), 1))


class _Tail:
    def __init__(self, observed: Array, tolerance: Array | float, side: str, scale: Scale | None) -> None:
        self._side = side
        self._shape = observed.shape
        values = observed.astype(float).ravel()
        tolerances = np.broadcast_to(tolerance, observed.shape).ravel()
        if scale is not None:
            # A column that varies by rounding alone must not be blown up.
            widths = np.maximum(scale.widths[side], tolerances)
            widths[widths == 0] = 1
            values = (values - scale.centre) / widths
            tolerances = tolerances / widths
        extremity = self._extremity(values)
        family = np.flatnonzero(~np.isnan(extremity))
        # From the least extreme column up.
        self._order = family[np.argsort(extremity[family], kind="stable")]
        self._thresholds = (extremity - tolerances)[self._order]
        self._centres_and_widths = None if scale is None else (scale.centre, widths)

    def __len__(self) -> int:
        return len(self._order)

    def _extremity(self, values: Array) -> Array:
        if self._side == "greater":
            return values
        return np.asarray((np.negative if self._side == "less" else np.abs)(values))

    def reached(self, null: Array) -> Array:
        values = _by_column(null)
        if self._centres_and_widths is not None:
            centres, widths = self._centres_and_widths
            values = (values - centres) / widths
        arrays = (self._extremity(values), self._order.view(np.uintp), self._thresholds)
        return _native.count_reached(*map(for_engine, arrays))

    def by_column(self, shares: Array) -> Array:
        """No column may come out ahead of a more extreme one."""
        adjusted = np.full(self._shape, np.nan)
        adjusted.flat[self._order] = np.maximum.accumulate(shares[::-1])[::-1]
        return adjusted
