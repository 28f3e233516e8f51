"""Kohonen's rules for training a map: batch and online."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from instar._gate import weighted_sum
from instar._lattice import Lattice
from instar._lloyd import move_to_means
from instar._rows import Rows
from instar._smoothing import smooth_means
from instar._tally import Tally, summarize
from instar._types import Floats, Indices
from instar.schedules import Schedule

_STEPS_PER_CALL = 2**15  # for which the schedules' values are held at once


class Plan(NamedTuple):
    """The checked settings of a map's training."""

    lattice: Lattice
    neighborhood: str
    sigma: Schedule
    learning_rate: Schedule
    n_steps: int  # that the schedules span


def learn_online(
    rows: Rows, order: Indices, centers: Floats, plan: Plan, first_step: int
) -> Floats:
    """Take one step for each row in `order`, and return the new prototypes."""
    moved = centers.astype(np.float64)
    for start in range(0, len(order), _STEPS_PER_CALL):
        part = order[start : start + _STEPS_PER_CALL]
        steps = np.arange(first_step + start, first_step + start + len(part), dtype=np.float64)
        sigmas, rates = plan.sigma(steps, plan.n_steps), plan.learning_rate(steps, plan.n_steps)
        rows.learn_map(part, moved, plan.lattice.grid, plan.neighborhood, sigmas, rates)
    return moved.astype(centers.dtype, copy=False)


def measure(rows: Rows, centers: Floats) -> tuple[Indices, float]:
    """The winners of training rows, and their quantization error."""
    labels, distances = rows.nearest(centers)
    total = len(rows) if rows.weights is None else float(rows.weights.sum())
    error = weighted_sum(distances, rows.weights) + rows.idle_weight
    return labels, error / (total + rows.idle_weight)


class MapTraining:
    """Epochs of either rule. With constant schedules they end once the map is still."""

    labels: Indices
    error: float

    def __init__(self, rows: Rows, centers: Floats, plan: Plan, tol: float, may_stop: bool) -> None:
        self.rows, self.centers, self.plan = rows, centers, plan
        self._settled_move = tol * math.sqrt(summarize(rows).variance()) if may_stop else None

    def advance(self, round_number: int) -> bool:
        before, self.centers = self.centers, self._epoch(round_number)
        self.labels, self.error = measure(self.rows, self.centers)
        if self._settled_move is None:
            return False
        return bool(np.abs(self.centers - before).max() <= self._settled_move)

    def _epoch(self, epoch: int) -> Floats:
        raise NotImplementedError


class BatchMap(MapTraining):
    """Each unit moves to the mean of all rows, weighted by its nearness to their winners."""

    def __init__(self, rows: Rows, centers: Floats, plan: Plan, tol: float) -> None:
        super().__init__(rows, centers, plan, tol, may_stop=plan.sigma.is_constant)
        self._tally = Tally(rows, centers)
        self.labels = rows.labels(centers)

    def _epoch(self, epoch: int) -> Floats:
        plan, summary = self.plan, self._tally.update(self.labels)
        sigma = float(plan.sigma(epoch, plan.n_steps))
        means, is_reached = smooth_means(
            plan.lattice,
            plan.neighborhood,
            sigma,
            summary.means,
            summary.weights,
            self.rows.n_threads,
        )
        return move_to_means(self.rows, self.centers, means, is_reached)


class OnlineMap(MapTraining):
    """Each row in turn pulls its winner and the winner's neighbours towards itself."""

    def __init__(
        self,
        rows: Rows,
        centers: Floats,
        plan: Plan,
        tol: float,
        shuffler: np.random.Generator | None,
    ) -> None:
        may_stop = plan.sigma.is_constant and plan.learning_rate.is_constant
        super().__init__(rows, centers, plan, tol, may_stop)
        self._shuffler = shuffler

    def _epoch(self, epoch: int) -> Floats:
        order = self.rows.present
        if self._shuffler is not None:
            order = self._shuffler.permutation(order)
        return learn_online(self.rows, order, self.centers, self.plan, epoch * len(order))
