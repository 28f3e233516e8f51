"""Estimates in the form of a user's table. Its observed cells and its types stay as they were."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from instar._base.types import Floats, TableLike
from instar._data.features import Features
from instar._data.sources import DOUBLE, Source, as_type, is_dask, is_dask_frame

_GAPS_AT_ONCE = 256


def filled_table(
    X: TableLike, features: Features, estimate: Callable[[Source], Floats]
) -> TableLike:
    """A copy of `X` with its gaps filled. `estimate` gives centers for a table in memory."""
    source = features.check(X)
    if source.frame is not None:
        from instar._data.frame_results import filled_frame  # which imports narwhals

        return filled_frame(X, features, features.as_codes(estimate(source)))
    if source.is_sparse:
        return _filled_sparse(source, estimate).asformat(X.format)
    estimates = estimate(source)
    is_object = isinstance(X, np.ndarray) and X.dtype.kind == "O"
    cells: NDArray[Any] = np.array(np.ma.getdata(X if is_object else source.table), order="C")
    gaps = np.flatnonzero(np.isnan(source.read(source.dtype)))
    estimates = estimates.take(gaps)
    if cells.dtype.kind in "biu" and np.isnan(estimates).any():
        cells = cells.astype(DOUBLE)  # for a wholly missing column, which stays so
    cells.put(gaps, as_type(estimates, cells.dtype))
    return cells


def _filled_sparse(source: Source, estimate: Callable[[Source], Floats]) -> Any:
    """A gap is a stored NaN. The rows that have one are expanded a few at a time."""
    table = source.table
    cells, places = table.cells.copy(), np.flatnonzero(np.isnan(table.cells))
    rows = table.cell_rows()[places]
    for start in range(0, len(places), _GAPS_AT_ONCE):
        run = slice(start, start + _GAPS_AT_ONCE)
        gapped, which = np.unique(rows[run], return_inverse=True)
        estimates = estimate(source.with_table(table[gapped, :]))
        cells[places[run]] = estimates[which, table.features[places[run]]]
    return type(table.given)((cells, table.features.copy(), table.starts), shape=table.shape)


def table_of_centers(X: TableLike, features: Features, centers: Floats) -> TableLike:
    """A center for each row of a frame, as a frame of its library, with levels by name."""
    from instar._data.frame_results import frame_of_codes

    return frame_of_codes(X, features, features.as_codes(centers))


def lazily(function: Callable[[TableLike], TableLike], X: TableLike, features: Features) -> Any:
    """`function` of each piece of a Dask array or frame, or of any other table as a whole.

    It must return a table of the same shape.
    """
    if is_dask_frame(X):
        features.check(X)
        return X.map_partitions(
            _Piecewise(function), meta=function(X.head(1, npartitions=-1)).iloc[:0]
        )
    if is_dask(X):
        table = features.check(X).table.rechunk({1: -1})
        return table.map_blocks(_Piecewise(function), meta=np.empty((0, 0), table.dtype))
    return function(X)


class _Piecewise:
    __name__ = "instar-piecewise"

    def __init__(self, function: Callable[[TableLike], TableLike]) -> None:
        self._function = function

    def __call__(self, piece: TableLike) -> TableLike:
        return self._function(piece) if len(piece) else piece
