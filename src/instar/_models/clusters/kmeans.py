"""k-means."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from instar._base.alerts import warn_of_convergence
from instar._base.arguments import check_choice
from instar._base.types import FeatureWeights, Seed, Start, TableLike
from instar._data.data import Data
from instar._files.fields import Reader, Writer
from instar._models.base.reports import Report
from instar._models.clusters.cluster_model import ClusterModel
from instar._ops.online import learn_winners
from instar._training.batch.lloyd import Lloyd, inertia, inertia_from_sums
from instar._training.batch.refinement import Refinement
from instar._training.online.driver import Trainer


class KMeans(ClusterModel):
    """k-means clustering: Lloyd's rule in `fit`, and running means in `partial_fit`.

    NaN marks a missing cell. Each cell of a center is the mean of the rows that have it.

    Parameters
    ----------
    n_clusters : int
    init : {"k-means++", "tree", "random", "random-partition"}, array or callable
        Greedy k-means++; cells of about equal count, split from the top down; distinct random
        rows; or the means of a random assignment. Or an array of shape (n_clusters, n_features),
        or ``init(X, n_clusters, random_state)``, which returns one.
    refine : "auto" or bool
        Whether centers leave local minima: by swaps, from where one is little needed to a cell
        that is worth splitting. "auto" is True, unless `init` is an array.
    n_init : int or "auto"
        How many starts to try. The one that ends with the least inertia is kept. "auto" is 1 for
        k-means++, the tree or an array, and else 10.
    max_iter : int
        The most iterations for each start, those of refinement among them.
    tol : float
        Stop once the centers' squared moves sum to at most `tol` times the data's mean
        variance. With 0, stop only when nothing changes. A refined fit also stops once an
        iteration saves under a quarter of `tol`, as a share of the inertia.
    metric : {"euclidean", "cosine"}
        Under cosine, rows and centers are taken at unit length.
    scale : {"auto", None, "standard", "range", "robust"}
        Give each column an equal say. "auto" is None for a table of numbers, and "standard" once
        there is a categorical column. Prototypes stay in the data's own units.
    feature_weights : array-like of shape (n_features,) or dict, optional
        Multiply the columns' squared differences, after scaling. A column at 0 is carried along.
    halflife : float, optional
        In `partial_fit`, the rows after which old weight counts half. A center that is of little
        use then moves to where it is needed.
    random_state : int, numpy.random.Generator or None
    n_threads : int, optional
        The result does not depend on it.
    verbose : bool or int
        Show a progress bar.
    algorithm : {"lloyd", "elkan"}
    copy_x : bool
        These two are scikit-learn's, and change nothing: winners are exact, and `X` is only read.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    counts_ : ndarray of shape (n_clusters,)
        The weight of the rows that each unit has won.
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from the rows to their centers.
    history_ : ndarray of shape (n_iter_,)
        The least inertia so far, after each iteration.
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

    inertia_: Report[float] = Report()

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Start = "k-means++",
        refine: bool | str = "auto",
        n_init: int | str = 1,
        max_iter: int = 300,
        tol: float = 1e-4,
        metric: str = "euclidean",
        scale: str | None = "auto",
        feature_weights: FeatureWeights = None,
        halflife: float | None = None,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool | int = False,
        algorithm: str = "lloyd",
        copy_x: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.refine = refine
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.scale = scale
        self.feature_weights = feature_weights
        self.halflife = halflife
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose
        self.algorithm = algorithm
        self.copy_x = copy_x

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the inertia of `X`, so that higher is better."""
        data, prototypes = self._open(X, sample_weight)
        return -float(data.total(inertia, prototypes.units))

    def _fit(self, data: Data) -> None:
        def make_run(generator: np.random.Generator) -> Lloyd | Refinement:
            if self._refines():
                return self._refinement(data, generator, float(self.tol), self.max_iter)
            return Lloyd(data, self._start(data, generator), float(self.tol))

        state = self._best_run(make_run, self.n_init, self.max_iter).state
        centers, summary, can_repair = state
        self._set_units(centers, summary.weights, summary.cell_weights)
        self.inertia_ = inertia_from_sums(data, state) or self._record_error(data)
        self.history_[-1] = self.inertia_
        if not can_repair:
            warn_of_convergence(
                f"X has only {np.count_nonzero(summary.weights)} distinct rows, so some of "
                f"the {self.n_clusters} clusters are empty"
            )

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("algorithm", self.algorithm, ("lloyd", "elkan"))

    def _begin_steps(self, n_rows: int, has_gaps: bool) -> Trainer:
        units, wins, cell_wins = self._copy_to_train(has_gaps)
        arguments = None, wins, None, None, cell_wins, self._memory_to_train()
        return Trainer(learn_winners, units, wins, arguments)

    def _record_error(self, data: Data) -> float:
        self.inertia_ = float(data.total(inertia, self._prototypes.units))
        return self.inertia_

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(inertia=getattr(self, "inertia_", None))

    def _read(self, file: Reader) -> None:
        super()._read(file)
        if file.has("inertia"):
            self.inertia_ = file.number("inertia")
