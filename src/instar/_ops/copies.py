"""Threaded copies of tables, in C order."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from instar._base.runtime import core
from instar._base.types import Floats

LEAST_FEATURES_IN_PLACE = core.IN_PLACE_FLOOR

floats_of_lists = core.floats_of_lists

_NARROW_TYPES = tuple(map(np.dtype, ("u1", "i1", "u2", "i2", "u4", "i4")))
_N_GLANCE_ROWS = 64


def expand_into(values: Floats, cells: NDArray[Any], scaling: Any, n_threads: int) -> None:
    """Fill `values` with the cells, after a `Scaling` if there is one."""
    rows = core.Rows(cells, "euclidean", n_threads, values.itemsize, scaling)
    if rows.readers is None:
        values[:] = cells
    else:
        core.expand_rows(rows, values)


def transposed(cells: NDArray[Any], n_threads: int) -> NDArray[Any]:
    """A copy of column-major cells. Those of int64, as in frames, are narrowed if they fit."""
    rows = core.Rows(cells, "euclidean", n_threads, 8)
    if cells.dtype == np.int64:
        narrow = _type_of_glance(cells)
        if narrow is not None:
            copy = np.empty(cells.shape, narrow)
            if core.transpose_rows(rows, copy, np.iinfo(narrow).min):
                return copy
            del copy  # before the next is made
    copy = np.empty(cells.shape, cells.dtype)
    core.transpose_rows(rows, copy, 0)
    return copy


def _type_of_glance(integers: NDArray[np.int64]) -> np.dtype[Any] | None:
    """The narrowest that holds a few of the rows."""
    glance = integers[:: len(integers) // _N_GLANCE_ROWS + 1]
    least, most = int(glance.min()), int(glance.max())
    for dtype in _NARROW_TYPES:
        if np.iinfo(dtype).min <= least and most <= np.iinfo(dtype).max:
            return dtype
    return None
