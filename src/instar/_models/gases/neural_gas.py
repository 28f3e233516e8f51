"""Neural gas."""

from __future__ import annotations

import math

import numpy as np

from instar._base.arguments import check_count
from instar._base.types import FeatureWeights, Floats, Seed, Start
from instar._data.data import Data
from instar._models.gases.gas_model import GasModel
from instar._ops.gas import learn_gas
from instar._ops.online import Memory
from instar._training.online.driver import Trainer
from instar._training.starts import FREE_STARTS, count_to_start, find_start
from instar.schedules import Exponential, Inverse, Schedule, ScheduleLike

_DEFAULT_RATE = Exponential(0.5, 0.005)
_OPEN_ENDED_RATE = Inverse(0.5, 0.005)  # which falls soon, for a stream may end at any row
_FIRST_REACH_PER_ROOT_UNIT = 0.2
_LAST_REACH = 0.01  # at which the winner moves alone, as in k-means


class NeuralGas(GasModel):
    """Neural gas (Martinetz and Schulten 1991): a row moves the units by their rank in nearness.

    The rule is ``w += eta exp(-rank / reach) (x - w)``. Each row also joins its two nearest units
    by an edge, so a graph takes the shape of the data. NaN marks a missing cell.

    Parameters
    ----------
    n_units : int
    reach : "auto", float, (start, end) or schedule
        In ranks. Units beyond ten reaches stay where they are. "auto" falls from a fifth of the
        square root of `n_units` to 0.01.
    learning_rate : "auto", float, (start, end) or schedule
        "auto" falls from 0.5 to 0.005. Both fall exponentially; in a stream without a `horizon`,
        as ``Inverse``.
    max_age : int
        An edge goes once either of its units has won this many rows without it.
    metric : {"euclidean", "cosine"}
    init : {"k-means++", "tree", "random", "random-partition"} or array of prototypes
    n_epochs : int
    shuffle : bool
        Whether each epoch of `fit` takes the rows in a new random order.
    horizon : int, optional
        The rows that the schedules span across calls of `partial_fit`; by default 500 a unit.
    halflife : float, optional
        In `partial_fit`, the rows after which old weight counts half. Units that are of little use
        then move to where they are needed.
    scale : {"auto", None, "standard", "range", "robust"}
    feature_weights : array-like of shape (n_features,) or dict, optional
        Both as for `KMeans`.
    random_state : int, numpy.random.Generator or None
    n_threads : int, optional
    verbose : bool

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_units, n_features)
    labels_ : ndarray of shape (n_samples,)
    counts_ : ndarray of shape (n_units,)
        The weight of the rows that each unit has won.
    history_ : ndarray of shape (n_iter_,)
        The quantization error after each epoch.

    Examples
    --------
    >>> NeuralGas(3, init=[[0], [5], [9]]).fit(np.arange(10)[:, None]).edges_
    array([[0, 1],
           [1, 2]])
    """

    def __init__(
        self,
        n_units: int = 50,
        *,
        reach: str | ScheduleLike = "auto",
        learning_rate: str | ScheduleLike = "auto",
        max_age: int = 50,
        metric: str = "euclidean",
        init: Start = "k-means++",
        n_epochs: int = 20,
        shuffle: bool = True,
        horizon: int | None = None,
        halflife: float | None = None,
        scale: str | None = "auto",
        feature_weights: FeatureWeights = None,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_units = n_units
        self.reach = reach
        self.learning_rate = learning_rate
        self.max_age = max_age
        self.metric = metric
        self.init = init
        self.n_epochs = n_epochs
        self.shuffle = shuffle
        self.horizon = horizon
        self.halflife = halflife
        self.scale = scale
        self.feature_weights = feature_weights
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def _most_units(self) -> int:
        return check_count("n_units", self.n_units)

    def _start(self, data: Data, generator: np.random.Generator, is_chunk: bool) -> Floats:
        n_units = count_to_start("n_units", self.n_units, self.init, data, is_chunk)
        return find_start(self.init, FREE_STARTS, self._features, data, n_units, generator)

    def _take_centers(self, centers: Floats) -> None:
        self.n_units = len(centers)
        super()._take_centers(centers)

    def _begin_epoch(self, n_rows: int) -> Trainer:
        return self._trainer(None)

    def _begin_steps(self, n_rows: int, has_gaps: bool) -> Trainer:
        return self._trainer(self._memory_to_train())

    def _trainer(self, memory: Memory | None) -> Trainer:
        units, wins = self._prototypes.exact_units(), self._prototypes.counts.copy()
        self._graph = self._graph.resized(len(units))
        arguments = *self._schedules(), wins, self._graph, self._max_age(), memory
        return Trainer(learn_gas, units, wins, arguments, self._clock)

    def _schedules(self) -> tuple[Schedule, Schedule]:
        first_reach = _FIRST_REACH_PER_ROOT_UNIT * math.sqrt(len(self._prototypes.units))
        rate: Schedule = _DEFAULT_RATE
        reach: Schedule = Exponential(first_reach, _LAST_REACH)
        if self._clock.is_open_ended:
            rate, reach = _OPEN_ENDED_RATE, Inverse(first_reach, _LAST_REACH)
        return self._schedule("learning_rate", rate, 1), self._schedule("reach", reach, math.inf)
