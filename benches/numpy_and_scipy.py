"""Prints the Python table of docs/performance.md: Yates against numpy and scipy, on one thread."""

import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import scipy.stats
from numpy.typing import NDArray

import yates

ROWS, SIZE = 1_000_000, 100


def race(name: str, ours: Callable[[], object], peer: str, ways: Sequence[Callable[[], object]]) -> None:
    """Takes turns, and keeps the best time of ours and of the peer's fastest way."""
    rounds = [[timeit.timeit(way, number=1) for way in (ours, *ways)] for _ in range(3)]
    our_time, *peer_times = np.min(rounds, axis=0)
    print(
        f"| {name} | {our_time:.3f} s | {peer} | {min(peer_times):.2f} s | {min(peer_times) / our_time:.1f} |"
    )


def numpy_rows(dtype: str, bits: Callable[[int], np.random.BitGenerator]) -> object:
    rows = np.tile(np.arange(SIZE, dtype=dtype), (ROWS, 1))
    return np.random.Generator(bits(1)).permuted(rows, axis=1, out=rows)


def numpy_choice(bits: Callable[[int], np.random.BitGenerator]) -> object:
    return np.random.Generator(bits(1)).choice(10**9, 10**7, replace=False)


def mean_difference(x: NDArray[Any], y: NDArray[Any], axis: int) -> Any:
    return x.mean(axis) - y.mean(axis)


def main() -> None:
    print("| work | Yates | compared with | its time | × |\n| --- | --- | --- | --- | --- |")
    for dtype in ("uint8", "int64"):
        ours = partial(yates.Permutations(SIZE, 1, dtype=dtype, threads=1).__getitem__, slice(ROWS))
        race(
            f"10^6 rows of 100, {dtype}",
            ours,
            "numpy",
            [partial(numpy_rows, dtype, bits) for bits in (np.random.PCG64, np.random.SFC64)],
        )

    sample = partial(yates.Permutations(10**9, 1, take=10**7, threads=1).__getitem__, 0)
    choices = [partial(numpy_choice, bits) for bits in (np.random.PCG64, np.random.SFC64)]
    race("10^7 of 10^9", sample, "numpy's `choice`", choices)

    data = tuple(np.random.default_rng(1).normal(size=(2, SIZE // 2)))
    test = partial(yates.permutation_test, data, mean_difference, n_resamples=ROWS, seed=1, threads=1)
    scipy_test = partial(scipy.stats.permutation_test, data, mean_difference, n_resamples=ROWS, rng=1)
    race(
        "50 + 50 values, 10^6 resamples",
        test,
        "scipy",
        [partial(scipy_test, batch=batch) for batch in (1000, 10_000)],
    )


if __name__ == "__main__":
    main()
