"""Grossberg's instar: one neuron that learns one pattern."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from instar._base.arguments import check_number
from instar._base.types import Floats, TableLike
from instar._data.data import Data
from instar._data.features import Features
from instar._data.intake import read_centers
from instar._data.sources import DOUBLE, check_width, open_source
from instar._data.weights import read_weights
from instar._files.fields import Reader, Writer
from instar._models.base.estimator import Estimator, trains
from instar._models.base.feed import Feed, Learned, asks
from instar._ops.online import learn_instar
from instar._ops.rows import Rows, points_of, reweighed
from instar._ops.search import find_nearest, net_input_of_row
from instar._training.clock import Clock
from instar._training.online.driver import Trainer, runs_of_steps
from instar.schedules import Schedule, ScheduleLike, as_schedule


class Instar(Estimator):
    """A pattern detector. On rows at unit length, ``w += eta y (x - w)``.

    The output ``y`` is 1 if ``w.x`` reaches the threshold, else 0. A `gate` takes its place.

    Parameters
    ----------
    learning_rate : float, (start, end) or schedule
        From 0 to 1.
    threshold : float
    init : array of shape (n_features,), optional
        By default the weights start at the first row that the gate lets in.
    n_epochs : int
        The passes that `fit` makes, in the order given.
    horizon : int, optional
        The rows that a schedule spans across calls of `partial_fit`; by default 500.
    n_threads : int, optional

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        Zeros, as long as the gate has let no row in.

    Examples
    --------
    >>> neuron = Instar().fit([[0, 2], [5, 0], [1, 9]], gate=[1, 0, 1])
    >>> neuron.predict([[0, 1], [1, 0]])
    array([1, 0])
    """

    _estimator_type = None

    weights_: Learned[Floats] = Learned()
    _exact_weights: Learned[Floats | None] = Learned()  # in float64; None until they have started
    _clock: Learned[Clock] = Learned()

    def __init__(
        self,
        learning_rate: ScheduleLike = 0.1,
        *,
        threshold: float = 0.8,
        init: ArrayLike | None = None,
        n_epochs: int = 1,
        horizon: int | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.threshold = threshold
        self.init = init
        self.n_epochs = n_epochs
        self.horizon = horizon
        self.n_threads = n_threads

    @trains
    def fit(self, X: TableLike, y: object = None, gate: ArrayLike | None = None) -> Self:
        """Learn from a new start. `gate` has one number from 0 to 1 for each row."""
        data = self._begin(X)
        self._clock = Clock(0, int(self.n_epochs) * data.counts.n_present)
        for _ in range(self.n_epochs):
            self._take_steps(data, gate)
        return self

    def partial_fit(self, X: TableLike, y: object = None, gate: ArrayLike | None = None) -> Self:
        """Learn from one more chunk of a stream."""
        if gate is None and self._feeds(X):
            return self
        return self._learn_table(X, gate)

    @asks
    def decision_function(self, X: TableLike) -> Any:
        """Return the net input ``w.x``, with each row at unit length."""
        self._check_fitted()
        features, weights = self._features, self.weights_
        if (net_input := net_input_of_row(X, features, weights[None], self.n_threads)) is not None:
            return net_input
        return features.open(X, self.n_threads).per_row(_net_input, weights)

    def predict(self, X: TableLike) -> Any:
        """Return 1 for each row whose net input reaches the threshold, and 0 for the others."""
        return (self.decision_function(X) >= self._threshold()).astype(np.intp)

    def score(self, X: TableLike, y: object = None) -> float:
        """Return the mean net input, which is higher for rows more like the pattern."""
        return float(self.decision_function(X).mean())

    @trains
    def _learn_table(self, X: TableLike, gate: ArrayLike | None) -> Self:
        if self.__sklearn_is_fitted__():
            self._take_steps(self._features.open_to_learn(X, self.n_threads), gate)
        else:
            self._take_steps(self._begin(X), gate)
        return self

    def _open_feed(self, room: int) -> Feed | None:
        if (weights := self._weights_to_train()) is None:
            return None
        arguments = self._rate(), self._threshold()
        trainer = Trainer(learn_instar, weights, np.empty(0), arguments, self._clock)
        return Feed(trainer.feeder(self._features, room), trainer)

    def _show_feed(self, feed: Feed) -> None:
        self._set_weights(feed.trainer.units)

    def _close_feed(self, feed: Feed) -> None:
        self._set_weights(feed.trainer.units)
        self._clock = self._clock.after(feed.feeder.n_taken)
        self.n_iter_ += feed.feeder.n_taken

    def _begin(self, X: TableLike) -> Data:
        self._check_settings()
        source = open_source(X, "X")
        self._features = Features.of(source, self, "cosine")
        self._exact_weights = None
        self.weights_ = np.zeros(source.shape[1], source.dtype)
        if self.init is not None:
            if np.ndim(self.init) != 1:
                raise ValueError(f"init must have shape (n_features,), got {np.shape(self.init)}")
            self._set_weights(read_centers([self.init], "init", "dot", DOUBLE))
            check_width("init", len(self.weights_), source.shape[1], "X")
        self.n_iter_ = 0
        self._clock = Clock.for_stream(self.horizon, 1)
        return self._features.open_to_learn(source, self.n_threads)

    def _take_steps(self, data: Data, gate: ArrayLike | None) -> None:
        rate = self._rate()
        gates, threshold = read_weights(gate, data.n_rows, "gate", most=1), self._threshold()
        weights = self._weights_to_train()
        for part, order, steps in runs_of_steps(data, self._clock.step):
            outputs = np.ones(len(order)) if gates is None else gates[part.first_row + order]
            if weights is None and outputs.any():
                weights = points_of(part, order[outputs > 0][:1]).astype(np.float64)
            if weights is not None:
                rates = rate(steps, self._clock.n_steps) * outputs
                learn_instar(part, order, weights, rates, threshold if gates is None else -np.inf)
            self._clock = self._clock.after(len(order))
        if weights is not None:
            self._set_weights(weights)
        self.n_iter_ += 1

    def _weights_to_train(self) -> Floats | None:
        """A float64 copy, of shape (1, n_features), that follows any edit of `weights_`."""
        shown, exact = np.array(self.weights_, DOUBLE, ndmin=2), self._exact_weights
        if exact is None:
            return shown if shown.any() else None
        return np.where(exact.astype(self._features.dtype) == shown, exact, shown)

    def _set_weights(self, exact: Floats) -> None:
        self._exact_weights = exact
        self.weights_ = exact[0].astype(self._features.dtype)

    def _rate(self) -> Schedule:
        return as_schedule("learning_rate", self.learning_rate, most=1)

    def _threshold(self) -> float:
        return check_number("threshold", self.threshold, -np.inf)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._clock.write(file)
        weights = np.asarray(self.weights_, self._features.dtype)
        file.put(weights=weights, exact_weights=self._exact_weights)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._threshold()
        features = self._features = Features.read(file, self, file.width_of("weights"), "cosine")
        self._clock = Clock.read(file)
        self.weights_ = file.points("weights", (features.n_features,), features.dtype)
        self._exact_weights = None
        if file.has("exact_weights"):
            self._exact_weights = file.points("exact_weights", (1, features.n_features), DOUBLE)


def _net_input(rows: Rows, weights: Floats) -> Floats:
    products = find_nearest(reweighed(rows, None, "dot"), weights[None])[1]
    return np.asarray(0 - products * np.asarray(rows.factors))
