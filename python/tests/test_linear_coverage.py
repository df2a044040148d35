"""Simulations of `linear_test`: intervals cover, tests hold their level, and it warns where they don't.

A column of `y` is one simulated study.
"""

import warnings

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
        with warnings.catch_warnings(action="ignore"):
            yield yates.linear_test(y, x, **(given if is_adjusted_for else {}), seed=seed, **options)


def covers(intervals, effect):
    return [(low <= effect) & (effect <= high) for low, high in intervals]


@pytest.mark.parametrize("design", [unequal_spreads, confounded_slope, uneven_strata])
def test_the_interval_covers(design):
    results = studies(design, effect=1.5, n_resamples=399)
    assert is_near(covers((result.confidence_interval() for result in results), 1.5), 0.95)


@pytest.mark.filterwarnings("ignore:the samples differ both in size")
def test_intervals_that_pool_the_spreads_or_ignore_the_design_fail():
    y, x, _ = unequal_spreads(np.random.default_rng(0), STUDIES)
    pooled = yates.permutation_test((y[x], y[~x]), "mean", n_resamples=399, seed=0)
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
@pytest.mark.filterwarnings("ignore:y (is skewed|varies)")
def test_max_t_holds_the_family_wise_error(design):
    adjusted, plain = [], []
    for seed in range(600):
        y, x, given = design(np.random.default_rng(seed), 20)
        y[:, 0] += 5 * (x == "b" if x.dtype.kind == "U" else x)
        result = yates.linear_test(y, x, **given, adjust="max", n_resamples=99, seed=seed)
        assert result.adjusted_pvalue[0] <= 0.05
        adjusted.append(result.adjusted_pvalue[1:].min() <= 0.05)
        plain.append(result.pvalue[1:].min() <= 0.05)
    assert is_near(adjusted, 0.05) and not is_near(plain, 0.05)


def warnings_of(make, **options):
    """In 200 studies."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        for seed in range(200):
            yates.linear_test(*make(np.random.default_rng(seed)), n_resamples=1, **options)
    return [str(warning.message) for warning in caught]


def normal(sizes, spreads, columns=()):
    x = np.repeat(list("abc")[: len(sizes)], sizes)
    return lambda random: ((random.normal(size=(*columns, len(x))) * np.repeat(spreads, sizes)).T, x)


def test_rare_events_in_unequal_groups_are_warned_of():
    x = np.arange(2000) < 100

    def events(random):
        return random.random(2000) < np.where(x, 0.08, 0.01), x

    assert sum("permutation_test" in message for message in warnings_of(events)) >= 180
    assert not warnings_of(events, alternative="greater")


def test_a_small_group_that_varies_more_is_warned_of():
    assert sum("F rejects" in each for each in warnings_of(normal([20, 90, 90], [3, 1, 1]))) >= 180
    genes = normal([20, 180], [3, 1], [500])
    assert sum("max-T doesn't" in each for each in warnings_of(genes, adjust="max")) >= 180
    assert not warnings_of(genes)


@pytest.mark.parametrize("size", [4, 20, 100])
def test_normal_balanced_data_is_seldom_warned_of(size):
    assert len(warnings_of(normal([size] * 2, [1, 1]))) <= 10
    assert len(warnings_of(normal([size] * 3, [1, 1, 1]))) <= 10
    assert len(warnings_of(normal([size] * 2, [1, 1], [50]), adjust="max")) <= 10
    assert len(warnings_of(lambda random: random.normal(size=(3, 5 * size)))) <= 10
