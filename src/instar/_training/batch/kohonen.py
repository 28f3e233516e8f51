"""Kohonen's batch rule for a map."""

from __future__ import annotations

import numpy as np

from instar._base.lattice import Lattice
from instar._base.types import Floats
from instar._data.data import Data, Whole
from instar._ops.sums import Summary
from instar._training.batch.driver import begin_update, keep_batch, summarize, take_batch
from instar._training.epochs import Epochs
from instar._training.map_rule import MapRule
from instar._training.rounds import Looping


class BatchEpochs(Epochs, Looping):
    """Each unit moves to the mean of all rows, weighted by its nearness to their winners."""

    summary: Summary

    def __init__(
        self, data: Data, start: Floats, lattice: Lattice, rule: MapRule, n_epochs: int, tol: float
    ) -> None:
        super().__init__(data, start, tol if rule.sigma.is_constant else None)
        self._sigma = rule.sigma
        self._n_epochs = n_epochs
        self._map = lattice.grid, rule.neighborhood
        self.can_loop = isinstance(data, Whole)
        self.summary = summarize(data, start, is_first=True)

    def loop(self, rounds: range, more_follow: bool) -> tuple[Floats, bool]:
        part, centers = self._data.part(0), self.centers.copy()
        sigmas = self._sigma(np.arange(rounds.start, rounds.stop), self._n_epochs)
        batch = take_batch(part, len(centers))
        self.summary, distances, has_settled = batch.run_map(
            part, centers, self.summary, *self._map, sigmas, self._settling
        )
        keep_batch(part, centers, batch)
        errors = distances / self._data.counts.weight
        self.centers, self.hits, self.error = centers, self.summary.weights, float(errors[-1])
        return errors, has_settled

    def _epoch(self, number: int) -> Floats:
        sigma = float(self._sigma(number, self._n_epochs))
        update = begin_update(self._data, self.centers)
        update.over_map(self.summary.means, self.summary.cell_weights, *self._map, sigma)
        return update.after

    def _measure(self) -> tuple[Floats, float]:
        # The pass that measures one epoch gathers the sums of the next.
        self.summary = summarize(self._data, self.centers, is_first=False, measures=True)
        return self.summary.weights, self.summary.distance
