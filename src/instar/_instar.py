"""Grossberg's instar: one neuron that learns one pattern."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from instar._arguments import check_count, check_number
from instar._convert import Table
from instar._epochs import in_parts, stream_horizon
from instar._estimator import Estimator
from instar._gate import admit_rows, check_width, read_centers, read_weights
from instar._rows import Rows
from instar._runtime import thread_count
from instar._types import Floats, Indices, TableLike
from instar.schedules import ScheduleLike, as_schedule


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

    _kind = None

    weights_: Floats
    _exact_weights: Floats | None  # in float64; None until they have started
    _n_steps: int  # that the schedule spans
    _step: int  # the next to be taken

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

    def fit(self, X: TableLike, y: object = None, gate: ArrayLike | None = None) -> Self:
        """Learn from a new start. `gate` has one number from 0 to 1 for each row."""
        draft, n_epochs = self._draft(), check_count("n_epochs", self.n_epochs)
        rows = draft._begin(X)
        draft._n_steps = n_epochs * len(rows)
        for _ in range(n_epochs):
            draft._take_steps(rows, gate)
        return self._adopt(draft)

    def partial_fit(self, X: TableLike, y: object = None, gate: ArrayLike | None = None) -> Self:
        """Learn from one more chunk of a stream."""
        draft = self._draft()
        is_fitted = self.__sklearn_is_fitted__()
        draft._take_steps(self._rows(X, may_narrow=True) if is_fitted else draft._begin(X), gate)
        return self._adopt(draft)

    def decision_function(self, X: TableLike) -> Floats:
        """Return the net input ``w.x``, with each row at unit length."""
        rows = self._rows(X)
        products = Rows(rows.values, "dot", rows.n_threads).nearest(self.weights_[None])[1]
        return np.asarray(0 - products * np.asarray(rows.factors))

    def predict(self, X: TableLike) -> Indices:
        """Return 1 for each row whose net input reaches the threshold, and 0 for the others."""
        return (self.decision_function(X) >= self._threshold()).astype(np.intp)

    def _begin(self, X: TableLike) -> Rows:
        rows = self._admit(self._first_table(X))
        self._exact_weights = None
        if self.init is not None:
            if np.ndim(self.init) != 1:
                raise ValueError(f"init must have shape (n_features,), got {np.shape(self.init)}")
            self._exact_weights = read_centers([self.init], "init", "dot", np.dtype(np.float64))
            check_width("init", self._exact_weights.shape[1], rows.n_features, "X")
        self.n_iter_, self._step, self._n_steps = 0, 0, stream_horizon(self.horizon, 1)
        return rows

    def _take_steps(self, rows: Rows, gate: ArrayLike | None) -> None:
        rate, threshold = (
            as_schedule("learning_rate", self.learning_rate, most=1),
            self._threshold(),
        )
        gates = read_weights(gate, len(rows), "gate", most=1)
        # A row of zeros has no direction, and moves nothing.
        outputs = (np.asarray(rows.factors) > 0) * (1.0 if gates is None else gates)
        weights = self._exact_weights
        if weights is None and outputs.any():
            weights = rows.as_prototypes(np.flatnonzero(outputs)[:1])
        if weights is not None:
            weights = self._exact_weights = weights.astype(np.float64)
            for part, steps in in_parts(np.arange(len(rows)), self._step):
                rates = rate(steps, self._n_steps) * outputs[part]
                rows.learn_instar(part, weights, rates, threshold if gates is None else -np.inf)
        self.weights_ = (np.zeros(rows.n_features) if weights is None else weights[0]).astype(
            rows.dtype
        )
        self._step += len(rows)
        self.n_iter_ += 1

    def _threshold(self) -> float:
        return check_number("threshold", self.threshold, -np.inf)

    def _admit(self, table: Table) -> Rows:
        return admit_rows(table, "X", "cosine", thread_count(self.n_threads))

    def _rows(self, X: TableLike, may_narrow: bool = False) -> Rows:
        self._check_fitted()
        return self._admit(self._later_table(X, self.weights_.dtype, may_narrow))
