"""Swaps: a center leaves a place where it is little needed, and splits a cell elsewhere."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, make_rows
from instar._ops.search import find_n_nearest, squares_of
from instar._ops.splits import split_cells
from instar._ops.sums import Summary

_N_SPLIT_STEPS = 3  # of 2-means; more found no better swaps
_N_PARTNERS = 5  # the nearest centers, among which a cheap merger is sought
# Prices hold all other centers still. Once those follow, a removal costs less and a split gains
# more, so a swap is likely to pay if it recovers the first share of its cost. At the second it may.
_LIKELY_RECOVERY = 0.6
_LEAST_RECOVERY = 0.3
_LEAST_TIME = 2.0**-60  # an exponential draw may be 0


class Swap(NamedTuple):
    removed: int
    partner: int  # which takes most of the removed center's rows
    split: int


class Splits(NamedTuple):
    gains: Floats
    halves: Floats  # (2, n_units, n_features)
    are_peels: bool  # whether the first half is meant to be a small part of its cell


class Prices:
    """What removing each center would cost, and what splitting each cell would gain."""

    def __init__(self, sample: Rows, summary: Summary, n_rows: int) -> None:
        """`summary` is that of all `n_rows`, from which the sample was drawn."""
        self._sample = sample
        self._summary = summary
        units, distances = find_n_nearest(sample, summary.means, 2)
        squares = squares_of(np.nan_to_num(distances), sample.metric)
        self._labels = np.maximum(units[:, 0], 0)  # a wholly missing row has no weight
        self._squares = squares[:, 0]
        self._weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        # Any two halves of m rows differ by chance, by about 1/m of their scatter.
        counts = self._sum_by_cell(np.sign(self._weights))
        self._chance_shares = max(0, 1 - sample.n_present / n_rows) / np.maximum(counts, 1)

        # A center merges with a partner, or else leaves each of its rows to the runner-up.
        self._partners, merging = _cheapest_mergers(summary, sample.n_threads)
        sampled = self._sum_by_cell(self._weights)
        rises = self._sum_by_cell(self._weights * (squares[:, 1] - squares[:, 0]))
        leaving = np.where(sampled > 0, summary.weights * _ratio(rises, sampled), np.inf)
        self._merges = merging <= leaving
        self._costs = np.minimum(merging, leaving)

    def cuts(self, generator: np.random.Generator) -> Splits:
        """Splits through each cell's mean. They find two groups of like size."""
        # The greatest of these is a draw by weight times squared distance.
        times = generator.exponential(size=len(self._labels)) + _LEAST_TIME
        return self._split(self._weights * self._squares / times, (1, -1), are_peels=False)

    def peels(self) -> Splits:
        """Splits towards each cell's farthest row. They find a small group beside a large one."""
        return self._split(self._squares * (self._weights > 0), (0.5, 0), are_peels=True)

    def best_swaps(self, splits: Splits, most: int, appeal: Floats) -> list[Swap]:
        """Swaps that share no center, best first. If none is likely to pay, the best long shot.

        `appeal` multiplies the gains, in its first row, and divides the costs, in its second.
        """
        gains, costs = splits.gains * appeal[0], self._costs / appeal[1]
        by_gain = np.argsort(-gains, kind="stable").tolist()[::-1]  # the best last
        swaps: list[Swap] = []
        used: set[int] = set()
        for removed in np.argsort(costs, kind="stable").tolist():
            partner = int(self._partners[removed])
            if removed in used or partner in used:
                continue
            # A cell can merge and be peeled at once. To merge and cut it only shifts a border.
            barred = () if splits.are_peels else (removed, partner)
            while by_gain and by_gain[-1] in used:
                by_gain.pop()
            split = next(
                (u for u in reversed(by_gain) if u not in used and u not in barred), partner
            )
            if gains[split] <= (_LIKELY_RECOVERY if swaps else _LEAST_RECOVERY) * costs[removed]:
                break
            swaps.append(Swap(removed, partner, split))
            if len(swaps) == most or split in barred:
                break
            used |= {removed, partner, split}
        return swaps

    def centers_after(self, swaps: list[Swap], splits: Splits) -> Floats:
        weights, centers = self._summary.weights, self._summary.means.copy()
        for removed, partner, split in swaps:
            is_within = splits.are_peels and split in (removed, partner)
            if (self._merges[removed] or is_within) and weights[removed] > 0:
                share = weights[removed] / (weights[removed] + weights[partner])
                centers[partner] += share * (centers[removed] - centers[partner])
            centers[removed] = splits.halves[0, split]
            if not is_within:
                centers[split] = splits.halves[1, split]
        return centers

    def _sum_by_cell(self, values: Floats) -> Floats:
        return np.bincount(self._labels, values, len(self._summary.weights)).astype(np.float64)

    def _split(self, keys: Floats, start: tuple[float, float], are_peels: bool) -> Splits:
        halves, between, within = split_cells(
            self._sample, self._labels, self._summary.means, keys, start, _N_SPLIT_STEPS
        )
        # The sample tells the share that a split saves, and all the rows the whole.
        shares = _ratio(np.maximum(between - self._chance_shares * within, 0), between + within)
        return Splits(shares * self._summary.scatters, halves, are_peels)


def _cheapest_mergers(summary: Summary, n_threads: int) -> tuple[Indices, Floats]:
    """Each center's partner, and the rise in inertia if their cells were one."""
    weights, units = summary.weights, np.arange(len(summary.weights))
    means = make_rows(summary.means, "euclidean", n_threads)
    near, gaps = find_n_nearest(means, summary.means, min(len(units), _N_PARTNERS + 1))
    costs = _ward_cost(weights[:, None], weights[near], gaps**2)
    costs[near == units[:, None]] = np.inf
    cheapest = costs.argmin(axis=1)
    return near[units, cheapest], costs[units, cheapest]


def _ward_cost(weights: Floats, other_weights: Floats, squared_gaps: Floats) -> Floats:
    """The same bits from either side, so that rounding never picks which of a pair leaves."""
    return _ratio(weights * other_weights, weights + other_weights) * squared_gaps


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return parts / np.where(wholes > 0, wholes, 1)
