"""Fuzzy ARTMAP."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._base.types import Floats, Indices, TableLike
from instar._data.data import Data
from instar._data.targets import KnownClasses, class_numbers, merge_classes, read_labels
from instar._files.fields import Reader, Writer
from instar._models.art.box_model import BoxModel
from instar._models.base.classifier import Classifier
from instar._models.base.estimator import trains
from instar._models.base.feed import Feed, asks
from instar._ops.resonance import Network, best_choices
from instar._ops.rows import Rows

_SHARPNESS = 8  # of `predict_proba`


class FuzzyARTMAP(BoxModel, Classifier):
    """A classifier of Fuzzy ART's boxes, each of one class (Carpenter et al. 1992).

    It learns new classes at any time, and keeps the old. The parameters are `FuzzyART`'s, with
    `vigilance` as the baseline from which match tracking raises it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    bounds_ : ndarray of shape (2, n_features)

    Examples
    --------
    >>> model = FuzzyARTMAP(bounds=(0, 10)).partial_fit([[0], [1]], ["low", "low"])
    >>> model.partial_fit([[9]], ["high"]).predict([[2], [8]]).tolist()
    ['low', 'high']
    """

    @trains
    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Start afresh, and pass over the rows until no label changes, `n_epochs` times at most."""
        data = self._open_to_learn(X, is_chunk=False)
        self._learn(data, self._number_classes(data, y), is_chunk=False)
        return self

    def partial_fit(self, X: TableLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from one more chunk of a stream, in one pass. `classes` is never needed."""
        return self if self._feeds(X, y, classes) else self._learn_table(X, y, classes)

    @property
    def category_classes_(self) -> NDArray[Any]:
        """The class of each category."""
        self._check_fitted()
        return self.classes_[self._network.classes]

    @asks
    def predict(self, X: TableLike) -> Any:
        """Return the class of each row's best choice."""
        return self._snapshot()._best_classes(X)

    @asks
    def predict_proba(self, X: TableLike) -> Any:
        """Return a share for each class, which falls with the novelty of its best category.

        The shares rank the classes as `predict` does. They are not calibrated.
        """
        return self._snapshot()._shares(X)

    @trains
    def _learn_table(self, X: TableLike, y: ArrayLike, classes: ArrayLike | None) -> Self:
        data = self._open_to_learn(X, is_chunk=True)
        self._learn(data, self._number_classes(data, y, classes), is_chunk=True)
        return self

    def _open_feed(self, room: int) -> Feed | None:
        number = np.zeros(1, np.intp)
        take_target = KnownClasses(self.classes_).reader_into(number)
        return Feed(self._feeder(room, number), None, take_target)

    def _best_classes(self, X: TableLike) -> Any:
        return self._open(X).per_row(_best_class, self._network, self.classes_)

    def _shares(self, X: TableLike) -> Any:
        return self._open(X).per_row(_class_shares, self._network, len(self.classes_))

    def _number_classes(
        self, data: Data, y: ArrayLike, announced: ArrayLike | None = None
    ) -> Indices:
        """Each row's class, once the new ones have been sorted in among the known."""
        labels = read_labels(y, data.n_rows)
        known = None if self._network.classes is None else self.classes_
        self.classes_ = merge_classes(known, labels, announced)
        owners = self.classes_[:0] if known is None else known[self._network.classes]
        self._network = self._network.but(classes=class_numbers(self.classes_, owners))
        return class_numbers(self.classes_, labels)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._write_classes(file)
        file.put_indices("category_classes", np.asarray(self._network.classes))

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._read_classes(file)
        shape = (self._network.n_categories,)
        classes = file.indices("category_classes", shape, len(self.classes_))
        self._network = self._network.but(classes=classes)


def _best_class(rows: Rows, network: Network, classes: NDArray[Any]) -> NDArray[Any]:
    assert network.classes is not None
    return classes[network.classes[best_choices(rows, network)[0]]]


def _class_shares(rows: Rows, network: Network, n_classes: int) -> Floats:
    novelties = np.full((len(rows), n_classes), np.inf)
    categories = np.zeros(novelties.shape, np.intp)
    owners = np.asarray(network.classes)[: network.n_categories]
    for number in np.unique(owners):
        members = np.flatnonzero(owners == number)
        labels, choices = best_choices(rows, network.subset(members))
        novelties[:, number] = np.clip(1 - choices, 1e-300, 1e300)
        categories[:, number] = members[labels]
    shares: Floats = (novelties.min(axis=1, keepdims=True) / novelties) ** _SHARPNESS
    # In a tie, the class of the oldest category stays ahead.
    oldest = np.where(shares == 1, categories, network.n_categories).argmin(axis=1)
    shares[np.arange(len(rows)), oldest] += 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
