"""Permutation tests, with scipy's conventions."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Whole, choice, points_to_seed, shown, thread_limit, warn, whole, whole_or_none
from ._counting import NullDistribution, Resampling, TailCounter, count_all
from ._design import Design, design_of
from ._doubts import warn_of_pooling, warn_of_spreads, warn_of_swamped_columns, warn_of_two_sides
from ._function import FunctionStatistic
from ._intervals import Shifts
from ._named import NAMES, NamedStatistic
from ._observation_labels import Labels, Observations, index_of
from ._permutations import Permutations
from ._pilot import PILOT_RESAMPLES, is_off_centre, spread_over
from ._rearrangements import MAX_EXACT, Rearrangements, count_of
from ._result import PermutationTestResult
from ._samples import Array, samples_of
from ._step_down import SCALE_RESAMPLES, Scale, StepDown
from ._table import split
from ._ties import tolerance_of

if TYPE_CHECKING:
    from distributed import Client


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
        alternative: ``two-sided``, the default, is twice the smaller of the other two. A statistic like F
            needs ``greater``.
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
    design, strata_numbers = _design(kind, data, axis, strata, clusters)
    name = None if callable(statistic) else choice("statistic", statistic, NAMES)
    exact, count = _resamples(design, exact, n_resamples, is_named=name is not None)
    wants_step_down = adjust is not None and choice("adjust", adjust, ("max",)) == "max"
    batch_rows = whole_or_none("batch", batch, 1)
    compute = (
        FunctionStatistic(statistic, vectorized, design, batch_rows)
        if callable(statistic)
        else NamedStatistic(str(name), design)
    )

    # The first positions are the first sample's, whatever their strata.
    drawn = Permutations(
        design.size,
        seed,
        stream=stream,
        take=compute.take,
        strata=design.strata,
        literal=True,
        threads=threads,
    )
    rearrangements = Rearrangements(design if exact else drawn, thread_limit(threads))
    resampling = Resampling(compute, rearrangements, compute.batch)
    first = resampling.gathered([range(min(PILOT_RESAMPLES, count))])
    null = NullDistribution(count, first) if keep_null else None
    pilot = resampling.gathered(spread_over(count, len(first))) if exact and count > len(first) else first
    observed = compute.observed
    if tolerance is None:
        width = tolerance_of(observed, pilot, compute.data, compute.own_tolerance, is_named=name is not None)
    else:
        width = _given_tolerance(tolerance, observed)
    low, high = (observed, observed) if width is None else (observed - width, observed + width)
    margin = 0.0 if width is None else width

    has_strata = strata_numbers is not None and max(strata_numbers) > 0
    if strata_numbers and has_strata and is_off_centre(pilot, margin):
        warn_of_pooling(design, strata_numbers, pilot, is_named=name is not None)
    warn_of_spreads(design, name, observed, wants_step_down)
    if alternative is None and isinstance(compute, FunctionStatistic):
        warn_of_two_sides(compute, pilot)

    step_down = None
    if wants_step_down:
        # Two-sided, every null must be centred on 0. One-sided, they need only share a centre.
        centre = 0 if side == "two-sided" else None
        needs_scale = has_strata or (name is None and is_off_centre(pilot, margin, centre))
        step_down = StepDown(observed, margin, side, _scale(resampling, count) if needs_scale else None)
    counter = TailCounter(resampling, np.asarray(low), np.asarray(high), step_down, keep_null)
    counts = count_all(counter, first, count, null, client, progress)

    # Drawn resamples don't include the data itself.
    own = int(not exact)
    extreme = {
        "less": counts.at_most,
        "greater": counts.at_least,
        "two-sided": np.minimum(counts.at_most, counts.at_least),
    }[side]
    pvalue = np.minimum((2 if side == "two-sided" else 1) * ((extreme + own) / (count + own)), 1)
    pvalue = np.where(_undefined(observed, counts.undefined, count), np.nan, pvalue)
    adjusted = None
    if step_down is not None:
        adjusted = np.maximum(step_down.pvalues((counts.by_step_down + own) / (count + own)), pvalue)[()]
        if name in (None, "mean"):
            warn_of_swamped_columns(pvalue, adjusted)
    return PermutationTestResult(
        statistic=np.asarray(compute.reported)[()],
        pvalue=pvalue[()],
        null_distribution=None if null is None else null.values,
        seed=drawn.seed,
        stream=whole("stream", stream),
        exact=exact,
        n_resamples=count,
        adjusted_pvalue=adjusted,
        permutation_type=kind,
        alternative=side,
        tolerance=tolerance,
        _extreme=extreme,
        _shifts=Shifts(design, resampling) if name == "mean" else None,
    )


def _design(
    kind: str, data: Sequence[ArrayLike], axis: int, strata: Labels | None, clusters: Labels | None
) -> tuple[Design, list[int] | None]:
    """With it comes the stratum of each observation."""
    given = list(data) if isinstance(data, Iterable) else []
    samples, axis = samples_of(given, axis)
    observations = Observations(
        sizes=[sample.shape[-1] for sample in samples],
        indexes=[index_of(sample, axis) for sample in given],
        are_paired=kind != "independent",
    )
    observations.warn_of_reordered_pairs()
    strata_numbers = observations.numbers_of("strata", strata)
    cluster_numbers = observations.numbers_of("clusters", clusters)
    return design_of(kind, samples, strata_numbers, cluster_numbers), strata_numbers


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
    every, as_text = count_of(design)
    if every is not None and every <= MAX_EXACT and (must or every <= drawn):
        return True, every
    if must:
        raise ValueError(
            f"there are {as_text} rearrangements, but an exact test takes at most {MAX_EXACT}: "
            "draw n_resamples of them"
        )
    return False, drawn


def _scale(resampling: Resampling, count: int) -> Scale:
    if resampling.rearrangements.drawn is not None:
        # These come after the counted ones, so that the scale favours none of those over the data.
        pieces = [[part] for part in split(range(count, count + SCALE_RESAMPLES), PILOT_RESAMPLES)]
    elif count <= SCALE_RESAMPLES:
        pieces = [[range(count)]]
    else:
        spread = spread_over(count, SCALE_RESAMPLES)
        pieces = [spread[at : at + PILOT_RESAMPLES] for at in range(0, len(spread), PILOT_RESAMPLES)]
    return Scale.of(lambda: map(resampling.gathered, pieces))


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
    return width.astype(float)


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
