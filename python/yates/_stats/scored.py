"""The named statistics that aren't studentised: of pairs, of clusters, of a single value, and correlations.

Each is a plain function of a batch of rows, on scores of the data.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._table import rows_within, split
from .arrays import EPS, Array, less_means, midranks, ratio, squares, sum_rounding, sums_by, within_floats
from .design import Design
from .interval import Estimates
from .rearrangements import Rearrangements, engine_batch, own_row
from .sample_statistic import SampleStatistic
from .span import Span
from .ties import tolerance_of

# Enough rows for a matrix product to be efficient, and few enough that its result stays in the cache.
_BATCH_VALUES = 1 << 18

OfRows = Callable[[Rearrangements, range], Array]


class Scored(SampleStatistic):
    @np.errstate(all="ignore")
    def __init__(self, name: str, design: Design) -> None:
        self.design = design
        self._name = name
        make = {"independent": _of_clusters, "samples": _of_pairs}.get(design.kind, _of_products)
        self._of_rows = make(name, design)
        self.observed = self._of_rows(*own_row(design.size))[0]
        self.reported = self.observed.reshape(design.samples[0].shape[:-1])
        self.batch = rows_within(_BATCH_VALUES, max(design.size, self.observed.size))
        if self.observed.size == 1 and design.kind in ("samples", "pairings"):
            self.batch = engine_batch(design.size)
        self.is_standardised = design.kind != "independent" and design.clusters is None and name != "mean"

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        return self._of_rows(rearrangements, indexes)

    def ties(self) -> tuple[Array, Array]:
        is_correlation = self.design.kind in ("pairings", "shifts")
        data = self.design.samples if is_correlation else [np.concatenate(self.design.samples, axis=-1)]
        tolerance = tolerance_of(self.observed, next(self.pilot()), data)
        if is_correlation:
            # The products of two samples of unit length add up to at most 1.
            tolerance = np.maximum(tolerance, sum_rounding(self.design.size))
        elif self._name == "t":
            # Its variance is a difference, which is rounded more the further apart the samples lie.
            t = np.nan_to_num(np.abs(self.observed), posinf=0)
            tolerance += t * np.minimum(sum_rounding(self.design.size) * t**2, 0.5)
        return self.observed - tolerance, self.observed + tolerance

    def estimates(self) -> Estimates:
        """A shift of the first sample takes a multiple of its indicator's mean off each resample's."""
        unit = np.fmax(np.abs(next(self.pilot()) - self.observed).mean(axis=0), np.finfo(float).tiny)
        return Estimates(partial(self._curves, unit), self.observed, unit, np.zeros(len(unit)))

    def _curves(self, unit: Array, block: Array, rows: Rearrangements, indexes: range) -> Iterator[list[Any]]:
        samples = [sample.reshape(-1, sample.shape[-1])[block] for sample in self.design.samples]
        indicator = [np.full(size, float(number == 0)) for number, size in enumerate(self.design.sizes)]
        of_data = Scored("mean", replace(self.design, samples=samples))
        of_indicator = Scored("mean", replace(self.design, samples=indicator))
        for batch in split(indexes, of_data.batch):
            slope = of_indicator.null(rows, batch)
            yield [(of_data.null(rows, batch) - of_data.observed * slope) / unit[block], slope, 1, 0, 0]


def _of_pairs(name: str, design: Design) -> OfRows:
    tables = design.tables()
    differences = tables[0] - tables[1] if len(tables) == 2 else tables[0]
    rounding = None
    if len(tables) == 2 and any(sample.dtype.kind == "f" for sample in design.samples):
        # How far each difference can lie from what it is on paper.
        rounding = np.nan_to_num(2 * EPS * np.abs(tables).max(axis=0).astype(float), posinf=0)
        differences = np.where(np.abs(differences) <= rounding, 0, differences)
    scores = differences.astype(float)
    if name == "rank":
        scores = np.sign(scores) * midranks(np.abs(differences), rounding)
    elif name == "t":
        # Scaled first, so that no square overflows.
        scores /= np.abs(scores).max(axis=0)
        scores /= np.sqrt(squares(scores))
    scores[:, ~np.isfinite(scores).all(axis=0)] = np.nan
    totals = scores if design.clusters is None else sums_by(scores, design.clusters)
    return partial(_flipped, name, totals, len(scores))


def _flipped(name: str, totals: Array, pairs: int, rows: Rearrangements, indexes: range) -> Array:
    """A row keeps or flips the sign of each pair's difference, or of all those of a cluster."""
    if totals.shape[1] == 1:
        positions, with_negatives = np.arange(0, 2 * len(totals), 2), totals * [1, 0, -1, 0]
        terms = {"positions": positions, "values": with_negatives, "variance": (1, 0), "errors": (0, 0)}
        sums = rows.compute(indexes, 2 * len(totals), **terms)
    else:
        sums = (1.0 - 2.0 * (rows.rows(indexes)[:, ::2] & 1)) @ totals
    if name == "t":
        return _t(sums, (pairs - sums**2) / (pairs - 1), 1, pairs)
    return sums / pairs if name == "mean" else sums


def _t(signal: Array, variance: Array, largest_term: Any, size: int) -> Array:
    return ratio(signal, np.where(variance <= 4 * sum_rounding(size) * largest_term, 0, variance))


def _of_clusters(name: str, design: Design) -> OfRows:
    """Without clusters, each observation is one. Scores are centred within strata."""
    table, strata = np.concatenate(design.tables()), design.observation_strata
    if name == "rank":
        scores = less_means(midranks(table), strata)
    else:
        scores, length = _standardised(within_floats(table), strata)
    if name == "mean":
        # Without strata the factor is 1. With them it gives the estimate within strata.
        is_first = np.arange(len(table))[:, None] < design.sizes[0]
        factor = design.sizes[0] * design.sizes[1] / len(table) / squares(less_means(is_first * 1.0, strata))
        scores = np.where(length == 0, 0, scores * length * factor)
    clusters = np.arange(len(table)) if design.clusters is None else design.clusters
    totals = [sums_by(each, clusters) for each in (scores, scores**2, np.ones((len(scores), 1)))]
    return partial(_in_front, name, totals, int(np.sum(design.classes == 0)))


def _in_front(name: str, totals: list[Array], take: int, rows: Rearrangements, indexes: range) -> Array:
    """The clusters at the front of a row are the first sample. The second has the negative of its sum."""
    members = np.zeros((len(indexes), len(totals[0])))
    np.put_along_axis(members, rows.rows(indexes)[:, :take], 1.0, axis=1)
    sums: Array = members @ totals[0]
    first, second = members @ totals[2], (1 - members) @ totals[2]
    if name != "t":
        return sums * (1 / first + 1 / second) if name == "mean" else sums
    own = members @ totals[1]
    with np.errstate(all="ignore"):
        weights = 1 / (first * (first - 1)), 1 / (second * (second - 1))
        variance = weights[0] * (own - sums**2 / first) + weights[1] * (1 - own - sums**2 / second)
    return _t(sums * (1 / first + 1 / second), variance, np.maximum(*weights), int(totals[2].sum()))


def _of_products(name: str, design: Design) -> OfRows:
    """Pearson's correlation, or of ranks Spearman's, within any strata."""
    # Samples that are never compared with each other need no common dtype.
    tables = [replace(design, samples=[sample]).tables()[0] for sample in design.samples]
    tables = [midranks(table) if name == "rank" else within_floats(table) for table in tables]
    halves = [_standardised(table, design.observation_strata)[0] for table in tables]
    shared = [number for number, table in enumerate(tables) if (table == table[:, :1]).all()]
    return partial(_paired, halves, shared[0] if shared else None)


def _paired(halves: list[Array], shared: int | None, rows: Rearrangements, indexes: range) -> Array:
    """A row's two halves say which scores are multiplied."""
    size = len(halves[0])
    if halves[0].shape[1] == 1 and not rows.are_rotations:
        return rows.compute(indexes, 2 * size, factors=np.concatenate(halves))
    items = np.hsplit(rows.rows(indexes) % size, 2)
    if shared is None:
        pairs = zip(*items, strict=True)
        return np.array([np.einsum("oc,oc->c", halves[0][x], halves[1][y]) for x, y in pairs])
    # A sample that is the same in every column, like a trait beside many genes, allows a matrix product.
    weights = np.empty(items[0].shape)
    np.put_along_axis(weights, items[1 - shared], halves[shared][items[shared], 0], axis=1)
    return np.asarray(weights @ halves[1 - shared])


def _standardised(table: Array, strata: Array) -> tuple[Array, Array]:
    """Centred within strata and with a length of 1, or NaN; and the length that it had."""
    is_finite = np.isfinite(table).all(axis=0)
    left = Span.of(strata).residuals_of(np.where(is_finite, table, 0))
    return np.where(left.length > 0, left.unit, np.nan), np.where(is_finite, left.length, np.nan)
