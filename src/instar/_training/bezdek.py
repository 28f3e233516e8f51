"""Bezdek's rule for fuzzy c-means, and the choice of its exponent m."""

from __future__ import annotations

from operator import itemgetter

import numpy as np

from instar._input.data import Data
from instar._input.rows import Rows
from instar._training.batch import Memo
from instar._training.lloyd import move_to_means, squared_shift
from instar._training.moments import moments_of
from instar._training.pca import leading_axes, scatter_times
from instar._types import Floats

# Centers nearer than this share of the rows' distance from them are on their way to one point.
_MERGED_GAP = 0.02


class Bezdek:
    """Each center moves to the mean of all rows, weighted by their memberships to the power m."""

    def __init__(
        self, data: Data, centers: Floats, m: float, settled_shift: float, max_iter: object
    ) -> None:
        self._data, self._m, self._settled_shift = data, m, settled_shift
        self._max_iter = max_iter
        self._assign(centers, is_last=False)

    def advance(self, round_number: int) -> bool:
        before, has_weight = self.centers, self.weights[:, None] > 0
        means = self._sums / np.where(has_weight, self.weights[:, None], 1)
        centers = move_to_means(self._data, before, means, has_weight)
        for unit in np.flatnonzero(self.weights == 0):
            # Its memberships were too faint to count. So faint, the greatest outweighs the rest.
            ratio, row = max(self._data.each(_keenest_row, before, unit), key=itemgetter(0))
            centers[unit] = row if ratio > 0 else centers[unit]
        has_settled = squared_shift(before, centers) <= self._settled_shift
        self._assign(centers, is_last=has_settled or round_number + 1 == self._max_iter)
        return has_settled

    def _assign(self, centers: Floats, is_last: bool) -> None:
        if is_last:
            sums, distances = zip(*self._data.each(_last_pass, centers, self._m), strict=True)
            total, self.quantization_error = (
                np.sum(sums, 0),
                sum(distances) / self._data.census.weight,
            )
        else:
            total = self._data.total(Rows.fuzzy_sums, centers, self._m, True)
        self.centers, self._sums, self.weights = centers, total[:-2].T, total[-2].copy()
        self.error = float(total[-1, 0])


def _keenest_row(rows: Rows, centers: Floats, unit: int) -> tuple[float, Floats]:
    """The row with the greatest ratio of its least distance to that from `unit`; and the ratio."""
    gaps = rows.distances_to(centers[unit, None], np.zeros(len(rows), np.intp))
    ratios = rows.nearest(centers)[1] / np.where(gaps > 0, gaps, 1)
    if rows.weights is not None:
        ratios *= rows.weights > 0
    return float(ratios.max()), rows.values[ratios.argmax()]


def _last_pass(rows: Rows, centers: Floats, m: float) -> tuple[Floats, float]:
    """No sums of the features are wanted, but the winners are."""
    labels, distances = nearest = np.empty(len(rows), np.intp), np.empty(len(rows))
    sums = rows.fuzzy_sums(centers, m, False, nearest)
    rows.memo = Memo(centers, labels)
    return sums[-2:], rows.total(distances, idle_value=0)


def safe_exponent(data: Data, tol: float = 1e-6) -> float:
    """An m halfway from 1 to the one above which all centers merge, and at most 2.

    With L the top eigenvalue of the mean outer product of the centred rows at unit length, the
    merged state is stable above m = 1 / (1 - 2 L). A loose `tol` errs on the safe side.
    """
    mean = moments_of(data).means
    (top,) = leading_axes(data, _unit_scatter_times, mean, data.census.weight, 1, tol)[1]
    return float(1 + top / (1 - 2 * top)) if 0 < top < 1 / 3 else 2.0


def _unit_scatter_times(rows: Rows, mean: Floats, vectors: Floats) -> Floats:
    squares = rows.distances_to(mean[None], np.zeros(len(rows), np.intp)) ** 2
    weights = np.where(squares > 1e-250, 1.0 if rows.weights is None else rows.weights, 0)
    unit_rows = Rows(rows.values, rows.metric, rows.n_threads)
    return scatter_times(unit_rows.prepare(weights / np.maximum(squares, 1e-250)), mean, vectors)


def count_distinct(centers: Floats, quantization_error: float) -> int:
    """How many centers have not merged with an earlier one."""
    if len(centers) == 1:
        return 1
    reach = _MERGED_GAP * quantization_error + 1e-12 * np.abs(centers).max()
    units = Rows(np.ascontiguousarray(centers), "euclidean", 1)
    if units.n_nearest(centers, 2)[1][:, 1].min() > reach:
        return len(centers)
    return sum(
        bool(unit == 0 or units.distances(centers[unit, None])[:unit].min() > reach)
        for unit in range(len(centers))
    )
