"""Class labels, and the contract of classifiers."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._input.gate import read_weights, weighted_mean
from instar._models.estimator import Estimator, scikit_learn_class
from instar._types import Indices, TableLike


def read_targets(y: ArrayLike | None, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None")
    targets = np.asarray(y)
    if targets.ndim not in (1, 2) or len(targets) != n_rows:
        raise ValueError(
            f"y must have one entry for each of X's {n_rows} rows, got shape {targets.shape}"
        )
    return targets


def read_labels(y: ArrayLike | None, n_rows: int) -> NDArray[Any]:
    labels = read_targets(y, n_rows)
    if labels.ndim == 2:
        if labels.shape[1] != 1:
            raise ValueError(f"y must have one label for each row, got shape {labels.shape}")
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected",
            scikit_learn_class("DataConversionWarning", UserWarning),
            stacklevel=2,
        )
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        _check_one_kind(np.array(y, dtype=object).ravel())  # NumPy would make text of numbers
    return _checked(labels.ravel())


def _checked(labels: NDArray[Any]) -> NDArray[Any]:
    if labels.dtype.kind == "O":
        _check_one_kind(labels)
        if not isinstance(labels[0], str):
            labels = np.array(labels.tolist())
    if labels.dtype.kind == "f":
        is_whole = np.isfinite(labels) & (np.floor(labels) == labels)
        if not is_whole.all():
            row = int(is_whole.argmin())
            raise ValueError(
                f"Unknown label type: y has {labels[row]} at row {row}. Classes cannot be "
                "continuous, NaN or infinite"
            )
    return labels


def _check_one_kind(labels: NDArray[Any]) -> None:
    is_text = isinstance(labels[0], str)
    for row, label in enumerate(labels):
        if isinstance(label, str) != is_text or not np.isscalar(label):
            raise ValueError(
                f"Unknown label type: y has {label!r} at row {row}. Classes must be all text or "
                "all numbers, and none missing"
            )


def merge_classes(
    known: NDArray[Any] | None, labels: ArrayLike, announced: ArrayLike | None = None
) -> NDArray[Any]:
    """The sorted union of the known classes, some labels, and the classes announced with them."""
    if announced is not None:
        return merge_classes(merge_classes(known, labels), announced)
    new: NDArray[Any] = np.unique(_checked(np.asarray(labels).ravel()))
    if known is None:
        return new
    if isinstance(known[0], str) != isinstance(new[0], str):
        raise ValueError(
            f"y has classes such as {new[0]!r}, but earlier ones are like {known[0]!r}"
        )
    return np.union1d(known, new)


def class_numbers(classes: NDArray[Any], labels: NDArray[Any]) -> Indices:
    return np.searchsorted(classes, labels)


class Classifier(Estimator):
    _kind = "classifier"

    classes_: NDArray[Any]

    def predict(self, X: TableLike) -> Any:
        raise NotImplementedError

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy."""
        predicted = np.asarray(self.predict(X))
        is_right = predicted == read_labels(y, len(predicted))
        return weighted_mean(is_right, read_weights(sample_weight, len(predicted)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.classifier_tags, tags.target_tags.required = ClassifierTags(), True
        return tags
