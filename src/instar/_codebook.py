"""Centers that are prepared once, and searched many times."""

from __future__ import annotations

from functools import partial
from typing import Any

from instar._base.arguments import check_choice, check_count
from instar._base.runtime import thread_count
from instar._base.types import Floats, Indices, TableLike
from instar._data.intake import read_rows
from instar._data.sources import open_source
from instar._nearest import open_queries
from instar._ops.rows import METRICS, Rows
from instar._ops.search import Prepared, find_n_nearest, nearest_to_row, prepare


class Codebook:
    """An exact search of fixed centers, for one query or many.

    It keeps a copy of the centers, laid out for the search. Any number of threads may search it.

    Parameters
    ----------
    centers : array-like of shape (n_units, n_features)
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "dot"}
    n_threads : int, optional
        For a search of many rows. The result does not depend on it.

    Attributes
    ----------
    centers : ndarray of shape (n_units, n_features)
        Read-only.
    metric : str

    Examples
    --------
    >>> Codebook([[0.0], [4.0], [9.0]]).search([[3.0]], n=2)
    (array([[1, 0]]), array([[1., 3.]]))
    """

    def __init__(
        self, centers: TableLike, metric: str = "euclidean", *, n_threads: int | None = None
    ) -> None:
        self._metric = check_choice("metric", metric, METRICS)
        thread_count(n_threads)
        self._n_threads = n_threads
        source = open_source(centers, "centers")
        self._columns = source.columns
        self._centers = read_rows(source, "centers").values.copy()
        self._n_features = self._centers.shape[1]
        self._by_width = {self._centers.itemsize: prepare(self._centers, metric)}

    @property
    def centers(self) -> Floats:
        view = self._centers.view()
        view.flags.writeable = False
        return view

    @property
    def metric(self) -> str:
        return self._metric

    def __len__(self) -> int:
        return len(self._centers)

    def __repr__(self) -> str:
        return f"<Codebook of {len(self)} centers x {self._n_features} features, {self.metric}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_by_width": {}}  # the next search prepares them again

    def search(self, X: TableLike, n: int = 1) -> Any:
        """Find the `n` nearest centers to each row, nearest first. Ties go to the lowest index.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a missing cell. A wholly missing row gets -1 and NaN.
        n : int

        Returns
        -------
        indices, distances : ndarray of shape (n_samples, n)
            Distances are not squared.
        """
        found = nearest_to_row(X, self._by_width, self._n_features, n)
        if found is not None:
            return found
        if (n := check_count("n", n)) > len(self):
            raise ValueError(f"n must be from 1 to the number of centers, {len(self)}, got {n}")
        data = open_queries(X, self._centers, self._columns, self._metric, self._n_threads)
        return data.per_row(partial(self._search_part, n=n))

    def _search_part(self, rows: Rows, n: int) -> tuple[Indices, Floats]:
        # Rows with gaps and sparse rows have screens of their own, laid out for each call.
        is_plain = rows.observed is None and not rows.is_sparse
        return find_n_nearest(rows, self._prepared_for(rows) if is_plain else self._centers, n)

    def _prepared_for(self, rows: Rows) -> Prepared:
        if rows.width not in self._by_width:
            self._by_width[rows.width] = prepare(self._centers.astype(rows.dtype), self._metric)
        return self._by_width[rows.width]
