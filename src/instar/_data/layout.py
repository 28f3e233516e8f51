"""Whether kernels read a table's cells where they lie, or from a copy. The results are the same."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from instar._base.types import Floats
from instar._data.scaling import Scaling
from instar._data.sources import LEAST_LAZY_ROWS, Source
from instar._ops.copies import LEAST_FEATURES_IN_PLACE, expand_into, transposed

BLOCK_BYTES = 2**23  # a table is read in blocks of this size, and one as small is copied freely
_N_SLICES = 8  # each costs a call for each of a frame's columns, and is held beside the copy


def is_one_block(source: Source, dtype: np.dtype[Any]) -> bool:
    n_rows, n_features = source.shape
    return n_rows * n_features * dtype.itemsize <= BLOCK_BYTES


def is_read_in_place(source: Source, dtype: np.dtype[Any], scaling: Scaling | None) -> bool:
    if scaling is None and source.is_ready_as(dtype):
        return True
    cells = None if is_one_block(source, dtype) else source.array()
    if cells is None:
        return False
    return source.library == "memmap" or not (_has_short_rows(cells) or _is_column_major(cells))


def lay_out(
    source: Source, dtype: np.dtype[Any], scaling: Scaling | None, n_threads: int
) -> tuple[NDArray[Any], Scaling | None]:
    """The cells for kernels to read, copied once at most; and the scaling that is left to do."""
    if scaling is None and source.is_ready_as(dtype):
        return np.asarray(source.table), None
    if source.library == "lazy":
        return _copy_by_slices(source, dtype, scaling, n_threads), None
    cells = source.array()
    if cells is None:
        return source.read(dtype, scaling), None
    if is_read_in_place(source, dtype, scaling):
        return cells, scaling
    if _is_column_major(cells) and not _has_short_rows(cells):
        cells = transposed(cells, n_threads)
        if not is_one_block(source, dtype):
            return cells, scaling
    if scaling is None and source.with_table(cells).is_ready_as(dtype):
        return cells, None
    values = np.empty(source.shape, dtype)
    expand_into(values, cells, scaling, n_threads)
    return values, None


def _copy_by_slices(
    source: Source, dtype: np.dtype[Any], scaling: Scaling | None, n_threads: int
) -> Floats:
    values = np.empty(source.shape, dtype)
    n_rows = len(values)
    if not is_one_block(source, dtype):
        n_rows = max(n_rows // _N_SLICES + 1, LEAST_LAZY_ROWS)
    for start in range(0, len(values), n_rows):
        with np.errstate(over="ignore"):  # an infinity is reported later, with its place
            cells = source.table[start : start + n_rows].cells(dtype)
        expand_into(values[start : start + n_rows], cells, scaling, n_threads)
    return values


def _has_short_rows(cells: NDArray[Any]) -> bool:
    return bool(cells.shape[1] < LEAST_FEATURES_IN_PLACE)


def _is_column_major(cells: NDArray[Any]) -> bool:
    """Each cell of a row then costs a fetch of its own."""
    row_stride, cell_stride = cells.strides
    return len(cells) > 1 and 0 < abs(row_stride) < abs(cell_stride)
