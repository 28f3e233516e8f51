"""Bezdek's rule for fuzzy c-means, and the choice of its exponent m."""

from __future__ import annotations

from functools import partial
from operator import itemgetter

import numpy as np

from instar._base.types import Floats
from instar._data.data import Data, Whole
from instar._data.intake import Part
from instar._data.moments import moments_of, observed_moments
from instar._ops.fuzzy import FuzzySums, fuzzy_sums, run_bezdek
from instar._ops.rows import Rows, fill_missing_rows, make_rows, reweighed, total_over
from instar._ops.rules import Settling, find_keenest
from instar._ops.search import all_distances, distances_to_point, find_n_nearest
from instar._ops.spread import scatter_times
from instar._training.batch.driver import begin_update, remember
from instar._training.pca import leading_axes
from instar._training.rounds import Looping

# Centers nearer than this share of the rows' distance from them are on their way to one point.
_MERGED_GAP = 0.02
_LEAST_SQUARE = 1e-250  # a row that is nearer the mean has no direction from it

LastPass = tuple[FuzzySums, float]  # with the rows' total distance to their winners


class Bezdek(Looping):
    """Each center moves to the mean of all rows, weighted by their memberships to the power m."""

    centers: Floats
    sums: FuzzySums

    def __init__(
        self, data: Data, centers: Floats, m: float, tol: float, variance: float, max_iter: int
    ) -> None:
        self._data = data
        self._m = m
        self._settling = Settling(tol, variance, weight=data.counts.weight)
        self.can_loop = isinstance(data, Whole)
        self._max_iter = max_iter
        self._assign(centers, is_last=False)

    def loop(self, rounds: range, more_follow: bool) -> tuple[Floats, bool]:
        part, centers = self._data.part(0), self.centers.copy()
        labels, distances = nearest = np.empty(len(part), np.intp), np.empty(len(part))
        objectives, has_settled = run_bezdek(
            part, centers, self._m, self.sums, self._settling, len(rounds), nearest, more_follow
        )
        self.centers, self.error = centers, self.sums.objective
        if has_settled or not more_follow:
            remember(part, centers, labels)
            distance = total_over(part, distances, zero_row_value=0)
            self.quantization_error = distance / self._data.counts.weight
        return objectives, has_settled

    def advance(self, round_number: int) -> bool:
        update, weights = begin_update(self._data, self.centers), self.sums.weights
        update.fuzzily(self.sums.table)
        if not weights.all():  # some memberships were too faint to count
            keenest = partial(max, key=itemgetter(0))
            points = [
                self._data.merged(keenest, find_keenest, update.before, unit)[1]
                for unit in np.flatnonzero(weights == 0)
            ]
            update.refill(weights, np.array(points))
        has_settled = update.fuzzy_has_settled(self._settling, self.error)
        self._assign(update.after, is_last=has_settled or round_number + 1 == self._max_iter)
        return has_settled

    def _assign(self, centers: Floats, is_last: bool) -> None:
        self.centers = centers
        if is_last:
            has_gaps = self._data.counts.n_gapped_parts > 0
            self.sums, distance = self._data.merged(
                _add_last_passes, _last_pass, centers, self._m, has_gaps
            )
            self.quantization_error = distance / self._data.counts.weight
        else:
            self.sums = self._data.merged(FuzzySums.merge, fuzzy_sums, centers, self._m, True)
        self.error = self.sums.objective


def _last_pass(part: Part, centers: Floats, m: float, has_gaps: bool) -> LastPass:
    """It finds the winners too. Sums for each cell are wanted only by a stream that goes on."""
    labels, distances = np.empty(len(part), np.intp), np.empty(len(part))
    sums = fuzzy_sums(part, centers, m, has_gaps, (labels, distances))
    remember(part, centers, labels)
    return sums, total_over(part, distances, zero_row_value=0)


def _add_last_passes(first: LastPass, second: LastPass) -> LastPass:
    return first[0].merge(second[0]), first[1] + second[1]


def safe_exponent(data: Data, tol: float = 1e-6) -> float:
    """An m halfway from 1 to the one above which all centers merge, and at most 2.

    With L the top eigenvalue of the mean outer product of the centred rows at unit length, the
    merged state is stable above m = 1 / (1 - 2 L). A loose `tol` errs on the safe side.
    With gaps, lengths are those of the observed cells, and each feature has its own total weight.
    """
    moments, boosts = moments_of(data), np.ones(data.n_features)
    if data.counts.n_gapped_parts:
        boosts = np.sqrt(data.counts.weight / observed_moments(data).weights)
    times = partial(_unit_scatter_times, boosts)
    (top,) = leading_axes(data, times, moments.means, data.counts.weight, 1, tol)[1]
    return float(1 + top / (1 - 2 * top)) if 0 < top < 1 / 3 else 2.0


def _unit_scatter_times(boosts: Floats, rows: Rows, mean: Floats, vectors: Floats) -> Floats:
    squares = distances_to_point(rows, mean) ** 2
    if rows.observed is not None:
        squares = fill_missing_rows(rows, squares, 0) * (rows.observed / rows.n_features)
    weights = np.where(squares > _LEAST_SQUARE, 1.0 if rows.weights is None else rows.weights, 0)
    weights /= np.maximum(squares, _LEAST_SQUARE)
    return boosts * scatter_times(reweighed(rows, weights), mean, boosts * vectors)


def count_distinct(centers: Floats, quantization_error: float) -> int:
    """How many centers have not merged with an earlier one."""
    if len(centers) == 1:
        return 1
    reach = _MERGED_GAP * quantization_error + 1e-12 * np.abs(centers).max()
    units = make_rows(centers, "euclidean", 1)
    if find_n_nearest(units, centers, 2)[1][:, 1].min() > reach:
        return len(centers)
    return 1 + sum(
        bool(all_distances(units, centers[unit, None])[:unit].min() > reach)
        for unit in range(1, len(centers))
    )
