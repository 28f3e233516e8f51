"""Kohonen's rules for training a map: batch and online."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._epochs import Epochs, epoch_order, in_parts
from instar._lattice import Lattice
from instar._lloyd import move_to_means
from instar._rows import Rows
from instar._smoothing import smooth_means
from instar._tally import Tally
from instar._types import Floats, Indices
from instar.schedules import Schedule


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
    for part, steps in in_parts(order, first_step):
        sigmas, rates = plan.sigma(steps, plan.n_steps), plan.learning_rate(steps, plan.n_steps)
        rows.learn_map(part, moved, rates, plan.lattice.grid, plan.neighborhood, sigmas)
    return moved.astype(centers.dtype, copy=False)


def online_epochs(
    rows: Rows, start: Floats, plan: Plan, tol: float, shuffler: np.random.Generator | None
) -> Epochs:
    """Each row in turn pulls its winner and the winner's neighbours towards itself."""

    def epoch(run: Epochs, number: int) -> Floats:
        order = epoch_order(rows, shuffler)
        return learn_online(rows, order, run.centers, plan, number * len(order))

    may_stop = plan.sigma.is_constant and plan.learning_rate.is_constant
    return Epochs(rows, start, epoch, tol if may_stop else None)


def batch_epochs(rows: Rows, start: Floats, plan: Plan, tol: float) -> Epochs:
    """Each unit moves to the mean of all rows, weighted by its nearness to their winners."""
    tally = Tally(rows, start)

    def epoch(run: Epochs, number: int) -> Floats:
        weights, means, _ = tally.update(run.labels if number else rows.labels(start))
        sigma = float(plan.sigma(number, plan.n_steps))
        means, is_reached = smooth_means(
            plan.lattice, plan.neighborhood, sigma, means, weights, rows.n_threads
        )
        return move_to_means(rows, run.centers, means, is_reached)

    return Epochs(rows, start, epoch, tol if plan.sigma.is_constant else None)
