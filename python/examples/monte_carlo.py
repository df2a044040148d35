"""Three small Monte Carlo jobs. Every run prints the same, on any machine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import yates

ROWS = 1_000_000


def mean_difference(x: NDArray[Any], y: NDArray[Any], axis: int) -> Any:
    return x.mean(axis) - y.mean(axis)


def main() -> None:
    # If 100 guests get their hats back at random, how often does nobody get their own? About 1/e.
    perms = yates.Permutations(100, seed=1, dtype=np.uint8)
    deranged = sum(perms.map(lambda rows: (rows != np.arange(100)).all(axis=1).sum(), ROWS))
    print(f"no fixed point: {deranged / ROWS:.1%}")

    deals = yates.Deals("holdem", seed=1, stream=1)
    ranks = deals[:ROWS][:, deals.hands["p1"]] // 4
    print(f"a pocket pair: {np.mean(ranks[:, 0] == ranks[:, 1]):.1%}, first deal {deals.names(deals[0])}")

    # Made-up yields from two fields that differ a lot, so plots are exchanged only within their field.
    treated = [21, 23, 22, 42, 44, 41]
    control = [20, 19, 21, 40, 39, 41]
    fields = (["low"] * 3 + ["high"] * 3) * 2
    for name, strata in [("ignoring the fields", None), ("within fields", fields)]:
        test = yates.permutation_test((treated, control), mean_difference, strata=strata, seed=1, stream=2)
        print(f"{name}: difference {test.statistic:.2f}, p = {test.pvalue:.3f}")


if __name__ == "__main__":
    main()
