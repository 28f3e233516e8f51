"""Statistics of values by the group of their row, gathered a block at a time.

A row's group is a number under `n_groups`, or -1 for none. A missing value counts nowhere.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from instar._base.runtime import check_memory
from instar._base.types import Floats, Indices
from instar._data.data import Result
from instar._data.intake import Intake
from instar._data.moments import Moments, merge_moments
from instar._data.sources import DOUBLE, Source
from instar._data.variables import Variables
from instar._ops.rows import make_rows
from instar._ops.sums import group_moments, pooled, tally_once

_CELLS_PER_BLOCK = 2**19
_CELLS_TO_SORT = 2**24  # at a time, for medians


class Grouping(NamedTuple):
    groups: Any  # of the rows; an array, or Dask's
    n_groups: int
    n_threads: int

    def means(self, values: Source) -> Floats:
        weights, means = self._merged(_merge_means, _means, values, self.n_threads)
        return np.where(weights > 0, means, np.nan)

    def sums(self, values: Source) -> Floats:
        sums: Floats = self._merged(np.add, _sums, values)
        return sums

    def profile(self, variables: Variables) -> Profile:
        widths = [len(known or ()) for known in variables.levels]
        check_memory("A count for each level in each group", 8 * self.n_groups * sum(widths))
        return self._merged(Profile.merge, _profile, variables.cells, widths)

    def medians(self, values: Source) -> Floats:
        if values.library == "dask":
            raise ValueError(
                "A median needs all of a column at once, so its values cannot be in Dask. "
                "Compute them first, or take the mean"
            )
        groups = np.asarray(self.groups)
        order = np.argsort(groups, kind="stable")
        edges = np.searchsorted(groups[order], np.arange(self.n_groups + 1))
        medians = np.full((self.n_groups, values.shape[1]), np.nan)
        width = max(1, _CELLS_TO_SORT // len(groups))
        for first in range(0, values.shape[1], width):
            columns = slice(first, first + width)
            cells = np.empty((len(groups), medians[:, columns].shape[1]))
            for rows, block in _blocks(values):
                cells[rows] = _checked_cells(block, rows.start)[:, columns]
            for group in np.flatnonzero(np.diff(edges)):
                medians[group, columns] = _medians(cells[order[edges[group] : edges[group + 1]]])
        return medians

    def _merged(
        self,
        merge: Callable[[Result, Result], Result],
        function: Callable[..., Result],
        values: Source,
        *arguments: Any,
    ) -> Result:
        """`function(block, first_row, bins, n_groups, *arguments)` over all the rows."""
        arguments = (merge, function, self.n_groups, *arguments)
        if values.library != "dask":
            return _over_blocks(values, np.asarray(self.groups), 0, *arguments)  # type: ignore[no-any-return]
        from instar._data.chunks import merged_beside  # which imports Dask

        return merged_beside(values, self.groups, merge, _over_blocks, *arguments)


class Profile(NamedTuple):
    """What each group's rows hold."""

    sizes: Indices
    moments: Moments  # each of shape (n_groups, n_columns); for levels, of their codes
    counts: list[Indices]  # for each column, (n_groups, n_levels); without a level for numbers

    def merge(self, other: Profile) -> Profile:
        counts = [own + more for own, more in zip(self.counts, other.counts, strict=True)]
        return Profile(self.sizes + other.sizes, merge_moments(self.moments, other.moments), counts)

    @property
    def means(self) -> Floats:
        return np.where(self.moments.weights > 0, self.moments.means, np.nan)

    @property
    def deviations(self) -> Floats:
        return np.where(self.moments.weights > 0, np.sqrt(self.moments.variances), np.nan)

    def expanded(self) -> Profile:
        """With a column of zeros and ones for each level, in place of its codes."""
        columns = []
        for at, counts in enumerate(self.counts):
            weights, means, scatters = (table[:, [at]] for table in self.moments)
            if counts.size:
                means = counts / np.maximum(weights, 1)
                weights, scatters = np.broadcast_to(weights, means.shape), counts * (1 - means)
            columns.append((weights, means, scatters))
        return Profile(self.sizes, Moments(*map(np.hstack, zip(*columns, strict=True))), [])

    def overall(self) -> tuple[Moments, Floats]:
        """The moments of each column over all groups, and the part of its scatter between them."""
        weights, means, scatters = self.moments
        totals = weights.sum(axis=0)
        # About the largest group's mean, so that a constant column has no scatter at all.
        anchors = np.take_along_axis(means, weights.argmax(axis=0)[None], axis=0)[0]
        mean = anchors + (weights * (means - anchors)).sum(axis=0) / np.maximum(totals, 1)
        between = (weights * (means - mean) ** 2).sum(axis=0)
        return Moments(totals, mean, scatters.sum(axis=0) + between), between


def _blocks(values: Source) -> Iterator[tuple[slice, Source]]:
    n_rows, n_columns = values.shape
    step = max(1, _CELLS_PER_BLOCK // n_columns)
    if values.library == "lazy":  # each column of a frame is sliced apart
        step = max(step, 2**14)
    for start in range(0, n_rows, step):
        yield slice(start, start + step), values.rows(start, start + step)


def _over_blocks(
    values: Source,
    groups: Indices,
    first_row: int,
    merge: Callable[[Any, Any], Any],
    function: Callable[..., Any],
    n_groups: int,
    *arguments: Any,
) -> Any:
    """The rows without a group go into one more bin, which `function` drops."""
    is_one_pass = function is _means and values.is_ready_as(values.dtype)
    blocks = [(slice(0, None), values)] if is_one_pass else _blocks(values)
    bins = groups if groups.min() >= 0 else np.where(groups < 0, n_groups, groups)
    results = (
        function(block, first_row + rows.start, bins[rows], n_groups, *arguments)
        for rows, block in blocks
    )
    return reduce(merge, results)


def _admitted(block: Source, first_row: int, n_threads: int = 1) -> Any:
    return Intake(DOUBLE, "euclidean", n_threads, "values", "gaps").admit(block, None, first_row)


def _checked_cells(block: Source, first_row: int) -> Floats:
    cells: Floats = _admitted(block.with_table(block.read(DOUBLE)), first_row).read()
    return cells


def _means(
    block: Source, first_row: int, bins: Indices, n_groups: int, n_threads: int
) -> tuple[Floats, Floats]:
    """The weight behind each mean, and the means."""
    cells = block.read(block.dtype)
    anchors = np.zeros((n_groups + 1, cells.shape[1]))
    # A cell that needs a look shows in the sums, so clean values are read only once.
    summary = tally_once(make_rows(cells, "euclidean", n_threads), anchors, bins)
    if np.isfinite(summary.means).all():
        return summary.cell_weights[:-1], summary.means[:-1]
    results = []
    for rows, piece in _blocks(block.with_table(cells)):
        part = _admitted(piece, first_row + rows.start, n_threads)
        summary = tally_once(part, anchors, bins[rows])
        results.append((summary.cell_weights[:-1], summary.means[:-1]))
    return reduce(_merge_means, results)


def _merge_means(
    first: tuple[Floats, Floats], second: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    return pooled(*first, *second)[:2]


def _sums(block: Source, first_row: int, bins: Indices, n_groups: int) -> Floats:
    cells = _checked_cells(block, first_row)
    n_columns = cells.shape[1]
    # A bin for each group and column. Missing cells join the rows without a group.
    places = np.where(np.isnan(cells), n_groups, bins[:, None]) * n_columns + np.arange(n_columns)
    totals = np.bincount(places.ravel(), cells.ravel(), (n_groups + 1) * n_columns)
    return totals.reshape(-1, n_columns)[:-1].astype(np.float64, copy=False)


def _profile(
    block: Source, first_row: int, bins: Indices, n_groups: int, widths: list[int]
) -> Profile:
    part = _admitted(block, first_row)
    moments = Moments(*group_moments(part, bins, n_groups + 1)[:, :-1])
    no_counts = np.zeros((n_groups, 0), np.intp)
    counts = [
        _level_counts(part.read(feature=at), bins, n_groups, n_levels) if n_levels else no_counts
        for at, n_levels in enumerate(widths)
    ]
    return Profile(np.bincount(bins, minlength=n_groups + 1)[:-1], moments, counts)


def _level_counts(codes: Floats, bins: Indices, n_groups: int, n_levels: int) -> Indices:
    is_known = ~np.isnan(codes)
    pairs = bins[is_known] * n_levels + codes[is_known].astype(np.intp)
    return np.bincount(pairs, minlength=(n_groups + 1) * n_levels).reshape(-1, n_levels)[:-1]


def _medians(cells: Floats) -> Floats:
    ordered, counts = np.sort(cells, axis=0), (~np.isnan(cells)).sum(axis=0)  # NaN sorts last
    middles = np.take_along_axis(ordered, np.array([(counts - 1) // 2, counts // 2]), axis=0)
    return np.asarray(middles.mean(axis=0))
