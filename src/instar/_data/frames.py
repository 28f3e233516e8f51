"""The columns of a data frame of any library, through narwhals. It is imported for a frame only."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from instar._base.caching import cached_property
from instar._base.types import Floats
from instar._data.levels import Found, Level, Levels, as_level

_TIME_ADVICE = "Drop it, or make numbers of it, such as the days since a start, or the hour"
_NUMPY_TYPES = {
    np.dtype(name.lower()): getattr(nw, name)()
    for name in ("Float32", "Float64", *(f"{u}Int{n}" for u in ("", "U") for n in (8, 16, 32, 64)))
} | {np.dtype(bool): nw.Boolean()}


class Frame:
    """A frame in memory. Its cells are numbers; for a categorical column, its levels' numbers."""

    def __init__(self, native: Any, labels: tuple[object, ...], name: str) -> None:
        self.native = native
        self.labels = labels  # of the columns, as they were given
        self.name = name
        self.shape: tuple[int, int] = native.shape
        self._codes: tuple[object, Floats] | None = None

    @classmethod
    def of(cls, X: Any, name: str) -> Frame:
        labels = None
        is_pandas = isinstance(X, getattr(sys.modules.get("pandas"), "DataFrame", ()))
        if (is_pandas or nw.dependencies.is_pandas_like_dataframe(X)) and not X.columns.is_unique:
            labels, X = tuple(X.columns), X.set_axis(range(X.shape[1]), axis=1)
        if is_pandas:
            return PandasFrame(X, labels or tuple(X.columns.tolist()), name)
        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        elif not isinstance(frame, nw.DataFrame):
            frame = nw.from_arrow(X, backend="pyarrow")
        return cls(frame, labels or tuple(frame.columns), name)

    @cached_property
    def frame(self) -> nw.DataFrame[Any]:
        frame: nw.DataFrame[Any] = self.native
        return frame

    @cached_property
    def types(self) -> list[Any]:
        return self.frame.schema.dtypes()

    @property
    def is_single(self) -> bool:
        """Whether all columns are float32, but for categorical ones."""
        numeric = {kind for kind in set(self.types) if not _has_levels(kind)}
        return numeric == {nw.Float32()}

    def column(self, at: int) -> nw.Series[Any]:
        return self.frame[:, at]

    def find_levels(self, with_unused: bool) -> list[Found | None]:
        """For each column; None for one of numbers. `with_unused` adds declared categories."""
        return [
            None if kind.is_numeric() else self._levels_of(at, with_unused)
            for at, kind in enumerate(self.types)
        ]

    def first_row_of(self, at: int, level: Level) -> int:
        return int(np.nanargmax(self._level_numbers(at, [level]) == 0))

    def has_values(self, at: int) -> bool:
        column = self.column(at)
        is_float = column.dtype.is_float()
        return bool(not np.isnan(self.values_of(at)).all() if is_float else column.count())

    def codes(self, levels: Levels, unread: Sequence[int], dtype: np.dtype[Any]) -> Floats:
        """All cells. A null, an unknown level and the columns that are `unread` are NaN."""
        if self._codes is None or self._codes[0] != (levels, unread, dtype):  # a fit asks twice
            cells = np.full(self.shape, np.nan, dtype, order="F")
            with np.errstate(over="ignore"):  # an infinity is reported later, with its place
                for at, known in enumerate(levels):
                    if known is not None:
                        cells[:, at] = self._level_numbers(at, known)
                    elif at not in unread:
                        cells[:, at] = self.values_of(at)
            self._codes = (levels, unread, dtype), cells
        return self._codes[1]

    def numbers(self, start: int, stop: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        """In any layout, and in any type that `dtype` holds. They may be the frame's own memory."""
        first = self.types[0]
        if (first.is_float() or first.is_integer()) and len(set(self.types)) == 1:
            is_whole = stop - start == self.shape[0]
            cells = (self.frame if is_whole else self.frame[start:stop]).to_numpy()
            if cells.dtype.kind in "iuf":
                return cells
        cells = np.empty((stop - start, self.shape[1]), dtype, order="F")
        for at in range(self.shape[1]):
            cells[:, at] = self.values_of(at, start, stop)
        return cells

    def values_of(self, at: int, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Some rows of a column of numbers."""
        column, kind = self.column(at)[start:stop], self.types[at]
        if kind.is_numeric() or kind == nw.Boolean:
            return column.cast(nw.Float64).to_numpy()
        if kind.is_temporal():
            raise self._refusal(at, "holds times", _TIME_ADVICE)
        values = column.to_numpy()
        if values.dtype.kind == "c":
            raise self._refusal(at, "holds complex numbers", "Complex data not supported")
        if values.dtype.kind in "biuf" and not _has_levels(kind):
            return values
        rows = np.flatnonzero(~column.is_null().to_numpy())
        numbers = np.full(len(values), np.nan)
        for row, cell in zip(rows, values[rows].tolist(), strict=True):
            try:
                if isinstance(cell, str | bytes):
                    raise TypeError
                numbers[row] = float(cell)
            except (TypeError, ValueError, OverflowError):
                fault = f"has {cell!r:.40} at row {start + row}"
                raise self._refusal(at, fault, "Only numbers can be used here") from None
        return numbers

    def _levels_of(self, at: int, with_unused: bool) -> Found | None:
        column, kind = self.column(at), self.types[at]
        if kind.is_temporal():
            raise self._refusal(at, "holds times", _TIME_ADVICE)
        is_declared = kind in (nw.Categorical, nw.Enum)
        if not (is_declared or kind in (nw.String, nw.Object)):
            return None
        present = column.drop_nulls()
        cells = present.to_list() if kind == nw.Object else present.unique().to_list()
        if not is_declared:
            is_text = [isinstance(cell, str) for cell in cells]
            if not any(is_text):
                return None
            if not all(is_text):
                raise self._mixed_refusal(at)
        # The categories of polars' Categorical are shared with other columns.
        elif with_unused and (kind == nw.Enum or not self.frame.implementation.is_polars()):
            cells += column.cat.get_categories().to_list()
        return Found(frozenset(map(as_level, cells)), len(present), is_declared) if cells else None

    def _level_numbers(self, at: int, levels: Sequence[Level]) -> Floats:
        column = self.column(at)
        codes = _numbers_among(levels, column.to_list())
        codes[column.is_null().to_numpy()] = np.nan
        return codes

    def _mixed_refusal(self, at: int) -> TypeError:
        cells = self.column(at).to_list()
        row = next(row for row, cell in enumerate(cells) if isinstance(cell, str))
        return self._refusal(
            at,
            f"has {cells[row]!r:.40} at row {row}, among cells that are not text",
            "Convert it to numbers, with a null for what is missing, or wholly to text",
        )

    def _refusal(self, at: int, fault: str, advice: str) -> TypeError:
        return TypeError(f"Column {at} ({self.labels[at]!r}) of {self.name} {fault}. {advice}")


class PandasFrame(Frame):
    """Reads the columns that NumPy holds without narwhals, which takes ten times as long."""

    @cached_property
    def frame(self) -> nw.DataFrame[Any]:
        frame: nw.DataFrame[Any] = nw.from_native(self.native, eager_only=True)
        return frame

    @cached_property
    def numpy_types(self) -> list[Any]:
        """For each column; None unless it is a plain array of numbers."""
        kinds = self.native.dtypes.tolist()
        return [_NUMPY_TYPES.get(kind) if isinstance(kind, np.dtype) else None for kind in kinds]

    @cached_property
    def types(self) -> list[Any]:
        return self.numpy_types if all(self.numpy_types) else self.frame.schema.dtypes()

    @cached_property
    def _columns(self) -> list[Any]:
        return [column for _, column in self.native.items()]

    def numbers(self, start: int, stop: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        if not all(self.numpy_types):
            return super().numbers(start, stop, dtype)
        rows = self.native if stop - start == self.shape[0] else self.native.iloc[start:stop]
        cells: NDArray[Any] = rows.to_numpy(None if len(set(self.types)) == 1 else dtype)
        return cells

    def values_of(self, at: int, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        if self.numpy_types[at] is None:
            return super().values_of(at, start, stop)
        return np.asarray(self._columns[at].to_numpy()[start:stop])

    def _level_numbers(self, at: int, levels: Sequence[Level]) -> Floats:
        cells = self._columns[at].array
        if hasattr(cells, "codes"):
            places, distinct = cells.codes, cells.categories
        elif getattr(cells.dtype, "storage", None) == "pyarrow" and self.types[at] == nw.String:
            places, distinct = cells.factorize()
        else:
            return super()._level_numbers(at, levels)
        numbers = np.append(_numbers_among(levels, distinct.tolist()), np.nan)  # a null is at -1
        return np.asarray(numbers[places])


class Numbers:
    """Some rows of a frame, all of whose columns must hold numbers."""

    def __init__(self, frame: Frame, start: int, stop: int) -> None:
        self.frame = frame
        self._start = start
        self._stop = stop
        self.shape = stop - start, frame.shape[1]

    def __getitem__(self, rows: slice) -> Numbers:
        start, stop, _ = rows.indices(self.shape[0])
        return Numbers(self.frame, self._start + start, self._start + stop)

    def cells(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        return self.frame.numbers(self._start, self._stop, dtype)


def _numbers_among(levels: Sequence[Level], cells: list[Any]) -> Floats:
    """NaN for a cell that is none of them."""
    numbers: dict[object, float] = {level: number for number, level in enumerate(levels)}
    numbers |= {cell: numbers.get(as_level(cell), np.nan) for cell in set(cells)}
    return np.fromiter(map(numbers.get, cells, itertools.repeat(np.nan)), float, len(cells))


def _has_levels(kind: Any) -> bool:
    return kind in (nw.String, nw.Categorical, nw.Enum)
