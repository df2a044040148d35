"""The named statistics. Each is a simple function of sums of scores, so no resample needs a copy of the data.

For one column the engine takes those sums, and for many a matrix product does.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arguments import warn
from ._design import Design
from ._rearrangements import Rearrangements
from ._samples import Array
from ._scores import EPS, centred, is_constant, midranks, rounding_of_pairs, tables_of, unit_length
from ._table import rows_within

NAMES = ("mean", "t", "rank", "correlation")

# Enough rows for a matrix product to be efficient, and few enough that its result stays in the cache.
_MATRIX_VALUES = 1 << 18
_ENGINE_VALUES = 1 << 24
_MAX_ENGINE_ROWS = 1 << 15
# A variance below this share of the terms that it is the difference of is rounding error.
_NO_VARIANCE = 100 * EPS
# Where each sample is constant, a variance is either 0 or far above this, and long sums round by more.
_NO_VARIANCE_OF_CONSTANTS = 1e-9


@dataclass(frozen=True)
class _Studentised:
    """t is ``gain × S / √variance``, for the sum S of scores whose squares add up to 1."""

    gain: Any
    variance: Array
    largest_term: Any


class NamedStatistic:
    """``reported`` is the statistic of the data, and ``observed`` the same by the resamples' arithmetic."""

    def __init__(self, name: str, design: Design) -> None:
        _require_fit(name, design)
        self._name, self._kind, self._shape = name, design.kind, design.samples[0].shape[:-1]
        self._sizes, self._is_product = design.sizes, design.kind in ("pairings", "shifts")
        self.data = design.samples if self._is_product else [np.concatenate(design.samples, axis=-1)]
        self._sizes_vary = design.kind == "independent" and design.clusters is not None
        # The shortest prefix of a row that decides the statistic.
        self.take = design.size
        if design.kind == "independent":
            self.take = design.classes.count(0) if self._sizes_vary else design.sizes[0]
        with np.errstate(all="ignore"):
            self._prepare(design)
        columns = self._undefined.size
        # The caller has no say in it, since a matrix product rounds differently for each size.
        self.batch = (
            min(rows_within(_ENGINE_VALUES, design.size), _MAX_ENGINE_ROWS)
            if columns == 1
            else rows_within(_MATRIX_VALUES, max(columns, design.size, self._copied_values))
        )

    def _prepare(self, design: Design) -> None:
        direct = None
        if self._is_product:
            tables = [tables_of([sample])[0] for sample in design.samples]
            lacks_variance = is_constant(tables[0]) | is_constant(tables[1])
            ranked = map(midranks, tables) if self._name == "rank" else tables
            scores = np.concatenate([unit_length(centred(table)) for table in ranked])
        else:
            scores = (
                self._pooled_scores(design) if self._kind == "independent" else self._paired_scores(design)
            )
            lacks_variance = np.zeros(scores.shape[1], bool)
            if self._name == "t":
                lacks_variance = (scores == 0).all(axis=0)
                direct = self._t_of(scores)
                scores = unit_length(scores)
        if lacks_variance.any():
            warn(f"the data has no variance, so {self._name!r} is undefined")
        self._undefined = lacks_variance | ~np.isfinite(scores).all(axis=0)
        self._set_table(np.where(self._undefined, 0, scores), design)

        identity = self._sums_by_matrix(np.arange(design.size)[None])
        self.observed = self._finished(identity.copy())[0, ...]
        self.reported = (
            self.observed
            if direct is None
            else np.where(self._undefined, np.nan, direct).reshape(self._shape)
        )
        self.own_tolerance = self._rounding_near(identity)

    def _pooled_scores(self, design: Design) -> Array:
        pooled = np.concatenate(tables_of(design.samples))
        scores = centred(midranks(pooled) if self._name == "rank" else pooled)
        scores[:, is_constant(pooled) & np.isfinite(scores[0])] = 0
        return scores

    def _paired_scores(self, design: Design) -> Array:
        tables = tables_of(design.samples)
        differences = tables[0] - tables[1] if len(tables) == 2 else tables[0]
        rounding = rounding_of_pairs(design.samples, tables)
        scores = differences.astype(float)
        if self._name == "rank":
            return np.asarray(np.sign(scores) * midranks(np.abs(differences), rounding))
        if self._name == "t" and rounding is not None:
            # Differences that are equal on paper are made equal, or their rounding would pass for a variance.
            least = (scores - rounding).max(axis=0)
            most = (scores + rounding).min(axis=0)
            common = np.where((least <= 0) & (most >= 0), 0, (least + most) / 2)
            return np.where(least <= most, common, scores)
        return np.asarray(scores)

    def _t_of(self, scores: Array) -> Array:
        """Straight from the data, and so more exact than from sums. It is infinite for constant samples."""
        groups = np.split(scores, [self._sizes[0]]) if self._kind == "independent" else [scores]
        are_constant = np.all([is_constant(group) for group in groups], axis=0)
        self._no_variance = np.where(are_constant, _NO_VARIANCE_OF_CONSTANTS, _NO_VARIANCE)
        gap = groups[0].mean(axis=0) - (groups[1].mean(axis=0) if len(groups) == 2 else 0)
        # By a power of two, which is exact, so that no square overflows or vanishes.
        unit = 2.0 ** np.frexp(np.abs(scores).max(axis=0))[1]
        variance = sum((group / unit).var(axis=0, ddof=1) / len(group) for group in groups)
        return np.asarray(gap / unit / np.sqrt(np.where(are_constant, 0, variance)))

    def _rounding_near(self, sums: Array) -> Array:
        """How far rounding can move the statistic from the observed one, which has these sums."""
        distances = []
        for feature, error in enumerate(self._sum_errors):
            moved = sums.copy()
            moved[:, feature] += error
            distances.append(np.abs(self._finished(moved)[0, ...] - self.observed))
        if self._name == "t":
            # The variance is a difference, so it is rounded more the further apart the samples lie.
            parts = self._studentised(sums)
            share = (_NO_VARIANCE * parts.largest_term / parts.variance).reshape(self._shape)
            distances.append(share * np.abs(self.observed))
        return np.asarray(np.sum(distances, axis=0, where=np.isfinite(distances)))

    def _set_table(self, scores: Array, design: Design) -> None:
        """``_table`` is units × features × columns. The features are the score, its square and a count."""
        features = [scores]
        if (
            self._kind == "independent"
            and self._name == "t"
            and (self._sizes_vary or len(set(self._sizes)) > 1)
        ):
            features.append(scores * scores)
        if self._sizes_vary and self._name != "rank":
            features.append(np.ones_like(scores))
        self._table = np.stack(features, axis=1)
        # Rounding doesn't average out when the same few values are added again and again, so this is the
        # worst case. The products of two samples of unit length add up to at most 1.
        magnitudes = np.ones(self._table.shape[1:]) if self._is_product else np.abs(self._table).sum(axis=0)
        self._sum_errors = len(scores) * EPS * magnitudes
        if design.clusters is not None:
            by_cluster = np.zeros((design.clusters.max() + 1, *self._table.shape[1:]))
            np.add.at(by_cluster, design.clusters, self._table)
            self._table = by_cluster
        # A sample that is the same in every column, such as one trait beside many genes.
        halves = np.split(scores[:, ~self._undefined], 2) if self._is_product else []
        self._shared = next(
            (
                (half, each[:, 0])
                for half, each in enumerate(halves)
                if each.size and (each == each[:, :1]).all()
            ),
            None,
        )
        self._copied_values = scores.size if self._is_product and self._shared is None else 0

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        if self._undefined.size > 1:
            return self._finished(self._sums_by_matrix(rearrangements.rows(indexes)))
        terms, table = "products" if self._is_product else "prefix", self._table[:, :, 0]
        if self._kind == "samples":
            terms, table = "every other", np.c_[table, -table].reshape(-1, 1)
        return self._finished(
            rearrangements.sums(terms, np.ascontiguousarray(table), self.take, indexes)[:, :, None]
        )

    def _sums_by_matrix(self, rows: Array) -> Array:
        """Rows × features × columns."""
        table = self._table
        if self._kind == "samples":
            weights = 1.0 - 2.0 * (rows[:, ::2] % 2)
        elif self._kind == "independent":
            weights = np.zeros((len(rows), len(table)))
            np.put_along_axis(weights, rows[:, : self.take], 1.0, axis=1)
        elif self._shared is None:
            first, second = (table[half] for half in np.split(rows, 2, axis=1))
            return np.asarray(np.einsum("rofc,rofc->rfc", first, second))
        else:
            # The shared sample's scores weigh the observations of the other that they are paired with.
            (half, scores), size = self._shared, self._sizes[0]
            items, table = np.split(rows % size, 2, axis=1), np.split(table, 2)[1 - half]
            weights = np.empty((len(rows), size))
            np.put_along_axis(weights, items[1 - half], scores[items[half]], axis=1)
        return np.reshape(weights @ table.reshape(len(table), -1), (len(rows), *table.shape[1:]))

    def _group_sizes(self, sums: Array) -> tuple[Any, Any]:
        first = sums[:, -1] if self._sizes_vary else self._sizes[0]
        return first, sum(self._sizes) - first

    def _gain(self, sums: Array) -> Any:
        """From the sum to the mean, or to the difference of means, since centred scores add up to 0."""
        first, second = self._group_sizes(sums)
        return 1 / first if self._kind == "samples" else 1 / first + 1 / second

    def _studentised(self, sums: Array) -> _Studentised:
        first, second = self._group_sizes(sums)
        one = 1 / (first * (first - 1))
        variance = sums[:, 0] ** 2
        if self._kind == "samples":
            other = one
            variance *= -one / first
        else:
            other = 1 / (second * (second - 1))
            variance *= -(one / first + other / second)
            # In samples of one size, the squares' split between them cancels.
            if sums.shape[1] > 1:
                variance += sums[:, 1] * (one - other)
        variance += other
        return _Studentised(self._gain(sums), variance, np.maximum(one, other))

    def _finished(self, sums: Array) -> Array:
        """It works in place, since passes over memory are most of the time for many columns."""
        values = sums[:, 0]
        with np.errstate(all="ignore"):
            if self._name == "mean":
                values *= self._gain(sums)
            elif self._name == "t":
                parts = self._studentised(sums)
                np.putmask(parts.variance, parts.variance <= self._no_variance * parts.largest_term, 0)
                values *= parts.gain
                values /= np.sqrt(parts.variance, out=parts.variance)
        if self._undefined.any():
            values[:, self._undefined] = np.nan
        return np.ascontiguousarray(values).reshape(len(sums), *self._shape)


def _require_fit(name: str, design: Design) -> None:
    suited = ("rank", "correlation") if design.kind in ("pairings", "shifts") else ("mean", "t", "rank")
    if name not in suited:
        raise ValueError(
            f"statistic is {name!r}, but permutation_type={design.kind!r} takes "
            f"{', '.join(suited)} or a function"
        )
    if len(design.samples) != 2 and not (design.kind == "samples" and len(design.samples) == 1):
        raise ValueError(f"data has {len(design.samples)} samples, but {name!r} compares two: use a function")
    if min(design.sizes) < 2 and (name == "t" or "correlation" in suited):
        raise ValueError(
            f"data has samples of sizes {design.sizes}, but {name!r} needs two observations or more"
        )
