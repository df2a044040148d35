"""What `linear_test` takes as columns, what it refuses, and how it prints. No warning goes unexpected."""

import io
import re
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import yates

ROWS = 24


@pytest.fixture
def d():
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "spend": random.integers(0, 40, ROWS),
            "arm": ["old", "new"] * 12,
            "diet": ["rice", "corn", "soy"] * 8,
            "age": random.integers(20, 70, ROWS),
            "site": np.repeat(["x", "y"], 12),
        },
        index=random.permutation(ROWS) + 100,
    )


def figures(y, x, covariates=None, **options):
    result = yates.linear_test(y, x, covariates, seed=1, n_resamples=499, **options)
    return pytest.approx(np.r_[np.ravel(result.estimate), result.statistic, result.pvalue].tolist(), rel=1e-9)


def test_any_container_of_the_same_values_gives_the_same(d):
    expected = figures(d.spend.to_numpy(float), (d.arm == "old").to_numpy(float), np.c_[d.age, d.site == "y"])
    arrow = pd.read_csv(io.StringIO(d.to_csv()), index_col=0, dtype_backend="pyarrow").set_index(d.index)
    for frame in (d, d.convert_dtypes(), d.astype(object), arrow, d.astype({"arm": "category"})):
        y, x, covariates = frame.spend, frame.arm, frame[["age", "site"]]
        assert figures(y, x, covariates).expected == expected
        assert figures(y.to_frame(), x.to_frame(), covariates.to_numpy()).expected == expected
        assert figures(y.tolist(), tuple(x), covariates.to_numpy().tolist()).expected == expected
        assert figures(y.array, x.array, covariates).expected == expected
    covariates = d[["age", "site"]]
    for x in (d.arm == "old", d.arm.to_numpy("U"), d.arm.to_numpy("S"), d.arm.to_numpy("U").astype("T")):
        assert figures(np.ma.array(d.spend), x, covariates).expected == expected
    assert figures([Decimal(each) for each in d.spend], d.arm, covariates).expected == expected
    assert figures(d.spend.to_numpy(">i2"), d.arm, covariates).expected == expected


def test_each_column_of_a_mixed_frame_keeps_its_values(d):
    y = pd.DataFrame({"stamp": d.spend + 2**60, "rich": d.spend > 20, "spend": d.spend / 2})
    result = yates.linear_test(y, d.arm, seed=1)
    alone = [yates.linear_test(each, d.arm, seed=1) for each in (d.spend, 1.0 * y.rich, y.spend)]
    assert result.estimate == pytest.approx([each.estimate for each in alone])
    assert result.pvalue.tolist() == [each.pvalue for each in alone]
    assert result.columns == ["stamp", "rich", "spend"]


def test_levels_go_in_sorted_or_categorical_order(d):
    means = d.groupby("diet").spend.mean()
    result = yates.linear_test(d.spend, d.diet)
    assert result.terms == ["rice minus corn", "soy minus corn"]
    assert result.estimate == pytest.approx([means.rice - means.corn, means.soy - means.corn])
    for ordered in (False, True):
        diet = pd.Categorical(d.diet, ["oats", "soy", "rice", "rye", "corn"], ordered=ordered)
        result = yates.linear_test(d.spend, diet)
        assert result.terms == ["rice minus soy", "corn minus soy"]
        assert result.estimate == pytest.approx([means.rice - means.soy, means.corn - means.soy])
    dose = pd.Series([1, 2, 10] * 8, d.index, name="dose")
    assert yates.linear_test(d.spend, dose).terms == ["slope on dose"]
    assert yates.linear_test(d.spend, dose.astype("category")).terms == ["2 minus 1", "10 minus 1"]


def test_redundant_covariates_are_dropped(d):
    height = d.age.to_numpy()[::-1] / 7
    given = pd.DataFrame({"age": d.age, "height": height})
    expected = figures(d.spend, d.arm, given, strata=d.site)
    redundant = given.assign(one=1, months=d.age * 12.1, site=d.site, both=d.age + height + 1e4, lab="a")
    assert figures(d.spend, d.arm, redundant, strata=d.site).expected == expected
    assert figures(d.spend, d.arm, d[[]]).expected == figures(d.spend, d.arm)


def test_covariates_that_only_nearly_coincide_are_kept(d):
    year = 1990.0 + d.age % 23
    raw, centred = (np.column_stack([each**power for power in (1, 2, 3)]) for each in (year, year - 2000))
    statistics = [yates.linear_test(d.spend, d.arm, each).statistic for each in (raw, centred, raw[:, :2])]
    assert statistics[0] == pytest.approx(statistics[1], rel=1e-7) != statistics[2]


def test_strata_may_be_any_labels(d):
    expected = figures(d.spend, d.arm, strata=np.arange(ROWS) // 12 * 3 + np.arange(ROWS) % 3)
    labels = list(zip(d.site, d.diet, strict=True))
    for strata in (labels, d.site + d.diet, d[["site", "diet"]], pd.MultiIndex.from_tuples(labels)):
        assert figures(d.spend, d.arm, strata=strata).expected == expected


def without_one(column, value=None):
    return column.where(np.arange(ROWS) != 5, value)


FAULTS = [
    (
        lambda d: {"x": without_one(d.arm)},
        "x column 'arm' has a missing or infinite value (nan) at position 5",
    ),
    (lambda d: {"x": without_one(d.arm.astype("category"))}, "x column 'arm' has a missing"),
    (lambda d: {"x": without_one(d.arm.astype("string"))}, "x column 'arm' has a missing"),
    (lambda d: {"x": ["a", np.nan] * 12}, "x has a missing or infinite value (nan) at position 1"),
    (lambda d: {"x": np.ma.masked_less(d.age, 30)}, "x has a missing"),
    (lambda d: {"covariates": without_one(d.age.astype("Int64"))}, "covariates column 'age' has a missing"),
    (lambda d: {"covariates": np.c_[d.age, without_one(d.age, np.inf)]}, "covariates column 1 has a missing"),
    (lambda d: {"strata": without_one(d.site)}, "strata column 'site' has a missing"),
    (lambda d: {"strata": [1.0, np.inf] * 12}, "strata has a missing or infinite value (inf)"),
    (
        lambda d: {"strata": without_one(pd.to_datetime(d.age))},
        "strata has a missing label (None) at position 5",
    ),
    (lambda d: {"x": [1.7e308, -1.7e308] * 12}, "holds ±1.7e+308, but the limit is 1e+303"),
    (
        lambda d: {"x": d.site, "strata": d.site},
        "level 'y' of x column 'site' follows from the covariates and",
    ),
    (lambda d: {"x": d.age / 3, "covariates": d.age}, "x column 'age' follows from the covariates"),
    (lambda d: {"x": pd.get_dummies(d.diet)}, "x column 'soy' follows from the columns of x before it"),
    (lambda d: {"x": [0.1] * ROWS}, "x is the same in every row"),
    (lambda d: {"x": ["a"] * ROWS}, "x has only the level 'a'"),
    (lambda d: {"y": [1, 2], "x": [3, 5]}, "with x the model has 2 coefficients for 2 observations"),
    (
        lambda d: {"x": without_one(d.arm, "odd")},
        "level 'odd' of x column 'arm' gives the observation at position 5",
    ),
    (lambda d: {"x": ["a"] + ["b"] * 23}, "position 0 a leverage of 1"),
    (
        lambda d: {"x": d.diet, "alternative": "greater"},
        "diet makes 2 columns, and their test has no direction",
    ),
    (lambda d: {"x": d.arm.sort_index()}, "x has another pandas index than y"),
    (
        lambda d: {"y": d.spend.to_numpy(), "strata": d.site.reset_index(drop=True)},
        "strata has another pandas index than x",
    ),
    (lambda d: {"covariates": d[["age"]].sort_index()}, "covariates has another pandas index"),
    (lambda d: {"x": d.arm[1:]}, "x has 23 rows, but y has 24"),
    (lambda d: {"y": np.ones((5, ROWS))}, "pass y.T"),
    (lambda d: {"covariates": [d.age, d.age]}, "np.column_stack(covariates)"),
    (lambda d: {"y": np.ones((ROWS, 2, 2))}, "y has shape (24, 2, 2)"),
    (lambda d: {"y": [], "x": []}, "y has shape (0,), so it is empty"),
    (lambda d: {"x": d[[]]}, "x has shape (24, 0), so it is empty"),
    (lambda d: {"x": "arm"}, "x is of type str"),
    (lambda d: {"x": None}, "x is of type NoneType"),
    (lambda d: {"covariates": {"age": d.age}}, "covariates is of type dict"),
    (lambda d: {"y": d[["spend", "arm"]]}, "y column 'arm' holds labels, such as 'old'"),
    (
        lambda d: {"y": without_one(d.spend.astype(str), "n/a")},
        "y column 'spend' holds labels, such as 'n/a'",
    ),
    (lambda d: {"y": d.spend.astype("category")}, "y column 'spend' holds labels"),
    (lambda d: {"y": d.spend * 1j}, "y column 'spend' holds 18j"),
    (lambda d: {"x": pd.to_datetime(d.age, unit="D")}, "x column 'age' has dtype datetime64"),
    (
        lambda d: {"y": without_one(d.spend)},
        "y column 'spend' has a missing or infinite value (nan) at position 5",
    ),
    (lambda d: {"y": [[None]] + [[1]] * 23}, "y has a missing or infinite value (nan) at position 0"),
    (
        lambda d: {"x": pa.chunked_array([pa.array(["a", "b", None] * 8).dictionary_encode()])},
        "x has a missing or infinite value (None) at position 2",
    ),
    (lambda d: {"x": pl.Series("arm", ["a", "b", None] * 8, pl.Categorical)}, "x column 'arm' has a missing"),
    (lambda d: {"x": [1, 2, "3+"] * 8}, "x holds '3+', but must be all numbers, all text, or a categorical"),
    (lambda d: {"y": range(5000), "x": [f"p{each // 2}" for each in range(5000)]}, "2500 different labels"),
    (lambda d: {"covariates": np.ones((ROWS, 501))}, "covariates makes more than 500 columns"),
    (lambda d: {"adjust": "max", "stop_after": 5}, "can't be used with stop_after"),
    (lambda d: {"adjust": "fdr"}, "adjust is 'fdr'"),
    (lambda d: {"stop_after": 0}, "stop_after is 0"),
    (lambda d: {"n_resamples": np.inf}, "n_resamples is inf"),
    (lambda d: {"rng": 1}, "use seed"),
]


@pytest.mark.parametrize(("change", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named(d, change, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        yates.linear_test(**{"y": d.spend, "x": d.arm, **change(d)})


def test_an_interval_is_refused_where_there_is_none(d):
    with pytest.raises(ValueError, match="x makes 2 columns"):
        yates.linear_test(d.spend, d.diet).confidence_interval()
    with pytest.raises(ValueError, match="level is 95"):
        yates.linear_test(d.spend, d.arm).confidence_interval(95)
    with pytest.raises(MemoryError, match="the interval needs"):
        yates.linear_test(d.spend, d.arm, n_resamples=10**13, stop_after=1).confidence_interval()


def test_numbers_as_text_are_refused_unless_they_are_categorical(d):
    age = without_one((d.age % 15).astype(str), "unknown")
    with pytest.raises(
        ValueError, match="covariates column 'age' is text, such as 'unknown', with 11 different"
    ):
        yates.linear_test(d.spend, d.arm, age)
    with pytest.raises(ValueError, match="with 7 different numbers"):
        yates.linear_test(np.arange(12), ["a", "b"] * 6, list("123456712345"))
    assert figures(d.spend, d.arm, age.astype("category")).expected == figures(d.spend, d.arm, "aged " + age)
    assert yates.linear_test(d.spend, ["1", "2", "3"] * 8).terms == ["2 minus 1", "3 minus 1"]


@pytest.mark.parametrize("argument", ["x", "covariates", "strata"])
def test_labels_that_look_alike_are_refused_unless_they_are_categorical(d, argument):
    labels = pd.Series(["drug", "control", "Control "] * 8, d.index)

    def test(column):
        return yates.linear_test(**{"y": d.spend, "x": d.arm, argument: column}, seed=1).pvalue

    with pytest.raises(ValueError, match="'control' and 'Control ' differ only .* or pass a categorical"):
        test(labels)
    assert test(labels.astype("category")) == test(labels.replace("Control ", "Z"))


DATES = pd.to_datetime(["2024-03-01", "2023-11-05"]).as_unit("ns")


@pytest.mark.parametrize(
    "categorical",
    [
        lambda codes: pd.Categorical.from_codes(codes, DATES),
        lambda codes: pd.Series(pd.Categorical.from_codes(codes, DATES.tz_localize("UTC"), ordered=True)),
        lambda codes: pd.CategoricalIndex(pd.Categorical.from_codes(codes, DATES - DATES[1])),
        lambda codes: pa.DictionaryArray.from_arrays(codes, [30, 10]),
        lambda codes: pa.table({"dose": pa.DictionaryArray.from_arrays(codes, ["low", "high"])}),
        lambda codes: pa.record_batch({"day": pa.DictionaryArray.from_arrays(codes, pa.array(DATES))}),
        lambda codes: pd.Series(
            pd.arrays.ArrowExtensionArray(pa.DictionaryArray.from_arrays(codes, [30, 10]))
        ),
        lambda codes: pl.Series(np.array(["low", "high"])[codes], dtype=pl.Enum(["none", "low", "high"])),
        lambda codes: pl.Series(np.array(["early", "late"])[codes], dtype=pl.Categorical),
    ],
)
def test_a_categorical_of_any_library_and_type_keeps_its_order(d, categorical):
    codes = np.array([1, 0] * 12)
    y = d.spend.to_numpy()
    result = yates.linear_test(y, categorical(codes))
    assert result.estimate == pytest.approx(y[codes == 1].mean() - y[codes == 0].mean())
    assert " minus " in result.terms[0]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_pyarrow_give_what_pandas_gives(d, convert):
    # As floats, these two ids would be equal.
    d = d.assign(
        ward=2**60 + np.arange(ROWS) // 12, stamp=d.spend + 2**60, half=d.spend / 2, rich=d.spend > 20
    )
    d = d.astype({"diet": "category"}).reset_index(drop=True)

    def printed(frame_of):
        names = [["stamp", "half", "rich"], ["arm"], ["age", "diet"], ["ward", "half_day"]]
        y, x, covariates, strata = (frame_of(d.assign(half_day=0.5)[each]) for each in names)
        return repr(yates.linear_test(y, x, covariates, strata=strata, seed=1))

    assert printed(convert) == printed(lambda frame: frame)
    assert "arm, given age and diet, within ward and half_day" in printed(convert)


def test_columns_of_y_may_share_a_name(d):
    result = yates.linear_test(d[["spend", "age", "spend"]], d.arm, seed=1)
    assert result.columns == ["spend", "age", "spend"] and result.pvalue[0] == result.pvalue[2]


@pytest.mark.parametrize("options", [{}, {"adjust": "max"}, {"stop_after": 5}])
def test_a_column_without_a_statistic_is_nan_and_spoils_no_other(d, options):
    good = pd.DataFrame({"a": d.spend, "b": d.spend % 7})
    y = good.assign(
        gap=without_one(d.spend.astype("Int64")), flat=0.1, linear=0.3 * d.age + 1000.1, big=np.inf
    )
    with pytest.warns(UserWarning) as caught:
        result = yates.linear_test(y, d.arm, d.age, seed=1, **options)
    messages = [str(warning.message) for warning in caught]
    assert messages[0].startswith("y column 'gap' has a missing") and "1 more of the 6" in messages[0]
    assert messages[1].startswith("y column 'flat' doesn't vary") and "1 more of the 6" in messages[1]
    assert {warning.filename for warning in caught} == {__file__}
    expected = yates.linear_test(good, d.arm, d.age, seed=1, **options)
    for name in ("estimate", "statistic", "pvalue", *["adjusted_pvalue"] * ("adjust" in options)):
        assert getattr(result, name) == pytest.approx([*getattr(expected, name), *[np.nan] * 4], nan_ok=True)

    with pytest.warns(UserWarning, match="^y doesn't vary"):
        alone = yates.linear_test([7] * ROWS, d.arm, **options)
    assert np.isnan([alone.estimate, alone.statistic, alone.pvalue, *alone.confidence_interval()]).all()


def test_a_result_prints_its_names_and_the_strongest_columns(d):
    result = yates.linear_test(d.spend, d[["diet", "age"]], d.arm, strata=d.site, seed=1)
    title, header, row, _, *estimates, _ = (re.split(" {2,}", line) for line in repr(result).splitlines())
    assert title == ["Linear test of diet and age, given arm, within site"]
    assert header == ["", "Wald", "pvalue"] and row[0] == "spend"
    assert [name for name, _ in estimates] == [
        "diet: rice minus corn",
        "diet: soy minus corn",
        "slope on age",
    ]
    shown = [float(text) for text in (*row[1:], *(value for _, value in estimates))]
    assert shown == pytest.approx([result.statistic, result.pvalue, *result.estimate], 1e-3)

    genes = pd.DataFrame(np.random.default_rng(2).normal(size=(ROWS, 300)), d.index).add_prefix("g")
    genes["g77"] += 9 * (d.arm == "new")
    lines = repr(yates.linear_test(genes, d.arm, adjust="max")).splitlines()
    assert len(lines) == 14 and lines[2].startswith("g77 ") and "10 of 300" in lines[-2]
    assert "y[77] " in repr(yates.linear_test(genes.to_numpy(), d.arm))


def test_no_library_of_frames_is_needed():
    script = "import sys, yates; print(yates.linear_test([1, 2, 4, 7], list('aabb'))); print(*sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "b minus a" in printed and not {"pandas", "polars", "pyarrow", "scipy"} & set(printed.split())
