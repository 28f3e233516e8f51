"""The resonance driver's Python side: passes over the rows."""

from __future__ import annotations

from functools import reduce

import numpy as np

from instar._base.types import Floats, Indices
from instar._data.data import Data
from instar._data.intake import Part
from instar._ops.resonance import EVICTING, REFUSED, Network, Outcomes, resonate
from instar._ops.sums import Summary, tally_once

# With fewer rows, running means in every pass cost less than Python's share of one more.
_LEAST_ROWS_TO_SUM_APART = 512


def one_pass(
    before: Network, data: Data, classes: Indices | None
) -> tuple[Network, Indices, Outcomes]:
    """Present each row in turn. Returns the network after that, and what became of the rows."""
    network = before.but()
    labels, outcomes = np.empty(data.n_rows, np.intp), np.zeros(data.n_rows, np.int16)
    for part in data.parts():
        span = slice(part.first_row, part.first_row + len(part))
        part_classes = None if classes is None else classes[span]
        resonate(part, network, part_classes, labels[span], outcomes[span])
    return network.without_room(may_share=True), labels, outcomes


class Passes:
    """Passes over the rows, until one changes no label and founds no category.

    The counts are those of the last pass. One that evicts is the last, for such never settle.
    """

    outcomes: Outcomes

    def __init__(self, network: Network, data: Data, classes: Indices | None, n_most: int) -> None:
        self._keeps_means = network.means is not None
        # Unless evictions make labels stale, the means can wait for the last of several passes.
        sums_apart = n_most > 1 and not network.evicts and data.n_rows >= _LEAST_ROWS_TO_SUM_APART
        self._network = network.but(means=None) if sums_apart else network
        self._data = data
        self._classes = classes
        self.labels: Indices = np.full(data.n_rows, -1, np.intp)
        self.error = 1.0  # the share of the labels that the last pass changed

    def advance(self, round_number: int) -> bool:
        before = self.labels  # a row that founds a category changes its label too
        uncounted = self._network.but(counts=np.zeros(self._network.n_categories), halflife=0.0)
        self._network, self.labels, self.outcomes = one_pass(uncounted, self._data, self._classes)
        self.error = int(np.count_nonzero(self.labels != before)) / len(before)
        return self.error == 0 or (uncounted.evicts and EVICTING in self.outcomes)

    def network(self) -> Network:
        if self._keeps_means and self._network.means is None:
            return self._network.but(means=self._means())
        return self._network

    def _means(self) -> Floats:
        """Refused rows are summed apart, in one more category."""
        n_categories, data = self._network.n_categories, self._data
        labels = np.where(self.outcomes == REFUSED, n_categories, self.labels)

        def summary_of(part: Part) -> Summary:
            own = labels[part.first_row : part.first_row + len(part)]
            members = np.zeros(n_categories + 1, np.intp)  # a row of each, to measure from
            members[own] = np.arange(len(own))
            return tally_once(part, part.read(members), own)

        return reduce(Summary.merge, map(summary_of, data.parts())).means[:n_categories]
