"""A map that predicts classes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._base.runtime import thread_count
from instar._base.types import Floats, Indices, TableLike
from instar._data.moments import Moments
from instar._data.sources import open_source
from instar._data.targets import (
    KnownClasses,
    class_numbers,
    merge_classes,
    read_partial_labels,
    require_labels,
)
from instar._files.fields import Reader, Writer, require
from instar._models.base.classifier import Classifier
from instar._models.base.estimator import trains
from instar._models.base.feed import Feed, Learned, asks
from instar._models.base.prototypes import links_of, prototypes_of
from instar._models.maps.settings import with_map_settings
from instar._models.maps.supervised import SupervisedMap, row_weights
from instar._training.guidance import Lesson
from instar._training.spreading import spread_labels
from instar._training.unit_answers import bin_sums

_LEAST_SHARE_TO_SMOOTH = 0.5  # of the rows with a label, for the lattice to serve, as with all
_NO_LABEL_COUNTS = "Every row with a label has a sample_weight of zero, or is wholly missing"


class SOMClassifier(SupervisedMap, Classifier):
    """A map whose units answer with the class shares of the rows around them.

    It takes `SOM`'s parameters too. NaN marks a missing cell.

    Parameters
    ----------
    supervision : float or "auto"
        How far the targets shape the map: their share, from 0 to 1, of the variance that it is
        trained on. "auto" is 0.1. Prediction uses X alone.
    unlabeled : label, optional
        A row with this label, None or NaN trains the map, and teaches no class. Where most rows
        are such, the others' classes spread along the links between units.

    Attributes
    ----------
    som_ : SOM
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> SOMClassifier(4).fit([[0], [1], [8], [9]], [3, 3, 5, 5]).predict([[2], [7]])
    array([3, 5])
    """

    # Of the rows so far that had a label, and of those without.
    _label_weights: Learned[Floats] = Learned()

    @with_map_settings
    def __init__(
        self,
        shape: str | int | Sequence[int] = "auto",
        *,
        supervision: float | str = 0.0,
        unlabeled: object = None,
        **settings: Any,
    ) -> None:
        super().__init__(shape, supervision=supervision, **settings)
        self.unlabeled = unlabeled

    @trains
    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the map, and give each unit its class shares."""
        source = open_source(X, "X")
        lesson = self._read_lesson(y, source.shape[0], None, None)
        winners, weights = self._fit_map(source, lesson, sample_weight)
        numbers, n_classes = lesson
        self._label_weights = np.zeros(2)
        self._count_labels(numbers, weights)
        weights = weights * (numbers >= 0)
        cells = winners * n_classes + np.maximum(numbers, 0)
        sums = bin_sums(cells, weights, self.som_.lattice_.n_units * n_classes)
        sums = sums.reshape(-1, n_classes)
        answers = self._spread(sums)
        if answers is None:
            self._take_sums(sums, winners, weights, squares=1)
        else:
            self._averages = np.vstack([np.ones(len(answers)), answers.T])
        self._averages *= self._labeled_share  # as a stream of such rows would leave them
        return self._finish(answers)

    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more chunk of a stream. Classes may first appear in any chunk."""
        if sample_weight is None and self._feeds(X, y, classes):
            return self
        return self._learn_table(X, y, classes, sample_weight)

    @asks
    def predict(self, X: TableLike) -> Any:
        """Return the class with the greatest share at each row's winner."""
        return self._snapshot()._best_classes(X)

    @asks
    def predict_proba(self, X: TableLike) -> Any:
        """Return the class shares at each row's winner, of shape (n_samples, n_classes)."""
        return self._snapshot()._answers_to(X, np.asarray)

    @trains
    def _learn_table(
        self, X: TableLike, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> Self:
        source = open_source(X, "X")
        known = getattr(self, "classes_", None)
        lesson = self._read_lesson(y, source.shape[0], known, classes)
        if known is None:
            self._label_weights = np.zeros(2)
        elif len(known) < len(self.classes_):
            self._make_room(class_numbers(self.classes_, known))
        self._take_chunk(source, lesson, sample_weight)
        if self._held is not None and np.asarray(self._held.targets).max() < 0:
            raise ValueError(_NO_LABEL_COUNTS)  # now, or the chunk that ends the holding would be
        return self

    def _learn_lesson(self, X: TableLike, lesson: Lesson, sample_weight: ArrayLike | None) -> Self:
        self._learn_chunk(X, lesson, sample_weight)
        self._count_labels(lesson.targets, row_weights(sample_weight, len(lesson.targets)))
        return self._finish(self._spread((self._averages[1:] * prototypes_of(self.som_).counts).T))

    def _best_classes(self, X: TableLike) -> Any:
        return self._answers_to(X, partial(_of_greatest_shares, self.classes_))

    def _open_feed(self, room: int) -> Feed | None:
        if self._labeled_share < _LEAST_SHARE_TO_SMOOTH:  # each answer then depends on all units
            return None
        known = KnownClasses(self.classes_, self.unlabeled)
        targets = np.ones(1 + len(self.classes_))
        shares = targets[1:]

        def take_target(y: object, announced: object) -> bool:
            if (number := known.number_of(y, announced)) is None:
                return False
            shares.fill(0)
            shares[number] = 1
            return True

        return self._feed_of(room, targets, take_target)

    def _close_feed(self, feed: Feed) -> None:
        labeled, unlabeled = self._label_weights.tolist()
        for _ in range(feed.feeder.n_taken):  # which rounds as the rows would, one by one
            labeled += 1
        self._label_weights = np.array([labeled, unlabeled])
        super()._close_feed(feed)

    def _read_lesson(
        self, y: ArrayLike, n_rows: int, known: NDArray[Any] | None, announced: ArrayLike | None
    ) -> Lesson:
        """It sets `classes_` too."""
        labels, is_labeled = read_partial_labels(y, n_rows, self.unlabeled)
        if known is None:
            require_labels(labels)
        if announced is not None and np.size(announced):
            announced = read_partial_labels(announced, np.size(announced), self.unlabeled)[0]
        numbers = np.full(n_rows, -1, np.intp)
        if len(labels):
            self.classes_ = merge_classes(known, labels, announced)
            numbers[is_labeled] = class_numbers(self.classes_, labels)
        else:
            self.classes_ = merge_classes(known, self.classes_, announced)
        return Lesson(numbers, len(self.classes_))

    def _make_room(self, places: Indices) -> None:
        """For new classes, given the places of the old among all."""
        if self._held is not None:
            numbers = np.append(places, -1)[self._held.targets]  # a row without a label keeps -1
            self._held = self._held._replace(targets=numbers)
            return
        averages = np.zeros((1 + len(self.classes_), self._averages.shape[1]))
        averages[np.r_[0, 1 + places]] = self._averages
        self._averages = averages
        if self._target_moments is not None:
            moments = np.zeros((3, len(self.classes_)))
            moments[:, places] = self._target_moments
            moments[0] = self._target_moments.weights[0]
            self._target_moments = Moments(*moments)

    def _count_labels(self, numbers: Indices, weights: Floats) -> None:
        more = bin_sums((numbers < 0).astype(np.intp), weights, 2)
        self._label_weights = np.add(self._label_weights, more)
        if not self._label_weights[0]:
            raise ValueError(_NO_LABEL_COUNTS)

    @property
    def _labeled_share(self) -> float:
        return float(self._label_weights[0] / self._label_weights.sum())

    def _spread(self, sums: Floats) -> Floats | None:
        """The answers, if labels are so few that they must spread."""
        if self._labeled_share >= _LEAST_SHARE_TO_SMOOTH or not sums.any():
            return None
        links = links_of(self.som_)
        return links and spread_labels(
            links, sums, self._labeled_share, thread_count(self.n_threads)
        )

    def _write_held_targets(self, file: Writer, targets: Indices) -> None:
        self._write_classes(file)
        file.put_indices("held_labels", targets)

    def _read_held_targets(self, file: Reader, n_rows: int) -> Indices:
        self._read_classes(file)
        self._label_weights = np.zeros(2)
        numbers = file.indices("held_labels", (n_rows,), len(self.classes_), least=-1)
        require(numbers.max() >= 0, "held_labels")
        return numbers

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._write_classes(file)
        file.put(label_weights=self._label_weights)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._read_classes(file)
        require(len(self.classes_) == self._answers.shape[1], "the shape of classes")
        self._label_weights = np.array([prototypes_of(self.som_).counts.sum(), 0])
        if file.version > 1:
            self._label_weights = file.floats("label_weights", (2,), least=0)
            require(self._label_weights[0] > 0, "label_weights")


def _of_greatest_shares(classes: NDArray[Any], shares: Floats) -> NDArray[Any]:
    best: Indices = shares.argmax(axis=1)
    return classes[best]
