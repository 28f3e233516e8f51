"""The batch driver's sums: the weight, mean and scatter of the rows that each unit has won."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.runtime import core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, kernel_array


class Summary(NamedTuple):
    """For each unit, in float64. A unit without rows has weight 0, and any finite mean."""

    weights: Floats
    means: Floats
    scatters: Floats  # weighted sums of squared deviations from the mean, over the observed cells
    cell_weights: Floats  # behind each cell of `means`; one column, unless cells are missing
    error: float  # the weighted sum of squared distances from the rows to their centers
    distance: float  # the same of the distances themselves, if they were measured

    def scatter_between(self) -> float:
        """What the rows scatter about the mean of all, beyond their scatters about these means."""
        weights = np.broadcast_to(self.cell_weights, self.means.shape)
        totals = weights.sum(axis=0)
        shares = weights / np.where(totals > 0, totals, 1)
        gaps = self.means - np.einsum("uf,uf->f", shares, self.means)
        return float(np.einsum("uf,uf,uf->", weights, gaps, gaps))

    def merge(self, other: Summary) -> Summary:
        cell_weights, means, between = pooled(
            self.cell_weights, self.means, other.cell_weights, other.means
        )
        scatters = self.scatters + other.scatters + between.sum(axis=1)
        error, distance = self.error + other.error, self.distance + other.distance
        return Summary(self.weights + other.weights, means, scatters, cell_weights, error, distance)


def pooled(
    weights: Floats, means: Floats, more_weights: Floats, more_means: Floats
) -> tuple[Floats, Floats, Floats]:
    """The weights and means of two groups together, and the scatter between them."""
    total = weights + more_weights
    share, gap = more_weights / np.where(total > 0, total, 1), more_means - means
    # From the heavier end: the other's mean may be far off, and stand for nothing.
    mean = np.where(share <= 0.5, means + share * gap, more_means - (1 - share) * gap)
    return total, mean, weights * share * gap**2


class SummaryArrays(NamedTuple):
    """What a kernel fills, on the way to a `Summary`."""

    means: Floats
    cell_weights: Floats | None
    totals: Floats  # the weights, the scatters and the errors

    @classmethod
    def empty(cls, rows: Rows, n_units: int) -> SummaryArrays:
        means = np.empty((n_units, rows.n_features))
        cell_weights = None if rows.observed is None else np.empty_like(means)
        return cls(means, cell_weights, np.empty((3, n_units)))

    @classmethod
    def copy_of(cls, rows: Rows, summary: Summary) -> SummaryArrays:
        """For a kernel to go on from. The first unit carries the whole error."""
        cell_weights = None if rows.observed is None else summary.cell_weights.copy()
        totals = np.zeros((3, len(summary.weights)))
        totals[0], totals[1], totals[2, 0] = summary.weights, summary.scatters, summary.error
        return cls(summary.means.copy(), cell_weights, totals)

    def summary(self, rows: Rows, distance: float) -> Summary:
        means, cell_weights, totals = self
        weights = totals[0]
        if cell_weights is None:
            cell_weights = weights[:, None]
        error = float(totals[2].sum())
        distance += rows.zero_row_weight
        return Summary(weights, means, totals[1], cell_weights, error, distance)


def tally_once(rows: Rows, anchors: Floats, labels: Indices) -> Summary:
    """Only a wholly missing row may be labelled -1."""
    arrays = SummaryArrays.empty(rows, len(anchors))
    core.summarize(rows, labels, kernel_array(anchors, rows.dtype), *arrays)
    return arrays.summary(rows, 0.0)


def group_moments(rows: Rows, groups: Indices, n_groups: int) -> Floats:
    """The count, the mean and the scatter of the observed cells, by group and column."""
    moments = np.empty((3, n_groups, rows.n_features))
    core.group_moments(rows, np.ascontiguousarray(groups, np.intp), moments)
    return moments
