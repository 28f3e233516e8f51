"""The state of an adaptive resonance network, as the compiled driver reads it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from instar._base.runtime import check_memory, core
from instar._base.types import Floats, Indices
from instar._ops.rows import Rows

Outcomes = NDArray[np.int16]  # what became of each row that was presented
REFUSED, EVICTING = core.OUTCOMES.index("refused"), core.OUTCOMES.index("evicting")

_LEAST_ROOM = 256  # for new categories, whenever the arrays are full
_ARRAYS = "prototypes", "sizes", "classes", "counts", "means"  # with an entry for each category

resonate_row = core.resonate_row


@dataclass
class Network:
    """See `Network` in the kernels' interface.pxd. Only in training has it spare room."""

    geometry: str
    prototypes: NDArray[Any]
    vigilance: float = 0.0
    choice: float = 0.0
    learning_rate: float = 1.0
    threshold: float = 0.0
    scales: Floats | None = None
    n_categories: int = 0
    max_categories: int = sys.maxsize
    zero_category: int = -1
    n_refused: int = 0
    sizes: Floats = field(default_factory=lambda: np.empty(0))
    classes: Indices | None = None
    counts: Floats = field(default_factory=lambda: np.empty(0))
    means: Floats | None = None  # for a geometry whose prototypes do not tell where the rows lie
    halflife: float = 0.0
    evicts: bool = False

    def but(self, **changes: Any) -> Network:
        """`dataclasses.replace`, which would take a fifth of a small call's time."""
        network = object.__new__(Network)
        network.__dict__ = self.__dict__ | changes
        return network

    def with_scales(self, scales: Floats) -> Network:
        scales = scales.astype(self.prototypes.dtype)
        return self.but(scales=scales, sizes=np.full_like(self.sizes, np.nan))

    def subset(self, categories: Indices) -> Network:
        return self.but(
            prototypes=self.prototypes[categories],
            sizes=self.sizes[categories],
            n_categories=len(categories),
            classes=None,
        )

    def resize(self, capacity: int, make: Callable[..., NDArray[Any]] = np.zeros) -> None:
        """Move to new arrays."""
        capacity = min(capacity, max(self.max_categories, self.n_categories))
        check_memory(f"A network of {capacity} categories", capacity * self.prototypes[:1].nbytes)
        for name in _ARRAYS:
            if (old := getattr(self, name)) is not None:
                new = make((capacity, *old.shape[1:]), old.dtype)
                new[: self.n_categories] = old[: self.n_categories]
                setattr(self, name, new)

    def without_room(self, may_share: bool = False) -> Network:
        """A copy, with arrays of its own unless there was no room to spare.

        If it `may_share` them, it keeps views of arrays that are at least half full.
        """
        count, network = self.n_categories, self.but()
        copy = np.asarray if may_share and 2 * count >= len(self.sizes) else np.array
        if count < len(self.sizes):
            for name in _ARRAYS:
                if (array := getattr(self, name)) is not None:
                    setattr(network, name, copy(array[:count]))
        return network


def resonate(
    rows: Rows,
    network: Network,
    classes: Indices | None,
    labels: Indices,
    outcomes: Outcomes | None = None,
) -> None:
    """Present the rows in turn, and fill the results. The network moves to new arrays as needed."""
    next_row = 0
    while next_row < len(rows):
        if network.n_categories == len(network.sizes):
            room = min(len(rows), max(network.n_categories, _LEAST_ROOM))
            network.resize(network.n_categories + room, np.empty)
        next_row = core.resonate(rows, network, classes, labels, next_row, outcomes)


def _in_width_of(rows: Rows, network: Network) -> Network:
    if network.prototypes.itemsize == rows.width or network.prototypes.dtype.kind != "f":
        return network
    network = network.but(prototypes=network.prototypes.astype(rows.dtype))
    return network if network.scales is None else network.with_scales(network.scales)


def category_outlier_scores(rows: Rows, network: Network) -> Floats:
    scores = np.empty(len(rows))
    core.category_outlier_scores(rows, _in_width_of(rows, network), scores)
    return scores


def best_choices(rows: Rows, network: Network) -> tuple[Indices, Floats]:
    """Each row's best choice, and its value."""
    network = _in_width_of(rows, network)
    labels, choices = np.empty(len(rows), np.intp), np.empty(len(rows))
    core.choose_categories(rows, network, labels, choices)
    return labels, choices
