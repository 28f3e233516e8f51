"""The neighbourhood of a batch map: weighted means over the lattice."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from instar._lattice import Grid, Lattice
from instar._runtime import core
from instar._types import Floats, Indices

# Weights are raised to this sum, so that the Gaussian's far tail, which places the empty units,
# does not underflow in products with them.
_TOTAL_WEIGHT = 1e190


def smooth_means(
    lattice: Lattice,
    neighborhood: str,
    sigma: float,
    means: Floats,
    weights: Floats,
    n_threads: int,
) -> tuple[Floats, Floats]:
    """Give each unit j the mean of all units' `means`, weighted by h(r_jc) * weights[c].

    `weights` has one column, or one for each of `means`. Also returns the weight that reached
    each unit, as a share of the whole. Where that is zero, the mean is meaningless.
    """
    grid, n_means, n_weights = lattice.grid, means.shape[1], weights.shape[1]
    cells = grid.cells if lattice.kind == "hex" else slice(None)
    sums = np.zeros((math.prod(grid.sides), core.padded_width(n_means + n_weights + 1)))
    weights = weights / weights.sum(axis=0).max() * _TOTAL_WEIGHT
    sums[cells, :n_means], sums[cells, n_means : n_means + n_weights] = means * weights, weights
    sums[cells, -1] = weights.any(axis=1) * _TOTAL_WEIGHT  # the kernel passes over empty cells
    spare = np.empty_like(sums)
    for offsets, taps in _stencils(grid, neighborhood, sigma):
        core.convolve(grid, offsets[taps > 0], taps[taps > 0], sums, spare, n_threads)
        sums, spare = spare, sums
    totals = sums[cells, n_means : n_means + n_weights]
    is_reached = totals > _TOTAL_WEIGHT * np.finfo(np.float64).tiny
    means = sums[cells, :n_means] / np.where(is_reached, totals, 1)
    return means, totals * is_reached / _TOTAL_WEIGHT


def _stencils(grid: Grid, neighborhood: str, sigma: float) -> Iterator[tuple[Indices, Floats]]:
    """Offsets and their weights, for passes that together apply the neighbourhood."""
    sigma = min(max(sigma, 1e-10), 1e100)
    ranges = [
        np.arange(0 if wraps else 1 - side, side, dtype=np.intp)
        for side, wraps in zip(grid.sides, grid.wraps, strict=True)
    ]
    along_axes = [
        steps[:, None] * unit
        for steps, unit in zip(ranges, np.eye(len(ranges), dtype=np.intp), strict=True)
    ]
    if neighborhood == "gaussian":  # a product over the axes
        for offsets in along_axes:
            yield offsets, np.exp(grid.squared_lengths(offsets) / (-2 * sigma**2))
        return
    reach = (sigma + 1e-9) ** 2
    near = [
        steps[grid.squared_lengths(offsets) <= reach]
        for steps, offsets in zip(ranges, along_axes, strict=True)
    ]
    offsets = np.stack(np.meshgrid(*near, indexing="ij"), axis=-1).reshape(-1, len(near))
    squares = grid.squared_lengths(offsets)
    yield offsets, (squares <= reach) * 1.0 if neighborhood == "bubble" else 1 - squares / sigma**2
