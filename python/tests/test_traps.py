"""Natural calls of `permutation_test` give the right answer, or say why they may not.

A warning that a test doesn't expect is an error, so every other call here also shows that fine data is quiet.
"""

import itertools
import re
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from yates import Deals, Permutations, linear_test, permutation_test

POOLED = "no estimate of the effect"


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
    with pytest.warns(UserWarning, match=POOLED):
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
        with warnings.catch_warnings(action="ignore"):
            result = permutation_test(
                (values[:first], values[first:]),
                statistic,
                strata=strata,
                adjust="max",
                n_resamples=199,
                seed=seed,
            )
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


def test_max_t_of_columns_in_different_units_is_warned_of():
    x, y = np.random.default_rng(1).normal(size=(2, 12, 3))
    x[:, 0] += 3
    data = (x * [1, 100, 100], y * [1, 100, 100])
    with pytest.warns(UserWarning, match="max-T hides effects.*use linear_test"):
        permutation_test(data, "mean", adjust="max", seed=1)
    assert permutation_test(data, "t", adjust="max", seed=1).adjusted_pvalue[0] < 0.01


@pytest.mark.parametrize("statistic", ["mean", "t", "rank", mean, median])
def test_a_pooled_statistic_that_strata_reverse_is_warned_of(statistic):
    with pytest.warns(UserWarning, match=POOLED):
        permutation_test(([1, 11, 12, 13], [2, 3, 4, 14]), statistic, strata=list("abbbaaab"), seed=1)
    permutation_test(([1, 2, 11, 12], [3, 4, 13, 14]), statistic, strata=list("aabbaabb"), seed=1)


def test_the_cure_for_pooling_finds_the_effect_within_strata():
    random = np.random.default_rng(1)
    strata = np.repeat([0, 1, 0, 1], [5, 15, 15, 5])
    values = random.normal(0, 0.5, 40) + 10 * strata - 2 * (np.arange(40) < 20)
    with pytest.warns(UserWarning, match="use linear_test"):
        result = permutation_test((values[:20], values[20:]), "mean", strata=strata, seed=1)
    low, high = result.confidence_interval()
    assert -3 < low < -2 < high < -1 and result.statistic > 2
    assert linear_test(values, np.arange(40) < 20, strata=strata).estimate == pytest.approx(-2, abs=0.4)


@pytest.mark.parametrize("statistic", ["correlation", lambda x, y: np.corrcoef(x, y)[0, 1]])
def test_a_correlation_that_strata_reverse_is_warned_of(statistic):
    data = ([1, 2, 3, 4, 11, 12, 13, 14], [4, 3, 2, 1, 14, 13, 12, 11])
    with pytest.warns(UserWarning, match=POOLED):
        permutation_test(
            data, statistic, permutation_type="pairings", strata=list("aaaabbbb"), n_resamples=99
        )


@pytest.fixture
def frame():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"block": np.repeat(list("pqrs"), 6), "treated": [True, False] * 12})
    return frame.assign(y=random.normal(size=24) + np.repeat([0, 5, 10, 15], 6) + frame.treated)


def test_labels_in_the_frames_order_are_warned_of_and_lists_by_sample_are_right(frame):
    x = frame.y[frame.treated]
    y = frame.y[~frame.treated]

    def pvalue(data=(x, y), **labels):
        return permutation_test(data, "mean", seed=1, **labels).pvalue

    with pytest.warns(UserWarning) as caught:
        assert pvalue(strata=frame.block) == pvalue(strata=list(frame.block))
    assert "strata has the samples' pandas index in another order" in str(caught[0].message)
    by_sample = (frame.block[x.index], frame.block[y.index])
    right = pvalue(strata=list("pppqqqrrrsss") * 2)
    for labels in [by_sample, pd.concat(by_sample), [tuple(each) for each in by_sample], np.array(by_sample)]:
        assert pvalue(strata=labels) == right
    with pytest.warns(UserWarning, match="another order"):
        pvalue(strata=(by_sample[0][::-1], by_sample[1]))
    with pytest.warns(UserWarning, match="clusters has the samples' pandas index"):
        pvalue(clusters=pd.Series(range(24)) // 2)
    with pytest.warns(UserWarning, match="another order"):
        pvalue((x.to_frame().T, y.to_frame().T), axis=1, strata=pd.concat(by_sample[::-1]))
    with pytest.raises(ValueError, match=r"lists of \[11, 12\] labels"):
        pvalue(strata=(by_sample[0][1:], by_sample[1]))


def test_pairs_whose_indexes_differ_in_order_are_warned_of(frame):
    before = frame.y
    after = frame.y**2
    paired = {"statistic": "mean", "permutation_type": "samples", "seed": 1}
    with pytest.warns(UserWarning, match="paired by position"):
        permutation_test((before, after.sort_values()), **paired)
    with pytest.warns(UserWarning, match="clusters has the samples' pandas index"):
        permutation_test((before, after), clusters=frame.block[::-1], **paired)
    permutation_test((frame.y[frame.treated], frame.y[~frame.treated]), **paired)
    assert permutation_test((before, after), clusters=[frame.block] * 2, **paired).n_resamples == 16
    with pytest.raises(ValueError, match="members of a pair must share"):
        permutation_test((before, after), clusters=[list(frame.block), list(frame.block)[::-1]], **paired)


def test_two_tuples_for_two_pairs_are_still_labels():
    result = permutation_test(([1, 2], [3, 5]), "mean", permutation_type="samples", clusters=[(1, 2), (1, 3)])
    assert result.n_resamples == 4


def warns_of_spreads(data, statistic, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        permutation_test(data, statistic, n_resamples=9, seed=1, **options)
    return any(re.search("both in size.*use linear_test", str(warning.message)) for warning in caught)


@pytest.mark.parametrize(
    ("statistic", "columns", "options"),
    [("mean", (), {}), ("rank", (), {}), (mean, (), {}), ("t", (50,), {"adjust": "max"})],
)
def test_sizes_and_spreads_that_both_differ_are_warned_of(statistic, columns, options):
    def share(sizes, spread, shift=0, draw="normal"):
        random = np.random.default_rng(1)
        count = 0
        for _ in range(100):
            x, y = (getattr(random, draw)(size=(size, *columns)) for size in sizes)
            count += warns_of_spreads((spread * x + shift, y), statistic, **options)
        return count / 100

    assert share((20, 180), 3) >= 0.95
    assert share((100, 100), 3) == 0
    assert share((20, 180), 1, shift=3) <= 0.02 and share((20, 180), 1, draw="exponential") <= 0.03


def test_spreads_do_not_matter_to_t_to_rates_or_to_a_test_of_spreads():
    random = np.random.default_rng(1)
    data = (random.normal(0, 3, 20), random.normal(0, 1, 180))
    assert not warns_of_spreads(data, "t") and not warns_of_spreads(data, lambda x, y: x.var() / y.var())
    assert not warns_of_spreads((np.arange(100) < 8, np.arange(1900) < 19), "mean")


def f_ratio(*samples, axis):
    return scipy.stats.f_oneway(*samples, axis=axis).statistic


@pytest.mark.parametrize(
    ("data", "statistic"),
    [([range(1, 7)] * 3, f_ratio), ([[1, 5, 9, 2], [3, 4, 8]], lambda x, y, axis: abs(mean(x, y, axis)))],
)
def test_a_distance_between_samples_wants_one_side(data, statistic):
    with pytest.warns(UserWarning, match="pass alternative='greater', or for F use linear_test"):
        permutation_test(data, statistic, seed=1)
    assert permutation_test(data, statistic, alternative="greater", seed=1).pvalue > 0.7
    permutation_test(data, statistic, alternative="two-sided", seed=1)
    permutation_test(([1, 5, 9, 2], [3, 4, 8]), ratio, seed=1)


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
    with pytest.warns(UserWarning, match="convert the data to float64"):
        permutation_test(data, mean, permutation_type="samples", seed=1)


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
    with pytest.warns(UserWarning, match=r"beyond 2\^53"):
        permutation_test(huge, mean, n_resamples=9)


def test_ranks_tell_huge_neighbours_apart_beside_small_values():
    data = ([0, 2**60, 2**60 + 1], [2**60 + 2, 2**60 + 3, 2**60 + 4])
    assert permutation_test(data, "rank").pvalue == 2 / 20


def test_a_null_distribution_that_cannot_fit_is_refused_before_the_work():
    calls = []

    def counted(x, y, axis):
        calls.append(len(x))
        assert len(calls) < 99
        return mean(x, y, axis)

    data = np.random.default_rng(1).normal(size=(2, 20, 22_000))
    for statistic in (counted, "t"):
        with pytest.raises(MemoryError, match="needs 3.52e.05 GB.*keep_null=False"):
            permutation_test(data, statistic, n_resamples=2e9)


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
    with pytest.raises(TypeError, match=r"TtestResult.*return its \.statistic"):
        permutation_test((x, y), scipy.stats.ttest_ind)
    with pytest.warns(UserWarning, match=r"return its \.statistic"):
        permutation_test((x, y), lambda x, y: scipy.stats.ttest_ind(x, y), n_resamples=9)
    with pytest.raises(ValueError, match=r"\(57, 50\), \(57,\).*x\[:, None\]"):
        permutation_test((np.ones((57, 50)), y), "correlation", permutation_type="pairings")
    with pytest.warns(UserWarning, match=r"one observation.*x\[:, None\]"):
        permutation_test((np.outer(x, x), y), "mean")
