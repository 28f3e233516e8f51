"""What the units of a prototype model have won, and how a stream forgets it."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from instar._base.arguments import check_halflife
from instar._base.types import Floats, TableLike
from instar._data.data import Data
from instar._data.intake import Part
from instar._files.fields import Reader, Writer
from instar._models.base.estimator import not_fitted
from instar._models.base.feed import Learned, asks, tells
from instar._models.base.prototypes import PrototypeHolder, prototypes_of
from instar._ops.online import Memory, renewal_length
from instar._ops.search import outlier_score_of_row, outlier_scores
from instar._training.batch.driver import labels_for


class Counting(PrototypeHolder):
    # Whether `Prototypes.counts` are sums that the rule steps by, rather than the weight of the
    # rows that each unit has won. The model then keeps that apart, in `_counts`, as does any that
    # renews its units.
    _counts_apart: ClassVar[bool] = False

    halflife: float | None = None
    _counts: Learned[Floats | None] = Learned(None)
    _renewal: Learned[Floats | None] = Learned(None)  # see kernels/online/forgetting.pxi

    @property
    @tells
    def counts_(self) -> Floats:
        """The weight of the rows that each unit has won, faded under a `halflife`."""
        return (prototypes_of(self).counts if self._counts is None else self._counts).copy()

    @asks
    def outlier_score(self, X: TableLike) -> Any:
        """Return each row's mean distance to the nearest quarter of the counted weight.

        It is high for rows far from the bulk, even if their kind has been seen before.
        """
        state = self._state()  # of one moment: another thread may train
        prototypes, counts = state.get("_prototypes"), state.get("_counts")
        if prototypes is None:
            raise not_fitted(self)
        if counts is None:
            counts = prototypes.counts
        score = outlier_score_of_row(X, prototypes, self.n_threads, counts)
        if score is not None:
            return score
        data = prototypes.features.open(X, self.n_threads)
        return data.per_row(outlier_scores, prototypes.units, counts)

    def _start_counts(self, n_given: int) -> None:
        """For new units, each of which counts as this many rows."""
        self._counts = self._renewal = None
        if self._counts_apart:
            self._counts = np.full(len(self._prototypes.units), float(n_given))

    def _count_fit(self, data: Data) -> None:
        self._counts = self._renewal = None
        if self._counts_apart:
            self._counts = data.total(_weights_won, self._prototypes.units)

    def _memory_to_train(self, renews: bool = True) -> Memory:
        """For the online steps of one chunk. Its arrays are new, and have become the model's."""
        halflife = check_halflife(self.halflife)
        if self._counts is not None:
            self._counts = self._counts.copy()
        elif halflife and renews:
            self._counts = self._prototypes.counts.copy()
        if not (halflife and renews):
            self._renewal = None
        elif self._renewal is None:
            self._renewal = np.zeros(renewal_length(*self._prototypes.units.shape))
        else:
            self._renewal = self._renewal.copy()
        return self._counts, halflife, self._renewal

    def _write_counts(self, file: Writer) -> None:
        file.put(counts=self._counts, renewal=self._renewal)

    def _read_counts(self, file: Reader) -> None:
        shape = self._prototypes.units.shape
        self._counts = self._renewal = None
        if self._counts_apart and file.version == 1:
            self._counts = self._prototypes.counts
        elif self._counts_apart or file.has("counts"):
            self._counts = file.floats("counts", shape[:1], least=0)
        if file.has("renewal"):
            self._renewal = file.floats("renewal", (renewal_length(*shape),))


def _weights_won(part: Part, units: Floats) -> Floats:
    winners = labels_for(part, units)
    if part.observed is not None:
        winners = np.maximum(winners, 0)  # a row without one has no weight
    return np.bincount(winners, part.weights, len(units)).astype(np.float64)
