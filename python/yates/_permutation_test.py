"""Permutation tests, with scipy's conventions."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import label_numbers, whole, whole_or_none
from ._permutations import Permutations
from ._resampling import Array, Counts, Design, Resampling, Statistic
from ._table import rows_within, split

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
    n_resamples: SupportsIndex = 9999,
    batch: SupportsIndex | None = None,
    alternative: Literal["two-sided", "less", "greater"] = "two-sided",
    axis: int = 0,
    seed: SupportsIndex | None = None,
    stream: SupportsIndex = 0,
    strata: Iterable[Hashable] | None = None,
    threads: SupportsIndex | None = None,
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
    _require_one_of("permutation_type", permutation_type, ("independent", "samples", "pairings"))
    _require_one_of("alternative", alternative, ("two-sided", "less", "greater"))
    if not callable(statistic):
        raise TypeError(f"statistic is {statistic!r}, but must be a function")
    n_resamples = whole("n_resamples", n_resamples, 1, 2**62)
    design = Design.of(
        permutation_type, _samples(data, axis), None if strata is None else label_numbers(strata)
    )
    compute = Statistic(statistic, _takes_axis(statistic) if vectorized is None else vectorized)
    permutations = Permutations(
        design.pooled.shape[-1], seed, stream=stream, strata=design.strata, threads=threads
    )
    observed = compute([design.pooled[..., columns].copy() for columns in design.samples])
    batch = whole_or_none("batch", batch, 1) or rows_within(_BATCH_VALUES, design.pooled.size)
    resampling = Resampling(design, compute, permutations, observed, batch, keep_null)

    parts = list(split(range(n_resamples), batch * -(-n_resamples // (batch * _PARTS))))
    counts = _count(resampling, parts, client, progress)
    less = (sum(part.at_most for part in counts) + 1) / (n_resamples + 1)
    greater = (sum(part.at_least for part in counts) + 1) / (n_resamples + 1)
    pvalue = {"less": less, "greater": greater, "two-sided": np.minimum(2 * np.minimum(less, greater), 1)}
    # Nothing compares with NaN, which would pass for the smallest p-value.
    undefined = observed != observed
    null = np.concatenate([batch for part in counts for batch in part.null]) if keep_null else None
    return PermutationTestResult(
        observed[()], np.where(undefined, np.nan, pvalue[alternative])[()], null, permutations.seed
    )


def _require_one_of(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")


def _takes_axis(function: Callable[..., Any]) -> bool:
    try:
        return "axis" in inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return False


def _samples(data: Sequence[ArrayLike], axis: int) -> list[Array]:
    """The samples with their observations along the last axis, and their other axes broadcast."""
    arrays = [np.asarray(sample) for sample in data] if isinstance(data, Iterable) else []
    if not arrays or any(array.ndim == 0 or array.size == 0 for array in arrays):
        raise ValueError("data must be a sequence of samples that aren't empty, such as (x, y)")
    ndim = max(array.ndim for array in arrays)
    axis = whole("axis", axis, -ndim, ndim - 1)
    arrays = [np.moveaxis(np.array(array, ndmin=ndim), axis, -1) for array in arrays]
    try:
        shape = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    except ValueError as error:
        raise ValueError(f"data has samples whose other axes don't match: {error}") from None
    return [np.broadcast_to(array, (*shape, array.shape[-1])) for array in arrays]


def _count(
    resampling: Resampling, parts: list[range], client: "Client | None", progress: bool
) -> list[Counts]:
    with ExitStack() as stack:
        results: Iterator[Counts] = map(resampling.count, parts)
        if client is not None:
            from dask.delayed import delayed

            # One task holds the data, so it is sent once, and again if its worker dies.
            shared = delayed(resampling, traverse=False)
            futures = client.compute([shared.count(part) for part in parts], optimize_graph=False)
            stack.callback(client.cancel, futures)
            results = (future.result() for future in futures)
        if progress:
            from tqdm.auto import tqdm

            return list(tqdm(results, total=len(parts), unit="resample", unit_scale=len(parts[0])))
        return list(results)
