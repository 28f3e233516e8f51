"""From whatever a user passes to a two-dimensional array of numbers, and its column labels."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from instar._types import Floats, TableLike

_CELLS_PER_BLOCK = 2**18


class Table(NamedTuple):
    values: Floats  # C-contiguous, aligned, native float32 or float64
    columns: tuple[object, ...] | None  # of a data frame
    is_copy: bool


def frame_library(X: object) -> str | None:
    for library in ("pandas", "polars"):
        if library in sys.modules and isinstance(X, getattr(sys.modules[library], "DataFrame", ())):
            return library
    return None


def to_table(
    X: TableLike, name: str, dtype: np.dtype[Any] | None = None, may_narrow: bool = True
) -> Table:
    """Convert `X`, copying it at most once.

    Without `dtype`, float32 stays float32 and the rest becomes float64. With it, `X` takes that
    type, unless that would lose digits and `may_narrow` is false.
    """
    library = None if type(X) is np.ndarray else frame_library(X)
    if library is None:
        X = _as_numeric_array(X, name)
        is_single = X.dtype.kind == "f" and X.itemsize == 4
    else:
        X, is_single = _check_frame(X, name, library)
    _check_shape(X.shape, name)
    if dtype is None or not (may_narrow or is_single):
        dtype = np.dtype(np.float32 if is_single else np.float64)

    if library is None and X.dtype == dtype and X.flags.c_contiguous and X.flags.aligned:
        return Table(X, None, is_copy=False)
    # Block by block: no second copy is made, and column-major data transpose within the cache.
    values = np.empty(X.shape, dtype)
    n_rows = max(_CELLS_PER_BLOCK // X.shape[1], 256)
    with np.errstate(over="ignore"):  # an infinity is reported later, with its place
        for start in range(0, len(values), n_rows):
            values[start : start + n_rows] = _block(X, slice(start, start + n_rows), library, dtype)
    return Table(values, None if library is None else tuple(X.columns), is_copy=True)


def _block(X: TableLike, rows: slice, library: str | None, dtype: np.dtype[Any]) -> Any:
    if library == "pandas":
        return X.iloc[rows].to_numpy(dtype, na_value=np.nan)
    if library == "polars":
        polars = sys.modules[library]
        return X[rows].cast(polars.Float32 if dtype == np.float32 else polars.Float64).to_numpy()
    return X[rows]


def _check_frame(X: TableLike, name: str, library: str) -> tuple[TableLike, bool]:
    """Refuse columns that are not numbers. Also tells whether all are float32."""
    if library == "pandas":
        if any(dtype.kind == "O" for dtype in X.dtypes):
            X = X.infer_objects()
        numeric = [dtype.kind in "biuf" for dtype in X.dtypes]
        is_single = all(dtype.kind == "f" and dtype.itemsize == 4 for dtype in X.dtypes)
    else:
        polars = sys.modules[library]
        numeric = [dtype.is_numeric() or dtype == polars.Boolean for dtype in X.dtypes]
        is_single = all(dtype == polars.Float32 for dtype in X.dtypes)
    if not all(numeric):
        others = [column for column, fine in zip(X.columns, numeric, strict=True) if not fine]
        raise TypeError(f"{name} has columns that are not numbers: {others}. Drop or encode them")
    return X, is_single


def _as_numeric_array(X: TableLike, name: str) -> NDArray[Any]:
    if hasattr(X, "nnz"):
        raise TypeError(f"{name} is sparse, which is not supported. Pass {name}.toarray()")
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    if array.dtype.kind in "OUST":
        _check_shape(array.shape, name)
        array = _numbers_from_objects(array if array is X else np.asarray(X, dtype=object), name)
    elif array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    if type(X) is not np.ndarray and np.ma.is_masked(X):
        array = np.where(X.mask, np.nan, array)
    return array


def _numbers_from_objects(objects: NDArray[Any], name: str) -> Floats:
    numbers = np.empty(objects.shape)
    for (row, column), cell in np.ndenumerate(objects):
        try:
            if isinstance(cell, str | bytes):
                raise TypeError("text is not a number")
            numbers[row, column] = np.nan if cell is None else float(cell)
        except (TypeError, ValueError, OverflowError) as error:
            raise TypeError(
                f"{name} has {cell!r:.40} at row {row}, column {column}: {error}"
            ) from None
    return numbers


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"{name} must be two-dimensional, (n_samples, n_features), but has shape {shape}. "
            "Reshape your data: .reshape(-1, 1) for one feature, .reshape(1, -1) for one row"
        )
    for count, what in zip(shape, ("sample", "feature"), strict=True):
        if count == 0:
            raise ValueError(
                f"{name} has 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
            )
