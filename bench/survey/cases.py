"""The calls of the survey, and their data."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


class Call(NamedTuple):
    model: str
    method: str
    n_rows: int
    n_features: int
    n_units: int  # for ART, the most categories; for FuzzyART, whose peer has no cap, nothing
    dtype: str = "float32"
    form: str = "array"  # or "frame", "memmap", "weighted", "gaps"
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


def all_calls() -> Iterator[Call]:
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
    for form in ("frame", "memmap", "weighted"):
        yield Call("KMeans", "fit", *MIDDLE, "float64", form)
    yield Call("SOM", "impute", *MIDDLE, form="gaps")
    yield Call("SOM", "segment", *MIDDLE)
    variants = [("metric", metric) for metric in ("manhattan", "chebyshev", "cosine", "dot")]
    variants += [("neighborhood", "bubble"), ("neighborhood", "epanechnikov"), ("lattice", "hex")]
    variants += [("wrap", True), ("scale", "standard"), ("n_threads", 1)]
    for base in ((), (ONLINE,)):
        yield from (Call("SOM", "fit", *MIDDLE, settings=(*base, variant)) for variant in variants)
        for form in ("array", "weighted", "gaps"):
            yield Call("SOM", "fit", *MIDDLE, form=form, settings=base)
    yield Call("SOM", "fit", *MIDDLE, settings=(ONLINE, ("neighborhood", "mexican_hat")))
