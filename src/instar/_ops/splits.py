"""2-means within each unit's cell."""

from __future__ import annotations

import numpy as np

from instar._base.runtime import core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows


def split_cells(
    rows: Rows,
    labels: Indices,
    means: Floats,
    keys: Floats,
    shares: tuple[float, float],
    n_steps: int,
) -> tuple[Floats, Floats, Floats]:
    """The halves, (2, n_units, n_features); and each cell's scatter between them, and within.

    They start those `shares` of the way from its mean to its row with the greatest key.
    """
    halves, scatters = np.empty((2, *means.shape), rows.dtype), np.empty((2, len(means)))
    core.split_cells(
        rows, np.ascontiguousarray(labels), means, keys, shares, n_steps, halves, scatters
    )
    return halves, scatters[0], scatters[1]
