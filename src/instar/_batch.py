"""The batch driver: the rows compete for the units, and each part reports its sums.

A part that stays in memory remembers its last contest, which makes the next cheaper. The results
are the same without that, to rounding.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from instar._data import Data
from instar._rows import Rows
from instar._tally import Summary, Tally
from instar._types import Floats, Indices


@dataclass
class Memo:
    centers: Floats
    labels: Indices
    tally: Tally | None


def labels_for(rows: Rows, centers: Floats) -> Indices:
    memo: Memo | None = rows.memo
    if memo is None or not (memo.centers is centers or np.array_equal(memo.centers, centers)):
        memo = rows.memo = Memo(centers, rows.labels(centers), None)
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
    rows.expect_many_searches(len(centers))
    labels, distance = _contest(rows, centers) if measures else (rows.labels(centers), 0.0)
    # With missing cells there is no telling which sums have lost their digits.
    is_new = is_first or rows.memo is None or rows.observed is not None
    tally = Tally(rows, centers) if is_new else rows.memo.tally or Tally(rows, centers)
    rows.memo = Memo(centers, labels, tally)
    return tally.update(rows, labels), distance


def _measure_part(rows: Rows, centers: Floats) -> Floats:
    labels, distance = _contest(rows, centers)
    rows.memo = Memo(centers, labels, None)
    counted = labels if rows.blank is None else np.maximum(labels, 0)  # a blank row has no weight
    return np.append(np.bincount(counted, rows.weights, len(centers)), distance)


def _contest(rows: Rows, centers: Floats) -> tuple[Indices, float]:
    labels, distances = rows.nearest(centers)
    return labels, rows.total(distances, idle_value=1)
