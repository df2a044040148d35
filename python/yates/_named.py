"""The named statistics. Each is a simple function of sums of scores, so no resample needs a copy of the data.

For one column the engine takes those sums, and for many a matrix product does.
"""

import numpy as np

from ._arguments import warn
from ._design import Design
from ._formulas import Correlation, Formula, Mean, RankSum, T
from ._layouts import Groups, Layout, Pairs, Products
from ._rearrangements import Rearrangements, engine_batch
from ._samples import Array
from ._table import rows_within

NAMES = ("mean", "t", "rank", "correlation")

# Enough rows for a matrix product to be efficient, and few enough that its result stays in the cache.
_MATRIX_VALUES = 1 << 18


class NamedStatistic:
    """``reported`` is the statistic of the data, and ``observed`` the same by the resamples' arithmetic."""

    def __init__(self, name: str, design: Design) -> None:
        _require_fit(name, design)
        self._shape = design.samples[0].shape[:-1]
        with np.errstate(all="ignore"):
            self._prepare(name, design)
        # The caller has no say in the batch, since a matrix product rounds differently for each size.
        columns = self._undefined.size
        if columns == 1:
            self.batch = engine_batch(design.size)
        else:
            self.batch = rows_within(_MATRIX_VALUES, max(columns, design.size, self._layout.copied_values))

    def _prepare(self, name: str, design: Design) -> None:
        self._layout, self._formula = _parts_of(name, design)
        self.data = self._layout.data
        self.take = self._layout.take

        scores, lacks_variance, direct = self._formula.score(design.samples)
        if lacks_variance.any():
            warn(f"the data has no variance, so {name!r} is undefined")
        self._undefined = lacks_variance | ~np.isfinite(scores).all(axis=0)
        features = self._formula.features(np.where(self._undefined, 0, scores))
        self._layout.set_features(features, design.clusters)

        sums = self._layout.sums_by_matrix(np.arange(design.size)[None])
        self.observed = self._of_sums(sums.copy())[0, ...]
        self.reported = self.observed
        if direct is not None:
            self.reported = np.where(self._undefined, np.nan, direct).reshape(self._shape)
        self.own_tolerance = self._rounding_near(sums)

    def null(self, rearrangements: Rearrangements, indexes: range) -> Array:
        if self._undefined.size > 1:
            return self._of_sums(self._layout.sums_by_matrix(rearrangements.rows(indexes)))
        return self._of_sums(self._layout.sums_by_engine(rearrangements, indexes)[:, :, None])

    def _of_sums(self, sums: Array) -> Array:
        """It overwrites the sums."""
        with np.errstate(all="ignore"):
            values = self._formula.of_sums(sums)
        if self._undefined.any():
            values[:, self._undefined] = np.nan
        return np.ascontiguousarray(values).reshape(len(sums), *self._shape)

    def _rounding_near(self, sums: Array) -> Array:
        """How far rounding can move the statistic from the observed one, which has these sums."""
        distances = []
        for feature, error in enumerate(self._layout.sum_errors):
            moved = sums.copy()
            moved[:, feature] += error
            distances.append(np.abs(self._of_sums(moved)[0, ...] - self.observed))
        share = self._formula.relative_rounding(sums)
        if share is not None:
            distances.append(share.reshape(self._shape) * np.abs(self.observed))
        return np.asarray(np.sum(distances, axis=0, where=np.isfinite(distances)))


def _parts_of(name: str, design: Design) -> tuple[Layout, Formula]:
    if design.kind in ("pairings", "shifts"):
        products = Products(design)
        return products, Correlation(products, of_ranks=name == "rank")
    layout = Groups(design) if design.kind == "independent" else Pairs(design)
    if name == "t":
        return layout, T(layout)
    return layout, Mean(layout) if name == "mean" else RankSum(layout)


def _require_fit(name: str, design: Design) -> None:
    suited = ("rank", "correlation") if design.kind in ("pairings", "shifts") else ("mean", "t", "rank")
    if name not in suited:
        raise ValueError(
            f"statistic is {name!r}, but permutation_type={design.kind!r} takes "
            f"{', '.join(suited)} or a function"
        )
    if len(design.samples) != 2 and not (design.kind == "samples" and len(design.samples) == 1):
        raise ValueError(
            f"data has {len(design.samples)} samples, but {name!r} compares two: "
            "use linear_test, or a function"
        )
    if min(design.sizes) < 2 and (name == "t" or "correlation" in suited):
        raise ValueError(
            f"data has samples of sizes {design.sizes}, but {name!r} needs two observations or more"
        )
