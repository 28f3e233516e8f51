"""Where prototypes start."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from instar._arguments import check_choice
from instar._gate import check_width, read_centers
from instar._lattice import Lattice
from instar._pca import PrincipalAxes
from instar._rows import Rows
from instar._tally import Tally, summarize
from instar._types import Floats, TableLike


def kmeans_plus_plus(rows: Rows, n_units: int, generator: np.random.Generator) -> Floats:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    n_trials = min(2 + int(math.log(n_units)), 32)
    chosen = np.empty(n_units, np.intp)
    rows.kmeans_plus_plus(generator.random((n_units, n_trials)), chosen)
    return rows.as_prototypes(chosen)


def random_rows(rows: Rows, n_units: int, generator: np.random.Generator) -> Floats:
    """Rows drawn by weight. They differ in value, as far as the data allow."""
    # Ranking by an exponential time over the weight draws without replacement.
    times = generator.standard_exponential(rows.n_present)
    if rows.weights is not None:
        times = np.log(times) - np.log(rows.weights[rows.present])
    order = rows.present[np.argsort(times)]
    distinct = rows.as_prototypes(order[:0])
    n_block_rows = max(2 * n_units, 2**16 // rows.n_features)
    for start in range(0, len(order), n_block_rows):
        drawn = np.vstack([distinct, rows.as_prototypes(order[start : start + n_block_rows]) + 0])
        as_bytes = drawn.view(f"V{drawn[0].nbytes}")
        distinct = drawn[np.sort(np.unique(as_bytes, return_index=True)[1])]
        if len(distinct) >= n_units:
            break
    return distinct[np.arange(n_units) % len(distinct)]


def random_partition(rows: Rows, n_units: int, generator: np.random.Generator) -> Floats:
    """The means of a random assignment, in which no unit is empty."""
    labels = np.zeros(len(rows), np.intp)
    labels[rows.present] = generator.permutation(rows.n_present) % n_units
    anchors = rows.as_prototypes(np.full(n_units, rows.present[0]))
    return rows.fit_prototypes(Tally(rows, anchors).update(labels).means)


def noise(rows: Rows, n_units: int, generator: np.random.Generator) -> Floats:
    """Small distinct values about the mean."""
    summary = summarize(rows)
    # Noise that is small beside the mean itself would be rounded away.
    least = 1024 * np.finfo(rows.dtype).eps * np.abs(summary.means)
    size = np.maximum(0.01 * math.sqrt(summary.variance()), least if least.any() else 1e-30)
    return rows.fit_prototypes(
        summary.means + size * generator.uniform(-1, 1, (n_units, rows.n_features))
    )


def along_axes(rows: Rows, lattice: Lattice, axes: PrincipalAxes) -> Floats:
    """A flat map, one standard deviation each way, its longest side on the first axis.

    A side that wraps is a circle, through one of the axes that are left over.
    """
    spans = axes.deviations[:, None] * axes.directions
    spare = iter(spans[len(lattice.shape) :])
    points = np.tile(axes.mean, (lattice.n_units, 1))
    sides = sorted(range(len(lattice.shape)), key=lambda side: -lattice.shape[side])
    for side, span in zip(sides, spans, strict=False):
        along = lattice.grid.coordinates[:, side, None]
        if lattice.shape[side] == 1:
            continue
        if lattice.wrap[side]:
            angles = 2 * np.pi * along / lattice.grid.sides[side]
            points += -np.cos(angles) * span + np.sin(angles) * next(spare)
        else:
            points += (2 * along / along.max() - 1) * span
    return rows.fit_prototypes(points)


def given_start(init: TableLike, rows: Rows, n_units: int) -> Floats:
    centers = read_centers(init, "init", rows.metric, rows.dtype)
    check_width("init", centers.shape[1], rows.n_features, "X")
    if len(centers) != n_units:
        raise ValueError(f"init has {len(centers)} rows, but the model has {n_units} units")
    return centers


_NAMED: dict[str, Callable[[Rows, int, np.random.Generator], Floats]] = {
    "k-means++": kmeans_plus_plus,
    "random": random_rows,
    "random-partition": random_partition,
    "noise": noise,
}


def find_start(
    init: TableLike,
    names: tuple[str, ...],
    rows: Rows,
    n_units: int,
    generator: np.random.Generator,
) -> Floats:
    """The start that `init` stands for: one of `names`, or an array."""
    if isinstance(init, str) or not hasattr(init, "__len__"):
        return _NAMED[check_choice("init", init, names)](rows, n_units, generator)
    return given_start(init, rows, n_units)
