"""The interval for an effect: the δ for which the test of ``y − δx`` doesn't reject.

``y − δx`` is what the estimate leaves of ``y``, plus a multiple of ``x``. In standard errors, that multiple
is the data's t. So as t changes, a resample's signal is a line, and its variance a parabola. Their five
coefficients go to the engine, which finds the greatest t that enough resamples reach.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._arguments import shown
from .._table import rows_within, split
from .arrays import Array, lengths
from .memory import allocate
from .model import Fit, Model
from .rearrangements import Rearrangements, engine_batch

# The resamples times the columns whose coefficients are held at once.
_BLOCK_VALUES = 1 << 21
# It stands for a standard error of 0, beside which every other resample's t is as good as 0.
_NO_ERROR = 1e-30

# For some columns and resamples, it gives batch by batch the signal's terms in 1 and t, and the variance's in
# 1, t and t².
Curves = Callable[[Array, Rearrangements, range], Iterator[list[Any]]]


class Interval(NamedTuple):
    low: Any
    high: Any


def error_rate(level: float) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level is {shown(level)}, but must lie between 0 and 1, such as 0.95")
    return 1 - level


@dataclass(frozen=True)
class Estimates:
    """Each array has a value for every column. An estimate of NaN has no interval."""

    curves: Curves
    estimate: Array
    standard_error: Array
    rounding: Array


@dataclass(frozen=True)
class Inversion:
    """All that replays a test. The ends of its intervals get the ``shape``."""

    estimates: Estimates
    rearrangements: Rearrangements
    count: int
    alternative: str
    by_size: Array
    shape: tuple[int, ...]

    def interval(self, level: float) -> Interval:
        estimate = self.estimates.estimate
        t = self._accepted_t(np.flatnonzero(~np.isnan(estimate)), error_rate(level))
        if self.alternative == "two-sided":
            # A skewed test at a very low level could reject its own estimate.
            t = np.fmax(t, 0)
        else:
            t[int(self.alternative == "greater")] = np.inf
        distances = np.multiply(t, self.estimates.standard_error, out=t, where=np.isfinite(t))
        return Interval(*np.reshape([estimate - distances[0], estimate + distances[1]], (2, *self.shape)))

    def _accepted_t(self, columns: Array, rate: float) -> Array:
        """For each column, the greatest t that isn't rejected, and the same for −y."""
        rounding, by_size = self.estimates.rounding, self.by_size.tolist()
        sides = [1 if each or self.alternative != "two-sided" else 2 for each in by_size]
        width = rows_within(_BLOCK_VALUES, self.count)
        shape = (min(width, len(columns)), self.count, 5)
        held = allocate(shape, np.dtype(float), "the interval", "use fewer resamples")
        t = np.zeros((2, len(by_size)))
        for start in range(0, len(columns), width):
            block = columns[start : start + width]
            curves = held[: len(block)]
            filled = 0
            for terms in self.estimates.curves(block, self.rearrangements, range(self.count)):
                for number, term in enumerate(terms):
                    curves[:, filled : filled + len(terms[0]), number] = np.transpose(term)
                filled += len(terms[0])
            rules = [(rounding[at], by_size[at], self._needed(rate / sides[at])) for at in block]
            for end in t:
                end[block] = _native.greatest_t(curves, rules, self.rearrangements.threads)
                curves[:, :, ::3] *= -1
        return t

    def _needed(self, rate: float) -> int:
        """The fewest resamples for a p-value above ``rate``. When they are drawn, the data is one more."""
        own = int(self.rearrangements.are_drawn)
        return min(math.floor(rate * (self.count + own) + 1e-9) + 1 - own, self.count)


def linear_estimates(model: Model, fit: Fit, has_test: Array) -> Estimates:
    estimate = np.where(has_test, fit.estimate[0], np.nan)
    curves = partial(_curves, model, fit.errors, fit.rounding)
    return Estimates(curves, estimate, fit.standard_error, fit.rounding)


def _curves(
    model: Model, errors: Array, rounding: Array, block: Array, rearrangements: Rearrangements, indexes: range
) -> Iterator[list[Any]]:
    tested, errors, rounding = model.tested.T, errors[:, block], rounding[block]
    errors = errors / np.maximum(lengths(errors), _NO_ERROR)
    _, [variance] = model.refits(model.formula, errors, rounding, *model.own_row)
    error = np.maximum(np.sqrt(variance), _NO_ERROR)
    tables = [(errors, rounding), (tested, rounding.min(keepdims=True)), (errors + tested, rounding)]
    for batch in split(indexes, engine_batch(len(errors), 8 * len(block))):
        parts = (model.refits(model.formula, *table, rearrangements, batch) for table in tables)
        (signal, variance), (slope, curvature), (_, of_sum) = parts
        # The variance of a sum gives the mixed term. That is 0 if either of the others is.
        mixed = np.where((variance == 0) | (curvature == 0), 0, of_sum - variance - curvature)
        yield [signal / error, slope, variance / error**2, mixed / error, curvature]
