"""The contract of the models that are a set of prototypes."""

from __future__ import annotations

from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from instar._arguments import check_choice, check_count
from instar._convert import to_table
from instar._gate import admit_for_training, admit_rows, read_centers, read_weights, weighted_mean
from instar._rows import Rows
from instar._runtime import core, thread_count
from instar._transformer import Transformer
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

    def _fit(self, rows: Rows) -> None:
        raise NotImplementedError

    def _begin_stream(self, rows: Rows) -> None:
        raise NotImplementedError

    def _learn_chunk(self, rows: Rows) -> None:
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
        table = to_table(centers, "centers")
        model._metric = check_choice("metric", model.metric, cls._metrics)
        model._note_features(table.values.shape[1], table.columns)
        model._take_centers(read_centers(table.values, "centers", model._metric))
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
        draft._fit(draft._first_rows(X, sample_weight))
        draft.n_iter_ = len(draft.history_)
        return self._adopt(draft)

    def partial_fit(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more chunk of a stream, row by row, in the order given.

        The first chunk fixes the start and the float width. `labels_` and `history_` then
        describe the latest chunk. The arguments are those of `fit`.
        """
        draft = self._draft()
        if self.__sklearn_is_fitted__():
            rows = self._rows(X, may_narrow=True)
            admit_for_training(rows, sample_weight)
        else:
            rows = draft._first_rows(X, sample_weight)
            draft._begin_stream(rows)
            draft.n_iter_ = 0
        if rows.n_present == 0:
            draft.labels_ = rows.labels(draft.cluster_centers_)
        else:
            draft._learn_chunk(rows)
            draft.n_iter_ += 1
        return self._adopt(draft)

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

    def predict(self, X: TableLike) -> Indices:
        """Return each row's winner: the nearest unit, or the first of those equally near."""
        return self._rows(X).labels(self.cluster_centers_)

    def winners(self, X: TableLike, n: int = 1) -> tuple[Indices, Floats]:
        """Find each row's `n` nearest units.

        Returns
        -------
        indices, distances : ndarray of shape (n_samples, n)
            Nearest first. Distances are not squared.
        """
        rows, n_units = self._rows(X), len(self.cluster_centers_)
        if check_count("n", n) > n_units:
            raise ValueError(f"n must be from 1 to the {n_units} units of the model, got {n}")
        return rows.n_nearest(self.cluster_centers_, int(n))

    def transform(self, X: TableLike) -> Any:
        """Return the distances to all units, of shape (n_samples, n_units)."""
        return self._as_output(self._rows(X).distances(self.cluster_centers_), X)

    def quantize(self, X: TableLike) -> Floats:
        """Replace each row by its winner's prototype."""
        labels = self.predict(X)
        return self.cluster_centers_[labels]

    def novelty_score(self, X: TableLike) -> Floats:
        """Return each row's distance to its winner: higher for rows that fit worse."""
        return self._rows(X).nearest(self.cluster_centers_)[1]

    def quantization_error(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean distance to the winner."""
        distances = self.novelty_score(X)
        return weighted_mean(distances, read_weights(sample_weight, len(distances)))

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the quantization error, so that higher is better."""
        return -self.quantization_error(X, sample_weight)

    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _first_rows(self, X: TableLike, sample_weight: ArrayLike | None) -> Rows:
        self._metric = check_choice("metric", self.metric, self._metrics)
        rows = admit_rows(self._first_table(X), "X", self._metric, thread_count(self.n_threads))
        admit_for_training(rows, sample_weight)
        if rows.n_present == 0:
            raise ValueError(
                "Every row of X has a sample_weight of zero"
                + ", or is all zeros and so has no direction" * (self._metric == "cosine")
            )
        return rows

    def _rows(self, X: TableLike, may_narrow: bool = False) -> Rows:
        self._check_fitted()
        table = self._later_table(X, self.cluster_centers_.dtype, may_narrow)
        return admit_rows(table, "X", self._metric, thread_count(self.n_threads))
