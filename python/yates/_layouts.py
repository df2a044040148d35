"""How each design scores its observations, and which of those scores a row adds up.

Scores are observations × columns. A table is units × features × columns, and sums are rows × features ×
columns. The first feature is always the score.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ._design import Design
from ._rearrangements import Rearrangements
from ._samples import Array
from ._scores import EPS, centred, is_constant, midranks, rounding_of_pairs, tables_of, unit_length


class Layout(ABC):
    """It is ready for sums once it has been given its features.

    Attributes:
        data: The arrays whose rounding decides what is a tie.
        take: The shortest prefix of a row that decides the statistic.
        sum_errors: How far rounding can move the sum of each feature, in each column.
        copied_values: The values that ``sums_by_matrix`` copies for each row.
    """

    data: list[Array]
    copied_values = 0

    def __init__(self, design: Design) -> None:
        self.take = design.size
        self.sizes = design.sizes

    @abstractmethod
    def scores(self, samples: list[Array]) -> Array:
        """Scores that stand for the values themselves."""

    @abstractmethod
    def ranks(self, samples: list[Array]) -> Array:
        """Scores that stand for their order."""

    @abstractmethod
    def sums_by_matrix(self, rows: Array) -> Array:
        """For many columns."""

    @abstractmethod
    def sums_by_engine(self, rearrangements: Rearrangements, indexes: range) -> Array:
        """For one column, as rows × features."""

    def set_features(self, features: list[Array], clusters: Array | None) -> None:
        table = np.stack(features, axis=1)
        # Rounding doesn't average out when the same few values are added again and again, so this is the
        # worst case.
        self.sum_errors = len(table) * EPS * np.abs(table).sum(axis=0)
        self._table = table
        if clusters is not None:
            self._table = np.zeros((clusters.max() + 1, *table.shape[1:]))
            np.add.at(self._table, clusters, table)


class Comparison(Layout):
    """A layout with a mean and a t. The scores of a t have squares that add up to 1."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.data = [np.concatenate(design.samples, axis=-1)]

    def scores_for_t(self, samples: list[Array]) -> Array:
        return self.scores(samples)

    def features_for_mean(self, scores: Array) -> list[Array]:
        return [scores]

    def features_for_t(self, scores: Array) -> list[Array]:
        return [scores]

    @abstractmethod
    def groups(self, scores: Array) -> list[Array]:
        """The one or two sets of scores whose means are compared."""

    @abstractmethod
    def gain(self, sums: Array) -> Any:
        """The factor from the sum of the scores to the mean, or to the difference of means."""

    @abstractmethod
    def variance(self, sums: Array) -> tuple[Array, Any]:
        """The variance of that mean, and the largest of the terms that it is the difference of."""


class Groups(Comparison):
    """``independent``: the units at the front of a row are the first sample."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        # Clusters of different sizes change the number of observations in a sample, so those are summed too.
        self._sizes_vary = design.clusters is not None
        self._needs_squares = self._sizes_vary or len(set(self.sizes)) > 1
        self.take = design.classes.count(0) if self._sizes_vary else self.sizes[0]

    def scores(self, samples: list[Array]) -> Array:
        return _centred_exactly(np.concatenate(tables_of(samples)))

    def ranks(self, samples: list[Array]) -> Array:
        return _centred_exactly(midranks(np.concatenate(tables_of(samples))))

    def features_for_mean(self, scores: Array) -> list[Array]:
        return [scores, np.ones_like(scores)] if self._sizes_vary else [scores]

    def features_for_t(self, scores: Array) -> list[Array]:
        features = self.features_for_mean(scores)
        if self._needs_squares:
            features.insert(1, scores * scores)
        return features

    def groups(self, scores: Array) -> list[Array]:
        return np.split(scores, [self.sizes[0]])

    def sums_by_matrix(self, rows: Array) -> Array:
        weights = np.zeros((len(rows), len(self._table)))
        np.put_along_axis(weights, rows[:, : self.take], 1.0, axis=1)
        return _weighted_sums(weights, self._table)

    def sums_by_engine(self, rearrangements: Rearrangements, indexes: range) -> Array:
        return rearrangements.sums("prefix", self._table[:, :, 0], self.take, indexes)

    def gain(self, sums: Array) -> Any:
        # Centred scores add up to 0, so the second sample's sum is the negative of the first's.
        first, second = self._sizes_of(sums)
        return 1 / first + 1 / second

    def variance(self, sums: Array) -> tuple[Array, Any]:
        first, second = self._sizes_of(sums)
        of_first = 1 / (first * (first - 1))
        of_second = 1 / (second * (second - 1))
        variance = sums[:, 0] ** 2
        variance *= -(of_first / first + of_second / second)
        # In samples of one size, the squares' split between them cancels.
        if self._needs_squares:
            variance += sums[:, 1] * (of_first - of_second)
        variance += of_second
        return variance, np.maximum(of_first, of_second)

    def _sizes_of(self, sums: Array) -> tuple[Any, Any]:
        first = sums[:, -1] if self._sizes_vary else self.sizes[0]
        return first, sum(self.sizes) - first


class Pairs(Comparison):
    """``samples``: a row keeps or flips the sign of each pair's difference."""

    def scores(self, samples: list[Array]) -> Array:
        return _differences(tables_of(samples)).astype(float)

    def ranks(self, samples: list[Array]) -> Array:
        tables = tables_of(samples)
        differences = _differences(tables)
        ranks = midranks(np.abs(differences), rounding_of_pairs(samples, tables))
        return np.asarray(np.sign(differences.astype(float)) * ranks)

    def scores_for_t(self, samples: list[Array]) -> Array:
        """Differences that are equal on paper are made equal, or their rounding would pass for a variance."""
        tables = tables_of(samples)
        scores = _differences(tables).astype(float)
        rounding = rounding_of_pairs(samples, tables)
        if rounding is None:
            return scores
        least = (scores - rounding).max(axis=0)
        most = (scores + rounding).min(axis=0)
        common = np.where((least <= 0) & (most >= 0), 0, (least + most) / 2)
        return np.where(least <= most, common, scores)

    def groups(self, scores: Array) -> list[Array]:
        return [scores]

    def sums_by_matrix(self, rows: Array) -> Array:
        signs = 1.0 - 2.0 * (rows[:, ::2] % 2)
        return _weighted_sums(signs, self._table)

    def sums_by_engine(self, rearrangements: Rearrangements, indexes: range) -> Array:
        scores = self._table[:, :, 0]
        with_negatives = np.c_[scores, -scores].reshape(-1, 1)
        return rearrangements.sums("every other", with_negatives, self.take, indexes)

    def gain(self, sums: Array) -> Any:
        return 1 / self.sizes[0]

    def variance(self, sums: Array) -> tuple[Array, Any]:
        pairs = self.sizes[0]
        of_squares = 1 / (pairs * (pairs - 1))
        variance = sums[:, 0] ** 2
        variance *= -of_squares / pairs
        variance += of_squares
        return variance, of_squares


class Products(Layout):
    """``pairings`` and ``shifts``: a row's two halves say which scores are multiplied."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.data = design.samples

    def scores(self, samples: list[Array]) -> Array:
        return np.concatenate([unit_length(centred(table)) for table in _tables_apart(samples)])

    def ranks(self, samples: list[Array]) -> Array:
        return np.concatenate([unit_length(centred(midranks(table))) for table in _tables_apart(samples)])

    def lacks_variance(self, samples: list[Array]) -> Array:
        first, second = _tables_apart(samples)
        return np.asarray(is_constant(first) | is_constant(second))

    def set_features(self, features: list[Array], clusters: Array | None) -> None:
        super().set_features(features, clusters)
        scores = features[0]
        # The products of two samples of unit length add up to at most 1.
        self.sum_errors = np.full(self._table.shape[1:], len(scores) * EPS)
        self._shared = _shared_sample(scores)
        self.copied_values = scores.size if self._shared is None else 0

    def sums_by_matrix(self, rows: Array) -> Array:
        if self._shared is None:
            first, second = (self._table[half] for half in np.split(rows, 2, axis=1))
            return np.asarray(np.einsum("rofc,rofc->rfc", first, second))
        # The shared sample's scores weigh the observations of the other that they are paired with.
        shared, scores = self._shared
        other = 1 - shared
        size = self.sizes[0]
        items = np.split(rows % size, 2, axis=1)
        weights = np.empty((len(rows), size))
        np.put_along_axis(weights, items[other], scores[items[shared]], axis=1)
        return _weighted_sums(weights, np.split(self._table, 2)[other])

    def sums_by_engine(self, rearrangements: Rearrangements, indexes: range) -> Array:
        return rearrangements.sums("products", self._table[:, :, 0], self.take, indexes)


def _weighted_sums(weights: Array, table: Array) -> Array:
    return np.reshape(weights @ table.reshape(len(table), -1), (len(weights), *table.shape[1:]))


def _centred_exactly(pooled: Array) -> Array:
    """A constant column becomes 0, which rounding would miss."""
    scores = centred(pooled)
    scores[:, is_constant(pooled) & np.isfinite(scores[0])] = 0
    return scores


def _differences(tables: list[Array]) -> Array:
    return tables[0] - tables[1] if len(tables) == 2 else tables[0]


def _tables_apart(samples: list[Array]) -> list[Array]:
    """Samples that are never compared with each other need no common dtype."""
    return [tables_of([sample])[0] for sample in samples]


def _shared_sample(scores: Array) -> tuple[int, Array] | None:
    """The number and scores of a sample that is the same in every column, like a trait beside many genes."""
    # An undefined column holds only zeros.
    defined = scores[:, scores.any(axis=0)]
    for number, half in enumerate(np.split(defined, 2)):
        if half.size and (half == half[:, :1]).all():
            return number, half[:, 0]
    return None
