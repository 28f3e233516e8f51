"""Clusters of a map's units."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from instar._input.arguments import check_count
from instar._input.rows import Rows
from instar._models.estimator import Estimator
from instar._models.kmeans import KMeans
from instar._types import Floats, Indices, TableLike

if TYPE_CHECKING:
    from instar._models.som import SOM


class Segments(Estimator):
    """Regions of a fitted map, made by `SOM.segment`. They are numbered by falling weight.

    Attributes
    ----------
    som_ : SOM
        The map as it was then. Later training of the original does not change it.
    n_segments_ : int
    unit_segments_ : ndarray of shape (n_units,)
    cluster_centers_ : ndarray of shape (n_segments, n_features)
        The weighted mean of each segment's prototypes, in the data's own units.
    """

    som_: SOM
    unit_segments_: Indices

    def __init__(self) -> None:
        pass

    @classmethod
    def of_map(cls, som: SOM, n_segments: int, weighted: bool) -> Self:
        units = som._units
        n_distinct = len(np.unique(units, axis=0))
        if check_count("n_segments", n_segments) > n_distinct:
            raise ValueError(
                f"n_segments must be from 1 to {n_distinct}, the distinct units, got {n_segments}"
            )
        metric = "cosine" if som._metric == "cosine" else "euclidean"
        kmeans = KMeans(
            n_segments, n_init=30, tol=0, metric=metric, random_state=0, n_threads=som.n_threads
        )
        labels = kmeans.fit_predict(units, sample_weight=_unit_weights(som, weighted))
        ranks = np.argsort(np.argsort(-np.bincount(labels, som._hits, n_segments), kind="stable"))
        segments = cls()
        segments.som_, segments.unit_segments_, segments.n_iter_ = (
            som,
            ranks[labels],
            kmeans.n_iter_,
        )
        segments._note_features(som.n_features_in_, None)
        if hasattr(som, "feature_names_in_"):
            segments.feature_names_in_ = som.feature_names_in_
        return segments

    @property
    def n_segments_(self) -> int:
        return int(self.unit_segments_.max()) + 1

    @property
    def cluster_centers_(self) -> Floats:
        centers, weights = self.som_.cluster_centers_, _unit_weights(self.som_)
        members = [self.unit_segments_ == segment for segment in range(self.n_segments_)]
        return np.array(
            [np.average(centers[units], 0, weights[units]) for units in members], centers.dtype
        )

    def predict(self, X: TableLike) -> Any:
        """Return the segment of each row's winner; -1 for a wholly missing row."""
        self._check_fitted()
        return self.som_._data(X).per_row(_segment_of, self.som_._units, self.unit_segments_)

    def __repr__(self) -> str:
        return (
            f"{self.som_!r}.segment({self.n_segments_})"
            if self.__sklearn_is_fitted__()
            else "Segments()"
        )


def _unit_weights(som: SOM, weighted: bool = True) -> Floats:
    """The hits, and a little more, so that there can be more segments than units with hits."""
    return np.asarray((som._hits / som._hits.max() if weighted else som._hits > 0) + 1e-9)


def _segment_of(rows: Rows, units: Floats, unit_segments: Indices) -> Indices:
    return rows.blanked(unit_segments[rows.labels(units)], -1)
