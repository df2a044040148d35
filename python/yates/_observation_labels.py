"""The ``strata`` or ``clusters`` of a permutation test, lined up with its observations."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any, cast

from ._arguments import warn
from ._labels import label_numbers

# A label for each observation, or one list of labels for each sample.
Labels = Iterable[Hashable] | Sequence[Iterable[Hashable]]


@dataclass(frozen=True)
class Observations:
    """Position decides what belongs together. An index only shows where that is a mistake.

    Attributes:
        sizes: Of each sample.
        indexes: Each sample's pandas index, or ``None``.
    """

    sizes: list[int]
    indexes: list[Any]
    are_paired: bool

    def warn_of_reordered_pairs(self) -> None:
        known = [index for index in self.indexes if index is not None]
        if self.are_paired and any(_is_reordered(index, known[0]) for index in known[1:]):
            warn(
                "the samples have the same pandas index in different orders, but are paired by position: "
                "align them first, as in y.loc[x.index]"
            )

    def numbers_of(self, name: str, labels: Labels | None) -> list[int] | None:
        """The labels of the argument ``name`` as numbers: one for each observation, or for each pair."""
        if labels is None:
            return None
        lists = self._lists_by_sample(labels)
        if lists is None:
            _warn_if_reordered(name, labels, self._joint_index())
            return label_numbers(name, cast(Iterable[Hashable], labels))

        if (lengths := [len(each) for each in lists]) != self.sizes:
            raise ValueError(f"{name} has lists of {lengths} labels, but the samples' sizes are {self.sizes}")
        for each, index in zip(lists, self.indexes, strict=True):
            _warn_if_reordered(name, each, index)
        numbers = label_numbers(name, [label for each in lists for label in each])
        if not self.are_paired:
            return numbers
        of_pairs = numbers[: self.sizes[0]]
        if numbers != of_pairs * len(lists):
            raise ValueError(f"{name} has lists that differ, but the members of a pair must share its label")
        return of_pairs

    def _lists_by_sample(self, labels: Any) -> list[Any] | None:
        if getattr(labels, "ndim", 1) == 2 and not hasattr(labels, "axes"):
            labels = list(labels)
        if not isinstance(labels, list | tuple) or len(labels) != len(self.sizes):
            return None
        # A tuple is a label too, and is taken for one if the count allows that.
        wanted = self.sizes[0] if self.are_paired else sum(self.sizes)
        single = (str, bytes, tuple) if len(labels) == wanted else (str, bytes)
        are_lists = all(isinstance(each, Sized) and not isinstance(each, single) for each in labels)
        return list(labels) if are_lists else None

    def _joint_index(self) -> Any:
        known = [index for index in self.indexes if index is not None]
        if self.are_paired:
            return known[0] if known else None
        return known[0].append(known[1:]) if len(known) == len(self.indexes) else None


def index_of(values: Any, axis: int = -1) -> Any:
    """The pandas index along a negative ``axis``, or ``None``."""
    axes = getattr(values, "axes", None)
    return axes[axis] if isinstance(axes, list) and -axis <= len(axes) else None


def _is_reordered(index: Any, other: Any) -> bool:
    if index is None or other is None or len(index) != len(other) or index.equals(other):
        return False
    return Counter(index) == Counter(other)


def _warn_if_reordered(name: str, labels: Any, index: Any) -> None:
    if _is_reordered(index_of(labels), index):
        warn(
            f"{name} has the samples' pandas index in another order, but labels go by position: "
            f"pass one list for each sample, as in {name}=(labels[x.index], labels[y.index])"
        )
