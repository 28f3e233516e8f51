"""Lloyd's rule for k-means: each center moves to the mean of the rows it has won."""

from __future__ import annotations

import numpy as np

from instar._input.data import Data
from instar._input.rows import Rows
from instar._training.batch import labels_for, summarize
from instar._training.tally import RECOUNT_JITTER
from instar._types import Floats, Mask


class Lloyd:
    def __init__(self, data: Data, centers: Floats, tol: float) -> None:
        self._data = data
        self._assign(centers, is_first=True)
        if data.n_parts > 1:  # which may be counted afresh in each pass
            tol = max(tol, RECOUNT_JITTER**2)
        self._settled_shift = tol and tol * self.summary.variance()
        self.can_repair = True  # false once all rows lie on centers, yet a cluster is empty

    def advance(self, round_number: int) -> bool:
        before, (weights, means, *_) = self.centers, self.summary
        centers = move_to_means(self._data, before, means, weights[:, None] > 0)
        if np.count_nonzero(weights) < len(weights):
            empty = np.flatnonzero(weights == 0)
            worst = _worst_fitted(self._data, before, centers, len(empty))
            centers[empty[: len(worst)]], self.can_repair = worst, len(worst) == len(empty)
        shift = squared_shift(before, centers)
        if shift > 0:
            self._assign(centers)
        if shift == 0 or shift > self._settled_shift:
            return shift == 0
        return bool(self.summary.weights.all() or not self.can_repair)

    def _assign(self, centers: Floats, is_first: bool = False) -> None:
        self.centers, self.summary = centers, summarize(self._data, centers, is_first)
        self.error = self.summary.error + 2 * self._data.census.idle_weight


def squared_shift(before: Floats, after: Floats) -> float:
    moves = after - before
    shift = float(np.einsum("uf,uf->", moves, moves))
    return shift if 1e-25 < shift < 1e25 else float(np.square(moves, dtype=np.float64).sum())


def move_to_means(data: Data, centers: Floats, means: Floats, moves: Mask) -> Floats:
    """New prototypes: the `means` in the cells or rows that `moves` marks, else the old."""
    if data.gate.metric == "cosine":  # opposite rows cancel, and point nowhere
        moves = moves & means.any(axis=1, keepdims=True)
    if np.count_nonzero(moves) == moves.size:
        return data.as_prototypes(means)
    moved = data.as_prototypes(np.where(moves, means, centers))
    return np.where(moves.any(axis=1, keepdims=True), moved, centers)


def inertia(rows: Rows, centers: Floats) -> float:
    """The weighted sum of squared distances; under cosine, between unit vectors."""
    distances = rows.distances_to(centers, labels_for(rows, centers))
    return rows.total(2 * distances if rows.metric == "cosine" else distances**2, idle_value=2)


def _worst_fitted(data: Data, before: Floats, after: Floats, count: int) -> Floats:
    """Up to `count` rows, each the farthest from its own moved center and from those before it."""
    points, misfits = map(
        np.concatenate, zip(*data.each(_worst_in_part, before, after, count), strict=True)
    )
    if data.n_parts == 1 or not len(points):
        return points
    return _farthest_first(Rows(points, data.gate.metric, 1).prepare(), misfits, count)[0]


def _worst_in_part(rows: Rows, before: Floats, after: Floats, count: int) -> tuple[Floats, Floats]:
    misfits = rows.distances_to(after, labels_for(rows, before))
    return _farthest_first(
        rows, misfits if rows.weights is None else misfits * (rows.weights > 0), count
    )


def _farthest_first(rows: Rows, misfits: Floats, count: int) -> tuple[Floats, Floats]:
    # A unit vector, rounded, is not quite on the row that it came from.
    on_center = (4 * np.finfo(rows.dtype).eps) ** 2 if rows.metric == "cosine" else 0
    chosen, left = np.empty(0, np.intp), misfits
    while len(chosen) < count and left.max() > on_center:
        chosen = np.append(chosen, left.argmax())
        if len(chosen) < count:
            gaps = rows.distances_to(rows.as_prototypes(chosen[-1:]), np.zeros(len(rows), np.intp))
            left = np.minimum(left, gaps)
    return rows.as_prototypes(chosen), misfits[chosen]
