"""The calls of the survey, and their data."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bench.survey.forms import FORMS


class Call(NamedTuple):
    model: str
    method: str
    n_rows: int
    n_features: int
    n_units: int  # for ART, the most categories; for FuzzyART, whose peer has no cap, nothing
    dtype: str = "float32"
    form: str = "array"  # see forms.py
    settings: tuple[tuple[str, Any], ...] = ()

    def __str__(self) -> str:
        notes = [self.form] * (self.form != "array") + [f"{k}={v}" for k, v in self.settings]
        sizes = f"{self.n_rows} x {self.n_features}, {self.n_units} units, {self.dtype}"
        return f"{self.model}.{self.method}: {', '.join([sizes, *notes])}"


def make_rows(n_rows: int, n_features: int, dtype: str) -> np.ndarray:
    """Heavy-tailed clusters along a few directions, with noise, in features of uneven scale."""
    generator = np.random.default_rng([n_rows, n_features])
    rank = min(n_features, 24)
    latent = 2 * generator.normal(size=(30, rank))[generator.integers(30, size=n_rows)]
    latent += generator.standard_t(5, latent.shape)
    X = latent.astype(dtype) @ generator.normal(size=(rank, n_features)).astype(dtype)
    X += 2 * generator.standard_normal(X.shape, np.dtype(dtype).type)
    return X * generator.uniform(0.5, 2, n_features).astype(dtype) + 10


# rows, features, units
SMALL = [(150, 4, 4), (2_000, 13, 9), (5_000, 61, 100)]
LARGE = [
    (5_000_000, 1, 4),
    (1_000_000, 5, 16),
    (100_000, 19, 625),
    (50_000, 201, 144),
    (5_000, 2_000, 36),
]
MIDDLE = (30_000, 21, 144)
QUERIES = {
    "KMeans": ["predict", "transform", "score", "winners", "quantize"],
    "SOM": ["predict", "quantization_error", "topographic_error", "hits", "u_matrix", "project"],
    "FuzzyCMeans": ["predict_proba"],
    "FuzzyART": ["predict", "novelty_score"],
}
OTHERS = [
    "CompetitiveLearning",
    "SOMClassifier",
    "SOMRegressor",
    "Instar",
    "ART1",
    "ART2A",
    "FuzzyARTMAP",
]
ONLINE = ("algorithm", "online")


# A few rows, a chunk and a table, for each feature and form.
TINY, CHUNK, TABLE = (10, 11, 16), (700, 11, 49), (200_000, 37, 81)
FEATURES = {
    "KMeans": ["outlier_score", "aggregate", "describe", "drivers"],
    "SOM": ["outlier_score", "Segments.predict"],
    "NeuralGas": ["partial_fit"],
    "GrowingNeuralGas": ["partial_fit"],
    "LVQ": ["partial_fit", "predict", "predict_proba"],
    "SOMClassifier": ["partial_fit", "predict", "predict_proba"],
    "SOMRegressor": ["partial_fit", "predict"],
    "FuzzyART": ["outlier_score"],
    "FuzzyARTMAP": ["partial_fit", "predict_proba"],
    "HypersphereART": ["partial_fit", "predict", "outlier_score"],
}
NEWER_FITS = ["NeuralGas", "GrowingNeuralGas", "LVQ", "HypersphereART"]
NEWER_FITS += ["SOMClassifier", "SOMRegressor"]
WITHOUT_ROWS = ("u_matrix", "segment", "save", "load", "pickle")  # they take none


def all_calls() -> list[Call]:
    """With each call on another form of table comes the same call on an array."""
    calls = [*_calls_by_shape(), *_calls_by_feature(), *_calls_by_form()]
    return list(dict.fromkeys(each for call in calls for each in (call, on_array(call))))


def on_array(call: Call) -> Call:
    return call._replace(form="array")


def _calls_by_feature() -> Iterator[Call]:
    for model, methods in FEATURES.items():
        for shape in (TINY, CHUNK, MIDDLE):
            yield from (Call(model, method, *shape, "float64") for method in methods)
    for shape in (SMALL[0], CHUNK, MIDDLE):
        yield from (Call(model, "fit", *shape, "float64") for model in NEWER_FITS)
        yield Call("SOMClassifier", "fit", *shape, settings=(("supervision", "auto"),))
        yield Call("KMeans", "fit", *shape, settings=(("scale", "robust"),))
        yield Call("KMeans", "choose_n_clusters", *shape[:2], 8)
    for shape in (CHUNK, (1, 64, 2_500)):
        for method in ("links", "kmeans", "ward", "average"):
            yield Call("SOM", "segment", *shape, settings=(("method", method),))
        for model in ("KMeans", "SOM", "GrowingNeuralGas", "FuzzyART", "SOMClassifier"):
            yield from (Call(model, method, *shape) for method in ("save", "load", "pickle"))


def _calls_by_form() -> Iterator[Call]:
    for form in FORMS:
        for shape in ((1, *TINY[1:]), CHUNK, MIDDLE if form == "list" else TABLE):
            yield Call("KMeans", "predict", *shape, form=form)
            yield Call("KMeans", "partial_fit", *shape, form=form)
            if shape[0] > 1:
                yield Call("KMeans", "fit", *shape, form=form)
                yield Call("KMeans", "describe", *shape, form=form)
    for form in ("gaps", "frame with gaps"):
        yield from (Call("SOM", "impute", *shape, form=form) for shape in (TINY, CHUNK, TABLE))


def _calls_by_shape() -> Iterator[Call]:
    for number, shape in enumerate(SMALL + LARGE):
        dtype = ("float64", "float32")[number % 2]
        for model in ("KMeans", "SOM", "FuzzyCMeans"):
            yield Call(model, "fit", *shape, dtype)
        yield Call("SOM", "fit", *shape, dtype, settings=(ONLINE,))
    for shape in [*SMALL, (20_000, 7, 2000)]:
        yield Call("FuzzyART", "fit", *shape, "float64")
    for model, methods in QUERIES.items():
        for shape in [(1, 3, 100), (1, 32, 100), (100, 13, 9), (2_000, 13, 100), MIDDLE]:
            yield from (Call(model, method, *shape, "float64") for method in methods)
            yield Call(model, "partial_fit", *shape, "float64")
    for shape in [*LARGE, (20_000, 8, 40_000), (1_000_000, 9, 2)]:
        yield Call("KMeans", "predict", *shape)
    for model in OTHERS:
        yield from (Call(model, method, *MIDDLE) for method in ("fit", "partial_fit", "predict"))
    yield Call("SOM", "segment", *MIDDLE)
    variants = [("metric", metric) for metric in ("manhattan", "chebyshev", "cosine", "dot")]
    variants += [("neighborhood", "bubble"), ("neighborhood", "epanechnikov"), ("lattice", "hex")]
    variants += [("wrap", True), ("scale", "standard"), ("n_threads", 1)]
    for base in ((), (ONLINE,)):
        yield from (Call("SOM", "fit", *MIDDLE, settings=(*base, variant)) for variant in variants)
        for form in ("array", "weighted", "gaps"):
            yield Call("SOM", "fit", *MIDDLE, form=form, settings=base)
    yield Call("SOM", "fit", *MIDDLE, settings=(ONLINE, ("neighborhood", "mexican_hat")))
