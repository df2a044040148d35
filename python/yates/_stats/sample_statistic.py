"""What ``permutation_test`` needs of a statistic, be it named or a function."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._table import split
from .arrays import Array
from .counting import Statistic, batches
from .design import Design
from .interval import Estimates
from .rearrangements import Rearrangements

PILOT_RESAMPLES = 64


class SampleStatistic(Statistic):
    """Resamples are compared in whatever unit suits the statistic.

    Attributes:
        reported: The statistic of the data, in the user's units and shape.
        unit: The factor from ``observed`` to that.
        is_standardised: Whether all columns are sure to have about one null distribution.
    """

    design: Design
    reported: Array
    unit: Any = 1
    is_standardised = True

    def estimates(self) -> Estimates:
        """What the interval of a mean needs."""
        raise NotImplementedError

    def pilot(self, count: int = PILOT_RESAMPLES) -> Iterator[Array]:
        """Pieces of resamples that show where the null distribution lies. They don't depend on the seed."""
        design = self.design
        are_rotations = design.kind == "shifts"
        rows = Rearrangements(design.size, design.strata, stream=2**32, are_rotations=are_rotations)
        count = min(count, design.sizes[0]) if are_rotations else count
        return (np.concatenate([*batches(self, rows, each)]) for each in split(range(count), PILOT_RESAMPLES))
