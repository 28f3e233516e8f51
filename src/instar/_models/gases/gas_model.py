"""What the gases share: a graph between the units, and training by epochs."""

from __future__ import annotations

import numpy as np

from instar._base.arguments import check_choice, check_count, make_generator
from instar._base.runtime import thread_count
from instar._base.types import Floats, Indices, Seed
from instar._data.data import Data
from instar._files.fields import Reader, Writer
from instar._models.base.feed import Learned
from instar._models.base.prototype_model import PrototypeModel
from instar._models.base.prototypes import Prototypes, prototypes_of
from instar._ops.gas import Graph
from instar._training.clock import Clock
from instar._training.graph import read_graph, write_graph
from instar._training.links import Links, links_of_graph
from instar._training.online.driver import OnlineEpochs, Trainer
from instar._training.rounds import run_rounds
from instar.schedules import Schedule, ScheduleLike, as_schedule

_GREATEST_AGE = 2**31 - 2  # that the kernels can count to


class GasModel(PrototypeModel):
    _accepts = "gaps"
    _counts_field = "wins"
    _metrics = ("euclidean", "cosine")

    learning_rate: str | ScheduleLike
    max_age: int
    n_epochs: int
    shuffle: bool
    horizon: int | None
    random_state: Seed
    _graph: Learned[Graph] = Learned()
    _clock: Learned[Clock] = Learned()

    def _start(self, data: Data, generator: np.random.Generator, is_chunk: bool) -> Floats:
        raise NotImplementedError

    def _most_units(self) -> int:
        raise NotImplementedError

    def _begin_epoch(self, n_rows: int) -> Trainer:
        raise NotImplementedError

    @property
    def edges_(self) -> Indices:
        """The pairs of units that rows have lain between of late, of shape (n_edges, 2)."""
        return self._snapshot()._graph.edges()

    def _fit(self, data: Data) -> None:
        generator = make_generator(self.random_state)
        start = self._start(data, generator, is_chunk=False)
        self._begin(start, np.zeros(len(start)))
        self._clock = Clock(0, int(self.n_epochs) * data.counts.n_present)

        def epoch(units: Floats, number: int) -> Floats:
            trainer = self._begin_epoch(data.counts.n_present)
            trainer.learn(data, generator if self.shuffle else None)
            self._end_steps(trainer, data.counts.n_present)
            return self._prototypes.units

        run = OnlineEpochs(data, start, epoch, tol=None)
        self.history_ = run_rounds(run, self.n_epochs, self._progress_title())
        self._take_hits(run.hits)

    def _take_hits(self, hits: Floats) -> None:
        """After a fit each row counts once, not once for each epoch."""
        self._prototypes = self._prototypes._replace(counts=hits)

    def _begin_stream(self, data: Data) -> None:
        start = self._start(data, make_generator(self.random_state), is_chunk=True)
        self._begin(start, np.zeros(len(start)))
        self._clock = Clock.for_stream(self.horizon, self._most_units())

    def _take_centers(self, centers: Floats) -> None:
        self._begin(centers, np.ones(len(centers)))
        self._clock = Clock.for_stream(self.horizon, len(centers)).at_end()

    def _begin(self, units: Floats, wins: Floats) -> None:
        self._graph = Graph.empty(len(units))
        self._set_units(units, wins)

    def _end_steps(self, trainer: Trainer, n_rows: int) -> None:
        self._set_units(*trainer.learned())
        self._clock = self._clock.after(n_rows)

    def _set_units(self, units: Floats, wins: Floats) -> None:
        units = units.astype(self._features.dtype, copy=False)
        self._prototypes = Prototypes.of(self._features, units, wins)

    def _kept_links(self) -> Links | None:
        units, counts = prototypes_of(self).units, self._prototypes.counts
        if not (self._graph.uses.any() and counts.any()):
            return None
        return links_of_graph(self._graph, units, counts, thread_count(self.n_threads))

    def _max_age(self) -> int:
        return min(check_count("max_age", self.max_age), _GREATEST_AGE)

    def _schedule(self, name: str, auto: Schedule, most: float) -> Schedule:
        given = getattr(self, name)
        if isinstance(given, str):
            check_choice(name, given, ("auto",))
            return auto
        return as_schedule(name, given, most)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._clock.write(file)
        write_graph(file, self._graph)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._clock = Clock.read(file)
        self._graph = read_graph(file, len(self._prototypes.units))
