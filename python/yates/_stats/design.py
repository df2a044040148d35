"""The designs of a permutation test: which units can change places with which."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from .arrays import Array, exceeds_floats


@dataclass(frozen=True)
class Design:
    """A row has a position for each unit of each sample. A unit is a cluster, if there are any.

    With ``samples``, the positions go unit by unit, and one sample has a second position for its negative.
    Otherwise they go sample by sample.

    Attributes:
        clusters: The cluster of each observation, sample after sample, or with ``samples`` of each pair.
        strata: For each position. Items move only within their stratum; ``None`` is one for all.
        classes: For each position. Orders that differ only within classes are one rearrangement.
        observation_strata: The stratum of each observation, sample after sample, or of each pair.
    """

    kind: str
    samples: list[Array]
    clusters: Array | None
    strata: list[int] | None
    classes: Array
    observation_strata: Array

    @property
    def size(self) -> int:
        return len(self.classes)

    @property
    def sizes(self) -> list[int]:
        return [sample.shape[-1] for sample in self.samples]

    def count(self) -> tuple[int | None, str]:
        """The number of rearrangements, unless it is far beyond any limit, and that number as text."""
        if self.kind == "shifts":
            return self.sizes[0], str(self.sizes[0])
        strata = np.array(self.strata) if self.strata else np.zeros(self.size, int)
        cells, members = np.unique(strata * self.size + self.classes, return_counts=True)
        logarithm = sum(map(math.lgamma, np.bincount(strata) + 1)) - sum(map(math.lgamma, members + 1))
        exponent, fraction = divmod(logarithm / math.log(10), 1)
        if exponent >= 30:
            return None, f"about {10**fraction:.1f}e{exponent:.0f}"
        count = 1
        placed = Counter[int]()
        for stratum, size in zip((cells // self.size).tolist(), members.tolist(), strict=True):
            placed[stratum] += size
            count *= math.comb(placed[stratum], size)
        return count, str(count)

    def tables(self) -> list[Array]:
        """The samples in float64, unless that would round a value: then in a dtype that is exact."""
        if wrong := [sample.dtype for sample in self.samples if sample.dtype.kind not in "biuf"]:
            raise TypeError(
                f"data has a sample of dtype {wrong[0]}, but a named statistic needs real numbers"
            )
        dtype = object if any(map(exceeds_floats, self.samples)) else np.result_type(float, *self.samples)
        return [sample.reshape(-1, sample.shape[-1]).T.astype(dtype, order="C") for sample in self.samples]


def spans_of(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def design_of(
    kind: str, samples: list[Array], strata: list[int] | None, clusters: list[int] | None
) -> Design:
    sizes = [sample.shape[-1] for sample in samples]
    if kind == "independent" and len(samples) < 2:
        raise ValueError("data has one sample, but an independent test needs two or more")
    if kind == "shifts" and len(samples) != 2:
        raise ValueError(f"data has {len(samples)} samples, but shifts need two")
    if kind != "independent" and len(set(sizes)) > 1:
        raise ValueError(f"data has samples of sizes {sizes}, but paired samples must be equally long")
    if strata is not None and kind in ("samples", "shifts"):
        reason = "the pairs are the strata" if kind == "samples" else "the whole series rotates"
        raise ValueError(f"strata can't be used with permutation_type={kind!r}: {reason}")
    if clusters is not None and kind in ("pairings", "shifts"):
        raise ValueError(
            f"clusters can't be used with permutation_type={kind!r}, only with independent or samples"
        )
    expected = sum(sizes) if kind == "independent" else sizes[0]
    for name, labels in [("strata", strata), ("clusters", clusters)]:
        if labels is not None and len(labels) != expected:
            raise ValueError(
                f"{name} has {len(labels)} labels, but needs {expected}: one for each observation"
            )

    cluster_array = None if clusters is None else np.array(clusters)
    stratum_array = np.array(strata) if strata else np.zeros(expected, int)
    if kind == "independent":
        return Design(kind, samples, cluster_array, *_units(sizes, strata, cluster_array), stratum_array)
    if kind == "samples":
        members = max(len(samples), 2)
        units = expected if clusters is None else max(clusters) + 1
        pairs = [unit for unit in range(units) for _ in range(members)]
        return Design(kind, samples, cluster_array, pairs, np.tile(np.arange(members), units), stratum_array)
    if strata and len(set(strata)) == len(strata):
        raise ValueError("each stratum has one pair, so nothing can move")
    labels = [
        number * expected + label for number in range(len(samples)) for label in strata or [0] * expected
    ]
    # Of two samples, reordering the second alone gives every pairing.
    fixed = expected if len(samples) == 2 else 0
    return Design(kind, samples, None, labels, np.maximum(np.arange(len(labels)) - fixed, 0), stratum_array)


def _units(
    sizes: list[int], strata: list[int] | None, clusters: Array | None
) -> tuple[list[int] | None, Array]:
    """The stratum and the sample of each unit of independent samples."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    if clusters is not None:
        cure = "if it was measured under both, use permutation_type='samples'"
        classes = _by_cluster(classes, clusters, f"samples: {cure}")
        strata = (
            strata and _by_cluster(np.array(strata), clusters, "strata, but must lie within one").tolist()
        )
    if strata is not None and len(set(zip(strata, classes.tolist(), strict=True))) == len(set(strata)):
        raise ValueError(
            "no stratum spans two samples, so nothing can move between them: "
            "if the strata are the ids of clusters, pass them as clusters"
        )
    return strata, classes


def _by_cluster(labels: Array, clusters: Array, spanned: str) -> Array:
    """Each cluster's one label."""
    firsts = np.unique(clusters, return_index=True)[1]
    if (strays := np.flatnonzero(labels != labels[firsts][clusters])).size:
        first = firsts[clusters[strays[0]]]
        raise ValueError(f"the cluster of observations {first} and {strays[0]} spans two {spanned}")
    return labels[firsts]
