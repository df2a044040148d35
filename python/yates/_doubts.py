"""Warnings of tests that are computed rightly, but answer another question than was meant.

Tables here are observations by columns.
"""

import numpy as np

from ._arguments import warn
from ._design import Design
from ._function import FunctionStatistic
from ._pilot import clear_distance
from ._samples import Array
from ._scores import centred, less_means, means_by, tables_of

# If a difference of means varies this much more than its resamples do, a test at 5% rejects 11%.
_VARIANCE_RATIO = 1.5
# Spreads count as different from this many standard errors on, in this share of the columns.
_SPREAD_ERRORS = 3
_SHARE_OF_COLUMNS = 0.1


def warn_of_pooling(design: Design, strata: list[int], pilot: Array, is_named: bool) -> None:
    """For a test with strata whose null distribution is not centred on 0.

    A function may be like that by nature, as a ratio is, so there the data must show the cause too.
    Pairings have no shares that could be even, and chance ties their small strata, so they need more,
    and a statistic that can be a correlation.
    """
    is_independent = design.kind == "independent"
    if not is_independent and np.any(np.abs(pilot) > 1 + 1e-6):
        return
    is_certain = is_named and is_independent
    if not is_certain and not _is_confounded(design, np.array(strata), 1 if is_independent else 2):
        return
    cause = "the samples have unequal shares of strata" if is_independent else "both samples go with strata"
    warn(
        f"{cause} that differ, so the pooled statistic is no estimate of the effect, not even in its sign. "
        "The p-value holds. For the effect, use linear_test with these strata"
    )


def _is_confounded(design: Design, strata: Array, times: float) -> bool:
    """Whether the strata alone tie the values to the first sample, by ``times`` what resamples vary."""
    if not _are_numbers(design) or len(design.samples) < 2:
        return False
    with np.errstate(all="ignore"):
        pair = tables_of(design.samples)[:2]
        if design.kind == "independent":
            is_first = np.arange(len(strata))[:, None] < design.sizes[0]
            pair = [is_first.astype(float), np.concatenate(tables_of(design.samples))]
        one, other = map(centred, pair)
        one_within = less_means(one, strata)
        other_within = less_means(other, strata)
        between = (one * other - one_within * other_within).sum(axis=0)
        width = np.sqrt((one_within**2).sum(axis=0) * (other_within**2).mean(axis=0))
        return bool(np.any(np.abs(between) > times * clear_distance(between.size) * width))


def warn_of_spreads(design: Design, name: str | None, observed: Array, is_adjusted: bool) -> None:
    """Resamples pool two spreads. That is harmless for equal sizes, and nearly so for one column's t."""
    if design.kind != "independent" or len(design.samples) != 2 or (name == "t" and not is_adjusted):
        return
    first = design.sizes[0] if design.clusters is None else design.classes.count(0)
    smaller, larger = sorted([first, design.size - first])
    if smaller < 3 or larger < _VARIANCE_RATIO * smaller or not _are_numbers(design):
        return
    with np.errstate(all="ignore"):
        values = centred(np.concatenate(tables_of(design.samples)))
        if name is None and not _is_difference_of_means(observed, values, design.sizes[0]):
            return
        # With only two values, equal means imply equal spreads.
        is_binary = ((values == values.min(axis=0)) | (values == values.max(axis=0))).all(axis=0)
        if design.clusters is not None:
            values = means_by(values, design.clusters)
        if design.strata is not None:
            values = less_means(values, np.array(design.strata))
        differs = _spreads_matter(values[:first], values[first:]) & ~is_binary
    if differs.mean() < _SHARE_OF_COLUMNS:
        return
    if is_adjusted:
        harm = "max-T doesn't hold its error rate: use linear_test without adjust, and correct its p-values"
    else:
        harm = "the p-value and any interval can be far off for a difference of centres: use linear_test"
    warn(f"the samples differ both in size ({first} and {design.size - first}) and in spread, so {harm}")


def _is_difference_of_means(observed: Array, values: Array, first: int) -> bool:
    gaps = np.abs(values[:first].mean(axis=0) - values[first:].mean(axis=0))
    if observed.dtype.kind != "f" or observed.size != gaps.size:
        return False
    return np.allclose(np.abs(observed).ravel(), gaps, rtol=1e-3, atol=1e-9 * values.std(), equal_nan=True)


def _spreads_matter(one: Array, other: Array) -> Array:
    """For each column: the spreads differ by enough to matter, and by Brown and Forsythe's test."""
    sizes = np.array([[len(one)], [len(other)]])
    variances = np.array([one.var(axis=0, ddof=1), other.var(axis=0, ddof=1)])
    pooled = (sizes * variances).sum(axis=0) / sizes.sum()
    ratio = (variances / sizes).sum(axis=0) / (pooled * (1 / sizes).sum())
    distances = [np.abs(table - np.median(table, axis=0)) for table in (one, other)]
    gap = distances[0].mean(axis=0) - distances[1].mean(axis=0)
    error = np.concatenate(distances).std(axis=0) * np.sqrt((1 / sizes).sum())
    return np.asarray(
        (np.maximum(ratio, 1 / ratio) > _VARIANCE_RATIO) & (np.abs(gap) > _SPREAD_ERRORS * error)
    )


def warn_of_two_sides(statistic: FunctionStatistic, pilot: Array) -> None:
    """For a test whose ``alternative`` was left out. A distance between samples has only one side."""
    if pilot.dtype.kind not in "iuf" or not np.isfinite(pilot).any():
        return
    finite = pilot[np.isfinite(pilot)]
    rounding = 1e-6 * float(finite.max())
    is_never_negative = finite.min() >= -rounding
    varies = finite.max() > finite.min() + rounding
    if is_never_negative and varies and statistic.ignores_order_of_samples(rounding):
        warn(
            "the statistic is never negative and ignores the order of the samples, like F, but a two-sided "
            "test also rejects samples that are too alike: pass alternative='greater', or for F use "
            "linear_test"
        )


def warn_of_swamped_columns(pvalue: Array, adjusted: Array) -> None:
    """Max-T should do no worse than Bonferroni's correction, unless the columns have different units."""
    bonferroni = pvalue * pvalue.size
    if np.any((bonferroni <= 0.05) & (adjusted > np.maximum(0.05, 5 * bonferroni))):
        warn(
            "the statistic varies far more in some columns than in others, so max-T hides effects that even "
            "Bonferroni's correction finds: use linear_test, or a statistic without a unit"
        )


def _are_numbers(design: Design) -> bool:
    return all(sample.dtype.kind in "biuf" for sample in design.samples)
