"""Bezdek's rule for fuzzy c-means, and the choice of its exponent m."""

from __future__ import annotations

import numpy as np

from instar._gate import weighted_mean
from instar._lloyd import move_to_means
from instar._pca import leading_axes
from instar._rows import Rows
from instar._tally import summarize
from instar._types import Floats

# Centers nearer than this share of the rows' distance from them are on their way to one point.
_MERGED_GAP = 0.02


class Bezdek:
    """Each center moves to the mean of all rows, weighted by their memberships to the power m."""

    def __init__(self, rows: Rows, centers: Floats, m: float, settled_shift: float) -> None:
        self.rows, self._m, self._settled_shift = rows, m, settled_shift
        self._assign(centers)

    def advance(self, round_number: int) -> bool:
        before, has_weight = self.centers, self.weights > 0
        means = self._sums / np.where(has_weight, self.weights, 1)[:, None]
        self._assign(move_to_means(self.rows, before, means, has_weight))
        return bool(np.square(self.centers - before, dtype=np.float64).sum() <= self._settled_shift)

    def _assign(self, centers: Floats) -> None:
        self.centers = centers
        self._sums, self.weights, self.error = self.rows.fuzzy_sums(centers, self._m)


def safe_exponent(rows: Rows) -> float:
    """An m halfway from 1 to the one above which all centers merge, and at most 2.

    With L the top eigenvalue of the mean outer product of the centred rows at unit length, the
    merged state is stable above m = 1 / (1 - 2 L).
    """
    (mean,) = summarize(rows).means
    squares = rows.nearest(mean[None])[1] ** 2
    counts = np.where(squares > 1e-250, 1.0 if rows.weights is None else rows.weights, 0)
    if not counts.any():
        return 2.0
    unit_rows = rows.reweighted(counts / np.maximum(squares, 1e-250))
    (top,) = leading_axes(unit_rows, mean, float(counts.sum()), 1)[1]
    return 2.0 if top >= 1 / 3 else float(1 + top / (1 - 2 * top))


def count_distinct(centers: Floats, distances: Floats, weights: Floats | None) -> int:
    """How many centers have not merged with an earlier one, given the rows' distances."""
    if len(centers) == 1:
        return 1
    reach = _MERGED_GAP * weighted_mean(distances, weights) + 1e-12 * np.abs(centers).max()
    units = Rows(np.ascontiguousarray(centers), "euclidean", 1)
    if units.n_nearest(centers, 2)[1][:, 1].min() > reach:
        return len(centers)
    return sum(
        bool(unit == 0 or units.distances(centers[unit, None])[:unit].min() > reach)
        for unit in range(len(centers))
    )
