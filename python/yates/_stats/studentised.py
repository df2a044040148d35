"""The named statistics of two independent samples. They are studentised, so the spreads may differ."""

from abc import abstractmethod

import numpy as np

from .._table import split
from .arrays import Array, less_means, midranks, ratio, within_floats
from .design import Design
from .interval import Estimates, linear_estimates
from .model import MANY_STRATA, Model
from .rearrangements import Rearrangements, engine_batch
from .sample_statistic import SampleStatistic
from .summed import linear_statistic
from .terms import Term

# The sums of placements are exact, so only the few steps after them round.
_RANK_ROUNDING = 1e-12


def _sizes_by_stratum(is_first: Array, strata: Array) -> Array:
    """The units of each sample, as samples × strata."""
    return np.array([np.bincount(strata, each) for each in (is_first, ~is_first)], int)


def model_of(design: Design) -> Model | None:
    """That of two samples' units, or ``None`` if a single unit is all that one of them has to compare."""
    is_first = design.classes == 0
    strata = np.array(design.strata) if design.strata else np.zeros(design.size, int)
    if _sizes_by_stratum(is_first, strata).min(axis=0).sum() < 2:
        return None
    x = [
        Term("", "data[1]", ~is_first, is_level=True, is_reference=True),
        Term("", "data[0]", is_first, is_level=True),
    ]
    return Model(x, [], strata)


class Studentised(SampleStatistic):
    """Resamples are compared by their t. The data's standard error is their unit, where it is above 0."""

    @abstractmethod
    def _plain(self, rearrangements: Rearrangements, indexes: range, columns: Array) -> Array:
        """The statistic itself, in these columns."""

    def to_reported(self, null: Array, rearrangements: Rearrangements) -> None:
        """Gives the null distribution the user's units, in which a tie equals the statistic exactly."""
        low, high = self.ties()
        least, most = np.maximum(low, -high), np.maximum(-low, high)
        reported = np.abs(self.reported.ravel())
        has_no_unit = np.isinf(self.observed) & np.isfinite(reported)
        for batch in split(range(len(null)), self.batch):
            values = null[batch.start : batch.stop]
            is_tie = (least <= (sizes := np.abs(values))) & (sizes <= most)
            values *= self.unit
            if has_no_unit.any():
                values[:, has_no_unit] = self._plain(rearrangements, batch, has_no_unit)
            np.copysign(reported, values, out=values, where=is_tie)
        null[:, np.isnan(reported)] = np.nan


class Means(Studentised):
    """``"mean"`` and ``"t"`` are the linear test of which sample an observation is in."""

    def __init__(self, name: str, design: Design, model: Model) -> None:
        self.design = design
        fit = model.fit(within_floats(np.concatenate(design.tables())))
        self._linear = linear_statistic(model, model.formula, fit)
        self.batch, self.by_size = self._linear.batch, self._linear.by_size
        self.observed = reported = fit.statistic
        if name == "mean":
            # Values that are all equal have no t, but their means do have a difference.
            self.observed = np.where(fit.is_finite & np.isnan(fit.statistic), 0, fit.statistic)
            reported = np.where(fit.is_finite, fit.estimate[0], np.nan)
            self.unit = np.where(fit.standard_error > 0, fit.standard_error, 1)
        self.reported = reported.reshape(design.samples[0].shape[:-1])

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        return self._linear.null(rearrangements, indexes)

    def ties(self) -> tuple[Array, Array]:
        return self._linear.ties()

    def _plain(self, rearrangements: Rearrangements, indexes: range, columns: Array) -> Array:
        model, fit = self._linear.model, self._linear.fit.only(columns)
        signals, _ = model.refits(model.formula, fit.residuals, fit.rounding, rearrangements, indexes)
        return np.asarray(signals * fit.unit)

    def estimates(self) -> Estimates:
        return linear_estimates(self._linear.model, self._linear.fit, self._linear.fit.is_finite)


class BrunnerMunzel(Studentised):
    """Mann and Whitney's U over its standard error. Strata get van Elteren's weights."""

    def __init__(self, design: Design, model: Model) -> None:
        self.design = design
        ranks = midranks(np.concatenate(design.tables()))
        fit = model.fit(ranks)
        self.by_size = ~fit.goes_by_tails
        size, columns = ranks.shape
        self.batch = engine_batch(size, 2 * columns)

        places = midranks(np.nan_to_num(ranks) + (size + 1) * model.strata[:, None])
        self._slots = np.ascontiguousarray(places.T - 1, np.uint32)
        self._ties = np.array([np.bincount(each, minlength=size) for each in self._slots], np.uint32)
        first, second = _sizes_by_stratum(design.classes == 0, model.strata)
        weights = (size + 1) / (first + second + 1)
        self._strata = list(zip((first + second).tolist(), weights.tolist(), strict=True))
        # A sample of one value shows no variance. Many such strata show it together, in their U². A few get
        # the variance that they have if nothing differs.
        is_lone = np.minimum(first, second) == 1
        self._adds_squares = bool(is_lone.sum() >= MANY_STRATA)
        of_lone = (is_lone & ~np.bool_(self._adds_squares)) * weights**2 / (first + second)
        self._known_variance = of_lone[model.strata] @ less_means(places, model.strata) ** 2

        [u], [variance] = self._parts(*model.own_row, slice(None))
        self.observed = np.where(fit.is_finite, ratio(u, variance), np.nan)
        self.reported = np.where(fit.is_finite, u, np.nan).reshape(design.samples[0].shape[:-1])
        self.unit = np.where(variance > 0, np.sqrt(variance), 1)

    def _parts(self, rows: Rearrangements, indexes: range, columns: slice | Array) -> tuple[Array, Array]:
        slots, first = self._slots[columns], self.design.sizes[0]
        terms = {"columns": len(slots), "first": first, "slots": slots, "ties": self._ties[columns]}
        both = rows.compute(indexes, first, strata=self._strata, adds_squares=self._adds_squares, **terms)
        return both[:, ::2], both[:, 1::2] + self._known_variance[columns]

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        return ratio(*self._parts(rearrangements, indexes, slice(None)))

    def ties(self) -> tuple[Array, Array]:
        tolerance = _RANK_ROUNDING * (1 + np.abs(np.nan_to_num(self.observed, posinf=0, neginf=0)))
        return self.observed - tolerance, self.observed + tolerance

    def _plain(self, rearrangements: Rearrangements, indexes: range, columns: Array) -> Array:
        return self._parts(rearrangements, indexes, columns)[0]
