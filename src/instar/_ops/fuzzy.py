"""The sums of a batch step of fuzzy c-means."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.runtime import core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, fill_missing_rows, kernel_array
from instar._ops.rules import Settling

MOST_LOST_DIGITS = core.LOST_DIGITS_LIMIT


class FuzzySums(NamedTuple):
    """Weighted sums over the rows, with a column for each unit. See `fuzzy_height_for`."""

    table: Floats
    n_units: int
    n_features: int

    @property
    def weights(self) -> Floats:
        """Of u^m."""
        return self.table[self.n_features, : self.n_units].copy()

    @property
    def cell_weights(self) -> Floats:
        """Of u^m, behind each cell of each unit; one column, unless cells are missing."""
        by_rows = self.table[self.n_features + 2 :, : self.n_units]
        return (by_rows[0] + by_rows[1:]).T if len(by_rows) else self.weights[:, None]

    @property
    def objective(self) -> float:
        return float(self.table[self.n_features + 1, 0])

    def merge(self, other: FuzzySums) -> FuzzySums:
        short, tall = sorted((self.table, other.table), key=len)
        total = tall.copy()
        total[: len(short)] += short
        if len(short) < len(tall):  # whose rows all count among those without gaps
            total[len(short)] += short[self.n_features]
        return self._replace(table=total)


def fuzzy_sums(
    rows: Rows, units: Floats, m: float, pulls: bool, nearest: tuple[Indices, Floats] | None = None
) -> FuzzySums:
    """The sums for each cell count only if it `pulls`. `nearest` takes winners and distances."""
    sums = np.zeros((core.fuzzy_tally_height(rows), core.padded_width(len(units))))
    winners, distances = nearest or (None, None)
    core.fuzzy_tally(rows, kernel_array(units, rows.dtype), m, pulls, sums, winners, distances)
    if winners is not None:
        fill_missing_rows(rows, winners, -1)
    sums[:, len(units) :] = 0  # the padding holds nothing of use
    return FuzzySums(sums, len(units), rows.n_features)


def run_bezdek(
    rows: Rows,
    units: Floats,
    m: float,
    sums: FuzzySums,
    settling: Settling,
    n_rounds: int,
    nearest: tuple[Indices, Floats],
    more_follow: bool,
) -> tuple[Floats, bool]:
    """Update `units` and their `sums` in place. The fit's last pass fills `nearest`.

    Returns the objective after each round, and whether the units have settled.
    """
    objectives = np.empty(n_rounds)
    count, has_settled = core.run_bezdek(
        rows, units, m, sums.table, settling, objectives, more_follow, *nearest
    )
    fill_missing_rows(rows, nearest[0], -1)
    return objectives[:count], has_settled
