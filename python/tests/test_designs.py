"""Named statistics, exact tests, clusters, shifts, max-T and the intervals."""

import itertools
import math
import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.stats
from plain_linear import Case, reached, turned
from scipy.stats import rankdata

from yates import Permutations, linear_test, permutation_test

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
    """Of independent samples a name is studentised, so there only its statistic is the function's."""
    data = {"independent": (X, Y[:5]), "samples": (X, Y), "pairings": (X[:5], Y[:5])}[kind]
    options = {"permutation_type": kind, "alternative": alternative}
    expected = scipy.stats.permutation_test(data, function, n_resamples=np.inf, **options)
    named = permutation_test(data, name, **options)
    assert named.statistic == pytest.approx(expected.statistic, rel=1e-12)
    for result in [named] * (kind != "independent") + [
        permutation_test(data, function, exact=True, **options)
    ]:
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

    options = {"permutation_type": kind, "n_resamples": np.inf, "batch": 50, "alternative": "two-sided"}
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
        # A name goes within strata, which has tests of its own.
        for statistic in (function,) if "strata" in labels else (name, function):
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
        labels = [{}] if kind == "pairings" else [{}, {"clusters": np.arange(size) // 2}]
        if kind == "independent":
            y = y[2:]
            labels = [{"clusters": np.r_[np.arange(size) // 2, -1 - np.arange(size - 2) // 3]}]
        for options in labels:
            options |= {
                "permutation_type": kind,
                "n_resamples": 300,
                "exact": False,
                "seed": 1,
                "adjust": "max" if kind != "independent" else None,
            }
            named, own = (permutation_test((x, y), each, **options) for each in (name, function))
            assert np.allclose(named.null_distribution, own.null_distribution) and np.allclose(
                named.statistic, own.statistic
            )
            assert np.array_equal(named.pvalue, own.pvalue) and np.array_equal(
                named.adjusted_pvalue, own.adjusted_pvalue
            )


def two_samples(seed, kind, strata):
    """Values, the size of the first sample, and the strata."""
    random = np.random.default_rng(seed)
    first, strata = {
        "none": (6, None),
        "uneven": (9, np.repeat([0, 1, 2, 0, 1, 2], [2, 6, 1, 9, 3, 4])),
        "sets": (12, np.r_[np.arange(12), np.arange(24) % 12]),
    }[strata]
    values = random.normal(size=(25 if strata is None else len(strata), 4))
    values[:first] *= 2
    return (
        {"normal": values, "tied": np.round(values) / 10 + 3.1, "skewed": np.exp(values)}[kind],
        first,
        strata,
    )


@pytest.mark.parametrize("strata", ["none", "uneven", "sets"])
@pytest.mark.parametrize("kind", ["normal", "tied", "skewed"])
@pytest.mark.parametrize("alternative", SIDES)
def test_mean_and_t_are_the_linear_test_and_p_can_be_counted_from_their_null(strata, kind, alternative):
    table, first, strata = two_samples(1, kind, strata)
    options = {"strata": strata, "alternative": alternative, "n_resamples": 499, "seed": 3}
    for values in (table, table[:, 0]):
        case = Case(values, np.arange(len(values)) < first, strata=strata)
        linear = linear_test(case.y, case.x, **options)
        t = case.fits(499, 3).statistic()[1:].reshape(499, *values.shape[1:])
        for name, statistic in [("mean", linear.estimate), ("t", linear.statistic)]:
            result = permutation_test(np.split(values, [first]), name, **options)
            assert np.array_equal(np.ravel(result.pvalue), case.pvalues(499, 3, alternative=alternative))
            assert result.statistic == pytest.approx(statistic)
            assert np.allclose(result.null_distribution, t * statistic / linear.statistic)
            if alternative != "two-sided":
                extreme = turned(result.null_distribution, alternative) >= turned(
                    result.statistic, alternative
                )
                assert np.array_equal((extreme.sum(axis=0) + 1) / 500, result.pvalue)
        interval = permutation_test(np.split(values, [first]), "mean", **options).confidence_interval()
        assert np.allclose(interval, linear.confidence_interval())


def every_split(size, first):
    return np.array(
        [[*own, *sorted(set(range(size)) - set(own))] for own in itertools.combinations(range(size), first)]
    )


@pytest.mark.parametrize("x", [X[:4], X[:4] ** 3, np.array([5, 5, 0, 5])])
def test_an_exact_mean_is_a_refit_of_every_split(x):
    values = np.r_[x, Y if x[2] else [0, 0, 5, 0, 0, 0]]
    tails = Case(values, np.arange(10) < 4).tails(None, None, rows=every_split(10, 4))[0]
    result = permutation_test((values[:4], values[4:]), "mean")
    assert result.exact and result.pvalue == pytest.approx(min(len(tails) * tails.mean(axis=1).min(), 1))


def brunner_munzel(x, y):
    """scipy's statistic has the second sample's sign, and is NaN for samples that don't overlap."""
    with np.errstate(all="ignore"):
        t = -scipy.stats.brunnermunzel(x, y, distribution="normal", axis=-1).statistic
        return np.where(np.isnan(t), np.inf * mann_whitney(x, y, -1), t)


@pytest.mark.parametrize("kind", ["normal", "tied"])
@pytest.mark.parametrize("alternative", SIDES)
def test_rank_is_studentised_as_by_brunner_and_munzel(kind, alternative):
    table, first, _ = two_samples(2, kind, "none")
    rows = np.r_[[np.arange(25)], Permutations(25, 4)[:999]]
    t = brunner_munzel(*np.split(np.moveaxis(table[rows], 1, -1), [first], axis=-1))
    result = permutation_test(
        np.split(table, [first]), "rank", alternative=alternative, n_resamples=999, seed=4
    )
    assert np.array_equal(result.statistic, mann_whitney(table[:first].T, table[first:].T, -1))
    assert np.allclose(result.null_distribution, t[1:] * result.statistic / t[0])
    assert np.array_equal(result.pvalue, (reached(turned(t, alternative)).sum(axis=0) + 1) / 1000)


def test_the_rank_of_two_values_goes_by_tails_as_their_mean_does():
    events = (np.arange(100) < 8, np.arange(1900) < 19)
    assert (
        permutation_test(events, "rank", seed=1).pvalue
        == permutation_test(events, "mean", seed=1).pvalue
        < 0.001
    )


@pytest.mark.parametrize("strata", ["uneven", "sets"])
@pytest.mark.parametrize("kind", ["normal", "tied"])
def test_rank_adds_up_its_strata(strata, kind):
    table, first, labels = two_samples(3, kind, strata)

    def parts(values):
        total = np.zeros(2)
        for label in set(labels):
            x, y = values[:first][labels[:first] == label], values[first:][labels[first:] == label]
            wins = (x[:, None] > y) + (x[:, None] == y) / 2
            u = wins.sum() - wins.size / 2
            if len(x) > 1:
                variance = len(x) * wins.sum(axis=1).var(ddof=1) + len(y) * wins.sum(axis=0).var(ddof=1)
            else:
                variance = u**2 if strata == "sets" else rankdata(np.r_[x, y]).var()
            weight = (len(values) + 1) / (len(x) + len(y) + 1)
            total += weight * u, weight**2 * variance
        return total

    values = table[:, 0]
    u, variance = np.transpose(
        [parts(each) for each in (values, *values[Permutations(len(values), 5, strata=labels)[:99]])]
    )
    result = permutation_test(np.split(values, [first]), "rank", strata=labels, n_resamples=99, seed=5)
    assert result.statistic == pytest.approx(u[0])
    assert np.allclose(result.null_distribution, (u * np.sqrt(variance[0] / variance))[1:])


@pytest.mark.parametrize(("name", "function"), [("mean", mean), ("rank", mann_whitney)])
@pytest.mark.parametrize("data", [([0.7] * 3, [0.1] * 5), ([4], Y), ([2.5] * 3, [2.5] * 4)])
def test_without_a_standard_error_the_null_distribution_is_the_plain_one(name, function, data):
    named, own = (
        permutation_test(data, each, exact=True, alternative="two-sided") for each in (name, function)
    )
    assert np.allclose(named.null_distribution, own.null_distribution) and named.pvalue == own.pvalue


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
        try:
            result = permutation_test((x, y), "t", n_resamples=199, adjust="max", seed=seed)
        except ValueError:  # By chance, the spreads differ.
            continue
        assert (result.adjusted_pvalue >= result.pvalue).all() and result.adjusted_pvalue[0] <= 0.05
        errors.append([each[1:].min() <= 0.05 for each in (result.adjusted_pvalue, result.pvalue)])
    adjusted, plain = np.mean(errors, axis=0)
    assert len(errors) > 0.95 * SIMULATIONS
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
    [
        {},
        {"exact": False, "n_resamples": 999},
        {"clusters": UNEVEN},
        {"clusters": UNEVEN, "strata": UNEVEN % 2},
        {"permutation_type": "samples"},
        {"permutation_type": "samples", "clusters": [0, 1, 0, 2, 3, 4]},
    ],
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
    by_size = permutation_test((X, Y), "mean", exact=False, seed=1)
    expected = scipy.stats.binomtest(round(by_size.pvalue * 10_000) - 1, 9999).proportion_ci(0.99)
    assert by_size.pvalue_interval() == pytest.approx((expected.low, expected.high))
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
    with pytest.warns(UserWarning, match="of the data is NaN"):
        result = permutation_test(data, name, permutation_type=kind)
    assert np.isnan([result.statistic, result.pvalue, *result.pvalue_interval()]).all()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_t_does_not_depend_on_the_unit(scale):
    x = np.array([1.0, 2, 3, 4, 9])
    y = np.array([2.0, 5, 7, 8, 11, 12])
    result = permutation_test((x * scale, y * scale), "t")
    assert result.statistic == pytest.approx(scipy.stats.ttest_ind(x, y, equal_var=False).statistic)
