"""The bounds that set the scale of each feature for the models of boxes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from instar._base.types import Floats
from instar._data.data import Data
from instar._data.features import Features
from instar._data.moments import extremes_of, is_rounding
from instar._data.sources import check_columns
from instar._data.weights import check_unmasked
from instar._data.wild import glance, tame_extremes
from instar._files.fields import Reader, Writer
from instar._ops.rows import GREATEST_CELL

# A feature's range is frozen once it has changed this often from one row to the next. Frozen
# sooner, single rows would each found a category; never frozen, one outlier would blunt the
# vigilance. A feature that has rested, or only blipped, has not yet shown its range.
_CHANGES_TO_FREEZE = 1000
_CHANGES_TO_WAKE = 10  # by which a late feature shows that its new values are no outliers
_ROWS_OF_A_FIT = 10 * _CHANGES_TO_FREEZE  # that it counts as, which freezes all but rare changes
_NO_ENDS = np.array([[np.inf], [-np.inf]])


class Bounds(NamedTuple):
    ends: Floats  # (2, n_features)
    changes_to_freeze: Floats  # for each feature: how many are still to come
    last_row: Floats

    @classmethod
    def empty(cls, features: Features) -> Bounds:
        """The levels of categorical columns have their ends, 0 and 1, from the start."""
        width = features.unit_width
        ends = _with_ends_of_levels(_NO_ENDS.repeat(width, axis=1), features)
        return cls(ends, np.zeros(width) + _CHANGES_TO_FREEZE, np.zeros(width))

    def widened(self, data: Data, is_chunk: bool) -> Bounds:
        """Automatic bounds, after these rows."""
        is_open = self.changes_to_freeze > 0
        if not is_open.any():
            return self
        sample = glance(data)
        low, high = self.ends
        is_first = (low > high).any()
        before = np.concatenate([sample[:1] if is_first else self.last_row[None], sample[:-1]])
        is_change = ~is_rounding(np.abs(sample - before) / 2, sample, data.intake.dtype)
        n_rows = data.n_rows if is_chunk else _ROWS_OF_A_FIT
        left = np.maximum(
            self.changes_to_freeze - is_change.sum(axis=0) * (n_rows / len(sample)), 0
        )
        if not is_first and (self.changes_to_freeze == 0).any():  # the stream is under way
            is_open &= (left <= _CHANGES_TO_FREEZE - _CHANGES_TO_WAKE) | (low == high)
        least, most = tame_extremes(data, extremes_of(data), sample)
        ends = np.where(is_open, [np.minimum(low, least), np.maximum(high, most)], self.ends)
        return Bounds(ends, left, sample[-1].astype(np.float64))

    def limits(self) -> Floats | None:
        """The least and the greatest cells that cannot move an end. None, if no cell can."""
        if not np.count_nonzero(self.changes_to_freeze):
            return None
        return np.where(self.changes_to_freeze > 0, self.ends, [[-np.inf], [np.inf]])

    def after_rows_within(self, rows: Floats) -> Bounds:
        """`widened` by each in turn, for rows within the `limits`."""
        ends, left, last_row = self
        if not np.count_nonzero(left):
            return self
        before = np.concatenate([last_row[None], rows[:-1]])
        is_change = ~is_rounding(np.abs(rows - before) / 2, rows, rows.dtype)
        lefts = np.maximum(left - is_change.cumsum(axis=0), 0)
        last = np.count_nonzero(lefts[:-1].any(axis=1))  # later rows find every feature frozen
        return Bounds(ends, lefts[last].copy(), rows[last].astype(np.float64))

    def given(self, bounds: Any, features: Features) -> Bounds:
        ends = _read_ends(bounds, features)
        if features.encoding is not None:
            ends = _with_ends_of_levels(ends[:, features.origins], features)
        return Bounds(ends, np.zeros(len(self.last_row)), self.last_row)

    def of_cube(self, half_diagonal: float) -> Bounds:
        """Fixed bounds, for a model that takes nothing from them but their size."""
        n_features = len(self.last_row)
        half_sides = np.full(n_features, half_diagonal / n_features**0.5)
        return Bounds(np.array([-half_sides, half_sides]), np.zeros(n_features), self.last_row)

    def scales(self, features: Features, is_automatic: bool) -> Floats:
        """One over each feature's range; 0 for one that has been constant."""
        dtype, ranges = features.dtype, self.ends[1] - self.ends[0]
        if is_automatic:  # a range that is mere rounding must not be stretched to 1
            is_noise = (ranges > 0) & is_rounding(ranges / 2, self.ends[1], dtype)
            ranges = np.where(is_noise, np.abs(self.ends[1]), ranges)
        scales = 1 / np.maximum(ranges, np.finfo(dtype).tiny)
        scales = np.where(ranges > 0, scales, 0 if is_automatic else 1)
        if features.has_levels:
            # Two levels differ in two columns, and as much as the ends of a range. Vigilance is a
            # share of the table's own columns, however many levels they have.
            scales *= np.where(features.is_level, 0.5, 1) * len(scales) / features.n_features
        return scales

    def write(self, file: Writer) -> None:
        file.put(bounds=self.ends, changes_to_freeze=self.changes_to_freeze, last_row=self.last_row)

    @classmethod
    def read(cls, file: Reader, n_features: int) -> Bounds:
        ends = file.floats("bounds", (2, n_features))
        if file.version == 1:  # which had one count for all the features that had varied
            counts = np.where(
                ends[0] < ends[1], file.integer("n_bounding_rows"), _CHANGES_TO_FREEZE
            )
            return cls(ends, counts.astype(np.float64), ends[0])
        counts = file.floats("changes_to_freeze", (n_features,), least=0)
        return cls(ends, counts, file.floats("last_row", (n_features,)))


def _with_ends_of_levels(ends: Floats, features: Features) -> Floats:
    return np.where(features.is_level, [[0], [1]], ends) if features.has_levels else ends


def _read_ends(bounds: Any, features: Features) -> Floats:
    n_features = features.n_features
    ends = np.empty((2, n_features))
    try:
        ends[0], ends[1] = (np.asarray(bound, np.float64) for bound in bounds)
    except (TypeError, ValueError):
        raise ValueError(
            f"bounds must be 'auto' or (low, high), each a number or one for each of the "
            f"{n_features} features, got {bounds!r}"
        ) from None
    for bound in bounds:
        check_unmasked("bounds", bound)
        if hasattr(bound, "iloc"):  # a pandas series, such as a frame's min()
            check_columns(tuple(bound.index), features.columns, "bounds")
    is_finite = np.abs(ends).max() <= GREATEST_CELL[8]
    if not is_finite or np.count_nonzero(ends[0] > ends[1]) or not (ends[0] < ends[1]).any():
        raise ValueError(
            f"bounds must be finite, at most 1e100 in size, with low under high, got {bounds!r}"
        )
    return ends
