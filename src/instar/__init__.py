"""Competitive learning: self-organizing maps, k-means and adaptive resonance, fast and exact."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from instar._base.runtime import get_include, runtime_info
from instar._base.threadpools import register_with_threadpoolctl

if TYPE_CHECKING:
    from instar import metrics, neurons, schedules
    from instar._base.lattice import Lattice
    from instar._codebook import Codebook
    from instar._files.storage import load
    from instar._models.art.art1 import ART1
    from instar._models.art.art2a import ART2A
    from instar._models.art.fuzzy_art import FuzzyART
    from instar._models.art.fuzzy_artmap import FuzzyARTMAP
    from instar._models.art.hypersphere_art import HypersphereART
    from instar._models.base.segments import Segments
    from instar._models.clusters.choice import ClusterChoice, choose_n_clusters
    from instar._models.clusters.competitive import CompetitiveLearning
    from instar._models.clusters.fuzzy_cmeans import FuzzyCMeans
    from instar._models.clusters.kmeans import KMeans
    from instar._models.gases.growing_neural_gas import GrowingNeuralGas
    from instar._models.gases.neural_gas import NeuralGas
    from instar._models.instar import Instar
    from instar._models.lvq import LVQ
    from instar._models.maps.som import SOM
    from instar._models.maps.som_classifier import SOMClassifier
    from instar._models.maps.som_regressor import SOMRegressor
    from instar._nearest import nearest

__version__ = "0.1.0"

__all__ = [
    "ART1",
    "ART2A",
    "LVQ",
    "SOM",
    "ClusterChoice",
    "Codebook",
    "CompetitiveLearning",
    "FuzzyART",
    "FuzzyARTMAP",
    "FuzzyCMeans",
    "GrowingNeuralGas",
    "HypersphereART",
    "Instar",
    "KMeans",
    "Lattice",
    "NeuralGas",
    "SOMClassifier",
    "SOMRegressor",
    "Segments",
    "choose_n_clusters",
    "get_include",
    "load",
    "metrics",
    "nearest",
    "neurons",
    "runtime_info",
    "schedules",
]

# Each is imported on first use, so that a program pays only for the models that it has.
_SUBMODULES = ("cython_api", "metrics", "neurons", "plot", "reference", "schedules")
_HOMES = {
    "ART1": "_models.art.art1",
    "ART2A": "_models.art.art2a",
    "ClusterChoice": "_models.clusters.choice",
    "Codebook": "_codebook",
    "CompetitiveLearning": "_models.clusters.competitive",
    "FuzzyART": "_models.art.fuzzy_art",
    "FuzzyARTMAP": "_models.art.fuzzy_artmap",
    "FuzzyCMeans": "_models.clusters.fuzzy_cmeans",
    "GrowingNeuralGas": "_models.gases.growing_neural_gas",
    "HypersphereART": "_models.art.hypersphere_art",
    "Instar": "_models.instar",
    "KMeans": "_models.clusters.kmeans",
    "LVQ": "_models.lvq",
    "Lattice": "_base.lattice",
    "NeuralGas": "_models.gases.neural_gas",
    "SOM": "_models.maps.som",
    "SOMClassifier": "_models.maps.som_classifier",
    "SOMRegressor": "_models.maps.som_regressor",
    "Segments": "_models.base.segments",
    "choose_n_clusters": "_models.clusters.choice",
    "load": "_files.storage",
    "nearest": "_nearest",
}

register_with_threadpoolctl()


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"instar.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'instar' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"instar.{_HOMES[name]}"), name)
    return globals()[name]
