"""Fuzzy c-means."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from instar._base.alerts import warn_of_convergence
from instar._base.arguments import check_count, is_auto
from instar._base.types import FeatureWeights, Floats, Seed, TableLike
from instar._data.data import Data
from instar._data.held import TooFewRows
from instar._data.moments import moments_of
from instar._files.fields import Reader, Writer
from instar._models.base.feed import asks
from instar._models.base.reports import Report
from instar._models.clusters.cluster_model import ClusterModel
from instar._ops.fuzzy import MOST_LOST_DIGITS, FuzzySums, fuzzy_sums
from instar._ops.online import learn_fuzzily
from instar._ops.search import memberships
from instar._training.batch.bezdek import Bezdek, count_distinct, safe_exponent
from instar._training.batch.driver import move_to_means, summarize
from instar._training.online.driver import Trainer
from instar._training.starts import is_drawn

_LEAST_FIRST_ROWS = 3  # for m="auto"
_MOST_RETRIES = 4  # of m="auto", each with half the fuzziness


class FuzzyCMeans(ClusterModel):
    """Fuzzy c-means: each row belongs to every cluster, by shares that sum to 1.

    NaN marks a missing cell. Each cell of a center is the mean of the rows that have it.

    Parameters
    ----------
    n_clusters : int
    m : "auto" or float
        The fuzziness, above 1. Near 1 this is k-means. The usual 2 merges all centers on data of
        many dimensions; "auto" picks a value, at most 2, that keeps them apart.
    init : {"k-means++", "tree", "random", "random-partition"} or array of prototypes
    refine : "auto" or bool
        Whether `fit` first moves its start out of local minima, as `KMeans` does. "auto" is
        True, unless `init` is an array.
    n_init : int
        How many starts to try. The one that ends with the least objective is kept.
    max_iter : int
    tol : float
        Stop once the centers' squared moves sum to at most `tol` times the data's mean variance.
    metric : {"euclidean"}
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
    verbose : bool

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    counts_ : ndarray of shape (n_clusters,)
        The weight of the rows that each unit has won.
    labels_ : ndarray of shape (n_samples,)
    m_ : float
        The fuzziness in use.
    objective_ : float
        The weighted sum, over rows and clusters, of membership^m times squared distance.
    history_ : ndarray of shape (n_iter_,)
        The objective after each iteration.

    Examples
    --------
    >>> FuzzyCMeans.from_centers([[0], [3]], m=2).predict_proba([[1], [3]])
    array([[0.8, 0.2],
           [0. , 1. ]])
    """

    _metrics = ("euclidean",)
    _counts_apart = True

    m_: float
    objective_: Report[float] = Report()

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: str | float = "auto",
        init: str | ArrayLike = "k-means++",
        refine: bool | str = "auto",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-7,
        metric: str = "euclidean",
        scale: str | None = "auto",
        feature_weights: FeatureWeights = None,
        halflife: float | None = None,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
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

    @asks
    def predict_proba(self, X: TableLike) -> Any:
        """Return the memberships, of shape (n_samples, n_clusters)."""
        data, prototypes = self._open(X)
        return data.per_row(memberships, prototypes.units, self.m_)

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the objective on `X`, so that higher is better."""
        data, prototypes = self._open(X, sample_weight)
        return -_objective(data, prototypes.units, self.m_)

    def _fit(self, data: Data) -> None:
        given_m = self._trainable_m()
        self.m_ = given_m or safe_exponent(data)
        variance = moments_of(data).variance if self.tol else 0

        def make_run(generator: np.random.Generator) -> Bezdek:
            start = self._fuzzy_start(data, generator)
            return Bezdek(data, start, self.m_, float(self.tol), variance, self.max_iter)

        for n_retries_left in reversed(range(1 if given_m else 1 + _MOST_RETRIES)):
            run = self._best_run(make_run, self.n_init, self.max_iter)
            error = run.quantization_error
            n_distinct = count_distinct(run.centers, error)
            is_exact = error <= 1e-12 * np.abs(run.centers).max()
            if n_distinct == len(run.centers) or is_exact or not n_retries_left:
                break
            self.m_ = (1 + self.m_) / 2
        self._set_units(run.centers, run.sums.weights, run.sums.cell_weights)
        self.objective_ = run.error
        if n_distinct < len(run.centers):
            self._warn_of_merging(data, n_distinct, is_exact)

    def _fuzzy_start(self, data: Data, generator: np.random.Generator) -> Floats:
        if self._refines():
            return self._refined_start(data, generator)
        start = self._start(data, generator)
        if not is_drawn(self.init):
            return start
        summary = summarize(data, start, is_first=True)  # a row on a center would hold it there
        return move_to_means(data, start, summary.means, summary.cell_weights)

    def _warn_of_merging(self, data: Data, n_distinct: int, is_exact: bool) -> None:
        message = f"X has only {n_distinct} distinct rows, so some centers are the same"
        if not is_exact:
            better = min(safe_exponent(data, tol=0.1), (1 + self.m_) / 2)
            message = (
                f"At m={self.m_:g} the {self.n_clusters} centers merged into {n_distinct}. "
                f"Try m={1 + float(f'{better - 1:.2g}'):g}, or m='auto'"
            )
        warn_of_convergence(message)

    def _begin_stream(self, data: Data) -> None:
        given_m = self._trainable_m()
        if given_m is None and data.counts.n_present < _LEAST_FIRST_ROWS:
            raise TooFewRows(
                f"A first chunk of {data.counts.n_present} row(s) is too small for m='auto'. "
                "Pass a larger one, or a number as m"
            ).wanting(max(_LEAST_FIRST_ROWS, self.n_clusters))
        super()._begin_stream(data)
        self.m_ = given_m or safe_exponent(data)
        start = self._prototypes.units
        self._set_units(start, np.ones(len(start)))  # or the first row would draw every center

    def _begin_steps(self, n_rows: int, has_gaps: bool) -> Trainer:
        units, wins, cell_wins = self._copy_to_train(has_gaps)
        arguments = wins, self.m_, cell_wins, self._memory_to_train()
        # Every step moves every center by very little, which float32 would round away.
        return Trainer(learn_fuzzily, units, wins, arguments, needs_doubles=True)

    def _record_error(self, data: Data) -> float:
        self.objective_ = _objective(data, self._prototypes.units, self.m_)
        return self.objective_

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(m=float(self.m_), objective=getattr(self, "objective_", None))

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self.m_ = file.number("m", least=math.nextafter(1, 2))
        if file.has("objective"):
            self.objective_ = file.number("objective")

    def _take_centers(self, centers: Floats) -> None:
        super()._take_centers(centers)
        self.m_ = self._given_m() or 2.0

    def _given_m(self) -> float | None:
        if is_auto(self.m):
            return None
        if not isinstance(self.m, float | int | Real) or not 1 < float(self.m) < math.inf:
            raise ValueError(f"m must be 'auto' or a finite number above 1, got {self.m!r}")
        return float(self.m)

    def _trainable_m(self) -> float | None:
        """Memberships near 1 / n_clusters, to the power m, must not underflow."""
        m, digits = self._given_m(), math.log10(check_count("n_clusters", self.n_clusters))
        if m is not None and m * digits > MOST_LOST_DIGITS:
            raise ValueError(
                f"m must be under {MOST_LOST_DIGITS / digits:.0f} for {self.n_clusters} clusters, "
                f"got {m:g}"
            )
        return m


def _objective(data: Data, units: Floats, m: float) -> float:
    return data.merged(FuzzySums.merge, fuzzy_sums, units, m, False).objective
