"""The batch driver: the rows compete for the units, and each part reports its sums.

A part that stays in memory remembers its last contest, which makes the next cheaper. The results
are the same without that, to rounding.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from instar._input.data import Data
from instar._input.rows import Rows
from instar._training.shortcuts import Searcher
from instar._training.tally import Summary, Tally
from instar._types import Floats, Indices


@dataclass
class Memo:
    centers: Floats
    labels: Indices
    searcher: Searcher | None = None
    tally: Tally | None = None


def labels_for(rows: Rows, centers: Floats) -> Indices:
    memo: Memo | None = rows.memo
    if memo is None or not (memo.centers is centers or np.array_equal(memo.centers, centers)):
        memo = rows.memo = Memo(centers, rows.labels(centers))
    return memo.labels


def summarize(
    data: Data, centers: Floats, is_first: bool, measures: bool = False
) -> tuple[Summary, float]:
    """The summary of each unit's rows; and if it `measures`, their total distance."""
    merged, distance = None, 0.0
    for summary, part_distance in data.each(_summarize_part, centers, is_first, measures):
        merged, distance = (
            summary if merged is None else merged.merge(summary),
            distance + part_distance,
        )
    assert merged is not None
    return merged, distance


def measure(data: Data, centers: Floats) -> tuple[Floats, float]:
    """The weight that each unit wins, and the rows' total distance to their winners."""
    totals = data.total(_measure_part, centers)
    return totals[:-1], float(totals[-1])


def _summarize_part(
    rows: Rows, centers: Floats, is_first: bool, measures: bool
) -> tuple[Summary, float]:
    memo, distance = _contest(rows, centers, measures, is_repeated=True)
    # With missing cells there is no telling which sums have lost their digits.
    if is_first or memo.tally is None or rows.observed is not None:
        memo.tally = Tally(rows, centers)
    # A ledger that a failure left half done must not be used again.
    tally, memo.tally = memo.tally, None
    summary, memo.tally = tally.update(rows, memo.labels, centers), tally
    if memo.searcher is not None and not measures:
        memo.searcher.note_moves(rows, tally.n_moved)
    return summary, distance


def _measure_part(rows: Rows, centers: Floats) -> Floats:
    memo, distance = _contest(rows, centers, measures=True, is_repeated=False)
    counted = memo.labels if rows.blank is None else np.maximum(memo.labels, 0)  # of no weight
    return np.append(np.bincount(counted, rows.weights, len(centers)), distance)


def _contest(rows: Rows, centers: Floats, measures: bool, is_repeated: bool) -> tuple[Memo, float]:
    memo: Memo = rows.memo or Memo(centers, np.empty(0, np.intp))
    if memo.searcher is None and is_repeated:
        memo.searcher = Searcher(rows, len(centers))
    if memo.searcher is None:
        labels, distances = rows.nearest(centers)
    else:
        distances = np.empty(len(rows) * measures)
        labels = memo.searcher.search(rows, centers, distances if measures else None)
    memo.centers, memo.labels, rows.memo = centers, labels, memo
    return memo, rows.total(distances, idle_value=1) if measures else 0.0
