"""The batch driver's sums: the weight, mean and scatter of the rows that each unit has won."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._input.rows import Rows
from instar._runtime import core
from instar._types import Floats, Indices


class Summary(NamedTuple):
    """For each unit, in float64. A unit without rows has weight 0, and any finite mean."""

    weights: Floats
    means: Floats
    scatters: Floats  # weighted sums of squared distances from the mean
    cell_weights: Floats  # behind each cell of `means`; one column, unless cells are missing
    error: float  # the weighted sum of squared distances from the rows to their centers

    def variance(self) -> float:
        """The variance of all the rows, as a mean over features."""
        # Here and elsewhere einsum stands in for `@`: BLAS would wake threads that fight ours.
        shares = self.weights / self.weights.sum()
        gaps = self.means - np.einsum("u,uf->f", shares, self.means)
        between = np.einsum("u,uf,uf->", shares, gaps, gaps)
        return float((between + self.scatters.sum() / self.weights.sum()) / gaps.shape[1])

    def merge(self, other: Summary) -> Summary:
        cell_weights, means, between = pooled(
            self.cell_weights, self.means, other.cell_weights, other.means
        )
        scatters = self.scatters + other.scatters + between.sum(axis=1)
        return Summary(
            self.weights + other.weights, means, scatters, cell_weights, self.error + other.error
        )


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
        self._anchors = anchors.astype(np.float64, order="C")
        self._sums = np.zeros((len(anchors), rows.tally_width()))
        self._peaks = np.zeros((len(anchors), 2))
        self._labels = np.full(len(rows), -1, np.intp)
        self.n_moved = len(rows)

    def update(self, rows: Rows, labels: Indices, centers: Floats) -> Summary:
        """Only a wholly missing row may be labelled -1."""
        means, totals = np.empty_like(self._anchors), np.empty((3, len(centers)))
        self.n_moved = rows.summarize(
            labels,
            rows.own(centers),
            self._labels,
            self._anchors,
            self._sums,
            self._peaks,
            means,
            totals,
        )
        cell_weights = totals[0, :, None]
        if rows.observed is not None:
            cell_weights = self._sums[:, core.padded_width(rows.n_features) :][:, : rows.n_features]
        return Summary(totals[0], means, totals[1], cell_weights, float(totals[2].sum()))


def tally_once(rows: Rows, anchors: Floats, labels: Indices) -> Summary:
    return Tally(rows, anchors).update(rows, labels, anchors)
