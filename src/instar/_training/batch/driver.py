"""The batch driver: the rows compete for the units, and each part reports its sums.

A part that stays in memory remembers its last search, which makes the next cheaper. The results
are the same without that, to rounding.
"""

from __future__ import annotations

import numpy as np

from instar._base.types import Floats, Indices
from instar._data.data import Data
from instar._data.intake import Part
from instar._data.sources import DOUBLE
from instar._ops.batch import Batch, BatchState
from instar._ops.rows import kernel_array, total_over
from instar._ops.rules import Update
from instar._ops.search import find_nearest, find_winners
from instar._ops.sums import Summary


def summarize(data: Data, units: Floats, is_first: bool, measures: bool = False) -> Summary:
    """The summary of each unit's rows; with their total distance, if it `measures`."""
    return data.merged(Summary.merge, _summarize_part, units, is_first, measures)


def measure(data: Data, units: Floats) -> tuple[Floats, float]:
    """The weight that each unit wins, and the rows' total distance to their winners."""
    totals = data.total(_measure_part, units)
    return totals[:-1], float(totals[-1])


def labels_for(part: Part, units: Floats) -> Indices:
    """The winners; without a search, if the last one was for the same units."""
    state = part.state
    if state is None or state.units != units.tobytes():
        state = remember(part, units, find_winners(part, units))
    return state.labels


def remember(part: Part, units: Floats, labels: Indices, batch: Batch | None = None) -> BatchState:
    part.state = BatchState(units.tobytes(), labels, batch)
    return part.state


def forget(part: Part) -> None:
    part.state = None


def take_batch(part: Part, n_units: int) -> Batch:
    """The part's handle, or a new one. Until `keep_batch`, the part remembers nothing."""
    batch = None if part.state is None else part.state.batch
    forget(part)  # an interrupted step must not leave labels that are half overwritten
    return batch or Batch(part, n_units, part.may_copy)


def keep_batch(part: Part, units: Floats, batch: Batch) -> None:
    # A copy of sparse rows' units in each pass would cost more than one more search at the end.
    remember(part, units[:0] if part.is_sparse else units, batch.handle.labels, batch)


def begin_update(data: Data, units: Floats) -> Update:
    """A move that leaves `units` as they are."""
    before = kernel_array(units, data.intake.dtype)
    return Update(before, np.empty_like(before), data.intake.metric, data.intake.n_threads)


def move_to_means(data: Data, units: Floats, means: Floats, weights: Floats) -> Floats:
    """New prototypes: the `means` in the cells or rows that have weight, else the old."""
    update = begin_update(data, units)
    update.to_means(kernel_array(means, DOUBLE), kernel_array(weights, DOUBLE), 1)
    return update.after


def _summarize_part(part: Part, units: Floats, is_first: bool, measures: bool) -> Summary:
    if is_first:
        forget(part)
    batch = take_batch(part, len(units))
    _, summary = batch.step(part, units, measures)
    keep_batch(part, units, batch)
    return summary


def _measure_part(part: Part, units: Floats) -> Floats:
    labels, distances = find_nearest(part, units)
    remember(part, units, labels)
    counted = labels if part.missing_rows is None else np.maximum(labels, 0)  # of no weight
    hits = np.bincount(counted, part.weights, len(units))
    return np.append(hits, total_over(part, distances, zero_row_value=1))
