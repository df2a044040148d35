"""Prints a table of rows and permutation tests: Yates against numpy and scipy, on one thread."""

from timing import HEADER, peak_mib, race  # isort: split

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.stats
from numpy.typing import NDArray

import yates

ROWS = 1_000_000
SIZE = 100


def numpy_rows(dtype: str, bits: Callable[[int], np.random.BitGenerator]) -> object:
    rows = np.tile(np.arange(SIZE, dtype=dtype), (ROWS, 1))
    return np.random.Generator(bits(1)).permuted(rows, axis=1, out=rows)


def numpy_choice(bits: Callable[[int], np.random.BitGenerator]) -> object:
    return np.random.Generator(bits(1)).choice(10**9, 10**7, replace=False)


def one_at_a_time(row: Callable[[int], object]) -> None:
    for index in range(ROWS):
        row(index)


def numpy_decks(bits: Callable[[int], np.random.BitGenerator]) -> None:
    permutation = np.random.Generator(bits(1)).permutation
    for _ in range(ROWS):
        permutation(52)


def mean_difference(x: NDArray[Any], y: NDArray[Any], axis: int) -> Any:
    return x.mean(axis) - y.mean(axis)


def welch(x: NDArray[Any], y: NDArray[Any], axis: int) -> Any:
    variance = x.var(axis, ddof=1) / x.shape[axis] + y.var(axis, ddof=1) / y.shape[axis]
    return mean_difference(x, y, axis) / np.sqrt(variance)


def product(x: NDArray[Any], y: NDArray[Any], axis: int) -> Any:
    """It rises with the correlation."""
    return np.moveaxis(x, axis, -1) @ y


def plain_max_t(x: NDArray[Any], y: NDArray[Any], resamples: int, batch: int) -> object:
    """Welch's t by matrix products, with the p-values and the step-down p-values."""
    values = np.r_[x, y] - np.r_[x, y].mean(axis=0)
    n = len(x)
    m = len(y)
    squares = values**2
    first = np.r_[np.ones(n), np.zeros(m)]
    total = values.sum(axis=0)
    total_squares = squares.sum(axis=0)

    def welch(members: NDArray[Any]) -> Any:
        sums = members @ values
        square_sums = members @ squares
        one = (square_sums - sums**2 / n) / (n * (n - 1))
        other = (total_squares - square_sums - (total - sums) ** 2 / m) / (m * (m - 1))
        return (sums / n - (total - sums) / m) / np.sqrt(one + other)

    observed = welch(first)
    generator = np.random.default_rng(1)
    order = np.argsort(np.abs(observed))
    counts = np.ones((3, len(observed)))
    for start in range(0, resamples, batch):
        null = welch(generator.permuted(np.tile(first, (min(batch, resamples - start), 1)), axis=1))
        counts[0] += (null <= observed).sum(axis=0)
        counts[1] += (null >= observed).sum(axis=0)
        counts[2] += (np.maximum.accumulate(np.abs(null)[:, order], axis=1) >= np.abs(observed)[order]).sum(
            axis=0
        )
    return 2 * counts[:2].min(axis=0) / (resamples + 1), np.maximum.accumulate(counts[2, ::-1]) / (
        resamples + 1
    )


def against_scipy(
    name: str,
    shape: tuple[int, ...],
    statistic: Any,
    resamples: int,
    batches: list[int],
    function: Any = mean_difference,
    kind: Any = "independent",
) -> None:
    data = tuple(np.random.default_rng(1).normal(size=(2, *shape)))
    options: dict[str, Any] = {"n_resamples": resamples, "permutation_type": kind}
    ours = partial(yates.permutation_test, data, statistic, seed=1, threads=1, **options)
    if statistic == "rank":
        data = tuple(scipy.stats.rankdata(data).reshape(2, -1))
    if statistic == "correlation":
        # It is enough for scipy to shuffle one of the two.
        data, function = data[:1], partial(function, y=data[1])
    theirs = partial(scipy.stats.permutation_test, data, function, vectorized=True, rng=1, **options)
    race(name, ours, "scipy", [partial(theirs, batch=batch) for batch in batches])


def main() -> None:
    x, y = np.random.default_rng(1).normal(size=(2, 20, 10_000))
    max_t = partial(yates.permutation_test, (x, y), "t", adjust="max", keep_null=False, seed=1, threads=1)
    # First, while the peak is still its own.
    max_t()
    print(f"With max-T, the whole process peaks at {peak_mib():.0f} MiB.\n")
    print(HEADER)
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

    deals = partial(one_at_a_time, yates.Deals("bridge", seed=1, threads=1).__getitem__)
    decks = [partial(numpy_decks, bits) for bits in (np.random.PCG64, np.random.SFC64)]
    race("`deals[i]` for 10^6 rising `i`", deals, "numpy's `permutation(52)`", decks)

    against_scipy(
        "a function of 50 + 50 values, 200,000 resamples", (50,), mean_difference, 200_000, [300, 3000]
    )
    against_scipy('`"mean"` of the same', (50,), "mean", 200_000, [300, 3000])
    against_scipy('`"t"` of the same', (50,), "t", 200_000, [300, 3000], welch)
    against_scipy('`"rank"` of the same', (50,), "rank", 200_000, [300, 3000])
    against_scipy('`"mean"` of 50 pairs', (50,), "mean", 200_000, [300, 3000], kind="samples")
    against_scipy(
        '`"correlation"` of 50 pairs', (50,), "correlation", 200_000, [300, 3000], product, "pairings"
    )
    against_scipy('`"mean"` of 20,000 + 20,000 values, 999 resamples', (20_000,), "mean", 999, [2, 16])
    against_scipy(
        "a function of 10,000 × 40 values, 999 resamples", (20, 10_000), mean_difference, 999, [1, 4, 32]
    )
    plain = [partial(plain_max_t, x, y, 9999, batch) for batch in (8, 32)]
    race('max-T with `"t"` on those, 9,999 resamples', max_t, "numpy's matrix products", plain)


if __name__ == "__main__":
    main()
