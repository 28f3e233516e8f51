"""Training by epochs, which maps and competitive layers share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from instar._arguments import check_count
from instar._gate import weighted_sum
from instar._rows import Rows
from instar._tally import summarize
from instar._types import Floats, Indices

_STEPS_PER_CALL = 2**15  # for which the schedules' values are held at once


def stream_horizon(horizon: object, n_units: int) -> int:
    """The rows that a stream's schedules span."""
    return 500 * n_units if horizon is None else check_count("horizon", horizon)


def in_parts(order: Indices, first_step: int) -> Iterator[tuple[Indices, Floats]]:
    """Cut a run of online steps into parts, each with its steps' numbers."""
    for start in range(0, len(order), _STEPS_PER_CALL):
        part = order[start : start + _STEPS_PER_CALL]
        yield part, np.arange(first_step + start, first_step + start + len(part), dtype=np.float64)


def epoch_order(rows: Rows, shuffler: np.random.Generator | None) -> Indices:
    return rows.present if shuffler is None else shuffler.permutation(rows.present)


def measure(rows: Rows, centers: Floats) -> tuple[Indices, float]:
    """The winners of training rows, and their quantization error."""
    labels, distances = rows.nearest(centers)
    total = len(rows) if rows.weights is None else float(rows.weights.sum())
    error = weighted_sum(distances, rows.weights) + rows.idle_weight
    return labels, error / (total + rows.idle_weight)


class Epochs:
    """Runs `epoch(self, number)`, which returns new prototypes, and measures after each.

    Given a `tol`, training ends once no weight moves by more than that many standard deviations.
    """

    labels: Indices
    error: float

    def __init__(
        self, rows: Rows, centers: Floats, epoch: Callable[[Epochs, int], Floats], tol: float | None
    ) -> None:
        self.rows, self.centers, self._epoch = rows, centers, epoch
        self._settled_move = None if tol is None else tol * math.sqrt(summarize(rows).variance())

    def advance(self, round_number: int) -> bool:
        before, self.centers = self.centers, self._epoch(self, round_number)
        self.labels, self.error = measure(self.rows, self.centers)
        if self._settled_move is None:
            return False
        return bool(np.abs(self.centers - before).max() <= self._settled_move)
