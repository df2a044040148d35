"""Prints a table of linear tests: Yates against nilearn and scipy, on one thread."""

from timing import HEADER, best_times, peak_mib, print_row, race  # isort: split

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.stats
from numpy.typing import NDArray

import yates

RANDOM = np.random.default_rng(1)
GENES = RANDOM.normal(size=(60, 20_000))
IS_SICK = RANDOM.permutation(60) < 30
COVARIATES = RANDOM.normal(size=(60, 3))

linear_test = partial(yates.linear_test, seed=1, threads=1)


def against_nilearn(max_t: Callable[[], object]) -> None:
    from nilearn.mass_univariate import permuted_ols

    tested = IS_SICK[:, None].astype(float)
    options = {"n_perm": 9999, "random_state": 1, "n_jobs": 1, "verbose": 0}
    orders = (GENES, np.asfortranarray(GENES))
    theirs = [partial(permuted_ols, tested, genes, COVARIATES, **options) for genes in orders]
    our_time, *their_times = best_times([max_t, *theirs], repeat=1)
    print_row("max-T of the genes, 9,999 resamples", our_time, "nilearn", min(their_times))


def stopping() -> None:
    genes = GENES.copy()
    genes[:, ::200] += 3 * IS_SICK[:, None]
    test = partial(linear_test, genes, IS_SICK, COVARIATES)
    ways = [partial(test, n_resamples=10**6, stop_after=20), partial(test, n_resamples=1000)]
    # What comes before the resamples is paid only once.
    stopped, of_thousand, of_one = best_times([*ways, partial(test, n_resamples=1)])
    full_price = of_one + 1000 * (of_thousand - of_one)
    print_row("10^6 resamples with `stop_after=20`", stopped, "the same without it, extrapolated", full_price)


def welch(x: NDArray[Any], y: NDArray[Any], axis: int) -> Any:
    variance = x.var(axis, ddof=1) / x.shape[axis] + y.var(axis, ddof=1) / y.shape[axis]
    return (x.mean(axis) - y.mean(axis)) / np.sqrt(variance)


def against_scipy(name: str, is_new: NDArray[Any], resamples: int, batches: list[int]) -> None:
    y = RANDOM.normal(size=len(is_new))
    samples = (y[is_new], y[~is_new])
    theirs = partial(scipy.stats.permutation_test, samples, welch, n_resamples=resamples, rng=1)
    ours = partial(linear_test, y, is_new, n_resamples=resamples)
    race(name, ours, "scipy", [partial(theirs, batch=batch) for batch in batches])


def interval() -> None:
    test = partial(linear_test, GENES[:, :2000], IS_SICK, COVARIATES)
    race("the intervals of 2,000 genes", test().confidence_interval, "their test", [test])


def pairs() -> None:
    y = RANDOM.normal(size=20_000)
    test = partial(linear_test, y, np.arange(20_000) % 2, n_resamples=999)
    race("10,000 pairs, 999 resamples", partial(test, strata=np.arange(20_000) // 2), "no strata", [test])


def three_groups(name: str, covariates: NDArray[Any] | None) -> None:
    test = partial(linear_test, GENES[:, :2000], covariates=covariates)
    race(name, partial(test, list("abc") * 20), "two groups", [partial(test, IS_SICK)])


def main() -> None:
    max_t = partial(linear_test, GENES, IS_SICK, COVARIATES, adjust="max")
    # First, while the peak is still its own.
    max_t()
    print(f"With max-T, the whole process peaks at {peak_mib():.0f} MiB.\n")
    print(HEADER)
    against_nilearn(max_t)
    stopping()
    against_scipy("50 + 50 values, 200,000 resamples", np.arange(100) < 50, 200_000, [300, 3000])
    against_scipy("the same, with the groups mixed", RANDOM.permutation(100) < 50, 200_000, [300, 3000])
    against_scipy(
        "20,000 + 20,000 mixed values, 999 resamples", RANDOM.permutation(40_000) < 20_000, 999, [2, 16]
    )
    pairs()
    interval()
    three_groups("2,000 genes in three groups, with no covariates", None)
    three_groups("the same with the covariates", COVARIATES)


if __name__ == "__main__":
    main()
