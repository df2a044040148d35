"""``linear_test``: Freedman and Lane's permutation test of some columns of a linear model."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Whole, choice, points_to_seed, shown, thread_limit, warn, whole, whole_or_none
from .._permutations import Permutations
from .._rearrangements import Rearrangements
from .._samples import Array
from ._columns import Column, columns_of, outcomes_of, require_same_rows
from ._doubts import warn_of_doubts
from ._interval import Inversion
from ._model import Fit, Model
from ._pvalues import Resamples
from ._result import LinearTestResult
from ._statistic import LinearStatistic
from ._terms import strata_of, terms_of

if TYPE_CHECKING:
    from distributed import Client


@points_to_seed
def linear_test(
    y: ArrayLike,
    x: ArrayLike,
    covariates: ArrayLike | None = None,
    *,
    strata: ArrayLike | None = None,
    alternative: Literal["two-sided", "less", "greater"] = "two-sided",
    n_resamples: Whole = 9999,
    adjust: Literal["max"] | None = None,
    stop_after: Whole | None = None,
    seed: Whole | None = None,
    stream: Whole = 0,
    threads: Whole | None = None,
    client: "Client | None" = None,
    progress: bool = False,
) -> LinearTestResult:
    """A permutation test of whether ``y`` depends on ``x``, given any covariates and strata.

    Every argument has a row for each observation, and may be an array, a series or a data frame. Numbers
    count as they are, and booleans as 0 and 1. Text and categoricals are groups, each of which is compared
    with the first in sorted or categorical order.

    Two groups or one slope get a t that allows unequal variances. More get the classical F.

    Args:
        y: One column of outcomes, or many, each of which gets a test.
        x: What is tested: groups, numbers, or several such columns together.
        covariates: What is adjusted for.
        strata: Labels within which observations move, such as pairs, sites or batches. Each stratum also
            gets its own intercept. With several columns, each combination of labels is a stratum.
        alternative: ``greater`` and ``less`` are for the sign of a single coefficient.
        n_resamples: How many random permutations to use.
        adjust: ``max`` also gives p-values that control the family-wise error over the columns of ``y``.
        stop_after: Stops a column once so many of its resamples were at least as extreme. Then only small
            p-values cost many resamples. 20 is a good value.
        seed: Fixes the result. By default one is drawn and returned.
        stream: One of the seed's independent streams.
        threads: The threads that make permutations, here or on each worker.
        client: A Dask client, whose workers then share the resamples.
        progress: Whether to show a progress bar; needs tqdm.
    """
    side = choice("alternative", alternative, ("two-sided", "less", "greater"))
    count = whole("n_resamples", n_resamples, 1, 2**62)
    method = None if adjust is None else choice("adjust", adjust, ("max",))
    enough = whole_or_none("stop_after", stop_after, 1, 2**62)
    if method is not None and enough is not None:
        raise ValueError("adjust needs every resample of every column, so it can't be used with stop_after")

    require_same_rows(y=y, x=x, covariates=covariates, strata=strata)
    outcomes, names = outcomes_of(y)
    x_columns = columns_of("x", x)
    covariate_columns = columns_of("covariates", covariates)
    strata_columns = columns_of("strata", strata)
    terms = terms_of(x_columns)
    is_t = len(terms) == 1
    if not is_t and side != "two-sided":
        raise ValueError(
            f"alternative is {side!r}, but {_listed(x_columns)} makes {len(terms)} columns, and their F test "
            "has no direction: leave alternative out"
        )
    strata_numbers = strata_of(strata_columns) if strata_columns else None
    model = Model(terms, terms_of(covariate_columns), np.array(strata_numbers or [0] * len(outcomes)))

    table = outcomes.reshape(len(outcomes), -1)
    fit, has_test = _fit(model, table, names)
    warn_of_doubts(model, fit, side, is_adjusted=method is not None)
    statistic = LinearStatistic(model.formula, fit.residuals, fit.rounding, side)
    drawn = Permutations(
        len(outcomes),
        seed,
        stream=stream,
        take=statistic.take,
        strata=strata_numbers,
        literal=True,
        threads=threads,
    )
    rearrangements = Rearrangements(drawn, thread_limit(threads))
    resamples = Resamples(rearrangements, count, method is not None, enough, client, progress)
    pvalues = resamples.pvalues(statistic, table[:, has_test])

    def like_y(values: Array, lacking: float = np.nan) -> Any:
        """From values for the columns that have a test."""
        filled = np.full((*values.shape[:-1], len(has_test)), lacking, values.dtype)
        filled[..., has_test] = values
        return filled.reshape((*values.shape[:-1], *outcomes.shape[1:]))[()]

    return LinearTestResult(
        estimate=like_y(fit.estimate[0] if is_t else fit.estimate),
        statistic=like_y(fit.statistic if is_t else fit.statistic**2),
        pvalue=like_y(pvalues.plain),
        adjusted_pvalue=None if method is None else like_y(pvalues.adjusted),
        n_resamples=count if enough is None else like_y(pvalues.resamples, 0),
        max_resamples=count,
        seed=drawn.seed,
        stream=whole("stream", stream),
        alternative=side,
        adjust=method,
        stop_after=enough,
        terms=[term.name for term in terms],
        columns=names,
        _title=_title(x_columns, covariate_columns, strata_columns),
        _inversion=Inversion.of(model, fit, rearrangements, thread_limit(threads)) if is_t else None,
    )


def _fit(model: Model, table: Array, names: list[Hashable] | None) -> tuple[Fit, Array]:
    """The fit of the columns that have a statistic, and which those are."""
    is_finite = np.asarray(np.isfinite(table).all(axis=0))
    fit = model.fit(np.where(is_finite, table, table.dtype.type(0)))
    has_test = ~np.isnan(fit.statistic)
    _warn_of_columns(~is_finite, names, "has a missing or infinite value")
    _warn_of_columns(is_finite & ~has_test, names, "doesn't vary, once covariates and strata are allowed for")
    return fit.only(has_test), has_test


def _warn_of_columns(are_faulty: Array, names: list[Hashable] | None, fault: str) -> None:
    faulty = np.flatnonzero(are_faulty).tolist()
    if not faulty:
        return
    is_alone = names is None and len(are_faulty) == 1
    first = "y" if is_alone else f"y column {shown(faulty[0] if names is None else names[faulty[0]])}"
    others = f". The same goes for {len(faulty) - 1} more of the {len(are_faulty)}" if len(faulty) > 1 else ""
    warn(f"{first} {fault}, so its p-value is NaN{others}")


def _listed(columns: list[Column]) -> str:
    names = [column.name for column in columns]
    if len(names) > 5:
        names[4:] = [f"{len(names) - 4} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _title(x: list[Column], covariates: list[Column], strata: list[Column]) -> str:
    parts = {"Linear test of": x, "given": covariates, "within": strata}
    return ", ".join(f"{words} {_listed(columns)}" for words, columns in parts.items() if columns)
