"""The self-organizing map."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from instar._input.arguments import (
    check_choice,
    check_count,
    check_flag,
    check_number,
    make_generator,
)
from instar._input.convert import Scaling, Source, with_filled_columns
from instar._input.data import Data, open_data
from instar._input.gate import AdmittedRows, Gate, share_of
from instar._input.rows import Rows
from instar._lattice import Lattice
from instar._models.map_settings import MapSettings, as_unit_rows, is_auto
from instar._models.prototypes import PrototypeModel, look_up
from instar._models.segments import Segments
from instar._runtime import core, thread_count
from instar._training.batch import measure
from instar._training.epochs import stream_horizon
from instar._training.kohonen import BatchEpochs, Targets, learn_online, online_epochs
from instar._training.moments import find_scaling
from instar._training.rounds import run_rounds
from instar._types import Floats, Indices, TableLike


class SOM(MapSettings, PrototypeModel):
    """Kohonen's self-organizing map.

    NaN marks a missing cell. Distances then use the observed cells, scaled up to the full width.
    A wholly missing row is ignored in training, and predicted as -1.

    Parameters
    ----------
    shape : "auto", int or tuple of one to three ints
        "auto" makes a two-dimensional map of about ``5 sqrt(n_samples)`` units, with sides in
        the ratio of the data's two leading standard deviations.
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
    scale : {None, "standard", "range"}
        Bring each feature to a standard deviation, or a range, of 1. Distances are then in
        scaled units, and prototypes stay in the data's own.
    shuffle : bool
        Whether each online epoch of `fit` takes the rows in a new random order.
    tol : float
        With constant schedules, stop after an epoch that moves no weight by more than `tol`
        times the data's standard deviation.
    horizon : int, optional
        The rows that the schedules span across calls of `partial_fit`; by default 500 a unit.
        After that, or after `fit`, their end values hold.
    random_state : int, numpy.random.Generator or None
    n_threads : int, optional
        The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_units, n_features)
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

    lattice_: Lattice
    _scaling: Scaling | None = None
    _scaled_centers: Floats | None = None
    _hits: Floats  # the weight of the training rows that each unit won
    _n_steps: int  # that the schedules span
    _step: int  # the next to be taken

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
        if sample_weight is None and self._takes_rows_as_they_are():
            lattice, hits = self.lattice_, self._hits
            step = core.map_step_on_row(
                X,
                self.cluster_centers_,
                self._metric,
                lattice.grid,
                self._rules_on(lattice),
                self._step,
                self._n_steps,
                hits,
                _fading(1, len(hits)),
            )
            if step is not None:
                self.cluster_centers_, self.labels_, self.history_, self._hits = step
                self._step += 1
                self.n_iter_ += 1
                return self
        return super().partial_fit(X, y, sample_weight)

    def project(self, X: TableLike) -> Any:
        """Return the coordinates of each row's winner, of shape (n_samples, n_axes)."""
        return self._data(X).per_row(look_up, self._units, self.positions_)

    def hits(self, X: TableLike) -> Indices:
        """Count the rows that each unit wins, in an array of the map's shape."""
        label = self._winner_if_one_row(X)
        counts: Indices = (
            self._data(X).total(_count_hits, self._units)
            if label is None
            else np.bincount(label, minlength=len(self._hits))
        )
        return counts.reshape(self.lattice_.shape)

    def u_matrix(self) -> Floats:
        """Return each prototype's mean distance to its neighbours', in the map's shape."""
        self._check_fitted()
        centers, neighbors = np.ascontiguousarray(self._units), self.lattice_.neighbors()
        metric = "euclidean" if self._metric == "dot" else self._metric
        units, totals = (
            Rows(centers, metric, thread_count(self.n_threads)).prepare(),
            np.zeros(len(centers)),
        )
        for column in neighbors.T:
            totals += units.distances_to(centers, np.maximum(column, 0)) * (column >= 0)
        means: Floats = totals / np.maximum((neighbors >= 0).sum(axis=1), 1)
        return means.reshape(self.lattice_.shape)

    def topographic_error(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of rows whose two nearest units do not touch on the lattice."""
        return share_of(
            *self._data(X, sample_weight).total(_count_apart, self._units, self.lattice_)
        )

    def impute(self, X: TableLike) -> Any:
        """Return a copy of `X` with each missing cell taken from the row's winner's prototype.

        A frame gives a frame. A wholly missing row gets the mean of the training rows' winners.
        """
        data = self._data(X)
        mean = np.average(self.cluster_centers_, axis=0, weights=self._hits)
        filled = data.per_row(_fill_gaps, self._units, np.vstack([self.cluster_centers_, mean]))
        return with_filled_columns(data.source, filled)

    def segment(self, n_segments: int, *, weighted: bool = True) -> Segments:
        """Cluster the units, weighted by their training rows, into `n_segments` regions.

        With ``weighted=False``, each unit that won any row counts once, which lets a rare
        population have a segment of its own.

        Returns
        -------
        Segments
            A model of its own, whose `predict` gives each row's segment.
        """
        self._check_fitted()
        return Segments.of_map(self._draft(), n_segments, check_flag("weighted", weighted))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _units(self) -> Floats:
        return self.cluster_centers_ if self._scaled_centers is None else self._scaled_centers

    def _set_units(self, units: Floats) -> None:
        self.cluster_centers_, self._scaled_centers = units, None
        if self._scaling is not None:
            self.cluster_centers_, self._scaled_centers = (
                self._scaling.undo(units).astype(units.dtype),
                units,
            )
            self.cluster_centers_.flags.writeable = False  # the search would not see a change

    def _gate(self, dtype: np.dtype[Any]) -> Gate:
        return Gate(
            dtype, self._metric, thread_count(self.n_threads), "X", "missing", self._scaling
        )

    def _first_gate(self, source: Source, sample_weight: ArrayLike | None) -> Gate:
        self._scaling = None
        if self.scale is not None:
            kind = check_choice("scale", self.scale, ("standard", "range"))
            raw = open_data(
                source, self._gate(source.dtype)._replace(metric="euclidean"), sample_weight
            )
            raw.check_sizes()
            if raw.census.n_present:
                self._scaling = find_scaling(raw, kind)
        return self._gate(source.dtype)

    def _fit(self, data: Data) -> None:
        is_batch = check_choice("algorithm", self.algorithm, ("batch", "online")) == "batch"
        n_epochs, tol = check_count("n_epochs", self.n_epochs), check_number("tol", self.tol)
        shuffle, generator = check_flag("shuffle", self.shuffle), make_generator(self.random_state)
        if is_batch and self.neighborhood == "mexican_hat":
            raise ValueError("neighborhood='mexican_hat' needs algorithm='online'")
        stream_horizon(self.horizon, 1)
        self.lattice_, start = self._lay_out(data, generator)
        self._step = self._n_steps = n_epochs * (1 if is_batch else data.census.n_present)
        plan = self._plan(self.lattice_, self._n_steps)
        run = (
            BatchEpochs(data, start, plan, tol)
            if is_batch
            else online_epochs(data, start, plan, tol, generator if shuffle else None)
        )
        self.history_ = run_rounds(run, n_epochs, type(self).__name__, self.verbose)
        self._set_units(run.centers)
        self._hits = run.hits

    def _begin_stream(self, data: Data) -> None:
        is_named = isinstance(self.init, str)
        needs_rows = {
            f"init={self.init!r}" if is_named else "": is_named and self.init != "noise",
            "shape='auto'": is_named and is_auto(self.shape),
            f"scale={self.scale!r}": self.scale is not None,
        }
        if data.census.n_present < 3 and any(needs_rows.values()):
            raise ValueError(
                f"A first chunk of {data.census.n_present} row(s) is too small for "
                f"{' and '.join(filter(needs_rows.get, needs_rows))}. Pass a larger one, "
                "or a shape, scale=None, and init='noise' or an array"
            )
        self.lattice_, start = self._lay_out(data, make_generator(self.random_state))
        self._set_units(start)
        self._step, self._n_steps = 0, stream_horizon(self.horizon, len(start))
        self._hits = np.zeros(len(start))

    def _learn_chunk(self, data: Data, targets: Targets | None = None) -> None:
        plan = self._plan(self.lattice_, self._n_steps)
        self._set_units(learn_online(data, self._units, plan, self._step, targets=targets))
        self._step += data.census.n_present

    def _chunk_error(self, data: Data) -> float:
        hits, distance = measure(data, self._units)
        self._hits = self._hits * _fading(data.census.n_present, len(hits)) + hits
        return distance / data.census.weight

    def _take_centers(self, centers: Floats) -> None:
        if self.scale is not None:
            raise ValueError("scale needs rows to learn from, which from_centers does not have")
        if is_auto(self.shape):
            self.shape = (len(centers),)
        self.lattice_, self._hits = self._given_lattice(self.shape), np.ones(len(centers))
        if len(centers) != self.lattice_.n_units:
            raise ValueError(
                f"centers has {len(centers)} rows, but shape {self.lattice_.shape} has "
                f"{self.lattice_.n_units} units"
            )
        self._scaling = None
        self._set_units(centers)
        self._step = self._n_steps = stream_horizon(self.horizon, len(centers))


def _fading(n_rows: int, n_units: int) -> float:
    """In a stream the units move on, so old hits fade: by 1/e for each 100 rows a unit."""
    return math.exp(-n_rows / (100 * n_units))


def _count_hits(rows: Rows, units: Floats) -> Indices:
    return np.bincount(rows.labels(units) + 1, minlength=len(units) + 1)[1:]


def _count_apart(rows: Rows, units: Floats, lattice: Lattice) -> tuple[float, float]:
    pairs, _ = rows.n_nearest(units, min(2, len(units)))
    return rows.total(~lattice.touch(pairs[:, 0], pairs[:, -1]), idle_value=0), rows.weight


def _fill_gaps(rows: AdmittedRows, units: Floats, fillers: Floats) -> Floats:
    values = rows.source.read(rows.dtype)
    row, column = np.nonzero(np.isnan(values))
    values = values.copy() if rows.source.is_ready_as(rows.dtype) else values
    values[row, column] = fillers[rows.labels(units)[row], column]
    return values
