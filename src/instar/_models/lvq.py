"""Learning vector quantization: the competitive layer, taught by class labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instar._base.arguments import check_choice, check_count, check_flag, is_auto, make_generator
from instar._base.types import FeatureWeights, Floats, Indices, Mask, Seed, TableLike
from instar._data.data import Data
from instar._data.features import Features
from instar._data.ruling import warn_of_ruling_columns
from instar._data.sources import Source, open_source
from instar._data.targets import (
    KnownClasses,
    class_numbers,
    merge_classes,
    read_partial_labels,
    require_labels,
)
from instar._data.weights import read_weights
from instar._files.fields import Reader, Writer
from instar._models.base.classifier import Classifier
from instar._models.base.estimator import trains
from instar._models.base.feed import Feed, Learned, asks
from instar._models.base.prototypes import PrototypeHolder, Prototypes, prototypes_of
from instar._ops.lvq import LvqRule, class_probabilities, nearest_classes
from instar._ops.search import winner_of_row
from instar._training.clock import Clock
from instar._training.online.driver import Trainer
from instar._training.online.lvq import ClassState, class_means, first_unit, lvq_trainer
from instar._training.rounds import Rounds, run_rounds
from instar.schedules import Inverse, Linear, Schedule, ScheduleLike, as_schedule

_RULES = ("glvq", "lvq1")
_DEFAULT_RATE = Linear(0.15, 0.005)
_OPEN_ENDED_RATE = Inverse(0.06, 0.015)  # gentle, as a class that has passed cannot pull back
_OPEN_ENDED_UNITS = 50  # that a stream's schedule is made for, as more classes may always come
_STEEPNESS = 6.0  # of the sigmoid: a row with a margin of 1/2 teaches a fifth of one on the border
_RELEVANCE_RATE = 0.1  # as a share of the units' rate
_YOUTH = 10.0  # wins, for which a unit that a row has founded is their running mean
_MOST_AUTO_UNITS = 256  # for each class, so that the time grows no faster than the rows
_STREAM_UNITS = 20  # for each class, whose size a stream cannot tell
_LEAST_ROWS_TO_SCALE = 3


class LVQ(Classifier, PrototypeHolder):
    """A classifier of labelled prototypes: a row takes the class of the nearest.

    In training, a row pulls the nearest prototype of its own class, and pushes the nearest of
    any other. NaN marks a missing cell.

    Parameters
    ----------
    prototypes_per_class : "auto" or int
        "auto" is the square root of the class's rows, up to 256; or 20 for a class that a stream
        brings. A class has no more than it has distinct rows.
    rule : {"glvq", "lvq1"}
        "glvq" (Sato and Yamada 1995) moves both prototypes, most for rows near the border between
        them. "lvq1" (Kohonen) moves only the nearer.
    relevance : bool
        Whether to learn a weight for each feature's squared differences (Hammer and Villmann
        2002). It needs ``rule="glvq"``.
    unlabeled : label, optional
        A row with this label, None or NaN teaches nothing. It still counts for `scale`.
    learning_rate : "auto", float, (start, end) or schedule
        From 0 to 1. Under "auto", a prototype that a stream's row has founded is the mean of
        its first ten rows.
    n_epochs : int
    shuffle : bool
        Whether each epoch of `fit` takes the rows in a new random order.
    horizon : int, optional
        The rows that the schedule spans across calls of `partial_fit`; by default 25,000.
    scale : {"auto", None, "standard", "range", "robust"}
    feature_weights : array-like of shape (n_features,) or dict, optional
        Both as for `KMeans`.
    random_state : int, numpy.random.Generator or None
    n_threads : int, optional
    verbose : bool

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    cluster_centers_ : ndarray of shape (n_units, n_features)
    history_ : ndarray of shape (n_iter_,)
        After each epoch, the mean margin of the last few thousand rows: from -1, for rows on a
        prototype of their class, to 1, for rows on one of another.

    Examples
    --------
    >>> LVQ().fit([[0], [1], [8], [9]], ["low", "low", "high", "high"]).predict([[2], [7]])
    array(['low', 'high'], dtype='<U4')
    """

    history_: Learned[Floats] = Learned()
    _class_state: Learned[ClassState] = Learned()
    _clock: Learned[Clock] = Learned()

    def __init__(
        self,
        prototypes_per_class: int | str = "auto",
        *,
        rule: str = "glvq",
        relevance: bool = False,
        unlabeled: object = None,
        learning_rate: str | ScheduleLike = "auto",
        n_epochs: int = 20,
        shuffle: bool = True,
        horizon: int | None = None,
        scale: str | None = "auto",
        feature_weights: FeatureWeights = None,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.rule = rule
        self.relevance = relevance
        self.unlabeled = unlabeled
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs
        self.shuffle = shuffle
        self.horizon = horizon
        self.scale = scale
        self.feature_weights = feature_weights
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def center_classes_(self) -> NDArray[Any]:
        """The class of each prototype."""
        model = self._snapshot()
        return model.classes_[model._class_state.unit_classes]

    @property
    def feature_importances_(self) -> Floats:
        """The relevances of the columns, as `scale` has left them. They add up to 1."""
        model = self._snapshot()
        features, relevances = model._features, model._class_state.relevances
        if relevances is None:
            raise AttributeError("feature_importances_ needs a fit with relevance=True")
        sums = np.bincount(features.origins, relevances, features.n_features).astype(np.float64)
        return sums / float(sums.sum())

    @trains
    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from a k-means of each class.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            Only their ratios matter. A row of weight zero is as good as absent.
        """
        data, classes = self._first_data(X, y, None, sample_weight, is_chunk=False)
        generator, n_classes = make_generator(self.random_state), len(self.classes_)
        sizes = np.zeros(n_classes, np.intp)
        for part in data.parts():
            sizes += np.bincount(classes[part.row_numbers(part.present)], minlength=n_classes)
        units, unit_classes = class_means(data, classes, self._quotas(sizes), generator)
        self._begin(units, unit_classes, np.where(sizes > 0, 0, self._stream_quotas()))
        self._clock = Clock(0, int(self.n_epochs) * data.counts.n_present)

        def epoch() -> float:
            self._learn(data, classes, youth=0, shuffler=generator if self.shuffle else None)
            return self._class_state.mean_margin

        self.history_ = run_rounds(Rounds(epoch), self.n_epochs, self._progress_title())
        self.n_iter_ = len(self.history_)
        return self

    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more chunk of a stream, row by row, in the order given.

        A class may first appear in any chunk, and its first rows become its prototypes. `classes`
        announces some before that, for the columns of `predict_proba`.
        """
        if sample_weight is None and self._feeds(X, y, classes):
            return self
        return self._learn_table(X, y, classes, sample_weight)

    @asks
    def predict(self, X: TableLike) -> Any:
        """Return the class of each row's nearest prototype; the commonest, if it has no cell."""
        model = self._snapshot()
        state = model._class_state
        if state.relevances is None:
            label = winner_of_row(X, model._prototypes, model.n_threads)
            if label is not None:
                return model.classes_[state.unit_classes[label]]
        wins = model._prototypes.counts
        return model._per_row(nearest_classes, X, model._unit_classes(), model.classes_, wins)

    @asks
    def predict_proba(self, X: TableLike) -> Any:
        """Return the classes' probabilities, of shape (n_samples, n_classes).

        They fall with the distance to each class's nearest prototype, as steeply as the margins
        of the training rows bear out.
        """
        model = self._snapshot()
        state = model._class_state
        return model._per_row(
            class_probabilities, X, model._unit_classes(), state.sharpness, model._priors()
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @trains
    def _learn_table(
        self, X: TableLike, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> Self:
        if self.__sklearn_is_fitted__():
            data, numbers = self._later_data(X, y, classes, sample_weight)
        else:
            data, numbers = self._first_data(X, y, classes, sample_weight, is_chunk=True)
            (units, unit_classes), vacancies = first_unit(data, numbers), self._stream_quotas()
            vacancies[unit_classes] -= 1
            self._begin(units, unit_classes, vacancies)
            self._clock = Clock.for_stream(self.horizon, _OPEN_ENDED_UNITS)
            self.n_iter_ = 0
        if data.counts.n_present:
            self._learn(data, numbers, self._youth())
            self.history_ = np.array([self._class_state.mean_margin])
            self.n_iter_ += 1
        return self

    def _open_feed(self, room: int) -> Feed | None:
        known, number = KnownClasses(self.classes_, self.unlabeled), np.zeros(1, np.intp)
        n_spare = min(room, sum(self._class_state.vacancies.tolist()))
        trainer = self._begin_steps(n_spare, number, self._youth())
        return Feed(trainer.feeder(self._features, room), trainer, known.reader_into(number))

    def _close_feed(self, feed: Feed) -> None:
        self._end_steps(feed.trainer, feed.feeder.n_taken)
        self.history_ = np.array([self._class_state.mean_margin])
        self.n_iter_ += feed.feeder.n_taken

    def _per_row(self, function: Any, X: TableLike, *arguments: Any) -> Any:
        data, units = self._features.open(X, self.n_threads), prototypes_of(self).units
        return data.per_row(function, units, self._class_state.relevances, *arguments)

    def _unit_classes(self) -> Indices:
        """Without the spare room that they have in a feed."""
        return self._class_state.unit_classes[: len(self._prototypes.units)]

    def _priors(self) -> Floats:
        wins = np.bincount(self._unit_classes(), self._prototypes.counts, len(self.classes_))
        return np.asarray(wins / wins.sum())

    def _first_data(
        self,
        X: TableLike,
        y: ArrayLike,
        announced: ArrayLike | None,
        weights: ArrayLike | None,
        is_chunk: bool,
    ) -> tuple[Data, Indices]:
        """The rows, of which those without a label have no weight; and their classes' numbers."""
        self._check_settings()
        source = open_source(X, "X")
        labels, is_labeled = read_partial_labels(y, source.shape[0], self.unlabeled)
        require_labels(labels)
        self.classes_ = merge_classes(None, labels, announced)
        features = Features.of(source, self, "euclidean", "gaps").with_levels(source, is_chunk)
        self._features = features.fitted(
            source, self.scale, self.feature_weights, self.n_threads, weights
        )
        data, numbers = self._labeled_data(source, labels, is_labeled, weights, is_kept=True)
        data.check_sizes()
        if not data.counts.n_present:
            raise ValueError("Every labelled row has a sample_weight of zero, or is wholly missing")
        if (
            not is_chunk
            and (features := self._features.without_missing(data)) is not self._features
        ):
            self._features = features._replace(scaling=None).fitted(
                source, self.scale, self.feature_weights, self.n_threads, weights
            )
            data, _ = self._labeled_data(source, labels, is_labeled, weights, is_kept=True)
        if is_chunk and self._features.scaling is not None and data.n_rows < _LEAST_ROWS_TO_SCALE:
            raise ValueError(
                f"A stream learns its scale from its first chunk, which needs "
                f"{_LEAST_ROWS_TO_SCALE} rows at least, got {data.n_rows}"
            )
        if is_auto(self.scale) and self._features.scaling is None:
            warn_of_ruling_columns(data)
        return data, numbers

    def _later_data(
        self, X: TableLike, y: ArrayLike, announced: ArrayLike | None, weights: ArrayLike | None
    ) -> tuple[Data, Indices]:
        source, known = self._features.check(X), self.classes_
        self._features.warn_of_unlearned(source)
        labels, is_labeled = read_partial_labels(y, source.shape[0], self.unlabeled)
        self.classes_ = merge_classes(known, labels if len(labels) else known, announced)
        if len(self.classes_) > len(known):
            numbers = class_numbers(self.classes_, known)
            self._class_state = self._class_state.renumbered(numbers, self._stream_quotas())
        return self._labeled_data(source, labels, is_labeled, weights, is_kept=False)

    def _labeled_data(
        self,
        source: Source,
        labels: NDArray[Any],
        is_labeled: Mask,
        weights: ArrayLike | None,
        is_kept: bool,
    ) -> tuple[Data, Indices]:
        numbers = np.zeros(len(is_labeled), np.intp)
        if len(labels):
            numbers[is_labeled] = class_numbers(self.classes_, labels)
        if len(labels) < len(is_labeled):
            given = read_weights(weights, len(is_labeled))
            weights = is_labeled if given is None else given * is_labeled
        return self._features.open_to_learn(source, self.n_threads, weights, is_kept), numbers

    def _quotas(self, sizes: Indices) -> Indices:
        if is_auto(self.prototypes_per_class):
            return np.minimum(np.ceil(np.sqrt(sizes)), _MOST_AUTO_UNITS).astype(np.intp)
        return self._stream_quotas()

    def _stream_quotas(self) -> Indices:
        given = self.prototypes_per_class
        count = _STREAM_UNITS if is_auto(given) else check_count("prototypes_per_class", given)
        return np.full(len(self.classes_), count, np.intp)

    def _begin(self, units: Floats, unit_classes: Indices, vacancies: Indices) -> None:
        n_relevances = units.shape[1] if check_flag("relevance", self.relevance) else 0
        self._class_state = ClassState.of(unit_classes, vacancies, n_relevances)
        self._prototypes = Prototypes.rounded(self._features, units, np.zeros(len(units)))

    def _learn(
        self,
        data: Data,
        classes: Indices,
        youth: float,
        shuffler: np.random.Generator | None = None,
    ) -> None:
        vacancies = self._class_state.vacancies
        n_spare = int(np.minimum(vacancies, np.bincount(classes, None, len(vacancies))).sum())
        trainer = self._begin_steps(n_spare, classes.take, youth)
        trainer.learn(data, shuffler)
        self._end_steps(trainer, data.counts.n_present)

    def _begin_steps(
        self, n_spare: int, classes: Callable[[Indices], Indices] | Indices, youth: float
    ) -> Trainer:
        is_generalized = check_choice("rule", self.rule, _RULES) == "glvq"
        if self._class_state.relevances is not None and not is_generalized:
            raise ValueError("relevance=True needs rule='glvq', whose gradient it follows")
        rule = LvqRule(is_generalized, _STEEPNESS, youth, _RELEVANCE_RATE)
        learned = self._prototypes.exact_units(), self._prototypes.counts, self._class_state
        trainer, self._class_state = lvq_trainer(
            learned, n_spare, classes, rule, self._rate(), self._clock
        )
        return trainer

    def _end_steps(self, trainer: Trainer, n_rows: int) -> None:
        self._prototypes = Prototypes.rounded(self._features, *trainer.learned())
        self._class_state = self._class_state._replace(unit_classes=self._unit_classes())
        self._clock = self._clock.after(n_rows)

    def _youth(self) -> float:
        return _YOUTH if is_auto(self.learning_rate) else 0

    def _rate(self) -> Schedule:
        if not isinstance(self.learning_rate, str):
            return as_schedule("learning_rate", self.learning_rate, most=1)
        check_choice("learning_rate", self.learning_rate, ("auto",))
        return _OPEN_ENDED_RATE if self._clock.is_open_ended else _DEFAULT_RATE

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._write_classes(file)
        self._prototypes.write(file, "wins")
        self._class_state.write(file)
        self._clock.write(file)
        file.put(history=self.history_)

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._read_classes(file)
        self._features = Features.read(file, self, file.width_of("centers"), "euclidean", "gaps")
        self._prototypes = Prototypes.read(file, self._features, "wins")
        self._class_state = ClassState.read(file, self._prototypes.units, len(self.classes_))
        self._clock = Clock.read(file)
        self.history_ = file.floats("history", (None,))
