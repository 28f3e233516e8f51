"""From whatever a user passes to a two-dimensional array of numbers, and its column labels."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from instar._base.types import Floats, Indices, TableLike
from instar._data.compressed import is_sparse, open_sparse
from instar._data.scaling import Scaling
from instar._ops.copies import floats_of_lists

if TYPE_CHECKING:
    from instar._data.frames import Frame
    from instar._data.partitions import Partitions

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
_CELLS_PER_BLOCK = 2**18
LEAST_LAZY_ROWS = 2048  # at a time, as each column of a frame is sliced apart
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


class Source(NamedTuple):
    """A table whose shape and types have been checked, and whose cells have not been read."""

    table: Any
    # "numpy", "memmap", "masked", "sparse", "dask", or "lazy": a table with a `shape`, slices, and
    # `cells`.
    library: str
    is_single: bool  # all float32
    columns: tuple[object, ...] | None = None  # of a data frame
    frame: Frame | Partitions | None = None  # whose columns may hold other things than numbers
    origins: Indices | None = None  # for each column, the one of the user's table that it is from

    @property
    def shape(self) -> tuple[int, int]:
        n_rows, n_features = self.table.shape
        return n_rows, n_features

    @property
    def dtype(self) -> np.dtype[Any]:
        """float32 is computed as float32, and all else as float64."""
        return SINGLE if self.is_single else DOUBLE

    @property
    def is_sparse(self) -> bool:
        return self.library == "sparse"

    def dtype_beside(self, other: np.dtype[Any]) -> np.dtype[Any]:
        """The width that rounds neither these cells nor those of the other width."""
        return SINGLE if self.is_single and other == SINGLE else DOUBLE

    def is_ready_as(self, dtype: np.dtype[Any]) -> bool:
        if self.library not in ("numpy", "memmap") or self.table.dtype != dtype:
            return False
        flags = self.table.flags
        return bool(flags.c_contiguous and flags.aligned)

    def array(self) -> NDArray[Any] | None:
        """The cells as they lie, if that is in one array of a type that kernels read."""
        if self.library not in ("numpy", "memmap") or self.table.itemsize > DOUBLE.itemsize:
            return None
        return np.asarray(self.table)

    def viewed(self, dtype: np.dtype[Any]) -> Source:
        """A lazy table as an array, if it lies in one, as a frame may; or else as it is."""
        first_rows = self.table[0:2]
        if not np.may_share_memory(first_rows.cells(dtype), first_rows.cells(dtype)):
            return self
        return self._replace(table=self.table.cells(dtype), library="numpy")

    def rows(self, start: int, stop: int) -> Source:
        if self.is_sparse:
            return self._replace(table=self.table.take(slice(start, stop)))
        return self._replace(table=self.table[start:stop], frame=None)

    def with_table(self, table: Any) -> Source:
        return self._replace(table=table, library="dask" if is_dask(table) else "numpy", frame=None)

    def name_of(self, column: int) -> str:
        """A column's number in the user's table, and its label if it has one."""
        column = column if self.origins is None else int(self.origins[column])
        return str(column) if self.columns is None else f"{column} ({self.columns[column]!r})"

    def observed_among(self, columns: Sequence[int]) -> list[int]:
        """Those of the columns that have some value."""
        if self.frame is not None:
            return [at for at in columns if self.frame.has_values(at)]
        if self.is_sparse:
            return [at for at in columns if not np.isnan(self.table[:, at]).all()]
        has_values = np.ma.filled(~np.isnan(self.table[:, list(columns)]), False).any(axis=0)
        return [at for at, has in zip(columns, np.asarray(has_values), strict=True) if has]

    def gather(self, starts: Indices, stops: Indices) -> Source:
        """Some runs of the rows of an array, in memory."""
        runs = list(map(self.rows, starts, stops))
        if self.library == "dask":
            table = sys.modules["dask.array"].concatenate([run.table for run in runs])
            return open_source(table.compute(), "X")
        return self.with_table(np.concatenate([run._cells(self.dtype) for run in runs]))

    def read(self, dtype: np.dtype[Any], scaling: Scaling | None = None) -> Floats:
        """The cells as a C-contiguous array, copied once at most."""
        if scaling is None and self.is_ready_as(dtype):
            return np.asarray(self.table)
        if self.library == "dask":
            return open_source(self.table.compute(), "X").read(dtype, scaling)
        # Block by block: no second copy is made, and column-major data transpose within the cache.
        values = np.empty(self.shape, dtype)
        n_rows = max(
            _CELLS_PER_BLOCK // self.shape[1], LEAST_LAZY_ROWS if self.library == "lazy" else 256
        )
        with np.errstate(over="ignore"):  # an infinity is reported later, with its place
            for start in range(0, len(values), n_rows):
                block = self if n_rows >= len(values) else self.rows(start, start + n_rows)
                cells = block._cells(dtype)
                values[start : start + n_rows] = cells if scaling is None else scaling.apply(cells)
        return values

    def _cells(self, dtype: np.dtype[Any]) -> Any:
        if self.library == "lazy":
            return self.table.cells(dtype)
        if self.is_sparse:
            return self.table[:, :]
        if self.library == "masked":
            return self.table.astype(dtype).filled(np.nan)
        return self.table


def is_dask(X: object) -> bool:
    return isinstance(X, getattr(sys.modules.get("dask.array"), "Array", ()))


def is_dask_frame(X: object) -> bool:
    return isinstance(X, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))


def is_frame(X: object) -> bool:
    return hasattr(type(X), "columns")


def open_source(X: TableLike, name: str) -> Source:
    if isinstance(X, Source):
        return X
    if type(X) is np.ndarray:
        X, library = _as_numeric_array(X, name), "numpy"
    elif is_frame(X):
        return _open_frame(X, name)
    elif is_dask(X):
        library = "dask"
        if X.dtype.kind not in "biuf":
            raise TypeError(f"{name} must hold real numbers, not {X.dtype}")
        if np.isnan(X.shape).any():
            X = X.copy().compute_chunk_sizes()
    elif is_sparse(X):
        _check_shape(X.shape, name)
        X, library = open_sparse(X, name), "sparse"
    else:
        X, library = _open_array(X, name)
    _check_shape(X.shape, name)
    return Source(X, library, X.dtype.kind == "f" and X.itemsize == 4)


def as_type(estimates: Floats, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The nearest values that the type has."""
    if dtype.kind == "b":
        return estimates >= 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        # As a float, the greatest 64-bit integer is rounded up, out of its own range.
        greatest = limits.max if dtype.itemsize < 8 else np.nextafter(float(limits.max), 0)
        estimates = np.clip(np.rint(estimates, dtype=np.float64), limits.min, greatest)
    return estimates.astype(dtype)


def _open_frame(X: TableLike, name: str) -> Source:
    """narwhals and Dask are slow to import, so they wait until a frame arrives."""
    if is_dask_frame(X):
        from instar._data.partitions import Partitions

        partitions = Partitions(X, name)
        _check_shape(partitions.shape, name)
        dtype = SINGLE if partitions.is_single else DOUBLE
        table = partitions.codes((None,) * partitions.shape[1], (), dtype)
        return Source(table, "dask", partitions.is_single, partitions.labels, partitions)
    from instar._data.frames import Frame, Numbers

    frame = Frame.of(X, name)
    _check_shape(frame.shape, name)
    return Source(Numbers(frame, 0, frame.shape[0]), "lazy", frame.is_single, frame.labels, frame)


def _open_array(X: TableLike, name: str) -> tuple[NDArray[Any], str]:
    """The array, and its library."""
    if (floats := floats_of_lists(X)) is not None:
        return floats, "numpy"
    _check_is_array(X, name)
    if isinstance(X, list | tuple) and _has_masked_rows(X):
        X = np.ma.array(X)  # `np.asarray` would show what the rows' masks hide
    if not (hasattr(X, "mask") and np.ma.is_masked(X)):
        return _as_numeric_array(X, name), "memmap" if isinstance(X, np.memmap) else "numpy"
    values = _as_numeric_array(X.filled(0) if X.dtype.kind == "O" else X.data, name)
    return np.ma.array(values, mask=X.mask), "masked"


def _has_masked_rows(rows: list[Any] | tuple[Any, ...]) -> bool:
    masked = sys.modules.get("numpy.ma")  # slow to import, and loaded if any array has a mask
    return masked is not None and any(isinstance(row, masked.MaskedArray) for row in rows)


def _check_is_array(X: TableLike, name: str) -> None:
    # NumPy would take such a container for nested sequences, and walk them without end.
    is_array = isinstance(X, memoryview) or any(hasattr(X, way) for way in _ARRAY_PROTOCOLS)
    if hasattr(X, "shape") and not is_array:
        raise TypeError(
            f"{name} is of type {type(X).__name__}, which is neither an array nor a data frame. "
            "Pass the table that it holds, such as the X of an AnnData"
        )


def _as_numeric_array(X: TableLike, name: str) -> NDArray[Any]:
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
    return array


def _numbers_from_objects(objects: NDArray[Any], name: str) -> Floats:
    numbers = np.empty(objects.shape)
    for (row, column), cell in np.ndenumerate(objects):
        try:
            if isinstance(cell, str | bytes):
                raise TypeError("text is not a number. For categories, pass a data frame")
            numbers[row, column] = np.nan if cell is None else float(cell)
        except (TypeError, ValueError, OverflowError) as error:
            raise TypeError(
                f"{name} has {cell!r:.40} at row {row}, column {column}: {error}"
            ) from None
    return numbers


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2:
        advice = ".reshape(-1, 1) for one feature, .reshape(1, -1) for one row"
        if len(shape) > 2:
            advice = (
                f".reshape(-1, {shape[-1]}) if the last axis has the features, as the colours of "
                f"a picture; .reshape({shape[0]}, -1) if the first has the rows, as the times of "
                "a field"
            )
        raise ValueError(
            f"{name} must be two-dimensional, (n_samples, n_features), but has shape {shape}. "
            f"Reshape your data: {advice}"
        )
    if 0 in shape:
        what = "sample" if shape[0] == 0 else "feature"
        raise ValueError(
            f"{name} has 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
        )


def check_width(name: str, n_features: int, expected: int, reader: str) -> None:
    if n_features != expected:
        raise ValueError(
            f"{name} has {n_features} features, but {reader} is expecting {expected} features "
            "as input."
        )


def check_columns(
    columns: tuple[object, ...] | None, fitted: tuple[object, ...] | None, name: str = "X"
) -> None:
    """Compare a frame's column labels with those that a model was fitted on."""
    if columns is None or fitted is None:
        return
    names, expected = tuple(map(str, columns)), tuple(map(str, fitted))
    if names == expected:
        return
    # A frame around a bare array has its columns numbered, which says nothing of their meaning.
    numbered = tuple(map(str, range(len(names))))
    if numbered in (names, expected) and not all(label.isdecimal() for label in names + expected):
        return
    faults = {
        "Feature names unseen at fit time": sorted(set(names) - set(expected)),
        "Feature names seen at fit time, yet now missing": sorted(set(expected) - set(names)),
    }
    message = "The feature names should match those that were passed during fit.\n"
    for title, faulty in faults.items():
        if faulty:
            message += f"{title}:\n" + "".join(f"- {label}\n" for label in faulty)
    if not any(faults.values()):
        message += (
            "Feature names must be in the same order as they were in fit.\n"
            f"{name} has columns {list(names)}, in place of {list(expected)}"
        )
    raise ValueError(message)
