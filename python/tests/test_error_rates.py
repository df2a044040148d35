"""Simulations of the manual's table of error rates. A column of `y` is one simulated study.

Where the last release's rule missed a bound, that rule is the control, and must miss it here.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import rankdata

import yates

RESAMPLES = 399
# Each call has its own rows, and so many studies.
COLUMNS = 250


@dataclass
class Design:
    """The first group is the one that differs. With `rates`, the data are events."""

    sizes: tuple
    spread: float = 1
    shift: float = 0
    rates: tuple | None = None
    strata: int = 1

    def __post_init__(self):
        self.group = np.repeat(list("abc")[: len(self.sizes)], self.sizes)
        self.is_first = self.group == "a"
        self.labels = np.concatenate([np.arange(size) % self.strata for size in self.sizes])

    def draw(self, seed, columns=COLUMNS):
        random, is_first = np.random.default_rng(seed), self.is_first[:, None]
        if self.rates:
            return 1.0 * (random.random((len(is_first), columns)) < np.where(is_first, *self.rates))
        noise = random.normal(size=(len(is_first), columns)) * np.where(is_first, self.spread, 1)
        return noise + self.shift * is_first + 3 * self.labels[:, None]

    def rejections(self, test, studies):
        return np.array([test(self, self.draw(seed), seed) <= 0.05 for seed in range(studies // COLUMNS)])


def linear(design, y, seed, covariates=None):
    options = {"strata": design.labels, "n_resamples": RESAMPLES, "seed": seed}
    return yates.linear_test(y, design.group, covariates, **options).pvalue


def with_covariate(design, y, seed):
    age = np.random.default_rng([seed, 1]).normal(size=len(y)) + design.is_first
    return linear(design, y + age[:, None], seed, age)


def named(name):
    def test(design, y, seed):
        options = {"strata": design.labels, "n_resamples": RESAMPLES, "seed": seed, "keep_null": False}
        return yates.permutation_test(np.split(y, design.sizes[:1]), name, **options).pvalue

    return test


def moments(design, y, seed):
    """Each group's means and their variances, for the data and then for each resample."""
    rows = np.r_[[np.arange(len(y))], yates.Permutations(len(y), seed, strata=design.labels)[:RESAMPLES]]
    groups = design.group[np.argsort(rows)]
    weights = np.array([(groups == name) / size for name, size in zip("abc", design.sizes, strict=False)])
    means = weights @ y
    return means, (weights @ y**2 - means**2) / (np.array(design.sizes)[:, None, None] - 1)


def upper_tail(values):
    return np.mean(values >= values[0] - 1e-9, axis=0)


def both_tails(values):
    return 2 * np.minimum(upper_tail(values), upper_tail(-values))


def welch(design, y, seed):
    means, variances = moments(design, y, seed)
    return (means[0] - means[1]) / np.sqrt(variances.sum(axis=0))


def released_mean(design, y, seed):
    return both_tails(moments(design, y, seed)[0][0])


def released_rank(design, y, seed):
    return released_mean(design, rankdata(y, axis=0), seed)


def released_t(design, y, seed):
    return both_tails(welch(design, y, seed))


def released_linear(design, y, seed):
    return upper_tail(np.abs(welch(design, y, seed)))


def released_f(design, y, seed):
    """F rises with the groups' sum of squares."""
    return upper_tail(np.einsum("g,grc->rc", design.sizes, moments(design, y, seed)[0] ** 2))


def released_hc2(design, y, seed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("yates._stats.model.MANY_STRATA", np.inf)
        return linear(design, y, seed)


def margin(percent, studies):
    """Two standard errors."""
    return 2 * np.sqrt(percent * (100 - percent) / studies)


def is_at_most(rejections, percent):
    return 100 * rejections.mean() <= percent + margin(percent, rejections.size)


UNEQUAL = Design((20, 180), spread=3)
THREE_UNEQUAL = Design((20, 90, 90), spread=3)
LEVELS = {
    "20 and 20": (Design((20, 20)), linear, 6, None),
    "20 and 180": (UNEQUAL, linear, 6.5, None),
    "20 and 180, mean": (UNEQUAL, named("mean"), 6.5, released_mean),
    "20 and 180, t": (UNEQUAL, named("t"), 6.5, None),
    "20 and 180, rank": (UNEQUAL, named("rank"), 6.5, released_rank),
    "events in two": (Design((100, 1900), rates=(0.01, 0.01)), linear, 6, None),
    "3 × 15": (Design((15, 15, 15)), linear, 6, None),
    "20, 90 and 90": (THREE_UNEQUAL, linear, 7, released_f),
    "20, 90 and 90, a covariate": (THREE_UNEQUAL, with_covariate, 7, released_f),
    "events in three": (Design((50, 450, 450), rates=(0.02, 0.02)), linear, 6, None),
    "4 strata": (Design((20, 180), spread=3, strata=4), named("t"), 6.5, released_t),
    "4 strata, rank": (Design((20, 180), spread=3, strata=4), named("rank"), 6.5, released_rank),
    "sets of 3": (Design((40, 80), spread=3, strata=40), linear, 6.5, released_hc2),
    "sets of 3, rank": (Design((40, 80), spread=3, strata=40), named("rank"), 6.5, None),
    "sets of 6": (Design((15, 75), spread=3, strata=15), linear, 6.5, released_hc2),
}


@pytest.mark.parametrize("name", LEVELS)
def test_a_true_null_is_rejected_within_the_bound(name):
    design, test, bound, control = LEVELS[name]
    studies = 2000 if design.rates else 8000
    rejections = design.rejections(test, studies)
    print(f"{name}: {rejections.mean():.1%}")
    assert is_at_most(rejections, bound)
    assert control is None or not is_at_most(design.rejections(control, studies), bound)


def test_doubling_a_tail_of_t_rejects_too_often_where_its_size_does_not():
    """The excess is small at 5%, so it takes many studies to show."""
    assert is_at_most(UNEQUAL.rejections(named("t"), 60_000), 6)
    assert not is_at_most(UNEQUAL.rejections(released_t, 60_000), 6.5)


def test_the_two_cases_without_a_cure_are_as_the_manual_says():
    def skewed(design, y, seed):
        """Log-normal, with a mean of 0."""
        spreads = np.where(design.is_first, design.spread, 1)[:, None]
        return linear(design, (np.exp(y / spreads) - np.exp(0.5)) * spreads, seed)

    rates = [
        100 * Design((5, 45), spread=3).rejections(linear, 8000).mean(),
        100 * UNEQUAL.rejections(skewed, 8000).mean(),
    ]
    assert rates == pytest.approx([8, 11], abs=0.5)


POWERS = {
    "20 and 20": (Design((20, 20), shift=0.8), 66, None),
    "events in two": (Design((100, 1900), rates=(0.08, 0.01)), 85, released_linear),
    "3 × 15": (Design((15, 15, 15), shift=1), 73, None),
    "events in three": (Design((50, 450, 450), rates=(0.12, 0.02)), 65, None),
}


@pytest.mark.parametrize("name", POWERS)
def test_an_effect_is_found_often_enough(name):
    design, bound, control = POWERS[name]
    power = 100 * design.rejections(linear, 2000).mean()
    print(f"{name}: {power:.1f}%")
    assert power >= bound - margin(bound, 2000)
    assert control is None or design.rejections(control, 500).mean() < bound / 200


def test_rare_events_are_found_beside_normal_columns():
    y = np.c_[
        np.r_[np.arange(100) < 8, np.arange(1900) < 19], np.random.default_rng(1).normal(size=(2000, 2))
    ]
    assert yates.linear_test(y, np.arange(2000) < 100, seed=1).pvalue[0] < 0.001


def max_t(y, x, seed, name=None):
    """The least adjusted p-value, or NaN for a refusal."""
    options = {"adjust": "max", "n_resamples": 99, "seed": seed}
    try:
        if name:
            return yates.permutation_test((y[x == "a"], y[x != "a"]), name, **options).adjusted_pvalue.min()
        return np.nanmin(yates.linear_test(y, x, **options).adjusted_pvalue)
    except ValueError as error:
        assert "so max-T would find false effects" in str(error)
        return np.nan


@pytest.mark.parametrize("sizes", [(10, 10), (11, 27), (20, 180)])
@pytest.mark.parametrize("spread", [1, 1.2, 1.5, 3])
def test_max_t_holds_its_error_or_is_refused(sizes, spread, monkeypatch):
    design = Design(sizes, spread)

    def least_pvalues(studies):
        return np.array([max_t(design.draw(seed, 200), design.group, seed) for seed in range(studies)])

    least = least_pvalues(300 if spread < 1.5 else 30)
    assert is_at_most(least <= 0.05, 8)
    if spread == 3:
        assert np.isnan(least).all()
        monkeypatch.setattr("yates._stats.spreads._MOST_RATIO", np.inf)
        assert not is_at_most(least_pvalues(600) <= 0.05, 8)


@pytest.mark.parametrize("sizes", [(10, 10), (11, 27), (5, 5, 5)])
@pytest.mark.parametrize(("columns", "studies"), [(3, 100), (3000, 5)])
@pytest.mark.parametrize("kind", ["normal", "shifted", "skewed", "correlated"])
def test_max_t_of_equal_spreads_is_seldom_refused(sizes, columns, studies, kind):
    design = Design(sizes, shift=3 if kind == "shifted" else 0)
    refusals = 0
    for seed in range(studies):
        y = design.draw(seed, columns + 1)
        y = {"skewed": np.exp(y), "correlated": y + 2 * y[:, :1]}.get(kind, y)[:, 1:]
        refusals += np.isnan(max_t(y, design.group, seed))
    assert refusals <= studies / 20


def test_max_t_allows_a_ratio_of_variances_like_that_of_real_genes():
    for ratio in (1.3, 1 / 1.3):
        design = Design((11, 27), spread=ratio**0.5)
        assert not any(np.isnan(max_t(design.draw(seed, 3000), design.group, seed)) for seed in range(10))


@pytest.mark.parametrize("name", ["mean", "t", "rank"])
def test_max_t_of_a_named_statistic_is_refused_alike(name):
    assert np.isnan(max_t(UNEQUAL.draw(1), UNEQUAL.group, 1, name))
    assert not np.isnan(max_t(Design((20, 180)).draw(1), UNEQUAL.group, 1, name))


def test_max_t_of_a_slope_is_refused_if_the_spread_goes_with_x():
    x, *y = np.random.default_rng(1).normal(size=(201, 40))
    refused = [
        np.isnan(max_t(np.transpose(y * spread), x, 1)) for spread in (np.ones(40), np.abs(x), np.exp(x / 2))
    ]
    assert refused == [False, True, True]
