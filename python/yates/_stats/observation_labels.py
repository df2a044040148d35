"""The ``strata`` or ``clusters`` of a permutation test, lined up with its observations."""

from collections.abc import Hashable, Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

from .._labels import label_numbers
from .frames import frame_of, index_of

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

    def require_aligned_pairs(self) -> None:
        known = [index for index in self.indexes if index is not None]
        if self.are_paired and any(_conflict(index, known[0]) for index in known[1:]):
            raise ValueError(
                "the samples' pandas indexes put the same rows in other places, but pairs go by position: "
                "line them up, as in x.align(y, join='inner'), or pass .to_numpy() if the pairs are right"
            )

    def numbers_of(self, name: str, labels: Labels | None) -> list[int] | None:
        """The labels of the argument ``name`` as numbers: one for each observation, or for each pair."""
        if labels is None:
            return None
        lists = self._lists_by_sample(labels)
        if lists is None:
            return distinct_numbers(name, *_aligned(name, labels, self._joint_index()))

        if (lengths := [len(each) for each in lists]) != self.sizes:
            raise ValueError(f"{name} has lists of {lengths} labels, but the samples' sizes are {self.sizes}")
        read = [_aligned(name, *pair) for pair in zip(lists, self.indexes, strict=True)]
        joined = [label for each, _ in read for label in each]
        numbers = distinct_numbers(name, joined, all(is_categorical for _, is_categorical in read))
        if not self.are_paired:
            return numbers
        of_pairs = numbers[: self.sizes[0]]
        if numbers != of_pairs * len(lists):
            raise ValueError(f"{name} has lists that differ, but the members of a pair must share its label")
        return of_pairs

    def _lists_by_sample(self, labels: Any) -> list[Any] | None:
        if getattr(labels, "ndim", 1) == 2 and not frame_of(labels):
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


def distinct_numbers(name: str, labels: Iterable[Hashable], is_categorical: bool = False) -> list[int]:
    numbers, look_alikes = label_numbers(name, labels)
    if look_alikes and not is_categorical:
        raise ValueError(f"{look_alikes}: spell them alike, or pass a categorical to keep both")
    return numbers


def _conflict(index: Any, other: Any) -> bool:
    """Indexes with no label in common say nothing, nor do samples that each count their rows from 0."""
    if index is None or other is None or len(index) != len(other) or index.equals(other):
        return False
    return bool(index.is_unique == other.is_unique and not set(index).isdisjoint(other))


def _aligned(name: str, labels: Any, index: Any) -> tuple[Iterable[Hashable], bool]:
    """The labels for the rows with this index, and whether they are a categorical."""
    if (frame := frame_of(labels)) is None or len(frame.shape) != 1:
        return labels, False
    if _conflict(index_of(labels), index):
        raise ValueError(
            f"{name} has another pandas index than the samples, but labels go by position: pass one list for "
            f"each sample, as in {name}=(labels[x.index], labels[y.index]), or .to_numpy() if it is in order"
        )
    [column] = frame.columns(name)
    return column.values.tolist(), bool(column.categories)
