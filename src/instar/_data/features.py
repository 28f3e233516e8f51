"""What a row is to a model: the only way in for its data.

A row has the table's own columns. A center has those of the `Encoding`, in the data's units. A unit
is a center as the kernels see it: scaled, weighted, and without the wholly missing columns.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from instar._base.alerts import warn
from instar._base.arguments import check_choice, is_auto
from instar._base.runtime import thread_count
from instar._base.types import Floats, Indices, Mask, TableLike
from instar._data.compressed import check_sparse_scale
from instar._data.data import Blocks, Data
from instar._data.encoding import Encoding
from instar._data.intake import Accepts, Intake, read_centers
from instar._data.levels import Level
from instar._data.moments import moments_of
from instar._data.opening import open_data
from instar._data.plain import PlainData, PlainPart
from instar._data.scaling import Scaling
from instar._data.sources import DOUBLE, Source, check_columns, check_width, open_source
from instar._data.weighing import SCALES, find_scaling, read_feature_weights
from instar._files.fields import Reader, Writer, require
from instar._ops.rows import as_units, plain_rows


class Features(NamedTuple):
    """Fixed by the rows of `fit`, or by a stream's first chunk."""

    owner: str  # the kind of model, for error messages
    n_features: int  # of the table
    columns: tuple[str, ...] | None  # a frame's column labels, as text
    has_names: bool  # whether they were all text to begin with
    dtype: np.dtype[Any]
    metric: str
    accepts: Accepts
    encoding: Encoding | None = None
    scaling: Scaling | None = None  # of the units' columns
    weights: Floats | None = None  # of the table's columns

    @classmethod
    def of(
        cls, source: Source, owner: object, metric: str, accepts: Accepts = "finite"
    ) -> Features:
        labels = source.columns
        return cls(
            type(owner).__name__,
            source.shape[1],
            None if labels is None else tuple(map(str, labels)),
            labels is not None and all(isinstance(label, str) for label in labels),
            source.dtype,
            metric,
            accepts,
        )

    def with_levels(self, source: Source, is_chunk: bool) -> Features:
        """A stream may yet bring the categories that its first chunk declares but lacks."""
        if source.frame is None:
            return self
        return self._replace(encoding=Encoding.of(source, with_unused=is_chunk))

    def fitted(
        self,
        source: Source,
        scale: object,
        feature_weights: object,
        n_threads: object,
        sample_weight: ArrayLike | None,
    ) -> Features:
        """These features, with the scaling that the rows and the settings call for."""
        if is_auto(scale):
            scale = "standard" if self.has_levels else None
        kind = None if scale is None else check_choice("scale", scale, ("auto", *SCALES))
        if kind is None and feature_weights is None and not self.has_levels:
            return self
        if source.is_sparse:
            check_sparse_scale(kind, self.metric)
        weights = read_feature_weights(feature_weights, self.n_features, self.columns)
        unscaled = self._replace(metric="euclidean")
        data = unscaled.open_to_learn(source, n_threads, sample_weight, is_kept=True)
        data.check_sizes()
        if not data.counts.n_present:
            return self
        features = self.without_missing(data)
        if features is not self:
            del data  # before the next copy is made
            return features.fitted(source, scale, feature_weights, n_threads, sample_weight)
        scaling = find_scaling(data, kind, self.origins, self.is_level, weights[self.origins])
        if source.is_sparse:  # no distance that is left depends on the offsets
            scaling = scaling._replace(offsets=np.zeros_like(scaling.offsets))
        return self._replace(scaling=scaling, weights=None if feature_weights is None else weights)

    def without_missing(self, data: Data) -> Features:
        """These features, less the columns in which `data` has no cell that counts."""
        if not data.counts.n_gapped_parts or moments_of(data).weights.all():
            return self
        return self.without(np.unique(self.origins[moments_of(data).weights == 0]))

    def without(self, columns: Indices) -> Features:
        encoding = self.encoding or Encoding((None,) * self.n_features)
        return self._replace(encoding=encoding.without([*encoding.missing, *columns.tolist()]))

    @property
    def are_plain(self) -> bool:
        """Whether the kernels see a row of numbers as it is given."""
        return self.scaling is None and self.encoding is None

    @property
    def has_levels(self) -> bool:
        return self.encoding is not None and self.encoding.has_levels

    @property
    def origins(self) -> Indices:
        """For each of the units' columns, the table's that it comes from."""
        if self.encoding is None:
            return np.arange(self.n_features)
        return self.encoding.origins[self.encoding.kept]

    @property
    def is_level(self) -> Mask:
        """For each of the units' columns, whether it stands for a level."""
        return np.zeros(self.n_features, bool) if self.encoding is None else self.encoding.is_level

    @property
    def center_width(self) -> int:
        return self.n_features if self.encoding is None else len(self.encoding.origins)

    @property
    def unit_width(self) -> int:
        return self.n_features if self.encoding is None else len(self.encoding.kept)

    def levels_of(self, column: int) -> tuple[Level, ...] | None:
        return None if self.encoding is None else self.encoding.levels[column]

    def as_codes(self, centers: Floats) -> Floats:
        """Centers in the table's own columns, with the number of each commonest level."""
        return centers if self.encoding is None else self.encoding.collapse(centers)

    def codes_of(self, X: TableLike) -> Floats:
        """All the rows, in the same terms."""
        source = self.check(X)
        if self.encoding is None or source.frame is None:
            return source.read(source.dtype)
        return np.asarray(source.frame.codes(self.encoding.levels, self.encoding.missing, DOUBLE))

    def center_columns(self) -> list[str]:
        """The names of the centers' columns. A level's is ``column=level``."""
        names = self.columns or [f"x{at}" for at in range(self.n_features)]
        return [
            name if level is None else f"{name}={level}"
            for at, name in enumerate(names)
            for level in self.levels_of(at) or [None]
        ]

    def check(self, X: TableLike, name: str = "X") -> Source:
        """The table, if it has these columns."""
        source = open_source(X, name)
        check_columns(source.columns, self.columns, name)
        check_width(name, source.shape[1], self.n_features, self.owner)
        return source

    def open(self, X: TableLike, n_threads: object, weights: ArrayLike | None = None) -> Data:
        """Rows to be judged, in a width that rounds neither them nor the model."""
        if weights is None:
            part = plain_rows(PlainPart, _bare(X), self, False, n_threads, thread_count)
            if part is not None:
                return PlainData(part, X, self._intake_to_judge)
        source = self._encoded(self.check(X))
        intake = self._intake_to_judge(source.dtype_beside(self.dtype), n_threads)
        return open_data(source, intake, weights)

    def open_to_learn(
        self,
        X: TableLike,
        n_threads: object,
        weights: ArrayLike | None = None,
        is_kept: bool = False,
    ) -> Data:
        """Rows to learn from, in the model's width. Rows for many passes are kept."""
        if weights is None and not is_kept:
            part = plain_rows(PlainPart, _bare(X), self, True, n_threads, thread_count)
            if part is not None:
                return PlainData(part, X, self._intake)
        source = self._encoded(self.check(X))
        return open_data(source, self._intake(self.dtype, n_threads), weights, is_kept)

    def open_chunk(self, X: TableLike, n_threads: object, weights: ArrayLike | None) -> Data:
        """Rows that are learned and then measured, so that those in memory are converted once."""
        data = self.open_to_learn(X, n_threads, weights)
        if isinstance(data, Blocks):
            return open_data(data.source, data.intake, weights, is_kept=True)
        return data

    def warn_of_unlearned(self, source: Source) -> None:
        """If a stream's later chunk has values where its first had none."""
        if self.encoding is None or not self.encoding.missing:
            return
        for at in source.observed_among(self.encoding.missing)[:1]:
            name = "" if self.columns is None else f" ({self.columns[at]!r})"
            warn(
                f"Column {at}{name} was wholly missing when training began, so its values are not "
                "learned. Start afresh from rows that have some"
            )

    def open_to_start(self, X: TableLike, n_threads: object, weights: ArrayLike | None) -> Data:
        """Rows that are all there is to learn from, so that some must count."""
        data = self.open_to_learn(X, n_threads, weights, is_kept=True)
        data.check_sizes()
        if data.counts.n_present == 0:
            message = "Every row of X has a sample_weight of zero"
            if self.accepts == "gaps":
                message += ", or is wholly missing"
            if self.metric == "cosine":
                message += ", or is all zeros and so has no direction"
            raise ValueError(message)
        return data

    def open_encoded(self, values: Floats, n_threads: object, weights: Floats | None) -> Data:
        """The `values` of parts that were opened before."""
        intake = self._intake(self.dtype, n_threads)._replace(scaling=None)
        return open_data(open_source(values, "X"), intake, weights, is_kept=True)

    def encode(self, points: TableLike, name: str) -> Floats:
        """A checked copy of given points, as units. They are centers, or a frame of rows."""
        source = open_source(points, name)
        if self.encoding is None or source.frame is not None:
            source = self._encoded(self.check(source, name))
        else:
            check_width(name, source.shape[1], self.center_width, self.owner)
            source = open_source(source.read(DOUBLE)[:, self.encoding.kept], name)
        if self.scaling is not None:
            scaled = self.scaling.apply(read_centers(source, name, "euclidean", DOUBLE))
            source = open_source(scaled, name)
        units = read_centers(source, name, "euclidean", self.dtype)
        return as_units(units, self.metric, self.dtype)

    def decode(self, units: Floats) -> Floats:
        """Units as centers: the same array, if the features are plain."""
        if self.scaling is not None:
            units = self.scaling.undo(units).astype(units.dtype)
        return units if self.encoding is None else self.encoding.with_missing(units)

    def write(self, file: Writer) -> None:
        file.put(
            n_features=self.n_features,
            columns=self.columns,
            feature_names=self.columns if self.has_names else None,
            scaling=None if self.scaling is None else np.array(self.scaling),
            feature_weights=self.weights,
        )
        if self.encoding is not None:
            self.encoding.write(file)

    @classmethod
    def read(
        cls,
        file: Reader,
        owner: object,
        dtype: np.dtype[Any],
        metric: str,
        accepts: Accepts = "finite",
    ) -> Features:
        count, has_names = file.integer("n_features", least=1), file.has("feature_names")
        features = cls(type(owner).__name__, count, None, has_names, dtype, metric, accepts)
        if has_names or file.has("columns"):
            columns = file.texts("feature_names" if has_names else "columns", count)
            features = features._replace(columns=columns)
        if file.has("levels"):
            features = features._replace(encoding=Encoding.read(file, count))
        if file.has("scaling"):
            scaling = Scaling(*file.floats("scaling", (2, features.unit_width)))
            require((scaling.spreads > 0).all(), "scaling")
            features = features._replace(scaling=scaling)
        if file.has("feature_weights"):
            features = features._replace(weights=file.floats("feature_weights", (count,), least=0))
            require(np.asarray(features.weights)[features.origins].any(), "feature_weights")
        return features

    def _encoded(self, source: Source) -> Source:
        if self.encoding is None:
            return source
        return self.encoding.apply(source, has_gaps=self.accepts == "gaps")

    def _intake(self, dtype: np.dtype[Any], n_threads: object) -> Intake:
        n_threads, says = thread_count(n_threads), None
        if self.weights is not None and not self.weights.all():
            says = 1.0 * (self.weights[self.origins] > 0)
        return Intake(dtype, self.metric, n_threads, "X", self.accepts, self.scaling, says)

    def _intake_to_judge(self, dtype: np.dtype[Any], n_threads: object) -> Intake:
        intake = self._intake(dtype, n_threads)
        if self.weights is not None or self.has_levels:
            # A gap counts by its column's weight, and as one column whatever its levels.
            origins = self.origins
            says = np.ones(len(origins)) if self.weights is None else self.weights[origins]
            intake = intake._replace(says=says / np.bincount(origins)[origins])
        if self.weights is not None and self.scaling is not None:
            # However far a new value lies in a column of weight 0, it must play no part.
            spreads = np.where(self.weights[self.origins] > 0, self.scaling.spreads, np.inf)
            intake = intake._replace(scaling=self.scaling._replace(spreads=spreads))
        return intake


def _bare(X: TableLike) -> TableLike:
    """The array of a source that has nothing more to it."""
    return X.table if type(X) is Source and X.library == "numpy" and X.columns is None else X
