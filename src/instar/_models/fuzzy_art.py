"""Fuzzy ART and Fuzzy ARTMAP, whose categories are boxes."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._input.arguments import check_number, check_positive
from instar._input.data import Data
from instar._input.gate import GREATEST_CELL, check_columns
from instar._input.rows import Rows
from instar._models.classes import Classifier, class_numbers, merge_classes, read_labels
from instar._models.resonance import ResonanceClusterer, ResonanceModel
from instar._training.moments import extremes_of
from instar._training.network import Network, best_choices
from instar._types import Floats, Indices, TableLike

# Frozen sooner, single rows would each found a category; never frozen, one outlier would blunt
# the vigilance.
_ROWS_TO_FIX_BOUNDS = 1000
_SHARPNESS = 8  # of `predict_proba`


class BoxModel(ResonanceModel):
    bounds_: Floats
    _n_bounding_rows: int  # that are still to widen automatic bounds

    def __init__(
        self,
        vigilance: float = 0.75,
        *,
        choice: float = 1e-3,
        learning_rate: float = 1.0,
        bounds: str | tuple[ArrayLike, ArrayLike] = "auto",
        n_epochs: int = 10,
        max_categories: int | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.choice = choice
        self.learning_rate = learning_rate
        self.bounds = bounds
        self.n_epochs = n_epochs
        self.max_categories = max_categories
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def boxes_(self) -> Floats:
        """The low and high corners in the data's units, of shape (n_categories, 2, n_features)."""
        self._check_fitted()
        return self._network.prototypes.copy()

    def _empty_network(self, data: Data) -> Network:
        self.bounds_ = np.full((2, data.n_features), np.inf)
        self.bounds_[1] = -np.inf
        self._n_bounding_rows = _ROWS_TO_FIX_BOUNDS
        return Network("boxes", np.empty((0, 2, data.n_features), data.gate.dtype))

    def _configure(self, network: Network, data: Data, is_chunk: bool) -> Network:
        is_auto = isinstance(self.bounds, str) and self.bounds == "auto"
        bounds = self._widened_bounds(data) if is_auto else _read_bounds(self.bounds, data)
        self._n_bounding_rows = max(self._n_bounding_rows - data.n_rows, 0) if is_chunk else 0
        if (bounds != self.bounds_).any():
            self.bounds_, ranges = bounds, bounds[1] - bounds[0]
            scales = 1 / np.maximum(ranges, np.finfo(data.gate.dtype).tiny)
            scales = np.where(ranges > 0, scales, 0 if is_auto else 1)
            network = network.with_scales(scales)
            if not is_auto and network.n_categories and _widest(network, scales) > 1 + 1e-6:
                raise ValueError(
                    f"bounds={self.bounds!r} are narrower than a box that has been learned. "
                    "Widen them, or start afresh with fit"
                )
        return network.but(
            choice=check_positive("choice", self.choice),
            learning_rate=check_number("learning_rate", self.learning_rate, most=1),
        )

    def _widened_bounds(self, data: Data) -> Floats:
        low, high = self.bounds_
        may_widen = (low == high) | (self._n_bounding_rows > 0)
        if not may_widen.any():
            return self.bounds_
        least, most = extremes_of(data)
        return np.where(may_widen, [np.minimum(low, least), np.maximum(high, most)], self.bounds_)


def _widest(network: Network, scales: Floats) -> float:
    """The greatest mean side of a box, as a share of the bounds."""
    sides = np.diff(network.prototypes.astype(np.float64), axis=1)[:, 0]
    return float((sides * scales).mean(axis=1).max())


def _read_bounds(bounds: Any, data: Data) -> Floats:
    n_features = data.n_features
    try:
        low, high = (np.full(n_features, np.asarray(bound, np.float64)) for bound in bounds)
    except (TypeError, ValueError):
        raise ValueError(
            f"bounds must be 'auto' or (low, high), each a number or one for each of the "
            f"{n_features} features, got {bounds!r}"
        ) from None
    for bound in bounds:
        if hasattr(bound, "iloc"):  # a pandas series, such as a frame's min()
            check_columns(tuple(bound.index), data.source.columns, "bounds")
    if not (
        (np.abs([low, high]) <= GREATEST_CELL[8]).all()
        and (low <= high).all()
        and (low < high).any()
    ):
        raise ValueError(
            f"bounds must be finite, at most 1e100 in size, with low under high, got {bounds!r}"
        )
    return np.array([low, high])


class FuzzyART(ResonanceClusterer, BoxModel):
    """Adaptive resonance for real values (Carpenter, Grossberg and Rosen 1991).

    Pass raw data: scaling and complement coding happen inside.

    Parameters
    ----------
    vigilance : float
        From 0 to 1. A box's mean side, as a share of `bounds`, stays within ``1 - vigilance``.
    choice : float
        Above 0. A greater value favours smaller boxes.
    learning_rate : float
        From 0 to 1. At 1, a box grows to hold the row at once.
    bounds : "auto" or (low, high), each a number or one for each feature
        They set the scale alone: values beyond them are not clipped. "auto" takes the range of
        the rows of `fit`, or of a stream's chunks until 1,000 rows have been seen.
    n_epochs : int
        The most passes that `fit` makes.
    max_categories : int, optional
    n_threads : int, optional
    verbose : bool

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The category that each row resonated with, in the last pass or chunk.
    bounds_ : ndarray of shape (2, n_features)

    Examples
    --------
    >>> FuzzyART(0.8).fit([[0], [10], [90], [100]]).boxes_[:, :, 0]
    array([[  0.,  10.],
           [ 90., 100.]])
    """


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

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Start afresh, and pass over the rows until no label changes, `n_epochs` times at most."""
        return self._adopt(self._learn(X, (y, None), is_chunk=False)[0])

    def partial_fit(self, X: TableLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from one more chunk of a stream, in one pass. `classes` is never needed."""
        return self._adopt(self._learn(X, (y, classes), is_chunk=True)[0])

    @property
    def category_classes_(self) -> NDArray[Any]:
        """The class of each category."""
        self._check_fitted()
        return self.classes_[self._network.classes]

    def predict(self, X: TableLike) -> Any:
        """Return the class of each row's best choice."""
        return self._data(X).per_row(_best_class, self._network, self.category_classes_)

    def predict_proba(self, X: TableLike) -> Any:
        """Return a share for each class, which falls with the novelty of its best category.

        The shares rank the classes as `predict` does. They are not calibrated.
        """
        return self._data(X).per_row(_class_shares, self._network, len(self.classes_))

    def _read_classes(self, y: Any, n_rows: int) -> Indices:
        labels, announced = read_labels(y[0], n_rows), y[1]
        known = None if self._network.classes is None else self.classes_
        self.classes_ = merge_classes(known, labels, announced)
        owners = self.classes_[:0] if known is None else known[self._network.classes]
        self._network = self._network.but(classes=class_numbers(self.classes_, owners))
        return class_numbers(self.classes_, labels)


def _best_class(rows: Rows, network: Network, category_classes: NDArray[Any]) -> NDArray[Any]:
    return category_classes[best_choices(rows, network)[0]]


def _class_shares(rows: Rows, network: Network, n_classes: int) -> Floats:
    novelties = np.full((len(rows), n_classes), np.inf)
    categories = np.zeros(novelties.shape, np.intp)
    for number in np.unique(np.asarray(network.classes)):
        members = np.flatnonzero(network.classes == number)
        labels, choices = best_choices(rows, network.subset(members))
        novelties[:, number] = np.clip(1 - choices, 1e-300, 1e300)
        categories[:, number] = members[labels]
    shares: Floats = (novelties.min(axis=1, keepdims=True) / novelties) ** _SHARPNESS
    # In a tie, the class of the oldest category stays ahead.
    oldest = np.where(shares == 1, categories, network.n_categories).argmin(axis=1)
    shares[np.arange(len(rows)), oldest] += 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
