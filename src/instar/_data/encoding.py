"""From a table's own columns to columns of numbers, and back.

A categorical column becomes one column for each level, with a 1 in the row's own. Those are the
columns of a model's centers. The kernels see them without the columns that were wholly missing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from instar._base.caching import cached_property
from instar._base.types import Floats, Indices, Mask
from instar._data.levels import Found, Level, Levels, checked_levels
from instar._data.sources import Source
from instar._files.fields import Reader, Writer, require


@dataclass(frozen=True)
class Encoding:
    levels: Levels
    missing: tuple[int, ...] = ()  # the table's columns that had no observed cell

    @classmethod
    def of(cls, source: Source, with_unused: bool) -> Encoding | None:
        """The levels of a frame's columns; None if there are only numbers."""
        frame = source.frame
        found = [] if frame is None else frame.find_levels(with_unused)
        if frame is None or not any(found):
            return None

        def levels_of(at: int, held: Found) -> tuple[Level, ...]:
            column = f"Column {at} ({frame.labels[at]!r}) of {frame.name}"
            return checked_levels(held, column, lambda level: frame.first_row_of(at, level))

        return cls(tuple(held and levels_of(at, held) for at, held in enumerate(found)))

    def without(self, missing: Sequence[int]) -> Encoding:
        levels = tuple(None if at in missing else known for at, known in enumerate(self.levels))
        return Encoding(levels, tuple(missing))

    @property
    def has_levels(self) -> bool:
        return any(self.levels)

    @cached_property
    def widths(self) -> Indices:
        """How many of the centers' columns each of the table's has."""
        return np.array([1 if known is None else len(known) for known in self.levels], np.intp)

    @cached_property
    def origins(self) -> Indices:
        """For each of the centers' columns, the table's that it comes from."""
        return np.repeat(np.arange(len(self.levels)), self.widths)

    @cached_property
    def kept(self) -> Indices:
        """The centers' columns that the kernels see."""
        return np.flatnonzero(~np.isin(self.origins, self.missing))

    @cached_property
    def is_level(self) -> Mask:
        """For each of the kernels' columns."""
        return np.array([known is not None for known in self.levels])[self.origins[self.kept]]

    @cached_property
    def _starts(self) -> Indices:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def _level_numbers(self) -> Indices:
        """For each of the kernels' columns that stands for a level."""
        return (self.kept - self._starts[self.origins[self.kept]])[self.is_level]

    def span_of(self, column: int) -> slice:
        """The centers' columns that one of the table's has."""
        return slice(self._starts[column], self._starts[column] + self.widths[column])

    def apply(self, source: Source, has_gaps: bool) -> Source:
        """The kernels' columns. Without `has_gaps`, a cell without a known level is all zeros."""
        if source.frame is not None:
            source = source.with_table(source.frame.codes(self.levels, self.missing, source.dtype))
        elif self.has_levels:
            raise TypeError("The model has categorical columns, so X must be a data frame")
        origins = self.origins[self.kept]
        if source.library == "dask":
            whole_rows = source.table.rechunk({1: -1})
            table = whole_rows.map_blocks(
                _expand_chunk,
                _Opaque(self),
                has_gaps,
                source.dtype,
                chunks=(whole_rows.chunks[0], (len(origins),)),
                meta=np.empty((0, 0), source.dtype),
            )
            return source._replace(table=table, frame=None, origins=origins)
        table = _Expanded(source, self, has_gaps)
        return source._replace(table=table, library="lazy", frame=None, origins=origins)

    def expand(self, codes: NDArray[Any], has_gaps: bool, dtype: np.dtype[Any]) -> Floats:
        """Column by column, which suits the codes of a frame."""
        cells = codes[:, self.origins[self.kept]].astype(dtype, copy=False)
        if not self.has_levels:
            return cells
        own = cells[:, self.is_level]
        is_own = own == self._level_numbers.astype(dtype)
        cells[:, self.is_level] = np.where(np.isnan(own), own, is_own) if has_gaps else is_own
        return cells

    def with_missing(self, points: Floats) -> Floats:
        """From the kernels' columns to the centers'."""
        if not self.missing:
            return points
        centers = np.full((len(points), len(self.origins)), np.nan, points.dtype)
        centers[:, self.kept] = points
        return centers

    def collapse(self, centers: Floats) -> Floats:
        """From the centers' columns to the table's: each level that has the greatest share."""
        codes = centers[:, self._starts]
        for at, known in enumerate(self.levels):
            if known is not None:
                likeliest = centers[:, self.span_of(at)].argmax(axis=1)
                codes[:, at] = np.where(np.isnan(codes[:, at]), np.nan, likeliest)
        return codes

    def write(self, file: Writer) -> None:
        file.put(levels=self.levels, missing_columns=self.missing)

    @classmethod
    def read(cls, file: Reader, n_columns: int) -> Encoding:
        levels, missing = file.value("levels", list), file.value("missing_columns", list)
        require(len(levels) == n_columns, "levels")
        for known in levels:
            is_plain = type(known) is list and {*map(type, known)} <= {str, int, float, bool}
            require(known is None or (is_plain and 0 < len(known) == len(set(known))), "levels")
        require(all(type(at) is int and 0 <= at < n_columns for at in missing), "missing_columns")
        require(len(set(missing)) < n_columns, "missing_columns")
        return cls(tuple(known and tuple(known) for known in levels)).without(missing)


class _Expanded:
    """A table of codes, which becomes the kernels' columns a few rows at a time."""

    def __init__(self, codes: Source, encoding: Encoding, has_gaps: bool) -> None:
        self._codes = codes
        self._encoding = encoding
        self._has_gaps = has_gaps
        self.shape = codes.shape[0], len(encoding.kept)

    def __getitem__(self, rows: slice) -> _Expanded:
        return _Expanded(self._codes.rows(rows.start, rows.stop), self._encoding, self._has_gaps)

    def cells(self, dtype: np.dtype[Any]) -> Floats:
        dtype, codes = max(dtype, self._codes.dtype), self._codes.array()
        codes = self._codes.read(dtype) if codes is None else codes
        return self._encoding.expand(codes, self._has_gaps, dtype)


class _Opaque:
    """Dask would take a dataclass apart, and look for arrays in it."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding


def _expand_chunk(chunk: Any, held: _Opaque, has_gaps: bool, dtype: np.dtype[Any]) -> Floats:
    codes = np.ma.filled(chunk.astype(dtype, copy=False), np.nan)
    return np.ascontiguousarray(held.encoding.expand(codes, has_gaps, dtype))
