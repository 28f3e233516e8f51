"""Winners and distances. A wholly missing row gets the label -1, and distances of NaN."""

from __future__ import annotations

import numpy as np

from instar._base.runtime import check_memory, core
from instar._base.types import Floats, Indices
from instar._ops.rows import Results, Rows, fill_missing_rows, kernel_array, make_rows

# For one plain row, without Python's share of a call. They return None for any other input.
winner_of_row = core.winner_of_row
distance_of_row = core.distance_of_row
net_input_of_row = core.net_input_of_row
outlier_score_of_row = core.outlier_score_of_row
nearest_to_row = core.nearest_to_row

Prepared = core.Prepared


def prepare(units: Floats, metric: str) -> Prepared:
    return Prepared(make_rows(units, metric, 1))


def find_winners(rows: Rows, units: Floats) -> Indices:
    labels = np.empty(len(rows), np.intp)
    core.search(rows, kernel_array(units, rows.dtype), 1, labels, None)
    return fill_missing_rows(rows, labels, -1)


def find_nearest(rows: Rows, units: Floats) -> tuple[Indices, Floats]:
    """Each row's winner, and its distance."""
    labels, distances = np.empty(len(rows), np.intp), np.empty(len(rows))
    core.search(rows, kernel_array(units, rows.dtype), 1, labels, distances)
    return fill_missing_rows(rows, labels, -1), fill_missing_rows(rows, distances, np.nan)


def find_n_nearest(rows: Rows, units: Floats | Prepared, n: int) -> tuple[Indices, Floats]:
    """Each row's `n` nearest units, nearest first, and their distances."""
    check_memory(f"A list of the {n} nearest units to {len(rows)} rows", 16 * len(rows) * n)
    winners, distances = np.empty((len(rows), n), np.intp), np.empty((len(rows), n))
    if isinstance(units, Prepared):
        units.search(rows, n, winners, distances)
    else:
        core.search(rows, kernel_array(units, rows.dtype), n, winners, distances)
    return fill_missing_rows(rows, winners, -1), fill_missing_rows(rows, distances, np.nan)


def look_up(rows: Rows, units: Floats, values: Results, filler: float = np.nan) -> Results:
    """Each row's winner's entry in `values`; `filler` for a wholly missing row."""
    return fill_missing_rows(rows, values[find_winners(rows, units)], filler)


def all_distances(rows: Rows, units: Floats) -> Floats:
    distances = _table_for(rows, units)
    core.all_distances(rows, kernel_array(units, rows.dtype), distances)
    return fill_missing_rows(rows, distances, np.nan)


def outlier_scores(rows: Rows, units: Floats, counts: Floats) -> Floats:
    """Each row's mean distance to the nearest quarter of the counted weight."""
    scores = np.empty(len(rows))
    core.outlier_scores(rows, kernel_array(units, rows.dtype), counts, scores)
    return fill_missing_rows(rows, scores, np.nan)


def paired_distances(rows: Rows, units: Floats, labels: Indices) -> Floats:
    """From each row to the unit that `labels` names for it. A wholly missing row may have -1."""
    if rows.missing_rows is not None and len(rows.missing_rows):
        labels = np.maximum(labels, 0)
    distances = np.empty(len(rows))
    core.paired_distances(rows, kernel_array(units, rows.dtype), labels, distances)
    return distances


def distances_to_point(rows: Rows, point: Floats) -> Floats:
    return paired_distances(rows, point[None], np.zeros(len(rows), np.intp))


def squares_of(distances: Floats, metric: str) -> Floats:
    """Under cosine, the squared distances between unit vectors."""
    return 2 * distances if metric == "cosine" else distances**2


def memberships(rows: Rows, units: Floats, m: float) -> Floats:
    shares = _table_for(rows, units)
    core.memberships(rows, kernel_array(units, rows.dtype), m, shares)
    return fill_missing_rows(rows, shares, np.nan)


def _table_for(rows: Rows, units: Floats) -> Floats:
    shape = len(rows), len(units)
    check_memory(f"A result of shape {shape}", rows.dtype.itemsize * shape[0] * shape[1])
    return np.empty(shape, rows.dtype)
