"""ART1, for bits."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from instar._base.arguments import check_number, check_positive
from instar._data.data import Data
from instar._data.features import Features
from instar._files.fields import Reader, Writer
from instar._models.art.resonance_model import ResonanceClusterer
from instar._ops.resonance import Network
from instar._ops.rows import Rows

_WORD_BITS = 64
# Real values that the default threshold turns into this share of ones all look alike to ART1.
_MOST_SHARE_OF_ONES = 0.95
_N_GLANCE_ROWS = 64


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
    >>> ART1(0.6).fit([[1, 1, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1]]).templates_
    array([[1, 1, 0, 0],
           [0, 0, 1, 1]], dtype=uint8)
    """

    _takes_levels = True

    def __init__(
        self,
        vigilance: float = 0.6,
        *,
        choice: float = 1.0,
        binarize: float | None = 0.0,
        n_epochs: int = 10,
        max_categories: int | None = None,
        on_full: str = "keep",
        halflife: float | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.vigilance = vigilance
        self.choice = choice
        self.binarize = binarize
        self.n_epochs = n_epochs
        self.max_categories = max_categories
        self.on_full = on_full
        self.halflife = halflife
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def templates_(self) -> NDArray[np.uint8]:
        """Each category's zeros and ones, of shape (n_categories, n_features)."""
        packed = self._fitted_network().prototypes.astype("<u8").view(np.uint8)
        return np.unpackbits(packed, axis=1, count=self._features.unit_width, bitorder="little")

    def _empty_network(self, data: Data) -> Network:
        if self._features.has_levels and not 0 <= self._threshold() < 1:
            raise ValueError("With categorical columns, binarize must be from 0 to under 1")
        if self._threshold() == 0:
            _check_not_all_ones(data)
        return Network("templates", np.empty((0, _n_words(data.n_features)), np.uint64))

    def _configure(self, network: Network) -> Network:
        return network.but(
            choice=check_positive("choice", self.choice), threshold=self._threshold()
        )

    def _threshold(self) -> float:
        return 0 if self.binarize is None else check_number("binarize", self.binarize, -np.inf)

    def _features_in_use(self) -> Features:
        return self._features._replace(accepts="bits") if self.binarize is None else self._features

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(templates=self._network.prototypes)

    def _read_network(self, file: Reader, n_categories: int) -> Network:
        shape = n_categories, _n_words(self._features.unit_width)
        return Network("templates", file.array("templates", shape, np.uint64))


def _n_words(n_features: int) -> int:
    return -(-n_features // _WORD_BITS)


def _check_not_all_ones(data: Data) -> None:
    n_ones, n_other_values, n_cells = data.total(_count_ones)
    if data.n_rows > 1 and n_other_values and n_ones > _MOST_SHARE_OF_ONES * n_cells:
        raise ValueError(
            f"ART1 learns bits, and binarize=0 turns {n_ones / n_cells:.0%} of the cells of X into "
            "ones, so the rows would all look alike. Pass a threshold as binarize, or bits such "
            "as X > X.mean(axis=0); or use FuzzyART, which takes real values"
        )


def _count_ones(rows: Rows) -> tuple[int, int, int]:
    """In rows spread over the table: the positive cells, those of them other than 1, and all."""
    cells = rows.read(slice(None, None, len(rows) // _N_GLANCE_ROWS + 1))
    n_ones = int(np.count_nonzero(cells > 0))
    return n_ones, n_ones - int(np.count_nonzero(cells == 1)), cells.size
