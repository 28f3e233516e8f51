"""The online driver's Python side: which rows come when."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from instar._base.types import Floats, Indices
from instar._data.data import Data
from instar._data.features import Features
from instar._data.intake import Part
from instar._data.sources import DOUBLE
from instar._ops.feeding import Feeder
from instar._ops.online import shuffled
from instar._ops.rows import Rows, rows_with_gaps
from instar._training.batch.driver import measure
from instar._training.clock import Clock
from instar._training.epochs import Epochs
from instar.schedules import Schedule

# So that what a rule holds for each step stays small, and Python's share of a run does too.
_CELLS_PER_RUN = 2**21
_LEAST_STEPS_PER_RUN = 1024
_ONLY_ROW = np.zeros(1, np.intp)


def runs_of_steps(
    data: Data, first_step: int = 0, shuffler: np.random.Generator | None = None, n_targets: int = 0
) -> Iterator[tuple[Part, Indices, Floats]]:
    """One pass of online steps, in runs: a part, which of its rows, and the steps' numbers."""
    n_steps = max(_CELLS_PER_RUN // (data.n_features + 32), _LEAST_STEPS_PER_RUN)
    if n_targets:
        n_steps = min(n_steps, _CELLS_PER_RUN // n_targets + 1)
    step = first_step
    for part in data.parts() if shuffler is None else data.mixed_parts(shuffler):
        order = part.present if shuffler is None else shuffled(part.present, shuffler)
        for start in range(0, len(order), n_steps):
            run = order[start : start + n_steps]
            yield part, run, np.arange(step, step + len(run), dtype=np.float64)
            step += len(run)


class Trainer(NamedTuple):
    """A compiled rule, and the arrays that it updates in place.

    The rule takes rows, their order, the units and then the `arguments`. Among those, a schedule
    stands for its values at the steps, and a function for what it returns for the rows' numbers.
    """

    rule: Callable[..., object]
    units: Floats  # in float64
    wins: Floats
    arguments: tuple[Any, ...]
    clock: Clock = Clock(0, 0)
    n_units: Indices | None = None  # where units are added: how many there are, in an array of one
    needs_doubles: bool = False  # whether the rule must compute in float64, for any rows

    def learn(
        self, data: Data, shuffler: np.random.Generator | None = None, n_targets: int = 0
    ) -> None:
        """One pass over the rows."""
        for part, order, steps in runs_of_steps(data, self.clock.step, shuffler, n_targets):
            arguments = list(self.arguments)
            for at, argument in enumerate(arguments):
                if isinstance(argument, Schedule):
                    arguments[at] = argument(steps, self.clock.n_steps)
                elif callable(argument):
                    arguments[at] = argument(part.row_numbers(order))
            if self.needs_doubles and part.dtype != DOUBLE:
                wide = _widened(part, order)
                self.rule(wide, wide.present, self.units, *arguments)
            else:
                self.rule(part, order, self.units, *arguments)

    def feeder(self, features: Features, room: int) -> Feeder:
        """For single rows. In place of a function, the caller has put an array that it fills."""
        arguments, schedules = list(self.arguments), []
        for at, argument in enumerate(arguments):
            if isinstance(argument, Schedule):
                arguments[at] = np.empty(1)
                schedules.append((argument.formula, arguments[at]))
        given = (_ONLY_ROW, self.units, *arguments)
        feeder = Feeder(features, room, self.rule, given, needs_doubles=self.needs_doubles)
        for formula, value in schedules:
            feeder.follow(formula, self.clock.step, self.clock.n_steps, value)
        return feeder

    def learned(self) -> tuple[Floats, Floats]:
        """The units and their wins, without the spare room. They are not copies."""
        if self.n_units is None or (count := self.n_units.item()) == len(self.units):
            return self.units, self.wins
        return self.units[:count], self.wins[:count]


def _widened(part: Part, order: Indices) -> Rows:
    weights = None if part.weights is None else part.weights[order]
    observed = None if part.observed is None else part.observed[order]
    return rows_with_gaps(part.read(order).astype(DOUBLE), observed, part.metric, 1, weights)


class OnlineEpochs(Epochs):
    """`epoch` takes the prototypes and the epoch's number, and returns new prototypes."""

    def __init__(
        self, data: Data, centers: Floats, epoch: Callable[[Floats, int], Floats], tol: float | None
    ) -> None:
        super().__init__(data, centers, tol)
        self._learn = epoch

    def _epoch(self, number: int) -> Floats:
        return self._learn(self.centers, number)

    def _measure(self) -> tuple[Floats, float]:
        return measure(self._data, self.centers)
