"""What a part of the data keeps from one pass of a batch fit to the next."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.lattice import Grid
from instar._base.runtime import core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, kernel_array
from instar._ops.rules import Settling
from instar._ops.sums import Summary, SummaryArrays


class Batch:
    """Steps over the same rows, for as many units. See ccore/kernels/batch/handle.pxi."""

    def __init__(self, rows: Rows, n_units: int, may_copy: bool) -> None:
        labels = np.empty(len(rows), np.intp)
        self.handle = core.Batch(rows, n_units, labels, "if it pays" if may_copy else "never")

    def step(self, rows: Rows, units: Floats, measures: bool) -> tuple[Indices, Summary]:
        """The winners, which the next step overwrites, and the summary of each unit's rows."""
        arrays = SummaryArrays.empty(rows, len(units))
        distance = self.handle.step(kernel_array(units, rows.dtype), measures, *arrays)
        return self.handle.labels, arrays.summary(rows, distance)

    def run_lloyd(
        self,
        rows: Rows,
        units: Floats,
        summary: Summary,
        settling: Settling,
        can_repair: bool,
        n_rounds: int,
    ) -> tuple[Summary, Floats, bool, bool]:
        """Move `units` in place. If one is empty, the last step must have been for them.

        Returns their summary, each round's inertia, whether they settled, and `can_repair`.
        """
        arrays, errors = SummaryArrays.copy_of(rows, summary), np.empty(n_rounds)
        count, has_settled, can_repair = self.handle.run_lloyd(
            units, *arrays, settling, can_repair, errors
        )
        return arrays.summary(rows, 0.0), errors[:count], has_settled, can_repair

    def run_map(
        self,
        rows: Rows,
        units: Floats,
        summary: Summary,
        grid: Grid,
        neighborhood: str,
        sigmas: Floats,
        settling: Settling,
    ) -> tuple[Summary, Floats, bool]:
        """Move `units` in place, for an epoch at each sigma.

        Returns their summary, the rows' total distance after each epoch, and whether they settled.
        """
        arrays, distances = SummaryArrays.copy_of(rows, summary), np.empty(len(sigmas))
        count, has_settled = self.handle.run_map(
            units, *arrays, grid, neighborhood, sigmas, settling, distances
        )
        summary = arrays.summary(rows, float(distances[count - 1]))
        return summary, distances[:count] + rows.zero_row_weight, has_settled


class BatchState(NamedTuple):
    units: bytes  # of the last search; a copy, so that an edit in place cannot pass unseen
    labels: Indices
    batch: Batch | None = None  # during a fit
