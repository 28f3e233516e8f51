"""The winner-take-all layer."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from instar._base.arguments import check_choice, make_generator
from instar._base.types import FeatureWeights, Floats, Seed
from instar._data.data import Data
from instar._files.fields import Reader, Writer
from instar._models.base.feed import Learned
from instar._models.base.prototypes import prototypes_of
from instar._models.clusters.cluster_model import ClusterModel
from instar._ops.online import BALANCES, Memory, learn_winners
from instar._training.clock import Clock
from instar._training.online.driver import OnlineEpochs, Trainer
from instar._training.rounds import run_rounds
from instar.schedules import Inverse, Linear, Schedule, ScheduleLike, as_schedule

_DEFAULT_RATE = Linear(0.5, 0.005)
_OPEN_ENDED_RATE = Inverse(0.5, 0.005)  # which falls soon, for a stream may end at any row
_REFINED_RATE = Linear(0.05, 0.005)  # a higher one would shake units out of their clusters


class CompetitiveLearning(ClusterModel):
    """A competitive layer: each row moves its winner alone, ``w += eta (x - w)``.

    NaN marks a missing cell, which moves nothing.

    Parameters
    ----------
    n_clusters : int
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "dot"}
    learning_rate : "auto", "1/n", float, (start, end) or schedule
        "auto" is ``Linear(0.5, 0.005)``, or from 0.05 after a refined start; in a stream without
        a `horizon`, ``Inverse(0.5, 0.005)``. "1/n" is one over the unit's wins: online k-means.
    balance : {None, "conscience", "frequency", "rival"}
        A cure for units that never win. "conscience" handicaps units that have won more than
        their share of late, and "frequency" multiplies each distance by one plus the unit's
        wins. "rival" does that too and pushes the runner-up away, so that surplus units leave.
        Prediction always uses the plain distance. None of them goes with "dot".
    init : {"k-means++", "tree", "random", "random-partition"} or array of prototypes
    refine : "auto" or bool
        Whether `fit` first moves its start out of local minima, as `KMeans` does. "auto" is
        True, unless `init` is an array. It does nothing under "dot".
    n_epochs : int
    shuffle : bool
        Whether each epoch of `fit` takes the rows in a new random order.
    tol : float
        With a constant rate, stop after an epoch that moves no weight by more than `tol` times
        the data's standard deviation.
    horizon : int, optional
        The rows that the schedule spans across calls of `partial_fit`; by default 500 a unit.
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
    history_ : ndarray of shape (n_iter_,)
        The quantization error after each epoch.

    Examples
    --------
    >>> layer = CompetitiveLearning(2, init=[[0], [10]], learning_rate=0.5)
    >>> layer.partial_fit([[2], [3]]).cluster_centers_
    array([[ 2.],
           [10.]])
    """

    _counts_apart = True

    _shares: Learned[Floats] = Learned()  # of the recent wins, for the conscience
    _clock: Learned[Clock] = Learned()

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        learning_rate: str | ScheduleLike = "auto",
        balance: str | None = None,
        init: str | ArrayLike = "k-means++",
        refine: bool | str = "auto",
        n_epochs: int = 20,
        shuffle: bool = True,
        tol: float = 1e-4,
        horizon: int | None = None,
        scale: str | None = "auto",
        feature_weights: FeatureWeights = None,
        halflife: float | None = None,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.learning_rate = learning_rate
        self.balance = balance
        self.init = init
        self.refine = refine
        self.n_epochs = n_epochs
        self.shuffle = shuffle
        self.tol = tol
        self.horizon = horizon
        self.scale = scale
        self.feature_weights = feature_weights
        self.halflife = halflife
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def win_counts_(self) -> Floats:
        """How many training steps each unit has won, each counted by its sample weight."""
        return prototypes_of(self).counts.copy()

    def _fit(self, data: Data) -> None:
        is_refined, generator = self._refines(), make_generator(self.random_state)
        is_gentle = is_refined and self.balance != "rival"  # rivals need a high rate to leave
        rate = self._rate(_REFINED_RATE if is_gentle else _DEFAULT_RATE)
        start = (self._refined_start if is_refined else self._start)(data, generator)
        self._set_units(start, np.zeros(len(start)))
        self._set_clock(Clock(0, int(self.n_epochs) * data.counts.n_present))

        def epoch(units: Floats, number: int) -> Floats:
            trainer = self._trainer(rate, data.counts.n_gapped_parts > 0, None)
            trainer.learn(data, generator if self.shuffle else None)
            self._end_steps(trainer, data.counts.n_present)
            return self._prototypes.units

        may_stop = rate is not None and rate.is_constant
        run = OnlineEpochs(data, start, epoch, float(self.tol) if may_stop else None)
        self.history_ = run_rounds(run, self.n_epochs, self._progress_title())
        self._clock = self._clock.at_end()

    def _begin_stream(self, data: Data) -> None:
        super()._begin_stream(data)
        self._set_clock(Clock.for_stream(self.horizon, len(self._prototypes.units)))

    def _take_centers(self, centers: Floats) -> None:
        super()._take_centers(centers)
        self._set_clock(Clock.for_stream(self.horizon, len(centers)).at_end())

    def _set_clock(self, clock: Clock) -> None:
        """Begin new schedules, with every unit's share of the wins even."""
        n_units = len(self._prototypes.units)
        self._clock = clock
        self._shares = np.full(n_units, 1 / n_units)

    def _begin_steps(self, n_rows: int, has_gaps: bool) -> Trainer:
        default = _OPEN_ENDED_RATE if self._clock.is_open_ended else _DEFAULT_RATE
        # A renewal would bring back the surplus units that rivalry sends away.
        memory = self._memory_to_train(renews=self.balance != "rival")
        return self._trainer(self._rate(default), has_gaps, memory)

    def _trainer(self, rate: Schedule | None, has_gaps: bool, memory: Memory | None) -> Trainer:
        if self.balance is not None:
            check_choice("balance", self.balance, BALANCES)
            if self._features.metric == "dot":
                raise ValueError(
                    f"balance={self.balance!r} needs a distance, which metric='dot' is not"
                )
            self._shares = self._shares.copy()
        units, wins, cell_wins = self._copy_to_train(has_gaps)
        arguments = rate, wins, self.balance, self._shares, cell_wins, memory
        return Trainer(learn_winners, units, wins, arguments, self._clock)

    def _end_steps(self, trainer: Trainer, n_rows: int) -> None:
        super()._end_steps(trainer, n_rows)
        self._clock = self._clock.after(n_rows)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._clock.write(file)
        file.put(shares=self._shares)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._clock = Clock.read(file)
        self._shares = file.floats("shares", (len(self._prototypes.units),), least=0)

    def _rate(self, default: Schedule) -> Schedule | None:
        """The schedule, or None for "1/n"."""
        if not isinstance(self.learning_rate, str):
            return as_schedule("learning_rate", self.learning_rate, most=1)
        name = check_choice("learning_rate", self.learning_rate, ("auto", "1/n"))
        return default if name == "auto" else None
