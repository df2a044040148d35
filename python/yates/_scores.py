"""From samples to the numbers that a named statistic sums. Arrays here are observations by columns."""

import numpy as np

from ._samples import Array

EPS = float(np.finfo(float).eps)


def as_floats(samples: list[Array], shared_offset: bool) -> list[Array]:
    """If an offset that all samples share doesn't matter, huge integers lose it first, and stay exact."""
    if wrong := [sample.dtype for sample in samples if sample.dtype.kind not in "biuf"]:
        raise TypeError(f"data has a sample of dtype {wrong[0]}, but a named statistic needs real numbers")
    tables = [sample.reshape(-1, sample.shape[-1]).T for sample in samples]
    if shared_offset and all(table.dtype == np.int64 and table.min() > 2**53 for table in tables):
        tables = [table - tables[0][0] for table in tables]
    return [table.astype(float, order="C") for table in tables]


def centred(values: Array) -> Array:
    """Twice, since the first mean is itself rounded by the size of the offset."""
    once = values - values.mean(axis=0)
    return np.asarray(once - once.mean(axis=0))


def unit_length(values: Array) -> Array:
    # Scaled first, so that no square overflows.
    scaled = values / np.abs(values).max(axis=0)
    return np.asarray(scaled / np.sqrt((scaled * scaled).sum(axis=0)))


def midranks(values: Array, tolerance: Array | float = 0.0) -> Array:
    """Ranks from 1. Values within ``tolerance`` share the mean of theirs, and NaN spoils its column."""
    order = np.argsort(values, axis=0)
    rising = np.take_along_axis(values, order, axis=0)
    begins = np.ones(values.shape, bool)
    begins[1:] = rising[1:] > rising[:-1] + tolerance
    places = np.arange(1, len(values) + 1)[:, None]
    firsts = np.maximum.accumulate(np.where(begins, places, 0), axis=0)
    ends = np.roll(begins, -1, axis=0)
    lasts = np.minimum.accumulate(np.where(ends, places, len(values))[::-1], axis=0)[::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (firsts + lasts) / 2, axis=0)
    return np.where(np.isnan(values).any(axis=0), np.nan, ranks)


def rounding_of(samples: list[Array], tables: list[Array]) -> Array:
    """How far two differences of these pairs can lie apart if they are equal on paper."""
    floats = [float(np.finfo(sample.dtype).eps) for sample in samples if sample.dtype.kind == "f"]
    sizes = [np.abs(table).max(axis=0, where=np.isfinite(table), initial=0) for table in tables]
    return np.asarray(4 * max(floats, default=0.0) * np.max(sizes, axis=0) * (len(samples) - 1))
