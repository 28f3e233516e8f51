"""What is timed: families of cases, who takes part, and how a result is judged."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from bench import datasets
from bench.contenders import art, codebooks, containers, fuzzy, gas, kmeans, lvq, one_row, som


@dataclass(frozen=True)
class Case:
    data: Callable[[], np.ndarray]
    size: Any  # clusters, (clusters, m), the side of a square map, or the vigilance
    rows: slice = field(default_factory=lambda: slice(None))

    @property
    def name(self) -> str:
        return f"{self.data.__name__} {self.size}"


@dataclass(frozen=True)
class Family:
    title: str
    cases: list[Case]
    # By name. A contender prepares for (X, size), and returns the call to be timed.
    # Ours come first, and their names start with "instar".
    contenders: dict[str, Callable]
    loss_name: str
    loss: Callable[[np.ndarray, np.ndarray, Case], float]  # of the rows and the call's result
    limit_factor: int = 1  # on the time limit, for calls that are long by design


def _least_squares(X: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Each row's squared distance to the nearest center, without help from instar."""
    centers = np.asarray(centers, np.float64).reshape(-1, X.shape[1])
    squares = []
    for start in range(0, X.shape[0], 4096):
        block = X[start : start + 4096].astype(np.float64)
        cell_squares = block**2 if isinstance(block, np.ndarray) else block.power(2)
        least = ((centers**2).sum(1) - 2 * block @ centers.T).min(1)
        squares.append(least + np.ravel(cell_squares.sum(1)))
    return np.maximum(np.concatenate(squares), 0)


def inertia(X: np.ndarray, centers: np.ndarray, case: Case) -> float:
    return float(_least_squares(X, centers).sum())


def product_inertia(X: np.ndarray, books: np.ndarray, case: Case) -> float:
    pairs = zip(codebooks.blocks_of(X), books, strict=True)
    return sum(inertia(block, centers, case) for block, centers in pairs)


def distance_found(X: np.ndarray, units: list[np.ndarray], case: Case) -> float:
    """The mean, over the queries and the units that they found."""
    gaps = X[np.vstack(units)].astype(np.float64) - X[-len(units) :, None]
    return float(np.linalg.norm(gaps, axis=2).mean())


def quantization_error(X: np.ndarray, centers: np.ndarray, case: Case) -> float:
    return float(np.sqrt(_least_squares(X, centers)).mean())


def fuzzy_objective(X: np.ndarray, centers: np.ndarray, case: Case) -> float:
    m = case.size[1]
    squares = np.maximum([_least_squares(X, center) for center in centers], 1e-30)
    least = squares.min(axis=0)
    return float(least @ ((least / squares) ** (1 / (m - 1))).sum(axis=0) ** (1 - m))


def as_reported(X: np.ndarray, result: float, case: Case) -> float:
    return result


def resonance_families(key: str, title: str, cases: list[Case], sides: dict) -> dict[str, Family]:
    return {
        f"{key}-{method}": Family(
            f"{title}: {method}",
            cases,
            {name: partial(art.timed, side, method) for name, side in sides.items()},
            "categories",
            as_reported,
        )
        for method in ("fit", "predict")
    }


KMEANS_CASES = [
    Case(datasets.pixels, 64),
    Case(datasets.patches, 256),
    Case(datasets.mixture, 100),
    Case(datasets.noise, 256),
    Case(datasets.fashion, 100),
]
SPARSE_CASES = [Case(datasets.few_functions, 50), Case(datasets.functions, 50)]

FAMILIES = {
    "kmeans": Family(
        "k-means: float32, 20 iterations, same start",
        [*KMEANS_CASES, Case(datasets.fashion, 1000)],
        kmeans.FROM_START,
        "inertia",
        inertia,
    ),
    "kmeans-default": Family(
        "k-means, default fit: float32, seeding to convergence",
        KMEANS_CASES,
        kmeans.DEFAULT,
        "inertia",
        inertia,
    ),
    "tree": Family(
        "A quick large codebook, with labels: the tree and two iterations; the peer's defaults",
        [
            Case(datasets.colour_patches, 4096),
            Case(datasets.colour_patches, 16384),
            Case(datasets.fashion, 4096),
        ],
        codebooks.TREE,
        "inertia",
        inertia,
    ),
    "large-default": Family(
        "A large codebook, with labels: defaults against defaults",
        [Case(datasets.colour_patches, 4096), Case(datasets.fashion, 4096)],
        codebooks.DEFAULT,
        "inertia",
        inertia,
        limit_factor=4,
    ),
    "product": Family(
        "A product quantizer of 49 blocks, with codes: defaults against defaults",
        [Case(datasets.fashion, 256)],
        codebooks.PRODUCT,
        "inertia",
        product_inertia,
        limit_factor=2,
    ),
    "query": Family(
        "500 queries, a call each: (centers, how many nearest)",
        [
            Case(data, (n_units, n))
            for data, n_units in [(datasets.fashion, 4096), (datasets.narrow_noise, 1024)]
            for n in (1, 32)
        ],
        codebooks.QUERIES,
        "distance",
        distance_found,
    ),
    "sparse": Family(
        "k-means on TF-IDF: float64, 20 iterations, same start",
        SPARSE_CASES,
        {name: kmeans.FROM_START[name] for name in ("instar", "scikit-learn")},
        "inertia",
        inertia,
    ),
    "sparse-default": Family(
        "k-means on TF-IDF, default fit: float64, seeding to convergence",
        SPARSE_CASES,
        kmeans.DEFAULT,
        "inertia",
        inertia,
    ),
    "sparse-som": Family(
        "Batch SOM on TF-IDF: float64, 10 epochs, same start",
        [Case(datasets.few_functions, 20), Case(datasets.functions, 20)],
        {"instar": som.ours_batch},
        "quantization error",
        quantization_error,
    ),
    "batch-som": Family(
        "Batch SOM: float32, 10 epochs, same start",
        [
            Case(datasets.pixels, 16),
            Case(datasets.mixture, 10),
            Case(datasets.patches, 30),
            Case(datasets.fashion, 20, slice(20_000)),
        ],
        som.BATCH,
        "quantization error",
        quantization_error,
    ),
    "small": Family(
        "Small and narrow k-means: float32, 20 iterations, same start",
        [
            Case(datasets.digits, 10),
            Case(datasets.small_mixture, 9),
            Case(datasets.narrow_mixture, 23),
            Case(datasets.flower, 11),
        ],
        kmeans.FROM_START,
        "inertia",
        inertia,
    ),
    "small-som": Family(
        "A small batch SOM: float32, 10 epochs, same start",
        [Case(datasets.digits, (15, 14))],
        som.BATCH,
        "quantization error",
        quantization_error,
    ),
    "online-som": Family(
        "Online SOM: one epoch; the peers compute in float64",
        [
            Case(datasets.pixels, 16),
            Case(datasets.mixture, 10),
            Case(datasets.patches, 30, slice(50_000)),
            Case(datasets.fashion, 20, slice(5_000)),
        ],
        som.ONLINE,
        "quantization error",
        quantization_error,
    ),
    "online-step": Family(
        "An online SOM, competitive layers and a growing gas of as many units: float32, one stream",
        [
            Case(datasets.pixels, 16),
            Case(datasets.mixture, 10),
            Case(datasets.fashion, 20, slice(5_000)),
        ],
        som.STEPS | {"instar growing gas": gas.growing},
        "quantization error",
        quantization_error,
    ),
    "gas": Family(
        "Neural gas of as many units as the online SOM: one stream",
        [
            Case(datasets.pixels, 16, slice(None, None, 5)),
            Case(datasets.mixture, 10, slice(50_000)),
            Case(datasets.patches, 30, slice(10_000)),
            Case(datasets.fashion, 20, slice(1_500)),
        ],
        gas.CONTENDERS,
        "quantization error",
        quantization_error,
    ),
    "one-row": Family(
        "One row at a time, scored and then learned: float64, 9 features",
        [Case(datasets.readings, 3), Case(datasets.readings, 6)],
        one_row.CONTENDERS,
        "units",
        lambda X, n_units, case: n_units,
    ),
    "fuzzy": Family(
        "Fuzzy c-means: float64, 10 iterations",
        [
            Case(datasets.pixels, (16, 2.0)),
            Case(datasets.mixture, (20, 1.3)),
            Case(datasets.fashion, (20, 1.2), slice(20_000)),
        ],
        fuzzy.CONTENDERS,
        "objective",
        fuzzy_objective,
    ),
    "lvq": Family(
        "Generalized LVQ: float64, 10 epochs, a fifth of the rows held out",
        [
            Case(datasets.labelled_digits, 4),
            Case(datasets.labelled_fashion, 4, slice(1_250)),
        ],
        lvq.CONTENDERS,
        "accuracy",
        as_reported,
    ),
    "containers": Family(
        "The same pixels in other containers; a float32 array stands for the peer",
        [
            Case(datasets.fashion_bytes, work)
            for work in ("k-means", "default", "map", "fuzzy", "predict")
        ],
        containers.CONTENDERS,
        "inertia",
        inertia,
    ),
    **resonance_families(
        "fuzzy-art",
        "Fuzzy ART, float64, one pass, fast learning",
        [
            Case(datasets.pixels, 0.95, slice(None, None, 5)),
            Case(datasets.patches, 0.85, slice(20_000)),
            Case(datasets.fashion, 0.6, slice(5_000)),
        ],
        art.FUZZY,
    ),
    **resonance_families(
        "sphere-art",
        "Hypersphere ART, float64, one pass, fast learning",
        [
            Case(datasets.pixels, 0.95, slice(None, None, 10)),
            Case(datasets.patches, 0.8, slice(10_000)),
            Case(datasets.fashion, 0.5, slice(2_000)),
        ],
        art.SPHERES,
    ),
    **resonance_families(
        "artmap",
        "Fuzzy ARTMAP, float64, one pass",
        [Case(datasets.labelled_fashion, 0.6, slice(5_000))],
        art.ARTMAP,
    ),
    **resonance_families(
        "art1",
        "ART1, cells above 0.3, one pass",
        [Case(datasets.fashion, 0.5, slice(5_000))],
        art.BINARY,
    ),
}
