"""Hypersphere ART."""

from __future__ import annotations

import math

import numpy as np

from instar._base.arguments import check_positive, is_auto
from instar._base.types import Floats
from instar._data.data import Data
from instar._files.fields import Reader, Writer, require
from instar._models.art.bounded_model import BoundedModel
from instar._models.art.bounds import Bounds
from instar._models.art.resonance_model import ResonanceClusterer
from instar._ops.resonance import Network


class HypersphereART(ResonanceClusterer, BoundedModel):
    """Adaptive resonance with balls for categories (Anagnostopoulos and Georgiopoulos 2000).

    Pass raw data. Distances are Euclidean, in the columns' own units, so those must be comparable.

    Parameters
    ----------
    vigilance : float
        From 0 to 1. A row resonates within ``(1 - vigilance) * data_radius`` of a ball's centre,
        and no ball grows beyond that.
    choice : float
        At least 0, as a share of `data_radius`. A greater value favours smaller balls.
    learning_rate : float
        From 0 to 1. At 1, a ball grows at once to the least that holds both it and the row.
    data_radius : "auto" or float
        It sets the scale alone. "auto" is half the diagonal of the box that `FuzzyART` takes as
        its automatic bounds.
    n_epochs : int
        The most passes that `fit` makes.
    max_categories : int, optional
    on_full : {"keep", "evict"}
    halflife : float, optional
        Both as for `FuzzyART`.
    n_threads : int, optional
    verbose : bool

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The category that each row resonated with, in the last pass or chunk.
    data_radius_ : float

    Examples
    --------
    >>> art = HypersphereART(0.7).fit([[0], [10], [90], [100]])
    >>> art.cluster_centers_[:, 0], art.radii_
    (array([ 5., 95.]), array([5., 5.]))
    """

    data_radius_: float

    def __init__(
        self,
        vigilance: float = 0.6,
        *,
        choice: float = 1e-3,
        learning_rate: float = 1.0,
        data_radius: str | float = "auto",
        n_epochs: int = 10,
        max_categories: int | None = None,
        on_full: str = "keep",
        halflife: float | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.choice = choice
        self.learning_rate = learning_rate
        self.data_radius = data_radius
        self.n_epochs = n_epochs
        self.max_categories = max_categories
        self.on_full = on_full
        self.halflife = halflife
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def cluster_centers_(self) -> Floats:
        """The balls' centres, of shape (n_categories, n_features)."""
        return self._fitted_network().prototypes[:, :-1].copy()

    @property
    def radii_(self) -> Floats:
        """The balls' radii, in the data's units."""
        return self._fitted_network().prototypes[:, -1].copy()

    def _empty_network(self, data: Data) -> Network:
        data.check_sizes()
        self.data_radius_ = 0.0
        spheres = np.empty((0, data.n_features + 1), data.intake.dtype)
        return self._new_network("spheres", spheres, data.n_features)

    def _has_automatic_bounds(self) -> bool:
        return is_auto(self.data_radius)

    def _scaled(self, network: Network) -> Network:
        widest = float(network.prototypes[:, -1].max(initial=0))
        if is_auto(self.data_radius):
            radius = max(_half_diagonal(self._bounds), widest)
        elif (radius := check_positive("data_radius", self.data_radius)) < widest:
            raise ValueError(
                f"data_radius={radius:g} is less than the radius of a ball that has been learned, "
                f"{widest:g}. Raise it, or start afresh with fit"
            )
        else:
            self._bounds = self._bounds.of_cube(radius)
        if radius == self.data_radius_:
            return network
        self.data_radius_ = radius
        scale = 1 / max(radius, float(np.finfo(self._features.dtype).tiny))
        return network.with_scales(np.full(self._features.n_features, scale))

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(spheres=self._network.prototypes, data_radius=self.data_radius_)

    def _read_network(self, file: Reader, n_categories: int) -> Network:
        shape = n_categories, self._features.n_features + 1
        self.data_radius_ = file.number("data_radius", least=0)
        spheres = file.floats("spheres", shape, dtype=self._features.dtype)
        require((spheres[:, -1] >= 0).all(), "spheres")
        return self._read_bounded(file, "spheres", spheres)


def _half_diagonal(bounds: Bounds) -> float:
    """Rows that have all been the same have no scale but their own size."""
    low, high = bounds.ends
    return math.hypot(*(high - low)) / 2 or math.hypot(*high) or 1.0
