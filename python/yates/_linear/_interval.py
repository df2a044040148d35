"""The interval for a coefficient: the δ for which the test of ``y − δx`` doesn't reject.

The reduced residuals of ``y − δx`` are the full model's errors plus a multiple of the tested vector. In
standard errors, that multiple is the data's t. So as t changes, a resample's signal is a line, and its
variance a parabola. Their five coefficients go to the engine, which finds the least and the greatest t that
enough resamples reach.
"""

from dataclasses import dataclass

import numpy as np

from .. import _native
from .._intervals import resamples_needed, tail_of
from .._memory import allocate
from .._rearrangements import Rearrangements
from .._samples import Array
from .._table import rows_within, split
from ._formulas import Formula
from ._model import Fit, Model
from ._span import lengths
from ._statistic import LinearStatistic

# The resamples times the columns whose coefficients are held at once.
_BLOCK_VALUES = 1 << 21
# It stands for a standard error of 0, beside which every other resample's t is as good as 0.
_NO_ERROR = 1e-30


@dataclass(frozen=True)
class Inversion:
    """All that replays a t test. The arrays are those of its ``Fit``."""

    formula: Formula
    tested: Array
    errors: Array
    rounding: Array
    estimate: Array
    standard_error: Array
    rearrangements: Rearrangements
    threads: int | None

    @classmethod
    def of(cls, model: Model, fit: Fit, rearrangements: Rearrangements, threads: int | None) -> "Inversion":
        figures = (fit.errors, fit.rounding, fit.estimate[0], fit.standard_error)
        return cls(model.formula, model.tested[0], *figures, rearrangements, threads)

    def ends(self, count: int, alternative: str, level: float) -> Array:
        """The lower ends of the columns, and their upper ends."""
        needed = min(resamples_needed(tail_of(level, 1), count, exact=False), count)
        # The greater δ is, the less is t.
        t = self._accepted_t(count, alternative, needed)[::-1]
        distances = np.multiply(t, self.standard_error, out=t, where=np.isfinite(t))
        return np.asarray(self.estimate - distances)

    def _accepted_t(self, count: int, alternative: str, needed: int) -> Array:
        columns = len(self.rounding)
        width = rows_within(_BLOCK_VALUES, count)
        held = allocate(
            (min(width, columns), count, 5), np.dtype(float), "the interval", "use fewer resamples"
        )
        ends = np.empty((columns, 2))
        for start in range(0, columns, width):
            block = slice(start, start + width)
            curves = held[: len(ends[block])]
            self._write_curves(block, curves)
            ends[block] = _native.accepted_t(
                curves, self.rounding[block].tolist(), alternative, needed, self.threads
            )
        return ends.T

    def _write_curves(self, block: slice, curves: Array) -> None:
        """For each column and resample: the signal's terms in 1 and t, and the variance's in 1, t and t²."""
        rounding = self.rounding[block]
        errors = self.errors[:, block]
        errors = errors / np.maximum(lengths(errors), _NO_ERROR)
        standard_error = np.sqrt(np.maximum(self.formula.variance_weights @ errors**2, _NO_ERROR**2))
        statistics = [
            LinearStatistic(self.formula, errors, rounding, "greater"),
            LinearStatistic(self.formula, self.tested[:, None], rounding.min(keepdims=True), "greater"),
            LinearStatistic(self.formula, errors + self.tested[:, None], rounding, "greater"),
        ]
        for indexes in split(range(curves.shape[1]), statistics[0].batch):
            of_errors, of_tested, of_both = (
                each.signals_and_variances(self.rearrangements, indexes) for each in statistics
            )
            signal, variance = of_errors
            slope, curvature = of_tested
            # The variance of a sum gives the mixed term. That is 0 if either of the others is.
            mixed = np.where((variance == 0) | (curvature == 0), 0, of_both[1] - variance - curvature)
            terms = [
                signal / standard_error,
                slope,
                variance / standard_error**2,
                mixed / standard_error,
                curvature,
            ]
            for number, term in enumerate(terms):
                curves[:, indexes.start : indexes.stop, number] = term.T
