"""The chunks of a Dask array as parts. Only a function's arguments and results travel."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Iterable
from typing import Any

import dask
import dask.array
import numpy as np
from numpy.typing import ArrayLike

from instar._input.convert import Source, is_dask, open_source
from instar._input.data import Data, Result
from instar._input.gate import AdmittedRows, Gate, read_weights


class Chunks(Data):
    def __init__(self, source: Source, gate: Gate, weights: Any, is_kept: bool) -> None:
        super().__init__(source, gate)
        table = source.table.rechunk({1: -1})
        if weights is not None:
            if not is_dask(weights):
                weights = dask.array.from_array(
                    read_weights(weights, self.n_rows), (table.chunks[0],), name=False
                )
            if np.isnan(weights.shape).any():
                weights = weights.copy().compute_chunk_sizes()
            if weights.shape != (self.n_rows,):
                raise ValueError(
                    f"sample_weight must have shape ({self.n_rows},), got {weights.shape}"
                )
            weights = weights.rechunk((table.chunks[0],)).to_delayed()
        # Chunks are kept as they are, so that persisted ones are used in place.
        chunks, sizes = table.to_delayed(optimize_graph=False)[:, 0], table.chunks[0]
        self._chunks = [
            (chunks[number], None if weights is None else weights[number], int(first_row))
            for number, first_row in enumerate(np.cumsum(sizes) - sizes)
            if sizes[number]
        ]
        self._sizes = [size for size in sizes if size]
        self.n_parts = len(self._sizes)
        self._client = _cluster_client() if is_kept else None
        self._parts = self._admitted(self._client is not None)
        if self._client is not None:  # which spills what does not fit, and rebuilds what is lost
            self._parts = self._client.compute(self._parts, optimize_graph=False)

    def _admitted(self, is_kept: bool) -> list[Any]:
        # Dask runs a task on each of its threads, so a task takes one.
        admit = _Call(_admit, self.gate._replace(n_threads=1), is_kept)
        return [dask.delayed(admit)(*chunk) for chunk in self._chunks]

    def part(self, number: int) -> AdmittedRows:
        chunk, weights, first_row = dask.compute(*self._chunks[number])
        return self.gate.admit(open_source(chunk, "X"), weights, first_row)

    def each(self, function: Callable[..., Result], *arguments: Any) -> Iterable[Result]:
        call = _Call(function, *arguments)
        results: Iterable[Result]
        if self._client is None:
            results = dask.compute(*(dask.delayed(call)(part) for part in self._parts))
        else:
            results = self._client.gather(self._client.map(call, self._parts, pure=False))
        return results

    def per_row(self, function: Callable[..., Any], *arguments: Any) -> Any:
        probe = self.gate._replace(scaling=None).admit(
            open_source(np.ones((1, self.n_features)), "X")
        )
        sample = function(probe, *arguments)
        results = [
            dask.delayed(_Call(function, *arguments))(part) for part in self._admitted(False)
        ]
        if isinstance(sample, tuple):
            return tuple(
                self._joined([r[at] for r in results], like) for at, like in enumerate(sample)
            )
        return self._joined(results, sample)

    def _joined(self, results: list[Any], like: Any) -> Any:
        return dask.array.concatenate(
            [
                dask.array.from_delayed(result, (size, *like.shape[1:]), like.dtype)
                for result, size in zip(results, self._sizes, strict=True)
            ]
        )


class _Call:
    """A function with its last arguments, in a wrapper that Dask does not search or hash."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments
        self.__name__ = f"instar-{function.__name__}"

    def __call__(self, *first: Any) -> Any:
        return self.function(*first, *self.arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        # Dask would hand arrays over as views of its messages, which are not aligned.
        return _unpickle_call, (self.function, pickle.dumps(self.arguments, protocol=4))


def _unpickle_call(function: Callable[..., Any], arguments: bytes) -> _Call:
    return _Call(function, *pickle.loads(arguments))


def _admit(
    chunk: Any, weights: ArrayLike | None, first_row: int, gate: Gate, is_kept: bool
) -> AdmittedRows:
    rows = gate.admit(open_source(chunk, "X"), weights, first_row)
    # A chunk that came in a message may be unaligned. Without cohorts it would hold up the rest.
    is_original = rows.values is chunk or (
        isinstance(chunk, np.ndarray) and not chunk.flags.aligned
    )
    rows.may_copy = is_kept and is_original
    return rows


def _cluster_client() -> Any:
    """The `distributed` client that computes Dask's collections here, if one does."""
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    return (
        client
        if isinstance(client, getattr(sys.modules.get("distributed"), "Client", ()))
        else None
    )
