"""Competitive learning: self-organizing maps, k-means and adaptive resonance, fast and exact."""

from importlib import import_module
from types import ModuleType

from instar import schedules
from instar._art import ART1, ART2A
from instar._fuzzy_art import FuzzyART, FuzzyARTMAP
from instar._kmeans import KMeans
from instar._lattice import Lattice
from instar._nearest import nearest
from instar._runtime import runtime_info
from instar._som import SOM

__version__ = "0.1.0"

__all__ = [
    "ART1",
    "ART2A",
    "SOM",
    "FuzzyART",
    "FuzzyARTMAP",
    "KMeans",
    "Lattice",
    "nearest",
    "runtime_info",
    "schedules",
]


def __getattr__(name: str) -> ModuleType:
    if name == "reference":  # loaded on first use, to keep `import instar` quick
        return import_module(f"instar.{name}")
    raise AttributeError(f"module 'instar' has no attribute {name!r}")
