"""Least squares, by taking out of a column what other columns explain."""

import copy
from dataclasses import dataclass

import numpy as np

from .arrays import EPS, Array, lengths, less_means

# What centring and projecting can leave of a column that is fully explained, as a share of its length.
_ARITHMETIC = 8 * EPS
# Beyond this, the length of a column could overflow.
_LARGEST = 1e303


@dataclass(frozen=True)
class Residuals:
    """What is left of some columns. A column of which only rounding is left has a length of 0.

    Attributes:
        unit: The residuals over their length.
        explained: How far each column reaches along each vector of the basis.
        noise: How much of ``unit`` may be rounding, that of the data included.
    """

    unit: Array
    length: Array
    explained: Array
    noise: Array


class Span:
    """All that the strata and some columns can explain.

    The strata need no indicators, since centring within them does the same.
    """

    def __init__(self, strata: Array, most_columns: int) -> None:
        self._strata = strata
        self._firsts = np.unique(strata, return_index=True)[1]
        self._vectors = np.empty((most_columns, len(strata)))
        self.noises: list[float] = []

    @property
    def basis(self) -> Array:
        """Orthonormal vectors, each with a mean of 0 in every stratum."""
        return self._vectors[: len(self.noises)]

    @property
    def dimension(self) -> int:
        return len(self._firsts) + len(self.noises)

    def leverages(self) -> Array:
        return np.asarray(1 / np.bincount(self._strata)[self._strata] + lengths(self.basis) ** 2)

    def with_room_for(self, more_columns: int) -> "Span":
        """A copy, which can be extended without changing this one."""
        wider = copy.copy(self)
        wider._vectors = np.pad(self.basis, [(0, more_columns), (0, 0)])
        wider.noises = list(self.noises)
        return wider

    def extend(self, column: Array) -> Residuals:
        """Adds the column, unless it is explained already."""
        residuals = self.residuals_of(column[:, None])
        if residuals.length[0] > 0:
            self._vectors[len(self.noises)] = residuals.unit[:, 0]
            self.noises.append(residuals.noise[0])
        return residuals

    def residuals_of(self, table: Array) -> Residuals:
        """The table is finite."""
        own_eps = EPS if table.dtype.kind == "f" else 0.0
        values = table.astype(float, order="C")
        if (largest := np.abs(values).max()) > _LARGEST:
            raise ValueError(f"the data holds ±{largest:.3g}, but the limit is {_LARGEST}: scale it down")
        # The offset goes exactly, and a scale of at most 1 keeps every square in range.
        left = values - values[self._firsts][self._strata]
        scale = np.ptp(values, axis=0)
        scale[scale == 0] = np.inf
        left /= scale
        values /= scale
        size = lengths(values)
        spread = lengths(values - values[0])

        left = less_means(left, self._strata)
        centred_length = lengths(left)
        explained = self.basis @ left
        left -= self.basis.T @ explained
        # Again, since what the first pass rounded can be much of what is left.
        left = less_means(left - self.basis.T @ (self.basis @ left), self._strata)

        noise = np.sqrt((2 * own_eps * size) ** 2 + np.square(self.noises) @ explained**2)
        # Beside a large offset, the last digits are more likely to be exact than to be rounding.
        noise = np.minimum(noise, np.sqrt(EPS) * spread) + _ARITHMETIC * centred_length
        length = lengths(left)
        length[length <= noise] = 0
        divisor = np.where(length > 0, length, np.inf)
        left /= divisor
        scale[np.isinf(scale)] = 0
        return Residuals(left, length * scale, explained * scale, noise / divisor)
