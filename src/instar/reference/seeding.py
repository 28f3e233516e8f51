"""Starts for k-means, and the splits by which its swaps are priced.

A row's missing cells are filled wherever it becomes a center, or is added to one.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from instar._base.types import Floats, Indices
from instar.reference.competition import (
    as_floats,
    as_seen_by,
    cell_means,
    filled,
    nearest,
    row_weights,
)

LEAST_CENTERS_FOR_STAGES = 256
MOST_GROWTH = 32
MOST_PASSES_PER_CUT = 128
LEAST_SHARE_OF_BEST_GAIN = 0.5

USUAL_CHILDREN = 16
MOST_CHILDREN = 32
SAMPLED_ROWS_PER_CHILD = 32
N_STEPS_PER_SPLIT = 3


class _Proposal(NamedTuple):
    gain: float
    center: Floats
    squares: Floats  # of its region's rows, if it is kept


def _nearest_squares(X: Floats, centers: ArrayLike, metric: str) -> tuple[Indices, Floats]:
    units, found = nearest(X, centers, metric)
    return units[:, 0], (2 * found if metric == "cosine" else found**2)[:, 0]


def kmeans_plus_plus(
    X: ArrayLike, draws: Floats, weights: ArrayLike | None = None, metric: str = "euclidean"
) -> Floats:
    """The greedy k-means++ start, given uniform `draws` of shape (n_centers, n_trials).

    From 256 centers on, they come in stages. In each, the centers so far cut the rows into
    regions, which hold their rounds apart, and are cut anew once those have cost many passes.
    Distances are Euclidean under every metric but cosine.
    """
    metric = "cosine" if metric == "cosine" else "euclidean"
    X = as_seen_by(metric, X)
    weights = row_weights(X, weights, metric)
    means = cell_means(X, weights, np.zeros(X.shape[1]))

    def drawn_row(rows: Indices, odds: Floats, draw: float) -> Floats:
        row = rows[np.searchsorted(np.cumsum(odds), draw * odds.sum(), side="right")]
        return as_seen_by(metric, filled(X[row], means))

    def propose(rows: Indices, squares: Floats, unit: int) -> _Proposal | None:
        odds, proposals = weights[rows] * squares, []
        for draw in draws[unit] if odds.any() else ():
            trial = drawn_row(rows, odds, draw)
            outcome = np.minimum(squares, _nearest_squares(X[rows], [trial], metric)[1])
            gain = float(weights[rows] @ (squares - outcome))
            proposals.append(_Proposal(gain, trial, outcome))
        return max(proposals, key=lambda proposal: proposal.gain, default=None)

    def cut_and_seed(goal: int) -> bool:
        """Returns whether any row is left."""
        owners, squares = _nearest_squares(X, centers, metric)
        regions = [np.flatnonzero((owners == unit) & (weights > 0)) for unit in range(len(centers))]
        # The first stage has one region, and there a round takes the draws of the center to come.
        ahead = int(len(regions) == 1)
        n_visits_left = np.inf if ahead else MOST_PASSES_PER_CUT * sum(map(len, regions))
        waiting = [propose(rows, squares[rows], at + ahead) for at, rows in enumerate(regions)]
        while len(centers) < goal and n_visits_left > 0:
            if not any(waiting):
                return False
            bar = LEAST_SHARE_OF_BEST_GAIN * max(best.gain for best in waiting if best)
            for at, best in enumerate(waiting):
                if best and best.gain >= bar and len(centers) < goal:
                    centers.append(best.center)
                    unit = min(len(centers) - 1 + ahead, len(draws) - 1)
                    waiting[at] = propose(regions[at], best.squares, unit)
                    n_visits_left -= len(regions[at])
        return True

    centers, has_rows_left = [drawn_row(np.arange(len(X)), weights, draws[0, 0])], True
    for goal in _stages(len(draws)):
        while has_rows_left and len(centers) < goal:
            has_rows_left = cut_and_seed(goal)
    return np.array(centers + centers[:1] * (len(draws) - len(centers)))


def _stages(n_centers: int) -> list[int]:
    """The count of centers after each: powers of the least factor that needs the fewest stages."""
    if n_centers < LEAST_CENTERS_FOR_STAGES:
        return [n_centers] if n_centers > 1 else []
    n_stages = next(n for n in itertools.count(1) if MOST_GROWTH**n >= n_centers)
    growth = next(factor for factor in itertools.count(2) if factor**n_stages >= n_centers)
    return [min(growth**stage, n_centers) for stage in range(1, n_stages + 1)]


def tree_start(
    X: ArrayLike,
    n_leaves: int,
    seed: int,
    weights: ArrayLike | None = None,
    metric: str = "euclidean",
) -> Floats:
    """Split the rows by a few steps of k-means on a sample, share out the leaves by row count, and
    go on in each part. Returns the leaves' centers.
    """
    X = as_seen_by(metric, X)
    weights = row_weights(X, weights, metric)
    points = np.where(np.isnan(X), cell_means(X, weights, np.zeros(X.shape[1])), X)

    def split(rows: Indices, start: int, n_leaves: int) -> Floats:
        def draw(count: int) -> Indices:  # a row from each of so many even stretches
            ends = np.arange(min(count, len(rows)) + 1) * len(rows) // min(count, len(rows))
            keys = [seed + start + int(first) + n_leaves * len(rows) for first in ends[:-1]]
            steps = (np.diff(ends) * list(map(_scrambled, keys))).astype(int)
            return np.asarray(rows[ends[:-1] + steps])

        n_children = n_leaves
        if n_leaves > MOST_CHILDREN:
            n_children = min(n_leaves // USUAL_CHILDREN + 1, USUAL_CHILDREN)
        centers = points[np.resize(draw(n_children), n_children)]
        sample = draw(SAMPLED_ROWS_PER_CHILD * n_children)
        for _ in range(N_STEPS_PER_SPLIT):
            labels = _nearest_squares(X[sample], centers, metric)[0]
            for child in np.unique(labels):
                members = sample[labels == child]
                centers[child] = np.average(points[members], 0, weights[members])

        children, labels, counts = np.unique(
            _nearest_squares(X[rows], centers, metric)[0], return_inverse=True, return_counts=True
        )
        if len(children) == 1:
            return np.tile(centers[children], (n_leaves, 1))
        shares = np.ones(len(children), int)
        for _ in range(n_leaves - len(children)):
            shares[np.argmax(counts / (shares + 0.5))] += 1
        starts = start + np.cumsum(counts) - counts
        return np.vstack(
            [
                split(rows[labels == at], int(starts[at]), share) if share > 1 else centers[child]
                for at, (child, share) in enumerate(zip(children, shares.tolist(), strict=True))
            ]
        )

    return split(np.flatnonzero(weights), 0, n_leaves)


def _scrambled(key: int) -> float:
    """From 0 to under 1, by the output function of SplitMix64."""
    key %= 2**64
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    key = (key ^ key >> 27) * 0x94D049BB133111EB % 2**64
    return ((key ^ key >> 31) >> 11) / 2**53


def two_means(
    X: ArrayLike,
    halves: ArrayLike,
    n_steps: int,
    weights: ArrayLike | None = None,
    metric: str = "euclidean",
) -> tuple[Floats, float]:
    """Two centers after some steps, and the scatter between them. A gap lies on its center."""
    X, halves = as_seen_by(metric, X), as_floats(halves).copy()
    weights, totals = row_weights(X, weights, metric), np.zeros(2)
    for _ in range(n_steps):
        sides, seen = _nearest_squares(X, halves, metric)[0], as_seen_by(metric, halves).copy()
        totals[:] = np.bincount(sides, weights, 2)
        for side in np.flatnonzero(totals):
            halves[side] = np.average(filled(X, seen[side]), 0, weights * (sides == side))
    return halves, float(totals.prod() / totals.sum() * ((halves[0] - halves[1]) ** 2).sum())
