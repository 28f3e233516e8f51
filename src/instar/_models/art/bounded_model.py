"""What the models share whose scale follows the range of their rows."""

from __future__ import annotations

import numpy as np

from instar._base.arguments import check_number
from instar._base.types import Floats
from instar._data.data import Data
from instar._files.fields import Reader, Writer
from instar._models.art.bounds import Bounds
from instar._models.art.resonance_model import ResonanceModel
from instar._models.base.feed import Feed, Learned
from instar._ops.resonance import Network


class BoundedModel(ResonanceModel):
    """A subclass supplies its prototypes, and the scales that it takes from the bounds."""

    choice: float
    learning_rate: float
    _bounds: Learned[Bounds] = Learned()

    def _scaled(self, network: Network) -> Network:
        """The network with the scales that the bounds and the settings now call for."""
        raise NotImplementedError

    def _has_automatic_bounds(self) -> bool:
        return True

    def _new_network(self, geometry: str, prototypes: Floats, n_features: int) -> Network:
        self._bounds = Bounds.empty(self._features)
        return Network(geometry, prototypes, means=np.empty((0, n_features)))

    def _see(self, data: Data, is_chunk: bool) -> None:
        if self._has_automatic_bounds():
            self._bounds = self._bounds.widened(data, is_chunk)

    def _configure(self, network: Network) -> Network:
        return self._scaled(network).but(
            choice=check_number("choice", self.choice),
            learning_rate=check_number("learning_rate", self.learning_rate, most=1),
        )

    def _limits_of_feed(self) -> Floats | None:
        return self._bounds.limits()

    def _close_feed(self, feed: Feed) -> None:
        super()._close_feed(feed)
        self._bounds = self._bounds.after_rows_within(feed.feeder.rows)

    def _write(self, file: Writer) -> None:
        super()._write(file)
        file.put(scales=self._network.scales, means=self._network.means)
        self._bounds.write(file)

    def _read_bounded(self, file: Reader, geometry: str, prototypes: Floats) -> Network:
        n_features = self._features.unit_width
        self._bounds = Bounds.read(file, n_features)
        scales = file.floats("scales", (n_features,), 0, self._features.dtype)
        if file.version == 1 and geometry == "boxes":
            means = prototypes.mean(axis=1, dtype=np.float64)
        else:
            means = file.points("means", (len(prototypes), n_features), np.dtype(np.float64))
        return Network(geometry, prototypes, scales=scales, means=means)
