"""The one gate through which rows, weights and given prototypes come in."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from instar._convert import Table, to_table
from instar._rows import Rows
from instar._types import Floats, TableLike

# By item size. Differences of float32, and weighted sums of squares of float64, must not overflow.
_GREATEST_CELL = {4: 1e37, 8: 1e100}
_LEAST_SCALE = 1e-100
_LEAST_WEIGHT = 1e-50


def admit_rows(table: Table, name: str, metric: str, n_threads: int) -> Rows:
    rows = Rows(table.values, metric, n_threads, is_copy=table.is_copy)
    limit = _GREATEST_CELL[table.values.itemsize]
    row = rows.find_bad_row(limit)
    if row is None:
        return rows
    column = int(np.argmin(np.abs(table.values[row]) < limit))
    cell = table.values[row, column]
    place = f"row {row}, column {column}"
    if table.columns is not None:
        place += f" ({table.columns[column]!r})"
    if np.isnan(cell):
        raise ValueError(f"{name} has NaN at {place}. Drop or fill missing values first")
    found = "infinity, or a value too large," if np.isinf(cell) else f"{cell:g}"
    raise ValueError(
        f"{name} has {found} at {place}. In {cell.dtype}, values must be under {limit:g} in size"
    )


def admit_for_training(rows: Rows, sample_weight: ArrayLike | None) -> None:
    """Give the rows their weights, and refuse rows from which nothing can be learned."""
    weights = read_weights(sample_weight, len(rows))
    if rows.factors is not None and not rows.factors.all():  # a row of zeros moves nothing
        rows.idle_weight = weighted_sum(rows.factors == 0, weights)
        weights = (rows.factors > 0) * (1.0 if weights is None else weights)
    rows.set_weights(weights)
    if (
        rows.dtype == np.float64
        and rows.metric != "cosine"
        and np.abs(rows.values[0]).max() < _LEAST_SCALE
        and rows.find_bad_row(_LEAST_SCALE) is None
        and rows.values.any()
    ):
        raise ValueError(
            f"All of X is under {_LEAST_SCALE:g} in size, too small to square. Scale it up"
        )


def read_weights(
    numbers: ArrayLike | None, n_rows: int, name: str = "sample_weight", most: float = 1e50
) -> Floats | None:
    if numbers is None:
        return None
    given = np.asarray(numbers)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {given.dtype}")
    if given.shape not in ((), (n_rows,)):
        raise ValueError(f"{name} must have shape ({n_rows},), one a row, got {given.shape}")
    weights = np.full(n_rows, given, dtype=np.float64)
    valid = (weights >= 0) & (weights <= most)
    if not valid.all():
        row = int(np.argmin(valid))
        raise ValueError(f"{name} has {weights[row]} at row {row}; it must be 0 to {most:g}")
    if 0 < weights.max() < _LEAST_WEIGHT:
        raise ValueError(f"All of {name} is under {_LEAST_WEIGHT:g}. Scale it up")
    return weights


def weighted_sum(values: Any, weights: Floats | None) -> float:
    return float(np.sum(values if weights is None else values * weights))


def weighted_mean(values: Any, weights: Floats | None) -> float:
    total = len(values) if weights is None else float(weights.sum())
    if total == 0:
        raise ValueError("sample_weight is zero for every row")
    return weighted_sum(values, weights) / total


def read_centers(
    centers: TableLike, name: str, metric: str, dtype: np.dtype[Any] | None = None
) -> Floats:
    """A checked copy of given prototypes, at unit length under cosine."""
    rows = admit_rows(to_table(centers, name, dtype), name, metric, 1)
    return rows.as_prototypes(slice(None))


def check_width(name: str, n_features: int, expected: int, reader: str) -> None:
    if n_features != expected:
        raise ValueError(
            f"{name} has {n_features} features, but {reader} is expecting {expected} features "
            "as input."
        )


def check_columns(columns: tuple[object, ...] | None, fitted: tuple[object, ...] | None) -> None:
    """Compare a frame's column labels with those that a model was fitted on."""
    if columns is None or fitted is None:
        return
    names, expected = tuple(map(str, columns)), tuple(map(str, fitted))
    if names == expected:
        return
    # A frame around a bare array has its columns numbered, which says nothing of their meaning.
    numbered = tuple(map(str, range(len(names))))
    if numbered in (names, expected) and not all(name.isdecimal() for name in names + expected):
        return
    faults = {
        "Feature names unseen at fit time": sorted(set(names) - set(expected)),
        "Feature names seen at fit time, yet now missing": sorted(set(expected) - set(names)),
    }
    message = "The feature names should match those that were passed during fit.\n"
    for title, faulty in faults.items():
        if faulty:
            message += f"{title}:\n" + "".join(f"- {name}\n" for name in faulty)
    if not any(faults.values()):
        message += (
            "Feature names must be in the same order as they were in fit.\n"
            f"X has columns {list(names)}, in place of {list(expected)}"
        )
    raise ValueError(message)
