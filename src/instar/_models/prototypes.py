"""The contract of the models that are a set of prototypes."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from instar._input.arguments import check_choice, check_count
from instar._input.convert import Source, open_source
from instar._input.data import Data, open_data
from instar._input.gate import Gate, read_centers, share_of
from instar._input.rows import Rows
from instar._models.transformer import Transformer
from instar._runtime import core, thread_count
from instar._training.batch import labels_for, measure
from instar._types import Floats, Indices, TableLike


class PrototypeModel(Transformer):
    """A subclass supplies the training; the rest follows from `cluster_centers_`."""

    _metrics: ClassVar[tuple[str, ...]] = core.METRICS

    metric: str
    n_threads: int | None
    cluster_centers_: Floats
    labels_: Indices
    history_: Floats
    _metric: str  # as it was when training began

    def _fit(self, data: Data) -> None:
        raise NotImplementedError

    def _begin_stream(self, data: Data) -> None:
        raise NotImplementedError

    def _learn_chunk(self, data: Data) -> None:
        raise NotImplementedError

    def _take_centers(self, centers: Floats) -> None:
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
        source = open_source(centers, "centers")
        model._metric = check_choice("metric", model.metric, cls._metrics)
        model._note_features(source.shape[1], source.columns)
        model._take_centers(read_centers(source, "centers", model._metric))
        model.n_iter_ = 0
        return model

    def fit(self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train from a new start.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight zero is as good as absent.
        """
        draft = self._draft()
        data = draft._first_data(X, sample_weight)
        draft._fit(data)
        draft.labels_, draft.n_iter_ = data.per_row(labels_for, draft._units), len(draft.history_)
        return self._adopt(draft)

    def partial_fit(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more chunk of a stream, row by row, in the order given.

        The first chunk fixes the start and the float width. `labels_` and `history_` then
        describe the latest chunk. The arguments are those of `fit`.
        """
        draft, data = self._next_chunk(X, sample_weight)
        if data.census.n_present:
            draft._learn_chunk(data)
        return self._adopt(draft._after_chunk(data))

    def fit_predict(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """`fit`, and return each row's winner."""
        return self.fit(X, y, sample_weight).labels_

    def fit_transform(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Any:
        """`fit`, then `transform`."""
        return self.fit(X, y, sample_weight).transform(X)

    def predict(self, X: TableLike) -> Any:
        """Return each row's winner: the nearest unit, or the first of those equally near."""
        label = self._winner_if_one_row(X)
        return self._data(X).per_row(Rows.labels, self._units) if label is None else label

    def winners(self, X: TableLike, n: int = 1) -> Any:
        """Find each row's `n` nearest units.

        Returns
        -------
        indices, distances : ndarray of shape (n_samples, n)
            Nearest first. Distances are not squared.
        """
        data, n_units = self._data(X), len(self.cluster_centers_)
        if check_count("n", n) > n_units:
            raise ValueError(f"n must be from 1 to the {n_units} units of the model, got {n}")
        return data.per_row(Rows.n_nearest, self._units, int(n))

    def transform(self, X: TableLike) -> Any:
        """Return the distances to all units, of shape (n_samples, n_units)."""
        return self._as_output(self._data(X).per_row(Rows.distances, self._units), X)

    def quantize(self, X: TableLike) -> Any:
        """Replace each row by its winner's prototype."""
        return self._data(X).per_row(look_up, self._units, self.cluster_centers_)

    def novelty_score(self, X: TableLike) -> Any:
        """Return each row's distance to its winner: higher for rows that fit worse."""
        distance = self._distance_if_one_row(X)
        return self._data(X).per_row(Rows.nearest, self._units)[1] if distance is None else distance

    def quantization_error(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean distance to the winner."""
        if sample_weight is None and (distance := self._distance_if_one_row(X)) is not None:
            return float(distance[0])
        return share_of(*self._data(X, sample_weight).total(_total_distance, self._units))

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the quantization error, so that higher is better."""
        return -self.quantization_error(X, sample_weight)

    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    @property
    def _units(self) -> Floats:
        """The prototypes, as the kernels compare them with rows."""
        return self.cluster_centers_

    def _takes_rows_as_they_are(self) -> bool:
        """Whether the model is fitted, and compares rows without scaling them."""
        return "n_features_in_" in self.__dict__ and self.__dict__.get("_scaling") is None

    def _winner_if_one_row(self, X: TableLike) -> Indices | None:
        if not self._takes_rows_as_they_are():
            return None
        return core.winner_of_row(X, self.cluster_centers_, self._metric)

    def _distance_if_one_row(self, X: TableLike) -> Floats | None:
        if not self._takes_rows_as_they_are():
            return None
        return core.distance_of_row(X, self.cluster_centers_, self._metric)

    def _gate(self, dtype: np.dtype[Any]) -> Gate:
        return Gate(dtype, self._metric, thread_count(self.n_threads))

    def _first_gate(self, source: Source, sample_weight: ArrayLike | None) -> Gate:
        return self._gate(source.dtype)

    def _first_data(self, X: TableLike, sample_weight: ArrayLike | None) -> Data:
        self._metric = check_choice("metric", self.metric, self._metrics)
        source = self._first_source(X)
        data = open_data(
            source, self._first_gate(source, sample_weight), sample_weight, is_kept=True
        )
        data.check_sizes()
        if data.census.n_present == 0:
            raise ValueError(
                "Every row of X has a sample_weight of zero"
                + ", or is wholly missing" * (data.gate.cells == "missing")
                + ", or is all zeros and so has no direction" * (self._metric == "cosine")
            )
        return data

    def _data(self, X: TableLike, sample_weight: ArrayLike | None = None) -> Data:
        source = self._later_source(X)
        return open_data(source, self._gate(source.dtype_beside(self._units)), sample_weight)

    def _next_chunk(self, X: TableLike, sample_weight: ArrayLike | None) -> tuple[Self, Data]:
        draft = self._draft()
        if self.__sklearn_is_fitted__():
            return draft, open_data(
                self._later_source(X), self._gate(self._units.dtype), sample_weight
            )
        data = draft._first_data(X, sample_weight)
        draft._begin_stream(data)
        draft.n_iter_ = 0
        return draft, data

    def _after_chunk(self, data: Data) -> Self:
        if data.census.n_present:
            self.history_ = np.array([self._chunk_error(data)])
            self.n_iter_ += 1
        self.labels_ = data.per_row(labels_for, self._units)
        return self

    def _chunk_error(self, data: Data) -> float:
        return measure(data, self._units)[1] / data.census.weight


def look_up(rows: Rows, units: Floats, values: Floats) -> Floats:
    """Each row's winner's entry in `values`; NaN for a wholly missing row."""
    return rows.blanked(values[rows.labels(units)], np.nan)


def _total_distance(rows: Rows, units: Floats) -> tuple[float, float]:
    return rows.total(rows.nearest(units)[1], idle_value=1), rows.weight
