"""Permutation tests, with scipy's conventions."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Whole, choice, points_to_seed, shown, warn, whole, whole_or_none
from .arrays import Array
from .counting import Resamples, Tails
from .design import Design, design_of
from .frames import index_of
from .function import FunctionStatistic
from .interval import Inversion
from .max_t import SCALE_RESAMPLES, MaxT, scale_of
from .named import NAMES, named_statistic
from .observation_labels import Labels, Observations
from .permutation_result import PermutationTestResult
from .rearrangements import Rearrangements
from .sample_statistic import SampleStatistic
from .samples import samples_of
from .studentised import Studentised

if TYPE_CHECKING:
    from distributed import Client

MAX_EXACT = 10**9


@points_to_seed
def permutation_test(
    data: Sequence[ArrayLike],
    statistic: Callable[..., Any] | str,
    *,
    permutation_type: Literal["independent", "samples", "pairings", "shifts"] = "independent",
    vectorized: bool | None = None,
    n_resamples: Whole = 9999,
    batch: Whole | None = None,
    alternative: Literal["two-sided", "less", "greater"] | None = None,
    axis: int = 0,
    seed: Whole | None = None,
    stream: Whole = 0,
    strata: Labels | None = None,
    threads: Whole | None = None,
    client: "Client | None" = None,
    keep_null: bool = True,
    progress: bool = False,
    exact: bool | None = None,
    clusters: Labels | None = None,
    adjust: Literal["max"] | None = None,
    tolerance: ArrayLike | None = None,
) -> PermutationTestResult:
    """A permutation test, whose p-values are the same for any batch, threads or workers.

    It is for a statistic of your own. For means, slopes and covariates, :func:`linear_test` is simpler.
    The arguments up to ``axis`` are those of ``scipy.stats.permutation_test``.

    Args:
        data: The samples.
        statistic: ``mean``, ``t``, ``rank`` or ``correlation``; or a function that takes the samples, and
            ``axis`` if it is vectorised.
        permutation_type: ``independent`` moves observations between samples. ``samples`` swaps within
            each pair, or flips the signs of a single sample. ``pairings`` reorders each sample.
            ``shifts`` rotates the second of two time series.
        vectorized: By default, whether ``statistic`` has a parameter called ``axis``.
        n_resamples: How many random permutations to use. ``numpy.inf`` means ``exact=True``.
        batch: The resamples for each call of a vectorised function, whose last bits may depend on it.
        alternative: By default ``two-sided``. It must be given for a function that is never negative: a
            distance like F needs ``greater``.
        axis: The axis along which each sample's observations lie.
        seed: Fixes the result. By default one is drawn and returned.
        stream: One of the seed's independent streams.
        strata: Labels within which observations move: one for each observation, sample after sample,
            or for ``pairings`` one for each pair; or one list of labels for each sample.
        threads: The threads that make permutations, here or on each worker.
        client: A Dask client, whose workers then share the resamples.
        keep_null: Whether to return the null distribution. Without it, memory is constant.
        progress: Whether to show a progress bar; needs tqdm.
        exact: Whether to take each rearrangement once, up to a billion. By default a named statistic does if
            there are at most ``n_resamples``, and a function doesn't.
        clusters: Labels of observations, or with ``samples`` of pairs, that move only together. They are
            given like ``strata``.
        adjust: ``max`` also gives p-values that control the family-wise error over all other axes.
        tolerance: The distance from the observed statistic within which a resample is a tie.
    """
    kind = choice("permutation_type", permutation_type, ("independent", "samples", "pairings", "shifts"))
    side = "two-sided"
    if alternative is not None:
        side = choice("alternative", alternative, ("two-sided", "less", "greater"))
    design = _design(kind, data, axis, strata, clusters)
    name = None if callable(statistic) else choice("statistic", statistic, NAMES)
    exact, count = _resamples(design, exact, n_resamples, is_named=name is not None)
    is_adjusted = adjust is not None and choice("adjust", adjust, ("max",)) == "max"
    batch_rows = whole_or_none("batch", batch, 1)
    compute: SampleStatistic
    if callable(statistic):
        compute = FunctionStatistic(statistic, vectorized, design, batch_rows)
        if alternative is None:
            compute.require_two_sides()
    else:
        compute = named_statistic(str(name), design, is_adjusted)
    classes = design.classes if exact else None
    rows = Rearrangements(design.size, design.strata, seed, stream, threads, classes, kind == "shifts")

    observed = compute.observed
    low, high = compute.ties() if name or tolerance is None else (observed, observed)
    if tolerance is not None:
        width = _given_tolerance(tolerance, compute.reported) / compute.unit
        low, high = np.minimum(low, observed - width), np.maximum(high, observed + width)
    max_t = _max_t(compute, low, high, side) if is_adjusted else None
    tails = Tails.of(side, low, high, compute.by_size)
    outcome = Resamples(rows, count, client, progress).test(compute, tails, max_t, bool(keep_null))
    if keep_null and isinstance(compute, Studentised):
        compute.to_reported(outcome.null, rows)

    shape = compute.reported.shape
    undefined = _undefined(observed.reshape(shape), outcome.undefined.reshape(shape), count)

    shifts = (
        Inversion(compute.estimates(), rows, count, side, tails.by_size, shape) if name == "mean" else None
    )

    def shaped(pvalues: Array) -> Any:
        return np.where(undefined, np.nan, pvalues.reshape(shape))[()]

    return PermutationTestResult(
        statistic=compute.reported[()],
        pvalue=shaped(outcome.pvalue),
        null_distribution=outcome.null.reshape(count, *shape) if keep_null else None,
        seed=rows.seed,
        stream=whole("stream", stream),
        exact=exact,
        n_resamples=count,
        adjusted_pvalue=shaped(outcome.adjusted) if is_adjusted else None,
        permutation_type=kind,
        alternative=side,
        tolerance=tolerance,
        _extreme=outcome.extreme.reshape(shape),
        _shifts=shifts,
        _by_size=tails.by_size.reshape(shape),
    )


def _design(
    kind: str, data: Sequence[ArrayLike], axis: int, strata: Labels | None, clusters: Labels | None
) -> Design:
    given = list(data) if isinstance(data, Iterable) else []
    samples, axis = samples_of(given, axis)
    observations = Observations(
        sizes=[sample.shape[-1] for sample in samples],
        indexes=[index_of(sample, axis) for sample in given],
        are_paired=kind != "independent",
    )
    observations.require_aligned_pairs()
    labels = observations.numbers_of("strata", strata), observations.numbers_of("clusters", clusters)
    return design_of(kind, samples, *labels)


@np.errstate(all="ignore")
def _max_t(statistic: SampleStatistic, low: Array, high: Array, side: str) -> MaxT:
    scale = None
    if not statistic.is_standardised:
        tolerance = np.nan_to_num(high.astype(float) - low.astype(float), posinf=0)
        scale = scale_of(partial(statistic.pilot, SCALE_RESAMPLES), side, tolerance)
    return MaxT(statistic.observed, low, high, side, scale)


def _resamples(design: Design, exact: bool | None, n_resamples: Whole, is_named: bool) -> tuple[bool, int]:
    """Whether the test is exact, and how many resamples it takes."""
    if exact is not None and not isinstance(exact, bool | np.bool_):
        raise TypeError(f"exact is {shown(exact)}, but must be True, False or None")
    wants_all = isinstance(n_resamples, float) and n_resamples == np.inf
    if wants_all and exact is not None and not exact:
        raise ValueError("n_resamples is inf, which means every rearrangement, but exact is False")
    drawn = 0 if wants_all else whole("n_resamples", n_resamples, 1, 2**62)
    must = bool(exact) or wants_all or design.kind == "shifts"
    if not must and not (exact is None and is_named):
        return False, drawn
    every, as_text = design.count()
    if every is not None and every <= MAX_EXACT and (must or every <= drawn):
        return True, every
    if must:
        raise ValueError(
            f"there are {as_text} rearrangements, but an exact test takes at most {MAX_EXACT}: "
            "draw n_resamples of them"
        )
    return False, drawn


def _given_tolerance(tolerance: ArrayLike, observed: Array) -> Array:
    width = np.asarray(tolerance)
    if (
        width.dtype.kind not in "iuf"
        or width.shape not in ((), observed.shape)
        or not np.all((width >= 0) & np.isfinite(width))
    ):
        raise ValueError(
            f"tolerance is {shown(tolerance)}, but must be a number from 0 up, or one for each column"
        )
    return width.astype(float).ravel()


def _undefined(observed: Array, nan_resamples: Array, n_resamples: int) -> Array:
    """Where there is no p-value. Nothing compares with NaN, which would pass for a small one."""
    undefined = np.asarray((observed != observed) | (nan_resamples > 0))
    where = f" in {undefined.sum()} of {undefined.size} columns" if undefined.ndim else ""
    if np.any(observed != observed):
        warn(f"the statistic of the data is NaN, so the p-value is NaN{where}")
    elif undefined.any():
        most = f"{'up to ' if undefined.ndim else ''}{nan_resamples.max()}"
        warn(f"the statistic is NaN for {most} of {n_resamples} resamples, so the p-value is NaN{where}")
    return undefined
