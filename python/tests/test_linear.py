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
from yates._stats import summed

pytestmark = pytest.mark.filterwarnings("ignore:y .*doesn't vary")

SIDES = ("two-sided", "less", "greater")


KINDS = ("normal", "tied", "skewed", "events")


def cases(seed, columns, kind):
    """Tied data has one decimal, so that its many ties are rounded apart."""
    random = np.random.default_rng(seed)

    def numbers(*shape):
        return random.integers(0, 3, shape) / 10 + 3.1 if kind == "tied" else random.normal(size=shape)

    def y(rows):
        values = numbers(rows) if columns is None else numbers(rows, columns)
        return {"skewed": np.exp(2 * values), "events": (values > 0.7) * 1.0}.get(kind, values)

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
        "even strata of two sizes": Case(y(12), np.tile([False, True], 6), strata=list("ppqqrrrrssss")),
        "three groups": Case(y(9), groups(2, 3, 4)),
        "four groups in strata": Case(y(16), list("abcd") * 4, numbers(16, 2), np.arange(16) // 8),
        "two slopes": Case(y(12), random.normal(size=(12, 2)), numbers(12)),
        "a small group of three": Case(y(30), groups(4, 12, 14)),
        "groups and a slope": Case(
            y(30), pd.DataFrame({"dose": random.random(30), "arm": groups(4, 26)}), numbers(30)
        ),
        "matched sets": Case(y(30), np.arange(30) % 3 == 0, strata=np.arange(30) // 3),
        "uneven small strata": Case(
            y(37), random.random(37), numbers(37), np.repeat(range(14), [2, 3, 4] * 3 + [2] * 4 + [2])
        ),
    }


def sides_of(case):
    return SIDES if case.matrices()[1].shape[1] == 1 else SIDES[:1]


@pytest.mark.parametrize("name", cases(0, None, "normal"))
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("columns", [None, 5])
def test_pvalues_are_those_of_a_refit(name, kind, columns):
    for seed in range(6):
        case = cases(seed, columns, kind)[name]
        for side in sides_of(case):
            result = case.run(n_resamples=299, seed=seed, stream=2, alternative=side)
            expected = case.pvalues(299, seed, stream=2, alternative=side)
            has_test = ~np.isnan(np.atleast_1d(result.pvalue))
            assert np.array_equal(np.atleast_1d(result.pvalue)[has_test], expected[has_test]), (seed, side)
            assert not case.fits(0, seed).statistic()[0, ~has_test].any()


@pytest.mark.parametrize(
    "name",
    ["two groups", "covariates", "pairs", "four groups in strata", "a small group of three", "matched sets"],
)
@pytest.mark.parametrize("kind", KINDS[:3])
def test_max_t_is_the_step_down_of_a_refit(name, kind):
    case = cases(1, 12, kind)[name]
    case.y[:, :3] += case.matrices()[1][:, :1] * [0.2, 2, -3]
    for side in sides_of(case):
        result = case.run(n_resamples=499, seed=3, adjust="max", alternative=side)
        assert np.array_equal(result.adjusted_pvalue, case.adjusted_pvalues(499, 3, side))
        assert np.array_equal(result.pvalue, case.pvalues(499, 3, alternative=side))


def test_the_cases_have_columns_of_either_rule():
    for name in ("two groups", "a small group of three", "groups and a slope"):
        rules = [cases(2, 30, kind)[name].goes_by_tails() for kind in ("normal", "skewed")]
        assert rules[0].mean() < 0.5 and rules[1].any(), name


@pytest.mark.parametrize("name", ["two groups", "covariates", "pairs", "a small group of three"])
@pytest.mark.parametrize("kind", ["tied", "skewed"])
@pytest.mark.parametrize("stop_after", [1, 7, 100, 5000])
def test_a_column_stops_once_each_of_its_tails_has_enough(name, kind, stop_after, monkeypatch):
    case = cases(2, 30, kind)[name]
    case.y += case.matrices()[1][:, :1] * np.arange(30) / 100
    expected, taken = [], []
    for tails in case.tails(1500, 4):
        hits = min(
            (np.flatnonzero(tail)[:stop_after] + 1 for tail in tails),
            key=lambda each: (len(each), -each.max(initial=0)),
        )
        taken.append(hits[-1] if len(hits) == stop_after else 1500)
        expected.append(
            min(
                len(tails) * (stop_after / hits[-1] if len(hits) == stop_after else (len(hits) + 1) / 1501), 1
            )
        )
    for part_values in (1 << 22, 1 << 5):
        monkeypatch.setattr("yates._stats.stopping._PART_VALUES", part_values)
        result = case.run(n_resamples=1500, seed=4, stop_after=stop_after)
        assert (result.pvalue.tolist(), result.n_resamples.tolist()) == (expected, taken)
    case.y = case.y[:, 9]
    alone = case.run(n_resamples=1500, seed=4, stop_after=stop_after)
    assert (alone.pvalue, alone.n_resamples) == (expected[9], taken[9])


def test_columns_that_stopped_cost_nothing_more(monkeypatch):
    computed = []
    null = summed.SummedT.null

    def counted(statistic, rearrangements, indexes):
        computed.append(len(statistic.observed) * len(indexes))
        return null(statistic, rearrangements, indexes)

    monkeypatch.setattr(summed.SummedT, "null", counted)
    x = np.arange(40) % 2
    y = np.random.default_rng(1).normal(size=(40, 500))
    y[:, :2] += 5 * x[:, None]
    result = yates.linear_test(y, x, n_resamples=50_000, stop_after=20, seed=1)
    assert result.n_resamples[:2].tolist() == [50_000] * 2
    assert sum(computed) < 2.5 * result.n_resamples.sum() < 500 * 50_000 / 20


@pytest.mark.parametrize(
    "name", [name for name in cases(0, None, "normal") if not name.startswith(("uneven", "matched"))]
)
def test_estimates_and_statistics_are_those_of_statsmodels(name):
    case = cases(3, 4, "normal")[name]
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
            expected = full.fit(cov_type="HC2").f_test(np.eye(full.exog.shape[1])[-x.shape[1] :]).fvalue
        assert result.statistic[column] == pytest.approx(expected, rel=1e-7)


def test_two_groups_give_welchs_t_and_pairs_the_paired_t():
    y = np.random.default_rng(4).normal(size=20_000) * np.tile([1, 3], 10_000)
    welch = yates.linear_test(y[:50], np.arange(50) >= 8, n_resamples=1)
    assert welch.statistic == pytest.approx(scipy.stats.ttest_ind(y[8:50], y[:8], equal_var=False).statistic)
    paired = yates.linear_test(y, ["pre", "then"] * 10_000, strata=np.arange(20_000) // 2, n_resamples=99)
    assert paired.statistic == pytest.approx(scipy.stats.ttest_rel(y[1::2], y[::2]).statistic, rel=1e-10)
    assert paired.estimate == pytest.approx(np.mean(y[1::2] - y[::2]), rel=1e-10)


def test_observations_that_the_reduced_model_fits_add_nothing():
    case = cases(5, 3, "normal")["uneven strata"]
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
        assert rounded.pvalue == yates.linear_test(y, x, seed=1).pvalue


def test_a_perfect_fit_is_infinite_and_equal_infinities_tie():
    x = np.array([0, 0, 0, 1, 1, 1])
    rows = yates.Permutations(6, 1)[:999]
    kept = (x[rows] == x).all(axis=1).sum()
    for y in (0.7 + 0.1 * x, np.c_[0.7 + 0.1 * x, 5 * x]):
        results = [yates.linear_test(y, x, alternative=side, seed=1, n_resamples=999) for side in SIDES]
        assert np.all(results[0].statistic == np.inf)
        for result, extreme in zip(results, [2 * kept + 1, 999, kept], strict=True):
            assert np.all(result.pvalue == (extreme + 1) / 1000)
    # One resample in ten is infinite at any shift.
    assert np.isinf(results[0].confidence_interval(0.95)).all()
    assert results[0].confidence_interval(0.8) == (pytest.approx([0.1, 5]), pytest.approx([0.1, 5]))
    assert yates.linear_test([0.1, 0.1, 0.2, 0.2, 0.7, 0.7], list("aabbcc")).statistic == pytest.approx(
        6e10 / 2
    )


def test_an_enormous_effect_keeps_its_statistic_and_its_ties():
    x = np.arange(8) % 2
    noise = np.random.default_rng(7).normal(size=8)
    rows = yates.Permutations(8, 1)[:9999]
    expected = (np.sum(np.ptp(x[rows] ^ x, axis=1) == 0) + 1) / 10_000
    for effect in 10.0 ** np.arange(2, 12, 0.5):
        y = noise + effect * x
        result = yates.linear_test(y, x, seed=1)
        welch = scipy.stats.ttest_ind(y[1::2] - effect, y[::2], equal_var=False)
        error = (y[1::2] - effect).mean() - y[::2].mean()
        assert result.statistic == pytest.approx((effect + error) / (error / welch.statistic), rel=1e-3)
        assert result.pvalue == expected


@pytest.mark.parametrize(
    "name",
    ["two groups", "slope", "covariates", "a covariate's groups", "pairs", "uneven strata", "matched sets"],
)
@pytest.mark.parametrize("kind", KINDS)
def test_the_interval_runs_from_the_least_to_the_greatest_accepted_shift(name, kind):
    for seed, side, level in itertools.product(range(2), SIDES, (0.6, 0.9)):
        case = cases(seed, None, kind)[name]
        result = case.run(n_resamples=99, seed=seed, alternative=side)
        if np.isnan(result.pvalue):
            continue
        reduced, x = case.matrices()

        def accepted(shifts, case=case, seed=seed, side=side, level=level, x=x):
            shifted = Case(case.y[:, None] - (x - x.mean()) * shifts, case.x, case.covariates, case.strata)
            return (
                shifted.pvalues(99, seed, alternative=side, by_tails=case.goes_by_tails()) > 1 - level + 1e-9
            )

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
        case = cases(seed, None, "normal")["uneven strata"]
        low, high = case.run(n_resamples=39, seed=seed).confidence_interval(0.9)
        if np.isfinite([low, high]).all():
            shifts = np.linspace(low, high, 400)[1:-1]
            case.y = case.y[:, None] - case.matrices()[1] * shifts
            found += (case.pvalues(39, seed) <= 0.1).any()
        if found == 2:
            break
    assert found == 2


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
    monkeypatch.setattr("yates._stats.interval._BLOCK_VALUES", 4000)
    case = cases(8, 9, "normal")["covariates"]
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
    case = cases(9, columns, "tied")["covariates"]
    case.y += (case.matrices()[1] / 10).reshape(-1, *[1] * (case.y.ndim - 1))
    options = {"n_resamples": 70_000 if columns is None else 5000, "seed": 5, **options}
    expected = case.run(threads=1, **options)
    for other in ({"threads": 3, "progress": True}, {"client": client}):
        result = case.run(**other, **options)
        for name in ("pvalue", "adjusted_pvalue", "n_resamples", "statistic"):
            assert np.array_equal(getattr(result, name), getattr(expected, name))
    assert "resample/s" in capsys.readouterr().err


def test_batches_change_nothing(monkeypatch):
    case = cases(10, 70, "tied")["pairs"]
    expected = case.run(seed=1, n_resamples=999, adjust="max")
    monkeypatch.setattr("yates._stats.summed._BATCH_VALUES", 200)
    monkeypatch.setattr("yates._stats.summed._BLOCK_SUMS", 200)
    result = case.run(seed=1, n_resamples=999, adjust="max")
    assert np.array_equal(
        [result.pvalue, result.adjusted_pvalue], [expected.pvalue, expected.adjusted_pvalue]
    )


def test_a_result_replays_and_survives_a_pickle():
    case = cases(11, 4, "normal")["uneven strata"]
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


@pytest.mark.parametrize(
    ("name", "columns"),
    [*itertools.product(["two groups", "three groups"], [None, 7]), ("covariates", 7), ("pairs", 7)],
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_statistic_from_sums_equals_that_from_refits(name, kind, columns, monkeypatch):
    compared = []

    def checked(null):
        def both_ways(statistic, rearrangements, indexes):
            fast = null(statistic, rearrangements, indexes)
            plain = summed.LinearStatistic.null(statistic, rearrangements, indexes)
            np.testing.assert_allclose(fast, plain, rtol=1e-5 if plain.max() > 100 else 1e-9, atol=1e-9)
            compared.append(len(fast))
            return fast

        return both_ways

    for kind_of_sums in (summed.SummedT, summed.TwoGroups, summed.Groups):
        monkeypatch.setattr(kind_of_sums, "null", checked(kind_of_sums.null))
    for seed in range(9):
        case = cases(seed, columns, kind)[name]
        case.run(seed=1, n_resamples=500)
    assert sum(compared) >= 1000
