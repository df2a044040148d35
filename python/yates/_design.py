"""The designs of a permutation test: what a row of permutations does to the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ._arguments import warn
from ._samples import Array, in_one_dtype, signed


@dataclass(frozen=True)
class Pool:
    """Observations that exchange places. A row's ``columns`` index them, counting from ``offset``."""

    values: Array
    columns: slice
    offset: int
    # Where each of its samples lies among the values.
    samples: list[slice]


@dataclass(frozen=True)
class Design:
    pools: list[Pool]
    # A label for each column of a row.
    strata: Sequence[Any] | None

    @property
    def size(self) -> int:
        return sum(pool.values.shape[-1] for pool in self.pools)

    def observed(self) -> list[Array]:
        return [pool.values[..., columns].copy() for pool in self.pools for columns in pool.samples]

    def resampled(self, rows: Array) -> list[Array]:
        """The samples, with a first axis for the rows."""
        samples = []
        for pool in self.pools:
            indexes = rows[:, pool.columns] - pool.offset if pool.offset else rows[:, pool.columns]
            # The rows are valid indexes, and "wrap" spares numpy its slower check of that.
            moved = np.moveaxis(pool.values.take(indexes, axis=-1, mode="wrap"), -2, 0)
            samples += [moved[..., columns] for columns in pool.samples]
        return samples


def design_of(permutation_type: str, samples: list[Array], strata: list[int] | None) -> Design:
    sizes = [sample.shape[-1] for sample in samples]
    if permutation_type == "independent" and len(samples) < 2:
        raise ValueError("data has one sample, but an independent test needs two or more")
    if permutation_type != "independent" and len(set(sizes)) > 1:
        raise ValueError(f"data has samples of sizes {sizes}, but paired samples must be equally long")
    if permutation_type == "samples":
        if strata is not None:
            raise ValueError("strata can't be used with permutation_type='samples': the pairs are the strata")
        return _within_pairs(samples)

    expected = sum(sizes) if permutation_type == "independent" else sizes[0]
    if strata is not None and len(strata) != expected:
        raise ValueError(f"strata has {len(strata)} labels, but needs {expected}: one for each observation")
    spans = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
    if permutation_type == "pairings":
        # Nothing leaves its sample, so each keeps its dtype.
        pools = [
            Pool(sample, span, span.start, [slice(None)]) for sample, span in zip(samples, spans, strict=True)
        ]
        return Design(
            pools, [(number, label) for number in range(len(samples)) for label in strata or [0] * expected]
        )

    # Permutations itself warns if all labels differ.
    if strata is not None and sum(len(set(strata[span])) for span in spans) == len(set(strata)) < expected:
        warn(
            "no stratum spans two samples, so nothing can change samples and the p-value is 1: "
            "do the strata hold the ids of clusters?"
        )
    return Design([Pool(np.concatenate(in_one_dtype(samples), axis=-1), slice(None), 0, spans)], strata)


def _within_pairs(samples: list[Array]) -> Design:
    # One sample stands for the differences of pairs, whose signs flip.
    members = in_one_dtype(samples) if len(samples) > 1 else [signed(samples[0]), -signed(samples[0])]
    pooled = np.stack(members, axis=-1).reshape(*samples[0].shape[:-1], -1)
    columns = [slice(number, None, len(members)) for number in range(len(samples))]
    pairs = [position // len(members) for position in range(pooled.shape[-1])]
    return Design([Pool(pooled, slice(None), 0, columns)], pairs)
