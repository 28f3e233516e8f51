"""Kohonen's online rule for a map."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from instar._base.lattice import Lattice
from instar._base.types import Floats, Indices
from instar._data.data import Data
from instar._ops.online import learn_map
from instar._training.clock import Clock
from instar._training.guidance import Guide, without_targets
from instar._training.map_rule import MapRule
from instar._training.online.driver import OnlineEpochs, Trainer


class Targets(NamedTuple):
    """Values that the units average as they move. Only a `guide` gives them a say in who wins."""

    of_rows: Callable[[Indices], Floats] | Floats  # (len(rows), n_targets)
    averages: Floats  # (n_targets, n_units), updated in place
    guide: Guide | None = None


def map_trainer(
    units: Floats,
    lattice: Lattice,
    rule: MapRule,
    clock: Clock,
    targets: Targets | None = None,
    hits: Floats | None = None,
    halflife: float = 0,
) -> Trainer:
    """Each row in turn pulls its winner and the winner's neighbours towards itself."""
    values, averages = (None, None) if targets is None else targets[:2]
    memory = hits, halflife, None
    neighborhood = lattice.grid, rule.neighborhood, rule.sigma
    arguments = rule.learning_rate, *neighborhood, values, averages, memory
    return Trainer(learn_map, units, np.empty(0) if hits is None else hits, arguments, clock)


def learn_with(targets: Targets, trainer: Trainer, data: Data) -> Trainer:
    """One pass. Returns the trainer that has the new units."""
    guide, n_targets = targets.guide, len(targets.averages)
    if guide is None:
        trainer.learn(data, None, n_targets)
        return trainer
    joined = guide.join_units(data, trainer.units, targets.averages)
    trainer._replace(units=joined).learn(guide.join_rows(data), None, n_targets)
    return trainer._replace(units=without_targets(data, joined))


def online_epochs(
    data: Data,
    start: Floats,
    lattice: Lattice,
    rule: MapRule,
    clock: Clock,
    tol: float,
    shuffler: np.random.Generator | None,
) -> OnlineEpochs:
    def epoch(units: Floats, number: int) -> Floats:
        now = clock.after(number * data.counts.n_present)
        trainer = map_trainer(units.astype(np.float64), lattice, rule, now)
        trainer.learn(data, shuffler)
        return trainer.units.astype(data.intake.dtype, copy=False)

    may_stop = rule.sigma.is_constant and rule.learning_rate.is_constant
    return OnlineEpochs(data, start, epoch, tol if may_stop else None)
