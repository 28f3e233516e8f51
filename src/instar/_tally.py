"""The batch driver's sums: the weight, mean and scatter of the rows that each unit has won."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._rows import Rows
from instar._runtime import core
from instar._types import Floats, Indices, Mask

# A sum that has fallen below this share of its peak has lost too many digits, and is made anew.
LEAST_SHARE_OF_PEAK = 1e-5


class Summary(NamedTuple):
    """For each unit, in float64. A unit without rows has weight 0, and any finite mean."""

    weights: Floats
    means: Floats
    scatters: Floats  # weighted sums of squared distances from the mean
    cell_weights: Floats  # behind each cell of `means`; one column, unless cells are missing

    def squared_error(self, centers: Floats) -> float:
        """The weighted sum of squared distances from the rows to their units' `centers`."""
        return float(self.scatters.sum() + (self.weights * _squares(self.means - centers)).sum())

    def variance(self) -> float:
        """The variance of all the rows, as a mean over features."""
        total = self.weights.sum()
        mean = np.einsum("u,uf->f", self.weights / total, self.means)
        return float(self.squared_error(mean) / total / len(mean))

    def merge(self, other: Summary) -> Summary:
        cell_weights, means, between = pooled(
            self.cell_weights, self.means, other.cell_weights, other.means
        )
        scatters = self.scatters + other.scatters + between.sum(axis=1)
        return Summary(self.weights + other.weights, means, scatters, cell_weights)


def pooled(
    weights: Floats, means: Floats, more_weights: Floats, more_means: Floats
) -> tuple[Floats, Floats, Floats]:
    """The weights and means of two groups together, and the scatter between them."""
    total = weights + more_weights
    share, gap = more_weights / np.where(total > 0, total, 1), more_means - means
    # From the heavier end: the other's mean may be far off, and stand for nothing.
    mean = np.where(share <= 0.5, means + share * gap, more_means - (1 - share) * gap)
    return total, mean, weights * share * gap**2


class Tally:
    """Keeps the sums from one assignment to the next, at the cost of the rows that moved."""

    def __init__(self, rows: Rows, anchors: Floats) -> None:
        self._anchors = anchors.astype(np.float64)
        self._sums = np.zeros((len(anchors), rows.tally_width()))
        self._peaks = np.zeros((2, len(anchors)))
        self._labels = np.full(len(rows), -1, np.intp)

    def update(self, rows: Rows, labels: Indices) -> Summary:
        """A row labelled -1 is not counted, and must never have been."""
        summary, stale = self._move(rows, labels, self._labels)
        self._labels = labels
        # The first recount sheds the residue of rows that left; the next finds a better anchor.
        for _ in range(3 if rows.observed is None else 0):
            if not stale.any():
                break
            is_sound = stale & (summary.weights > LEAST_SHARE_OF_PEAK * self._peaks[1])
            self._anchors[is_sound] = summary.means[is_sound]
            self._sums[stale] = self._peaks[:, stale] = 0
            summary, stale = self._move(rows, labels, np.where(stale[labels], -1, labels))
        return summary

    def _move(self, rows: Rows, labels: Indices, previous: Indices) -> tuple[Summary, Mask]:
        n_features = rows.n_features
        means, shifts = np.empty_like(self._anchors), np.empty(len(self._anchors))
        rows.tally(labels, previous, self._anchors, self._sums, means, shifts)
        squares, weights = totals = self._sums[:, -2:].T.copy()
        cell_weights = weights[:, None]
        if rows.observed is not None:
            cell_weights = self._sums[:, core.padded_width(n_features) :][:, :n_features]
        np.maximum(self._peaks, totals, out=self._peaks)
        scatters = totals[0] = squares - weights * shifts
        stale = np.logical_or(*(totals < LEAST_SHARE_OF_PEAK * self._peaks))
        return Summary(weights, means, np.maximum(scatters, 0), cell_weights), stale


def tally_once(rows: Rows, anchors: Floats, labels: Indices) -> Summary:
    return Tally(rows, anchors).update(rows, labels)


def _squares(vectors: Floats) -> Floats:
    # Here and elsewhere einsum stands in for `@`: BLAS would wake threads that fight ours.
    squares: Floats = np.einsum("uf,uf->u", vectors, vectors)
    return squares
