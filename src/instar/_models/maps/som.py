"""The self-organizing map."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from instar._base.arguments import check_choice, check_halflife, is_auto, make_generator
from instar._base.lattice import Lattice
from instar._base.runtime import thread_count
from instar._base.types import Floats, Indices, TableLike
from instar._data.data import Data
from instar._data.held import TooFewRows
from instar._data.weights import share_of
from instar._files.fields import Reader, Writer, require
from instar._models.base.feed import Learned, asks
from instar._models.base.prototype_model import PrototypeModel
from instar._models.base.prototypes import Prototypes
from instar._models.maps.settings import MapSettings, as_unit_rows
from instar._ops.rows import Rows, make_rows, total_over
from instar._ops.search import (
    find_n_nearest,
    find_winners,
    look_up,
    paired_distances,
    winner_of_row,
)
from instar._training.batch.kohonen import BatchEpochs
from instar._training.batch.small_maps import MOST_UNITS, relieve_crowded_units
from instar._training.clock import Clock
from instar._training.epochs import Epochs
from instar._training.guidance import Guide, without_targets
from instar._training.link_log import LinkLog
from instar._training.links import find_links
from instar._training.online.driver import Trainer
from instar._training.online.kohonen import Targets, learn_with, map_trainer, online_epochs
from instar._training.rounds import run_rounds
from instar.schedules import as_schedule

_LEAST_FIRST_ROWS = 3  # for anything that is learned from a stream's first chunk

GuideFor = Callable[[Data], Guide | None]
TargetsFor = Callable[[Data, int], Targets]


class SOM(MapSettings, PrototypeModel):
    """Kohonen's self-organizing map.

    NaN marks a missing cell. Distances then use the observed cells, scaled up to the full width.
    A wholly missing row is ignored in training, and predicted as -1.

    Parameters
    ----------
    shape : "auto", int or tuple of one to three ints
        "auto" makes a two-dimensional map of about ``5 sqrt(n_samples)`` units, up to 1,600, with
        sides in the ratio of the data's two leading standard deviations, up to 4.
    lattice : {"rect", "hex"}
        "hex" needs two dimensions.
    wrap : bool, or one for each axis
        Join opposite edges, for a ring, a cylinder or a torus.
    neighborhood : {"gaussian", "bubble", "epanechnikov", "mexican_hat"}
        "mexican_hat" is for online training only.
    algorithm : {"batch", "online"}
        The rule of `fit`. `partial_fit` is always online.
    sigma : "auto", float, (start, end) or schedule
        The neighbourhood's width on the lattice. "auto" goes from 0.3 of the longest side to
        0.5; to 1 for "bubble", and 1.25 for "epanechnikov" and "mexican_hat".
    learning_rate : "auto", float, (start, end) or schedule
        From 0 to 1, for online training. "auto" is ``Linear(0.5, 0.05)``. Here and in `sigma`,
        a pair decays exponentially, or linearly if it ends at 0.
    n_epochs : int
    init : {"pca", "random", "noise"} or array of shape (n_units, n_features)
        A flat map along the principal axes, random rows, or small values about the mean.
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "dot"}
    scale : {"auto", None, "standard", "range", "robust"}
        Give each column an equal say. "auto" is None for a table of numbers, and "standard" once
        there is a categorical column. Prototypes stay in the data's own units.
    feature_weights : array-like of shape (n_features,) or dict, optional
        Multiply the columns' squared differences, after scaling. A column at 0 is carried along.
    shuffle : bool
        Whether each online epoch of `fit` takes the rows in a new random order.
    tol : float
        With constant schedules, stop after an epoch that moves no weight by more than `tol`
        times the data's standard deviation.
    horizon : int, optional
        The rows that the schedules span across calls of `partial_fit`. After that, or after `fit`,
        their end values hold. By default it is 500 a unit, and "auto" schedules fall much sooner,
        so that the map is trained wherever the stream ends.
    halflife : float, optional
        In `partial_fit`, the rows after which old weight counts half in `counts_`.
    random_state : int, numpy.random.Generator or None
    n_threads : int, optional
        The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_units, n_features)
    counts_ : ndarray of shape (n_units,)
        The weight of the rows that each unit has won.
    lattice_ : Lattice
    labels_ : ndarray of shape (n_samples,)
    history_ : ndarray of shape (n_iter_,)
        The quantization error after each epoch.
    n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> colors = np.random.default_rng(0).random((500, 3))
    >>> som = SOM((8, 12), lattice="hex").fit(colors)
    >>> som.weights_.shape
    (8, 12, 3)
    >>> int(som.hits(colors).sum())
    500
    """

    _accepts = "gaps"
    _counts_field = "hits"

    lattice_: Lattice
    _clock: Learned[Clock] = Learned()
    _link_log: Learned[LinkLog] = Learned()

    @classmethod
    def from_centers(cls, centers: TableLike, **params: Any) -> Self:
        """Make a map that predicts without training, and that `partial_fit` can refine.

        Parameters
        ----------
        centers : array-like of shape (n_units, n_features) or (*shape, n_features)
            The first form is a chain, unless `shape` is given.
        **params
            Arguments of the constructor.
        """
        centers, sides = as_unit_rows(centers, params.get("shape", "auto"), "centers")
        return super().from_centers(centers, **params | {"shape": sides})

    @property
    def weights_(self) -> Floats:
        """`cluster_centers_`, viewed as (*shape, n_features)."""
        self._check_fitted()
        return self.cluster_centers_.reshape(*self.lattice_.shape, -1)

    @property
    def positions_(self) -> Floats:
        """The units' coordinates on the lattice, of shape (n_units, n_axes)."""
        self._check_fitted()
        return self.lattice_.positions

    def partial_fit(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more chunk of a stream, row by row, in the order given.

        The first chunk fixes the start, the shape, the scale and the float width. `labels_` and
        `history_` then describe the latest chunk. The arguments are those of `fit`.
        """
        return super().partial_fit(X, y, sample_weight)

    @asks
    def project(self, X: TableLike) -> Any:
        """Return the coordinates of each row's winner, of shape (n_samples, n_axes)."""
        data, prototypes = self._open(X)
        return data.per_row(look_up, prototypes.units, self.positions_)

    @asks
    def hits(self, X: TableLike) -> Indices:
        """Count the rows that each unit wins, in an array of the map's shape."""
        counts: Indices
        if (label := self._if_one_row(winner_of_row, X)) is not None:
            counts = np.bincount(label, minlength=len(self._prototypes.units))
        else:
            data, prototypes = self._open(X)
            counts = data.total(_count_hits, prototypes.units)
        return counts.reshape(self.lattice_.shape)

    def u_matrix(self) -> Floats:
        """Return each prototype's mean distance to its neighbours', in the map's shape."""
        self._check_fitted()
        units, neighbors = self._prototypes.units, self.lattice_.neighbors()
        metric = "euclidean" if self._features.metric == "dot" else self._features.metric
        rows, totals = make_rows(units, metric, thread_count(self.n_threads)), np.zeros(len(units))
        for column in neighbors.T:
            totals += paired_distances(rows, units, np.maximum(column, 0)) * (column >= 0)
        means: Floats = totals / np.maximum((neighbors >= 0).sum(axis=1), 1)
        return means.reshape(self.lattice_.shape)

    def topographic_error(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of rows whose two nearest units do not touch on the lattice."""
        data, prototypes = self._open(X, sample_weight)
        return share_of(*data.total(_count_apart, prototypes.units, self.lattice_))

    def _set_units(self, units: Floats, hits: Floats) -> None:
        self._prototypes = Prototypes.of(self._features, units, hits)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("algorithm", self.algorithm, ("batch", "online"))

    def _fit(self, data: Data, guide: Guide | None = None) -> None:
        if self.algorithm == "batch" and self.neighborhood == "mexican_hat":
            raise ValueError("neighborhood='mexican_hat' needs algorithm='online'")
        n_epochs, tol = int(self.n_epochs), float(self.tol)
        generator = make_generator(self.random_state)
        lattice, start = self._lay_out(self._features, data, generator)
        rule = self._rule_on(lattice, is_open_ended=False)
        rows = data
        if guide is not None:
            data, start = guide.join_rows(rows), guide.join_units(rows, start)
        run: Epochs
        if self.algorithm == "batch":
            clock = Clock(0, n_epochs)
            run = BatchEpochs(data, start, lattice, rule, n_epochs, tol)
        else:
            clock = Clock(0, n_epochs * data.counts.n_present)
            shuffler = generator if self.shuffle else None
            run = online_epochs(data, start, lattice, rule, clock, tol, shuffler)
        self.history_ = run_rounds(run, n_epochs, self._progress_title())
        if self._may_move_units(lattice):
            last = rule._replace(sigma=as_schedule("sigma", float(rule.sigma(1, 1))))
            run = relieve_crowded_units(
                data, lattice, run, lambda start: BatchEpochs(data, start, lattice, last, 1, tol)
            )
            self.history_[-1] = run.error
        self.lattice_ = lattice
        self._clock = clock.at_end()
        if guide is None:
            self._set_units(run.centers, run.hits)
            self._link_log = LinkLog(find_links(rows, run.centers, run.summary))
        else:  # from here on, the rows alone choose their winners
            units = without_targets(rows, run.centers)
            links = find_links(rows, units)
            self._set_units(units, links.weights)
            self._link_log = LinkLog(links)

    def _fit_guided(
        self, X: TableLike, sample_weight: ArrayLike | None, guide_for: GuideFor
    ) -> Self:
        data = self._first_data(X, sample_weight)
        self._fit(data, guide_for(data))
        self._record_fit(data)
        return self

    def _may_move_units(self, lattice: Lattice) -> bool:
        """Whether the map is small, and the user has left its start and its width to it."""
        is_default = is_auto(self.sigma) and isinstance(self.init, str) and self.init == "pca"
        has_batch_rule = self.neighborhood != "mexican_hat" and self._features.metric != "dot"
        return lattice.n_units <= MOST_UNITS and is_default and has_batch_rule

    def _begin_stream(self, data: Data) -> None:
        needs = self._settings_that_need_rows()
        if data.counts.n_present < _LEAST_FIRST_ROWS and needs:
            message = (
                f"A first chunk of {data.counts.n_present} row(s) is too small for "
                f"{' and '.join(needs)}. Pass a larger one, or a shape, scale=None, and "
                "init='noise' or an array"
            )
            shape = as_unit_rows(self.init, self.shape, "init")[1]
            if is_auto(shape):  # which would follow the count of the rows held
                raise ValueError(message)
            n_units = self._given_lattice(shape).n_units
            raise TooFewRows(message).wanting(max(n_units, _LEAST_FIRST_ROWS))
        generator = make_generator(self.random_state)
        self.lattice_, start = self._lay_out(self._features, data, generator)
        self._clock = Clock.for_stream(self.horizon, len(start))
        self._set_units(start, np.zeros(len(start)))
        self._link_log = LinkLog()

    def _settings_that_need_rows(self) -> list[str]:
        needs = []
        if isinstance(self.init, str) and self.init != "noise":
            needs.append(f"init={self.init!r}")
        if isinstance(self.init, str) and is_auto(self.shape):
            needs.append("shape='auto'")
        if not (self.scale is None or is_auto(self.scale)):
            needs.append(f"scale={self.scale!r}")
        return needs

    def _begin_steps(self, n_rows: int, has_gaps: bool, targets: Targets | None = None) -> Trainer:
        rule = self._rule_on(self.lattice_, self._clock.is_open_ended)
        units, hits = self._prototypes.exact_units(), self._prototypes.counts.copy()
        halflife = check_halflife(self.halflife)
        return map_trainer(units, self.lattice_, rule, self._clock, targets, hits, halflife)

    def _end_steps(self, trainer: Trainer, n_rows: int) -> None:
        self._set_units(trainer.units.astype(self._features.dtype, copy=False), trainer.wins)
        self._clock = self._clock.after(n_rows)

    def _learn_with_targets(
        self, X: TableLike, sample_weight: ArrayLike | None, targets_for: TargetsFor
    ) -> Self:
        data = self._open_chunk(X, sample_weight)
        n_rows, targets = data.counts.n_present, targets_for(data, self.lattice_.n_units)
        trainer = self._begin_steps(n_rows, data.counts.n_gapped_parts > 0, targets)
        self._end_steps(learn_with(targets, trainer, data), n_rows)
        self._record_chunk(data)
        self._note_chunk(data)
        return self

    def _take_centers(self, centers: Floats) -> None:
        if is_auto(self.shape):
            self.shape = (len(centers),)
        self.lattice_ = self._given_lattice(self.shape)
        if len(centers) != self.lattice_.n_units:
            raise ValueError(
                f"centers has {len(centers)} rows, but shape {self.lattice_.shape} has "
                f"{self.lattice_.n_units} units"
            )
        self._clock = Clock.for_stream(self.horizon, len(centers)).at_end()
        self._set_units(centers, np.ones(len(centers)))
        self._link_log = LinkLog()

    def _write(self, file: Writer) -> None:
        super()._write(file)
        self._clock.write(file)
        self._link_log.write(file)
        lattice = self.lattice_
        file.put(lattice={"shape": lattice.shape, "kind": lattice.kind, "wrap": lattice.wrap})

    def _read(self, file: Reader) -> None:
        super()._read(file)
        self._clock = Clock.read(file)
        self._link_log = LinkLog.read(file, self._features, self._prototypes.units)
        self.lattice_ = Lattice(**file.value("lattice", dict))
        require(self.lattice_.n_units == len(self._prototypes.units), "lattice")
        require(self._prototypes.counts.any(), "hits")


def fit_guided(som: SOM, X: TableLike, sample_weight: ArrayLike | None, guide_for: GuideFor) -> SOM:
    """A fitted copy of the map, which the rows' targets may have shaped."""
    return copy.copy(som)._fit_guided(X, sample_weight, guide_for)


def learn_with_targets(
    som: SOM, X: TableLike, sample_weight: ArrayLike | None, targets_for: TargetsFor
) -> SOM:
    """A copy of the map after one more chunk. `targets_for` takes it, and the number of units."""
    return copy.copy(som)._learn_with_targets(X, sample_weight, targets_for)


def trainer_with_targets(som: SOM, n_rows: int, targets: Targets) -> Trainer:
    """It leaves the map alone."""
    return som._begin_steps(n_rows, False, targets)


def _count_hits(rows: Rows, units: Floats) -> Indices:
    return np.bincount(find_winners(rows, units) + 1, minlength=len(units) + 1)[1:]


def _count_apart(rows: Rows, units: Floats, lattice: Lattice) -> tuple[float, float]:
    pairs, _ = find_n_nearest(rows, units, min(2, len(units)))
    are_apart = ~lattice.touch(pairs[:, 0], pairs[:, -1])
    return total_over(rows, are_apart, zero_row_value=0), rows.weight
