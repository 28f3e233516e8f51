"""The links that a model keeps, as a stream goes on.

Linking rows starts with a search for each unit's neighbours, which a small chunk cannot pay for.
So rows wait in a buffer of fixed size, until there are a few for each unit.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from instar._base.types import Floats
from instar._data.data import Data
from instar._data.features import Features
from instar._files.fields import Reader, Writer, require
from instar._ops.rows import make_rows
from instar._ops.search import find_winners
from instar._training.links import Links, find_links

# In a stream the units move on, so old links fade: by 1/e for this many rows a unit.
_ROWS_TO_FADE = 100
_WAITING_ROWS_PER_UNIT = 4
_LEAST_WAITING_ROWS = 512  # which pay for Python's share of the linking


def _fading(n_rows: int, n_units: int) -> float:
    return math.exp(-n_rows / (_ROWS_TO_FADE * n_units))


class Buffer(NamedTuple):
    """Rows in the units' terms. Copies of a model share it, and each reads only its own start."""

    values: Floats
    weights: Floats
    end: dict[int, bool]  # its one key is the first free place; the log that takes it may write

    @classmethod
    def empty(cls, units: Floats) -> Buffer:
        size = max(_LEAST_WAITING_ROWS, _WAITING_ROWS_PER_UNIT * len(units))
        return cls(np.zeros((size, units.shape[1]), units.dtype), np.ones(size), {0: True})

    def first(self, n_rows: int) -> Buffer:
        """A copy without the later rows."""
        values, weights = np.zeros_like(self.values), np.ones_like(self.weights)
        values[:n_rows], weights[:n_rows] = self.values[:n_rows], self.weights[:n_rows]
        return Buffer(values, weights, {n_rows: True})


class LinkLog(NamedTuple):
    links: Links | None = None
    buffer: Buffer | None = None  # once there is a stream
    n_waiting: int = 0

    @property
    def room(self) -> int:
        """How many more rows fit in the buffer. The last has them all linked."""
        return 0 if self.buffer is None else len(self.buffer.values) - self.n_waiting

    def with_rows(self, rows: Floats, features: Features, units: Floats) -> LinkLog:
        """With more single rows, for which there is `room`. The `units` are those after them."""
        assert self.buffer is not None
        return self._with_waiting(self.buffer, rows, None)._settled_if_full(features, units, 1)

    def with_chunk(self, data: Data, features: Features, units: Floats) -> LinkLog:
        log, buffer = self, self.buffer or Buffer.empty(units)
        n_rows, size, n_threads = data.counts.n_present, len(buffer.values), data.intake.n_threads
        if self.links is None or n_rows >= size or self.n_waiting + n_rows > size:
            links = _added(self.settled(features, units, n_threads), data, units)
            return LinkLog(links, Buffer.empty(units) if self.n_waiting else buffer)
        for part in data.parts():
            weights = None if part.weights is None else part.weights[part.present]
            log = log._with_waiting(log.buffer or buffer, part.read(part.present), weights)
        return log._settled_if_full(features, units, n_threads)

    def settled(self, features: Features, units: Floats, n_threads: object) -> Links | None:
        """The links with those of the waiting rows."""
        if not self.n_waiting:
            return self.links
        values, weights = self._waiting()
        return _added(self.links, features.open_encoded(values, n_threads, weights), units)

    def write(self, file: Writer) -> None:
        if self.links is not None:
            self.links.write(file)
        if self.buffer is not None:
            file.put(n_waiting=self.n_waiting)
        if self.n_waiting:
            values, weights = self._waiting()
            file.put(waiting_rows=values, waiting_weights=weights)

    @classmethod
    def read(cls, file: Reader, features: Features, units: Floats) -> LinkLog:
        if not file.has("link_weights"):
            return cls()
        log = cls(Links.read(file, units))
        if not file.has("n_waiting"):
            return log
        buffer, n_waiting = Buffer.empty(units), file.integer("n_waiting")
        if not n_waiting:
            return log._replace(buffer=buffer)
        values = file.array("waiting_rows", (n_waiting, units.shape[1]), units.dtype)
        weights = file.floats("waiting_weights", (len(values),), least=0)
        n_present = features.open_encoded(values, 1, weights).counts.n_present
        require(n_present == len(values) < len(buffer.values), "waiting_rows")
        return log._with_waiting(buffer, values, weights)

    def __reduce__(self) -> tuple[Any, ...]:
        links, buffer, n_waiting = self
        return LinkLog, (links, buffer and buffer.first(n_waiting), n_waiting)

    def _settled_if_full(self, features: Features, units: Floats, n_threads: object) -> LinkLog:
        if self.room:
            return self
        return LinkLog(self.settled(features, units, n_threads), Buffer.empty(units))

    def _waiting(self) -> tuple[Floats, Floats]:
        assert self.buffer is not None
        return self.buffer.values[: self.n_waiting], self.buffer.weights[: self.n_waiting]

    def _with_waiting(self, buffer: Buffer, values: Floats, weights: Floats | None) -> LinkLog:
        start = self.n_waiting
        stop = start + len(values)
        if not buffer.end.pop(start, False):  # a copy of the model has gone its own way
            buffer = buffer.first(start)
            buffer.end.clear()
        buffer.values[start:stop] = values
        if weights is not None:
            buffer.weights[start:stop] = weights
        buffer.end[stop] = True
        return LinkLog(self.links, buffer, stop)


def _added(earlier: Links | None, data: Data, units: Floats) -> Links:
    """The earlier links fade. A unit forgets its rows, once it no longer wins their mean."""
    if earlier is not None:
        means = make_rows(earlier.means, data.intake.metric, data.intake.n_threads)
        has_stayed = find_winners(means, units) == np.arange(len(units))
        kept = has_stayed * _fading(data.counts.n_present, len(units))
        weights = earlier.weights * kept
        earlier = earlier._replace(
            weights=weights,
            scatters=earlier.scatters * kept,
            strengths=earlier.strengths * kept[:, None],
            n_rows=earlier.n_rows * float(weights.sum() / earlier.weights.sum()),
        )
    return find_links(data, units, earlier=earlier)
