"""From samples to the numbers that a named statistic sums. Arrays here are observations by columns."""

import numpy as np

from ._samples import Array, exceeds_floats

EPS = float(np.finfo(float).eps)


def tables_of(samples: list[Array]) -> list[Array]:
    """In float64, unless that would round a value: then in a dtype that subtracts and compares exactly."""
    if wrong := [sample.dtype for sample in samples if sample.dtype.kind not in "biuf"]:
        raise TypeError(f"data has a sample of dtype {wrong[0]}, but a named statistic needs real numbers")
    dtype = object if any(map(exceeds_floats, samples)) else np.result_type(float, *samples)
    return [sample.reshape(-1, sample.shape[-1]).T.astype(dtype, order="C") for sample in samples]


def centred(table: Array) -> Array:
    """In float64. What is wider loses its offset first, while that is still exact."""
    values = table if table.dtype == float else (table - table[0]).astype(float)
    # Twice, since the first mean is itself rounded by the size of the offset.
    once = values - values.mean(axis=0)
    return np.asarray(once - once.mean(axis=0))


def means_by(values: Array, labels: Array) -> Array:
    """A row for each label. The labels are all numbers from 0 up to the highest."""
    counts = np.bincount(labels)
    sums = np.add.reduceat(values[np.argsort(labels, kind="stable")], np.cumsum(counts) - counts)
    return np.asarray(sums / counts[:, None])


def less_means(values: Array, labels: Array) -> Array:
    return np.asarray(values - means_by(values, labels)[labels])


def unit_length(values: Array) -> Array:
    # Scaled first, so that no square overflows.
    scaled = values / np.abs(values).max(axis=0)
    return np.asarray(scaled / np.sqrt((scaled * scaled).sum(axis=0)))


def is_constant(table: Array) -> Array:
    return np.asarray((table == table[0]).all(axis=0))


def midranks(values: Array, rounding: Array | None = None) -> Array:
    """Ranks from 1. Neighbours within their ``rounding`` share their mean rank. NaN spoils its column."""
    order = np.argsort(values, axis=0)
    least = most = np.take_along_axis(values, order, axis=0)
    if rounding is not None:
        margins = np.take_along_axis(rounding, order, axis=0)
        least = least - margins
        most = most + margins
    begins = np.ones(values.shape, bool)
    begins[1:] = least[1:] > most[:-1]
    places = np.arange(1, len(values) + 1)[:, None]
    firsts = np.maximum.accumulate(np.where(begins, places, 0), axis=0)
    ends = np.roll(begins, -1, axis=0)
    lasts = np.minimum.accumulate(np.where(ends, places, len(values))[::-1], axis=0)[::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (firsts + lasts) / 2, axis=0)
    return np.where((values != values).any(axis=0), np.nan, ranks)


def rounding_of_pairs(samples: list[Array], tables: list[Array]) -> Array | None:
    """How far each pair's difference can lie from what it is on paper. ``None`` if nothing is rounded."""
    epsilons = [float(np.finfo(sample.dtype).eps) for sample in samples if sample.dtype.kind == "f"]
    if len(samples) == 1 or not epsilons:
        return None
    sizes = np.maximum(np.abs(tables[0]), np.abs(tables[1])).astype(float)
    return np.where(np.isfinite(sizes), 2 * max(epsilons) * sizes, 0)
