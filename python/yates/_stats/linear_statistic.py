"""A linear model's statistic for the data and for any resamples, by a refit of each."""

import numpy as np

from .. import _native
from .arrays import LEAST_TIE, Array, ratio
from .counting import Statistic
from .model import Fit, Formula, Model
from .rearrangements import Rearrangements, engine_batch


class LinearStatistic(Statistic):
    """``formula`` is the model's own, or its contrasts."""

    def __init__(self, model: Model, formula: Formula, fit: Fit) -> None:
        self.model, self.formula, self.fit = model, formula, fit
        self.observed = fit.statistic
        self.by_size = ~fit.goes_by_tails | (len(model.tested) > 1 and formula is model.formula)
        self.batch = engine_batch(len(model.strata), len(fit.statistic) * (len(formula.directions) or 1))

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        fit = self.fit
        return ratio(*self.model.refits(self.formula, fit.residuals, fit.rounding, rearrangements, indexes))

    def ties(self) -> tuple[Array, Array]:
        """How far rounding, in the data or in the sums, can move a resample that equals the data."""
        model, rounding = self.model, np.maximum(self.fit.rounding, LEAST_TIE)
        [signal], [variance] = model.refits(
            self.formula, self.fit.residuals, self.fit.rounding, *model.own_row
        )
        # From sums, a variance is a difference, and this is its larger term.
        largest = (model.tested**2).sum(axis=0) / model.slack @ self.fit.residuals**2
        error = (model.arithmetic + rounding**2) * largest + 2 * rounding * np.sqrt(largest * variance)
        if len(model.tested) > 1:
            # The ridge moves apart what is equal on paper.
            error += _native.RIDGE * np.minimum(20 / len(model.strata), 1000 * variance)
        least, most = np.maximum(variance - 2 * error, 0), variance + error
        low, high = signal - model.signal_error(rounding), signal + model.signal_error(rounding)
        return ratio(low, np.where(low > 0, most, least)), ratio(high, np.where(high < 0, most, least))
