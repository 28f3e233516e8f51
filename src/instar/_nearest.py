"""The bare winner search."""

from __future__ import annotations

from typing import Any

from instar._base.arguments import check_choice
from instar._base.runtime import thread_count
from instar._base.types import Floats, TableLike
from instar._data.data import Data
from instar._data.intake import Intake, read_rows
from instar._data.opening import open_data
from instar._data.sources import check_columns, check_width, open_source
from instar._ops.rows import METRICS
from instar._ops.search import find_nearest


def nearest(
    X: TableLike, centers: TableLike, metric: str = "euclidean", *, n_threads: int | None = None
) -> Any:
    """Find the nearest center to each row, exactly. Ties go to the lowest index.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        NaN marks a missing cell. A wholly missing row gets -1 and NaN.
    centers : array-like of shape (n_units, n_features)
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "dot"}
    n_threads : int, optional

    Returns
    -------
    indices, distances : ndarray of shape (n_samples,)
        Distances are not squared.

    Examples
    --------
    >>> nearest([[3.0], [0.5]], [[0.0], [4.0]])
    (array([1, 0]), array([1. , 0.5]))
    """
    check_choice("metric", metric, METRICS)
    source = open_source(centers, "centers")
    units = read_rows(source, "centers").values
    return open_queries(X, units, source.columns, metric, n_threads).per_row(find_nearest, units)


def open_queries(
    X: TableLike,
    units: Floats,
    columns: tuple[object, ...] | None,
    metric: str,
    n_threads: int | None,
) -> Data:
    """Rows to be searched among `units`, in a width that rounds neither."""
    source = open_source(X, "X")
    check_columns(source.columns, columns)
    check_width("X", source.shape[1], units.shape[1], "centers")
    intake = Intake(max(source.dtype, units.dtype), metric, thread_count(n_threads), accepts="gaps")
    return open_data(source, intake)
