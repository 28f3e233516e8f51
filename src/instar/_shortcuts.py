"""What makes the many searches of one fit cheaper, without changing a winner."""

from __future__ import annotations

import numpy as np

from instar._rows import Rows
from instar._types import Floats, Indices

# Leads cost something to keep, and outlast a round only once the units move this little.
_MOST_CHANGES_FOR_LEADS = 0.03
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
        self.centers: Floats | None = None
        self.labels: Indices = np.empty(0, np.intp)
        self._leads: Floats | None = None
        self._is_settling = False

    def search(self, rows: Rows, centers: Floats, distances: Floats | None) -> Indices:
        units = Rows(np.array(centers, rows.dtype), rows.metric, rows.n_threads).prepare()
        losses, leads = None, None
        if (
            self._is_settling
            and self.centers is not None
            and _has_triangles(rows, units, self.centers)
        ):
            leads = np.zeros(len(rows)) if self._leads is None else self._leads
            losses = None if self._leads is None else _losses(units, self.centers)
        is_same_count = self.centers is not None and len(self.centers) == len(centers)
        has_winners = is_same_count and (losses is not None or self._sketch is not None)
        labels = self.labels.copy() if has_winners else np.empty(len(rows), np.intp)
        sketches = (
            (None, None) if self._sketch is None else (self._sketch.rows, self._sketch.of(units))
        )
        self._leads = None  # for an interrupt would leave them half done
        rows.search_again(units.values, labels, has_winners, distances, *sketches, leads, losses)
        if not self._is_settling and distances is None and len(self.labels):
            self._is_settling = int(
                np.count_nonzero(labels != self.labels)
            ) < _MOST_CHANGES_FOR_LEADS * len(rows)
        self.centers, self.labels, self._leads = centers, rows.blanked(labels, -1), leads
        return labels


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
