"""The bare winner search."""

from __future__ import annotations

from instar._arguments import check_choice
from instar._convert import to_table
from instar._gate import admit_rows, check_columns, check_width
from instar._runtime import core, thread_count
from instar._types import Floats, Indices, TableLike


def nearest(
    X: TableLike, centers: TableLike, metric: str = "euclidean", *, n_threads: int | None = None
) -> tuple[Indices, Floats]:
    """Find the nearest center to each row, exactly. Ties go to the lowest index.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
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
    check_choice("metric", metric, core.METRICS)
    units = to_table(centers, "centers")
    admit_rows(units, "centers", "euclidean", 1)
    table = to_table(X, "X", units.values.dtype, may_narrow=False)
    check_columns(table.columns, units.columns)
    check_width("X", table.values.shape[1], units.values.shape[1], "centers")
    return admit_rows(table, "X", metric, thread_count(n_threads)).nearest(units.values)
