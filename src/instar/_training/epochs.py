"""Training by epochs, which maps and competitive layers share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from instar._input.arguments import check_count
from instar._input.data import Data
from instar._input.gate import AdmittedRows
from instar._training.batch import measure
from instar._training.moments import moments_of
from instar._training.tally import RECOUNT_JITTER
from instar._types import Floats, Indices

_CELLS_PER_CALL = 2**21  # so that what a rule holds for each step stays small


def stream_horizon(horizon: object, n_units: int) -> int:
    """The rows that a stream's schedules span."""
    return 500 * n_units if horizon is None else check_count("horizon", horizon)


def lessons(
    data: Data, step: int = 0, shuffler: np.random.Generator | None = None
) -> Iterator[tuple[AdmittedRows, Indices, Floats]]:
    """One pass of online steps, in runs: the rows, which of them, and the steps' numbers."""
    for rows in data.parts(shuffler if data.n_parts > 1 else None):
        order = rows.present if shuffler is None else shuffler.permutation(rows.present)
        n_steps = max(_CELLS_PER_CALL // (rows.n_features + 32), 1024)
        for start in range(0, len(order), n_steps):
            run = order[start : start + n_steps]
            yield rows, run, np.arange(step, step + len(run), dtype=np.float64)
            step += len(run)


class Epochs:
    """Runs a subclass's epochs, and measures after each.

    Given a `tol`, training ends once no weight moves by more than that many standard deviations.
    """

    hits: Floats
    error: float

    def __init__(self, data: Data, centers: Floats, tol: float | None) -> None:
        self._data, self.centers = data, centers
        self._settled_move = None
        if tol is not None:
            self._settled_move = max(tol, RECOUNT_JITTER) * math.sqrt(moments_of(data).variance)

    def _epoch(self, number: int) -> Floats:
        """The prototypes after one more epoch."""
        raise NotImplementedError

    def advance(self, round_number: int) -> bool:
        before, self.centers = self.centers, self._epoch(round_number)
        self.hits, distance = self._measure(round_number)
        self.error = distance / self._data.census.weight
        if self._settled_move is None:
            return False
        return bool(np.abs(self.centers - before).max() <= self._settled_move)

    def _measure(self, round_number: int) -> tuple[Floats, float]:
        return measure(self._data, self.centers)


class OnlineEpochs(Epochs):
    def __init__(
        self, data: Data, centers: Floats, epoch: Callable[[Floats, int], Floats], tol: float | None
    ) -> None:
        super().__init__(data, centers, tol)
        self._learn = epoch

    def _epoch(self, number: int) -> Floats:
        return self._learn(self.centers, number)
