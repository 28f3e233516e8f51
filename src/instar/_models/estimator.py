"""What every model shares: scikit-learn's protocol, without importing scikit-learn."""

from __future__ import annotations

import inspect
import os
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np

from instar._input.convert import Source, is_dask, open_source
from instar._input.gate import check_columns, check_width
from instar._types import TableLike


class NotFittedError(ValueError, AttributeError):
    """Stands in for scikit-learn's class where that is not installed."""


def scikit_learn_class(name: str, stand_in: type[Exception]) -> Any:
    try:
        return getattr(import_module("sklearn.exceptions"), name)
    except ImportError:
        return stand_in


class Estimator:
    """Constructors only store their arguments, which are checked when they are used.

    Training works on a draft, and adopts it at the end, so that a failed or interrupted call
    changes nothing. A draft shares the model's arrays: replace them, never write to them.
    """

    _kind: ClassVar[str | None] = "clusterer"

    n_features_in_: int
    n_iter_: int
    _columns: tuple[str, ...] | None

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments. What a stream's first chunk fixed waits for `fit`."""
        if unknown := sorted(params.keys() - self._defaults().keys()):
            raise ValueError(
                f"{type(self).__name__} has no parameter {unknown[0]!r}. "
                f"Its parameters are {list(self._defaults())}"
            )
        vars(self).update(params)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole model to one ``.npz`` file, for `instar.load`. It holds no pickle.

        If writing fails, a file that was already at `path` stays as it was.
        """
        from instar._files.storage import save  # which knows every model

        self._check_fitted()
        save(self, path)

    def __getstate__(self) -> dict[str, Any]:
        # Lazy labels would bring along the whole of the rows that they are computed from.
        return {
            name: value
            for name, value in vars(self).items()
            if name != "labels_" or not is_dask(value)
        }

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn's routing to pass on `sample_weight`, to each method that takes it."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for name in ("fit", "partial_fit", "score"):
            method = getattr(self, name, None)
            if method is not None and "sample_weight" in inspect.signature(method).parameters:
                getattr(request, name).add_request(param="sample_weight", alias=True)
        return request

    def __repr__(self) -> str:
        with np.printoptions(threshold=6, edgeitems=1):
            changed = [
                f"{name}={getattr(self, name)!r}"
                for name, default in self._defaults().items()
                if repr(getattr(self, name)) != repr(default)
            ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=self._kind, target_tags=TargetTags(required=False))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise scikit_learn_class("NotFittedError", NotFittedError)(
                f"This {type(self).__name__} is not fitted yet. Call fit or partial_fit first"
            )

    def _draft(self) -> Self:
        draft = object.__new__(type(self))
        vars(draft).update(vars(self))
        return draft

    def _adopt(self, draft: Self) -> Self:
        self.__dict__ = vars(draft)
        return self

    def _note_features(self, n_features: int, columns: tuple[object, ...] | None) -> None:
        self.n_features_in_ = n_features
        self._columns = None if columns is None else tuple(map(str, columns))
        vars(self).pop("feature_names_in_", None)
        if columns is not None and all(isinstance(column, str) for column in columns):
            self.feature_names_in_ = np.array(columns, dtype=object)

    def _first_source(self, X: TableLike) -> Source:
        source = open_source(X, "X")
        self._note_features(source.shape[1], source.columns)
        return source

    def _later_source(self, X: TableLike) -> Source:
        self._check_fitted()
        source = open_source(X, "X")
        check_columns(source.columns, self._columns)
        check_width("X", source.shape[1], self.n_features_in_, type(self).__name__)
        return source
