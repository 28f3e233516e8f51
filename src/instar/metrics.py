"""Measures of a clustering, hard and fuzzy. Each takes time in proportion to the rows.

NaN marks a missing cell of X. Wholly missing rows are passed over, whatever their labels.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from instar._base.arguments import check_number
from instar._base.types import Floats, Indices, TableLike
from instar._data.intake import read_centers, read_rows
from instar._data.moments import part_moments
from instar._data.sources import check_width
from instar._data.weights import check_unmasked
from instar._ops.rows import (
    Rows,
    filled_points,
    make_rows,
    points_of,
    rows_with_gaps,
    table_of_points,
)
from instar._ops.search import find_n_nearest, find_nearest, paired_distances
from instar._ops.sums import Summary, tally_once

__all__ = [
    "bic",
    "calinski_harabasz",
    "centroid_silhouette",
    "davies_bouldin",
    "partition_coefficient",
    "partition_entropy",
    "separation",
    "xie_beni",
]

# Cells that tile an even spread save about what it costs to name them. The excess breaks that tie.
_NAMING_PRICE = 1.03
_BLOCK_CELLS = 2**18
_LEAST_WHOLE_SHARE = 0.25  # of the rows, for them alone to stand for all
_N_GRAIN_ROWS = 2048  # that are looked at for the steps between a column's values
_SAME_STEP = 1.01  # steps within this ratio differ by rounding
_LEAST_AXIS = 1e-12  # as a share of the longest; a shorter one is rounding


def bic(X: TableLike, labels: ArrayLike) -> float:
    """Return the Bayesian information criterion of the clusters as round Gaussians.

    Lower is better. Each cluster has its own weight, mean and width. Unlike the other measures,
    this one takes a single cluster too.
    """
    rows, _, summary = _clusters(X, labels, least=1)
    counts, scatters, n_cells = summary.weights, summary.scatters, _cell_counts(summary).sum(axis=1)
    n_rows, n_features = len(rows), rows.n_features
    if not scatters.any():
        return -math.inf
    # Each variance leans on the pooled one by a row's worth, so that no lone row has width 0.
    variances = (scatters + scatters.sum() / n_rows) / (n_cells + n_features)
    deviance = n_cells * np.log(2 * np.pi * variances) - 2 * counts * np.log(counts / n_rows)
    n_parameters = len(counts) * (n_features + 2) - 1
    return float(np.sum(deviance + scatters / variances) + n_parameters * math.log(n_rows))


def calinski_harabasz(X: TableLike, labels: ArrayLike) -> float:
    """Return the variance between the clusters over that within them. Higher is better.

    It is infinite if every row lies on its cluster's mean.

    Examples
    --------
    >>> calinski_harabasz([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    rows, _, summary = _clusters(X, labels)
    n_clusters, within = len(summary.means), float(summary.scatters.sum())
    between = summary.scatter_between()
    if within == 0:
        return math.inf if between > 0 else 0.0
    return between / (n_clusters - 1) / (within / (len(rows) - n_clusters))


def davies_bouldin(X: TableLike, labels: ArrayLike) -> float:
    """Return the mean, over clusters, of the worst ratio of two radii to a gap. Lower is better."""
    rows, numbers, (counts, means, *_) = _clusters(X, labels)
    radii = np.bincount(numbers, paired_distances(rows, means, numbers)) / counts
    centers, worst = make_rows(means, "euclidean", 1), []
    for mean, radius in zip(means, radii, strict=True):
        gaps = find_nearest(centers, mean[None])[1]
        worst.append(((radius + radii) / np.where(gaps > 0, gaps, np.inf)).max())
    return float(np.mean(worst))


def centroid_silhouette(X: TableLike, labels: ArrayLike) -> float:
    """Return the mean of ``(b - a) / max(a, b)``, from -1 to 1. Higher is better.

    ``a`` is a row's distance to its cluster's mean, and ``b`` that to the nearest other mean.
    A row that is alone in its cluster scores 0.
    """
    rows, numbers, (counts, means, *_) = _clusters(X, labels)
    units, distances = find_n_nearest(rows, means, 2)
    own = paired_distances(rows, means, numbers)
    other = np.where(units[:, 0] == numbers, distances[:, 1], distances[:, 0])
    greater = np.maximum(own, other)
    return float(np.mean((other - own) / np.where(greater > 0, greater, 1) * (counts[numbers] > 1)))


def separation(X: TableLike, labels: ArrayLike) -> float:
    """Return how much better the clusters describe a row than one Gaussian does, in nats.

    Higher is better. It is 0 for a single cluster, just under 0 for a cut through evenly spread
    rows, and lower for a cut through a Gaussian. The clusters share one shape, of any kind, and
    each has its own weight and size. Only the directions in which their means differ count, so
    constant and copied columns do not. Rows with gaps are left out, if a quarter of all rows, and
    two in each cluster, have none.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(1000, 1))
    >>> sides = rows[:, 0] > 0
    >>> separation(rows, sides) < 0 < separation(rows + 5 * sides[:, None], sides)
    True
    """
    rows, numbers, summary = _clusters(X, labels, least=1)
    if rows.observed is not None:
        # A row with gaps picks its cluster by fewer cells, and so fits those too well.
        whole = np.flatnonzero(rows.observed == rows.n_features)
        has_enough = len(whole) >= _LEAST_WHOLE_SHARE * len(rows)
        if has_enough and np.bincount(numbers[whole], minlength=len(summary.weights)).min() > 1:
            rows, numbers, summary = _clusters(points_of(rows, whole), numbers[whole], least=1)
    counts, means, cell_counts = summary.weights, summary.means, _cell_counts(summary)
    scatters = summary.scatters * (counts * rows.n_features / cell_counts.sum(axis=1))
    n_rows, n_clusters, shares = len(rows), len(counts), counts / len(rows)
    offsets = np.sqrt(shares)[:, None] * (means - shares @ means)
    _, lengths, axes = np.linalg.svd(offsets, full_matrices=False)
    n_axes = min(n_clusters - 1, int(np.sum(lengths > _LEAST_AXIS * lengths[0])))
    naming = -_NAMING_PRICE * float(shares @ np.log(shares))  # of the cluster that a row is in
    if n_axes == 0:
        return 0 - naming
    lengths, axes = lengths[:n_axes], axes[:n_axes]

    # A value stands for its whole step, or flags and whole numbers would give clusters of no width.
    grains = _steps(rows) ** 2 / 12
    # A row's place along an axis is told by its observed cells, scaled up as the means are.
    boosts = n_rows / np.maximum(cell_counts.sum(axis=0), 1)
    within = _scatter_along(rows, means, numbers, axes * boosts) / n_rows + (axes * grains) @ axes.T
    # The axes were fitted to the means' errors too, which in many dimensions look like gaps.
    pooled = scatters.sum() / n_rows
    widths, turn = np.linalg.eigh(within)
    widths = np.maximum(widths, 0) + pooled * n_clusters / n_rows + (_LEAST_AXIS * lengths[0]) ** 2
    ratios = np.linalg.svd(lengths[:, None] * turn / np.sqrt(widths), compute_uv=False)
    narrowing = float(np.log1p(ratios**2).sum()) / 2

    # Each size leans on the usual one by a row's worth, so that no lone row has size 0.
    usual = _weighted_median(scatters / counts, counts) or pooled
    sizes = (scatters + usual) / (counts + 1) + grains.sum()
    if sizes.all():
        n_dimensions = 1 / np.sum((widths / widths.sum()) ** 2)
        narrowing += n_dimensions / 2 * (np.log(shares @ sizes) - shares @ np.log(sizes))
    n_parameters = (n_clusters - 1) * (n_axes + 1)
    return float(narrowing - naming - n_parameters * math.log(n_rows) / (2 * n_rows))


def xie_beni(X: TableLike, centers: TableLike, memberships: TableLike, m: float = 2) -> float:
    """Return the mean of ``sum u^m distance^2``, over the least squared gap between centers.

    Lower is better. It is infinite if two centers are the same.
    """
    units, shares = read_centers(centers, "centers", "euclidean"), _memberships(memberships)
    rows = read_rows(X, "X", accepts="gaps")
    check_width("X", rows.n_features, units.shape[1], "centers")
    rows = _present_rows(rows)
    if shares.shape != (len(rows), len(units)) or len(units) < 2:
        raise ValueError(
            f"memberships must have shape {(len(rows), len(units))}, for two or more centers, "
            f"got {shares.shape}"
        )
    exponent = check_number("m", m, least=1)
    spread = sum(
        float(np.mean(column**exponent * find_nearest(rows, center[None])[1] ** 2))
        for column, center in zip(shares.T, units, strict=True)
    )
    gap = float(find_n_nearest(make_rows(units, "euclidean", 1), units, 2)[1][:, 1].min())
    return spread / gap**2 if gap > 0 else math.inf


def partition_coefficient(memberships: TableLike) -> float:
    """Return the mean of ``sum u^2``: 1 for hard clusters, and 1/k for equal shares."""
    shares = _memberships(memberships)
    return float(np.sum(shares**2, dtype=np.float64) / len(shares))


def partition_entropy(memberships: TableLike) -> float:
    """Return the mean of ``-sum u ln u``: 0 for hard clusters, and ln k for equal shares."""
    shares = _memberships(memberships)
    logarithms = np.log(np.where(shares > 0, shares, 1))
    return float(0 - np.sum(shares * logarithms, dtype=np.float64) / len(shares))


def _clusters(X: TableLike, labels: ArrayLike, least: int = 2) -> tuple[Rows, Indices, Summary]:
    check_unmasked("labels", labels)
    rows, given = read_rows(X, "X", accepts="gaps"), np.asarray(labels)
    if given.shape != (len(rows),):
        raise ValueError(f"labels must have shape ({len(rows)},), one a row, got {given.shape}")
    rows, given = _present_rows(rows), given[rows.present]
    _, firsts, numbers = np.unique(given, return_index=True, return_inverse=True)
    if not least <= len(firsts) < len(rows):
        raise ValueError(
            f"labels must name from {least} to {len(rows) - 1} clusters, got {len(firsts)}"
        )
    fillers = None if rows.observed is None else part_moments(rows).means
    return rows, numbers, tally_once(rows, filled_points(rows, firsts, fillers), numbers)


def _present_rows(rows: Rows) -> Rows:
    if rows.observed is None or rows.n_present == len(rows):
        return rows
    if rows.n_present == 0:
        raise ValueError("Every row is wholly missing")
    points, observed = points_of(rows, rows.present), rows.observed[rows.present]
    return rows_with_gaps(points, observed, rows.metric, rows.n_threads, None)


def _cell_counts(summary: Summary) -> Floats:
    return np.broadcast_to(summary.cell_weights, summary.means.shape)


def _steps(rows: Rows) -> Floats:
    """The step of each column that is a flag, or whose least gap recurs. For the rest, 0."""
    some = table_of_points(rows, np.random.default_rng(0).permutation(len(rows))[:_N_GRAIN_ROWS])
    columns, gaps = some.gaps() if rows.is_sparse else _gaps(some)
    least = np.full(rows.n_features, np.inf)
    np.minimum.at(least, columns, gaps)
    n_least = np.bincount(columns, gaps < _SAME_STEP * least[columns], rows.n_features)
    return np.where((n_least > 1) | (np.bincount(columns, None, rows.n_features) == 1), least, 0)


def _gaps(points: Floats) -> tuple[Indices, Floats]:
    """The gaps between the distinct values of each column, and the column of each."""
    gaps = np.diff(np.sort(points, axis=0).astype(np.float64), axis=0)
    return np.nonzero(gaps > 0)[1], gaps[gaps > 0]  # missing cells sort last, and give NaN


def _scatter_along(rows: Rows, means: Floats, numbers: Indices, axes: Floats) -> Floats:
    """The scatter matrix of the rows about their means, in the terms of `axes`."""
    if rows.is_sparse:
        along = rows.stored.times(axes) - (means @ axes.T)[numbers]
        return np.asarray(along.T @ along)
    scatter, size = np.zeros((len(axes), len(axes))), _BLOCK_CELLS // rows.n_features + 1
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        along = np.nan_to_num(points_of(rows, block) - means[numbers[block]]) @ axes.T
        scatter += along.T @ along
    return scatter


def _memberships(memberships: TableLike) -> Floats:
    """Without those of wholly missing rows, which are all NaN."""
    rows = read_rows(memberships, "memberships", accepts="gaps")
    shares = _present_rows(rows).values
    is_sound = (shares.min(axis=1) >= 0) & (np.abs(shares.sum(axis=1) - 1) < 1e-3)
    if not is_sound.all():
        raise ValueError(
            f"Row {rows.present[is_sound.argmin()]} of memberships is not shares that sum to 1"
        )
    return shares


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])
