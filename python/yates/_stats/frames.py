"""The series and frames of pandas, polars and pyarrow. narwhals reads them, so none of those is imported."""

import sys
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .._arguments import shown
from .arrays import Array, widened


@dataclass(frozen=True)
class Column:
    """One column of an argument.

    Attributes:
        label: Its name, or its place among several, or ``None``.
        categories: Those of a categorical, in their order.
    """

    argument: str
    label: Hashable
    values: Array
    categories: list[Any] | None = None

    @property
    def name(self) -> str:
        """What a result calls it."""
        if isinstance(self.label, Integral):
            return f"{self.argument}[{self.label}]"
        return self.argument if self.label is None else str(self.label)

    def __str__(self) -> str:
        return self.argument if self.label is None else f"{self.argument} column {shown(self.label)}"


class Frame:
    """A series, or a data frame of any dtypes.

    Attributes:
        labels: The names of its columns.
    """

    def __init__(self, wrapped: Any, labels: list[Hashable]) -> None:
        self._wrapped = wrapped
        self.labels = labels
        self.shape: tuple[int, ...] = wrapped.shape

    def columns(self, argument: str) -> list[Column]:
        every = self._wrapped.iter_columns() if len(self.shape) == 2 else [self._wrapped]
        return [_column(argument, *pair) for pair in zip(self.labels, every, strict=True)]

    def numbers(self) -> Array | None:
        """All of it at once, which is far faster for many columns, if it has one dtype of numbers."""
        dtypes = set(self._wrapped.schema.dtypes()) if len(self.shape) == 2 else {self._wrapped.dtype}
        if len(dtypes) != 1 or not (dtype := dtypes.pop()).is_numeric():
            return None
        # One missing value would make floats of all integers.
        table = self._wrapped.to_numpy()
        return widened(table) if table.dtype.kind in ("f" if dtype.is_float() else "iu") else None


def frame_of(values: Any) -> Frame | None:
    """``None`` for anything else, such as a list or an array."""
    if type(values).__module__ in ("builtins", "numpy"):
        return None
    import narwhals.stable.v2 as nw

    # narwhals takes neither bare arrays nor names that come twice, as those of genes do.
    pandas, arrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    labels = None
    if pandas and isinstance(values, pandas.DataFrame):
        labels = list(values.columns)
        values = pandas.DataFrame(values, copy=False).set_axis(range(len(labels)), axis=1)
    elif pandas and isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray):
        values = pandas.Series(values.to_flat_index() if isinstance(values, pandas.Index) else values)
    elif arrow and isinstance(values, arrow.Array | arrow.RecordBatch):
        values = arrow.chunked_array([values]) if isinstance(values, arrow.Array) else arrow.table(values)
    wrapped = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.Series):
        return Frame(wrapped, [None if wrapped.name == "" else wrapped.name])
    return Frame(wrapped, labels or list(wrapped.columns)) if isinstance(wrapped, nw.DataFrame) else None


def _column(argument: str, label: Hashable, series: Any) -> Column:
    import narwhals.stable.v2 as nw

    if series.dtype.is_temporal() or (series.dtype.is_numeric() and not series.dtype.is_decimal()):
        return Column(argument, label, widened(series.to_numpy()))
    # As Python's objects, which equal their categories, and keep the nulls of a dictionary.
    values = np.fromiter(series.to_list(), object, len(series))
    if series.dtype not in (nw.Categorical, nw.Enum):
        return Column(argument, label, values)
    if hasattr(getattr(series.to_native(), "dtype", None), "pyarrow_dtype"):
        return Column(argument, label, values, series.to_arrow().dictionary.to_pylist())
    categories = series.cat.get_categories().to_list()
    # polars sorts a Categorical by its text, whatever came first.
    is_by_text = series.implementation.is_polars() and series.dtype == nw.Categorical
    return Column(argument, label, values, sorted(categories) if is_by_text else categories)


def index_of(values: Any, axis: int = -1) -> Any:
    """The pandas index along a negative ``axis``, or ``None``."""
    axes = getattr(values, "axes", None)
    return axes[axis] if isinstance(axes, list) and -axis <= len(axes) else None
