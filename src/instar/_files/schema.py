"""What a saved model holds. The names here are the file format: see docs/files.md.

A private attribute may be renamed freely, but a change of a field needs a new version.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from instar._models.art import ART1, ART2A
from instar._models.competitive import CompetitiveLearning
from instar._models.detector import Instar
from instar._models.estimator import Estimator
from instar._models.fuzzy_art import FuzzyART, FuzzyARTMAP
from instar._models.fuzzy_cmeans import FuzzyCMeans
from instar._models.kmeans import KMeans
from instar._models.segments import Segments
from instar._models.som import SOM
from instar._models.supervised import SOMClassifier, SOMRegressor


class Field(NamedTuple):
    """An attribute, or `holder.attribute`.

    A kind is a JSON type, a NumPy type, "real" (float32 or float64, the same throughout a model),
    "labels" or "model". A name in a shape stands for one length wherever it occurs, and an index
    is under the length that `most` names. A field that is `absent` may be missing from a model,
    and one that is `nullable` may be None.
    """

    attribute: str
    kind: str
    shape: tuple[str | int, ...] | None = None  # None for a value in the header
    least: float | None = None
    most: Any = None
    absent: bool = False
    nullable: bool = False


_COMMON = {
    "n_features": Field("n_features_in_", "int", least=1),
    "n_iter": Field("n_iter_", "int", least=0),
    "columns": Field("_columns", "names", nullable=True),
    "feature_names": Field("feature_names_in_", "names", absent=True),
}
_PROTOTYPES = _COMMON | {
    "metric": Field("_metric", "str"),
    "output": Field("_sklearn_output_config", "dict", absent=True),
    "centers": Field("cluster_centers_", "real", ("units", "features")),
    "labels": Field("labels_", "index", ("rows",), -1, "units", absent=True),
    "history": Field("history_", "float64", ("rounds",), absent=True),
}
_CLUSTERS = _PROTOTYPES | {
    "wins": Field("_wins", "float64", ("units",), 0),
    "remainders": Field("_remainders", "float64", ("units", "features")),
}
_SCHEDULED = {"step": Field("_step", "int", least=0), "n_steps": Field("_n_steps", "int", least=0)}
_SUPERVISED = _COMMON | {
    "som": Field("som_", "model"),
    "averages": Field("_averages", "float64", ("outputs + 1", "units")),
    "answers": Field("_answers", "float64", ("units + 1", "outputs")),
}
_RESONANCE = _COMMON | {
    "itemsize": Field("_itemsize", "int", least=4, most=8),
    "sizes": Field("_network.sizes", "float64", ("units",)),
    "choice": Field("_network.choice", "float", least=0),
    "threshold": Field("_network.threshold", "float"),
    "blank": Field("_network.blank", "int", least=-1, most="units"),
    "n_refused": Field("_network.n_refused", "int", least=0),
}
_LABELLED = {"labels": Field("labels_", "index", ("rows",), 0, "units")}
_BOXES = _RESONANCE | {
    "boxes": Field("_network.prototypes", "real", ("units", 2, "features")),
    "scales": Field("_network.scales", "real", ("features",), 0),
    "bounds": Field("bounds_", "float64", (2, "features")),
    "n_bounding_rows": Field("_n_bounding_rows", "int", least=0),
}
_CLASSES = {"classes": Field("classes_", "labels", ("outputs",))}

FIELDS: dict[type[Estimator], dict[str, Field]] = {
    KMeans: _CLUSTERS | {"inertia": Field("inertia_", "float", absent=True)},
    FuzzyCMeans: _CLUSTERS
    | {
        "m": Field("m_", "float", least=1 + 2**-52),
        "objective": Field("objective_", "float", absent=True),
    },
    CompetitiveLearning: _CLUSTERS
    | _SCHEDULED
    | {"shares": Field("_shares", "float64", ("units",), 0)},
    SOM: _PROTOTYPES
    | _SCHEDULED
    | {
        "lattice": Field("lattice_", "lattice"),
        "hits": Field("_hits", "float64", ("units",), 0),
        "scaling": Field("_scaling", "scaling", (2, "features"), nullable=True),
        "scaled_centers": Field("_scaled_centers", "real", ("units", "features"), nullable=True),
    },
    Segments: _COMMON
    | {
        "som": Field("som_", "model"),
        "unit_segments": Field("unit_segments_", "index", ("units",), 0, "units"),
    },
    SOMClassifier: _SUPERVISED | _CLASSES,
    SOMRegressor: _SUPERVISED | {"is_flat": Field("_is_flat", "bool")},
    Instar: _COMMON
    | _SCHEDULED
    | {
        "weights": Field("weights_", "real", ("features",)),
        "exact_weights": Field("_exact_weights", "float64", (1, "features"), nullable=True),
    },
    ART1: _RESONANCE
    | _LABELLED
    | {"templates": Field("_network.prototypes", "uint64", ("units", "words"))},
    ART2A: _RESONANCE
    | _LABELLED
    | {"templates": Field("_network.prototypes", "real", ("units", "features"))},
    FuzzyART: _BOXES | _LABELLED,
    FuzzyARTMAP: _BOXES
    | _CLASSES
    | {"category_classes": Field("_network.classes", "index", ("units",), 0, "outputs")},
}
GEOMETRIES = {ART1: "templates", ART2A: "sphere", FuzzyART: "boxes", FuzzyARTMAP: "boxes"}
