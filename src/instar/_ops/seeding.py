"""Starts for k-means: greedy k-means++, and a tree."""

from __future__ import annotations

import numpy as np

from instar._base.runtime import core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, reweighed
from instar._ops.search import distances_to_point

count_trials = core.count_trials


def choose_seeds(
    rows: Rows, draws: Floats, may_copy: bool, fillers: Floats | None = None
) -> Indices:
    """A row for each unit, given (n_units, n_trials) uniform draws, and `fillers` for any gaps."""
    if rows.metric not in ("euclidean", "cosine"):  # the kernel screens for squared distances
        rows = reweighed(rows, rows.given_weights, "euclidean")
    if may_copy:
        rows = with_rounded_copy(rows, len(draws))
    chosen = np.empty(len(draws), np.intp)
    core.kmeans_plus_plus(rows, draws, chosen, fillers)
    return chosen


def row_keys(rows: Rows, seed: int) -> Floats:
    """Random projections: equal rows get equal keys, and others all but never do."""
    direction = np.random.default_rng(seed).normal(size=rows.n_features)
    return distances_to_point(reweighed(rows, None, "dot"), direction)


def split_rows(
    rows: Rows, n_leaves: int, seed: int, fillers: Floats | None = None
) -> tuple[Floats, Indices, Indices]:
    """The leaves' centers; the rows with weight, leaf by leaf; and each leaf's end in those."""
    centers = np.empty((n_leaves, rows.n_features), rows.dtype)
    order, ends = np.empty(len(rows), np.intp), np.empty(n_leaves, np.intp)
    core.split_rows(rows, fillers, seed, centers, order, ends)
    return centers, order[: ends[-1]], ends


def with_rounded_copy(rows: Rows, n_units: int) -> Rows:
    """The rows with an int16 copy, if that pays over a search for each unit."""
    if not core.rounding_pays(rows, n_units):
        return rows
    rounded = reweighed(rows, rows.given_weights)
    codes = np.empty((len(rows), rows.n_features + rows.n_features % 2), np.int16)
    rounded.keep_rounded(np.empty(rows.n_features), np.empty((len(rows), 2)), codes)
    return rounded
