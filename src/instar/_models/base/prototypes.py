"""A fitted model's units: all that segments, pictures and files may read of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.types import Floats, TableLike
from instar._data.features import Features
from instar._files.fields import Reader, Writer, require
from instar._models.base.estimator import Estimator, not_fitted
from instar._models.base.feed import Feed, Learned
from instar._models.base.reports import settle_reports
from instar._ops.rows import as_units
from instar._training.link_log import LinkLog
from instar._training.links import Links
from instar._training.online.driver import Trainer

_UNIT_LENGTH_MARGIN = 1e-3  # far beyond rounding, so only an edit passes it


class Prototypes(NamedTuple):
    features: Features
    centers: Floats  # in the data's terms
    units: Floats  # as the kernels compare them with rows; `centers` itself for plain features
    counts: Floats  # the weight of the rows behind each
    # What rounding to float32 took from each unit, so that even a long stream's steps count.
    remainders: Floats | None = None

    @classmethod
    def of(cls, features: Features, units: Floats, counts: Floats) -> Prototypes:
        return cls(features, features.decode(units), units, counts)

    @classmethod
    def rounded(cls, features: Features, exact: Floats, counts: Floats) -> Prototypes:
        """Units in the model's width, with their remainders."""
        units = exact.astype(features.dtype, order="C")
        if units.itemsize == 8:
            remainders = np.zeros(units.shape)
        else:
            remainders = np.subtract(exact, units, dtype=np.float64, order="C")
        return cls._make((features, features.decode(units), units, counts, remainders))

    @classmethod
    def shown(cls, features: Features, trainer: Trainer, before: Prototypes | None) -> Prototypes:
        """A trainer's units as they stand, to search and no more. In float64 they are its own."""
        if before is not None and before.units is trainer.units:
            return before
        units, wins = trainer.learned()
        units = units.astype(features.dtype, copy=False)
        return tuple.__new__(cls, (features, units, units, wins, None))  # in half the time

    def exact_units(self) -> Floats:
        """A float64 copy to train on. It follows any edit that was made in place."""
        exact = with_remainders(self.units, self.remainders)
        if self.features.metric == "cosine":
            is_edited = np.abs(np.einsum("uf,uf->u", exact, exact) - 1) > _UNIT_LENGTH_MARGIN
            if is_edited.any():
                exact[is_edited] = as_units(exact[is_edited], "cosine", exact.dtype)
        return exact

    def shown_centers(self) -> Floats:
        """The centers for users: read-only, unless the search would see an edit."""
        if self.units is self.centers:
            return self.centers
        view = self.centers.view()
        view.flags.writeable = False
        return view

    def moved_to(self, centers: TableLike) -> Prototypes:
        units = self.features.encode(centers, "cluster_centers_")
        if len(units) != len(self.units):
            raise ValueError(
                f"cluster_centers_ must keep its {len(self.units)} rows, got {len(units)}. "
                "from_centers makes a model of any number"
            )
        make = Prototypes.of if self.remainders is None else Prototypes.rounded
        return make(self.features, units, self.counts)

    def write(self, file: Writer, counts_name: str) -> None:
        file.put(centers=self.centers, remainders=self.remainders, **{counts_name: self.counts})
        if not self.features.are_plain:
            file.put(scaled_centers=self.units)

    @classmethod
    def read(cls, file: Reader, features: Features, counts_name: str) -> Prototypes:
        if features.are_plain:
            require(not file.has("scaled_centers"), "scaling")
            units = centers = file.points("centers", (None, features.n_features), features.dtype)
        else:
            units = file.points("scaled_centers", (None, features.unit_width), features.dtype)
            centers = file.array("centers", (len(units), features.center_width), features.dtype)
            is_kept = ~np.isnan(features.decode(units))
            require((np.isfinite(centers) == is_kept).all(), "centers")
        counts = file.floats(counts_name, (len(units),), least=0)
        remainders = file.floats("remainders", units.shape) if file.has("remainders") else None
        return cls(features, centers, units, counts, remainders)


def with_remainders(values: Floats, remainders: Floats | None) -> Floats:
    """A float64 copy. A remainder that does not round away is from before an edit."""
    if values.itemsize == 8:
        return values.copy()
    if remainders is None:
        return values.astype(np.float64, order="C")
    exact = values + remainders
    np.copyto(exact, values, where=exact.astype(values.dtype) != values)
    return exact


class PrototypeHolder(Estimator):
    n_threads: int | None
    _prototypes: Learned[Prototypes] = Learned()
    _link_log: Learned[LinkLog | None] = Learned(None)  # of the models that keep their links

    @property
    def cluster_centers_(self) -> Floats:
        """The prototypes in the data's units, a column for each of `center_columns_`."""
        return self._prototypes.shown_centers()

    @cluster_centers_.setter
    def cluster_centers_(self, centers: TableLike) -> None:
        with self._lock:
            settle_reports(self)
            self._prototypes = prototypes_of(self).moved_to(centers)
            if self._link_log is not None:
                self._link_log = LinkLog()

    def _show_feed(self, feed: Feed) -> None:
        self._prototypes = Prototypes.shown(self._features, feed.trainer, self._prototypes)

    def _kept_links(self) -> Links | None:
        prototypes, log = prototypes_of(self), self._link_log
        return log and log.settled(prototypes.features, prototypes.units, self.n_threads)


def prototypes_of(model: PrototypeHolder) -> Prototypes:
    try:
        return model._prototypes
    except AttributeError:
        raise not_fitted(model) from None


def links_of(model: PrototypeHolder) -> Links | None:
    """Those that the model has kept, if any."""
    return model._kept_links()
