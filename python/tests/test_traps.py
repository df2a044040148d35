"""Natural calls of `permutation_test` give the right answer, or are refused."""

import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.stats

from yates import Deals, Permutations, permutation_test
from yates._stats.arrays import widened


def mean(x, y, axis):
    return x.mean(axis) - y.mean(axis)


def welch(x, y, axis):
    errors = [sample.var(axis, ddof=1) / sample.shape[axis] for sample in (x, y)]
    return mean(x, y, axis) / np.sqrt(sum(errors))


def median(x, y, axis):
    return np.median(x, axis) - np.median(y, axis)


def ratio(x, y, axis):
    return x.mean(axis) / y.mean(axis)


def first_total(x, y, axis):
    return x.sum(axis)


UNEVEN = ([20, 21, 22, 23, 24, 25, 1, 2], [26, 27, 3, 4, 5, 6, 7, 8])


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"exact": False, "alternative": "less"}])
@pytest.mark.parametrize("statistic", ["mean", "t", "rank", welch])
def test_max_t_of_one_column_with_uneven_strata_is_about_its_p_value(statistic, options):
    options = {"alternative": "two-sided"} | options
    result = permutation_test(
        UNEVEN, statistic, strata=list("aaaaaabbaabbbbbb"), adjust="max", seed=1, **options
    )
    assert result.pvalue <= result.adjusted_pvalue <= 1.5 * result.pvalue < 0.006


def max_t_in_two_strata(statistic, counts, is_centred):
    """The family-wise error, and the share of the 5 true effects among 30 columns that is found."""
    strata = np.repeat([0, 1, 0, 1], counts)
    first = sum(counts[:2])
    random = np.random.default_rng(1)
    errors = []
    found = []
    for seed in range(200):
        values = random.normal(size=(len(strata), 30)) + np.outer(strata, random.uniform(-10, 10, 30))
        values[:first, :5] += 1.3
        for stratum in (0, 1) if is_centred else ():
            values[strata == stratum] -= values[strata == stratum].mean(axis=0)
        data = (values[:first], values[first:])
        result = permutation_test(data, statistic, strata=strata, adjust="max", n_resamples=199, seed=seed)
        errors.append([pvalues[5:].min() <= 0.05 for pvalues in (result.adjusted_pvalue, result.pvalue)])
        found.append(np.mean(result.adjusted_pvalue[:5] <= 0.05))
    return *np.mean(errors, axis=0), np.mean(found)


@pytest.mark.parametrize("counts", [(15, 5, 5, 15), (12, 4, 8, 16)])
@pytest.mark.parametrize("statistic", ["mean", "t", "rank", welch])
def test_max_t_with_uneven_strata_holds_its_error_and_its_power(statistic, counts):
    error, error_unadjusted, found = max_t_in_two_strata(statistic, counts, is_centred=False)
    *_, found_if_centred = max_t_in_two_strata(statistic, counts, is_centred=True)
    print(f"error {error:.3f}; found {found:.3f}, and {found_if_centred:.3f} in centred data")
    assert error <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 200) < 0.3 < error_unadjusted
    assert found > 0.85 * found_if_centred > 0.25


@pytest.mark.parametrize(("statistic", "alternative"), [(ratio, "two-sided"), (first_total, "less")])
def test_max_t_centres_a_function_whose_null_lies_elsewhere(statistic, alternative):
    x, y = np.random.default_rng(1).normal(size=(2, 12, 9)) + np.linspace(90, 10, 9)
    x[:, 0] -= 3
    result = permutation_test((x, y), statistic, adjust="max", alternative=alternative, seed=1)
    assert np.flatnonzero(result.adjusted_pvalue <= 0.01).tolist() == [0]


@pytest.mark.parametrize("design", [{}, {"permutation_type": "samples"}, {"clusters": np.arange(24) // 2}])
@pytest.mark.parametrize("statistic", ["mean", mean])
def test_a_wide_column_hides_no_effect_from_max_t(statistic, design):
    x, y = np.random.default_rng(1).normal(size=(2, 12, 3))
    x[:, 0] += 3
    result = permutation_test(
        (x * [1, 1000, 1000], y * [1, 1000, 1000]), statistic, adjust="max", seed=1, **design
    )
    assert result.adjusted_pvalue[0] < 0.01


@pytest.mark.parametrize("clusters", [None, np.arange(90) // 5, np.repeat(np.arange(36), [2, 3] * 18)])
def test_an_effect_is_estimated_within_strata(clusters):
    strata = np.repeat([0, 1, 0, 1], [40, 5, 5, 40])
    values = np.random.default_rng(1).normal(0, 0.5, 90) + 10 * strata + (np.arange(90) < 45)
    data, options = (values[:45], values[45:]), {"strata": strata, "clusters": clusters, "seed": 1}
    result = permutation_test(data, "mean", **options)
    low, high = result.confidence_interval(0.9)
    assert result.statistic == pytest.approx(
        np.linalg.lstsq(np.c_[np.arange(90) < 45, np.eye(2)[strata]], values)[0][0]
    )
    assert 0 < low < result.statistic < high < 2 and mean(*data, 0) < -6
    assert all(permutation_test(data, name, **options).statistic > 0 for name in ("t", "rank"))


@pytest.mark.parametrize(
    ("name", "function"), [("correlation", scipy.stats.pearsonr), ("rank", scipy.stats.spearmanr)]
)
def test_a_correlation_is_that_within_strata_and_has_the_pooled_ones_p_value(name, function):
    data = ([1, 2, 3, 4, 11, 12, 13, 14], [4, 3, 1, 2, 14, 13, 11, 12])
    options = {
        "permutation_type": "pairings",
        "strata": list("aaaabbbb"),
        "alternative": "less",
        "exact": True,
    }
    result, pooled = (permutation_test(data, each, **options) for each in (name, lambda x, y: function(x, y)))
    assert result.statistic == pytest.approx(-0.8) and pooled.statistic > 0.5
    assert result.pvalue == pooled.pvalue


@pytest.fixture
def frame():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"block": np.repeat(list("pqrs"), 6), "treated": [True, False] * 12})
    return frame.assign(y=random.normal(size=24) + np.repeat([0, 5, 10, 15], 6) + frame.treated)


def test_labels_in_the_frames_order_are_refused_and_lists_by_sample_are_right(frame):
    x = frame.y[frame.treated]
    y = frame.y[~frame.treated]

    def pvalue(data=(x, y), **labels):
        return permutation_test(data, "mean", seed=1, **labels).pvalue

    with pytest.raises(ValueError, match="strata has another pandas index than the samples"):
        pvalue(strata=frame.block)
    by_sample = (frame.block[x.index], frame.block[y.index])
    right = pvalue(strata=list("pppqqqrrrsss") * 2)
    for labels in [by_sample, pd.concat(by_sample), [tuple(each) for each in by_sample], np.array(by_sample)]:
        assert pvalue(strata=labels) == right
    # Samples that each count their rows from 0 say nothing of the labels' order.
    assert (
        pvalue([each.reset_index(drop=True) for each in (x, y)], strata=pd.Series(list("pppqqqrrrsss") * 2))
        == right
    )
    with pytest.raises(ValueError, match="another pandas index"):
        pvalue(strata=(by_sample[0][::-1], by_sample[1]))
    with pytest.raises(ValueError, match="clusters has another pandas index"):
        pvalue(clusters=pd.Series(range(24)) // 2)
    with pytest.raises(ValueError, match="another pandas index"):
        pvalue((x.to_frame().T, y.to_frame().T), axis=1, strata=pd.concat(by_sample[::-1]))
    with pytest.raises(ValueError, match=r"lists of \[11, 12\] labels"):
        pvalue(strata=(by_sample[0][1:], by_sample[1]))


def test_pairs_whose_indexes_conflict_are_refused(frame):
    before = frame.y
    after = frame.y**2
    paired = {"statistic": "mean", "permutation_type": "samples", "seed": 1}
    for data in [(before, after.sort_values()), (before.drop(3), after.drop(20))]:
        with pytest.raises(ValueError, match="pairs go by position"):
            permutation_test(data, **paired)
    with pytest.raises(ValueError, match="clusters has another pandas index"):
        permutation_test((before, after), clusters=frame.block[::-1], **paired)
    permutation_test((frame.y[frame.treated], frame.y[~frame.treated]), **paired)
    assert permutation_test((before, after), clusters=[frame.block] * 2, **paired).n_resamples == 16
    with pytest.raises(ValueError, match="members of a pair must share"):
        permutation_test((before, after), clusters=[list(frame.block), list(frame.block)[::-1]], **paired)


def test_two_tuples_for_two_pairs_are_still_labels():
    result = permutation_test(([1, 2], [3, 5]), "mean", permutation_type="samples", clusters=[(1, 2), (1, 3)])
    assert result.n_resamples == 4


@pytest.mark.parametrize("argument", ["strata", "clusters"])
def test_labels_that_look_alike_are_refused_unless_they_are_categorical(argument):
    labels = ["site", "Site "] * 4 if argument == "strata" else ["site"] * 2 + ["Site "] * 2 + list("aabb")

    def count(labels):
        return permutation_test(([1, 2, 3, 4], [5, 6, 7, 9]), "mean", **{argument: labels}).n_resamples

    with pytest.raises(ValueError, match="'site' and 'Site ' differ only"):
        count(labels)
    halves = pd.Categorical(labels[:4]), pl.Series(labels[4:], dtype=pl.Categorical)
    assert (
        count(pa.array(labels).dictionary_encode())
        == count(halves)
        == {"strata": 36, "clusters": 6}[argument]
    )


@pytest.mark.parametrize(
    ("kind", "strata"), [("independent", "aabbccdd"), ("independent", "abcdefgh"), ("pairings", "abcd")]
)
def test_strata_in_which_nothing_can_move_are_refused(kind, strata):
    with pytest.raises(ValueError, match="nothing can move"):
        permutation_test(([1, 2, 3, 4], [5, 6, 7, 9]), "rank", permutation_type=kind, strata=list(strata))


@pytest.mark.parametrize("convert", [pd.DataFrame.convert_dtypes, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("statistic", ["mean", mean])
def test_frames_of_any_library_and_dtypes_give_what_arrays_give(convert, statistic):
    random = np.random.default_rng(1)
    d = pd.DataFrame(
        {"n": random.integers(0, 9, 20), "x": random.normal(size=20), "is": random.random(20) < 0.5}
    )
    for table in (d, d[["n"]], d[["x"]]):
        found, expected = (
            permutation_test((each(table[:9]), each(table[9:].reset_index(drop=True))), statistic, seed=1)
            for each in (convert, lambda table: table.to_numpy(float))
        )
        assert np.array_equal(found.pvalue, expected.pvalue) and found.statistic == pytest.approx(
            expected.statistic
        )


def test_a_series_beside_a_table_is_refused_unless_it_can_only_be_a_row():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(12, 3)))
    for data in [(table[[0]], table[1][:10]), (table, table[1]), (table[:3], table.iloc[3])]:
        with pytest.raises(
            ValueError, match=r"x\[:, None\] for one column, or as x\[None\] for one observation"
        ):
            permutation_test(data, "mean")
    assert permutation_test((table, table.iloc[3]), "mean").n_resamples == 13


def f_ratio(*samples, axis):
    return scipy.stats.f_oneway(*samples, axis=axis).statistic


@pytest.mark.parametrize(
    ("data", "statistic"),
    [([range(1, 7)] * 3, f_ratio), ([[1, 5, 9, 2], [3, 4, 8]], lambda x, y, axis: abs(mean(x, y, axis)))],
)
def test_a_distance_between_samples_needs_an_alternative(data, statistic):
    with pytest.raises(ValueError, match="pass alternative='greater' if it is, or 'two-sided'"):
        permutation_test(data, statistic, seed=1)
    assert permutation_test(data, statistic, alternative="greater", seed=1).pvalue > 0.7
    permutation_test(data, statistic, alternative="two-sided", seed=1)


def test_whether_a_function_has_two_sides_does_not_depend_on_the_resamples():
    x, y = np.random.default_rng(1).normal(size=(2, 20))
    for seed in range(20):
        with pytest.raises(ValueError, match="never negative"):
            permutation_test(
                (x, y), lambda x, y: np.corrcoef(x, y)[0, 1] ** 2, permutation_type="pairings", seed=seed
            )
        assert permutation_test((x + 9, y), mean, n_resamples=1, seed=seed).pvalue == 1


@pytest.mark.parametrize(
    "container", [np.float32, np.float16, lambda values: pl.Series(values, dtype=pl.Float32)]
)
@pytest.mark.parametrize("statistic", [mean, "mean"])
def test_narrow_floats_tie_as_their_decimals_do(container, statistic):
    tenths = np.array([134, 133, 135, 134, 132, 133, 133, 133, 130, 133]) + (
        0 if container is np.float16 else 10_000
    )
    data = [container(each) for each in np.split(tenths / 10, 2)]
    sums = tenths[list(itertools.combinations(range(10), 5))].sum(axis=1)
    expected = 2 * np.mean(sums >= tenths[:5].sum())
    assert permutation_test(data, statistic, exact=True).pvalue == pytest.approx(expected) == 70 / 252


@pytest.mark.parametrize("statistic", ["mean", "t"])
def test_differences_that_were_taken_before_the_call_keep_their_ties(statistic):
    for seed in range(10):
        before, after = np.random.default_rng(seed).integers(10_130, 10_136, (2, 12))
        exact, rounded = after - before, after / 10 - before / 10
        for sizes, kind in [([], "samples"), ([5], "independent")]:
            results = [
                permutation_test(np.split(each, sizes), statistic, permutation_type=kind, alternative="less")
                for each in (exact, rounded)
            ]
            assert results[0].pvalue == results[1].pvalue


def test_a_function_gets_a_series_of_times_as_numpys_times():
    x, y = np.array([[5, 9, 14, 20], [1, 2, 7, 8]]) * 12
    times = [pd.Series(pd.to_timedelta(each, "h")) for each in (x, y)]
    assert (
        permutation_test(times, mean, exact=True).pvalue == permutation_test((x, y), mean, exact=True).pvalue
    )


def test_the_engines_decimals_are_numpys():
    floats = np.random.default_rng(1).integers(0, 2**32, (300, 100), np.uint32).view(np.float32).T
    ours, theirs = widened(floats), floats.astype(str).astype(float)
    # Midway between two decimals, either may be taken.
    is_midway = np.isclose(ours / 2 + theirs / 2, floats, rtol=1e-15, atol=0, equal_nan=True)
    assert np.all((ours == theirs) | is_midway) and np.mean(ours == theirs) > 0.99


@pytest.mark.parametrize(
    ("data", "kind", "statistic", "rearrangements"),
    [
        (([0] * 4, [1] * 4), "independent", -np.inf, 70),
        (([0.7] * 2, [0.1] * 97), "independent", np.inf, 99 * 98 // 2),
        ((np.arange(6) / 10 + 37.1, np.arange(6) / 10), "samples", np.inf, 64),
        ((np.float32([1.1, 2.2, 900.3]), np.float32([1.2, 2.3, 900.4])), "samples", -np.inf, 8),
    ],
)
def test_constant_samples_that_differ_give_an_infinite_t(data, kind, statistic, rearrangements):
    result = permutation_test(data, "t", permutation_type=kind)
    assert (result.statistic, result.pvalue) == (statistic, pytest.approx(2 / rearrangements))


def test_an_infinite_t_takes_part_in_max_t():
    x = np.c_[[0] * 4, [1, 5, 2, 7]]
    y = np.c_[[1] * 4, [3, 6, 4, 0]]
    assert permutation_test((x, y), "t", adjust="max").adjusted_pvalue[0] == pytest.approx(2 / 70)


def share_of_sign_flips(scores):
    """The two-sided p-value of their sum, in exact arithmetic."""
    sums = [np.dot(signs, scores) for signs in itertools.product([1, -1], repeat=len(scores))]
    return 2 * Fraction(sum(total >= sum(scores) for total in sums), len(sums))


def test_a_large_pair_in_float32_leaves_the_small_ones_their_order():
    tenths = [-1, -2, -3, *range(4, 13)]
    data = (np.float32([*np.divide(tenths, 10), 2e6]), np.float32([0] * 12 + [1e6]))
    for name, scores in [("rank", [*tenths, 13]), ("mean", [*tenths, 10**7])]:
        result = permutation_test(data, name, permutation_type="samples")
        assert result.pvalue == share_of_sign_flips(scores) == pytest.approx(0.0034, abs=1e-4)
    assert permutation_test(data, mean, permutation_type="samples", exact=True).pvalue == result.pvalue


@pytest.mark.parametrize(("offset", "dtype"), [(2**60, "u8"), (2**64 - 99, "u8"), (-(2**60), "i8")])
def test_huge_integers_keep_their_differences(offset, dtype):
    x = np.array([0, 1, 2, 3, 4, 5])
    y = np.array([10, 12, 11, 15, 14, 19])
    huge = [sample.astype(dtype) + np.array(offset, dtype) for sample in (x, y)]
    assert permutation_test(huge, "mean").pvalue == pytest.approx(2 / 924)
    for kind, names in [
        ("independent", "t rank"),
        ("samples", "mean t rank"),
        ("pairings", "correlation rank"),
    ]:
        for name in names.split():
            found, expected = (permutation_test(data, name, permutation_type=kind) for data in (huge, (x, y)))
            assert (found.statistic, found.pvalue) == pytest.approx((expected.statistic, expected.pvalue))
    with pytest.raises(ValueError, match=r"beyond 2\^53"):
        permutation_test(huge, mean, n_resamples=9)


def test_ranks_tell_huge_neighbours_apart_beside_small_values():
    data = ([0, 2**60, 2**60 + 1], [2**60 + 2, 2**60 + 3, 2**60 + 4])
    assert permutation_test(data, "rank").pvalue == 2 / 20


def test_a_null_distribution_that_cannot_fit_is_refused_before_the_work():
    calls = []

    def counted(x, y, axis):
        calls.append(len(x))
        assert len(calls) < 299
        return mean(x, y, axis)

    data = np.random.default_rng(1).normal(size=(2, 20, 22_000))
    for statistic in (counted, "t"):
        with pytest.raises(MemoryError, match="needs 3.52e.05 GB.*keep_null=False"):
            permutation_test(data, statistic, n_resamples=2e9)


def test_a_null_distribution_has_to_fit_the_container(monkeypatch):
    monkeypatch.setattr("yates._native.memory_limit", lambda: 10**6)
    with pytest.raises(MemoryError, match="needs 0.0016 GB"):
        permutation_test((range(20), range(20)), "mean", n_resamples=200_000)


def test_a_function_that_rounding_may_decide_needs_a_tolerance():
    x, y = np.random.default_rng(1).normal(size=(2, 3000))

    def far_off(x, y, axis):
        return 1e12 + mean(x, y, axis)

    with pytest.raises(ValueError, match="rounding may decide the p-value"):
        permutation_test((x, y), far_off, alternative="less")
    results = [
        permutation_test((x, y), each, alternative="less", n_resamples=99, seed=1, tolerance=0)
        for each in (far_off, mean)
    ]
    assert results[0].pvalue == results[1].pvalue


@pytest.mark.parametrize("statistic", [scipy.stats.ttest_ind, lambda x, y: scipy.stats.ttest_ind(x, y)])
def test_of_scipys_result_the_statistic_is_tested(statistic):
    data = np.random.default_rng(1).normal(size=(2, 8))
    found, expected = (permutation_test(data, each, n_resamples=99, seed=1) for each in (statistic, welch))
    assert (found.statistic, found.pvalue) == pytest.approx((expected.statistic, expected.pvalue))


def test_a_named_null_distribution_is_the_same_to_the_last_bit_for_any_batch():
    data = np.random.default_rng(1).normal(size=(2, 57, 301))
    nulls = [
        permutation_test(data, "t", n_resamples=999, seed=1, batch=batch).null_distribution
        for batch in (None, 1, 7, 500)
    ]
    assert all(np.array_equal(null, nulls[0]) for null in nulls)


def test_errors_name_the_cure():
    x, y = np.random.default_rng(1).normal(size=(2, 57))
    for call in (lambda **named: permutation_test((x, y), "mean", **named), Permutations, Deals):
        for name in ("rng", "random_state"):
            with pytest.raises(TypeError, match=f"no argument {name}: use seed"):
                call(**{name: 1})
    with pytest.raises(ValueError, match=r"\(57, 50\), \(57,\).*x\[:, None\]"):
        permutation_test((np.ones((57, 50)), y), "correlation", permutation_type="pairings")
