"""Each side turns a call into a function to time, or into None if it has no such call."""

import math
import pickle
import tempfile
from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np

from bench.contenders import common_start
from bench.survey.cases import Call, make_rows
from bench.survey.forms import FORMS, OTHER_CELLS

N_ROUNDS = 10
N_CLASSES = 5
VIGILANCE = 0.85


def n_passes(call: Call) -> int:
    is_batch = call.model.startswith(("KMeans", "FuzzyC", "SOM")) and "algorithm" not in dict(
        call.settings
    )
    return N_ROUNDS if call.method == "fit" and is_batch else 1


def _tables(call: Call) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the call, and others to start or to train from."""
    n_others = max(2_000, 4 * call.n_units)
    X = make_rows(call.n_rows + n_others, call.n_features, call.dtype)
    return X[n_others:], X[:n_others]


def _in_form(call: Call, X: np.ndarray) -> tuple[object, dict]:
    if call.form == "weighted" and "fit" in call.method:
        return X, {"sample_weight": np.random.default_rng(0).random(len(X))}
    return FORMS[call.form](X), {}


def _new_model(call: Call, others: np.ndarray) -> object:
    import instar

    side = math.isqrt(call.n_units)
    wanted = dict.fromkeys(["n_clusters", "n_units", "max_units"], call.n_units)
    wanted |= {"shape": (side, side), "prototypes_per_class": call.n_units // N_CLASSES + 1}
    wanted |= {"max_iter": N_ROUNDS, "n_epochs": n_passes(call), "tol": 0, "random_state": 0}
    wanted |= {"m": 1.5, "vigilance": VIGILANCE, "binarize": 10}
    wanted["bounds"] = others.min(0), others.max(0)
    wanted["max_categories"] = 10**6 if call.model == "FuzzyART" else call.n_units
    if call.model not in ("Instar", "GrowingNeuralGas"):
        wanted["init"] = _start(call, others)
    model = getattr(instar, call.model)()
    wanted |= dict(call.settings)
    return model.set_params(**{k: v for k, v in wanted.items() if k in model.get_params()})


def _start(call: Call, others: np.ndarray) -> object:
    start = common_start(others, call.n_units)
    if call.form not in OTHER_CELLS:
        return start
    start = FORMS[call.form](start)
    return start.toarray() + 1e-3 * others[: call.n_units] if call.form == "sparse" else start


def ours(call: Call) -> Callable:
    import instar

    X, others = _tables(call)
    model, y = _new_model(call, others), np.arange(call.n_rows) % N_CLASSES
    X, options = _in_form(call, X)
    if call.method == "choose_n_clusters":
        return partial(instar.choose_n_clusters, X, range(1, call.n_units + 1))
    if call.method != "fit":
        model.partial_fit(FORMS[call.form](others), np.arange(len(others)) % N_CLASSES)
    if "fit" in call.method:
        is_stream = call.method == "partial_fit" and call.n_rows > 1
        return lambda: getattr(copy(model) if is_stream else model, call.method)(X, y, **options)
    if call.method in ("save", "load", "pickle"):
        return _storing(model, call.method)
    if call.method == "segment":
        return partial(model.segment, 5, **dict(call.settings))
    if call.method == "Segments.predict":
        return partial(model.segment(5).predict, X)
    arguments = {"u_matrix": (), "winners": (X, 2), "aggregate": (X, y)}.get(call.method, (X,))
    return partial(getattr(model, call.method), *arguments)


def _storing(model: object, method: str) -> Callable:
    import instar

    folder = tempfile.TemporaryDirectory()  # which lasts as long as the function

    def path() -> Path:
        return Path(folder.name, "model.npz")

    model.save(path())
    return {
        "save": lambda: model.save(path()),
        "load": lambda: instar.load(path()),
        "pickle": lambda: pickle.loads(pickle.dumps(model)),
    }[method]


def scikit_learn(call: Call) -> Callable | None:
    methods = ("fit", "partial_fit", "predict", "transform", "score")
    is_refused = "gaps" in call.form or call.form in ("categories", "text")
    if call.model != "KMeans" or call.method not in methods or call.settings or is_refused:
        return None
    from sklearn.cluster import KMeans, MiniBatchKMeans

    X, others = _tables(call)
    kind = MiniBatchKMeans if call.method == "partial_fit" else KMeans
    model = kind(call.n_units, init=_start(call, others), n_init=1, tol=0, max_iter=1)
    X, options = _in_form(call, X)
    if call.method != "fit":
        model.fit(FORMS[call.form](others))
    return partial(getattr(model.set_params(max_iter=N_ROUNDS), call.method), X, **options)


def _is_plain_map(call: Call) -> bool:
    is_plain = call.form == "array" and set(dict(call.settings)) <= {"algorithm"}
    return call.model == "SOM" and is_plain


def mini_som(call: Call) -> Callable | None:
    if not _is_plain_map(call) or call.n_rows > 5_000:
        return None
    from minisom import MiniSom

    X, side = _tables(call)[0], math.isqrt(call.n_units)
    som, row = MiniSom(side, side, call.n_features, random_seed=0), X[0]
    if call.n_rows == 1 and call.method == "predict":
        return partial(som.winner, row)
    if call.n_rows == 1 and call.method == "partial_fit":
        return partial(som.update, row, (1, 1), 1, 1000)  # without its search for the winner
    return {
        "partial_fit": partial(som.train, X, len(X)),
        "quantization_error": partial(som.quantization_error, X),
        "topographic_error": partial(som.topographic_error, X),
        "hits": partial(som.activation_response, X),
        "u_matrix": som.distance_map,
    }.get(call.method)


def faster_som(call: Call) -> Callable | None:
    methods = ("fit", "predict", "quantization_error", "topographic_error")
    if not _is_plain_map(call) or call.settings or call.method not in methods:
        return None
    from fastersom import SOM

    (X, others), side = _tables(call), math.isqrt(call.n_units)
    som = SOM(side, side, N_ROUNDS, init=common_start(others, call.n_units), device="cpu")
    return partial(getattr(som if call.method == "fit" else som.fit(others), call.method), X)


def numba_som(call: Call) -> Callable | None:
    side = math.isqrt(call.n_units)
    if not _is_plain_map(call) or not call.settings or side < 3:  # it fails on a 2 x 2 map
        return None
    from numbasom import SOM

    X = _tables(call)[0].astype(np.float64)
    return partial(SOM((side, side)).train, X, len(X))


def fuzzy_c_means(call: Call) -> Callable | None:
    if (
        call.model != "FuzzyCMeans"
        or call.method == "partial_fit"
        or call.n_rows * call.n_units > 10**7
    ):
        return None
    from fcmeans import FCM

    X, others = _tables(call)
    model = FCM(n_clusters=call.n_units, m=1.5, max_iter=N_ROUNDS, error=1e-9, random_state=0)
    if call.method == "fit":
        return partial(model.fit, X)
    model.fit(others)
    return partial(model.soft_predict, X)


def art_lib(call: Call) -> Callable | None:
    if call.model != "FuzzyART" or call.method not in ("fit", "predict"):
        return None
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART

    X, others = _tables(call)
    X, others = (
        np.clip((rows - others.min(0)) / np.ptp(others, axis=0), 0, 1) for rows in (X, others)
    )
    model = FuzzyART(VIGILANCE, 1e-3, 1.0)
    if call.method == "predict":
        model.fit(np.c_[others, 1 - others])
    return partial(getattr(model, call.method), np.c_[X, 1 - X])


PEERS = {
    "scikit-learn": scikit_learn,
    "MiniSom": mini_som,
    "fastersom": faster_som,
    "numbasom": numba_som,
    "fuzzy-c-means": fuzzy_c_means,
    "artlib": art_lib,
}
