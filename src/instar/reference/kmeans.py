"""k-means."""

import numpy as np
from numpy.typing import ArrayLike

from instar._base.types import Floats, Indices, Mask
from instar.reference.competition import (
    as_floats,
    as_seen_by,
    cell_means,
    distances,
    filled,
    nearest,
    row_weights,
)


def inertia(X: ArrayLike, centers: ArrayLike, weights: ArrayLike | None = None) -> float:
    """J = sum_i weight_i |x_i - w_c(i)|^2"""
    X = as_floats(X)
    return float(row_weights(X, weights, "euclidean") @ nearest(X, centers)[1][:, 0] ** 2)


def lloyd_step(
    X: ArrayLike, centers: ArrayLike, weights: ArrayLike | None = None, metric: str = "euclidean"
) -> Floats:
    """Assign each row to its winner, then move each center to the mean of its rows."""
    X, centers = as_seen_by(metric, X), as_seen_by(metric, centers)
    weights = row_weights(X, weights, metric)
    labels = nearest(X, centers, metric)[0][:, 0]
    empty = []
    for unit in range(len(centers)):
        shares = weights * (labels == unit)
        if shares.any():
            centers[unit] = as_seen_by(metric, cell_means(X, shares, centers[unit]))
        else:
            empty.append(unit)

    # An empty cluster takes the worst-fitted row, unless that already lies on a center. Any gaps
    # in it are filled from its own center.
    def misfits_to(points: Floats) -> Floats:
        pairs = zip(X, points, strict=True)
        return np.where(weights > 0, [distances(x, [w], metric)[0] for x, w in pairs], 0)

    misfits = misfits_to(centers[labels])
    for unit in empty:
        if misfits.max() > 0:
            worst = misfits.argmax()
            centers[unit] = as_seen_by(metric, filled(X[worst], centers[labels[worst]]))
            misfits = np.minimum(misfits, misfits_to(np.tile(centers[unit], (len(X), 1))))
    return centers


def kmeans(
    X: ArrayLike,
    centers: ArrayLike,
    weights: ArrayLike | None = None,
    metric: str = "euclidean",
    max_iter: int = 300,
) -> Floats:
    """Repeat Lloyd's step until nothing changes."""
    centers = as_floats(centers)
    for _ in range(max_iter):
        before, centers = centers, lloyd_step(X, centers, weights, metric)
        if np.array_equal(before, centers):
            break
    return centers


def hartigan_sweep(
    X: ArrayLike,
    labels: ArrayLike,
    choices: ArrayLike,
    weights: ArrayLike | None = None,
    metric: str = "euclidean",
) -> Indices:
    """Each row in turn joins that of its `choices` which leaves the least inertia.

    The inertia is taken about the means as they would then be. No cluster is emptied.
    """
    X, labels = as_seen_by(metric, X), np.array(labels, np.intp)
    weights = row_weights(X, weights, metric)

    def inertia_of(members: Mask) -> float:
        shares, rows = weights[members], X[members]
        center = as_seen_by(metric, shares @ rows / shares.sum())
        return float(shares @ ((rows - center) ** 2).sum(axis=1))

    def rise(row: int, unit: int) -> float:
        is_row = np.arange(len(X)) == row
        others = (labels == unit) & ~is_row & (weights > 0)
        return inertia_of(others | is_row) - inertia_of(others) if others.any() else 0

    for row in np.flatnonzero(weights).tolist():
        units = [labels[row], *np.asarray(choices)[row]]  # a tie leaves it where it is
        labels[row] = units[np.argmin([rise(row, unit) for unit in units])]
    return labels
