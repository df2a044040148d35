"""The reduced and the full model of a linear test, and how they fit the data itself."""

from dataclasses import dataclass

import numpy as np

from .._samples import Array
from ._formulas import ClassicalF, Formula, RobustT, ratio, sum_rounding
from ._span import Span, lengths
from ._terms import Term

# Ties allow this many times the noise, as they allow 100 ε for data that is rounded by 2 ε.
_TIE_MARGIN = 50


@dataclass(frozen=True)
class Fit:
    """Each array has a last axis for the columns of ``y``.

    Attributes:
        residuals: Those of the reduced model, with a length of 1, or 0 if there are none.
        errors: The residuals of the full model, in the same unit.
        rounding: The share of the residuals within which the data's rounding may lie.
        estimate: A coefficient for each term of ``x``, in the data's units.
        standard_error: In those units, and only for a t.
        statistic: t, or the root of F. It is NaN for 0 / 0.
    """

    residuals: Array
    errors: Array
    rounding: Array
    estimate: Array
    standard_error: Array
    statistic: Array

    def only(self, columns: Array) -> "Fit":
        return Fit(**{name: values[..., columns] for name, values in vars(self).items()})


class Model:
    """It refuses a design in which ``x`` can't be tested.

    Attributes:
        tested: Orthonormal vectors for what ``x`` adds to the reduced model.
        slack: One less each observation's leverage, and infinite where that leverage is 1.
        freedom: The residual degrees of freedom.
    """

    def __init__(self, x: list[Term], covariates: list[Term], strata: Array) -> None:
        self._reduced = Span(strata, len(covariates))
        for term in covariates:
            self._reduced.extend(term.values)
        full = self._reduced.with_room_for(len(x))

        # It turns the coefficients of x into those of the tested vectors.
        self._triangle = np.zeros((len(x), len(x)))
        for number, term in enumerate(x):
            added = full.extend(term.values)
            if added.length[0] == 0:
                raise _determined(term, self._reduced)
            self._triangle[:number, number] = added.explained[len(self._reduced.basis) :, 0]
            self._triangle[number, number] = added.length[0]
        self.tested = full.basis[-len(x) :]
        self._noises = np.array(full.noises)
        self._eps = added.eps

        self.freedom = len(strata) - full.dimension
        if self.freedom < 1:
            raise ValueError(
                f"with {x[-1].source} the model has {full.dimension} coefficients for {len(strata)} "
                "observations, so no residual degree of freedom is left"
            )
        self.slack = self._slack(x)
        self.formula: Formula
        if len(x) == 1:
            self.formula = RobustT(full.basis, self.tested[0] ** 2 / self.slack)
        else:
            self.formula = ClassicalF(full.basis, len(x), self.freedom)

    def _slack(self, x: list[Term]) -> Array:
        reduced = 1 - self._reduced.leverages()
        rounding = sum_rounding(len(reduced))
        is_free = reduced > rounding
        after_each_term = reduced - np.cumsum(self.tested**2, axis=0)
        if (fitted := np.argwhere(is_free & (after_each_term <= rounding))).size:
            number, position = fitted[0]
            raise ValueError(
                f"{x[number].source} gives the observation at position {position} a leverage of 1, as in a "
                "group of one, so its variance can't be estimated: leave it out, or merge its group"
            )
        return np.where(is_free, after_each_term[-1], np.inf)

    def fit(self, y: Array) -> Fit:
        """Straight from the residuals, which is more exact than the sums that resamples use."""
        reduced = self._reduced.residuals_of(y)
        residuals = reduced.unit
        most = np.sqrt(max(reduced.eps, self._eps))
        rounding = np.minimum(_TIE_MARGIN * np.hypot(reduced.noise, self._noises.max()), most)

        along = self.tested @ residuals
        errors = residuals - self.tested.T @ along
        errors -= self.tested.T @ (self.tested @ errors)
        along[np.abs(along) <= self.formula.signal_error(rounding / _TIE_MARGIN)] = 0

        weights = self.formula.variance_weights
        variance = weights @ errors**2
        noise = np.hypot(reduced.noise, np.minimum(self._noises[-len(along) :].max(), most))
        variance[variance <= noise**2 * np.maximum(weights.mean(), weights @ residuals**2)] = 0
        errors[:, lengths(errors) <= noise] = 0

        signal = along[0] if len(along) == 1 else lengths(along)
        statistic = np.where((signal == 0) & (variance == 0), np.nan, ratio(signal, variance))
        estimate = np.linalg.solve(self._triangle, along * reduced.length)
        standard_error = np.sqrt(variance) * reduced.length / self._triangle[0, 0]
        return Fit(residuals, errors, rounding, estimate, standard_error, statistic)


def _determined(term: Term, reduced: Span) -> ValueError:
    if (term.values == term.values[0]).all():
        cause = "is the same in every row"
    elif reduced.residuals_of(term.values[:, None]).length[0] > 0:
        cause = "follows from the columns of x before it, with any covariates and strata"
    else:
        cause = "follows from the covariates and strata"
    return ValueError(
        f"{term.source} {cause}, so its effect can't be told apart. "
        "If whole clusters were treated, test their means"
    )
