"""Maps that predict: each unit answers with the mean target of the rows around it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._input.convert import open_source
from instar._input.gate import read_rows, read_weights
from instar._input.rows import Rows
from instar._lattice import Lattice
from instar._models.classes import (
    Classifier,
    class_numbers,
    merge_classes,
    read_labels,
    read_targets,
)
from instar._models.estimator import Estimator
from instar._models.map_settings import MapSettings
from instar._models.som import SOM
from instar._training.kohonen import Targets
from instar._training.smoothing import Smoother
from instar._types import Floats, Indices, TableLike

_SIGMAS = (0.3, 0.45, 0.7, 1.0, 1.5, 2.2, 3.3)  # of the smoothing that `fit` chooses from


class SupervisedMap(MapSettings, Estimator):
    """The map is trained on X alone. Its fitted attributes and its measures are `som_`'s."""

    som_: SOM
    # (1 + n_targets, n_units): each unit's running average of 1, which is 0 until a row has
    # reached it, and of the targets. The answers are their ratios.
    _averages: Floats
    _answers: Floats  # (n_units + 1, n_targets); the last row is for wholly missing rows

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments, here and in `som_`."""
        super().set_params(**params)
        if self.__sklearn_is_fitted__():
            self.som_ = self.som_._draft().set_params(**params)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _fit_map(self, X: TableLike, sample_weight: ArrayLike | None) -> tuple[Indices, Floats]:
        """Returns the winners, and the rows' weights, which are zero for those without one."""
        self.som_ = SOM(**self.get_params()).fit(X, sample_weight=sample_weight)
        winners = np.asarray(self.som_.labels_)
        weights = read_weights(1 if sample_weight is None else sample_weight, len(winners))
        return np.maximum(winners, 0), np.asarray(weights) * (winners >= 0)

    def _take_sums(
        self, sums: Floats, winners: Indices, weights: Floats, squares: Floats | float
    ) -> None:
        """Take the units' weighted `sums` of targets, given each row's squared target."""
        n_units = len(sums)
        hits = _bin_sums(winners, weights, n_units)
        means = sums / np.where(hits > 0, hits, 1)[:, None]
        scatters = _bin_sums(winners, weights * squares, n_units) - hits * (means**2).sum(axis=1)
        smoothed = _best_smoothing(
            self.som_.lattice_, hits, means, scatters, weights[weights > 0].min()
        )
        self._averages = np.vstack([np.ones(n_units), smoothed.T])

    def _learn_chunk(
        self,
        X: TableLike,
        targets_of: Callable[[Indices], Floats],
        n_targets: int,
        sample_weight: ArrayLike | None,
    ) -> None:
        is_fitted = self.__sklearn_is_fitted__()
        som = self.som_ if is_fitted else SOM(**self.get_params())
        som, data = som._next_chunk(X, sample_weight)
        self._averages = (
            self._averages.copy() if is_fitted else np.zeros((1 + n_targets, len(som._units)))
        )
        som._learn_chunk(
            data, Targets(lambda rows: np.c_[np.ones(len(rows)), targets_of(rows)], self._averages)
        )
        self.som_ = som._after_chunk(data)

    def _finish(self) -> Self:
        som, reached = self.som_, self._averages[0]
        answers = self._averages[1:].T / np.where(reached > 0, reached, 1)[:, None]
        if not reached.any():  # a learning rate of 0
            raise ValueError("No row has moved the map, so it has nothing to predict from")
        if not reached.all():
            answers = np.where(
                reached[:, None] > 0, answers, _smoothed(som.lattice_, 1, answers, reached)[0]
            )
        self._answers = np.vstack([answers, np.average(answers, 0, som._hits)])
        self.n_iter_ = som.n_iter_
        self._note_features(
            som.n_features_in_,
            tuple(som.feature_names_in_) if hasattr(som, "feature_names_in_") else None,
        )
        return self

    def _look_up(self, X: TableLike, values: NDArray[Any]) -> Any:
        return self.som_._data(X).per_row(_answer, self.som_._units, values)


def _bin_sums(bins: Indices, values: Floats, n_bins: int) -> Floats:
    return np.asarray(np.bincount(bins, values, n_bins), np.float64)


def _answer(rows: Rows, units: Floats, values: NDArray[Any]) -> NDArray[Any]:
    return values[rows.labels(units)]


def _smoothed(
    lattice: Lattice, sigma: float, means: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Gaussian means over the lattice, and the weight behind each. Where the tail does not reach,
    a wider Gaussian answers.
    """
    found, shares = Smoother(lattice, "gaussian", 1)(sigma, means, weights[:, None])
    if not shares.all():
        found = np.where(shares > 0, found, _smoothed(lattice, 4 * sigma, means, weights)[0])
    return found, shares[:, 0] * weights.sum()


def _best_smoothing(
    lattice: Lattice, hits: Floats, means: Floats, scatters: Floats, row_weight: float
) -> Floats:
    """The smoothing with the least leave-one-out squared error, which a linear smoother gives
    in closed form: each residual over one less the row's own share in its answer.
    """
    overall = np.average(means, 0, hits)

    def errors_of(answers: Floats) -> Floats:
        return np.asarray(scatters + hits * ((means - answers) ** 2).sum(axis=1))

    def held_out_error(answers: Floats, weights: Floats) -> float:
        others = 1 - row_weight / np.maximum(weights, row_weight)
        errors = errors_of(answers) / np.maximum(others, 1e-6) ** 2
        return float(np.where(others > 1e-6, errors, errors_of(overall)).sum())

    candidates = (_smoothed(lattice, sigma, means, hits) for sigma in _SIGMAS)
    best: tuple[Floats, Floats] = min(candidates, key=lambda candidate: held_out_error(*candidate))
    return best[0]


class SOMClassifier(SupervisedMap, Classifier):
    """A map whose units answer with the class shares of the rows around them.

    The parameters are `SOM`'s. NaN marks a missing cell.

    Attributes
    ----------
    som_ : SOM
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> SOMClassifier(4).fit([[0], [1], [8], [9]], [3, 3, 5, 5]).predict([[2], [7]])
    array([3, 5])
    """

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the map, and give each unit its class shares."""
        draft, source = self._draft(), open_source(X, "X")
        labels = read_labels(y, source.shape[0])
        classes = draft.classes_ = merge_classes(None, labels)
        winners, weights = draft._fit_map(source, sample_weight)
        n_cells = draft.som_.lattice_.n_units * len(classes)
        sums = _bin_sums(winners * len(classes) + class_numbers(classes, labels), weights, n_cells)
        draft._take_sums(sums.reshape(-1, len(classes)), winners, weights, 1)
        return self._adopt(draft._finish())

    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more chunk of a stream. Classes may first appear in any chunk."""
        draft, source = self._draft(), open_source(X, "X")
        labels, known = read_labels(y, source.shape[0]), getattr(self, "classes_", None)
        draft.classes_ = merge_classes(known, labels, classes)
        n_classes, numbers = len(draft.classes_), class_numbers(draft.classes_, labels)
        if known is not None:
            draft._averages = np.zeros((1 + n_classes, self._averages.shape[1]))
            draft._averages[np.r_[0, 1 + class_numbers(draft.classes_, known)]] = self._averages
        draft._learn_chunk(
            source,
            lambda rows: 1.0 * (numbers[rows, None] == np.arange(n_classes)),
            n_classes,
            sample_weight,
        )
        return self._adopt(draft._finish())

    def predict(self, X: TableLike) -> Any:
        """Return the class with the greatest share at each row's winner."""
        self._check_fitted()
        return self._look_up(X, self.classes_[self._answers.argmax(axis=1)])

    def predict_proba(self, X: TableLike) -> Any:
        """Return the class shares at each row's winner, of shape (n_samples, n_classes)."""
        self._check_fitted()
        return self._look_up(X, self._answers)


class SOMRegressor(SupervisedMap):
    """A map whose units answer with the mean target of the rows around them.

    The parameters are `SOM`'s. NaN marks a missing cell of X. `y` may have several columns.

    Attributes
    ----------
    som_ : SOM

    Examples
    --------
    >>> SOMRegressor(4).fit([[0], [1], [8], [9]], [5, 5, 7, 7]).predict([[0], [9]]).round(1)
    array([5., 7.])
    """

    _kind = "regressor"

    _is_flat: bool  # whether y had one dimension

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the map, and give each unit its mean target."""
        draft, source = self._draft(), open_source(X, "X")
        targets, draft._is_flat = _read_values(y, source.shape[0])
        winners, weights = draft._fit_map(source, sample_weight)
        # About the mean, or squares would lose the differences between large targets.
        mean = np.average(targets, 0, weights)
        targets, n_units = targets - mean, draft.som_.lattice_.n_units
        sums = np.column_stack(
            [_bin_sums(winners, weights * column, n_units) for column in targets.T]
        )
        draft._take_sums(sums, winners, weights, (targets**2).sum(axis=1))
        draft._averages[1:] += mean[:, None]
        return self._adopt(draft._finish())

    def partial_fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more chunk of a stream."""
        draft, source = self._draft(), open_source(X, "X")
        targets, is_flat = _read_values(y, source.shape[0])
        if not self.__sklearn_is_fitted__():
            draft._is_flat = is_flat
        else:
            self._check_outputs(targets)
        draft._learn_chunk(source, targets.__getitem__, targets.shape[1], sample_weight)
        return self._adopt(draft._finish())

    def predict(self, X: TableLike) -> Any:
        """Return the mean target at each row's winner."""
        self._check_fitted()
        return self._look_up(X, self._answers[:, 0] if self._is_flat else self._answers)

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the coefficient of determination, R^2, as a mean over the outputs."""
        predicted = np.asarray(self.predict(X))
        targets, weights = (
            _read_values(y, len(predicted))[0],
            read_weights(sample_weight, len(predicted)),
        )
        self._check_outputs(targets)
        errors = np.average((targets - predicted.reshape(targets.shape)) ** 2, 0, weights)
        variances = np.average((targets - np.average(targets, 0, weights)) ** 2, 0, weights)
        return float(
            np.mean(
                np.where(
                    variances > 0, 1 - errors / np.where(variances > 0, variances, 1), errors == 0
                )
            )
        )

    def _check_outputs(self, targets: Floats) -> None:
        if targets.shape[1] != self._answers.shape[1]:
            raise ValueError(
                f"y has {targets.shape[1]} columns, but the model has {self._answers.shape[1]}"
            )

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        # The map ignores y, so it cannot find the one feature in ten that scikit-learn tests with.
        tags.regressor_tags, tags.target_tags.multi_output = RegressorTags(poor_score=True), True
        return tags


def _read_values(y: ArrayLike | None, n_rows: int) -> tuple[Floats, bool]:
    targets = read_targets(y, n_rows)
    return read_rows(
        targets.reshape(n_rows, -1), "y", dtype=np.dtype(np.float64)
    ).values, targets.ndim == 1
