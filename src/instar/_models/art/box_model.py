"""What the models whose categories are boxes share."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from instar._base.arguments import is_auto
from instar._base.types import Floats
from instar._data.data import Data
from instar._files.fields import Reader, Writer
from instar._models.art.bounded_model import BoundedModel
from instar._ops.resonance import Network


class BoxModel(BoundedModel):
    _takes_levels = True

    _scaled_ends: Floats  # those that the network's scales are from

    def __init__(
        self,
        vigilance: float = 0.75,
        *,
        choice: float = 1e-3,
        learning_rate: float = 1.0,
        bounds: str | tuple[ArrayLike, ArrayLike] = "auto",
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
        self.bounds = bounds
        self.n_epochs = n_epochs
        self.max_categories = max_categories
        self.on_full = on_full
        self.halflife = halflife
        self.n_threads = n_threads
        self.verbose = verbose

    @property
    def boxes_(self) -> Floats:
        """The low and high corners in the data's units, of shape (n_categories, 2, n_features)."""
        return self._fitted_network().prototypes.copy()

    @property
    def bounds_(self) -> Floats:
        """The low and high ends of each feature's scale, of shape (2, n_features)."""
        return self._bounds.ends.copy()

    def _empty_network(self, data: Data) -> Network:
        boxes = np.empty((0, 2, data.n_features), data.intake.dtype)
        return self._new_network("boxes", boxes, data.n_features)

    def _has_automatic_bounds(self) -> bool:
        return is_auto(self.bounds)

    def _scaled(self, network: Network) -> Network:
        is_automatic = is_auto(self.bounds)
        if not is_automatic:
            self._bounds = self._bounds.given(self.bounds, self._features)
        ends = self._bounds.ends
        if network.scales is not None and np.array_equal(ends, self._scaled_ends):
            return network
        self._scaled_ends = ends
        scales = self._bounds.scales(self._features, is_automatic)
        if not is_automatic and network.n_categories and _widest(network, scales) > 1 + 1e-6:
            raise ValueError(
                f"bounds={self.bounds!r} are narrower than a box that has been learned. "
                "Widen them, or start afresh with fit"
            )
        return network.with_scales(scales)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(boxes=self._network.prototypes)

    def _read_network(self, file: Reader, n_categories: int) -> Network:
        shape = n_categories, 2, self._features.unit_width
        boxes = file.points("boxes", shape, self._features.dtype)
        network = self._read_bounded(file, "boxes", boxes)
        self._scaled_ends = self._bounds.ends
        return network


def _widest(network: Network, scales: Floats) -> float:
    """The greatest mean side of a box, as a share of the bounds."""
    sides = np.diff(network.prototypes.astype(np.float64), axis=1)[:, 0]
    return float((sides * scales).mean(axis=1).max())
