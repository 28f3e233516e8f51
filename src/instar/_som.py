"""The self-organizing map."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from instar._arguments import check_choice, check_count, check_flag, check_number, make_generator
from instar._epochs import measure, stream_horizon
from instar._gate import read_weights, weighted_mean
from instar._kohonen import Plan, batch_epochs, learn_online, online_epochs
from instar._lattice import Lattice
from instar._pca import PrincipalAxes, principal_axes
from instar._prototypes import PrototypeModel
from instar._rows import Rows
from instar._runtime import check_memory, core, thread_count
from instar._starts import along_axes, find_start
from instar._training import run_rounds
from instar._types import Floats, Indices, Seed, TableLike
from instar.schedules import Linear, ScheduleLike, as_schedule

_STARTS = ("pca", "random", "noise")
_DEFAULT_RATE = Linear(0.5, 0.05)
# At 0.5, the others would draw no neighbour along, and the map would lose its order at the end.
_LAST_SIGMA = {"gaussian": 0.5, "bubble": 1.0, "epanechnikov": 1.25, "mexican_hat": 1.25}


class SOM(PrototypeModel):
    """Kohonen's self-organizing map.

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
    _n_steps: int  # that the schedules span
    _step: int  # the next to be taken

    def __init__(
        self,
        shape: str | int | Sequence[int] = "auto",
        *,
        lattice: str = "rect",
        wrap: bool | Sequence[bool] = False,
        neighborhood: str = "gaussian",
        algorithm: str = "batch",
        sigma: str | ScheduleLike = "auto",
        learning_rate: str | ScheduleLike = "auto",
        n_epochs: int = 20,
        init: str | ArrayLike = "pca",
        metric: str = "euclidean",
        shuffle: bool = True,
        tol: float = 1e-4,
        horizon: int | None = None,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.shape = shape
        self.lattice = lattice
        self.wrap = wrap
        self.neighborhood = neighborhood
        self.algorithm = algorithm
        self.sigma = sigma
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs
        self.init = init
        self.metric = metric
        self.shuffle = shuffle
        self.tol = tol
        self.horizon = horizon
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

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
        centers, sides = _as_unit_rows(centers, params.get("shape", "auto"), "centers")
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

    def project(self, X: TableLike) -> Floats:
        """Return the coordinates of each row's winner, of shape (n_samples, n_axes)."""
        return self.positions_[self.predict(X)]

    def hits(self, X: TableLike) -> Indices:
        """Count the rows that each unit wins, in an array of the map's shape."""
        counts = np.bincount(self.predict(X), minlength=self.lattice_.n_units)
        return counts.reshape(self.lattice_.shape)

    def u_matrix(self) -> Floats:
        """Return each prototype's mean distance to its neighbours', in the map's shape."""
        self._check_fitted()
        centers = np.ascontiguousarray(self.cluster_centers_)
        metric = "euclidean" if self._metric == "dot" else self._metric
        units, neighbors = (
            Rows(centers, metric, thread_count(self.n_threads)),
            self.lattice_.neighbors(),
        )
        totals = np.zeros(len(units))
        for column in neighbors.T:
            totals += units.distances_to(centers, np.maximum(column, 0)) * (column >= 0)
        means: Floats = totals / np.maximum((neighbors >= 0).sum(axis=1), 1)
        return means.reshape(self.lattice_.shape)

    def topographic_error(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of rows whose two nearest units do not touch on the lattice."""
        self._check_fitted()
        pairs, _ = self.winners(X, min(2, self.lattice_.n_units))
        are_apart = ~self.lattice_.touch(pairs[:, 0], pairs[:, -1])
        return weighted_mean(are_apart, read_weights(sample_weight, len(pairs)))

    def _fit(self, rows: Rows) -> None:
        is_batch = check_choice("algorithm", self.algorithm, ("batch", "online")) == "batch"
        n_epochs, tol = check_count("n_epochs", self.n_epochs), check_number("tol", self.tol)
        shuffle, generator = check_flag("shuffle", self.shuffle), make_generator(self.random_state)
        if is_batch and self.neighborhood == "mexican_hat":
            raise ValueError("neighborhood='mexican_hat' needs algorithm='online'")
        stream_horizon(self.horizon, 1)
        start = self._lay_out(rows, generator)
        self._step = self._n_steps = n_epochs * (1 if is_batch else rows.n_present)
        plan = self._plan()
        if n_epochs > 2:
            rows.expect_many_searches(len(start))
        run = (
            batch_epochs(rows, start, plan, tol)
            if is_batch
            else online_epochs(rows, start, plan, tol, generator if shuffle else None)
        )
        self.history_ = run_rounds(run, n_epochs, type(self).__name__, self.verbose)
        self.cluster_centers_, self.labels_ = run.centers, run.labels

    def _begin_stream(self, rows: Rows) -> None:
        if rows.n_present < 3 and (isinstance(self.init, str) and self.init != "noise"):
            raise ValueError(
                f"A first chunk of {rows.n_present} row(s) is too small for init={self.init!r}. "
                "Pass a larger one, or a shape with init='noise' or an array as init"
            )
        if rows.n_present < 3 and _is_auto(self.shape) and isinstance(self.init, str):
            raise ValueError(
                f"A first chunk of {rows.n_present} row(s) is too small for shape='auto'. "
                "Pass a larger one, or a shape"
            )
        self.cluster_centers_ = self._lay_out(rows, make_generator(self.random_state))
        self._step, self._n_steps = 0, stream_horizon(self.horizon, self.lattice_.n_units)

    def _learn_chunk(self, rows: Rows) -> None:
        self.cluster_centers_ = learn_online(
            rows, rows.present, self.cluster_centers_, self._plan(), self._step
        )
        self._step += rows.n_present
        self.labels_, error = measure(rows, self.cluster_centers_)
        self.history_ = np.array([error])

    def _take_centers(self, centers: Floats) -> None:
        if _is_auto(self.shape):
            self.shape = (len(centers),)
        self.cluster_centers_, self.lattice_ = centers, self._given_lattice(self.shape)
        if len(centers) != self.lattice_.n_units:
            raise ValueError(
                f"centers has {len(centers)} rows, but shape {self.lattice_.shape} has "
                f"{self.lattice_.n_units} units"
            )
        self._step = self._n_steps = stream_horizon(self.horizon, len(centers))

    def _lay_out(self, rows: Rows, generator: np.random.Generator) -> Floats:
        """Set `lattice_`, and return the start."""
        init, shape = _as_unit_rows(self.init, self.shape, "init")
        axes: PrincipalAxes | None = None
        if _is_auto(shape):
            if not isinstance(init, str):
                raise ValueError("With a table of units as init, pass the map's shape too")
            n_wrapped = sum(self._given_lattice((2, 2)).wrap)
            axes = principal_axes(rows, 2 + n_wrapped)
            shape = self._auto_shape(rows.n_present, axes.deviations)
        lattice = self.lattice_ = self._given_lattice(shape)
        # About a dozen float64 tables of the prototypes' size are alive during a batch epoch.
        check_memory(f"shape {lattice.shape}", 96 * lattice.n_units * (rows.n_features + 16))
        if isinstance(init, str) and init == "pca":
            axes = axes or principal_axes(rows, len(lattice.shape) + sum(lattice.wrap))
            return along_axes(rows, lattice, axes)
        return find_start(init, _STARTS, rows, lattice.n_units, generator)

    def _given_lattice(self, shape: Any) -> Lattice:
        return Lattice(shape, self.lattice, self.wrap)

    def _auto_shape(self, n_rows: int, deviations: Floats) -> tuple[int, int]:
        n_units = 5 * math.sqrt(n_rows)
        ratio = deviations[1] / deviations[0] if deviations[0] > 0 else 1
        short = max(1, round(math.sqrt(n_units * ratio)))
        long = max(short, round(n_units / short))
        needs_even_rows = self.lattice == "hex" and self._given_lattice((2, 2)).wrap[0]
        return long + (needs_even_rows and long % 2), short

    def _plan(self) -> Plan:
        neighborhood = check_choice("neighborhood", self.neighborhood, core.NEIGHBORHOODS)
        sigma, rate = self.sigma, self.learning_rate
        if _is_auto(sigma):
            last = _LAST_SIGMA[neighborhood]
            sigma = (max(0.3 * max(self.lattice_.shape), last), last)
        return Plan(
            self.lattice_,
            neighborhood,
            as_schedule("sigma", sigma),
            _DEFAULT_RATE if _is_auto(rate) else as_schedule("learning_rate", rate, most=1),
            self._n_steps,
        )


def _is_auto(argument: object) -> bool:
    return isinstance(argument, str) and argument == "auto"


def _as_unit_rows(centers: TableLike, shape: Any, name: str) -> tuple[TableLike, Any]:
    """Flatten prototypes that are laid out as `weights_` is, and take the shape from them."""
    if isinstance(centers, list | tuple):
        centers = np.array(centers, dtype=object)
    if getattr(centers, "ndim", 2) <= 2:
        return centers, shape
    sides = tuple(centers.shape[:-1])
    if not _is_auto(shape) and Lattice(shape).shape != sides:
        raise ValueError(f"{name} is laid out as {sides}, but shape is {shape!r}")
    return centers.reshape(-1, centers.shape[-1]), sides
