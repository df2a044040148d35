"""Warnings of the designs in which a linear test is far from its level, or has little power."""

import numpy as np

from .._arguments import warn
from .._samples import Array
from ._model import Fit, Model

_MOST_SKEWNESS = 0.3
_MOST_VARIANCE_RATIO = 1.5


def warn_of_doubts(model: Model, fit: Fit, alternative: str, is_adjusted: bool) -> None:
    """Each goes by the median over the columns of ``y``."""
    columns = len(fit.statistic)
    if columns == 0:
        return
    is_f = len(model.tested) > 1
    if not is_f and alternative == "two-sided":
        _warn_of_skewness(model, fit.residuals)
    if is_f or (is_adjusted and columns > 1):
        _warn_of_variances(model, fit.errors)


def _warn_of_skewness(model: Model, residuals: Array) -> None:
    """If the estimate is skewed, |t| is mostly decided by its other tail."""
    # Both have a length of 1.
    of_residuals = np.sqrt(len(residuals)) * np.einsum("oc,oc,oc->c", residuals, residuals, residuals)
    if abs(np.median(of_residuals) * (model.tested[0] ** 3).sum()) > _MOST_SKEWNESS:
        warn(
            "y is skewed and x is unbalanced, as with rare events in unequal groups, so a two-sided t can "
            "miss a clear effect: use permutation_test with 'mean' or 'rank', or transform y"
        )


def _warn_of_variances(model: Model, errors: Array) -> None:
    """It compares the variance where x has most leverage with the pooled one."""
    squares = errors**2
    pooled = len(model.tested) * squares.sum(axis=0) / model.freedom
    where_it_counts = ((model.tested**2).sum(axis=0) / model.slack) @ squares
    ratio = np.median(where_it_counts / np.where(pooled > 0, pooled, 1))
    if ratio <= _MOST_VARIANCE_RATIO:
        return
    if len(model.tested) > 1:
        harm = "F rejects too often: compare two groups at a time, which allows for that"
    else:
        harm = "max-T doesn't hold its error rate: leave out adjust, and correct the p-values"
    warn(f"y varies {ratio:.1f} times as much where x has few observations, as in a small group, so {harm}")
