"""The contract of the models that are a set of prototypes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from instar._base.arguments import check_count
from instar._base.types import Floats, Indices, TableLike
from instar._data.data import Data
from instar._data.filling import filled_table, lazily, table_of_centers
from instar._data.sources import Source
from instar._data.weights import share_of
from instar._models.base.feed import asks
from instar._models.base.imputation import Imputer
from instar._models.base.learner import Learner
from instar._models.base.prototypes import Prototypes, links_of, prototypes_of
from instar._models.base.segmenting import stand_for
from instar._models.base.segments import Segments, segments_of
from instar._models.base.summaries import Groups, Summaries
from instar._ops.rows import Rows, make_rows, total_over
from instar._ops.search import (
    all_distances,
    distance_of_row,
    find_n_nearest,
    find_nearest,
    find_winners,
    look_up,
    winner_of_row,
)
from instar._training.residuals import Residual


class PrototypeModel(Learner, Summaries):
    """A subclass supplies the training that `Learner` asks for; the answers follow from it."""

    def fit_predict(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """`fit`, and return each row's winner."""
        with self._lock:
            return self.fit(X, y, sample_weight).labels_.copy()

    def fit_transform(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Any:
        """`fit`, then `transform`."""
        with self._lock:
            return self.fit(X, y, sample_weight).transform(X)

    @asks
    def predict(self, X: TableLike) -> Any:
        """Return each row's winner: the nearest unit, or the first of those equally near."""
        label = self._if_one_row(winner_of_row, X)
        return self._per_row(find_winners, X) if label is None else label

    @asks
    def winners(self, X: TableLike, n: int = 1) -> Any:
        """Find each row's `n` nearest units.

        Returns
        -------
        indices, distances : ndarray of shape (n_samples, n)
            Nearest first. Distances are not squared.
        """
        data, prototypes = self._open(X)
        n_units = len(prototypes.units)
        if check_count("n", n) > n_units:
            raise ValueError(f"n must be from 1 to the {n_units} units of the model, got {n}")
        return data.per_row(find_n_nearest, prototypes.units, int(n))

    @asks
    def transform(self, X: TableLike) -> Any:
        """Return the distances to all units, of shape (n_samples, n_units)."""
        return self._as_output(self._per_row(all_distances, X), X)

    def quantize(self, X: TableLike) -> Any:
        """Replace each row by its winner's prototype.

        With categorical columns the result is a frame, which has the winner's commonest levels.
        """
        if prototypes_of(self).features.has_levels:
            return lazily(self._snapshot()._quantized_frame, X, self._features)
        data, prototypes = self._open(X)
        return data.per_row(look_up, prototypes.units, prototypes.centers)

    def impute(self, X: TableLike) -> Any:
        """Return a copy of `X` with its gaps filled, in its own form and types.

        Each comes from a blend of the units that fit the row's observed cells.
        """
        return lazily(self._snapshot()._imputed, X, self._features)

    @asks
    def novelty_score(self, X: TableLike) -> Any:
        """Return each row's distance to its winner: higher for rows that fit worse."""
        distance = self._if_one_row(distance_of_row, X)
        return self._per_row(find_nearest, X)[1] if distance is None else distance

    @asks
    def quantization_error(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean distance to the winner."""
        if sample_weight is None and (distance := self._if_one_row(distance_of_row, X)) is not None:
            return float(distance[0])
        data, prototypes = self._open(X, sample_weight)
        return share_of(*data.total(_total_distance, prototypes.units))

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the quantization error, so that higher is better."""
        return -self.quantization_error(X, sample_weight)

    def segment(
        self,
        n_segments: int | str = "auto",
        *,
        X: TableLike | None = None,
        method: str = "auto",
        weighted: bool = True,
        sample_weight: ArrayLike | None = None,
    ) -> Segments:
        """Sort the units into groups, which may have any shape.

        Parameters
        ----------
        n_segments : "auto" or int
            "auto" takes the count, from 2, at which the merges meet the widest gap.
        X : array-like or data frame of shape (n_samples, n_features), optional
            Rows to link and weigh the units by, in place of the training rows. Maps and gases
            need none.
        method : {"auto", "links", "kmeans", "ward", "average"}
            "links" merges the units that have rows between them; the others go by the
            prototypes' distances. "auto" is "links" for a trained map or gas, or with `X`.
            Otherwise, and with ``weighted=False``, it is "kmeans".
        weighted : bool
            Whether a unit counts by its rows. Otherwise each that has any counts once.
        sample_weight : array-like of shape (n_samples,), optional
            For the rows of `X`.

        Returns
        -------
        Segments
            A model of its own, whose `predict` gives each row's segment.
        """
        return segments_of(self._snapshot(), n_segments, X, sample_weight, method, weighted)

    def _groups(self) -> Groups:
        return Groups(prototypes_of(self), self.n_threads)

    def _n_features_out(self) -> int:
        return len(self._prototypes.units)

    def _open(
        self, X: TableLike, sample_weight: ArrayLike | None = None
    ) -> tuple[Data, Prototypes]:
        """Rows to be judged, and the prototypes of the same moment: another thread may train."""
        prototypes = prototypes_of(self)
        return prototypes.features.open(X, self.n_threads, sample_weight), prototypes

    def _residual(self) -> Residual | None:
        prototypes, links = self._prototypes, self._link_log and links_of(self)
        if links is not None and stand_for(links, prototypes.counts):
            return Residual.of_links(links, prototypes.units)
        if self._residual_sums is None:
            return None
        return Residual.of_sums(self._residual_sums, prototypes.counts)

    def _per_row(self, function: Callable[[Rows, Floats], Any], X: TableLike) -> Any:
        data, prototypes = self._open(X)
        return data.per_row(function, prototypes.units)

    def _imputed(self, X: TableLike) -> TableLike:
        return filled_table(X, self._features, self._estimates)

    def _estimates(self, source: Source) -> Floats:
        """A center for each row of a table in memory, from which its gaps are filled."""
        data, prototypes = self._open(source)
        estimates: Floats = data.per_row(Imputer(prototypes, self._residual()).estimate)
        return estimates

    def _quantized_frame(self, X: TableLike) -> TableLike:
        data, prototypes = self._open(X)
        centers = data.per_row(look_up, prototypes.units, prototypes.centers)
        return table_of_centers(X, prototypes.features, centers)

    def _if_one_row(self, kernel: Callable[[Any, Any, Any], Any], X: TableLike) -> Any:
        return kernel(X, prototypes_of(self), self.n_threads)

    def _report_on(self, row: Floats, name: str) -> Any:
        if name == "labels_":
            return find_winners(make_rows(row, self._features.metric, 1), self._prototypes.units)
        self._record_chunk(self._features.open_encoded(row, 1, None))
        return getattr(self, name)


def _total_distance(rows: Rows, units: Floats) -> tuple[float, float]:
    return total_over(rows, find_nearest(rows, units)[1], zero_row_value=1), rows.weight
