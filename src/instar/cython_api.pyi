# Generated from ccore/capi/table.py. Do not edit.
from collections.abc import Callable
from typing import Any, Final

INSTAR_OK: Final[int]
INSTAR_BAD_ARGUMENT: Final[int]
INSTAR_BAD_VALUE: Final[int]
INSTAR_NO_MEMORY: Final[int]
INSTAR_FULL: Final[int]
INSTAR_NO_TARGET: Final[int]
INSTAR_EUCLIDEAN: Final[int]
INSTAR_MANHATTAN: Final[int]
INSTAR_CHEBYSHEV: Final[int]
INSTAR_COSINE: Final[int]
INSTAR_DOT: Final[int]
INSTAR_RECT: Final[int]
INSTAR_HEX: Final[int]
INSTAR_GAUSSIAN: Final[int]
INSTAR_BUBBLE: Final[int]
INSTAR_EPANECHNIKOV: Final[int]
INSTAR_MEXICAN_HAT: Final[int]
INSTAR_UNBALANCED: Final[int]
INSTAR_CONSCIENCE: Final[int]
INSTAR_FREQUENCY: Final[int]
INSTAR_RIVAL: Final[int]
INSTAR_ART1: Final[int]
INSTAR_ART2A: Final[int]
INSTAR_FUZZY_ART: Final[int]
INSTAR_KMEANS_PLUS_PLUS: Final[int]
INSTAR_TREE: Final[int]

def ctypes_function(name: str) -> Callable[..., Any]: ...
