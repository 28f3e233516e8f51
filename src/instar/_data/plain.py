"""A small table that has taken the short way in: see ccore/python/plain.pxi."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from instar._base.caching import cached_property
from instar._base.types import TableLike
from instar._data.data import Whole
from instar._data.intake import Intake, Part
from instar._data.sources import Source, open_source
from instar._ops.rows import weigh

IntakeFor = Callable[[np.dtype[Any], object], Intake]


class PlainPart(Part):
    first_row = 0


class PlainData(Whole):
    """What few callers need is worked out when they ask."""

    def __init__(self, part: PlainPart, X: TableLike, intake_for: IntakeFor) -> None:
        if part.metric == "cosine":
            weigh(part, None)
        self._part = part
        self._table = X
        self._intake_for = intake_for
        self.n_rows, self.n_features = part.stored.shape

    @cached_property
    def source(self) -> Source:
        return open_source(self._table, "X")

    @cached_property
    def intake(self) -> Intake:
        return self._intake_for(self._part.dtype, self._part.n_threads)
