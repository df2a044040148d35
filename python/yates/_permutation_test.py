"""Permutation tests, with scipy's conventions."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Whole, choice, shown, warn, whole, whole_or_none
from ._design import design_of
from ._labels import label_numbers
from ._permutations import Permutations
from ._resampling import Comparison, Counts, Resampling, Statistic
from ._samples import Array, samples_of
from ._table import rows_within, split
from ._ties import PILOT_RESAMPLES, tolerance_of

if TYPE_CHECKING:
    from distributed import Client

# A batch of this many values stays in the cache.
_BATCH_VALUES = 1 << 17
# The most parts that the work is cut into: tasks for Dask, and steps of the progress bar.
_PARTS = 200


@dataclass(frozen=True)
class PermutationTestResult:
    """The result of :func:`permutation_test`.

    Attributes:
        statistic: The statistic of the data as given.
        pvalue: ``(b + 1) / (m + 1)``, where ``b`` of the ``m`` resamples were at least as extreme.
        null_distribution: The statistic of each resample, or ``None`` with ``keep_null=False``.
        seed: The seed, given or drawn.
    """

    statistic: Any
    pvalue: Any
    null_distribution: Array | None
    seed: int


def permutation_test(
    data: Sequence[ArrayLike],
    statistic: Callable[..., Any],
    *,
    permutation_type: Literal["independent", "samples", "pairings"] = "independent",
    vectorized: bool | None = None,
    n_resamples: Whole = 9999,
    batch: Whole | None = None,
    alternative: Literal["two-sided", "less", "greater"] = "two-sided",
    axis: int = 0,
    seed: Whole | None = None,
    stream: Whole = 0,
    strata: Iterable[Hashable] | None = None,
    threads: Whole | None = None,
    client: "Client | None" = None,
    keep_null: bool = True,
    progress: bool = False,
) -> PermutationTestResult:
    """A randomised permutation test, whose result is the same for any batch, threads or workers.

    The arguments up to ``axis`` are those of ``scipy.stats.permutation_test``. Unlike scipy, this never
    switches to enumerating every order.

    Args:
        data: The samples.
        statistic: Takes the samples, and ``axis`` if it is vectorised.
        permutation_type: ``independent`` moves observations between samples. ``samples`` swaps within
            each pair, or flips the signs of a single sample. ``pairings`` reorders each sample.
        vectorized: By default, whether ``statistic`` has a parameter called ``axis``.
        n_resamples: How many random permutations to use.
        batch: The resamples for each call of a vectorised statistic.
        alternative: ``two-sided`` is twice the smaller of the other two.
        axis: The axis along which each sample's observations lie.
        seed: Fixes the result. By default one is drawn and returned.
        stream: One of the seed's independent streams.
        strata: Labels within which observations move: one for each observation, sample after sample,
            or for ``pairings`` one for each pair.
        threads: The threads that make permutations, here or on each worker.
        client: A Dask client, whose workers then share the resamples.
        keep_null: Whether to return the null distribution. Without it, memory is constant.
        progress: Whether to show a progress bar; needs tqdm.
    """
    kind = choice("permutation_type", permutation_type, ("independent", "samples", "pairings"))
    side = choice("alternative", alternative, ("two-sided", "less", "greater"))
    if not callable(statistic):
        raise TypeError(f"statistic is {shown(statistic)}, but must be a function")
    n_resamples = whole("n_resamples", n_resamples, 1, 2**62)
    design = design_of(
        kind, samples_of(data, axis), None if strata is None else label_numbers("strata", strata)
    )
    compute = Statistic(statistic, _takes_axis(statistic) if vectorized is None else vectorized)
    permutations = Permutations(design.size, seed, stream=stream, strata=design.strata, threads=threads)
    observed = compute(design.observed())
    if observed.dtype.kind not in "biufmMO":
        raise TypeError(f"statistic returned dtype {observed.dtype}, but must give real numbers")
    pooled = [pool.values for pool in design.pools]
    batch = whole_or_none("batch", batch, 1) or rows_within(
        _BATCH_VALUES, sum(array.size for array in pooled)
    )
    resampling = Resampling(design, compute, permutations, observed.shape, batch)

    pilot = np.concatenate(list(resampling.values(range(min(PILOT_RESAMPLES, n_resamples)))))
    tolerance = tolerance_of(observed, pilot, pooled)
    low, high = (observed, observed) if tolerance is None else (observed - tolerance, observed + tolerance)
    comparison = Comparison(np.asarray(low), np.asarray(high), keep_null)
    parts = split(range(n_resamples), batch * -(-n_resamples // (batch * _PARTS)))
    after_pilot = [range(max(part.start, len(pilot)), part.stop) for part in parts if part.stop > len(pilot)]
    counts = [
        comparison.count([pilot]),
        *_count(_Counter(resampling, comparison), after_pilot, client, progress),
    ]

    less = (sum(part.at_most for part in counts) + 1) / (n_resamples + 1)
    greater = (sum(part.at_least for part in counts) + 1) / (n_resamples + 1)
    pvalue = {"less": less, "greater": greater, "two-sided": np.minimum(2 * np.minimum(less, greater), 1)}
    undefined = _undefined(observed, np.sum([part.undefined for part in counts], axis=0), n_resamples)
    null = np.concatenate([batch for part in counts for batch in part.null]) if keep_null else None
    return PermutationTestResult(
        observed[()], np.where(undefined, np.nan, pvalue[side])[()], null, permutations.seed
    )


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


def _takes_axis(function: Callable[..., Any]) -> bool:
    try:
        return "axis" in inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return False


@dataclass(frozen=True)
class _Counter:
    resampling: Resampling
    comparison: Comparison

    def count(self, indexes: range) -> Counts:
        return self.comparison.count(self.resampling.values(indexes))


def _count(counter: _Counter, parts: list[range], client: "Client | None", progress: bool) -> list[Counts]:
    with ExitStack() as stack:
        results: Iterator[Counts] = map(counter.count, parts)
        if client is not None:
            from dask.delayed import delayed

            # One task holds the data, so it is sent once, and again if its worker dies.
            shared = delayed(counter, traverse=False)
            futures = client.compute([shared.count(part) for part in parts], optimize_graph=False)
            stack.callback(client.cancel, futures)
            results = (future.result() for future in futures)
        if progress and parts:
            from tqdm.auto import tqdm

            return list(
                tqdm(results, total=len(parts), unit="resample", unit_scale=len(parts[len(parts) // 2]))
            )
        return list(results)
