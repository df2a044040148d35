"""What ``permutation_test`` needs of a statistic, be it named or a function."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._table import split
from .arrays import Array
from .counting import batches
from .design import Design
from .interval import Estimates
from .rearrangements import Rearrangements

PILOT_RESAMPLES = 64


class SampleStatistic(ABC):
    """Resamples are compared in whatever unit suits the statistic, with a last axis for the columns.

    Attributes:
        reported: The statistic of the data, in the user's units and shape.
        observed: The same as it is compared, or NaN.
        unit: The factor from the latter to the former.
        by_size: The columns whose two-sided test goes by the absolute value.
        is_standardised: Whether all columns are sure to have about one null distribution.
    """

    design: Design
    reported: Array
    observed: Array
    unit: Any = 1
    batch: int
    by_size: Array = np.array(False)
    is_standardised = True

    @abstractmethod
    def null(self, rearrangements: Rearrangements, indexes: range) -> Array: ...

    @abstractmethod
    def ties(self) -> tuple[Array, Array]:
        """The least and the greatest value that tie with the observed one."""

    def estimates(self) -> Estimates:
        """What the interval of a mean needs."""
        raise NotImplementedError

    def pilot(self, count: int = PILOT_RESAMPLES) -> Iterator[Array]:
        """Pieces of resamples that show where the null distribution lies. They don't depend on the seed."""
        design = self.design
        every = design if design.kind == "shifts" else None
        rows = Rearrangements(design.size, design.strata, seed=0, stream=2**32, every=every)
        count = min(count, design.sizes[0]) if every else count
        return (np.concatenate([*batches(self, rows, each)]) for each in split(range(count), PILOT_RESAMPLES))
