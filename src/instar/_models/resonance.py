"""The contract of the adaptive resonance models."""

from __future__ import annotations

import sys
import warnings
from typing import Any, Self

import numpy as np

from instar._input.arguments import check_count, check_number
from instar._input.convert import Source
from instar._input.data import Data, open_data
from instar._input.gate import Gate
from instar._models.estimator import Estimator
from instar._runtime import thread_count
from instar._training.network import Network, best_choices, one_pass
from instar._training.rounds import run_rounds
from instar._types import Indices, TableLike


class Passes:
    """Passes over the rows, until one changes no label and founds no category."""

    def __init__(self, network: Network, data: Data, classes: Indices | None) -> None:
        self.network, self._data, self._classes = network, data, classes
        self.labels: Indices = np.full(data.n_rows, -1, np.intp)
        self.error = 1.0  # the share of the labels that the last pass changed

    def advance(self, round_number: int) -> bool:
        before = self.labels  # a row that founds a category changes its label too
        self.network, self.labels = one_pass(self.network, self._data, self._classes)
        self.error = int(np.count_nonzero(self.labels != before)) / len(before)
        return self.error == 0


class ResonanceModel(Estimator):
    """A subclass supplies an empty network of its geometry, and its own settings."""

    vigilance: float
    n_epochs: int
    max_categories: int | None
    n_threads: int | None
    verbose: bool
    _network: Network
    _itemsize: int  # of the floats that the first rows fixed

    def _empty_network(self, data: Data) -> Network:
        raise NotImplementedError

    def _configure(self, network: Network, data: Data, is_chunk: bool) -> Network:
        """The network with the subclass's settings, checked, and ready for these rows."""
        raise NotImplementedError

    @property
    def n_categories_(self) -> int:
        """How many categories have been founded."""
        self._check_fitted()
        return self._network.n_categories

    def novelty_score(self, X: TableLike) -> Any:
        """Return one minus each row's best choice value: higher for rows that fit worse."""
        return 1 - self._data(X).per_row(best_choices, self._network)[1]

    def _learn(self, X: TableLike, y: Any, is_chunk: bool) -> tuple[Self, Indices]:
        """A draft that has learned from `X`, and the rows' categories."""
        draft = self._draft()
        if is_chunk and self.__sklearn_is_fitted__():
            data = self._open(self._later_source(X), self._itemsize)
        else:
            source = draft._first_source(X)
            draft._itemsize, draft.n_iter_ = source.dtype.itemsize, 0
            data = self._open(source, draft._itemsize)
            draft._network = draft._empty_network(data)
        classes = draft._read_classes(y, data.n_rows)
        most = self.max_categories
        network = draft._configure(draft._network, data, is_chunk).but(
            vigilance=check_number("vigilance", self.vigilance, most=1),
            max_categories=sys.maxsize if most is None else check_count("max_categories", most),
        )
        if is_chunk:
            draft._network, labels = one_pass(network, data, classes)
            draft.n_iter_ += 1
        else:
            passes, n_epochs = (
                Passes(network, data, classes),
                check_count("n_epochs", self.n_epochs),
            )
            draft.n_iter_ = len(run_rounds(passes, n_epochs, type(self).__name__, self.verbose))
            draft._network, labels = passes.network, passes.labels
        if draft._network.n_refused and not network.n_refused:
            warnings.warn(
                f"All max_categories={most} categories are in use. Rows that match none of them "
                "now take the best choice, and teach nothing",
                stacklevel=3,
            )
        return draft, labels

    def _read_classes(self, y: Any, n_rows: int) -> Indices | None:
        return None

    def _cells(self) -> str:
        return "finite"

    def _open(self, source: Source, itemsize: int) -> Data:
        dtype, n_threads = np.dtype(f"f{itemsize}"), thread_count(self.n_threads)
        return open_data(source, Gate(dtype, "euclidean", n_threads, cells=self._cells()))

    def _data(self, X: TableLike) -> Data:
        source = self._later_source(X)
        return self._open(source, max(source.dtype.itemsize, self._itemsize))


class ResonanceClusterer(ResonanceModel):
    labels_: Indices

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Start afresh, and pass over the rows until no label changes, `n_epochs` times at most."""
        return self._adopt_with_labels(*self._learn(X, None, is_chunk=False))

    def partial_fit(self, X: TableLike, y: object = None) -> Self:
        """Learn from one more chunk of a stream, in one pass, in the order given."""
        return self._adopt_with_labels(*self._learn(X, None, is_chunk=True))

    def fit_predict(self, X: TableLike, y: object = None) -> Indices:
        """`fit`, and return the category that each row resonated with in the last pass."""
        return self.fit(X).labels_

    def predict(self, X: TableLike) -> Any:
        """Return each row's best choice. Vigilance plays no part, so it may not be `labels_`."""
        return self._data(X).per_row(best_choices, self._network)[0]

    def score(self, X: TableLike, y: object = None) -> float:
        """Return minus the mean of `novelty_score`, so that higher is better."""
        return -float(self.novelty_score(X).mean())

    def _adopt_with_labels(self, draft: Self, labels: Indices) -> Self:
        draft.labels_ = labels
        return self._adopt(draft)
