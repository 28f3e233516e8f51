"""ART 2-A, for directions."""

from __future__ import annotations

import numpy as np

from instar._base.arguments import check_number
from instar._base.types import Floats
from instar._data.data import Data
from instar._files.fields import Reader, Writer
from instar._models.art.resonance_model import ResonanceClusterer
from instar._ops.resonance import Network


class ART2A(ResonanceClusterer):
    """Adaptive resonance for the directions of rows (Carpenter, Grossberg and Rosen 1991).

    Parameters
    ----------
    vigilance : float
        From 0 to 1: the least cosine between a row and a template that resonates.
    learning_rate : float
        From 0 to 1.
    threshold : float
        In a row at unit length, cells up to this size are noise, and are zeroed. Keep it
        under ``1 / sqrt(n_features)``, or a whole row can be.
    n_epochs : int
        The most passes that `fit` makes.
    max_categories : int, optional
    on_full : {"keep", "evict"}
        At `max_categories`, a row that matches nothing is refused, or takes the place and the
        number of the category with the least count.
    halflife : float, optional
        In `partial_fit`, the rows after which old weight counts half.
    n_threads : int, optional
    verbose : bool

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The category that each row resonated with, in the last pass or chunk.

    Examples
    --------
    >>> ART2A(0.9).fit_predict([[1, 0], [50, 1], [0, 3]])
    array([0, 0, 1])
    """

    def __init__(
        self,
        vigilance: float = 0.9,
        *,
        learning_rate: float = 0.1,
        threshold: float = 0.0,
        n_epochs: int = 10,
        max_categories: int | None = None,
        on_full: str = "keep",
        halflife: float | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.learning_rate = learning_rate
        self.threshold = threshold
        self.n_epochs = n_epochs
        self.max_categories = max_categories
        self.on_full = on_full
        self.halflife = halflife
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def templates_(self) -> Floats:
        """Each category's unit vector, of shape (n_categories, n_features)."""
        return self._fitted_network().prototypes.copy()

    def _empty_network(self, data: Data) -> Network:
        return Network("directions", np.empty((0, data.n_features), data.intake.dtype))

    def _configure(self, network: Network) -> Network:
        return network.but(
            learning_rate=check_number("learning_rate", self.learning_rate, most=1),
            threshold=check_number("threshold", self.threshold, most=1),
        )

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(templates=self._network.prototypes)

    def _read_network(self, file: Reader, n_categories: int) -> Network:
        shape = n_categories, self._features.n_features
        return Network("directions", file.points("templates", shape, self._features.dtype))
