"""What the models of `n_clusters` free prototypes share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from instar._input.arguments import check_count, make_generator
from instar._input.data import Data
from instar._models.prototypes import PrototypeModel
from instar._training.rounds import Training, run_rounds
from instar._training.starts import find_start
from instar._types import Floats, Seed

_STARTS = ("k-means++", "random", "random-partition")


class Run(Training, Protocol):
    centers: Floats


RunType = TypeVar("RunType", bound=Run)


class ClusterModel(PrototypeModel):
    n_clusters: int
    init: str | ArrayLike
    random_state: Seed
    verbose: bool
    _wins: Floats  # the weight behind each center
    _remainders: Floats  # what rounding to float32 took from each center

    def _start(self, data: Data, generator: np.random.Generator, is_chunk: bool = False) -> Floats:
        n_clusters = check_count("n_clusters", self.n_clusters)
        if n_clusters > data.census.n_present and (not is_chunk or isinstance(self.init, str)):
            raise ValueError(
                "n_clusters must be from 1 to the number of rows that have weight "
                f"(n_samples={data.census.n_present}), got {n_clusters}"
                + ". Pass a larger first chunk, or an array as init"
                * is_chunk
            )
        return find_start(self.init, _STARTS, data, n_clusters, generator)

    def _best_run(
        self, data: Data, make_run: Callable[[Floats], RunType], n_init: object, max_iter: object
    ) -> RunType:
        """Train from `n_init` starts, and keep the run that ends with the least error."""
        n_starts, n_rounds = check_count("n_init", n_init), check_count("max_iter", max_iter)
        generator, best = make_generator(self.random_state), None
        for _ in range(n_starts if isinstance(self.init, str) else 1):
            run = make_run(self._start(data, generator))
            history = run_rounds(run, n_rounds, type(self).__name__, self.verbose)
            if best is None or run.error < best.error:
                best, self.history_ = run, history
        assert best is not None
        return best

    def _begin_stream(self, data: Data) -> None:
        start = self._start(data, make_generator(self.random_state), is_chunk=True)
        self._set_centers(start, np.zeros(len(start)), data.gate.dtype)

    def _take_centers(self, centers: Floats) -> None:
        self.n_clusters = len(centers)
        self._set_centers(centers, np.ones(len(centers)), centers.dtype)

    def _exact_centers(self) -> Floats:
        """A float64 copy of the centers, in which even the steps of a long stream count."""
        return self.cluster_centers_ + self._remainders

    def _set_centers(self, centers: Floats, wins: Floats, dtype: np.dtype[np.floating]) -> None:
        self.cluster_centers_, self._wins = centers.astype(dtype, order="C"), wins
        self._remainders = np.subtract(centers, self.cluster_centers_, dtype=np.float64, order="C")
