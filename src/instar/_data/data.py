"""A table as the drivers see it: one or more parts, each of which is read in its turn.

Sums add, so a batch rule need not know whether its parts are one array, the blocks of a file, or
the chunks of a cluster. It hands `merged` a function of one part, and a way to merge two results.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from instar._base.caching import cached_property
from instar._base.runtime import check_memory, memory_limit
from instar._base.types import Floats, Indices
from instar._data import layout
from instar._data.intake import Intake, Part
from instar._data.sources import DOUBLE, Source
from instar._data.weights import read_weights
from instar._ops.rows import LEAST_CELL, LEAST_WEIGHT, Rows, as_units, first_bad_row

Result = TypeVar("Result")

_LEAST_BLOCK_ROWS = 1024
# A shuffled pass over several parts holds this share of the memory at a time, and fills it from
# this many places in the table.
_MIXED_SHARE_OF_MEMORY = 1 / 16
_N_STRATA = 512


class RowCounts(NamedTuple):
    n_present: int  # the rows that teach
    weight: float  # of the rows that count in the error
    zero_row_weight: float  # of those among them that do not teach
    n_large_parts: int  # with a cell whose square does not underflow
    n_nonzero_parts: int
    n_gapped_parts: int


class Data:
    n_parts = 1

    def __init__(self, source: Source, intake: Intake) -> None:
        self.source = source
        self.intake = intake
        self.n_rows, self.n_features = source.shape

    def part(self, number: int) -> Part:
        raise NotImplementedError

    def weights_of(self, rows: Indices) -> ArrayLike | None:
        raise NotImplementedError

    def parts(self) -> Iterator[Part]:
        """The parts in order, one at a time, in this process."""
        return map(self.part, range(self.n_parts))

    def mixed_parts(self, generator: np.random.Generator) -> Iterator[Part]:
        """Every row once, in parts that are each a fair sample, even of a sorted table."""
        if self.n_parts == 1:
            yield self.part(0)
            return
        n_bytes = self.n_rows * (self.n_features * self.intake.dtype.itemsize + 32)
        n_samples = int(n_bytes / (memory_limit() * _MIXED_SHARE_OF_MEMORY)) + 1
        n_strata = 1 if n_samples == 1 else max(1, min(_N_STRATA, self.n_rows // n_samples))
        # Each stratum is cut into runs, and gives one run to each sample.
        edges = np.linspace(0, self.n_rows, n_strata * n_samples + 1).astype(np.intp)
        runs = np.arange(n_strata * n_samples).reshape(n_strata, n_samples)
        for sample in generator.permuted(runs, axis=1).T:
            starts, stops = edges[sample], edges[sample + 1]
            rows = np.concatenate(list(map(np.arange, starts, stops)))
            if len(rows):
                part = self.intake.admit(self.source.gather(starts, stops), self.weights_of(rows))
                part.gathered_rows = rows
                yield part

    def merged(
        self,
        merge: Callable[[Result, Result], Result],
        function: Callable[..., Result],
        *arguments: Any,
    ) -> Result:
        """`function(part, *arguments)`, run where each part lies, and merged as it comes.

        `merge` takes the results of two runs of parts, the earlier first.
        """
        return reduce(merge, (function(part, *arguments) for part in self.parts()))

    def total(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`merged` by addition, for a function that returns numbers."""
        return self.merged(np.add, function, *arguments)

    def each(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        """The results of all parts at once, in order. They must be small."""
        return self.merged(operator.add, _listed, function, *arguments)

    def per_row(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The results joined, for a function that returns an array or a tuple of them, by row."""
        wholes: list[Any] = []
        for part in self.parts():
            result = function(part, *arguments)
            arrays = result if isinstance(result, tuple) else (result,)
            if not wholes:
                check_memory("The result", self.n_rows * sum(array[:1].nbytes for array in arrays))
                wholes = [np.empty((self.n_rows, *a.shape[1:]), a.dtype) for a in arrays]
            for whole, array in zip(wholes, arrays, strict=True):
                whole[part.first_row : part.first_row + len(part)] = array
        return tuple(wholes) if isinstance(result, tuple) else wholes[0]

    @property
    def is_sparse(self) -> bool:
        """Whether it is one part, whose zeros the kernels pass over."""
        return self.source.is_sparse and self.part(0).is_sparse

    def as_units(self, points: Floats) -> Floats:
        return as_units(points, self.intake.metric, self.intake.dtype)

    @cached_property
    def counts(self) -> RowCounts:
        return self.merged(_add_counts, _count_rows)

    def check_sizes(self) -> None:
        """Refuse rows to start from, if their sums would lose their digits."""
        if 0 < self.counts.weight < LEAST_WEIGHT:
            raise ValueError(f"All of sample_weight is under {LEAST_WEIGHT:g}. Scale it up")
        if self.counts.n_nonzero_parts and not self.counts.n_large_parts:
            raise ValueError(
                f"All of X is under {LEAST_CELL:g} in size, too small to square. Scale it up"
            )


def _listed(part: Part, function: Callable[..., Result], *arguments: Any) -> list[Result]:
    return [function(part, *arguments)]


def _count_rows(rows: Rows) -> RowCounts:
    is_large = (
        rows.dtype != DOUBLE
        or rows.metric == "cosine"
        or np.abs(rows.read(0)).max() >= LEAST_CELL
        or first_bad_row(rows, LEAST_CELL) is not None
    )
    is_nonzero = is_large or any(cells.any() for _, cells in rows.runs())
    flags = map(int, (is_large, is_nonzero, rows.observed is not None))
    return RowCounts(rows.n_present, rows.weight, rows.zero_row_weight, *flags)


def _add_counts(first: RowCounts, second: RowCounts) -> RowCounts:
    return RowCounts(*map(operator.add, first, second))


class Whole(Data):
    """One part, which is read once."""

    def __init__(
        self, source: Source, intake: Intake, weights: ArrayLike | None, is_kept: bool
    ) -> None:
        super().__init__(source, intake)
        self._part = intake.admit(source, weights)
        if is_kept:
            # No more of a file is held than a block, in int16 as in any other type.
            is_small = layout.is_one_block(source, np.dtype(np.int16))
            self._part.may_copy = source.library not in ("memmap", "sparse") or is_small

    def part(self, number: int) -> Part:
        return self._part

    def merged(self, merge: Any, function: Callable[..., Result], *arguments: Any) -> Result:
        return function(self._part, *arguments)

    def per_row(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(self._part, *arguments)

    total = per_row


class Blocks(Data):
    """Converted a block at a time, in every pass."""

    def __init__(self, source: Source, intake: Intake, weights: ArrayLike | None) -> None:
        super().__init__(source, intake)
        self._weights = read_weights(weights, self.n_rows)
        row_bytes = intake.dtype.itemsize * self.n_features
        self._n_block_rows = max(layout.BLOCK_BYTES // row_bytes, _LEAST_BLOCK_ROWS)
        self.n_parts = -(-self.n_rows // self._n_block_rows)

    def part(self, number: int) -> Part:
        start, stop = number * self._n_block_rows, (number + 1) * self._n_block_rows
        weights = self.weights_of(slice(start, stop))
        return self.intake.admit(self.source.rows(start, stop), weights, start)

    def weights_of(self, rows: Indices | slice) -> Floats | None:
        return None if self._weights is None else self._weights[rows]
