"""What the models of `n_clusters` free prototypes share."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from instar._base.arguments import is_auto, make_generator
from instar._base.types import Floats, Seed, Start
from instar._data.data import Data
from instar._data.intake import Part
from instar._data.moments import gap_fillers
from instar._files.fields import Reader, Writer, require
from instar._models.base.feed import Learned
from instar._models.base.prototype_model import PrototypeModel
from instar._models.base.prototypes import Prototypes
from instar._training.batch.refinement import Refinement
from instar._training.batch.restarts import Run, best_run
from instar._training.batch.sample import draw_sample
from instar._training.online.driver import Trainer
from instar._training.rounds import run_rounds
from instar._training.starts import (
    FREE_STARTS,
    count_starts,
    count_to_start,
    find_start,
    is_drawn,
    seeds_among,
)

# For k-means as the start of another rule: its own defaults.
_START_TOL = 1e-4
_START_MAX_ITER = 300
_NEVER_DRAWN = np.random.default_rng(0)  # a new one would take a tenth of a small fit


class ClusterModel(PrototypeModel):
    _accepts = "gaps"
    _counts_field = "wins"
    # The weight behind each cell, once one has been missing.
    _cell_wins: Learned[Floats | None] = Learned(None)

    n_clusters: int
    init: Start
    refine: bool | str
    random_state: Seed
    verbose: bool | int

    def _count_to_start(self, data: Data, is_chunk: bool = False) -> int:
        return count_to_start("n_clusters", self.n_clusters, self.init, data, is_chunk)

    def _start(self, data: Data, generator: np.random.Generator, is_chunk: bool = False) -> Floats:
        n_clusters = self._count_to_start(data, is_chunk)
        return find_start(self.init, FREE_STARTS, self._features, data, n_clusters, generator)

    def _refines(self) -> bool:
        if self._features.metric == "dot":  # which has no inertia to lower
            return False
        if is_auto(self.refine):
            return is_drawn(self.init)
        return bool(self.refine)

    def _refinement(
        self, data: Data, generator: np.random.Generator, tol: float, max_iter: int
    ) -> Refinement:
        n_clusters = self._count_to_start(data)
        sample = draw_sample(data, n_clusters, generator)
        if isinstance(self.init, str) and self.init == "k-means++":
            may_copy = not isinstance(sample, Part) or sample.may_copy
            start = seeds_among(sample, n_clusters, generator, may_copy, gap_fillers(data))
        else:
            start = self._start(data, generator)
        return Refinement(data, start, sample, generator, tol, max_iter)

    def _refined_start(self, data: Data, generator: np.random.Generator) -> Floats:
        """The centers of refined k-means, for another rule to go on from."""
        run = self._refinement(data, generator, _START_TOL, _START_MAX_ITER)
        run_rounds(run, _START_MAX_ITER, None)
        return run.state.centers

    def _best_run(
        self, make_run: Callable[[np.random.Generator], Run], n_init: object, max_iter: int
    ) -> Run:
        """Train from `n_init` starts, and keep the run that ends with the least error."""
        draws = is_drawn(self.init) or self._refines()
        generator = make_generator(self.random_state) if draws else _NEVER_DRAWN
        run, self.history_ = best_run(
            lambda: make_run(generator),
            count_starts(self.init, n_init),
            max_iter,
            self._progress_title(),
        )
        return run

    def _begin_stream(self, data: Data) -> None:
        start = self._start(data, make_generator(self.random_state), is_chunk=True)
        self._set_units(start, np.zeros(len(start)))

    def _take_centers(self, centers: Floats) -> None:
        self.n_clusters = len(centers)
        self._set_units(centers, np.ones(len(centers)))

    def _set_units(self, units: Floats, wins: Floats, cell_wins: Floats | None = None) -> None:
        """`cell_wins` is kept unless it is one column for all features."""
        self._prototypes = Prototypes.rounded(self._features, units, wins)
        self._cell_wins = None if cell_wins is None or cell_wins.shape[1] == 1 else cell_wins

    def _copy_to_train(self, has_gaps: bool) -> tuple[Floats, Floats, Floats | None]:
        """The units, their wins and those of their cells, for online steps to update."""
        units, wins = self._prototypes.exact_units(), self._prototypes.counts.copy()
        if self._cell_wins is not None:
            self._cell_wins = self._cell_wins.copy()
        elif has_gaps:
            self._cell_wins = np.repeat(wins[:, None], units.shape[1], axis=1)
        return units, wins, self._cell_wins

    def _end_steps(self, trainer: Trainer, n_rows: int) -> None:
        self._set_units(trainer.units, trainer.wins, self._cell_wins)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(cell_wins=self._cell_wins)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        require(self._prototypes.remainders is not None, "remainders")
        self._cell_wins = None
        if file.has("cell_wins"):
            self._cell_wins = file.floats("cell_wins", self._prototypes.units.shape, least=0)
