"""The batch driver's sums: the weight, mean and scatter of the rows that each unit has won."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._rows import Rows
from instar._runtime import core
from instar._types import Floats, Indices, Mask

# A sum that has fallen below this share of its peak has lost too many digits, and is made anew.
_LEAST_SHARE_OF_PEAK = 1e-5


class Summary(NamedTuple):
    """For each unit, in float64. A unit without rows has weight 0, and any finite mean."""

    weights: Floats
    means: Floats
    scatters: Floats  # weighted sums of squared distances from the mean

    def squared_error(self, centers: Floats) -> float:
        """The weighted sum of squared distances from the rows to their units' `centers`."""
        return float(self.scatters.sum() + (self.weights * _squares(self.means - centers)).sum())

    def variance(self) -> float:
        """The variance of all the rows, as a mean over features."""
        total = self.weights.sum()
        mean = np.einsum("u,uf->f", self.weights / total, self.means)
        return float(self.squared_error(mean) / total / len(mean))


class Tally:
    """Keeps the sums from one assignment to the next, at the cost of the rows that moved."""

    def __init__(self, rows: Rows, anchors: Floats) -> None:
        self._rows = rows
        self._anchors = anchors.astype(np.float64)
        self._sums = np.zeros(
            (len(anchors), core.padded_width(rows.n_features) + core.padded_width(1))
        )
        self._peaks = np.zeros((2, len(anchors)))
        self._labels = np.full(len(rows), -1, np.intp)

    def update(self, labels: Indices) -> Summary:
        summary, stale = self._move(labels, self._labels)
        self._labels = labels
        # The first recount sheds the residue of rows that left; the next finds a better anchor.
        for _ in range(3):
            if not stale.any():
                break
            is_sound = stale & (summary.weights > _LEAST_SHARE_OF_PEAK * self._peaks[1])
            self._anchors[is_sound] = summary.means[is_sound]
            self._sums[stale] = self._peaks[:, stale] = 0
            summary, stale = self._move(labels, np.where(stale[labels], -1, labels))
        return summary

    def _move(self, labels: Indices, previous: Indices) -> tuple[Summary, Mask]:
        self._rows.tally(labels, previous, self._anchors, self._sums)
        squares, weights = totals = self._sums[:, -2:].T.copy()
        shifts = self._sums[:, : self._rows.n_features] / np.where(weights > 0, weights, 1)[:, None]
        np.maximum(self._peaks, totals, out=self._peaks)
        scatters = totals[0] = squares - weights * _squares(shifts)
        stale = np.logical_or(*(totals < _LEAST_SHARE_OF_PEAK * self._peaks))
        shifts += self._anchors
        return Summary(weights, shifts, np.maximum(scatters, 0)), stale


def summarize(rows: Rows) -> Summary:
    """The summary of all the rows, as one unit's."""
    tally = Tally(rows, rows.as_prototypes(rows.present[:1]))
    return tally.update(np.zeros(len(rows), np.intp))


def _squares(vectors: Floats) -> Floats:
    # Here and elsewhere einsum stands in for `@`: BLAS would wake threads that fight ours.
    squares: Floats = np.einsum("uf,uf->u", vectors, vectors)
    return squares
