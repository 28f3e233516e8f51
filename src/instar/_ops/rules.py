"""The pieces of the batch rules: sums become prototypes. See ccore/kernels/batch/moves.pxi."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.lattice import Grid
from instar._base.runtime import core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, make_rows

Update = core.Update
variance_of = core.variance_of


class Settling(NamedTuple):
    """When training ends. See ccore/kernels/batch/settling.pxi."""

    tol: float | None  # None for never
    variance: float  # of the rows, as a mean over the features
    is_recounted: bool = False  # whether each pass may count the rows afresh
    weight: float = 0  # of the rows, for fuzzy c-means


class Misfits(NamedTuple):
    """Rows as units, each the farthest from its own center and from those before it."""

    points: Floats
    distances: Floats  # from their centers

    @classmethod
    def empty(cls, rows: Rows, count: int) -> Misfits:
        return cls(np.empty((count, rows.n_features), rows.dtype), np.empty(count))

    def first(self, count: int) -> Misfits:
        return Misfits(self.points[:count], self.distances[:count])

    def worst(self, metric: str, count: int) -> Misfits:
        """Of those pooled from several parts."""
        if not len(self.points):
            return self
        pooled = make_rows(self.points, metric, 1)
        picked = Misfits.empty(pooled, count)
        return picked.first(core.pick_misfits(pooled, self.distances, *picked))


def find_misfits(rows: Rows, labels: Indices, units: Floats, count: int) -> Misfits:
    """Up to `count`. A row with gaps takes those cells from its center."""
    found = Misfits.empty(rows, count)
    return found.first(core.find_misfits(rows, labels, units, *found))


def find_keenest(rows: Rows, units: Floats, unit: int) -> tuple[float, Floats]:
    """The greatest ratio of a row's least distance to that from `unit`; and that row, as a unit."""
    point = np.empty(rows.n_features, rows.dtype)
    return core.find_keenest(rows, units, unit, point), point


def smooth(grid: Grid, sigma: float, means: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Gaussian means over a map, and the share of the whole weight that reached each unit.

    Where that is zero, the mean is meaningless.
    """
    means, shares = np.array(means, np.float64, order="C"), np.array(weights, np.float64)
    core.smooth(grid, "gaussian", sigma, means, shares)
    return means, shares
