"""Rows as the kernels read them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from instar._base.caching import cached_property
from instar._base.runtime import core
from instar._base.types import Floats, Indices, Mask
from instar._ops.sparse import SparseTable

METRICS = core.METRICS
GREATEST_CELL = core.CELL_LIMITS  # by item size
GREATEST_WEIGHT = core.WEIGHT_LIMIT
LEAST_CELL = core.CELL_FLOOR
LEAST_WEIGHT = core.WEIGHT_FLOOR

_WIDTHS: dict[int, np.dtype[Any]] = {4: np.dtype(np.float32), 8: np.dtype(np.float64)}

plain_rows = core.plain_rows

Results = TypeVar("Results", Indices, Floats)

_CELLS_PER_RUN = 2**16  # which stay in a cache
_CELLS_ABREAST = 512  # NumPy reduces narrow rows slowly, so many are laid side by side
_CELLS_PER_RECOUNT = 2**18


class Rows(core.Rows):
    """A table of rows under a metric. It does not change once `weigh` has finished it.

    Under cosine, kernels take each row at unit length. A row's weight in training is zero if it
    is wholly missing, or under cosine all zeros.
    """

    given_weights: Floats | None = None
    zero_row_weight = 0.0  # under cosine, rows of zeros count in the error but teach nothing
    missing_rows: Indices | None = None  # those without an observed cell

    def __len__(self) -> int:
        n_rows: int = self.stored.shape[0]
        return n_rows

    @property
    def n_features(self) -> int:
        return int(self.stored.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """In which kernels compute, whatever is stored."""
        return _WIDTHS[self.width]

    @property
    def is_sparse(self) -> bool:
        """Whether kernels can pass over the zeros."""
        is_stored_so = isinstance(self.stored, SparseTable)
        return is_stored_so and self.scaling is None and self.observed is None

    def read(self, which: Any = slice(None), feature: int | slice = slice(None)) -> Floats:
        """Some rows as the kernels see them, or one feature of those. Not always a copy."""
        cells: Floats = self.stored[which, feature]
        if self.readers is None:
            return cells
        with np.errstate(over="ignore"):  # as in the kernels, where a check finds the infinity
            if self.scaling is not None:
                cells = self.scaling._make(each[feature] for each in self.scaling).apply(cells)
            return np.ascontiguousarray(cells, self.dtype)

    def runs(self) -> Iterator[tuple[slice, Floats]]:
        """All rows in order, without a copy of the whole: which they are, and their cells."""
        n_rows = len(self) if self.readers is None else _CELLS_PER_RUN // self.n_features + 1
        for start in range(0, len(self), n_rows):
            which = slice(start, start + n_rows)
            yield which, self.read(which)

    @property
    def values(self) -> Floats:
        """All the rows, which is a whole copy unless they are plain."""
        return self.read()

    @property
    def weight(self) -> float:
        """Of all the rows that count in the error."""
        teaching = len(self) if self.weights is None else float(self.weights.sum())
        return teaching + self.zero_row_weight

    @cached_property
    def present(self) -> Indices:
        """The rows that have weight."""
        if self.weights is None:
            return np.arange(len(self), dtype=np.intp)
        return np.flatnonzero(self.weights)

    @property
    def n_present(self) -> int:
        return len(self) if self.weights is None else len(self.present)


def make_rows(values: Floats, metric: str, n_threads: int, weights: Floats | None = None) -> Rows:
    """Rows of values that need no check, such as prototypes."""
    rows = Rows(kernel_array(values, values.dtype), metric, n_threads)
    weigh(rows, weights)
    return rows


def rows_with_gaps(
    values: Floats, observed: Floats | None, metric: str, n_threads: int, weights: Floats | None
) -> Rows:
    """`make_rows`, for rows taken from others, along with their counts of observed cells."""
    stored = values if isinstance(values, SparseTable) else kernel_array(values, values.dtype)
    rows = Rows(stored, metric, n_threads)
    _take_observed(rows, observed)
    weigh(rows, weights)
    return rows


def reweighed(rows: Rows, weights: Floats | None, metric: str | None = None) -> Rows:
    """The same rows with other weights, and perhaps under another metric."""
    twin = Rows(rows.stored, metric or rows.metric, rows.n_threads, rows.width, rows.scaling)
    _take_observed(twin, rows.observed)
    weigh(twin, weights)
    return twin


def _take_observed(rows: Rows, observed: Floats | None) -> None:
    if observed is not None:
        rows.set_observed(observed)
        rows.missing_rows = np.flatnonzero(observed == 0)


def kernel_array(array: Floats, dtype: np.dtype[Any]) -> Floats:
    """The array in this width, in C order and aligned; a copy only if it is not so already."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def first_bad_row(rows: Rows, limit: float) -> int | None:
    """The first row with a cell that is NaN, or reaches `limit` in size."""
    return core.find_bad_row(rows, limit)


def note_gaps(rows: Rows, limit: float, says: Floats | None = None) -> int | None:
    """Take NaN as missing. Returns the first row with a cell that reaches `limit`, if any.

    With `says`, a row is as complete as its observed columns have say.
    """
    counts = np.empty(len(rows))
    rows.keep_observed(np.nextafter(rows.dtype.type(limit), 0), counts)
    if says is not None:
        _recount(rows, counts, says * (rows.n_features / says.sum()))
    rows.missing_rows = np.flatnonzero(counts == 0)
    return int(counts.argmin()) if counts.min() < 0 else None


def _recount(rows: Rows, counts: Floats, says: Floats) -> None:
    gapped = np.flatnonzero((counts > 0) & (counts < rows.n_features))
    most = np.nextafter(rows.n_features, 0)  # by which the kernels know a row with gaps
    for block in np.array_split(gapped, len(gapped) * rows.n_features // _CELLS_PER_RECOUNT + 1):
        is_observed = ~np.isnan(rows.read(block))
        counts[block] = np.minimum(np.einsum("rf,f->r", is_observed, says), most)


def weigh(rows: Rows, weights: Floats | None) -> None:
    """Finish new rows: give each its weight in training, and under cosine its length."""
    rows.given_weights = weights
    if rows.missing_rows is not None and len(rows.missing_rows):
        weights = np.ones(len(rows)) if weights is None else weights.copy()
        weights[rows.missing_rows] = 0
    if rows.metric == "cosine":
        inverse_lengths = np.empty(len(rows))
        rows.keep_unit_factors(inverse_lengths)
        if np.count_nonzero(inverse_lengths) < len(inverse_lengths):
            rows.zero_row_weight = weighted_sum(inverse_lengths == 0, weights)
            weights = (inverse_lengths > 0) * (1.0 if weights is None else weights)
    if weights is not None:
        rows.set_weights(weights)


def weighted_sum(values: Any, weights: Floats | None) -> float:
    return float(np.add.reduce(values if weights is None else values * weights, axis=None))


def total_over(rows: Rows, values: Any, zero_row_value: float) -> float:
    """The weighted sum of a value for each row. It overwrites those of wholly missing rows."""
    values = fill_missing_rows(rows, values, 0)
    return weighted_sum(values, rows.weights) + zero_row_value * rows.zero_row_weight


def fill_missing_rows(rows: Rows, results: Results, filler: float) -> Results:
    """Put `filler` into the results of each wholly missing row."""
    if rows.missing_rows is not None:
        results[rows.missing_rows] = filler
    return results


def points_of(rows: Rows, which: Indices | slice) -> Floats:
    """A copy of some rows, at unit length under cosine."""
    if rows.factors is None:
        return rows.read(which).copy()
    return (rows.read(which) * rows.factors[which, None]).astype(rows.dtype)


def table_of_points(rows: Rows, which: Indices | slice) -> Any:
    """`points_of`, to be read as rows again: sparse rows stay sparse."""
    if not rows.is_sparse:
        return points_of(rows, which)
    table = rows.stored.take(which)
    if rows.factors is None:
        return table
    return table.with_cells(table.cells * rows.factors[which][table.cell_rows()], rows.dtype)


def filled_points(rows: Rows, which: Indices, fillers: Floats | None) -> Floats:
    """`points_of` as units, with `fillers` in any gaps: one point for all, or one for each."""
    points = points_of(rows, which)
    if rows.observed is None or fillers is None:
        return points
    is_missing = np.isnan(points)
    filled = as_units(np.where(is_missing, fillers, points), rows.metric, rows.dtype)
    return np.where(is_missing.any(axis=1, keepdims=True), filled, points)


def all_points(rows: Rows) -> Floats:
    """The values, at unit length under cosine. Not always a copy."""
    return rows.values if rows.factors is None else points_of(rows, slice(None))


def as_units(points: Floats, metric: str, dtype: np.dtype[Any]) -> Floats:
    """Points in the given width, and at unit length under cosine."""
    if metric == "cosine":
        points = all_points(make_rows(points, metric, 1))
    return np.ascontiguousarray(points, dtype)


def extremes(rows: Rows) -> Floats:
    """The least and the greatest observed value of each feature, in the rows with weight."""
    if rows.is_sparse:
        return np.asarray(rows.stored.take(rows.present).extremes())
    has_weight = None if rows.n_present == len(rows) else np.asarray(rows.weights) > 0
    least = most = np.full(rows.n_features, np.nan, rows.dtype)
    for which, cells in rows.runs():
        counted = None if has_weight is None else has_weight[which]
        least = np.fmin(least, _reduced(np.fmin, cells, counted))
        most = np.fmax(most, _reduced(np.fmax, cells, counted))
    return np.array([least, most])


def _reduced(end: np.ufunc, cells: Floats, counted: Mask | None) -> Floats:
    if counted is not None:
        return np.asarray(end.reduce(cells, 0, where=counted[:, None], initial=np.nan))
    n_rows, n_features = cells.shape
    n_abreast = max(1, min(_CELLS_ABREAST // n_features, n_rows // 8))
    n_whole = n_rows // n_abreast * n_abreast
    wide, rest = cells[:n_whole].reshape(-1, n_abreast, n_features), cells[n_whole:]
    return np.asarray(end.reduce(np.vstack([end.reduce(wide), rest])))
