"""Small steps of arithmetic on tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native

Array = NDArray[Any]

EPS = float(np.finfo(float).eps)
# Data may have been rounded before the call, as differences are. So this share of a statistic's spread always
# counts as a tie.
LEAST_TIE = 1e-11


def sum_rounding(terms: int) -> float:
    """The most that a sum is rounded. That doesn't average out when a few values come again and again."""
    return max(terms, 100) * EPS


def widened(array: Array) -> Array:
    """Narrow floats become the float64 of their shortest decimal, so that what ties on paper ties here."""
    if array.dtype.kind != "f" or array.dtype.itemsize >= 8:
        return array
    if array.dtype.itemsize == 2:
        return array.astype(str).astype(float)
    return _native.shortest_decimals(array).reshape(array.shape)


def exceeds_floats(array: Array) -> bool:
    """Whether it holds integers so large that float64 can't tell them from their neighbours."""
    is_whole = array.dtype.kind in "iu" or (array.dtype == object and set(map(type, array.flat)) == {int})
    return is_whole and max(int(array.max()), -int(array.min())) > 2**53


def within_floats(table: Array) -> Array:
    """What float64 would round loses its offset first, while that is exact."""
    if exceeds_floats(table):
        return np.asarray((table.astype(object) - table[:1].astype(object)).astype(float))
    if table.dtype == object:
        return table.astype(float)
    with np.errstate(all="ignore"):
        return table if table.dtype.itemsize <= 8 else (table - table[0]).astype(float)


def sums_by(table: Array, labels: Array) -> Array:
    """A row for each label. The labels are all numbers from 0 up to the highest."""
    counts = np.bincount(labels)
    if len(counts) == 1:
        return np.asarray(table.sum(axis=0, keepdims=True))
    return np.add.reduceat(table[np.argsort(labels, kind="stable")], np.cumsum(counts) - counts)


def less_means(table: Array, labels: Array) -> Array:
    return np.asarray(table - (sums_by(table, labels) / np.bincount(labels)[:, None])[labels])


def squares(table: Array) -> Array:
    """Their sums along the first axis."""
    return np.asarray(np.einsum("o...,o...->...", table, table))


def lengths(table: Array) -> Array:
    return np.asarray(np.sqrt(squares(table)))


def ratio(signal: Array, variance: Array) -> Array:
    """The signal over the root of the variance. Over 0 it is infinite, but 0 / 0 is 0."""
    with np.errstate(all="ignore"):
        values = np.sqrt(variance)
        np.divide(signal, values, out=values)
    values[signal == 0] = 0
    return values


def midranks(table: Array, rounding: Array | None = None) -> Array:
    """Ranks from 1. Neighbours within their ``rounding`` share their mean rank. NaN spoils its column."""
    order = np.argsort(table, axis=0)
    least = most = np.take_along_axis(table, order, axis=0)
    if rounding is not None:
        margins = np.take_along_axis(rounding, order, axis=0)
        least, most = least - margins, most + margins
    begins = np.ones(table.shape, bool)
    begins[1:] = least[1:] > most[:-1]
    places = np.arange(1, len(table) + 1)[:, None]
    firsts = np.maximum.accumulate(np.where(begins, places, 0), axis=0)
    ends = np.roll(begins, -1, axis=0)
    lasts = np.minimum.accumulate(np.where(ends, places, len(table))[::-1], axis=0)[::-1]
    ranks = np.empty(table.shape)
    np.put_along_axis(ranks, order, (firsts + lasts) / 2, axis=0)
    return np.where((table != table).any(axis=0), np.nan, ranks)
