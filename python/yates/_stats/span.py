"""Least squares, by taking out of a column what other columns explain."""

from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Span:
    """All that the strata and some columns can explain. For the strata, centring within them does that.

    Attributes:
        firsts: The first observation of each stratum.
        basis: Orthonormal vectors, each with a mean of 0 in every stratum.
        noises: How much of each may be rounding.
    """

    strata: Array
    firsts: Array
    basis: Array
    noises: Array

    @classmethod
    def of(cls, strata: Array) -> "Span":
        return cls(strata, np.unique(strata, return_index=True)[1], np.empty((0, len(strata))), np.empty(0))

    def extended(self, added: Residuals) -> "Span":
        """With what is left of one column, unless it is explained already."""
        if added.length[0] == 0:
            return self
        return replace(self, basis=np.r_[self.basis, added.unit.T], noises=np.r_[self.noises, added.noise])

    def residuals_of(self, table: Array) -> Residuals:
        """The table is finite."""
        own_eps = EPS if table.dtype.kind == "f" else 0.0
        values = table.astype(float, order="C")
        if (largest := np.abs(values).max()) > _LARGEST:
            raise ValueError(f"the data holds ±{largest:.3g}, but the limit is {_LARGEST}: scale it down")
        # The offset goes exactly, and a scale of at most 1 keeps every square in range.
        left = values - values[self.firsts][self.strata]
        scale = np.ptp(values, axis=0)
        scale[scale == 0] = np.inf
        left /= scale
        values /= scale
        size = lengths(values)
        spread = lengths(values - values[0])

        left = less_means(left, self.strata)
        centred_length = lengths(left)
        explained = self.basis @ left
        left -= self.basis.T @ explained
        # Again, since what the first pass rounded can be much of what is left.
        left = less_means(left - self.basis.T @ (self.basis @ left), self.strata)

        noise = np.sqrt((2 * own_eps * size) ** 2 + np.square(self.noises) @ explained**2)
        # Beside a large offset, the last digits are more likely to be exact than to be rounding.
        noise = np.minimum(noise, np.sqrt(EPS) * spread) + _ARITHMETIC * centred_length
        length = lengths(left)
        length[length <= noise] = 0
        divisor = np.where(length > 0, length, np.inf)
        left /= divisor
        scale[np.isinf(scale)] = 0
        return Residuals(left, length * scale, explained * scale, noise / divisor)
