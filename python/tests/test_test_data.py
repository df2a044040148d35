"""A statistic gets the user's own values, and rounding decides no p-value."""

import numpy as np
import pytest

from yates import permutation_test


def mean(x, y, axis):
    return x.mean(axis) - y.mean(axis)


def total(x, y, axis):
    return x.sum(axis) - y.sum(axis)


def pvalue(data, statistic=mean, **options):
    return permutation_test(data, statistic, seed=1, **options).pvalue


def test_decimals_tie_as_whole_numbers_do():
    tenths = np.array([[373, 372, 371, 370, 368], [369, 369, 369, 367, 365]])
    assert pvalue(tenths / 10) == pvalue(tenths, total) == pytest.approx(14 / 252, abs=0.01)
    assert pvalue(([0.1, 0.2, 0.3], [0.3, 0.2, 0.1]), alternative="greater") == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("kind", ["independent", "samples"])
@pytest.mark.parametrize("scale", [10, 100])
@pytest.mark.parametrize("centre", [7, 37, 1013])
def test_200_sets_of_decimals_give_the_p_values_of_integer_arithmetic(centre, scale, kind):
    for seed in range(200):
        random = np.random.default_rng(seed)
        sizes = random.integers(3, 13, 2) if kind == "independent" else [random.integers(3, 13)] * 2
        x, y = (centre * scale + random.integers(-6, 7, size) for size in sizes)
        options = {"permutation_type": kind, "n_resamples": 299}
        options["alternative"] = ["two-sided", "less", "greater"][seed % 3]
        exact = pvalue((x, y), lambda x, y, axis: x.sum(axis), **options)
        assert pvalue((x / scale, y / scale), **options) == pvalue((x, y), **options) == exact, seed


def first_total(x, y, axis):
    return x.sum(axis)


def products(x, y, axis):
    return (x * y).sum(axis)


LONG_SAMPLES = {
    "conversions": lambda random: random.random(20_000) < 0.1,
    "sorted conversions": lambda random: np.sort(random.random(20_000) < 0.1),
    "rare events": lambda random: random.random(100_000) < 2e-4,
    "tenths": lambda random: random.integers(368, 374, 20_000),
}


@pytest.mark.parametrize("draw", LONG_SAMPLES.values(), ids=LONG_SAMPLES)
@pytest.mark.parametrize(
    ("kind", "statistics", "whole"),
    [
        ("independent", ["mean", "t", mean], first_total),
        ("samples", ["mean", "t", mean], first_total),
        ("pairings", ["correlation"], products),
    ],
)
def test_long_samples_tie_as_whole_numbers_do(draw, kind, statistics, whole):
    for seed, side in enumerate(["less", "greater"] * 2):
        random = np.random.default_rng(seed // 2)
        x = draw(random)
        y = draw(random)
        options = {"permutation_type": kind, "n_resamples": 299, "alternative": side}
        exact = pvalue((x, y), whole, **options)
        assert [pvalue((x / 10, y / 10), each, **options) for each in statistics] == [exact] * len(statistics)


def test_a_function_whose_resamples_may_differ_by_rounding_alone_is_refused():
    def covariance(x, y, axis):
        return ((x - 2e-4) * (y - 2e-4)).cumsum(axis)[..., -1]

    # Two rare events that never coincide.
    data = np.random.default_rng(1).random((2, 100_000)) < 2e-4
    options = {"permutation_type": "pairings", "n_resamples": 20, "alternative": "greater"}
    with pytest.raises(ValueError, match="rounding may decide"):
        pvalue(data, covariance, **options)
    assert pvalue(data, covariance, tolerance=1e-9, **options) == pvalue(data, "correlation", **options) == 1


@pytest.mark.parametrize(("length", "dtype"), [(1000, "f8"), (5000, "f8"), (50_000, "f4")])
def test_a_columns_p_value_does_not_depend_on_how_many_stand_beside_it(length, dtype):
    data = (np.sort(np.random.default_rng(1).integers(368, 374, (2, length, 16)), axis=1) / 10).astype(dtype)
    options = {"n_resamples": 99 if length > 5000 else 999, "alternative": "less"}
    assert np.array_equal(pvalue(data, **options)[:8], pvalue(data[..., :8], **options))


@pytest.mark.parametrize("statistic", ["mean", mean])
def test_an_outlier_does_not_widen_the_ties_of_long_samples(statistic):
    x, y = np.random.default_rng(1).integers(0, 9, (2, 20_000))
    x[0] = 10**10
    options = {"n_resamples": 999, "alternative": "greater"}
    assert pvalue((x, y), statistic, **options) == pvalue((x, y), first_total, **options)


def test_an_outlier_does_not_widen_ties_even_in_the_next_column():
    x = np.array([1e10, 10, 11, 12, 13, 14])
    y = np.arange(6.0)
    alone = pvalue((x, y), alternative="greater")
    assert alone == pytest.approx(1 / 924, abs=0.001)
    assert pvalue((np.c_[x, 1013 + y / 1e6], np.c_[y, 1013 + y / 1e6]), alternative="greater")[0] == alone


@pytest.mark.parametrize(
    ("values", "dtype"), [([3, 5, 2, 7, 4, 6, 1, 8], "u1"), ([1] * 8, bool), ([-128, 5, 127, 9, 3], "i1")]
)
def test_signs_flip_without_wrapping(values, dtype):
    options = {"permutation_type": "samples", "alternative": "greater"}
    found = pvalue((np.array(values, dtype),), np.mean, **options)
    assert found == pvalue((np.array(values, float),), np.mean, **options)
    assert min(values) < 0 or found == pytest.approx(1 / 256, abs=0.002)


@pytest.mark.parametrize(
    ("groups", "chosen"), [(np.arange(6) > 2, lambda g: g), (list("cccttt"), lambda g: g == "t")]
)
def test_pairings_keep_each_samples_type(groups, chosen):
    def gap(g, z):
        return z[chosen(g)].mean() - z[~chosen(g)].mean()

    result = permutation_test((groups, [1, 2, 3, 7, 8, 9]), gap, permutation_type="pairings", seed=1)
    assert result.statistic == 6 and result.pvalue == pytest.approx(0.1, abs=0.015)


MASKED = np.ma.array([1, 2, 3, 99], mask=[0, 0, 0, 1])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((MASKED, [7, 8, 9, 10]), {}, r"data\[0\] has masked values"),
        (([7, 8, 9, 10], list(MASKED)), {}, r"data\[1\] has masked values"),
        (([1, 2], ["a", "b"]), {}, "no one dtype holds all their values"),
        (([2**53 + 1, 2], [0.5, 1]), {}, "no one dtype holds all their values"),
        ((np.array([2**63], "u8"),), {"permutation_type": "samples"}, "both signs"),
        (([1j, 2], [3, 4]), {}, "must give real numbers"),
    ],
)
def test_data_that_would_be_changed_is_refused(data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pvalue(data, **options)


@pytest.mark.parametrize("undefined", [np.nan, np.ma.masked])
def test_a_statistic_that_is_sometimes_undefined_has_no_p_value(undefined):
    with pytest.warns(UserWarning, match="NaN for") as warnings:
        result = permutation_test(
            ([1, 2], [3, 4]), lambda x, y: undefined if 4 in x else x.sum() - 4, n_resamples=500
        )
    assert np.isnan(result.pvalue) and warnings[0].filename == __file__
    assert f"for {np.isnan(result.null_distribution).sum()} of 500" in str(warnings[0].message)


def test_one_stratum_in_which_samples_can_change_is_enough():
    assert pvalue(([1, 2, 3, 4], [7, 8, 9, 10]), "mean", strata=list("aabbbbdd")) == pytest.approx(2 / 6)


def test_floats_and_capitals_are_taken():
    data = ([1, 2, 3, 4], [3, 8, 9, 10])
    loose = pvalue(data, n_resamples=1e5, batch=1e2, alternative="Less", permutation_type="Independent")
    assert loose == pvalue(data, n_resamples=100_000, alternative="less")
