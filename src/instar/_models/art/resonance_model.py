"""The contract of the adaptive resonance models."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from instar._base.alerts import warn
from instar._base.arguments import check_choice, check_count, check_halflife, check_number
from instar._base.types import Floats, Indices, Mask, TableLike
from instar._data.data import Data
from instar._data.features import Features
from instar._data.sources import DOUBLE, SINGLE, open_source
from instar._files.fields import Reader, Writer, require
from instar._models.base.estimator import trains
from instar._models.base.feed import Feed, Learned, asks, tells
from instar._models.base.reports import Report, Reporter
from instar._ops.feeding import Feeder
from instar._ops.resonance import (
    EVICTING,
    REFUSED,
    Network,
    Outcomes,
    best_choices,
    category_outlier_scores,
    resonate_row,
)
from instar._ops.rows import Rows
from instar._training.resonance import Passes, one_pass
from instar._training.rounds import run_rounds

_SPARE_CATEGORIES = 32  # in a feed; the next one brings as many more


class ResonanceModel(Reporter):
    """A subclass supplies an empty network of its geometry, and its own settings."""

    _takes_levels: ClassVar[bool] = False  # whether the geometry can use categorical columns

    vigilance: float
    n_epochs: int
    max_categories: int | None
    on_full: str = "keep"
    halflife: float | None = None
    n_threads: int | None
    verbose: bool
    _network: Learned[Network] = Learned()
    _outcomes: Report[Outcomes] = Report()

    def _empty_network(self, data: Data) -> Network:
        raise NotImplementedError

    def _configure(self, network: Network) -> Network:
        """The network with the subclass's settings, checked."""
        raise NotImplementedError

    def _read_network(self, file: Reader, n_categories: int) -> Network:
        """A network of the geometry's own fields, which its `_write` put into the file."""
        raise NotImplementedError

    @property
    @tells
    def n_categories_(self) -> int:
        """How many categories have been founded."""
        return self._fitted_network().n_categories

    @property
    @tells
    def counts_(self) -> Floats:
        """How many rows each category has won, faded under a `halflife`."""
        network = self._fitted_network()
        return network.counts[: network.n_categories].copy()

    @property
    def refused_(self) -> Mask:
        """For each row of the latest chunk or pass, whether it found no match and no room."""
        self._check_fitted()
        return np.asarray(self._outcomes == REFUSED)

    @property
    def evicted_(self) -> Mask:
        """For each of those rows, whether it evicted a category and took over its number."""
        self._check_fitted()
        return np.asarray(self._outcomes == EVICTING)

    @asks
    def outlier_score(self, X: TableLike) -> Any:
        """Return each row's mean mismatch with the nearest quarter of the counted rows.

        It is high for rows far from the bulk, even if their kind has been seen before.
        """
        return self._per_row(category_outlier_scores, X)

    @asks
    def novelty_score(self, X: TableLike) -> Any:
        """Return one minus each row's best choice value: higher for rows that fit worse."""
        return 1 - self._best_choices(X)[1]

    def _best_choices(self, X: TableLike) -> Any:
        return self._per_row(best_choices, X)

    def _per_row(self, function: Callable[[Rows, Network], Any], X: TableLike) -> Any:
        network = self._fitted_network()
        return self._open(X).per_row(function, network)

    def _fitted_network(self) -> Network:
        self._check_fitted()
        return self._network

    def _open(self, X: TableLike) -> Data:
        return self._features_in_use().open(X, self.n_threads)

    def _see(self, data: Data, is_chunk: bool) -> None:
        """Take from the rows what the settings need, before they are learned."""

    def _limits_of_feed(self) -> Floats | None:
        """The least and the greatest cells that would leave the settings as they are."""
        return None

    def _open_feed(self, room: int) -> Feed | None:
        return Feed(self._feeder(room, None))

    def _feeder(self, room: int, row_class: Indices | None) -> Feeder:
        network = self._ready_network()
        network.resize(network.n_categories + min(room, _SPARE_CATEGORIES))
        if not (network.evicts or network.n_refused):
            # The first refusal then finds the arrays full, and takes the long way to its warning.
            network.max_categories = sys.maxsize
        self._network = network
        self._outcomes = np.zeros(1, np.int16)
        arguments = network, row_class, self._label_for_feed(), self._outcomes
        limits = self._limits_of_feed()
        return Feeder(self._features_in_use(), room, resonate_row, arguments, limits=limits)

    def _label_for_feed(self) -> Indices:
        return np.empty(1, np.intp)

    def _show_feed(self, feed: Feed) -> None:
        """The network is the feeder's own."""

    def _close_feed(self, feed: Feed) -> None:
        self._network = self._network.without_room()
        self.n_iter_ += feed.feeder.n_taken

    def _report_on(self, row: Floats, name: str) -> Any:
        return getattr(self, name).copy()

    def _open_to_learn(self, X: TableLike, is_chunk: bool) -> Data:
        """The rows. Unless they go on with a stream, the model starts afresh."""
        if is_chunk and self.__sklearn_is_fitted__():
            return self._features_in_use().open_to_learn(X, self.n_threads)
        self._check_settings()
        source = open_source(X, "X")
        self._features = Features.of(source, self, "euclidean")
        if self._takes_levels:
            self._features = self._features.with_levels(source, is_chunk)
        data = self._features_in_use().open_to_learn(source, self.n_threads)
        self._network = self._empty_network(data)
        self.n_iter_ = 0
        return data

    def _ready_network(self) -> Network:
        """A copy with all the settings, which shares its arrays."""
        most = self.max_categories
        return self._configure(self._network).but(
            vigilance=check_number("vigilance", self.vigilance, most=1),
            max_categories=sys.maxsize if most is None else check_count("max_categories", most),
            halflife=check_halflife(self.halflife),
            evicts=check_choice("on_full", self.on_full, ("keep", "evict")) == "evict",
        )

    def _learn(self, data: Data, classes: Indices | None, is_chunk: bool) -> Indices:
        """Returns the rows' categories."""
        self._see(data, is_chunk)
        before = self._ready_network()
        if is_chunk:
            self._network, labels, self._outcomes = one_pass(before, data, classes)
            self.n_iter_ += 1
        else:
            passes = Passes(before, data, classes, self.n_epochs)
            self.n_iter_ = len(run_rounds(passes, self.n_epochs, self._progress_title()))
            self._network, labels, self._outcomes = passes.network(), passes.labels, passes.outcomes
        if self._network.n_refused and not before.n_refused:
            warn(
                f"All max_categories={self.max_categories} categories are in use. Rows that match "
                "none of them now take the best choice, and teach nothing: see refused_, and "
                "on_full"
            )
        return labels

    def _write(self, file: Writer) -> None:
        super()._write(file)
        network = self._network
        file.put(
            itemsize=self._features.dtype.itemsize,
            sizes=network.sizes,
            choice=float(network.choice),
            threshold=float(network.threshold),
            blank=network.zero_category,
            n_refused=network.n_refused,
            counts=network.counts,
            outcomes=self._outcomes if len(self._outcomes) else None,
        )

    def _read(self, file: Reader) -> None:
        super()._read(file)
        itemsize, sizes = file.integer("itemsize"), file.floats("sizes", (None,))
        require(itemsize in (4, 8), "itemsize")
        self._features = Features.read(file, self, SINGLE if itemsize == 4 else DOUBLE, "euclidean")
        self._network = self._read_network(file, len(sizes)).but(
            n_categories=len(sizes),
            sizes=sizes,
            choice=file.number("choice", least=0),
            threshold=file.number("threshold"),
            zero_category=file.integer("blank", least=-1, most=len(sizes) - 1),
            n_refused=file.integer("n_refused"),
            counts=self._read_counts(file, len(sizes)),
        )
        if file.version == 1:  # which kept no outcomes, and only a clusterer's labels
            n_rows = len(file.array("labels", (None,))) if file.has("labels") else 0
            self._outcomes = np.zeros(n_rows, np.int16)
        elif file.has("outcomes"):
            self._outcomes = file.array("outcomes", (None,), np.int16)
        else:
            self._outcomes = np.zeros(0, np.int16)

    def _read_counts(self, file: Reader, n_categories: int) -> Floats:
        """Version 1 has none: each category gets the rows that it labels, and at least one."""
        if file.version > 1:
            return file.floats("counts", (n_categories,), least=0)
        if not file.has("labels"):
            return np.ones(n_categories)
        labels = file.indices("labels", (None,), n_categories)
        return np.maximum(np.bincount(labels, minlength=n_categories), 1.0)


class ResonanceClusterer(ResonanceModel):
    labels_: Report[Indices] = Report()

    @trains
    def fit(self, X: TableLike, y: object = None) -> Self:
        """Start afresh, and pass over the rows until no label changes, `n_epochs` times at most."""
        self.labels_ = self._learn(self._open_to_learn(X, is_chunk=False), None, is_chunk=False)
        return self

    def partial_fit(self, X: TableLike, y: object = None) -> Self:
        """Learn from one more chunk of a stream, in one pass, in the order given."""
        return self if self._feeds(X) else self._learn_table(X)

    def fit_predict(self, X: TableLike, y: object = None) -> Indices:
        """`fit`, and return the category that each row resonated with in the last pass."""
        with self._lock:
            return self.fit(X).labels_.copy()

    @asks
    def predict(self, X: TableLike) -> Any:
        """Return each row's best choice. Vigilance plays no part, so it may not be `labels_`."""
        return self._best_choices(X)[0]

    def score(self, X: TableLike, y: object = None) -> float:
        """Return minus the mean of `novelty_score`, so that higher is better."""
        return -float(self.novelty_score(X).mean())

    @trains
    def _learn_table(self, X: TableLike) -> Self:
        self.labels_ = self._learn(self._open_to_learn(X, is_chunk=True), None, is_chunk=True)
        return self

    def _label_for_feed(self) -> Indices:
        self.labels_ = super()._label_for_feed()
        return self.labels_

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put_indices("labels", self.labels_)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self.labels_ = file.indices("labels", (None,), self._network.n_categories)
