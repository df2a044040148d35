"""Simulations of `linear_test`: intervals cover, and covariates and strata keep a test at its level.

A column of `y` is one simulated study.
"""

import numpy as np
import pytest

import yates

STUDIES = 2000
CALLS = 10


def is_near(hits, rate):
    """Within 3.5 standard errors."""
    return abs(np.mean(hits) - rate) <= 3.5 * np.sqrt(rate * (1 - rate) / np.size(hits))


def unequal_spreads(random, columns):
    x = np.arange(200) < 20
    return np.where(x, 3, 1)[:, None] * random.normal(size=(200, columns)), x, {}


def confounded_slope(random, columns):
    age = random.normal(size=80)
    x = age + random.normal(size=80)
    return 2 * age[:, None] + random.normal(size=(80, columns)), x, {"covariates": age}


def uneven_strata(random, columns):
    site = np.repeat(np.arange(4), [10, 20, 30, 60])
    x = np.concatenate([np.arange(size) < treated for size, treated in [(10, 8), (20, 14), (30, 9), (60, 6)]])
    return 3 * site[:, None] + random.normal(size=(120, columns)), x, {"strata": site}


def three_groups(random, columns):
    x = np.repeat(["a", "b", "c"], [10, 20, 30])
    age = (x == "c") + random.normal(size=60)
    return 2 * age[:, None] + random.normal(size=(60, columns)), x, {"covariates": age}


def studies(design, effect=0, is_adjusted_for=True, **options):
    """Each call has its own design and rows."""
    for seed in range(CALLS):
        y, x, given = design(np.random.default_rng(seed), STUDIES // CALLS)
        y = y + effect * x[:, None] if effect else y
        yield yates.linear_test(y, x, **(given if is_adjusted_for else {}), seed=seed, **options)


def covers(intervals, effect):
    return [(low <= effect) & (effect <= high) for low, high in intervals]


@pytest.mark.parametrize("design", [unequal_spreads, confounded_slope, uneven_strata])
def test_the_interval_covers(design):
    results = studies(design, effect=1.5, n_resamples=399)
    assert is_near(covers((result.confidence_interval() for result in results), 1.5), 0.95)


@pytest.mark.parametrize("sizes", [(20, 180), (30, 30), (100, 1900)])
def test_the_interval_covers_for_skewed_data_and_holds_its_estimate(sizes):
    x = np.arange(sum(sizes)) < sizes[0]
    hits = []
    for seed in range(CALLS):
        noise = np.random.default_rng(seed).lognormal(size=(len(x), STUDIES // CALLS // (1 + sizes[0] // 30)))
        result = yates.linear_test(noise + 1.5 * x[:, None], x, n_resamples=199, seed=seed)
        intervals = [result.confidence_interval(level) for level in (0.95, 0.02)]
        assert np.all(covers(intervals, result.estimate))
        hits.append(covers(intervals, 1.5))
    assert is_near(np.array(hits)[:, 0], 0.95) and not is_near(np.array(hits)[:, 1], 0.95)


def test_intervals_that_pool_the_spreads_or_ignore_the_design_fail():
    y, x, _ = unequal_spreads(np.random.default_rng(0), STUDIES)
    # Clusters aren't studentised.
    pooled = yates.permutation_test((y[x], y[~x]), "mean", clusters=range(200), n_resamples=399, seed=0)
    assert not is_near(covers([pooled.confidence_interval()], 0), 0.95)
    for design in (confounded_slope, uneven_strata):
        results = studies(design, effect=1.5, is_adjusted_for=False, n_resamples=399)
        assert not is_near(covers((result.confidence_interval() for result in results), 1.5), 0.95)


@pytest.mark.parametrize("design", [unequal_spreads, confounded_slope, uneven_strata, three_groups])
@pytest.mark.parametrize("stop_after", [None, 10])
def test_the_null_is_rejected_at_five_percent(design, stop_after):
    options = {"n_resamples": 999, "stop_after": stop_after}
    assert is_near([result.pvalue <= 0.05 for result in studies(design, **options)], 0.05)
    if design is not unequal_spreads:
        ignoring = studies(design, is_adjusted_for=False, **options)
        assert not is_near([result.pvalue <= 0.05 for result in ignoring], 0.05)


@pytest.mark.parametrize("design", [confounded_slope, uneven_strata, three_groups])
def test_max_t_holds_the_family_wise_error(design):
    adjusted, plain = [], []
    for seed in range(600):
        y, x, given = design(np.random.default_rng(seed), 20)
        y[:, 0] += 5 * (x == "b" if x.dtype.kind == "U" else x)
        try:
            result = yates.linear_test(y, x, **given, adjust="max", n_resamples=99, seed=seed)
        except ValueError:
            continue
        assert result.adjusted_pvalue[0] <= 0.05
        adjusted.append(result.adjusted_pvalue[1:].min() <= 0.05)
        plain.append(result.pvalue[1:].min() <= 0.05)
    assert len(adjusted) >= 570 and is_near(adjusted, 0.05) and not is_near(plain, 0.05)
