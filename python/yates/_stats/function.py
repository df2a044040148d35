"""A statistic of the user's own, which gets rearranged copies of the samples."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._table import rows_within, split
from .arrays import EPS, Array, exceeds_floats
from .design import Design, spans_of
from .rearrangements import Rearrangements
from .sample_statistic import SampleStatistic
from .samples import in_one_dtype, signed
from .ties import tolerance_of

# A batch of this many values stays in the cache.
_BATCH_VALUES = 1 << 17
# From this many columns on, moving whole observations beats picking values one by one.
_WIDE = 16
# But numpy then adds observations one by one, not pairwise, which rounds too much for more than these.
_MAX_WIDE_OBSERVATIONS = 2048
# The resamples in which a statistic with two sides has to show a negative value.
_SIGN_RESAMPLES = 1024


class _Pool:
    """Observations that exchange places."""

    def __init__(self, values: Array) -> None:
        self._is_wide = math.prod(values.shape[:-1]) >= _WIDE and values.shape[-1] <= _MAX_WIDE_OBSERVATIONS
        self._values = np.ascontiguousarray(np.moveaxis(values, -1, 0) if self._is_wide else values)

    def take(self, rows: Array) -> Array:
        """With a first axis for the rows, and the observations last."""
        # The rows are valid indexes, and "wrap" spares numpy its slower check of that.
        if self._is_wide:
            return self._values.take(rows, axis=0, mode="wrap").transpose(
                0, *range(2, self._values.ndim + 1), 1
            )
        return np.moveaxis(self._values.take(rows, axis=-1, mode="wrap"), -2, 0)


class FunctionStatistic(SampleStatistic):
    is_standardised = False

    def __init__(
        self, function: Callable[..., Any], vectorized: bool | None, design: Design, batch: int | None
    ) -> None:
        self._function = function
        self.design = design
        self._vectorized = _takes_axis(function) if vectorized is None else vectorized
        samples = design.samples
        if design.kind == "independent":
            samples = in_one_dtype(samples)
            self._data = [np.concatenate(samples, axis=-1)]
        elif design.kind == "samples":
            # One sample stands for the differences of pairs, whose signs flip.
            members = in_one_dtype(samples) if len(samples) > 1 else [signed(samples[0]), -signed(samples[0])]
            self._data = [np.stack(members, axis=-1).reshape(*samples[0].shape[:-1], -1)]
            samples = members[: len(samples)]
        else:
            # Nothing leaves its sample, so each keeps its dtype.
            self._data = samples
        self._pools = [_Pool(values) for values in self._data]
        self._rows_per_call = batch or rows_within(_BATCH_VALUES, sum(values.size for values in self._data))
        self.reported = self._call([sample.copy() for sample in samples])
        self.observed = self.reported.ravel()
        if self.observed.dtype.kind == "f" and any(map(exceeds_floats, samples)):
            raise ValueError(
                "data holds integers beyond 2^53, which a function that gives floats may round until they "
                "are equal: subtract a common offset first, or use a named statistic"
            )
        if self.observed.dtype.kind not in "biufmMO":
            raise TypeError(f"statistic returned dtype {self.observed.dtype}, but must give real numbers")
        # On wide data a call takes few rows, so the rows are made and counted for many calls at once.
        self.batch = max(
            self._rows_per_call, rows_within(_BATCH_VALUES, max(self.observed.size, design.size))
        )

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        rows = rearrangements.rows(indexes)
        calls = split(range(len(rows)), self._rows_per_call)
        return np.concatenate([self._of_rows(rows[call.start : call.stop]) for call in calls])

    def ties(self) -> tuple[Array, Array]:
        observed = self.observed
        if observed.dtype.kind != "f":
            return observed, observed
        pilot = next(self.pilot())
        tolerance = tolerance_of(observed, pilot, self._data)
        # So small a spread may be real or may be the rounding of a long sum, and only the user knows which.
        with np.errstate(invalid="ignore"):
            farthest = np.abs(pilot - observed).max(axis=0)
        if np.any((tolerance < farthest) & (farthest < sum(self.design.sizes) * EPS * np.abs(observed))):
            raise ValueError(
                "the resamples are so close to the statistic that rounding may decide the p-value: "
                "use a named statistic, centre the data, or pass tolerance"
            )
        return observed - tolerance, observed + tolerance

    def require_two_sides(self) -> None:
        """For a test whose ``alternative`` was left out."""
        largest = 0.0
        for piece in self.pilot(_SIGN_RESAMPLES):
            values = np.r_[piece, [self.observed]].astype(float)
            largest = values.max(initial=largest, where=np.isfinite(values))
            # A distance of 0 may be rounded to just below it.
            if np.any(values < -1e-6 * largest):
                return
        if largest > 0:
            raise ValueError(
                "the statistic is never negative, so it may be a distance, like F or r², of which only large "
                "values count: pass alternative='greater' if it is, or 'two-sided' if small ones count too"
            )

    def _of_rows(self, rows: Array) -> Array:
        if self.design.kind == "independent" and self.design.clusters is not None:
            null = self._of_clusters(rows, self.design.clusters)
        else:
            null = self._call(self._resampled(rows))
        if null.shape != (len(rows), *self.reported.shape):
            raise ValueError(
                f"statistic returned shape {null.shape} for {len(rows)} resamples: "
                "it must reduce only along axis, or be given with vectorized=False"
            )
        # A view would keep its whole batch alive.
        return null.reshape(len(rows), -1).copy()

    def _resampled(self, rows: Array) -> list[Array]:
        design = self.design
        spans = spans_of(self.design.sizes)
        if design.kind == "independent":
            return [self._pools[0].take(rows[:, span]) for span in spans]
        if design.kind == "samples":
            members = max(len(design.samples), 2)
            if design.clusters is not None:
                # Each pair does what its cluster does.
                within = rows.reshape(len(rows), -1, members)[:, design.clusters] % members
                rows = (within + members * np.arange(len(design.clusters))[:, None]).reshape(len(rows), -1)
            return [self._pools[0].take(rows[:, number::members]) for number in range(len(design.samples))]
        return [pool.take(rows[:, span] - span.start) for pool, span in zip(self._pools, spans, strict=True)]

    def _of_clusters(self, rows: Array, clusters: Array) -> Array:
        sizes = np.bincount(clusters)
        by_cluster = np.argsort(clusters, kind="stable")
        spans = spans_of(np.bincount(self.design.classes).tolist())
        pool = self._pools[0]
        if (sizes == sizes[0]).all():
            members = by_cluster.reshape(len(sizes), -1)
            return self._call([pool.take(members[rows[:, span]].reshape(len(rows), -1)) for span in spans])
        groups = np.split(by_cluster, np.cumsum(sizes)[:-1])

        def sample_of(chosen: Array) -> Array:
            return pool.take(np.concatenate([groups[cluster] for cluster in chosen])[None])

        return np.concatenate(
            [
                self._call([sample_of(row[span]) for span in spans]).reshape(1, *self.reported.shape)
                for row in rows
            ]
        )

    def _call(self, samples: list[Array]) -> Array:
        """The statistic along the last axis."""
        if self._vectorized:
            return np.asarray(_as_value(self._function(*samples, axis=-1)))
        shape = samples[0].shape[:-1]
        values = [
            _as_value(self._function(*(sample[index] for sample in samples))) for index in np.ndindex(shape)
        ]
        return np.reshape(values, shape + np.shape(values[0]))


def _takes_axis(function: Callable[..., Any]) -> bool:
    try:
        return "axis" in inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return False


def _as_value(returned: Any) -> Any:
    # scipy's tests return their statistic beside a p-value.
    value = getattr(returned, "statistic", returned)
    if isinstance(value, np.ma.MaskedArray) and np.ma.getmaskarray(value).any():
        return np.ma.filled(value.astype(float), np.nan)
    return value
