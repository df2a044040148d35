"""``linear_test``: Freedman and Lane's permutation test of some columns of a linear model."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Whole, choice, points_to_seed, shown, warn, whole, whole_or_none
from .arrays import Array
from .columns import columns_of, outcomes_of, require_same_rows
from .counting import Resamples, Tails
from .frames import Column
from .interval import Inversion, linear_estimates
from .linear_result import LinearTestResult
from .max_t import MaxT
from .model import Fit, Model
from .rearrangements import Rearrangements
from .spreads import require_equal_spreads
from .stopping import test_until
from .summed import linear_statistic
from .terms import require_complete, strata_of, terms_of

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

    Two groups or one slope get a t, and more get Wald's test. Both allow unequal spreads.

    Args:
        y: One column of outcomes, or many, each of which gets a test.
        x: What is tested: groups, numbers, or several such columns together.
        covariates: What is adjusted for.
        strata: Labels within which observations move, such as pairs, sites or batches. Each stratum also
            gets its own intercept. With several columns, each combination of labels is a stratum.
        alternative: ``greater`` and ``less`` are for the sign of a single coefficient.
        n_resamples: How many random permutations to use.
        adjust: ``max`` also gives p-values that control the family-wise error over the columns of ``y``.
            It is refused if the groups' spreads differ.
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
    term_names = [term.name for term in terms if not term.is_reference]
    is_t = len(term_names) == 1
    if not is_t and side != "two-sided":
        raise ValueError(
            f"alternative is {side!r}, but {_listed(x_columns)} makes {len(term_names)} columns, and their "
            "test has no direction: leave alternative out"
        )
    strata_numbers = strata_of(strata_columns) if strata_columns else None
    model = Model(terms, terms_of(covariate_columns), np.array(strata_numbers or [0] * len(outcomes)))
    fit = _fit(model, outcomes.reshape(len(outcomes), -1), names)
    if method is not None:
        require_equal_spreads(model, fit)

    # A skewed column gets its p-value from the contrasts, but its part in max-T from Wald's statistic.
    has_test = ~np.isnan(fit.statistic)
    by_contrasts = has_test & fit.goes_by_tails & (not is_t)
    by_formula = has_test & (~by_contrasts | (method is not None))
    rearrangements = Rearrangements(len(outcomes), strata_numbers, seed, stream, threads)
    resamples = Resamples(rearrangements, count, client, progress)
    pvalue, adjusted = np.full((2, len(has_test)), np.nan)
    taken = np.zeros(len(has_test), int)
    for columns in (each for each in (by_formula, by_contrasts) if each.any()):
        formula = model.formula if columns is by_formula else model.contrasts()
        statistic = linear_statistic(model, formula, fit.only(columns))
        ties = statistic.ties()
        tails = Tails.of(side, *ties, statistic.by_size)
        if enough is not None:
            pvalue[columns], taken[columns] = test_until(enough, resamples, statistic, tails)
        elif method is not None and columns is by_formula:
            max_t = MaxT(statistic.observed, *ties, side, scale=None)
            outcome = resamples.test(statistic, tails, max_t, keep_null=False)
            pvalue[columns], adjusted[columns] = outcome.pvalue, outcome.adjusted
        else:
            pvalue[columns] = resamples.test(statistic, tails, None, keep_null=False).pvalue

    def like_y(values: Array) -> Any:
        return values.reshape((*values.shape[:-1], *outcomes.shape[1:]))[()]

    inversion = None
    if is_t:
        by_size = ~fit.goes_by_tails & (side == "two-sided")
        estimates = linear_estimates(model, fit, has_test)
        inversion = Inversion(estimates, rearrangements, count, side, by_size, outcomes.shape[1:])
    return LinearTestResult(
        estimate=like_y(np.where(has_test, fit.estimate[0] if is_t else fit.estimate, np.nan)),
        statistic=like_y(fit.statistic if is_t else fit.statistic**2),
        pvalue=like_y(pvalue),
        adjusted_pvalue=None if method is None else like_y(np.maximum(adjusted, pvalue)),
        n_resamples=count if enough is None else like_y(taken),
        max_resamples=count,
        seed=rearrangements.seed,
        stream=whole("stream", stream),
        alternative=side,
        adjust=method,
        stop_after=enough,
        terms=term_names,
        columns=names,
        _title=_title(x_columns, covariate_columns, strata_columns),
        _inversion=inversion,
        _joint_statistic="Wald",
    )


def _fit(model: Model, table: Array, names: list[Hashable] | None) -> Fit:
    """Among many columns, one without a statistic must not stop the others."""
    if table.shape[1] == 1:
        require_complete(Column("y", names[0] if names else None, table[:, 0]))
    fit = model.fit(table)
    _warn_of_columns(~fit.is_finite, names, "has a missing or infinite value")
    is_flat = fit.is_finite & np.isnan(fit.statistic)
    _warn_of_columns(is_flat, names, "doesn't vary, once covariates and strata are allowed for")
    return fit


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
