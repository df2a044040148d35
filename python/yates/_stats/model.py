"""The reduced and the full model of a linear test, and how they fit the data itself."""

from dataclasses import dataclass, field

import numpy as np

from .arrays import EPS, Array, lengths, ratio, squares, sum_rounding
from .rearrangements import Rearrangements, own_row
from .span import Span
from .terms import Term

# Ties allow this many times the noise, as they allow 100 ε for data that is rounded by 2 ε.
_TIE_MARGIN = 50
# From this skewness of the estimate on, |t| is mostly decided by its longer tail.
_MOST_SKEWNESS = 0.3
# With so many strata or more, of so many rows or fewer on average, the stratum is the unit of the variance.
MANY_STRATA = 10
_SMALL_STRATUM = 10


@dataclass(frozen=True)
class Formula:
    """A statistic, as ``refit.rs`` wants it. With neither directions nor strata, it is Wald's."""

    weights: Array
    directions: Array = field(default_factory=lambda: np.empty(0))
    strata: Array = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Fit:
    """Each array has a last axis for the columns of ``y``.

    Attributes:
        residuals: Those of the reduced model, with a length of 1, or 0 if there are none.
        errors: The residuals of the full model, in the same unit.
        rounding: The share of the residuals within which the data's rounding may lie.
        estimate: A coefficient for each term of ``x``, in the data's units.
        unit: What turns the signal of a t into its coefficient.
        statistic: t, or the root of Wald's statistic. It is NaN for 0 / 0, and unless ``is_finite``.
        goes_by_tails: Whether a two-sided test has to count the tails apart.
    """

    residuals: Array
    errors: Array
    rounding: Array
    estimate: Array
    unit: Array
    standard_error: Array
    statistic: Array
    is_finite: Array
    goes_by_tails: Array

    def only(self, columns: Array) -> "Fit":
        return Fit(**{name: values[..., columns] for name, values in vars(self).items()})


class Model:
    """It refuses a design in which ``x`` can't be tested.

    Attributes:
        basis: Orthonormal vectors for the full model, less the strata.
        tested: The last of them, for what ``x`` adds to the reduced model.
        slack: One less each observation's leverage, and infinite where that leverage is 1.
        groups: The indicators of the levels of ``x``, if those are the whole model.
    """

    def __init__(self, x: list[Term], covariates: list[Term], strata: Array) -> None:
        self.x = x
        self.strata = strata
        full = Span.of(strata)
        for term in covariates:
            if not term.is_reference:
                full = full.extended(full.residuals_of(term.values[:, None]))
        self._reduced = full
        terms = [term for term in x if not term.is_reference]

        # It turns the coefficients of x into those of the tested vectors.
        self._triangle = np.zeros((len(terms), len(terms)))
        for number, term in enumerate(terms):
            added = full.residuals_of(term.values[:, None])
            if added.length[0] == 0:
                raise _determined(term, self._reduced)
            self._triangle[:number, number] = added.explained[len(self._reduced.basis) :, 0]
            self._triangle[number, number] = added.length[0]
            full = full.extended(added)
        dimension = len(full.firsts) + len(full.basis)
        if dimension >= len(strata):
            raise ValueError(
                f"with {x[-1].source} the model has {dimension} coefficients for {len(strata)} "
                "observations, so no residual degree of freedom is left"
            )
        self.basis = full.basis
        self.tested = full.basis[-len(terms) :]
        self._noises = full.noises
        self.arithmetic = sum_rounding(len(strata))
        self.slack = self._slack(terms)
        self.formula = self._formula()
        self.own_row = own_row(len(strata))

        is_one_factor = all(term.is_level for term in x) and dimension == len(x) == len(terms) + 1
        self.groups = np.array([term.values for term in x]) if is_one_factor else None

    def _slack(self, x: list[Term]) -> Array:
        reduced = 1 - 1 / np.bincount(self.strata)[self.strata] - squares(self._reduced.basis)
        is_free = reduced > self.arithmetic
        after_each_term = reduced - np.cumsum(self.tested**2, axis=0)
        if (fitted := np.argwhere(is_free & (after_each_term <= self.arithmetic))).size:
            number, position = fitted[0]
            raise ValueError(
                f"{x[number].source} gives the observation at position {position} a leverage of 1, as in a "
                "group of one, so its variance can't be estimated: leave it out, or merge its group"
            )
        return np.where(is_free, after_each_term[-1], np.inf)

    def _formula(self) -> Formula:
        if len(self.tested) > 1:
            return Formula(self.tested / self.slack)
        # In a small stratum each error holds much of the others, which HC2 allows for only in pairs.
        sizes = np.bincount(self.strata)
        shares = np.bincount(self.strata, self.tested[0] ** 2)
        counted = sizes[shares > self.arithmetic]
        if len(counted) >= MANY_STRATA and counted.max() > 2 and sizes @ shares <= _SMALL_STRATUM + 1e-9:
            return Formula(self.tested / np.sqrt(1 - shares[self.strata]), strata=self.strata)
        return Formula(self.tested**2 / self.slack, np.ones(1))

    def contrasts(self) -> Formula:
        """A t for each column of ``x``, with an indicator for every level."""
        vectors = np.array([self._reduced.residuals_of(term.values[:, None]).unit[:, 0] for term in self.x])
        return Formula(vectors**2 / self.slack, vectors @ self.tested.T)

    def errors_of(self, table: Array) -> Array:
        """For values whose mean is 0 in each stratum."""
        return np.asarray(table - self.basis.T @ (self.basis @ table))

    def refits(
        self, formula: Formula, table: Array, rounding: Array, rows: Rearrangements, indexes: range
    ) -> Array:
        """The signals and the variances, each as resamples × columns. Contrasts get an axis between those."""
        terms = {"values": table.T, "basis": self.basis, "tested": len(self.tested), **vars(formula)}
        results = rows.compute(indexes, len(table), **terms)
        both = results.reshape(len(indexes), table.shape[1], -1, 2).transpose(3, 0, 2, 1)
        # What is within rounding of 0 is 0.
        np.putmask(both[0], np.abs(both[0]) <= self.signal_error(rounding), 0)
        np.putmask(both[1], both[1] <= self.signal_error(rounding) ** 2, 0)
        return both if both.shape[2] > 1 else both[:, :, 0]

    def signal_error(self, rounding: Array) -> Array:
        return np.asarray(self.arithmetic + rounding / np.sqrt(len(self.strata)))

    def fit(self, y: Array) -> Fit:
        is_finite = np.asarray(np.isfinite(y).all(axis=0))
        y = np.where(is_finite, y, y.dtype.type(0))
        reduced = self._reduced.residuals_of(y)
        residuals = reduced.unit
        rounding = np.minimum(_TIE_MARGIN * np.hypot(reduced.noise, self._noises.max()), np.sqrt(EPS))

        along = self.tested @ residuals
        along[np.abs(along) <= self.signal_error(rounding / _TIE_MARGIN)] = 0
        # Twice, since what the first pass rounded can be much of what is left.
        errors = self.errors_of(self.errors_of(residuals))
        noise = np.hypot(reduced.noise, np.minimum(self._noises[-len(along) :].max(), np.sqrt(EPS)))
        errors[:, lengths(errors) <= noise] = 0
        cleaned = errors + self.tested.T @ along
        [signal], [variance] = self.refits(self.formula, cleaned, rounding / _TIE_MARGIN, *self.own_row)
        is_t = len(along) == 1

        has_none = (reduced.length == 0) | ((signal == 0) & (variance == 0))
        unit = reduced.length / self._triangle[0, 0]
        has_two_values = ((y == y.min(axis=0)) | (y == y.max(axis=0))).all(axis=0)
        return Fit(
            residuals,
            errors,
            rounding,
            np.linalg.solve(self._triangle, along * reduced.length),
            unit,
            np.sqrt(variance) * unit,
            np.where(has_none, np.nan, ratio(signal, variance)),
            is_finite,
            self._is_skewed(errors) | (is_t & has_two_values),
        )

    def _is_skewed(self, errors: Array) -> Array:
        """It goes by the errors, so shifting the groups, as an interval does, changes nothing."""
        vectors = self.tested
        if self.groups is not None:
            # One observation stands for all of its group.
            vectors = vectors[:, self.groups.argmax(axis=1)] * np.cbrt(self.groups.sum(axis=1))
        of_design = np.sqrt(np.mean([(((vectors * vector) @ vectors.T) ** 2).sum() for vector in vectors]))
        cubes = np.einsum("oc,oc,oc->c", errors, errors, errors) * np.sqrt(len(errors))
        return np.asarray(np.abs(cubes) * of_design > _MOST_SKEWNESS * squares(errors) ** 1.5)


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
