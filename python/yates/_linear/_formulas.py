"""t and F from weighted sums of the permuted residuals, which have a length of 1.

Both are a signal over the root of a variance; for F that gives its root. Sums are weights × resamples ×
columns. A row moves residuals only within strata, so their means there stay 0, and need no sums.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from .. import _native
from .._samples import Array
from .._scores import EPS


class Parts(NamedTuple):
    """Those of the statistic. The variance is a difference, of which ``largest`` is the larger term."""

    signal: Array
    variance: Array
    largest: Array | float


def sum_rounding(terms: int) -> float:
    """The most that a sum is rounded. That doesn't average out when a few values come again and again."""
    return max(terms, 100) * EPS


def ratio(signal: Array, variance: Array) -> Array:
    """Over a variance of 0 it is infinite, but 0 / 0 is 0."""
    with np.errstate(all="ignore"):
        values = np.sqrt(variance)
        np.divide(signal, values, out=values)
    values[signal == 0] = 0
    return values


class Formula(ABC):
    """It is made from the full model's basis, in which the tested vectors come last.

    Attributes:
        weights: A row for each sum of the residuals.
        square_weights: A row for each sum of their squares.
        variance_weights: The variance is the sum of these times the full model's squared residuals.
    """

    weights: Array
    square_weights: Array
    variance_weights: Array

    @abstractmethod
    def _parts(self, sums: Array, square_sums: Array) -> Parts: ...

    def parts(self, sums: Array, square_sums: Array, rounding: Array) -> Parts:
        """What is within rounding of 0 is 0. ``rounding`` is the data's share in each column."""
        signal, variance, largest = self._parts(sums, square_sums)
        signal[np.abs(signal) <= self.signal_error(rounding)] = 0
        variance[variance <= self.variance_error(rounding) * largest] = 0
        return Parts(signal, variance, largest)

    def write_values(self, sums: Array, square_sums: Array, rounding: Array, out: Array) -> None:
        signal, variance, _ = self.parts(sums, square_sums, rounding)
        out[...] = ratio(signal, variance)

    @property
    def arithmetic(self) -> float:
        return sum_rounding(len(self.variance_weights))

    def signal_error(self, rounding: Array) -> Array:
        return np.asarray(self.arithmetic + rounding / np.sqrt(len(self.variance_weights)))

    def variance_error(self, rounding: Array) -> Array:
        """As a share of the larger term."""
        return np.asarray(self.arithmetic + rounding**2)


class RobustT(Formula):
    """A coefficient over its HC2 standard error.

    With basis B and residuals r, a refit has coefficients c = B r and errors e = r − Bᵀc. With the HC2
    weights W, its variance eᵀW e is rᵀW r − cᵀ(2 B W − B W Bᵀ B) r.
    """

    def __init__(self, basis: Array, variance_weights: Array) -> None:
        weighted = basis * variance_weights
        self.weights = np.concatenate([basis, 2 * weighted - weighted @ basis.T @ basis])
        self.square_weights = variance_weights[None]
        self.variance_weights = variance_weights

    def _parts(self, sums: Array, square_sums: Array) -> Parts:
        coefficients = sums[: len(sums) // 2]
        variance = np.einsum("wrc,wrc->rc", coefficients, sums[len(sums) // 2 :])
        np.subtract(square_sums[0], variance, out=variance)
        return Parts(coefficients[-1], variance, square_sums[0])

    def write_values(self, sums: Array, square_sums: Array, rounding: Array, out: Array) -> None:
        _native.robust_t(
            sums, square_sums[0], self.signal_error(rounding), self.variance_error(rounding), out
        )


class ClassicalF(Formula):
    """The errors' squares are 1 less those of the coefficients."""

    def __init__(self, basis: Array, tested: int, freedom: int) -> None:
        self.weights = basis
        self.square_weights = basis[:0]
        self._tested = tested
        self._factor = tested / freedom
        self.variance_weights = np.full(basis.shape[1], self._factor)

    def _parts(self, sums: Array, square_sums: Array) -> Parts:
        of_covariates = _squares(sums[: -self._tested])
        of_x = _squares(sums[-self._tested :])
        return Parts(np.sqrt(of_x), self._factor * (1 - of_covariates - of_x), self._factor)


def _squares(sums: Array) -> Array:
    return np.asarray(np.einsum("wrc,wrc->rc", sums, sums))
