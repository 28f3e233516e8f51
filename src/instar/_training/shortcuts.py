"""What makes the many searches of one fit cheaper, without changing a winner."""

from __future__ import annotations

import numpy as np

from instar._input.rows import Rows
from instar._types import Floats, Indices

# Leads cost something to keep, and outlast a round only once the units move this little.
_MOST_CHANGES_FOR_LEADS = 0.03
_LEAST_COST_FOR_LEADS = 1000
_N_AXES = 47  # which makes a sketch of whole vectors
_N_SAMPLE_ROWS = 1024
_LEAST_SKETCHED_VARIANCE = 0.6


class Sketch:
    """The rows along a few leading axes. See ccore/sketch.pxi."""

    def __init__(self, rows: Rows, origin: Floats, axes: Floats) -> None:
        self._origin, self._axes = origin, axes.astype(rows.dtype)
        self.rows = Rows(self.of(rows), "euclidean", rows.n_threads)
        self.rows.round_about(np.zeros(len(axes) + 1))

    def of(self, rows: Rows) -> Floats:
        sketch = np.empty((len(rows), len(self._axes) + 1), rows.dtype)
        rows.sketch_rows(self._origin, self._axes, sketch)
        return sketch


def sketch_if_it_pays(rows: Rows, n_units: int) -> Sketch | None:
    if rows.origin is None or rows.observed is not None or len(rows) < 4 * _N_SAMPLE_ROWS:
        return None
    if not 4 * _N_AXES <= rows.n_features <= 2**14 or n_units < 48:
        return None
    # Any orthonormal axes give the same winners, so a rough fit to a sample will do.
    sample = rows.as_prototypes(
        slice(None, None, len(rows) // _N_SAMPLE_ROWS)
    ) - rows.origin.astype(rows.dtype)
    size = np.abs(sample).max()
    if not 1e-15 < size < 1e15:
        return None
    sample /= size
    by_row, by_feature = (
        Rows(np.ascontiguousarray(table), "dot", rows.n_threads) for table in (sample, sample.T)
    )
    axes = sample[:: len(sample) // _N_AXES][:_N_AXES]
    for _ in range(2):
        axes = _orthonormal(by_feature.distances(by_row.distances(axes).T).T)
    held = np.square(by_row.distances(axes)).sum() / np.square(sample).sum()
    return Sketch(rows, rows.origin, axes) if held > _LEAST_SKETCHED_VARIANCE else None


def _orthonormal(vectors: Floats) -> Floats:
    """Gram-Schmidt, twice over. A vector that adds nothing becomes zeros."""
    basis = vectors.astype(np.float64, order="C")
    for at, vector in enumerate(basis):
        length = np.sqrt(np.einsum("f,f", vector, vector))
        for _ in range(2):
            vector -= np.einsum("b,bf->f", np.einsum("bf,f->b", basis[:at], vector), basis[:at])
        rest = np.sqrt(np.einsum("f,f", vector, vector))
        vector *= 1 / rest if rest > 1e-10 * length else 0
    return basis


class Searcher:
    """Searches the same rows for prototypes that move a little at a time."""

    def __init__(self, rows: Rows, n_units: int) -> None:
        rows.expect_many_searches(n_units)
        self._sketch = sketch_if_it_pays(rows, n_units)
        self._labels: Indices = np.empty(len(rows), np.intp)
        self._centers: Floats | None = None  # that the labels are for
        self._leads: Floats | None = None
        self._is_settling = False

    def note_moves(self, rows: Rows, n_moved: int) -> None:
        """Start keeping leads, once few rows change winner, if a search costs more than they do."""
        n_units = 0 if self._centers is None else len(self._centers)
        if n_units * (rows.n_features + 4) >= _LEAST_COST_FOR_LEADS and len(rows) >= 1024:
            self._is_settling |= n_moved < _MOST_CHANGES_FOR_LEADS * len(rows)

    def search(self, rows: Rows, centers: Floats, distances: Floats | None) -> Indices:
        """The result is overwritten by the next search."""
        centers, before, leads = rows.own(centers), self._centers, self._leads
        self._centers = self._leads = None  # for an interrupt would leave them half done
        has_winners = before is not None and len(before) == len(centers)
        sketch, sketch_centers, losses = None, None, None
        if self._sketch is not None or self._is_settling:
            units = Rows(centers, rows.metric, rows.n_threads).prepare()
            if self._sketch is not None:
                sketch, sketch_centers = self._sketch.rows, self._sketch.of(units)
            if before is None or not self._is_settling or not _has_triangles(rows, units, before):
                leads = None
            elif leads is None:
                leads = np.zeros(len(rows))
            else:
                losses = _losses(units, before)
        rows.search_again(
            centers, self._labels, has_winners, distances, sketch, sketch_centers, leads, losses
        )
        self._centers, self._leads = centers, leads
        return rows.blanked(self._labels, -1)


def _has_triangles(rows: Rows, units: Rows, before: Floats) -> bool:
    """Whether the winner is the nearest by a Euclidean distance, to these units and the last."""
    if rows.observed is not None or before.shape != units.values.shape:
        return False
    if rows.metric == "cosine":
        return units.n_present == len(units) and bool(before.any(axis=1).all())
    return rows.metric == "euclidean"


def _losses(units: Rows, before: Floats) -> Floats:
    """A lead shrinks by at most the winner's move and the greatest other (Hamerly 2010)."""
    moves = units.distances_to(before, np.arange(len(units), dtype=np.intp))
    if units.metric == "cosine":
        moves = np.sqrt(2 * moves + 1e-12 * (moves > 1e-3))
    farthest = moves.argmax()
    losses = moves + moves[farthest]
    losses[farthest] = moves[farthest] + np.delete(moves, farthest).max(initial=0)
    return np.asarray(losses * (1 + 1e-9))
