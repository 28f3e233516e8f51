"""The batch driver: the rows compete for the units, and each part reports its sums.

A part that stays in memory remembers its last contest, which makes the next cheaper. The results
are the same without that, to rounding.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from instar._input.data import Data
from instar._input.rows import Rows
from instar._training.searcher import Searcher
from instar._training.tally import Summary, Tally
from instar._types import Floats, Indices


@dataclass
class Memo:
    centers: Floats
    labels: Indices
    helpers: tuple[Searcher, Tally] | None = None  # during a fit


def labels_for(rows: Rows, centers: Floats) -> Indices:
    memo: Memo | None = rows.memo
    if memo is None or not (memo.centers is centers or np.array_equal(memo.centers, centers)):
        memo = rows.memo = Memo(centers, rows.labels(centers))
    return memo.labels


def summarize(data: Data, centers: Floats, is_first: bool, measures: bool = False) -> Summary:
    """The summary of each unit's rows; with their total distance, if it `measures`."""
    return reduce(Summary.merge, data.each(_summarize_part, centers, is_first, measures))


def measure(data: Data, centers: Floats) -> tuple[Floats, float]:
    """The weight that each unit wins, and the rows' total distance to their winners."""
    totals = data.total(_measure_part, centers)
    return totals[:-1], float(totals[-1])


def _summarize_part(rows: Rows, centers: Floats, is_first: bool, measures: bool) -> Summary:
    helpers = None if is_first or rows.memo is None else rows.memo.helpers
    rows.memo = None
    searcher, tally = helpers = helpers or (Searcher(rows, len(centers)), Tally(rows, len(centers)))
    rows.memo = Memo(centers, searcher.search(rows, centers), helpers)
    return tally.update(rows, rows.memo.labels, centers, measures)


def _measure_part(rows: Rows, centers: Floats) -> Floats:
    labels, distances = rows.nearest(centers)
    rows.memo = Memo(centers, labels)
    counted = labels if rows.blank is None else np.maximum(labels, 0)  # of no weight
    hits = np.bincount(counted, rows.weights, len(centers))
    return np.append(hits, rows.total(distances, idle_value=1))
