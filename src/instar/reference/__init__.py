"""Every rule of instar as a textbook states it: plain Python and NumPy, in float64, and slow.

The tests hold the compiled kernels to these functions. Arguments are never modified; the ART
classes keep what they learn.
"""

from instar.reference.art import ART1, ART2A, FuzzyART, HypersphereART
from instar.reference.blend import impute
from instar.reference.competition import distances, nearest, unit_length, winner
from instar.reference.fuzzy import fuzzy_objective, fuzzy_step, memberships, soft_competition
from instar.reference.gas import GrowingNeuralGas, NeuralGas
from instar.reference.kmeans import (
    hartigan_sweep,
    inertia,
    kmeans,
    lloyd_step,
)
from instar.reference.lattice import lattice_distances, lattice_positions
from instar.reference.layers import competitive_learning, instar_rule
from instar.reference.links import links, merge_order
from instar.reference.lvq import lvq
from instar.reference.seeding import kmeans_plus_plus, tree_start, two_means
from instar.reference.som import (
    batch_som_epoch,
    neighborhood,
    online_som_step,
    principal_axes,
    topographic_error,
    u_matrix,
)
from instar.reference.streams import forgetful_means, outlier_score

__all__ = [
    "ART1",
    "ART2A",
    "FuzzyART",
    "GrowingNeuralGas",
    "HypersphereART",
    "NeuralGas",
    "batch_som_epoch",
    "competitive_learning",
    "distances",
    "forgetful_means",
    "fuzzy_objective",
    "fuzzy_step",
    "hartigan_sweep",
    "impute",
    "inertia",
    "instar_rule",
    "kmeans",
    "kmeans_plus_plus",
    "lattice_distances",
    "lattice_positions",
    "links",
    "lloyd_step",
    "lvq",
    "memberships",
    "merge_order",
    "nearest",
    "neighborhood",
    "online_som_step",
    "outlier_score",
    "principal_axes",
    "soft_competition",
    "topographic_error",
    "tree_start",
    "two_means",
    "u_matrix",
    "unit_length",
    "winner",
]
