"""Results as frames, in the library of the frame that they answer."""

from __future__ import annotations

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from instar._base.types import Floats, Indices, TableLike
from instar._data.features import Features
from instar._data.frames import Frame, PandasFrame
from instar._data.levels import Level, as_level
from instar._data.sources import as_type

_WHOLE_TYPES = {
    getattr(nw, name): np.dtype(name.lower())
    for name in ("Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64")
} | {nw.Int128: np.dtype(np.int64), nw.Boolean: np.dtype(bool), nw.Float32: np.dtype(np.float32)}


def filled_frame(X: TableLike, features: Features, codes: Floats) -> TableLike:
    """The frame with its nulls taken from `codes`. A level that the model never saw stays."""
    frame, columns = Frame.of(X, "X"), []
    left = list(range(frame.shape[1]))
    if isinstance(frame, PandasFrame):
        frame, left = _with_arrays_filled(frame, features, codes)
    for at in left:
        column, kind = frame.column(at), frame.types[at]
        is_missing = column.is_null().to_numpy()
        if kind.is_float():  # which can hold NaN beside its nulls
            is_missing = np.isnan(frame.values_of(at))
        rows = np.flatnonzero(is_missing & ~np.isnan(codes[:, at]))
        levels = features.levels_of(at)
        if len(rows) and levels:
            columns.append(_with_levels(column, rows, _levels_at(levels, codes[rows, at])))
        elif len(rows):
            columns.append(_with_numbers(column, rows, codes[rows, at]))
    filled = frame.frame.with_columns(columns) if columns else frame.frame
    return _labelled(filled.clone(), frame, X)


def _with_arrays_filled(
    frame: PandasFrame, features: Features, codes: Floats
) -> tuple[Frame, list[int]]:
    """The frame with the gaps filled in the numbers that NumPy holds, and the other columns."""
    native, left = frame.native.copy(deep=False), []
    for at, kind in enumerate(frame.numpy_types):
        if kind is None or features.levels_of(at):
            left.append(at)
        elif len(rows := np.flatnonzero(np.isnan(frame.values_of(at)))):
            cells = frame.values_of(at).copy()
            cells[rows] = codes[rows, at]
            native.isetitem(at, cells)
    return PandasFrame(native, frame.labels, frame.name), left


def frame_of_codes(X: TableLike, features: Features, codes: Floats) -> TableLike:
    frame = Frame.of(X, "X")
    columns = []
    for at, name in enumerate(frame.frame.columns):
        levels = features.levels_of(at)
        cells = _levels_at(levels, codes[:, at]) if levels else codes[:, at]
        columns.append(nw.new_series(name, cells, backend=frame.frame.implementation))
    index = nw.maybe_get_index(frame.frame)
    if index is not None:
        columns = [_as_series(c.to_native().set_axis(index)) for c in columns]
    return _labelled(frame.frame.with_columns(columns), frame, X)


def _levels_at(levels: tuple[Level, ...], codes: Floats) -> list[Level | None]:
    choices = np.array([*levels, None], dtype=object)
    found: list[Level | None] = choices[np.nan_to_num(codes, nan=-1).astype(np.intp)].tolist()
    return found


def _with_numbers(column: nw.Series[Any], rows: Indices, numbers: Floats) -> nw.Series[Any]:
    kind = column.dtype
    if column.implementation.is_pandas_like():
        return _with_pandas_cells(column, rows, numbers)
    if not (kind.is_numeric() or kind == nw.Boolean):  # all null, and so of no type
        column, kind = column.cast(nw.Float64), nw.Float64()
    cells = as_type(numbers, _WHOLE_TYPES.get(type(kind), np.dtype(np.float64)))
    fillers = nw.new_series("", cells, backend=column.implementation)
    if kind == nw.Decimal:  # only text carries every digit through all libraries
        texts = [f"{number:.{kind.scale}f}" for number in numbers]  # type: ignore[attr-defined]
        return column.cast(nw.String).scatter(rows.tolist(), texts).cast(kind)
    return column.scatter(rows.tolist(), fillers.cast(kind))


def _with_levels(column: nw.Series[Any], rows: Indices, levels: list[Any]) -> nw.Series[Any]:
    native = column.to_native()
    if column.implementation.is_pandas_like():
        return _with_pandas_levels(native, rows, levels)
    cells = np.array(column.to_list(), dtype=object)
    cells[rows] = levels
    filled = nw.new_series(column.name, cells.tolist(), backend=column.implementation)
    if column.null_count() == len(column) and column.dtype not in (nw.Categorical, nw.Enum):
        return filled
    if column.implementation.is_pyarrow():  # which has several types of text, and of dictionary
        array = filled.to_native()
        array = array.dictionary_encode() if column.dtype == nw.Categorical else array
        return _as_series(array.cast(native.type)).alias(column.name)
    return filled.cast(column.dtype)


def _with_pandas_cells(column: nw.Series[Any], rows: Indices, numbers: Floats) -> nw.Series[Any]:
    """pandas has types that narwhals does not tell apart, such as sparse and nullable ones."""
    native = column.to_native()
    if column.dtype == nw.String and native.dtype != object:  # all null
        native = native.astype(np.float64)
    dtype = getattr(native.dtype, "numpy_dtype", getattr(native.dtype, "subtype", native.dtype))
    cells = native.to_numpy(object, copy=True)
    cells[rows] = as_type(numbers, dtype if dtype.kind in "biuf" else np.dtype(np.float64))
    return _as_series(type(native)(cells, native.index, native.dtype, native.name))


def _with_pandas_levels(native: Any, rows: Indices, levels: list[Any]) -> nw.Series[Any]:
    if hasattr(native, "cat"):
        own = {as_level(category): category for category in native.cat.categories}
        native = native.cat.add_categories(sorted({*levels} - {*own}, key=str))
        levels = [own.get(level, level) for level in levels]
    elif native.isna().all():  # a column of nulls may have come as floats
        native = native.astype(object)
    native = native.copy()
    native.iloc[rows] = levels
    return _as_series(native)


def _labelled(result: nw.DataFrame[Any], frame: Frame, X: TableLike) -> TableLike:
    """The library's own frame, with any labels that had to be replaced."""
    native = result.to_native()
    return native if tuple(result.columns) == frame.labels else native.set_axis(X.columns, axis=1)


def _as_series(native: Any) -> nw.Series[Any]:
    series: nw.Series[Any] = nw.from_native(native, series_only=True)
    return series
