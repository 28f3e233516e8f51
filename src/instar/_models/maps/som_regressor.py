"""A map that predicts numbers."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from instar._base.types import Floats, TableLike
from instar._data.sources import open_source
from instar._data.targets import plain_values, read_values
from instar._data.weights import read_weights
from instar._files.fields import Reader, Writer
from instar._models.base.estimator import trains
from instar._models.base.feed import Feed, asks
from instar._models.maps.supervised import SupervisedMap
from instar._training.guidance import Lesson
from instar._training.unit_answers import bin_sums


class SOMRegressor(SupervisedMap):
    """A map whose units answer with the mean target of the rows around them.

    It takes `SOM`'s parameters too. NaN marks a missing cell of X. `y` may have several columns.

    Parameters
    ----------
    supervision : float or "auto"
        How far the targets shape the map: their share, from 0 to 1, of the variance that it is
        trained on. "auto" is 0.1. Prediction uses X alone.

    Attributes
    ----------
    som_ : SOM

    Examples
    --------
    >>> SOMRegressor(4).fit([[0], [1], [8], [9]], [5, 5, 7, 7]).predict([[0], [9]]).round(1)
    array([5., 7.])
    """

    _estimator_type = "regressor"

    _is_flat: bool  # whether y had one dimension

    @trains
    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the map, and give each unit its mean target."""
        source = open_source(X, "X")
        targets, self._is_flat = read_values(y, source.shape[0])
        winners, weights = self._fit_map(source, Lesson(targets, targets.shape[1]), sample_weight)
        # About the mean, or squares would lose the differences between large targets.
        mean = np.average(targets, 0, weights)
        deviations, n_units = targets - mean, self.som_.lattice_.n_units
        sums = [bin_sums(winners, weights * column, n_units) for column in deviations.T]
        self._take_sums(np.column_stack(sums), winners, weights, (deviations**2).sum(axis=1))
        self._averages[1:] += mean[:, None]
        return self._finish()

    def partial_fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more chunk of a stream."""
        if sample_weight is None and self._feeds(X, y):
            return self
        return self._learn_table(X, y, sample_weight)

    @asks
    def predict(self, X: TableLike) -> Any:
        """Return the mean target at each row's winner."""
        return self._snapshot()._mean_targets(X)

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the coefficient of determination, R^2, as a mean over the outputs."""
        predicted = np.asarray(self.predict(X))
        targets = read_values(y, len(predicted))[0]
        weights = read_weights(sample_weight, len(predicted))
        self._check_outputs(targets)
        errors = np.average((targets - predicted.reshape(targets.shape)) ** 2, 0, weights)
        variances = np.average((targets - np.average(targets, 0, weights)) ** 2, 0, weights)
        explained = 1 - errors / np.where(variances > 0, variances, 1)
        return float(np.where(variances > 0, explained, errors == 0).mean())

    @trains
    def _learn_table(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        source = open_source(X, "X")
        targets, is_flat = read_values(y, source.shape[0])
        if self.__sklearn_is_fitted__() or self._held is not None:
            self._check_outputs(targets)
        else:
            self._is_flat = is_flat
        return self._take_chunk(source, Lesson(targets, targets.shape[1]), sample_weight)

    def _mean_targets(self, X: TableLike) -> Any:
        return self._answers_to(X, np.ndarray.ravel if self._is_flat else np.asarray)

    def _open_feed(self, room: int) -> Feed | None:
        targets = np.ones(len(self._averages))
        own = targets[1:]

        def take_target(y: object, announced: object) -> bool:
            if (values := plain_values(y, len(own))) is None:
                return False
            own[:] = values
            return True

        return self._feed_of(room, targets, take_target)

    def _check_outputs(self, targets: Floats) -> None:
        known = self._answers if self._held is None else self._held.targets
        if known is not None and targets.shape[1] != known.shape[1]:
            raise ValueError(
                f"y has {targets.shape[1]} columns, but the model has {known.shape[1]}"
            )

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        # By default the map ignores y, and misses the one feature in ten of scikit-learn's test.
        tags.regressor_tags, tags.target_tags.multi_output = RegressorTags(poor_score=True), True
        return tags

    def _write_held_targets(self, file: Writer, targets: Floats) -> None:
        file.put(held_targets=targets, is_flat=self._is_flat)

    def _read_held_targets(self, file: Reader, n_rows: int) -> Floats:
        self._is_flat = file.value("is_flat", bool)
        targets = file.floats("held_targets", (n_rows, 1 if self._is_flat else None))
        return read_values(targets, n_rows)[0]

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(is_flat=self._is_flat)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._is_flat = file.value("is_flat", bool)
