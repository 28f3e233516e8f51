"""k-means."""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import ArrayLike

from instar._arguments import check_count, check_number, make_generator
from instar._gate import read_weights
from instar._lloyd import Lloyd, inertia
from instar._prototypes import PrototypeModel
from instar._rows import Rows
from instar._starts import find_start
from instar._training import run_rounds
from instar._types import Floats, Seed, TableLike

_STARTS = ("k-means++", "random", "random-partition")


class KMeans(PrototypeModel):
    """k-means clustering: Lloyd's rule in `fit`, and running means in `partial_fit`.

    Parameters
    ----------
    n_clusters : int
    init : {"k-means++", "random", "random-partition"} or array of shape (n_clusters, n_features)
        Greedy k-means++, distinct random rows, or the means of a random assignment.
    n_init : int
        How many starts to try. The one that ends with the least inertia is kept.
    max_iter : int
        The most iterations for each start.
    tol : float
        Stop once the centers' squared moves sum to at most `tol` times the data's mean
        variance. With 0, stop only when nothing changes.
    metric : {"euclidean", "cosine"}
        Under cosine, rows and centers are taken at unit length.
    random_state : int, numpy.random.Generator or None
    n_threads : int, optional
        The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from the rows to their centers.
    history_ : ndarray of shape (n_iter_,)
        The inertia after each iteration.
    n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> points = [[0], [1], [3], [6], [8], [9], [10], [11]]
    >>> model = KMeans(2, init=[[9.5], [2.5]]).fit(points)
    >>> model.labels_
    array([1, 1, 1, 0, 0, 0, 0, 0])
    >>> round(model.inertia_, 4)
    19.4667
    """

    _metrics = ("euclidean", "cosine")

    inertia_: float
    _wins: Floats  # the weight behind each center
    _remainders: Floats  # what rounding to float32 took from each running mean

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike = "k-means++",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-4,
        metric: str = "euclidean",
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the inertia of `X`, so that higher is better."""
        distances = self.novelty_score(X)
        return -inertia(distances, self._metric, read_weights(sample_weight, len(distances)))

    def _fit(self, rows: Rows) -> None:
        n_clusters = self._check_n_clusters(rows, "")
        n_init, max_iter = (
            check_count("n_init", self.n_init),
            check_count("max_iter", self.max_iter),
        )
        tol, generator = check_number("tol", self.tol), make_generator(self.random_state)
        rows.expect_many_searches(n_clusters)
        self.inertia_ = np.inf
        for _ in range(n_init if isinstance(self.init, str) else 1):
            run = Lloyd(rows, find_start(self.init, _STARTS, rows, n_clusters, generator), tol)
            history = run_rounds(run, max_iter, "KMeans", self.verbose)
            if run.error < self.inertia_:
                self._set_means(run.centers, run.summary.weights, rows.dtype)
                self.labels_, self.history_ = run.labels, history
                self.inertia_, is_short_of_rows = run.error, not run.can_repair
        self.inertia_ = self.history_[-1] = self._inertia(
            rows, rows.distances_to(self.cluster_centers_, self.labels_)
        )
        if is_short_of_rows:
            warnings.warn(
                f"X has only {np.count_nonzero(self._wins)} distinct rows, so some of the "
                f"{n_clusters} clusters are empty",
                stacklevel=3,
            )

    def _begin_stream(self, rows: Rows) -> None:
        if isinstance(self.init, str):
            self._check_n_clusters(rows, ". Pass a larger first chunk, or an array as init")
        n_clusters = check_count("n_clusters", self.n_clusters)
        start = find_start(self.init, _STARTS, rows, n_clusters, make_generator(self.random_state))
        self._set_means(start, np.zeros(n_clusters), rows.dtype)

    def _learn_chunk(self, rows: Rows) -> None:
        means, wins = self.cluster_centers_ + self._remainders, self._wins.copy()
        rows.learn_running_means(rows.present, means, wins)
        self._set_means(means, wins, rows.dtype)
        self.labels_, distances = rows.nearest(self.cluster_centers_)
        self.inertia_ = self._inertia(rows, distances)
        self.history_ = np.array([self.inertia_])

    def _take_centers(self, centers: Floats) -> None:
        self.n_clusters = len(centers)
        self._set_means(centers, np.ones(len(centers)), centers.dtype)

    def _set_means(self, means: Floats, wins: Floats, dtype: np.dtype[np.floating]) -> None:
        self.cluster_centers_, self._wins = means.astype(dtype), wins
        self._remainders = np.subtract(means, self.cluster_centers_, dtype=np.float64)

    def _inertia(self, rows: Rows, distances: Floats) -> float:
        return inertia(distances, rows.metric, rows.weights) + 2 * rows.idle_weight

    def _check_n_clusters(self, rows: Rows, advice: str) -> int:
        n_clusters = check_count("n_clusters", self.n_clusters)
        if n_clusters > rows.n_present:
            raise ValueError(
                f"n_clusters must be from 1 to the number of rows that have weight "
                f"(n_samples={rows.n_present}), got {n_clusters}{advice}"
            )
        return n_clusters
