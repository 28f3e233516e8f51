"""Rows as the drivers see them: the compiled kernels, with their results allocated."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from instar._runtime import check_memory, core
from instar._types import Floats, Indices


class Rows(core.Rows):
    """A table of rows under a metric. Under cosine, kernels take each row at unit length."""

    idle_weight = 0.0  # of the rows that count in the error but teach nothing

    def __init__(self, values: Floats, metric: str, n_threads: int, is_copy: bool = False) -> None:
        super().__init__(values, metric, n_threads)
        self.may_copy = not is_copy
        self.factors: Floats | None = None
        if metric == "cosine":
            self.factors = np.empty(len(values))
            self.keep_unit_factors(self.factors)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_features(self) -> int:
        return int(self.values.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @cached_property
    def present(self) -> Indices:
        """The rows that have weight."""
        return np.arange(len(self)) if self.weights is None else np.flatnonzero(self.weights)

    @property
    def n_present(self) -> int:
        return len(self) if self.weights is None else len(self.present)

    def as_prototypes(self, which: Indices | slice) -> Floats:
        """A copy of some rows, at unit length under cosine."""
        if self.factors is None:
            return self.values[which].copy()
        return (self.values[which] * self.factors[which, None]).astype(self.dtype)

    def as_seen(self) -> Floats:
        """The values, at unit length under cosine."""
        return self.values if self.factors is None else self.as_prototypes(slice(None))

    def reweighted(self, weights: Floats) -> Rows:
        rows = Rows(self.values, self.metric, self.n_threads)
        rows.set_weights(weights)
        return rows

    def in_float64(self) -> Iterator[Rows]:
        """The rows as float64, a block at a time."""
        n_block_rows = max(1, 2**20 // self.n_features)
        for start in range(0, len(self), n_block_rows):
            block = slice(start, start + n_block_rows)
            rows = Rows(
                self.values[block].astype(np.float64, copy=False), self.metric, self.n_threads
            )
            rows.set_weights(None if self.weights is None else self.weights[block])
            yield rows

    def fit_prototypes(self, points: Floats) -> Floats:
        """Points in the rows' precision, and at unit length under cosine."""
        if self.metric == "cosine":
            points = Rows(np.ascontiguousarray(points), "cosine", 1).as_prototypes(slice(None))
        return np.ascontiguousarray(points, self.dtype)

    def extremes(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each feature."""
        # NumPy reduces narrow rows slowly, so lay many side by side.
        n_abreast = max(1, min(512 // self.n_features, len(self) // 8))
        n_whole = len(self) // n_abreast * n_abreast
        wide, rest = (
            self.values[:n_whole].reshape(-1, n_abreast, self.n_features),
            self.values[n_whole:],
        )
        return np.vstack([wide.min(0), rest]).min(0), np.vstack([wide.max(0), rest]).max(0)

    def expect_many_searches(self, n_units: int) -> None:
        """Keep an int16 copy for the rounded screen, if that pays and is the only copy."""
        if self.may_copy and self.rounding_pays(n_units):
            self.may_copy = False
            # Any origin gives the same winners. One amid the rows keeps the shortlists short.
            origin = self.as_prototypes(slice(None, None, len(self) // 64)).mean(0, np.float64)
            cells = np.empty((len(self), self.n_features + self.n_features % 2), np.int16)
            self.keep_rounded(origin, np.empty((len(self), 2)), cells)

    def labels(self, centers: Floats) -> Indices:
        labels = np.empty(len(self), np.intp)
        self.search(self._own(centers), 1, labels, None)
        return labels

    def nearest(self, centers: Floats) -> tuple[Indices, Floats]:
        labels, distances = np.empty(len(self), np.intp), np.empty(len(self))
        self.search(self._own(centers), 1, labels, distances)
        return labels, distances

    def n_nearest(self, centers: Floats, n: int) -> tuple[Indices, Floats]:
        check_memory(f"A list of the {n} nearest units to {len(self)} rows", 16 * len(self) * n)
        winners, distances = np.empty((len(self), n), np.intp), np.empty((len(self), n))
        self.search(self._own(centers), n, winners, distances)
        return winners, distances

    def distances(self, centers: Floats) -> Floats:
        distances = self._table_for(centers)
        self.all_distances(self._own(centers), distances)
        return distances

    def distances_to(self, centers: Floats, labels: Indices) -> Floats:
        distances = np.empty(len(self))
        self.paired_distances(self._own(centers), labels, distances)
        return distances

    def fuzzy_shares(self, centers: Floats, m: float) -> Floats:
        shares = self._table_for(centers)
        self.memberships(self._own(centers), m, shares)
        return shares

    def fuzzy_sums(self, centers: Floats, m: float) -> tuple[Floats, Floats, float]:
        """For each unit, the sums of u^m x and of u^m; and the objective."""
        sums = np.zeros((self.n_features + 2, core.padded_width(len(centers))))
        self.fuzzy_tally(self._own(centers), m, sums)
        return sums[:-2, : len(centers)].T, sums[-2, : len(centers)].copy(), float(sums[-1, 0])

    def _table_for(self, centers: Floats) -> Floats:
        shape = len(self), len(centers)
        check_memory(f"A result of shape {shape}", self.dtype.itemsize * shape[0] * shape[1])
        return np.empty(shape, self.dtype)

    def _own(self, centers: Floats) -> Floats:
        return np.ascontiguousarray(centers, self.dtype)
