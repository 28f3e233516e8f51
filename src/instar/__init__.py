"""Competitive learning: self-organizing maps, k-means and adaptive resonance, fast and exact."""

from importlib import import_module
from types import ModuleType

from instar import _threadpoolctl, metrics, neurons, schedules
from instar._choose import ClusterChoice, choose_n_clusters
from instar._files.storage import load
from instar._lattice import Lattice
from instar._models.art import ART1, ART2A
from instar._models.competitive import CompetitiveLearning
from instar._models.detector import Instar
from instar._models.fuzzy_art import FuzzyART, FuzzyARTMAP
from instar._models.fuzzy_cmeans import FuzzyCMeans
from instar._models.kmeans import KMeans
from instar._models.segments import Segments
from instar._models.som import SOM
from instar._models.supervised import SOMClassifier, SOMRegressor
from instar._nearest import nearest
from instar._runtime import get_include, runtime_info

__version__ = "0.1.0"

__all__ = [
    "ART1",
    "ART2A",
    "SOM",
    "ClusterChoice",
    "CompetitiveLearning",
    "FuzzyART",
    "FuzzyARTMAP",
    "FuzzyCMeans",
    "Instar",
    "KMeans",
    "Lattice",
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

_threadpoolctl.register_when_imported()


def __getattr__(name: str) -> ModuleType:
    if name in ("cython_api", "plot", "reference"):  # on first use, to keep `import instar` quick
        return import_module(f"instar.{name}")
    raise AttributeError(f"module 'instar' has no attribute {name!r}")
