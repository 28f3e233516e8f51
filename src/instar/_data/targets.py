"""What supervised models learn to predict: class labels, or numbers."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._base.alerts import scikit_learn_class, warn
from instar._base.types import Floats, Indices, Mask
from instar._data.intake import read_rows
from instar._data.sources import DOUBLE
from instar._data.weights import check_unmasked
from instar._ops.rows import GREATEST_CELL

_GREATEST_VALUE = GREATEST_CELL[DOUBLE.itemsize]


def read_targets(y: ArrayLike | None, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None")
    check_unmasked("y", y)
    targets = np.asarray(y)
    if targets.ndim not in (1, 2) or len(targets) != n_rows:
        raise ValueError(
            f"y must have one entry for each of X's {n_rows} rows, got shape {targets.shape}"
        )
    return targets


def read_labels(y: ArrayLike | None, n_rows: int) -> NDArray[Any]:
    labels = _one_for_each_row(y, n_rows)
    return _checked(y if isinstance(y, list | tuple) else labels)


def read_partial_labels(
    y: ArrayLike | None, n_rows: int, unlabeled: object
) -> tuple[NDArray[Any], Mask]:
    """The labels that are not None, NaN or equal to `unlabeled`; and which rows have them."""
    _check_unlabeled(unlabeled)
    labels = _one_for_each_row(y, n_rows).ravel()
    if isinstance(y, list | tuple) and labels.dtype.kind in "USf":  # NaN may have become text
        labels = np.array(y, dtype=object).ravel()
    if labels.dtype.kind not in "OT":
        is_labeled = np.asarray(labels == labels)
        if unlabeled is not None:
            is_labeled &= labels != unlabeled
        kept = labels[is_labeled]
    else:
        is_labeled = np.array([_is_label(label, unlabeled) for label in labels], bool)
        kept = labels[is_labeled].tolist()
    if not is_labeled.any():
        return labels[:0], is_labeled
    return _checked(kept, np.flatnonzero(is_labeled)), is_labeled


def require_labels(labels: NDArray[Any]) -> None:
    if not len(labels):
        raise ValueError("No row has a label: each of y is None, NaN or equal to `unlabeled`")


def _check_unlabeled(unlabeled: object) -> None:
    if unlabeled is not None and not np.isscalar(unlabeled):
        raise ValueError(f"unlabeled must be one label or None, got {unlabeled!r}")


def _is_label(label: Any, unlabeled: object) -> bool:
    if label is None or type(label).__name__ in ("NAType", "NaTType"):  # pandas' own
        return False
    return not np.isscalar(label) or bool(label == label and label != unlabeled)


def _one_for_each_row(y: ArrayLike | None, n_rows: int) -> NDArray[Any]:
    labels = read_targets(y, n_rows)
    if labels.ndim == 2:
        if labels.shape[1] != 1:
            raise ValueError(f"y must have one label for each row, got shape {labels.shape}")
        warn(
            "A column-vector y was passed when a 1d array was expected",
            scikit_learn_class("DataConversionWarning", UserWarning),
        )
    return labels


def _checked(given: Any, rows: Indices | None = None) -> NDArray[Any]:
    """`rows` are the labels' places in y, for messages, if they are not all of it."""
    labels = np.asarray(given).ravel()
    places = range(len(labels)) if rows is None else rows
    # NumPy would make text of numbers beside text, and floats of large integers beside small.
    if isinstance(given, list | tuple) and labels.dtype.kind in "USf":
        labels = np.array(given, dtype=object).ravel()
        _check_one_kind(labels, places)
        labels = _of_one_type(labels.tolist())
    elif labels.dtype.kind in "OT":
        labels = labels.astype(object)
        _check_one_kind(labels, places)
        labels = labels if isinstance(labels[0], str) else _of_one_type(labels.tolist())
    if labels.dtype.kind in "mM" and np.isnat(labels).any():
        raise ValueError(f"Unknown label type: y has NaT at row {np.isnat(labels).argmax()}")
    if labels.dtype.kind == "f":
        is_whole = np.isfinite(labels) & (np.floor(labels) == labels)
        if not is_whole.all():
            row = int(is_whole.argmin())
            raise ValueError(
                f"Unknown label type: y has {labels[row]} at row {places[row]}. Classes cannot "
                "be continuous, NaN or infinite"
            )
    return labels


def _of_one_type(labels: list[Any]) -> NDArray[Any]:
    """An array in which no two integers have been fused by becoming floats."""
    array = np.array(labels)
    if array.dtype.kind not in "fO" or not any(
        isinstance(label, Integral) and abs(int(label)) >= 2**53 for label in labels
    ):
        return array
    whole = [int(label) for label in labels if label % 1 == 0]
    kind = np.iinfo(np.int64 if min(whole) < 0 else np.uint64)
    if len(whole) < len(labels) or min(whole) < kind.min or max(whole) > kind.max:
        raise ValueError("Unknown label type: no 64-bit integer type holds all of the classes")
    return np.array(whole, kind.dtype)


def _kind_of(label: object) -> type | None:
    """None for any number."""
    return next((kind for kind in (str, bytes, np.datetime64) if isinstance(label, kind)), None)


def _check_one_kind(labels: NDArray[Any], places: range | Indices) -> None:
    kind = _kind_of(labels[0])
    for row, label in zip(places, labels, strict=True):
        if not np.isscalar(label) or (type(label) is not kind and _kind_of(label) is not kind):
            raise ValueError(
                f"Unknown label type: y has {label!r} at row {row}. Classes must be all text or "
                "all numbers, and none missing"
            )


def merge_classes(
    known: NDArray[Any] | None, labels: ArrayLike, announced: ArrayLike | None = None
) -> NDArray[Any]:
    """The sorted union of the known classes, some labels, and the classes announced with them."""
    if announced is not None and np.size(announced):
        return merge_classes(merge_classes(known, labels), announced)
    new: NDArray[Any] = np.unique(_checked(labels))
    if known is None:
        return new
    check_alike(new, known)
    if known.dtype != new.dtype and np.result_type(known, new).kind == "f":
        return np.unique(_of_one_type([*known.tolist(), *new.tolist()]))
    return np.union1d(known, new)


def check_alike(labels: NDArray[Any], classes: NDArray[Any]) -> None:
    if _kind_of(classes[0]) is not _kind_of(labels[0]):
        raise ValueError(
            f"y has classes such as {labels[0]!r}, but earlier ones are like {classes[0]!r}"
        )


def class_numbers(classes: NDArray[Any], labels: NDArray[Any]) -> Indices:
    is_whole = classes.dtype.kind in "iu"  # and then not to be compared as floats
    return np.searchsorted(
        classes, labels.astype(classes.dtype, copy=False) if is_whole else labels
    )


def read_values(y: ArrayLike | None, n_rows: int) -> tuple[Floats, bool]:
    """Targets that are numbers, as a table; and whether `y` had one dimension."""
    targets = read_targets(y, n_rows)
    return read_rows(targets.reshape(n_rows, -1), "y", dtype=DOUBLE).values, targets.ndim == 1


def plain_values(y: Any, n_targets: int) -> list[float] | None:
    """The targets of one row, if `read_values` would find nothing wrong with them."""
    values = y.tolist() if type(y) is np.ndarray and y.dtype.kind in "biuf" else y
    if type(values) is not list or len(values) != 1:
        return None
    if type(values[0]) is list:
        values = values[0]
    for value in values:
        if not (isinstance(value, float | int) and abs(value) < _GREATEST_VALUE):
            return None
    return values if len(values) == n_targets else None


class KnownClasses:
    """Numbers single labels, where they are among the classes and would leave their type alone."""

    def __init__(self, classes: NDArray[Any], unlabeled: object = None) -> None:
        _check_unlabeled(unlabeled)
        self._dtype = classes.dtype
        self._plain_type = None if classes.dtype.hasobject else classes.dtype
        self._numbers = {label: number for number, label in enumerate(classes.tolist())}
        self._numbers.pop(unlabeled, None)

    def number_of(self, y: object, announced: object) -> int | None:
        """None, unless `y` has one known label, and nothing new is announced."""
        if type(y) is np.ndarray and y.dtype is self._plain_type and announced is None:
            return self._numbers.get(y.item()) if y.shape == (1,) else None
        numbers = self._numbers_of(y)
        if len(numbers) != 1:
            return None
        if announced is not None and None in self._numbers_of(announced):
            return None
        return numbers[0]

    def reader_into(self, place: Indices) -> Callable[[object, object], bool]:
        """`number_of`, as a function that puts the number there, and returns whether it did."""

        def read(y: object, announced: object) -> bool:
            if (number := self.number_of(y, announced)) is not None:
                place[0] = number
            return number is not None

        return read

    def _numbers_of(self, given: Any) -> list[int | None]:
        if type(given) is list and all(map(np.isscalar, given)):
            given = np.array(given, object if self._dtype.kind in "OU" else None)
        if type(given) is not np.ndarray or given.ndim != 1:
            return [None]
        labels, kind = given.tolist(), given.dtype.kind
        if kind in "OU":
            return [self._numbers.get(text) if isinstance(text, str) else None for text in labels]
        if kind not in "biuf" or kind != self._dtype.kind or given.itemsize > self._dtype.itemsize:
            return [None]
        return list(map(self._numbers.get, labels))
