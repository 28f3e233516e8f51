"""Learning vector quantization, as the compiled rule reads it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from instar._base.runtime import core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows, make_rows, note_gaps, points_of
from instar._ops.search import find_nearest, look_up

learn_classes = core.learn_classes


class LvqRule(NamedTuple):
    """See `LvqSettings` in the kernels' interface.pxd."""

    is_generalized: bool
    steepness: float
    youth: float
    relevance_rate: float


def nearest_classes(
    rows: Rows,
    units: Floats,
    relevances: Floats | None,
    unit_classes: Indices,
    classes: NDArray[Any],
    wins: Floats,
) -> NDArray[Any]:
    """A wholly missing row gets the class with the most wins."""
    commonest = 0 if rows.missing_rows is None else np.bincount(unit_classes, wins).argmax()
    return classes[look_up(*_by_relevance(rows, units, relevances), unit_classes, int(commonest))]


def class_probabilities(
    rows: Rows,
    units: Floats,
    relevances: Floats | None,
    unit_classes: Indices,
    sharpness: float,
    priors: Floats,
) -> Floats:
    """They go as exp(-sharpness * the margin between a class's nearest unit and the winner)."""
    rows, units = _by_relevance(rows, units, relevances)
    taught = np.unique(unit_classes)
    distances = np.column_stack([find_nearest(rows, units[unit_classes == c])[1] for c in taught])
    least = distances.min(axis=1, keepdims=True)
    ratios = np.divide(least, distances, np.ones_like(distances), where=distances > least) ** 2
    odds = np.zeros((len(rows), len(priors)))
    odds[:, taught] = np.exp(-sharpness * (1 - ratios) / (1 + ratios))
    if rows.missing_rows is not None:
        odds[rows.missing_rows] = priors
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _by_relevance(rows: Rows, units: Floats, relevances: Floats | None) -> tuple[Rows, Floats]:
    """Rows and units whose plain distances are those that the relevances weigh."""
    if relevances is None:
        return rows, units
    roots = np.sqrt(relevances / relevances.max()).astype(rows.dtype)  # so no cell grows
    points = points_of(rows, slice(None))
    points *= roots
    stretched = make_rows(points, rows.metric, rows.n_threads)
    if rows.observed is not None:
        note_gaps(stretched, np.inf)
    return stretched, units * roots
