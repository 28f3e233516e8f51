"""How closely prototypes fit their rows, which sets the width of the blend that fills gaps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, all_points, rows_with_gaps, table_of_points
from instar._ops.search import find_winners, paired_distances
from instar._training.links import Links

N_RESIDUAL_SUMS = 5
_N_SAMPLED_ROWS = 128  # of each part: a width need only be right to a tenth or so


class Residual(NamedTuple):
    """How closely the prototypes fit the rows that they learned from."""

    mean_square: float  # of a cell's difference from its winner's, in the units' terms
    n_rows: float
    length: float = 1.0  # under cosine, of a usual row

    @classmethod
    def of_links(cls, links: Links, units: Floats) -> Residual:
        offsets = np.subtract(links.means, units, dtype=np.float64)
        total = links.scatters.sum() + np.einsum("u,uf,uf->", links.weights, offsets, offsets)
        return cls(float(total / links.weights.sum() / units.shape[1]), links.n_rows, links.length)

    @classmethod
    def of_sums(cls, sums: Floats, counts: Floats) -> Residual:
        """`sums` are the total of `residual_sums`, and `counts` the weight behind each unit."""
        squares, n_cells, weight, inverse_lengths, n_rows = sums.tolist()
        n_learned = float(counts.sum()) * n_rows / weight
        return cls(squares / n_cells, n_learned, n_rows / inverse_lengths)


def residual_sums(rows: Rows, units: Floats) -> Floats:
    """For a model without links, from evenly spaced rows."""
    if not rows.n_present:
        return np.zeros(N_RESIDUAL_SUMS)
    which: slice | Indices = slice(None, None, rows.n_present // _N_SAMPLED_ROWS + 1)
    if rows.weights is not None:
        which = rows.present[which]
    observed = None if rows.observed is None else rows.observed[which].copy()
    cells = rows.stored.take(which) if rows.is_sparse else rows.read(which)
    sample = rows_with_gaps(cells, observed, rows.metric, 1, None)
    n_rows = len(sample)
    return np.array(
        [
            *_squares_from_winners(sample, units),
            n_rows if rows.weights is None else rows.weights[which].sum(),
            n_rows if sample.factors is None else sample.factors.sum(),
            n_rows,
        ]
    )


def _squares_from_winners(rows: Rows, units: Floats) -> tuple[float, int]:
    """Their sum over the observed cells, and the count of those."""
    winners = find_winners(rows, units)
    if rows.is_sparse or rows.observed is None:
        points = rows_with_gaps(table_of_points(rows, slice(None)), None, "euclidean", 1, None)
        distances = paired_distances(points, units, winners)
        return float(np.square(distances).sum()), len(rows) * rows.n_features
    squares = np.square(all_points(rows) - units[winners], dtype=np.float64)
    is_observed = ~np.isnan(squares)
    return float(squares.sum(where=is_observed)), int(np.count_nonzero(is_observed))
