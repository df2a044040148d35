"""`linear_test` against a plain refit, statsmodels and scipy."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.api as sm
from plain_linear import Case

import yates
from yates._linear._formulas import Formula, RobustT

# The designs here are small and uneven on purpose. test_linear_coverage.py is about these warnings.
pytestmark = pytest.mark.filterwarnings("ignore:y (is skewed|varies|.*doesn't vary)")

SIDES = ("two-sided", "less", "greater")


def cases(seed, columns, is_discrete):
    """Discrete data has one decimal, so that its many ties are rounded apart."""
    random = np.random.default_rng(seed)

    def numbers(*shape):
        return random.integers(0, 3, shape) / 10 + 3.1 if is_discrete else random.normal(size=shape)

    def y(rows):
        return numbers(rows) if columns is None else numbers(rows, columns)

    def groups(*sizes):
        return random.permutation(np.repeat(list("abcd")[: len(sizes)], sizes))

    mixed = pd.DataFrame({"age": numbers(16), "sex": groups(9, 7), "lone": np.arange(16) == 3})
    return {
        "two groups": Case(y(9), groups(3, 6)),
        "two and two": Case(y(4), groups(2, 2)),
        "slope": Case(y(8), np.arange(8) // 2 / 10 + 2020),
        "covariates": Case(y(16), groups(7, 9), mixed),
        "a covariate's groups": Case(y(8), np.arange(8) % 2 == 0, list("uuuuvvvv")),
        "pairs": Case(y(12), np.tile([False, True], 6), strata=np.arange(12) // 2),
        "uneven strata": Case(y(14), list("aababbbababaab"), numbers(14), list("ppppqqqqqrrsst")),
        "three groups": Case(y(9), groups(2, 3, 4)),
        "four groups in strata": Case(y(16), list("abcd") * 4, numbers(16, 2), np.arange(16) // 8),
        "two slopes": Case(y(12), random.normal(size=(12, 2)), numbers(12)),
    }


def sides_of(case):
    return SIDES if case.matrices()[1].shape[1] == 1 else SIDES[:1]


@pytest.mark.parametrize("name", cases(0, None, False))
@pytest.mark.parametrize("is_discrete", [False, True])
@pytest.mark.parametrize("columns", [None, 5])
def test_pvalues_are_those_of_a_refit(name, is_discrete, columns):
    for seed in range(6):
        case = cases(seed, columns, is_discrete)[name]
        for side in sides_of(case):
            result = case.run(n_resamples=299, seed=seed, stream=2, alternative=side)
            expected = case.pvalues(299, seed, stream=2, alternative=side)
            has_test = ~np.isnan(np.atleast_1d(result.pvalue))
            assert np.array_equal(np.atleast_1d(result.pvalue)[has_test], expected[has_test]), (seed, side)
            assert not case.statistics(0, seed)[0][~has_test].any()


@pytest.mark.parametrize("name", ["two groups", "covariates", "pairs", "four groups in strata"])
@pytest.mark.parametrize("is_discrete", [False, True])
def test_max_t_is_the_step_down_of_a_refit(name, is_discrete):
    case = cases(1, 12, is_discrete)[name]
    case.y[:, :3] += case.matrices()[1][:, :1] * [0.2, 2, -3]
    for side in sides_of(case):
        result = case.run(n_resamples=499, seed=3, adjust="max", alternative=side)
        assert np.array_equal(result.adjusted_pvalue, case.adjusted_pvalues(499, 3, side))
        assert np.array_equal(result.pvalue, case.pvalues(499, 3, alternative=side))


@pytest.mark.parametrize("name", ["covariates", "pairs", "three groups"])
@pytest.mark.parametrize("stop_after", [1, 7, 100, 5000])
def test_a_column_stops_at_the_right_resample(name, stop_after, monkeypatch):
    case = cases(2, 30, is_discrete=True)[name]
    case.y += case.matrices()[1][:, :1] * np.arange(30) / 100
    reached = case.reached(1500, 4)
    hits = [np.flatnonzero(column) + 1 for column in reached.T]
    taken = [each[stop_after - 1] if len(each) >= stop_after else 1500 for each in hits]
    expected = [
        stop_after / last if len(each) >= stop_after else (len(each) + 1) / 1501
        for each, last in zip(hits, taken, strict=True)
    ]
    for part_values in (1 << 22, 1 << 5):
        monkeypatch.setattr("yates._linear._stopping._PART_VALUES", part_values)
        result = case.run(n_resamples=1500, seed=4, stop_after=stop_after)
        assert (result.pvalue.tolist(), result.n_resamples.tolist()) == (expected, taken)
    case.y = case.y[:, 9]
    alone = case.run(n_resamples=1500, seed=4, stop_after=stop_after)
    assert (alone.pvalue, alone.n_resamples) == (expected[9], taken[9])


def test_columns_that_stopped_cost_nothing_more(monkeypatch):
    computed = []
    null = yates._linear._statistic.LinearStatistic.null

    def counted(statistic, rearrangements, indexes):
        computed.append(statistic.columns * len(indexes))
        return null(statistic, rearrangements, indexes)

    monkeypatch.setattr("yates._linear._statistic.LinearStatistic.null", counted)
    x = np.arange(40) % 2
    y = np.random.default_rng(1).normal(size=(40, 500))
    y[:, :2] += 5 * x[:, None]
    result = yates.linear_test(y, x, n_resamples=50_000, stop_after=20, seed=1)
    assert result.n_resamples[:2].tolist() == [50_000] * 2
    assert sum(computed) < 2.5 * result.n_resamples.sum() < 500 * 50_000 / 20


@pytest.mark.parametrize("name", [name for name in cases(0, None, False) if name != "uneven strata"])
def test_estimates_and_statistics_are_those_of_statsmodels(name):
    case = cases(3, 4, is_discrete=False)[name]
    if name == "covariates":
        # statsmodels divides by 0 for an observation with a leverage of 1.
        case.covariates = case.covariates.drop(columns="lone")
    reduced, x = case.matrices()
    result = case.run(n_resamples=1)
    for column, y in enumerate(case.y.T):
        full = sm.OLS(y, np.column_stack([reduced, x]))
        assert result.estimate[..., column] == pytest.approx(np.squeeze(full.fit().params[-x.shape[1] :]))
        if x.shape[1] == 1:
            expected = full.fit(cov_type="HC2").tvalues[-1]
        else:
            expected = full.fit().compare_f_test(sm.OLS(y, reduced).fit())[0]
        assert result.statistic[column] == pytest.approx(expected, rel=1e-7)


def test_two_groups_give_welchs_t_and_pairs_the_paired_t():
    y = np.random.default_rng(4).normal(size=20_000) * np.tile([1, 3], 10_000)
    welch = yates.linear_test(y[:50], np.arange(50) >= 8, n_resamples=1)
    assert welch.statistic == pytest.approx(scipy.stats.ttest_ind(y[8:50], y[:8], equal_var=False).statistic)
    paired = yates.linear_test(y, ["pre", "then"] * 10_000, strata=np.arange(20_000) // 2, n_resamples=99)
    assert paired.statistic == pytest.approx(scipy.stats.ttest_rel(y[1::2], y[::2]).statistic, rel=1e-10)
    assert paired.estimate == pytest.approx(np.mean(y[1::2] - y[::2]), rel=1e-10)


def test_observations_that_the_reduced_model_fits_add_nothing():
    case = cases(5, 3, is_discrete=False)["uneven strata"]
    without = Case(case.y[:-1], case.x[:-1], case.covariates[:-1], case.strata[:-1])
    assert case.run(n_resamples=1).statistic == pytest.approx(without.run(n_resamples=1).statistic)


@pytest.mark.parametrize("columns", [None, 3])
@pytest.mark.parametrize("strata", [None, np.arange(24) // 6])
def test_offsets_and_scales_cost_no_precision(columns, strata):
    random = np.random.default_rng(6)
    y = random.integers(0, 4, 24 if columns is None else (24, columns))
    x, z = random.integers(0, 3, (2, 24))
    options = {"strata": strata, "seed": 1, "n_resamples": 999}
    plain = yates.linear_test(y, x, z, **options)
    moved = [
        ((y + 1e15, x, z), 1),
        ((y + 2**62, x + 2**62, z + 2**62), 1),
        ((y.astype(object) + 10**30, x - 1e15, z + 1e15), 1),
        ((y + np.longdouble(2**53), x, z), 1),
        ((y * 1e300, x, z * 1e-300), 1e300),
        ((y * 1e-150, x * 1e150, z * 1e300), 1e-300),
    ]
    if strata is not None:
        moved.append((((y.T + 1e12 * strata).T, x + 1e9 * strata, z), 1))
    for arguments, factor in moved:
        result = yates.linear_test(*arguments, **options)
        assert np.array_equal(result.pvalue, plain.pvalue)
        assert result.statistic == pytest.approx(plain.statistic, rel=1e-12)
        assert result.estimate / factor == pytest.approx(plain.estimate, rel=1e-12)
        assert np.divide(result.confidence_interval(), factor) == pytest.approx(
            np.array(plain.confidence_interval()), rel=1e-6
        )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.filterwarnings("ignore:the data.s dtype is so coarse")
def test_ties_survive_the_rounding_of_decimals(dtype):
    for seed in range(10):
        random = np.random.default_rng(seed)
        y, x = random.integers(0, 3, (2, 16))
        pairs = {"strata": np.arange(16) // 2, "seed": 1, "n_resamples": 999}
        baseline = np.repeat(random.integers(0, 10**6 if dtype == np.float64 else 100, 8), 2)
        arm = np.arange(16) % 2
        rounded = yates.linear_test((y / 10 + baseline).astype(dtype), arm, **pairs)
        assert rounded.pvalue == yates.linear_test(y, arm, **pairs).pvalue
        rounded = yates.linear_test(y, (x / 10 + (1e6 if dtype == np.float64 else 0.4)).astype(dtype), seed=1)
        # float32 also makes ties of a few that only come close.
        gain = rounded.pvalue - yates.linear_test(y, x, seed=1).pvalue
        assert 0 <= gain <= (0 if dtype == np.float64 else 0.001)


def test_a_perfect_fit_is_infinite_and_equal_infinities_tie():
    x = np.array([0, 0, 0, 1, 1, 1])
    rows = yates.Permutations(6, 1)[:999]
    kept, swapped = ((x[rows] == each).all(axis=1).sum() for each in (x, 1 - x))
    for y in (0.7 + 0.1 * x, np.c_[0.7 + 0.1 * x, 5 * x]):
        results = [yates.linear_test(y, x, alternative=side, seed=1, n_resamples=999) for side in SIDES]
        assert np.all(results[0].statistic == np.inf)
        for result, extreme in zip(results, [kept + swapped, 999, kept], strict=True):
            assert np.all(result.pvalue == (extreme + 1) / 1000)
    # One resample in ten is infinite at any shift.
    assert np.isinf(results[0].confidence_interval(0.95)).all()
    assert results[0].confidence_interval(0.8) == (pytest.approx([0.1, 5]), pytest.approx([0.1, 5]))
    assert yates.linear_test([0.1, 0.1, 0.2, 0.2, 0.7, 0.7], list("aabbcc")).statistic == np.inf


def test_an_enormous_effect_keeps_its_statistic_and_its_ties():
    x = np.arange(8) % 2
    noise = np.random.default_rng(7).normal(size=8)
    expected = yates.linear_test(x, x, seed=1).pvalue
    for effect in 10.0 ** np.arange(2, 12, 0.5):
        y = noise + effect * x
        result = yates.linear_test(y, x, seed=1)
        welch = scipy.stats.ttest_ind(y[1::2] - effect, y[::2], equal_var=False)
        error = (y[1::2] - effect).mean() - y[::2].mean()
        assert result.statistic == pytest.approx((effect + error) / (error / welch.statistic), rel=1e-3)
        assert result.pvalue == expected


@pytest.mark.parametrize(
    "name", ["two groups", "slope", "covariates", "a covariate's groups", "pairs", "uneven strata"]
)
@pytest.mark.parametrize("is_discrete", [False, True])
def test_the_interval_runs_from_the_least_to_the_greatest_accepted_shift(name, is_discrete):
    for seed, side, level in itertools.product(range(2), SIDES, (0.3, 0.9)):
        case = cases(seed, None, is_discrete)[name]
        result = case.run(n_resamples=99, seed=seed, alternative=side)
        reduced, x = case.matrices()

        def accepted(shifts, case=case, seed=seed, side=side, level=level, x=x):
            shifted = Case(case.y[:, None] - (x - x.mean()) * shifts, case.x, case.covariates, case.strata)
            return shifted.pvalues(99, seed, alternative=side) > 1 - level + 1e-9

        unit = case.y.std() / x.std()
        for end, outward in zip(result.confidence_interval(level), (-unit, unit), strict=True):
            if np.isinf(end):
                assert np.sign(end) == np.sign(outward) and accepted(1e3 * outward).all()
            else:
                assert accepted(end - outward * np.array([0, 1e-10, 1e-9, 1e-6])).any(), (seed, side, level)
                assert not accepted(end + outward * np.geomspace(1e-6, 1e3, 300)).any(), (seed, side, level)


def test_the_interval_spans_its_gaps():
    found = 0
    for seed in range(40):
        case = cases(seed, None, is_discrete=False)["uneven strata"]
        low, high = case.run(n_resamples=39, seed=seed).confidence_interval(0.9)
        if np.isfinite([low, high]).all():
            shifts = np.linspace(low, high, 400)[1:-1]
            case.y = case.y[:, None] - case.matrices()[1] * shifts
            found += (case.pvalues(39, seed) <= 0.1).any()
    assert found >= 2


def test_resamples_that_pass_through_0_over_0_leave_no_stray_end():
    # At a shift of −1, some resamples fit exactly. Those that are extreme on either side of it are enough
    # only together.
    y = np.array([3.2, 3.2, 3.1, 3.2, 3.1, 3.2, 3.1, 3.2])
    x = np.array([0.1, 0.1, 0.1, 0, 0.1, 0.1, 0, 0.1])
    covariate = np.array([3.1, 3.1, 3.2, 3.2, 3.2, 3.2, 3.2, 3.1])
    result = Case(y, x, covariate).run(n_resamples=99, seed=266, alternative="greater")
    shifted = Case(y - (result.confidence_interval(0.8).low + 1e-6) * x, x, covariate)
    assert shifted.pvalues(99, 266, alternative="greater") > 0.2


def test_each_column_has_the_interval_that_it_has_alone(monkeypatch):
    monkeypatch.setattr("yates._linear._interval._BLOCK_VALUES", 4000)
    case = cases(8, 9, is_discrete=False)["covariates"]
    case.y[:, 4] = 1
    together = np.transpose(case.run(seed=1, n_resamples=999, stop_after=3).confidence_interval())
    for y, ends in zip(case.y.T, together, strict=True):
        alone = Case(y, case.x, case.covariates).run(seed=1, n_resamples=999).confidence_interval()
        assert ends == pytest.approx(np.array(alone), nan_ok=True)
    assert np.isnan(together).sum() == 2
    assert np.isinf(case.run(n_resamples=18).confidence_interval(0.95)).sum() == 16


@pytest.mark.parametrize("columns", [None, 300])
@pytest.mark.parametrize("options", [{}, {"adjust": "max"}, {"stop_after": 300}])
def test_threads_and_workers_change_nothing(columns, options, client, capsys):
    case = cases(9, columns, is_discrete=True)["covariates"]
    case.y += (case.matrices()[1] / 10).reshape(-1, *[1] * (case.y.ndim - 1))
    options = {"n_resamples": 70_000 if columns is None else 5000, "seed": 5, **options}
    expected = case.run(threads=1, **options)
    for other in ({"threads": 3, "progress": True}, {"client": client}):
        result = case.run(**other, **options)
        for name in ("pvalue", "adjusted_pvalue", "n_resamples", "statistic"):
            assert np.array_equal(getattr(result, name), getattr(expected, name))
    assert "resample/s" in capsys.readouterr().err


def test_batches_change_nothing(monkeypatch):
    case = cases(10, 70, is_discrete=True)["pairs"]
    expected = case.run(seed=1, n_resamples=999, adjust="max")
    monkeypatch.setattr("yates._linear._sums._BATCH_WEIGHTS", 200)
    monkeypatch.setattr("yates._linear._sums._BLOCK_SUMS", 200)
    result = case.run(seed=1, n_resamples=999, adjust="max")
    assert np.array_equal(
        [result.pvalue, result.adjusted_pvalue], [expected.pvalue, expected.adjusted_pvalue]
    )


def test_a_result_replays_and_survives_a_pickle():
    case = cases(11, 4, is_discrete=False)["uneven strata"]
    result = case.run(n_resamples=777, stop_after=9, stream=3, alternative="less")
    printed = eval(f"dict({repr(result).splitlines()[-1]})")
    assert printed == {
        "alternative": result.alternative,
        "n_resamples": result.max_resamples,
        "stop_after": result.stop_after,
        "seed": result.seed,
        "stream": result.stream,
    }
    assert repr(case.run(**printed)) == repr(result) != repr(case.run(**{**printed, "stream": 4}))
    assert np.array_equal(
        pickle.loads(pickle.dumps(result)).confidence_interval(), result.confidence_interval()
    )


def test_arrays_may_lie_anywhere_as_they_do_in_dasks_messages():
    y = np.random.default_rng(12).normal(size=70)
    for result in (yates.linear_test(y, np.arange(70)), yates.permutation_test((y[:30], y[30:]), "mean")):
        buffers = []
        pickled = pickle.dumps(result, protocol=5, buffer_callback=buffers.append)
        moved = [memoryview(b"." + buffer.raw().tobytes())[1:] for buffer in buffers]
        assert pickle.loads(pickled, buffers=moved).confidence_interval() == result.confidence_interval()


def test_the_engines_t_equals_the_plain_formula():
    random = np.random.default_rng(13)
    formula = RobustT(random.normal(size=(3, 9)), random.random(9))
    # Whole numbers give many a 0, and the rounding makes 0 of some more.
    sums = random.integers(-2, 3, (6, 50, 7)).astype(float)
    square_sums = random.integers(0, 9, (1, 50, 7)).astype(float)
    rounding = np.array([0, 0, 0, 0.5, 0.5, 0.9, 4])
    fast, plain = np.zeros((2, 50, 11))
    formula.write_values(sums, square_sums, rounding, fast[:, 2:9])
    Formula.write_values(formula, sums, square_sums, rounding, plain[:, 2:9])
    assert np.array_equal(fast, plain) and np.isinf(plain).any() and len(np.unique(plain)) > 20
