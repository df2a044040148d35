"""Named statistics, exact tests, clusters, shifts, max-T and the intervals."""

import itertools
import math
import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.stats
from scipy.stats import rankdata

from yates import permutation_test

X = np.array([3, 9, 4, 12, 9, 1])
Y = np.array([5, 11, 4, 8, 17, 13])
SIDES = ["two-sided", "less", "greater"]


def mean(x, y, axis):
    return x.mean(axis) - y.mean(axis)


def welch(x, y, axis):
    return mean(x, y, axis) / np.sqrt(
        x.var(axis, ddof=1) / x.shape[axis] + y.var(axis, ddof=1) / y.shape[axis]
    )


def mann_whitney(x, y, axis):
    n = x.shape[axis]
    m = y.shape[axis]
    return rankdata(np.concatenate([x, y], axis), axis=axis)[..., :n].sum(axis) - n * (n + 1) / 2 - n * m / 2


def paired_t(x, y=0, axis=-1):
    return (x - y).mean(axis) / (x - y).std(axis, ddof=1) * np.sqrt(x.shape[axis])


def signed_ranks(x, y=0, axis=-1):
    return (np.sign(x - y) * rankdata(np.abs(x - y), axis=axis)).sum(axis)


def pearson(x, y, axis):
    return scipy.stats.pearsonr(x, y, axis=axis).statistic


def spearman(x, y, axis):
    return pearson(rankdata(x, axis=axis), rankdata(y, axis=axis), axis)


EQUALS = [
    ("independent", "mean", mean),
    ("independent", "t", welch),
    ("independent", "rank", mann_whitney),
    ("samples", "mean", mean),
    ("samples", "t", paired_t),
    ("samples", "rank", signed_ranks),
    ("pairings", "correlation", pearson),
    ("pairings", "rank", spearman),
]


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize(("kind", "name", "function"), EQUALS)
def test_exact_p_values_equal_scipys(kind, name, function, alternative):
    data = {"independent": (X, Y[:5]), "samples": (X, Y), "pairings": (X[:5], Y[:5])}[kind]
    options = {"permutation_type": kind, "alternative": alternative}
    expected = scipy.stats.permutation_test(data, function, n_resamples=np.inf, **options)
    for result in (
        permutation_test(data, name, **options),
        permutation_test(data, function, exact=True, **options),
    ):
        assert (
            result.exact and result.n_resamples == {"independent": 462, "samples": 64, "pairings": 120}[kind]
        )
        assert (result.statistic, result.pvalue) == pytest.approx(
            (expected.statistic, expected.pvalue), rel=1e-12
        )


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("independent", (X[:3], Y[:2], Y[2:])),
        ("samples", (X[:4], Y[:4], Y[2:])),
        ("samples", (X - Y,)),
        ("pairings", (X,)),
    ],
)
def test_exact_p_values_of_one_or_three_samples_equal_scipys(kind, data):
    def weighted(*samples, axis):
        weights = np.arange(samples[0].shape[axis]) if kind == "pairings" else 1
        return sum((number + 1) * (weights * sample).sum(axis) for number, sample in enumerate(samples))

    options = {"permutation_type": kind, "n_resamples": np.inf, "batch": 50}
    ours, theirs = (
        test(data, weighted, **options) for test in (permutation_test, scipy.stats.permutation_test)
    )
    assert np.array_equal(np.sort(ours.null_distribution), np.sort(theirs.null_distribution))
    assert ours.pvalue == pytest.approx(theirs.pvalue)


def brute_force(kind, strata=None, clusters=None):
    """Every rearrangement of X and Y, by trying all ways and keeping those that the design allows."""
    if kind == "shifts":
        return [(X, np.roll(Y, shift)) for shift in range(6)]
    if kind == "pairings":
        return [
            (X, Y[list(order)])
            for order in itertools.permutations(range(6))
            if (strata[list(order)] == strata).all()
        ]
    size = 12 if kind == "independent" else 6
    clusters = np.arange(size) if clusters is None else clusters
    strata = np.zeros(size) if strata is None else strata
    masks = [np.array(mask) for mask in itertools.product([True, False], repeat=size)]
    masks = [mask for mask in masks if not set(clusters[mask]) & set(clusters[~mask])]
    if kind == "samples":
        return [(np.where(mask, X, Y), np.where(mask, Y, X)) for mask in masks]

    def units(mask):
        return sorted(dict(zip(clusters[mask], strata[mask], strict=True)).values())

    return [
        (np.r_[X, Y][mask], np.r_[X, Y][~mask]) for mask in masks if units(mask) == units(np.arange(12) < 6)
    ]


UNEVEN = np.array([0, 1, 0, 2, 2, 2, 3, 4, 4, 5, 5, 6])
DESIGNS = [
    ("independent", {"strata": np.array([0, 1, 2, 0, 1, 1, 0, 0, 1, 2, 2, 2])}),
    ("independent", {"clusters": UNEVEN}),
    ("independent", {"clusters": np.arange(12) // 2}),
    ("independent", {"clusters": UNEVEN, "strata": UNEVEN % 2}),
    ("samples", {"clusters": np.array([0, 1, 0, 2, 3, 3])}),
    ("pairings", {"strata": np.array([0, 1, 0, 1, 1, 1])}),
    ("shifts", {}),
]


@pytest.mark.parametrize(("kind", "labels"), DESIGNS)
def test_strata_clusters_and_shifts_equal_a_brute_force_count(kind, labels):
    for name, function in [
        (name, function) for each, name, function in EQUALS if each == kind.replace("shifts", "pairings")
    ]:
        null = np.array([function(x, y, axis=-1) for x, y in brute_force(kind, **labels)])
        for statistic in (name, function):
            result = permutation_test(
                (X, Y), statistic, permutation_type=kind, exact=True, alternative="less", batch=7, **labels
            )
            assert np.allclose(np.sort(result.null_distribution), np.sort(null))
            assert result.pvalue == np.mean(null <= function(X, Y, axis=-1) + 1e-9)


@pytest.mark.parametrize("columns", [(), (3,), (4, 5)])
@pytest.mark.parametrize(("kind", "name", "function"), EQUALS)
def test_a_name_gives_its_functions_p_value_on_the_same_rows(kind, name, function, columns):
    random = np.random.default_rng(1)
    for size, second in [(9, (9, *columns)), (150, (150, *[1] * len(columns)))]:
        x = random.integers(0, 9, (size, *columns))
        y = random.integers(0, 9, second)
        labels = [
            {},
            {"strata": np.arange(size) % 3} if kind == "pairings" else {"clusters": np.arange(size) // 2},
        ]
        if kind == "independent":
            y = y[2:]
            labels = [
                {},
                {"strata": np.arange(2 * size - 2) % 3},
                {"clusters": np.r_[np.arange(size) // 2, -1 - np.arange(size - 2) // 3]},
            ]
        for options in labels:
            options |= {
                "permutation_type": kind,
                "n_resamples": 300,
                "exact": False,
                "seed": 1,
                "adjust": "max",
            }
            named, own = (permutation_test((x, y), each, **options) for each in (name, function))
            assert np.allclose(named.null_distribution, own.null_distribution) and np.allclose(
                named.statistic, own.statistic
            )
            assert np.array_equal(named.pvalue, own.pvalue) and np.array_equal(
                named.adjusted_pvalue, own.adjusted_pvalue
            )


@pytest.mark.parametrize(("kind", "name"), [each[:2] for each in EQUALS])
def test_decimals_and_large_offsets_change_no_p_value(kind, name):
    def pvalue(x, y):
        return permutation_test((x, y), name, permutation_type=kind).pvalue

    assert (
        pvalue(X, Y)
        == pvalue(1013 + X / 10, 1013 + Y / 10)
        == pvalue(X + 1e12, Y + 1e12)
        == pvalue(X + 2**60, Y + 2**60)
    )


def test_t_ties_with_itself_however_far_apart_the_samples_lie():
    for gap in (1e2, 1e5, 1e7, 1e9):
        data = (X[:3] / 7 + gap, Y[:4] / 7)
        result = permutation_test(data, "t", alternative="greater", exact=False, seed=1)
        assert result.pvalue == pytest.approx(1 / 35, abs=0.006) and result.statistic == pytest.approx(
            welch(*data, 0)
        )


SIMULATIONS = 600


def is_at_most(share, level):
    return share <= level + 3 * np.sqrt(level * (1 - level) / SIMULATIONS)


def test_clustered_data_keeps_its_level_only_with_clusters():
    random = np.random.default_rng(1)
    clusters = np.repeat(np.arange(16), [5, 9] * 8)
    values = random.normal(size=(16, SIMULATIONS))[clusters] + random.normal(size=(112, SIMULATIONS))
    with_them, without = (
        np.mean(
            permutation_test((values[:56], values[56:]), "t", n_resamples=999, seed=1, clusters=each).pvalue
            <= 0.05
        )
        for each in (clusters, None)
    )
    assert is_at_most(with_them, 0.05) and with_them > 0.02 and without > 0.25


def test_max_t_holds_the_family_wise_error_and_plain_p_values_do_not():
    random = np.random.default_rng(1)
    errors = []
    for seed in range(SIMULATIONS):
        x, y = random.normal(size=(2, 8, 30)) + random.normal(size=(2, 8, 1))
        x[:, 0] += 9
        result = permutation_test((x, y), "t", n_resamples=199, adjust="max", seed=seed)
        assert (result.adjusted_pvalue >= result.pvalue).all() and result.adjusted_pvalue[0] <= 0.05
        errors.append([each[1:].min() <= 0.05 for each in (result.adjusted_pvalue, result.pvalue)])
    adjusted, plain = np.mean(errors, axis=0)
    assert is_at_most(adjusted, 0.05) and adjusted > 0.02 and plain > 0.25


@pytest.mark.parametrize(
    ("alternative", "extremity"), [("two-sided", np.abs), ("less", np.negative), ("greater", np.positive)]
)
def test_max_t_equals_its_definition_and_leaves_nan_out(alternative, extremity):
    x, y = np.random.default_rng(1).normal(size=(2, 7, 6)) + np.array([[[-2, 0, 1, 2, 0, 0]], [[0] * 6]])
    x[0, 4] = np.nan
    with pytest.warns(UserWarning, match="NaN in 1 of 6 columns"):
        result = permutation_test((x, y), "t", adjust="max", alternative=alternative)
    observed = extremity(result.statistic)
    null = extremity(result.null_distribution)
    so_far = 0
    order = [column for column in np.argsort(-observed) if column != 4]
    for at, column in enumerate(order):
        so_far = max(so_far, np.mean(null[:, order[at:]].max(axis=1) >= observed[column] - 1e-9))
        assert result.adjusted_pvalue[column] == pytest.approx(max(so_far, result.pvalue[column]))
    assert np.isnan(result.adjusted_pvalue[4])


@pytest.mark.parametrize("kind", ["independent", "samples"])
def test_the_interval_covers_at_its_level(kind):
    x, y = np.random.default_rng(1).exponential(size=(2, 12, SIMULATIONS))
    result = permutation_test(
        (x + 3, y), "mean", permutation_type=kind, n_resamples=999, seed=1, keep_null=False
    )
    misses = [np.mean((low > 3) | (high < 3)) for low, high in map(result.confidence_interval, (0.95, 0.8))]
    assert is_at_most(misses[0], 0.05) and misses[0] > 0.02 and not is_at_most(misses[1], 0.05)


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize(
    "options",
    [{}, {"exact": False, "n_resamples": 999}, {"clusters": UNEVEN}, {"permutation_type": "samples"}],
)
def test_the_interval_ends_where_the_test_begins_to_reject(options, alternative):
    def test(shift):
        return permutation_test((X - shift, Y), "mean", alternative=alternative, seed=1, **options)

    for end, outwards in zip(test(0).confidence_interval(0.8), (-1e-6, 1e-6), strict=True):
        if np.isfinite(end):
            assert test(end - outwards).pvalue > 0.2 >= test(end + outwards).pvalue
        else:
            assert alternative == ("less" if outwards < 0 else "greater")
    assert test(0).confidence_interval(0.9999) == (-np.inf, np.inf)


def test_the_p_values_interval_is_clopper_and_pearsons():
    for alternative, sides in [("less", 1), ("two-sided", 2)]:
        result = permutation_test((X, Y), mean, alternative=alternative, seed=1)
        expected = scipy.stats.binomtest(round(result.pvalue * 10_000 / sides) - 1, 9999).proportion_ci(0.99)
        assert result.pvalue_interval() == pytest.approx((sides * expected.low, sides * expected.high))
    exact = permutation_test((X, Y), "mean")
    assert exact.pvalue_interval() == (exact.pvalue, exact.pvalue)


@pytest.mark.parametrize(
    ("shape", "options"), [((30,), {}), ((30, 20), {"adjust": "max"}), ((9,), {"exact": True})]
)
def test_batches_threads_and_workers_change_nothing(client, shape, options):
    data = np.random.default_rng(1).integers(0, 5, (2, *shape)) / 10
    expected = permutation_test(data, "t", **options)
    replay = {
        name: getattr(expected, name) for name in ("seed", "stream", "exact", "n_resamples", "alternative")
    }
    for more in [
        {"batch": 77, "threads": 1},
        {"keep_null": False, "progress": True},
        {"client": client, "batch": 999},
    ]:
        result = pickle.loads(pickle.dumps(permutation_test(data, "t", **options | replay | more)))
        assert np.array_equal(result.pvalue, expected.pvalue) and repr(result) == repr(expected)


def test_an_exact_test_needs_less_than_a_byte_for_each_rearrangement():
    tracemalloc.start()
    permutation_test((np.arange(12), np.arange(12)), "mean", exact=True, keep_null=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < math.comb(24, 12)


def test_a_given_tolerance_replaces_the_rule():
    assert permutation_test((X, Y), "mean", tolerance=100).pvalue == 1


@pytest.mark.parametrize(
    ("data", "statistic", "options", "message"),
    [
        ((X, Y), "median", {}, "must be one of mean, t"),
        ((X, Y), "correlation", {}, "takes mean, t, rank or a function"),
        ((X, Y), "mean", {"permutation_type": "shifts"}, "takes rank, correlation"),
        ((X, Y, Y), "mean", {}, "compares two"),
        ((X, Y[:1]), "t", {}, "two observations or more"),
        ((X, list("abc")), "mean", {}, "needs real numbers"),
        ((X, Y), "mean", {"clusters": [0, 1] * 6}, "observations 0 and 6 spans two samples"),
        (
            (X, Y),
            "mean",
            {"clusters": UNEVEN, "strata": [0, 0, 1] * 4},
            "observations 0 and 2 spans two strata",
        ),
        ((X, Y), "rank", {"clusters": X, "permutation_type": "pairings"}, "clusters can't be used"),
        ((range(20), range(20)), "mean", {"exact": True}, "there are 137846528820 rearrangements"),
        ((range(500), range(500)), mean, {"n_resamples": np.inf}, "about 2.7e299 rearrangements"),
        ((X, Y), "mean", {"tolerance": -1}, "tolerance is -1"),
        ((X, Y), "mean", {"adjust": "holm"}, "adjust is 'holm'"),
    ],
)
def test_what_cannot_be_tested_is_refused(data, statistic, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        permutation_test(data, statistic, **options)


@pytest.mark.parametrize(
    ("data", "name", "kind"),
    [
        (([0.1] * 9, [0.1] * 9), "t", "independent"),
        ((X / 10 + 37.1, (X + 371) / 10), "t", "samples"),
        ((X, [0.1] * 6), "correlation", "pairings"),
        ((X, [2] * 6), "rank", "shifts"),
        *(((X, [*Y[:5], np.nan]), name, kind) for kind, name, _ in EQUALS),
    ],
)
def test_no_variance_and_nan_give_nan_with_a_warning(data, name, kind):
    with pytest.warns(UserWarning, match="no variance|NaN"):
        result = permutation_test(data, name, permutation_type=kind)
    assert np.isnan([result.statistic, result.pvalue, *result.pvalue_interval()]).all()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_t_does_not_depend_on_the_unit(scale):
    x = np.array([1.0, 2, 3, 4, 9])
    y = np.array([2.0, 5, 7, 8, 11, 12])
    result = permutation_test((x * scale, y * scale), "t")
    assert result.statistic == pytest.approx(scipy.stats.ttest_ind(x, y, equal_var=False).statistic)
