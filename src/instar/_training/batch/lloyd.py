"""Lloyd's rule for k-means: each center moves to the mean of the rows it has won."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from instar._base.types import Floats
from instar._data.data import Data, Whole
from instar._data.intake import Part
from instar._ops.rows import total_over
from instar._ops.rules import Misfits, Settling, Update, find_misfits, variance_of
from instar._ops.search import paired_distances, squares_of
from instar._ops.sums import Summary
from instar._training.batch.driver import (
    begin_update,
    keep_batch,
    labels_for,
    summarize,
    take_batch,
)
from instar._training.rounds import Looping

_RIGHT_ANGLE = 2  # the squared chord between unit vectors, which a row of zeros has to any center
# Of the centers' squared size. Rows that lie closer to them show the rounding of their means.
_LEAST_SPREAD = 1e-8
_MOST_POOLED = 64  # parts' worth of rows for empty clusters, before the worst are picked out


class Assignment(NamedTuple):
    """Centers, and what a pass over the rows found for them."""

    centers: Floats
    summary: Summary
    can_repair: bool  # false once all rows lie on centers, yet a cluster is empty

    @property
    def is_whole(self) -> bool:
        """Whether every cluster that can have a row has one."""
        return bool(self.summary.weights.all() or not self.can_repair)


class Lloyd(Looping):
    """`state` may be set back to an earlier one."""

    def __init__(self, data: Data, centers: Floats, tol: float) -> None:
        self._data = data
        self.can_loop = isinstance(data, Whole)
        self._zero_row_error = _RIGHT_ANGLE * data.counts.zero_row_weight
        self.state = Assignment(centers, summarize(data, centers, is_first=True), True)
        is_recounted = data.n_parts > 1
        variance = variance_of(self.state.summary) if tol or is_recounted else 0
        self._settling = Settling(tol, variance, is_recounted)

    @property
    def centers(self) -> Floats:
        return self.state.centers

    @property
    def error(self) -> float:
        return self.error_of(self.state)

    def error_of(self, state: Assignment) -> float:
        return state.summary.error + self._zero_row_error

    def loop(self, rounds: range, more_follow: bool) -> tuple[Floats, bool]:
        centers, summary, can_repair = self.state
        part, centers = self._data.part(0), centers.copy()
        earlier, batch = part.state, take_batch(part, len(centers))
        has_searched = not summary.weights.all()
        if has_searched:  # a repair needs the labels, and `state` may have been set back
            batch.step(part, centers, measures=False)
        summary, errors, has_settled, can_repair = batch.run_lloyd(
            part, centers, summary, self._settling, can_repair, len(rounds)
        )
        if has_searched or len(errors) > 1 or not np.array_equal(centers, self.centers):
            keep_batch(part, centers, batch)
        else:
            part.state = earlier
        self.state = Assignment(centers, summary, can_repair)
        return errors + self._zero_row_error, has_settled

    def advance(self, round_number: int) -> bool:
        update = self.step()
        return update.lloyd_has_settled(self._settling, self.state.summary, self.state.can_repair)

    def step(self, stride: float = 1) -> Update:
        """Move each center `stride` times the way to its mean."""
        before, summary, can_repair = self.state
        update = begin_update(self._data, before)
        update.to_means(summary.means, summary.cell_weights, stride)
        n_empty = len(before) - int(np.count_nonzero(summary.weights))
        if n_empty:
            worst = _worst_fitted(self._data, before, update.after, n_empty)
            can_repair = update.refill(summary.weights, worst.points)
        if update.has_moved:
            self.assign(update.after, can_repair)
        else:
            self.state = Assignment(before, summary, can_repair)
        return update

    def assign(self, centers: Floats, can_repair: bool = True) -> None:
        self.state = Assignment(centers, summarize(self._data, centers, is_first=False), can_repair)


def inertia(part: Part, centers: Floats) -> float:
    """The weighted sum of squared distances; under cosine, between unit vectors."""
    distances = paired_distances(part, centers, labels_for(part, centers))
    return total_over(part, squares_of(distances, part.metric), zero_row_value=_RIGHT_ANGLE)


def inertia_from_sums(data: Data, state: Assignment) -> float | None:
    """Where they hold it to eleven digits, and so save a pass over the rows."""
    if not isinstance(data, Whole) or data.intake.metric != "euclidean":
        return None
    part = data.part(0)
    if part.is_sparse or part.observed is not None:
        return None
    longest = float(np.abs(state.centers).max())
    least = _LEAST_SPREAD * longest * longest * data.n_features * data.counts.weight
    return state.summary.error if state.summary.error > least else None


def _worst_fitted(data: Data, before: Floats, after: Floats, count: int) -> Misfits:
    """Up to `count` rows, by their distances from their own moved centers."""
    metric = data.intake.metric
    pool = partial(_pool, metric, count)
    pooled: Misfits = data.merged(pool, _worst_in_part, before, after, count)
    return pooled if data.n_parts == 1 else pooled.worst(metric, count)


def _worst_in_part(part: Part, before: Floats, after: Floats, count: int) -> Misfits:
    return find_misfits(part, labels_for(part, before), after, count)


def _pool(metric: str, count: int, first: Misfits, second: Misfits) -> Misfits:
    pooled = Misfits(*map(np.concatenate, zip(first, second, strict=True)))
    return pooled if len(pooled.points) < _MOST_POOLED * count else pooled.worst(metric, count)
