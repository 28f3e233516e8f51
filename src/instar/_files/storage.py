"""Saving and loading: one .npz of plain arrays and a JSON header."""

from __future__ import annotations

import contextlib
import json
import math
import os
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from instar._files.parameters import decode, encode
from instar._files.schema import FIELDS, GEOMETRIES, Field
from instar._input.convert import Scaling, is_dask
from instar._input.gate import GREATEST_CELL
from instar._lattice import Lattice
from instar._models.estimator import Estimator
from instar._runtime import thread_count
from instar._training.network import Network

FORMAT, VERSION = "instar", 1
_MODELS = {kind.__name__: kind for kind in FIELDS}
_JSON_TYPES = {"int": int, "float": float, "bool": bool, "str": str, "dict": dict}


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION} | _describe(model, "", arrays)
    arrays["header"] = np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8)
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    os.stat(os.path.dirname(target))  # so that a missing folder is named, rather than the draft
    try:
        with open(draft, "xb") as file:
            if os.path.exists(target):
                os.chmod(draft, os.stat(target).st_mode)
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def _describe(model: Estimator, prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    if type(model) not in FIELDS:
        raise TypeError(f"Only instar's own models can be saved. Pickle a {type(model).__name__}")
    _check_prediction_settings(model)
    state: dict[str, Any] = {}
    for name, field in FIELDS[type(model)].items():
        value = (
            getattr(model, field.attribute, None)
            if field.absent
            else attrgetter(field.attribute)(model)
        )
        if value is None or is_dask(value):
            continue
        if field.kind == "model":
            state[name] = _describe(value, f"{prefix}{name}/", arrays)
        elif field.kind == "lattice":
            state[name] = {"shape": value.shape, "kind": value.kind, "wrap": value.wrap}
        elif field.shape is None:
            state[name] = list(value) if field.kind == "names" else _JSON_TYPES[field.kind](value)
        else:
            array = np.asarray(value, np.int64 if field.kind == "index" else None, order="C")
            arrays[prefix + name] = np.array(array.tolist()) if array.dtype.kind == "O" else array
    parameters = {
        name: encode(value, f"{prefix}parameters/{name}", arrays)
        for name, value in model.get_params().items()
    }
    return {"model": type(model).__name__, "parameters": parameters, "state": state}


def _check_prediction_settings(model: Any) -> None:
    thread_count(getattr(model, "n_threads", 1))
    if hasattr(model, "_threshold"):
        model._threshold()


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. It goes on exactly where it stopped.

    No code in the file is ever run. A damaged, foreign or newer file raises ValueError.
    """
    with open(path, "rb") as file:
        try:
            if file.read(2) != b"PK":
                raise ValueError("it is not an .npz archive")
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                if "header" not in archive:
                    raise ValueError("it has no header")
                header = json.loads(archive["header"].tobytes())
                if header["format"] != FORMAT:
                    raise ValueError("its header is another program's")
                if header["version"] == VERSION:
                    return _Reader(archive, "").model(header)
                newer = int(header["version"])
        except Exception as error:  # zipfile, NumPy and json each fail in many ways
            reason = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{os.fspath(path)!r} is damaged, or is not an instar model: {reason}"
            ) from error
    raise ValueError(
        f"{os.fspath(path)!r} has format version {newer}, but this instar reads version "
        f"{VERSION}. Upgrade to a newer instar"
    )


class _Reader:
    """Rebuilds one model, and checks all that a kernel would take on trust."""

    def __init__(self, archive: Mapping[str, NDArray[Any]], prefix: str) -> None:
        self._archive, self._prefix = archive, prefix
        self._lengths: dict[str, Any] = {}

    def model(self, header: dict[str, Any]) -> Any:
        kind, state = _MODELS[header["model"]], header["state"]
        model: Any = kind(
            **{name: decode(value, self._archive) for name, value in header["parameters"].items()}
        )
        if kind in GEOMETRIES:
            model._network = Network(GEOMETRIES[kind], np.empty(0))
        for name, field in FIELDS[kind].items():
            value = self._field(name, field, state)
            if value is None and not (field.absent or field.nullable):
                raise KeyError(name)
            if value is not None or field.nullable:
                holder, _, attribute = field.attribute.rpartition(".")
                setattr(getattr(model, holder) if holder else model, attribute, value)
        self._check_whole(model)
        return model

    def _field(self, name: str, field: Field, state: dict[str, Any]) -> Any:
        if field.shape is not None:
            key = self._prefix + name
            return self._array(name, field, self._archive[key]) if key in self._archive else None
        if (value := state.get(name)) is None:
            return None
        if field.kind == "model":
            _require(value["model"] == "SOM", name)
            som = _Reader(self._archive, f"{self._prefix}{name}/").model(value)
            self._agree(name, ("units", "features"), som.cluster_centers_.shape)
            return som
        if field.kind == "lattice":
            lattice = Lattice(**value)
            self._agree(name, ("units",), (lattice.n_units,))
            return lattice
        if field.kind == "names":
            _require(type(value) is list and all(type(item) is str for item in value), name)
            self._agree(name, ("features",), (len(value),))
            return tuple(value) if name == "columns" else np.array(value, dtype=object)
        _require(type(value) is _JSON_TYPES[field.kind], name)
        if name == "n_features":
            self._agree(name, ("features", "words"), (value, math.ceil(value / 64)))
        if field.kind in ("int", "float"):
            self._check_range(
                name, field, np.array(value, np.int64 if field.kind == "int" else None)
            )
        return value

    def _array(self, name: str, field: Field, array: NDArray[Any]) -> Any:
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
        types = {"real": ("float32", "float64"), "index": ("int64",), "scaling": ("float64",)}
        if field.kind != "labels":
            _require(
                array.dtype.name in types.get(field.kind, (field.kind,)), f"the type of {name}"
            )
            self._check_range(name, field, array)
        self._agree(name, field.shape or (), array.shape)
        if field.kind == "real":
            self._agree(name, ("itemsize",), (array.itemsize,))
            _require(
                np.abs(array).max() < 10 * GREATEST_CELL[array.itemsize] or name == "scales", name
            )
        if field.kind == "scaling":
            _require((array[1] > 0).all(), name)
            return Scaling(*array)
        return array.astype(np.intp) if field.kind == "index" else array

    def _agree(self, name: str, shape: tuple[str | int, ...], found: tuple[int, ...]) -> None:
        _require(len(shape) == len(found) and all(found), f"the shape of {name}")
        for side, length in zip(shape, found, strict=True):
            if isinstance(side, str):
                extra = side.endswith(" + 1")
                side = self._lengths.setdefault(side.removesuffix(" + 1"), length - extra) + extra
            _require(side == length, f"the shape of {name}")

    def _check_range(self, name: str, field: Field, values: NDArray[Any]) -> None:
        most = self._lengths[field.most] - 1 if isinstance(field.most, str) else field.most
        _require(np.isfinite(values).all(), name)
        _require(field.least is None or (values >= field.least).all(), name)
        _require(most is None or (values <= most).all(), name)

    def _check_whole(self, model: Any) -> None:
        _check_prediction_settings(model)
        if hasattr(model, "_metric"):
            _require(model._metric in model._metrics, "metric")
            output = getattr(model, "_sklearn_output_config", {"transform": None})
            model.set_output(transform=output["transform"])
        if hasattr(model, "_scaling"):
            _require((model._scaling is None) == (model._scaled_centers is None), "scaling")
            _require(model._hits.any(), "hits")
            model.cluster_centers_.flags.writeable = model._scaling is None
        if hasattr(model, "_network"):
            _require(model._itemsize in (4, 8), "itemsize")
            self._agree("itemsize", ("itemsize",), (model._itemsize,))
            model._network.n_categories = self._lengths["units"]


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} is not valid")
