"""The result of a permutation test."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import Array
from .interval import Interval, Inversion, error_rate


@dataclass(frozen=True)
class PermutationTestResult:
    """The result of :func:`permutation_test`. With the data and its labels, it holds all that replays it.

    Attributes:
        statistic: The statistic of the data as given.
        pvalue: ``(b + 1) / (m + 1)``, or ``b / m`` if exact, where ``b`` of the ``m`` resamples were at least
            as extreme. A two-sided one that goes by tails is twice that of the smaller.
        null_distribution: The statistic of each resample, or ``None`` with ``keep_null=False``. For
            ``"mean"`` and ``"rank"`` of independent samples, its t times the data's standard error.
        seed: The seed, given or drawn. An exact test doesn't use it.
        exact: Whether each rearrangement was taken once.
        n_resamples: The resamples that were taken.
        adjusted_pvalue: With ``adjust="max"``, p-values that control the family-wise error.
    """

    statistic: Any
    pvalue: Any
    null_distribution: Array | None
    seed: int
    stream: int = 0
    exact: bool = False
    n_resamples: int = 0
    adjusted_pvalue: Any = None
    permutation_type: str = "independent"
    alternative: str = "two-sided"
    tolerance: Any = None
    # The resamples in the tail that decided the p-value.
    _extreme: Any = field(default=None, compare=False)
    _shifts: Inversion | None = field(default=None, compare=False)
    # Whether that was the tail of |t|.
    _by_size: Any = field(default=False, compare=False)

    def pvalue_interval(self, level: float = 0.99) -> Interval:
        """Clopper and Pearson's interval for the p-value that every rearrangement would give. Needs scipy."""
        tail = error_rate(level) / 2
        if self.exact:
            return Interval(self.pvalue, self.pvalue)
        try:
            from scipy.special import betaincinv
        except ImportError as error:
            raise ImportError("pvalue_interval needs the package's scipy extra") from error
        hits, misses = self._extreme, self.n_resamples - self._extreme
        low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), misses + 1, tail), 0)
        high = np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1), 1 - tail), 1)
        sides = np.where(self._by_size | (self.alternative != "two-sided"), 1, 2)
        return Interval(*np.where(np.isnan(self.pvalue), np.nan, np.minimum([sides * low, sides * high], 1)))

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """For ``"mean"``: the shifts of the first sample that this test doesn't reject, up to infinity.

        It goes through the same rearrangements again, in this process.
        """
        if self._shifts is None:
            raise ValueError("confidence_interval is only for the statistic 'mean'")
        return self._shifts.interval(level)

    def __repr__(self) -> str:
        names = ["statistic", "pvalue", *["adjusted_pvalue"] * (self.adjusted_pvalue is not None)]
        parts = [f"{name}={_brief(getattr(self, name))}" for name in names]
        names = [
            "permutation_type",
            "alternative",
            "exact",
            "n_resamples",
            *["seed", "stream"] * (not self.exact),
        ]
        parts += [f"{name}={getattr(self, name)!r}" for name in names]
        if self.tolerance is not None:
            parts.append(f"tolerance={_brief(self.tolerance)}")
        return "PermutationTestResult(\n" + "".join(f"    {part},\n" for part in parts) + ")"


def _brief(values: Any) -> str:
    return np.array2string(
        np.asarray(values), threshold=8, separator=", ", formatter={"float_kind": "{:.6g}".format}
    )
