"""The first rows of a stream, while they are too few to start from."""

from __future__ import annotations

from collections import UserString
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._base.types import Floats
from instar._data.data import Data
from instar._data.features import Features
from instar._data.intake import Accepts
from instar._data.sources import Source, open_source
from instar._data.weights import read_weights
from instar._files.fields import Reader, Writer, require


class TooFewRows(ValueError):
    """A first chunk is too small, and `n_wanted` rows would do."""

    n_wanted: int

    def wanting(self, n_rows: int) -> TooFewRows:
        self.n_wanted = n_rows
        return self


class Chunk(NamedTuple):
    source: Source
    weights: Floats | None
    targets: NDArray[Any] | None


class HeldRows(NamedTuple):
    features: Features  # plain ones
    rows: Floats
    weights: Floats
    n_wanted: int
    targets: NDArray[Any] | None = None  # a supervised model's, by row

    @classmethod
    def none(cls, features: Features, n_wanted: int) -> HeldRows:
        rows = np.empty((0, features.n_features), features.dtype)
        return cls(features, rows, np.empty(0), n_wanted)

    def after(
        self,
        source: Source,
        sample_weight: ArrayLike | None,
        n_threads: object,
        targets: NDArray[Any] | None = None,
    ) -> tuple[HeldRows | None, list[Chunk]]:
        """What is held after one more chunk; or once there are enough, the chunks to learn.

        The first has just the rows wanted, so it does not matter how they were cut.
        """
        data = self.features.open_to_learn(source, n_threads, sample_weight)
        held, n_taken = self._filled_from(data, targets)
        if len(held.rows) < held.n_wanted:
            return held, []
        if n_taken == data.n_rows:
            return None, [held._as_chunk()]
        weights = read_weights(sample_weight, data.n_rows)
        rest = Chunk(
            data.source.rows(n_taken, data.n_rows),
            None if weights is None else weights[n_taken:],
            None if targets is None else targets[n_taken:],
        )
        return None, [held._as_chunk(), rest]

    def _filled_from(self, data: Data, targets: NDArray[Any] | None) -> tuple[HeldRows, int]:
        """With more rows that teach, up to those wanted. Also returns the first row left over."""
        held = self
        for part in data.parts():
            taken = part.present[: self.n_wanted - len(held.rows)]
            weights = np.ones(len(taken)) if part.weights is None else part.weights[taken]
            held = held._replace(
                rows=np.concatenate([held.rows, part.read(taken)]),
                weights=np.concatenate([held.weights, weights]),
            )
            if targets is not None:
                earlier = targets[:0] if held.targets is None else held.targets
                more = targets[part.row_numbers(taken)]
                held = held._replace(targets=np.concatenate([earlier, more]))
            if len(held.rows) == held.n_wanted:
                return held, part.first_row + int(taken[-1]) + 1
        return held, data.n_rows

    def _as_chunk(self) -> Chunk:
        labels: tuple[object, ...] | None = self.features.columns
        if labels is not None and not self.features.has_names:
            labels = tuple(map(UserString, labels))  # which read the same, and are still not text
        source = open_source(self.rows, "X")._replace(columns=labels)
        return Chunk(source, None if (self.weights == 1).all() else self.weights, self.targets)

    def write(self, file: Writer) -> None:
        self.features.write(file)
        file.put(held_rows=self.rows, held_weights=self.weights, n_wanted=self.n_wanted)
        file.put(metric=self.features.metric)

    @classmethod
    def read(cls, file: Reader, owner: object, metric: str, accepts: Accepts) -> HeldRows:
        rows = file.array("held_rows", (None, None), np.float32, np.float64)
        weights = file.floats("held_weights", (len(rows),), least=0)
        features = Features.read(file, owner, rows.dtype, metric, accepts)
        n_present = features.open_to_learn(rows, 1, weights).counts.n_present
        require(features.are_plain and n_present == len(rows), "held_rows")
        return cls(features, rows, weights, file.integer("n_wanted", least=len(rows) + 1))
