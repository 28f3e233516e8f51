"""How a set of prototypes is fitted, fed a stream, and stored."""

from __future__ import annotations

import copy
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from instar._base.arguments import check_choice, is_auto
from instar._base.types import FeatureWeights, Floats, Indices, TableLike
from instar._data.data import Data
from instar._data.features import Features
from instar._data.held import HeldRows, TooFewRows
from instar._data.intake import Accepts
from instar._data.ruling import warn_of_ruling_columns
from instar._data.sources import Source, is_dask, is_frame, open_source
from instar._files.fields import Reader, Writer, require
from instar._models.base.counting import Counting
from instar._models.base.estimator import trains
from instar._models.base.feed import Feed
from instar._models.base.prototypes import Prototypes
from instar._models.base.reports import Report, Reporter
from instar._models.base.transformer import Transformer
from instar._ops.rows import METRICS
from instar._training.batch.driver import labels_for, measure
from instar._training.online.driver import Trainer
from instar._training.residuals import N_RESIDUAL_SUMS, residual_sums

Model = TypeVar("Model", bound="Learner")

_LEAST_ROWS_TO_MISS_A_COLUMN = 30


class Learner(Transformer, Counting, Reporter):
    """The half of `PrototypeModel` that changes it. A subclass supplies the rule."""

    _metrics: ClassVar[tuple[str, ...]] = METRICS
    _accepts: ClassVar[Accepts] = "finite"
    _counts_field: ClassVar[str]  # their name in a file

    metric: str
    scale: str | None
    feature_weights: FeatureWeights
    labels_: Report[Indices] = Report()
    history_: Report[Floats] = Report()
    _residual_sums: Floats | None = None

    def _fit(self, data: Data) -> None:
        """Set the prototypes and `history_`."""
        raise NotImplementedError

    def _begin_stream(self, data: Data) -> None:
        """Set the prototypes to their start."""
        raise NotImplementedError

    def _begin_steps(self, n_rows: int, has_gaps: bool) -> Trainer:
        """The rule for so many rows of a stream. The arrays that it updates must be new."""
        raise NotImplementedError

    def _end_steps(self, trainer: Trainer, n_rows: int) -> None:
        """Keep what the trainer has learned from these rows."""
        raise NotImplementedError

    def _take_centers(self, centers: Floats) -> None:
        """Set the prototypes to those of `from_centers`."""
        raise NotImplementedError

    @classmethod
    def from_centers(cls, centers: TableLike, **params: Any) -> Self:
        """Make a model that predicts without training, and that `partial_fit` can refine.

        Parameters
        ----------
        centers : array-like of shape (n_units, n_features)
        **params
            Arguments of the constructor.
        """
        model = cls(**params)
        model._begin_from(open_source(centers, "centers"))
        return model

    @trains
    def fit(self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train from a new start.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight zero is as good as absent.
        """
        data = self._first_data(X, sample_weight)
        self._fit(data)
        self._record_fit(data)
        return self

    def partial_fit(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more chunk of a stream, row by row, in the order given.

        The first chunk fixes the start and the float width. `labels_` and `history_` then
        describe the latest chunk. The arguments are those of `fit`.

        If the first chunk is too small to start from, rows are held until there is one for each
        unit. Until then the model is not fitted.
        """
        if sample_weight is None and self._feeds(X):
            return self
        return self._learn_table(X, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._accepts == "gaps"
        return tags

    @trains
    def _learn_table(self, X: TableLike, sample_weight: ArrayLike | None) -> Self:
        self._take_chunk(X, sample_weight)
        return self

    def _learn_chunk(self, data: Data) -> None:
        counts = data.counts
        trainer = self._begin_steps(counts.n_present, counts.n_gapped_parts > 0)
        trainer.learn(data)
        self._end_steps(trainer, counts.n_present)

    def _open_feed(self, room: int) -> Feed | None:
        room = min(room, room_for_feed(self))
        if not room:
            return None
        trainer = self._begin_steps(room, has_gaps=False)
        return Feed(trainer.feeder(self._features, room), trainer)

    def _close_feed(self, feed: Feed) -> None:
        rows = feed.feeder.rows
        self._end_steps(feed.trainer, len(rows))
        self.n_iter_ += len(rows)
        self._defer_reports(rows[-1:].copy())
        if self._link_log is not None:
            self._link_log = self._link_log.with_rows(rows, self._features, self._prototypes.units)

    def _note_chunk(self, data: Data) -> None:
        """Keep what `segment` and `impute` need of a chunk that has been learned."""
        if not data.counts.n_present:
            return
        units = self._prototypes.units
        if self._link_log is not None:
            self._link_log = self._link_log.with_chunk(data, self._features, units)
        elif self.n_iter_.bit_count() == 1:  # ever more seldom, so that it costs a stream nothing
            sums, earlier = data.total(residual_sums, units), self._residual_sums
            self._residual_sums = sums if earlier is None else sums + earlier

    def _new_features(self, source: Source) -> Features:
        self._check_settings()
        metric = check_choice("metric", self.metric, self._metrics)
        return Features.of(source, self, metric, self._accepts)

    def _fit_features(
        self, source: Source, sample_weight: ArrayLike | None, is_chunk: bool
    ) -> Features:
        features = self._new_features(source).with_levels(source, is_chunk)
        return features.fitted(
            source, self.scale, self.feature_weights, self.n_threads, sample_weight
        )

    def _begin_from(self, centers: Source) -> None:
        if not (self.scale is None or is_auto(self.scale)):
            raise ValueError("scale needs rows to learn from, which from_centers does not have")
        features = self._fit_features(centers, None, is_chunk=False)
        if features.are_plain:
            missing = np.flatnonzero(np.isnan(centers.read(centers.dtype)).all(axis=0))
            if 0 < len(missing) < features.n_features:
                features = features.without(missing)
        self._features = features
        self._take_centers(features.encode(centers, "centers"))
        self._start_counts(1)
        self.n_iter_ = 0

    def _first_data(
        self, X: TableLike, sample_weight: ArrayLike | None, is_chunk: bool = False
    ) -> Data:
        source = open_source(X, "X")
        self._features = self._fit_features(source, sample_weight, is_chunk)
        data = self._features.open_to_start(source, self.n_threads, sample_weight)
        features = self._features.without_missing(data)
        if features is not self._features and self._may_leave_out_columns(data, is_chunk):
            del data  # before the next copy is made
            self._features = features
            data = self._features.open_to_start(source, self.n_threads, sample_weight)
        if self._may_need_scale():
            warn_of_ruling_columns(data)
        return data

    def _may_leave_out_columns(self, data: Data, is_chunk: bool) -> bool:
        """A start may have values for them; and a few rows may lack a column by chance."""
        init = getattr(self, "init", "")
        if isinstance(init, str) or callable(init):
            return not is_chunk or data.counts.n_present >= _LEAST_ROWS_TO_MISS_A_COLUMN
        if self._features.has_levels and is_frame(init):
            return True
        return bool(np.isnan(np.asarray(init, np.float64)).any())

    def _may_need_scale(self) -> bool:
        """Whether the user has shown no sign of knowing the columns' units."""
        is_open = is_auto(self.scale) and self._features.scaling is None
        return is_open and isinstance(getattr(self, "init", ""), str)

    def _take_chunk(self, X: TableLike, sample_weight: ArrayLike | None) -> None:
        if self._held is not None:
            self._hold(open_source(X, "X"), sample_weight, self._held)
            return
        try:
            data = self._open_chunk(X, sample_weight)
        except TooFewRows as shortage:
            del self._features
            source = open_source(X, "X")
            self._hold(source, sample_weight, begin_holding(self, source, sample_weight, shortage))
            return
        if data.counts.n_present:
            self._learn_chunk(data)
        self._record_chunk(data)
        self._note_chunk(data)

    def _hold(self, source: Source, sample_weight: ArrayLike | None, held: HeldRows) -> None:
        self._held, chunks = held.after(source, sample_weight, self.n_threads)
        for chunk in chunks:
            self._take_chunk(chunk.source, chunk.weights)
        if self.__sklearn_is_fitted__():
            record_as_first_chunk(self, source, sample_weight)

    def _open_chunk(self, X: TableLike, sample_weight: ArrayLike | None) -> Data:
        if self.__sklearn_is_fitted__():
            if self._features.encoding is not None:
                X = self._features.check(X)
                self._features.warn_of_unlearned(X)
            return self._features.open_chunk(X, self.n_threads, sample_weight)
        data = self._first_data(X, sample_weight, is_chunk=True)
        self._begin_stream(data)
        self._start_counts(0)
        self.n_iter_ = 0
        return data

    def _record_fit(self, data: Data) -> None:
        self._count_fit(data)
        vars(self).pop("_held", None)
        self._drop_latest_row()
        if self._link_log is None:
            self._residual_sums = data.total(residual_sums, self._prototypes.units)
        self.labels_ = data.per_row(labels_for, self._prototypes.units)
        self.n_iter_ = len(self.history_)

    def _record_chunk(self, data: Data) -> None:
        if data.counts.n_present:
            self.history_ = np.array([self._record_error(data)])
            self.n_iter_ += 1
            self._drop_latest_row()
        self.labels_ = data.per_row(labels_for, self._prototypes.units)

    def _record_error(self, data: Data) -> float:
        """Measure a chunk that has been learned, and keep what else the model reports of it."""
        return measure(data, self._prototypes.units)[1] / data.counts.weight

    def _store(self, file: Writer) -> None:
        if self._held is None:
            self._write(file)
        else:
            self._held.write(file)

    def _restore(self, file: Reader) -> None:
        if file.has("held_rows"):
            self._held = read_held(self, file)
        else:
            self._read(file)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._prototypes.write(file, self._counts_field)
        self._write_counts(file)
        file.put(metric=self._features.metric, history=getattr(self, "history_", None))
        file.put(residual_sums=self._residual_sums)
        if hasattr(self, "labels_") and not is_dask(self.labels_):
            file.put_indices("labels", self.labels_)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        dtype, metric = file.width_of("centers"), file.choice("metric", self._metrics)
        self._features = Features.read(file, self, dtype, metric, self._accepts)
        self._prototypes = Prototypes.read(file, self._features, self._counts_field)
        self._read_counts(file)
        if file.has("labels"):
            self.labels_ = file.indices("labels", (None,), len(self._prototypes.units), least=-1)
        if file.has("residual_sums"):
            self._residual_sums = file.floats("residual_sums", (N_RESIDUAL_SUMS,), least=0)
            require(self._residual_sums[1:].all(), "residual_sums")
        if file.has("history"):
            self.history_ = file.floats("history", (None,))


def begin_holding(
    model: Learner, source: Source, sample_weight: ArrayLike | None, shortage: TooFewRows
) -> HeldRows:
    """No rows yet, for a model whose first chunk was too small."""
    features = model._new_features(source)
    if features.with_levels(source, is_chunk=True).has_levels:
        raise shortage  # a first chunk fixes the levels, and a few rows would lack some
    n_rows = features.open_to_learn(source, model.n_threads, sample_weight).counts.n_present
    return HeldRows.none(features, max(shortage.n_wanted, n_rows + 1))


def read_held(model: Learner, file: Reader) -> HeldRows:
    return HeldRows.read(file, model, file.choice("metric", model._metrics), model._accepts)


def record_as_first_chunk(model: Learner, source: Source, sample_weight: ArrayLike | None) -> None:
    """Report on the whole of the chunk that ended the holding, as it was learned in pieces."""
    model._record_chunk(model._open_chunk(source, sample_weight))
    model.n_iter_ = 1


def room_for_feed(model: Learner) -> int:
    """The single rows to come before `_note_chunk` needs units that `_close_feed` would lack."""
    if model._link_log is not None:
        return model._link_log.room
    return (1 << model.n_iter_.bit_length()) - model.n_iter_ - 1


def after_feed(model: Model, feed: Feed) -> Model:
    """A copy of the model, with what a feed of its trainer has learned."""
    model = copy.copy(model)
    model._close_feed(feed)
    return model
