"""Lloyd's rule for k-means: each center moves to the mean of the rows it has won."""

from __future__ import annotations

import numpy as np

from instar._rows import Rows
from instar._tally import Summary, Tally
from instar._types import Floats, Indices, Mask


class Lloyd:
    def __init__(self, rows: Rows, centers: Floats, tol: float) -> None:
        self.rows = rows
        self._tally = Tally(rows, centers)
        self._assign(centers)
        self._settled_shift = tol * self.summary.variance()
        self.can_repair = True

    def advance(self, round_number: int) -> bool:
        before = self.centers
        centers = move_to_means(self.rows, before, self.summary.means, self.summary.weights > 0)
        if not self.summary.weights.all():
            self.can_repair = self._repair(centers, np.flatnonzero(self.summary.weights == 0))
        shift = np.square(centers - before, dtype=np.float64).sum()
        if shift > 0:
            self._assign(centers)
        is_whole = self.summary.weights.all() or not self.can_repair
        return bool(shift == 0 or (shift <= self._settled_shift and is_whole))

    def _assign(self, centers: Floats) -> None:
        self.centers = centers
        self.labels = self.rows.labels(centers)
        self.summary: Summary = self._tally.update(self.labels)
        self.error = self.summary.squared_error(centers) + 2 * self.rows.idle_weight

    def _repair(self, centers: Floats, empty: Indices) -> bool:
        """Give each empty unit the worst-fitted row. False if all rows lie on centers first."""
        rows = self.rows
        misfits = rows.distances_to(centers, self.labels)
        if rows.weights is not None:
            misfits[rows.weights == 0] = 0
        # A unit vector, rounded, is not quite on the row that it came from.
        on_center = (4 * np.finfo(rows.dtype).eps) ** 2 if rows.metric == "cosine" else 0
        to_first = np.zeros(len(rows), np.intp)
        for unit in empty:
            worst = int(misfits.argmax())
            if misfits[worst] <= on_center:
                return False
            centers[unit] = rows.as_prototypes(slice(worst, worst + 1))[0]
            if unit != empty[-1]:
                np.minimum(misfits, rows.distances_to(centers[unit, None], to_first), out=misfits)
        return True


def move_to_means(rows: Rows, centers: Floats, means: Floats, moves: Mask) -> Floats:
    """New prototypes: the `means` where `moves` is true, and the old `centers` elsewhere."""
    if rows.metric == "cosine":  # opposite rows cancel, and point nowhere
        moves = moves & means.any(axis=1)
    moved = rows.fit_prototypes(means)
    return moved if moves.all() else np.where(moves[:, None], moved, centers)
