"""Learning vector quantization: where its units start, and its passes over the rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from instar._base.types import Floats, Indices
from instar._data.data import Data
from instar._data.moments import observed_moments
from instar._files.fields import Reader, Writer, require
from instar._ops.gas import resized
from instar._ops.lvq import LvqRule, learn_classes
from instar._ops.rows import make_rows, points_of
from instar._training.clock import Clock
from instar._training.online.driver import Trainer
from instar._training.starts import boil_down
from instar.schedules import Schedule

_USUAL_SHARPNESS = 5.0
_PRIOR_VARIANCE = 1.0  # counts as one more margin, so that a few rows cannot make for certainty


class ClassState(NamedTuple):
    """What is learned beside the units. Classes go by their numbers."""

    unit_classes: Indices
    vacancies: Indices  # for each class, the units that its next rows will found
    seen: Floats  # the count of the rows so far, and their weight
    margins: Floats  # fading sums of the margins' powers 0, 1 and 2
    relevances: Floats | None  # with a mean of 1

    @classmethod
    def of(cls, unit_classes: Indices, vacancies: Indices, n_relevances: int) -> ClassState:
        relevances = np.ones(n_relevances) if n_relevances else None
        return cls(unit_classes, vacancies, np.zeros(2), np.zeros(3), relevances)

    @property
    def mean_margin(self) -> float:
        return float(self.margins[1] / (self.margins[0] or 1))

    @property
    def sharpness(self) -> float:
        """The log odds for each unit of margin.

        Were the margins normal, it would be 2 mean / variance. But those of training rows flatter
        the model, so this goes half way, in logarithms, to a usual value.
        """
        weight, total, squares = self.margins
        mean = total / (weight + 1)
        variance = (squares + _PRIOR_VARIANCE) / (weight + 1) - mean**2
        return float(np.sqrt(_USUAL_SHARPNESS * max(-2 * mean / variance, 1)))

    def renumbered(self, numbers: Indices, vacancies: Indices) -> ClassState:
        """Among more classes, of which the new ones have the `vacancies` given."""
        vacancies = vacancies.copy()
        vacancies[numbers] = self.vacancies
        return self._replace(unit_classes=numbers[self.unit_classes], vacancies=vacancies)

    def write(self, file: Writer) -> None:
        file.put_indices("unit_classes", self.unit_classes)
        file.put_indices("vacancies", self.vacancies)
        file.put(seen=self.seen, margins=self.margins, relevances=self.relevances)

    @classmethod
    def read(cls, file: Reader, units: Floats, n_classes: int) -> ClassState:
        has_relevances = file.has("relevances")
        unit_classes = file.indices("unit_classes", (len(units),), n_classes)
        vacancies = file.indices("vacancies", (n_classes,), np.iinfo(np.intp).max)
        require((vacancies | np.bincount(unit_classes, minlength=n_classes)).all(), "vacancies")
        return cls(
            unit_classes,
            vacancies,
            file.floats("seen", (2,), least=0),
            file.floats("margins", (3,)),
            file.floats("relevances", units.shape[1:], least=1e-300) if has_relevances else None,
        )


def class_means(
    data: Data, classes: Indices, quotas: Indices, generator: np.random.Generator
) -> tuple[Floats, Indices]:
    """A rough k-means of each class, to its quota or its distinct rows; and each mean's class.

    The rows of one part are boiled down together with the means of the parts before it.
    """
    found: dict[int, tuple[Floats, Floats]] = {}
    for part in data.mixed_parts(generator):
        present = part.present
        numbers = classes[part.row_numbers(present)]
        order = np.argsort(numbers, kind="stable")
        kinds, starts = np.unique(numbers[order], return_index=True)
        for number, rows in zip(kinds.tolist(), np.split(present[order], starts[1:]), strict=False):
            points = _filled(points_of(part, rows), data)
            weights = np.ones(len(rows)) if part.weights is None else part.weights[rows]
            if number in found:
                points = np.vstack([found[number][0], points])
                weights = np.append(found[number][1], weights)
            pool = make_rows(points, part.metric, part.n_threads, weights)
            found[number] = boil_down(pool, min(quotas[number], len(pool)), generator)
    kinds = np.array(sorted(found), np.intp)
    means = [found[number][0] for number in kinds]
    return np.vstack(means), np.repeat(kinds, list(map(len, means)))


def first_unit(data: Data, classes: Indices) -> tuple[Floats, Indices]:
    """The first row that teaches, and its class, each in an array."""
    part = next(part for part in data.parts() if part.n_present)
    first = part.present[:1]
    return _filled(points_of(part, first), data), classes[part.row_numbers(first)]


def _filled(points: Floats, data: Data) -> Floats:
    """Missing cells take the mean of these points, or failing that of all rows."""
    is_missing = np.isnan(points)
    if is_missing.any():
        counts = len(points) - is_missing.sum(axis=0)
        means = np.nansum(points, axis=0, dtype=np.float64) / np.maximum(counts, 1)
        if not counts.all():
            means = np.where(counts > 0, means, observed_moments(data).means)
        np.copyto(points, means, where=is_missing, casting="same_kind")
    return points


def lvq_trainer(
    learned: tuple[Floats, Floats, ClassState],
    n_spare: int,
    classes: Callable[[Indices], Indices] | Indices,
    rule: LvqRule,
    rate: Schedule,
    clock: Clock,
) -> tuple[Trainer, ClassState]:
    """`learned` has the units in float64, their wins and the state. The results have more room."""
    units, wins, state = learned
    n_units, room = np.array([len(units)], np.intp), len(units) + n_spare
    state = ClassState(
        resized(state.unit_classes, room),
        state.vacancies.copy(),
        state.seen.copy(),
        state.margins.copy(),
        None if state.relevances is None else state.relevances.copy(),
    )
    wins = resized(wins, room)
    arguments = rate, classes, rule, wins, state, n_units
    return Trainer(learn_classes, resized(units, room), wins, arguments, clock, n_units), state
