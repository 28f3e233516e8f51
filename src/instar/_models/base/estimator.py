"""What every model shares: scikit-learn's protocol, without importing scikit-learn."""

from __future__ import annotations

import copy
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from instar._base.alerts import scikit_learn_class
from instar._base.runtime import thread_count
from instar._base.types import AnyPath
from instar._data.features import Features
from instar._data.held import HeldRows
from instar._data.levels import Level
from instar._data.sources import is_dask, is_frame
from instar._files.fields import Reader, Writer
from instar._files.storage import Savable, save
from instar._models.base.feed import Fed, Learned
from instar._models.base.settings import SHARED_CHECKS

Model = TypeVar("Model", bound="Estimator")
Arguments = ParamSpec("Arguments")


class NotFittedError(ValueError, AttributeError):
    """Stands in for scikit-learn's class where that is not installed."""


class Estimator(Fed, Savable):
    """Constructors only store their arguments, which are checked when they are used.

    Methods that learn are marked `@trains`. A fitted model's arrays are shared with its copies:
    replace them, never write to them.
    """

    _estimator_type: ClassVar[str | None] = "clusterer"  # where scikit-learn looked before 1.6

    __signature__: ClassVar[inspect.Signature]
    _defaults: ClassVar[dict[str, Any]] = {}

    n_iter_: Learned[int] = Learned()
    _held: HeldRows | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__init__ is object.__init__:  # a base, and the signature of a builtin is slow to get
            return
        # Or `help` and editors would show the arguments of `__new__`.
        signature = inspect.signature(cls.__init__)
        parameters = list(signature.parameters.values())[1:]
        cls.__signature__ = signature.replace(parameters=parameters)
        cls._defaults = {parameter.name: parameter.default for parameter in parameters}

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        model = super().__new__(cls)
        model._lock = threading.RLock()
        return model

    @property
    def n_features_in_(self) -> int:
        return self._features.n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        if not self._features.has_names:
            raise AttributeError("feature_names_in_ needs a fit on a frame with text labels")
        return np.array(self._features.columns, dtype=object)

    @property
    def levels_(self) -> dict[str, list[Level]]:
        """The levels of each categorical column, by its name."""
        encoding, names = self._features.encoding, self._features.columns
        if encoding is None or names is None:
            return {}
        return {
            name: list(known) for name, known in zip(names, encoding.levels, strict=True) if known
        }

    @property
    def center_columns_(self) -> list[str]:
        """The names of a prototype's columns. A categorical column has one for each level."""
        return self._features.center_columns()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name."""
        return {name: getattr(self, name) for name in self._defaults}

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments. What a stream's first chunk fixed waits for `fit`."""
        if unknown := sorted(params.keys() - self._defaults.keys()):
            raise ValueError(
                f"{type(self).__name__} has no parameter {unknown[0]!r}. "
                f"Its parameters are {list(self._defaults)}"
            )
        with self._lock:
            vars(self).update(params)
        return self

    def save(self, path: AnyPath) -> None:
        """Write the whole model to one ``.npz`` file, for `instar.load`. It holds no pickle.

        If writing fails, a file that was already at `path` stays as it was.
        """
        with self._lock:
            model = self._snapshot() if self._held is None else self.__copy__()
        save(model, path)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn's routing to pass on `sample_weight`, to each method that takes it."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for name in ("fit", "partial_fit", "score"):
            method = getattr(self, name, None)
            if method is not None and "sample_weight" in inspect.signature(method).parameters:
                getattr(request, name).add_request(param="sample_weight", alias=True)
        return request

    def __copy__(self) -> Self:
        twin = Estimator.__new__(type(self))
        twin.__dict__ = self._state().copy()
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimator.__new__, (type(self),), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = self._state().copy()
        if is_dask(state.get("labels_")):  # they would bring along all the rows
            del state["labels_"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays may arrive as views of a message: read-only, unaligned, and soon overwritten.
        vars(self).update(copy.deepcopy(state))

    def __repr__(self) -> str:
        with np.printoptions(threshold=6, edgeitems=1):
            changed = [
                f"{name}={getattr(self, name)!r}"
                for name, default in self._defaults.items()
                if repr(getattr(self, name)) != repr(default)
            ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "_features" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        tags = Tags(estimator_type=self._estimator_type, target_tags=TargetTags(required=False))
        tags.input_tags.sparse = True
        return tags

    def _check_fitted(self) -> None:
        if "_features" not in self.__dict__:
            raise not_fitted(self)

    def _snapshot(self) -> Self:
        """The fitted model as it is now, which training on another thread cannot change."""
        if self._is_fed_draft:
            return self
        self._check_fitted()
        return self.__copy__()

    def _check_settings(self) -> None:
        for name, default in self._defaults.items():
            if name in SHARED_CHECKS and (value := getattr(self, name)) is not default:
                SHARED_CHECKS[name](value)

    def _progress_title(self) -> str | None:
        return type(self).__name__ if getattr(self, "verbose", False) else None

    def _parameters_to_save(self) -> dict[str, Any]:
        parameters = self.get_params()
        features = self._features if self._held is None else self._held.features
        if features.has_levels and is_frame(init := parameters.get("init")):
            parameters["init"] = features.decode(features.encode(init, "init"))  # as numbers
        return parameters

    def _write(self, file: Writer) -> None:
        self._features.write(file)
        file.put(n_iter=self.n_iter_)

    def _read(self, file: Reader) -> None:
        """A subclass reads the features, whose width and metric it alone knows."""
        if (n_threads := getattr(self, "n_threads", None)) is not None:
            thread_count(n_threads)
        self.n_iter_ = file.integer("n_iter")


def trains(
    method: Callable[Concatenate[Model, Arguments], Model],
) -> Callable[Concatenate[Model, Arguments], Model]:
    """Have a method work on a copy of the model, and adopt that at the end.

    So a failed or interrupted call changes nothing, and other threads see the model either before
    the call or after it. Calls that train take turns.
    """

    @functools.wraps(method)
    def train(self: Model, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Model:
        with self._lock:
            self.__dict__ = method(self._draft(self._state()), *args, **kwargs).__dict__
        return self

    return train


def not_fitted(model: Estimator) -> Exception:
    advice = "Call fit or partial_fit first"
    if (held := model._held) is not None:
        advice = f"It holds {len(held.rows)} of the {held.n_wanted} rows that it will start from"
    error: Exception = scikit_learn_class("NotFittedError", NotFittedError)(
        f"This {type(model).__name__} is not fitted yet. {advice}"
    )
    return error


def features_of(model: Estimator) -> Features:
    model._check_fitted()
    return model._features
