"""Growing neural gas."""

from __future__ import annotations

import numpy as np

from instar._base.arguments import check_count, is_auto
from instar._base.types import FeatureWeights, Floats, Seed, TableLike
from instar._data.data import Data
from instar._data.held import TooFewRows
from instar._files.fields import Reader, Writer
from instar._models.base.feed import Learned
from instar._models.gases.gas_model import GasModel
from instar._ops.gas import Growth, learn_growing_gas, resized
from instar._ops.online import Memory
from instar._training.graph import read_growth, write_growth
from instar._training.online.driver import Trainer
from instar._training.starts import first_row
from instar.schedules import Linear, ScheduleLike

_DEFAULT_RATE = Linear(0.1, 0.01)
_OPEN_ENDED_RATE = Linear(0.05, 0.05)  # Fritzke's
_LONGEST_INTERVAL = 100  # Fritzke's too
_GROWING_SHARE = 1 / 2  # of a known run of steps, within which "auto" reaches `max_units`
_GREATEST_COUNT = 2**31 - 1
_SETTLING_ROWS = 10  # for each given unit, before any is judged by its error
_MOST_HELD_ROWS = 30  # to find a scale, or values for the first row's gaps


class GrowingNeuralGas(GasModel):
    """Growing neural gas (Fritzke 1995): a graph that adds units where the error is greatest.

    A row moves its winner, and by a hundredth as much the winner's neighbours, and joins its two
    nearest units by an edge. A full gas merges two units where that lets it split a far worse one.
    Without a `halflife` errors do not decay, so a region keeps its share of the units after its
    rows have stopped coming. NaN marks a missing cell.

    Parameters
    ----------
    max_units : int
    split_every : "auto" or int
        The rows between splits. "auto" is one for every four units so far, up to 100, and fewer
        if the gas would not be full half way through a fit or a `horizon`.
    learning_rate : "auto", float, (start, end) or schedule
        "auto" is ``Linear(0.1, 0.01)``; in a stream without a `horizon`, 0.05. A unit with few
        wins moves as their mean would, if that is farther.
    max_age : int
        An edge goes once either of its units has won this many rows without it.
    metric : {"euclidean", "cosine"}
    init : array of shape (n_units, n_features), optional
        The first units. By default there is one, at the first row.
    n_epochs : int
    shuffle : bool
        Whether each epoch of `fit` takes the rows in a new random order.
    horizon : int, optional
        The rows that the schedule spans across calls of `partial_fit`.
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
    >>> gas = GrowingNeuralGas(4, random_state=0).fit([[0], [1], [20], [21]] * 25)
    >>> len(gas.cluster_centers_), len(gas.edges_)  # none crosses the gap
    (4, 2)
    """

    _growth: Learned[Growth] = Learned()

    def __init__(
        self,
        max_units: int = 100,
        *,
        split_every: int | str = "auto",
        learning_rate: str | ScheduleLike = "auto",
        max_age: int = 50,
        metric: str = "euclidean",
        init: TableLike | None = None,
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
        self.max_units = max_units
        self.split_every = split_every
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
        return min(check_count("max_units", self.max_units), _GREATEST_COUNT)

    def _start(self, data: Data, generator: np.random.Generator, is_chunk: bool) -> Floats:
        n_wanted = min(self._most_units(), _MOST_HELD_ROWS)
        needs_rows = self._features.scaling is not None or data.counts.n_gapped_parts > 0
        if is_chunk and needs_rows and self.init is None and data.counts.n_present < n_wanted:
            message = (
                f"A stream needs {n_wanted} rows to learn its scale from. Pass a larger first chunk"
            )
            raise TooFewRows(message).wanting(n_wanted)
        if self.init is None:
            return first_row(data)
        if isinstance(self.init, str) or not hasattr(self.init, "__len__"):
            raise ValueError(f"init must be None or an array of units, got {self.init!r}")
        units = self._features._replace(owner="X").encode(self.init, "init")
        if len(units) > self._most_units():
            raise ValueError(f"init has {len(units)} rows, but max_units is {self.max_units}")
        return units

    def _take_centers(self, centers: Floats) -> None:
        self.max_units = max(self._most_units(), len(centers))
        super()._take_centers(centers)

    def _begin(self, units: Floats, wins: Floats) -> None:
        super()._begin(units, wins)
        self._growth = Growth.of(wins, delay=_SETTLING_ROWS * (len(units) - 1))

    def _take_hits(self, hits: Floats) -> None:
        super()._take_hits(hits)
        self._growth = Growth.of(hits)

    def _begin_epoch(self, n_rows: int) -> Trainer:
        return self._trainer(n_rows, min(self._most_units(), n_rows), None)

    def _begin_steps(self, n_rows: int, has_gaps: bool) -> Trainer:
        return self._trainer(n_rows, self._most_units(), self._memory_to_train(renews=False))

    def _trainer(self, n_rows: int, max_units: int, memory: Memory | None) -> Trainer:
        clock, max_age, intervals = self._clock, self._max_age(), self._intervals(max_units)
        auto_rate = _OPEN_ENDED_RATE if clock.is_open_ended else _DEFAULT_RATE
        rate = self._schedule("learning_rate", auto_rate, 1)
        count = len(self._prototypes.units)
        room = max(count, min(max_units, count + n_rows // intervals[0] + 1))

        units = resized(self._prototypes.exact_units(), room)
        wins = resized(self._prototypes.counts, room)
        n_units = np.array([count], np.intp)
        self._graph, self._growth = self._graph.resized(room), self._growth.resized(room)
        arguments = rate, wins, self._graph, max_age, self._growth, intervals, n_units, memory
        return Trainer(learn_growing_gas, units, wins, arguments, clock, n_units)

    def _end_steps(self, trainer: Trainer, n_rows: int) -> None:
        super()._end_steps(trainer, n_rows)
        count = len(self._prototypes.units)
        if count < len(trainer.units):
            self._graph, self._growth = self._graph.resized(count), self._growth.resized(count)

    def _intervals(self, max_units: int) -> tuple[int, int]:
        """The least and the most rows between splits. The kernel goes by the units within those."""
        if not is_auto(self.split_every):
            interval = min(check_count("split_every", self.split_every), _GREATEST_COUNT)
            return interval, interval
        if self._clock.is_open_ended:
            return 1, _LONGEST_INTERVAL
        longest = int(_GROWING_SHARE * self._clock.n_steps / max_units)
        return 1, max(1, min(longest, _LONGEST_INTERVAL))

    def _write(self, file: Writer) -> None:
        super()._write(file)
        write_growth(file, self._growth)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._growth = read_growth(file, len(self._prototypes.units))
