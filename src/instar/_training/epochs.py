"""Training by epochs, which maps and competitive layers share."""

from __future__ import annotations

import numpy as np

from instar._base.types import Floats
from instar._data.data import Data
from instar._data.moments import moments_of
from instar._ops.rules import Settling, Update
from instar._ops.sums import Summary


class Epochs:
    """Runs a subclass's epochs, and measures after each.

    Given a `tol`, training ends once no weight moves by more than that many standard deviations.
    """

    hits: Floats
    error: float
    summary: Summary | None = None  # of the rows that each unit wins, where the rule needs it

    def __init__(self, data: Data, centers: Floats, tol: float | None) -> None:
        self._data = data
        self.centers = centers
        self._settling = Settling(tol, 0.0 if tol is None else moments_of(data).variance)

    def _epoch(self, number: int) -> Floats:
        """The prototypes after one more epoch."""
        raise NotImplementedError

    def _measure(self) -> tuple[Floats, float]:
        """The weight that each unit wins, and the rows' total distance to their winners."""
        raise NotImplementedError

    def advance(self, round_number: int) -> bool:
        before = self.centers
        self.centers = self._epoch(round_number)
        self.hits, distance = self._measure()
        self.error = distance / self._data.counts.weight
        if self._settling.tol is None:
            return False
        widest = float(np.abs(self.centers - before).max())
        update = Update(self.centers, self.centers, self._data.intake.metric, 1, widest)
        return update.epoch_has_settled(self._settling, np.asarray(self.hits, float), self.error)
