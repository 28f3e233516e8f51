"""Pictures of models, drawn with matplotlib.

Each function takes the model first, and returns its axes, or its figure if it has several panels.
Without `ax` it opens a new pyplot figure. None shows a figure, or changes matplotlib's settings.
"""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "instar.plot needs matplotlib. Run `pip install matplotlib`, or install instar with its "
        "extra 'plot'"
    ) from error

from instar.plot._curves import cluster_choice, learning_curve
from instar.plot._glyphs import class_map, prototypes
from instar.plot._maps import borders, component_planes, hits, segments, u_matrix
from instar.plot._space import boxes, net

__all__ = [
    "borders",
    "boxes",
    "class_map",
    "cluster_choice",
    "component_planes",
    "hits",
    "learning_curve",
    "net",
    "prototypes",
    "segments",
    "u_matrix",
]
