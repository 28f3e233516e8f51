"""Maps that predict: each unit answers with the mean target of the rows around it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._base.arguments import is_auto
from instar._base.types import Floats, Indices, TableLike
from instar._data.data import Data
from instar._data.held import TooFewRows
from instar._data.moments import Moments, merge_moments, moments_of
from instar._data.sources import Source
from instar._data.weights import read_weights
from instar._files.fields import Reader, Writer, require
from instar._files.storage import read_model, write_model
from instar._models.base.estimator import Estimator, features_of
from instar._models.base.feed import Feed, Learned, TakeTarget
from instar._models.base.learner import (
    after_feed,
    begin_holding,
    read_held,
    record_as_first_chunk,
    room_for_feed,
)
from instar._models.base.prototypes import Prototypes, prototypes_of
from instar._models.maps.settings import MapSettings, with_map_settings
from instar._models.maps.som import SOM, fit_guided, learn_with_targets, trainer_with_targets
from instar._ops.rows import Rows
from instar._ops.search import find_winners, winner_of_row
from instar._training.guidance import Guide, Lesson
from instar._training.online.kohonen import Targets
from instar._training.unit_answers import best_answers, smoothed

# The targets then spread a third as far as the rows. More gains nothing, and costs the map order.
_AUTO_SUPERVISION = 0.1
# A unit's answer outlasts any run of rows without a label, by which its averages would underflow.
_LEAST_AVERAGE = 1e-100


class SupervisedMap(MapSettings, Estimator):
    """The map's fitted attributes and its measures are `som_`'s. It knows only X."""

    som_: Learned[SOM] = Learned()
    # (1 + n_targets, n_units): each unit's running average of 1, which is 0 until a row has
    # reached it, and of the targets. The answers are their ratios.
    _averages: Learned[Floats] = Learned()
    # (n_units + 1, n_targets); the last row is for wholly missing rows.
    _answers: Learned[Floats] = Learned()
    _row_moments: Moments | None = None  # of all the rows that were learned under supervision
    _target_moments: Moments | None = None
    _fed_prototypes: Prototypes | None = None  # only the draft of a feed has them

    @with_map_settings
    def __init__(
        self,
        shape: str | int | Sequence[int] = "auto",
        *,
        supervision: float | str = 0.0,
        **settings: Any,
    ) -> None:
        super().__init__(shape, **settings)
        self.supervision = supervision

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments, here and in `som_`."""
        with self._lock:
            super().set_params(**params)
            if self.__sklearn_is_fitted__():
                self.som_ = copy.copy(self.som_).set_params(**_for_map(params))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _fit_map(
        self, X: TableLike, lesson: Lesson, sample_weight: ArrayLike | None
    ) -> tuple[Indices, Floats]:
        """Returns the winners, and the rows' weights, which are zero for those without one."""
        self._held = self._row_moments = self._target_moments = None
        guide_for = partial(self._guide, lesson, sample_weight)
        self.som_ = fit_guided(self._new_map(), X, sample_weight, guide_for)
        winners = np.asarray(self.som_.labels_)
        return np.maximum(winners, 0), row_weights(sample_weight, len(winners)) * (winners >= 0)

    def _new_map(self) -> SOM:
        return SOM(**_for_map(self.get_params()))

    def _guide(self, lesson: Lesson, sample_weight: ArrayLike | None, data: Data) -> Guide | None:
        share = _share_of_targets(self.supervision)
        if share == 0 or not data.counts.n_present:
            return None
        rows, targets = moments_of(data), lesson.moments(row_weights(sample_weight, data.n_rows))
        if self._row_moments is not None and self._target_moments is not None:
            rows = merge_moments(self._row_moments, rows)
            targets = merge_moments(self._target_moments, targets)
        self._row_moments, self._target_moments = rows, targets
        return Guide.of(lesson, sample_weight, share, rows, targets)

    def _take_sums(
        self, sums: Floats, winners: Indices, weights: Floats, squares: Floats | float
    ) -> None:
        """Take the units' weighted `sums` of targets, given each row's squared target."""
        answers = best_answers(self.som_.lattice_, winners, weights, sums, squares)
        self._averages = np.vstack([np.ones(len(answers)), answers.T])

    def _take_chunk(self, source: Source, lesson: Lesson, sample_weight: ArrayLike | None) -> Self:
        """Learn it, or hold it until the map can start."""
        if (held := self._held) is None:
            try:
                return self._learn_lesson(source, lesson, sample_weight)
            except TooFewRows as shortage:
                held = begin_holding(self._new_map(), source, sample_weight, shortage)
        self._held, chunks = held.after(source, sample_weight, self.n_threads, lesson.targets)
        for chunk in chunks:
            self._learn_lesson(chunk.source, lesson._replace(targets=chunk.targets), chunk.weights)
        if chunks:
            record_as_first_chunk(self.som_, source, sample_weight)
            self.n_iter_ = self.som_.n_iter_
        return self

    def _learn_lesson(self, X: TableLike, lesson: Lesson, sample_weight: ArrayLike | None) -> Self:
        self._learn_chunk(X, lesson, sample_weight)
        return self._finish()

    def _learn_chunk(self, X: TableLike, lesson: Lesson, sample_weight: ArrayLike | None) -> None:
        earlier = self._averages if self.__sklearn_is_fitted__() else None

        def targets_for(data: Data, n_units: int) -> Targets:
            shape = 1 + lesson.n_targets, n_units
            self._averages = np.zeros(shape) if earlier is None else earlier.copy()
            guide = self._guide(lesson, sample_weight, data)
            return Targets(lesson.with_ones, self._averages, guide)

        som = self._new_map() if earlier is None else self.som_
        self.som_ = learn_with_targets(som, X, sample_weight, targets_for)
        if earlier is not None:
            faded = (self._averages[0] < _LEAST_AVERAGE) & (earlier[0] >= _LEAST_AVERAGE)
            self._averages[:, faded] = earlier[:, faded] / earlier[0, faded] * _LEAST_AVERAGE

    def _feed_of(self, room: int, targets: Floats, take_target: TakeTarget) -> Feed | None:
        """`targets` has a 1, and after it the places that `take_target` fills for each row."""
        room = min(room, room_for_feed(self.som_))
        if not room or _share_of_targets(self.supervision):  # each chunk changes the guide
            return None
        # The user may hold the map as it was, and go on to change it.
        self.som_, self._averages = copy.copy(self.som_), self._averages.copy()
        trainer = trainer_with_targets(self.som_, room, Targets(targets, self._averages))
        return Feed(trainer.feeder(self._features, room), trainer, take_target)

    def _show_feed(self, feed: Feed) -> None:
        self._fed_prototypes = Prototypes.shown(self._features, feed.trainer, self._fed_prototypes)

    def _close_feed(self, feed: Feed) -> None:
        self.som_ = after_feed(self.som_, feed)
        self._finish()

    def _answers_to(self, X: TableLike, choose: Callable[[Floats], NDArray[Any]]) -> Any:
        """`choose` takes a table of answers, and returns the result for each."""
        if self._fed_prototypes is not None:
            return choose(self._fed_answer(X, self._fed_prototypes))
        prototypes = prototypes_of(self.som_)
        data = prototypes.features.open(X, self.n_threads)
        return data.per_row(_at_winners, prototypes.units, self._answers, choose)

    def _fed_answer(self, X: TableLike, prototypes: Prototypes) -> Floats:
        """For one row, in a table. Only a unit that no row has reached needs the others."""
        label = winner_of_row(X, prototypes, self.n_threads)
        if label is None:
            label = self._features.open(X, self.n_threads).per_row(find_winners, prototypes.units)
        averages = self._averages[:, label.item()]
        if (reached := averages.item(0)) > 0:
            return np.asarray(averages[1:] / reached)[None]
        return self._average_answers()[label]

    def _average_answers(self) -> Floats:
        reached = self._averages[0]
        if not reached.any():  # a learning rate of 0
            raise ValueError("No row has moved the map, so it has nothing to predict from")
        answers = self._averages[1:].T / np.where(reached > 0, reached, 1)[:, None]
        if reached.all():
            return answers
        nearby = smoothed(self.som_.lattice_, 1, answers, reached)[0]
        return np.where(reached[:, None] > 0, answers, nearby)

    def _finish(self, answers: Floats | None = None) -> Self:
        """Take the units' answers, which by default follow from their averages."""
        som, answers = self.som_, self._average_answers() if answers is None else answers
        self._answers = np.vstack([answers, np.average(answers, 0, prototypes_of(som).counts)])
        self._features = features_of(som)
        self.n_iter_ = som.n_iter_
        return self

    def _store(self, file: Writer) -> None:
        if self._held is None:
            self._write(file)
        else:
            self._held.write(file)
            self._write_held_targets(file, np.asarray(self._held.targets))

    def _restore(self, file: Reader) -> None:
        if file.has("held_rows"):
            held = read_held(self._new_map(), file)
            self._held = held._replace(targets=self._read_held_targets(file, len(held.rows)))
        else:
            self._read(file)

    def _write_held_targets(self, file: Writer, targets: NDArray[Any]) -> None:
        """With what gives them their meaning."""
        raise NotImplementedError

    def _read_held_targets(self, file: Reader, n_rows: int) -> NDArray[Any]:
        raise NotImplementedError

    def _write(self, file: Writer) -> None:
        super()._write(file)
        write_model(file, "som", self.som_)
        file.put(averages=self._averages, answers=self._answers)
        if self._row_moments is not None:
            file.put(row_moments=np.array(self._row_moments))
            file.put(target_moments=np.array(self._target_moments))

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self.som_ = read_model(file, "som", SOM)
        self._features = features_of(self.som_)
        require(file.integer("n_features") == self._features.n_features, "n_features")
        n_units = self.som_.lattice_.n_units
        self._answers = file.floats("answers", (n_units + 1, None))
        self._averages = file.floats("averages", (self._answers.shape[1] + 1, n_units))
        if file.has("row_moments"):
            rows = file.floats("row_moments", (3, self._features.unit_width))
            targets = file.floats("target_moments", (3, self._answers.shape[1]))
            require((rows[::2] >= 0).all() and (targets[::2] >= 0).all(), "row_moments")
            self._row_moments, self._target_moments = Moments(*rows), Moments(*targets)


def row_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    return np.asarray(read_weights(1 if sample_weight is None else sample_weight, n_rows))


def _for_map(params: dict[str, Any]) -> dict[str, Any]:
    return {name: params[name] for name in params.keys() - {"supervision", "unlabeled"}}


def _share_of_targets(supervision: object) -> float:
    if is_auto(supervision):
        return _AUTO_SUPERVISION
    is_number = isinstance(supervision, Real) and not isinstance(supervision, bool)
    if not (is_number and 0 <= (share := float(cast(Real, supervision))) <= 1):
        raise ValueError(f"supervision must be from 0 to 1, or 'auto', got {supervision!r}")
    return share


def _at_winners(
    rows: Rows, units: Floats, answers: Floats, choose: Callable[[Floats], NDArray[Any]]
) -> NDArray[Any]:
    winners = find_winners(rows, units)  # a wholly missing row's -1 takes the last
    return choose(answers[winners]) if len(rows) < len(answers) else choose(answers)[winners]
