"""ART1, for bits, and ART 2-A, for directions."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from instar._input.arguments import check_number, check_positive
from instar._input.data import Data
from instar._models.resonance import ResonanceClusterer
from instar._training.network import Network
from instar._types import Floats


class ART1(ResonanceClusterer):
    """Adaptive resonance for binary patterns (Carpenter and Grossberg 1987).

    Parameters
    ----------
    vigilance : float
        From 0 to 1: the share of a row's ones that a template must hold to resonate.
    choice : float
        Above 0. A greater value favours templates with more ones.
    binarize : float or None
        Cells above this are ones. With None, every cell must be 0 or 1.
    n_epochs : int
        The most passes that `fit` makes.
    max_categories : int, optional
    n_threads : int, optional
    verbose : bool

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The category that each row resonated with, in the last pass or chunk.

    Examples
    --------
    >>> ART1(0.6).fit([[1, 1, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1]]).templates_
    array([[1, 1, 0, 0],
           [0, 0, 1, 1]], dtype=uint8)
    """

    def __init__(
        self,
        vigilance: float = 0.6,
        *,
        choice: float = 1.0,
        binarize: float | None = 0.0,
        n_epochs: int = 10,
        max_categories: int | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.choice = choice
        self.binarize = binarize
        self.n_epochs = n_epochs
        self.max_categories = max_categories
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def templates_(self) -> NDArray[np.uint8]:
        """Each category's zeros and ones, of shape (n_categories, n_features)."""
        self._check_fitted()
        packed = self._network.prototypes.astype("<u8").view(np.uint8)
        return np.unpackbits(packed, axis=1, count=self.n_features_in_, bitorder="little")

    def _empty_network(self, data: Data) -> Network:
        return Network("templates", np.empty((0, (data.n_features + 63) // 64), np.uint64))

    def _configure(self, network: Network, data: Data, is_chunk: bool) -> Network:
        threshold = 0 if self.binarize is None else check_number("binarize", self.binarize, -np.inf)
        return network.but(choice=check_positive("choice", self.choice), threshold=threshold)

    def _cells(self) -> str:
        return "bits" if self.binarize is None else "finite"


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
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.learning_rate = learning_rate
        self.threshold = threshold
        self.n_epochs = n_epochs
        self.max_categories = max_categories
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def templates_(self) -> Floats:
        """Each category's unit vector, of shape (n_categories, n_features)."""
        self._check_fitted()
        return self._network.prototypes.copy()

    def _empty_network(self, data: Data) -> Network:
        return Network("sphere", np.empty((0, data.n_features), data.gate.dtype))

    def _configure(self, network: Network, data: Data, is_chunk: bool) -> Network:
        return network.but(
            learning_rate=check_number("learning_rate", self.learning_rate, most=1),
            threshold=check_number("threshold", self.threshold, most=1),
        )
