"""The links that rows make between units: strong where rows lie between two, and weak over a gap.

Each unit is taken at the mean of its rows, which no neighbourhood has smoothed. Distances are
Euclidean under any metric, between rows at unit length under cosine.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from instar._base.types import Floats, Indices
from instar._data.data import Data
from instar._data.intake import Part
from instar._files.fields import Reader, Writer, require
from instar._ops.gas import Graph
from instar._ops.links import N_NEIGHBORS, link_rows
from instar._ops.rows import make_rows
from instar._ops.search import find_n_nearest
from instar._ops.sums import Summary, pooled, tally_once
from instar._training.batch.driver import labels_for

# A unit's spacing is the distance to this neighbour: beyond the two that it has on a line.
SPACING_RANK = 3
# A row half way to a neighbour adds 1/e to their link, and a row a whole spacing off adds 0.02.
_SHARPNESS = 4.0
_LEAST_WIDTH = 0.5  # in spacings, so that a sparse group hangs together
_LEAST_SPACING = 1e-150  # for means that coincide; its square is still normal


class Links(NamedTuple):
    weights: Floats  # of each unit's rows
    means: Floats  # of those rows, in the model's width; the unit itself, where it has none
    scatters: Floats  # weighted sums of squared distances from the means
    neighbors: Indices  # (n_units, N_NEIGHBORS): the nearest units with rows; then the unit itself
    strengths: Floats  # of the links to those
    n_rows: float  # behind the weights
    length: float  # under cosine, the rows' harmonic mean length; else 1

    def write(self, file: Writer) -> None:
        file.put(
            link_weights=self.weights,
            link_means=self.means,
            link_scatters=self.scatters,
            link_strengths=self.strengths,
            link_rows=self.n_rows,
            link_length=self.length,
        )
        file.put_indices("link_neighbors", self.neighbors)

    @classmethod
    def read(cls, file: Reader, units: Floats) -> Links:
        n_units = len(units)
        links = cls(
            file.floats("link_weights", (n_units,), least=0),
            file.points("link_means", units.shape, units.dtype),
            file.floats("link_scatters", (n_units,), least=0),
            file.indices("link_neighbors", (n_units, N_NEIGHBORS), n_units),
            file.floats("link_strengths", (n_units, N_NEIGHBORS), least=0),
            file.number("link_rows", least=0),
            file.number("link_length", least=0),
        )
        require(links.weights.any() and links.n_rows > 0, "link_weights")
        return links


def find_links(
    data: Data, units: Floats, summary: Summary | None = None, earlier: Links | None = None
) -> Links:
    """The links of some rows, added to any `earlier` ones. A `summary` of the rows saves a pass."""
    if summary is None:
        summary = data.merged(Summary.merge, _summarize_part, units)
    weights, scatters, n_rows = summary.weights, summary.scatters, float(data.counts.n_present)
    means, cell_weights = summary.means, summary.cell_weights
    if earlier is not None:
        cell_weights, means, between = pooled(
            earlier.weights[:, None], earlier.means, cell_weights, means
        )
        weights = weights + earlier.weights
        scatters = scatters + earlier.scatters + between.sum(axis=1)
        n_rows += earlier.n_rows
    means = np.where(cell_weights > 0, means, units).astype(units.dtype, copy=False)

    neighbors, spacings = _neighborhoods(means, np.flatnonzero(weights), data.intake.n_threads)
    sharpness = _SHARPNESS / (spacings[:, None] * spacings[neighbors])
    exact = means.astype(np.float64, copy=False)
    strengths = data.total(_link_part, units, exact, neighbors, sharpness)
    if earlier is not None:
        is_same = neighbors[:, :, None] == earlier.neighbors[:, None, :]
        strengths += np.einsum("uij,uj->ui", is_same, earlier.strengths)
    return Links(weights, means, scatters, neighbors, strengths, n_rows, _length(data, earlier))


def links_of_graph(graph: Graph, units: Floats, counts: Floats, n_threads: int) -> Links:
    """A gas's edges as links, each as strong as its share of the unit's rows makes it.

    Such a row is taken to lie a usual way from the runner-up, so a long edge is weak.
    """
    neighbors, spacings = _neighborhoods(units, np.flatnonzero(counts), n_threads)
    is_same = neighbors[:, :, None] == graph.neighbors[:, None, :]
    shares = graph.uses / np.maximum(graph.uses.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    exact = units.astype(np.float64)
    lengths = np.stack([((exact[column] - exact) ** 2).sum(axis=1) for column in neighbors.T], 1)
    squares = (lengths / 2 + graph.spreads[:, None]) / (spacings[:, None] * spacings[neighbors])
    rows = counts[:, None] * np.einsum("uij,uj->ui", is_same, shares)
    n_rows = float(counts.sum() * graph.seen[0] / graph.seen[1])
    strengths = rows * np.exp(-_SHARPNESS * squares)
    return Links(counts, units, counts * graph.spreads, neighbors, strengths, n_rows, 1.0)


def _neighborhoods(means: Floats, live: Indices, n_threads: int) -> tuple[Indices, Floats]:
    """Each unit's nearest among the `live` ones, and the width of its Gaussian."""
    neighbors = np.repeat(np.arange(len(means), dtype=np.intp)[:, None], N_NEIGHBORS, axis=1)
    widths = np.ones(len(means))
    n_found = min(N_NEIGHBORS + 1, len(live))
    if n_found < 2:
        return neighbors, widths
    points = means[live]
    found, distances = find_n_nearest(make_rows(points, "euclidean", n_threads), points, n_found)
    # A unit finds itself first, unless others coincide with it.
    others = np.where(found[:, 1:] == np.arange(len(live))[:, None], found[:, :1], found[:, 1:])
    neighbors[live, : n_found - 1] = live[others]
    # Half way, in logarithms, from the unit's own spacing to the usual one. With its own alone,
    # a sparse stretch between two groups would be linked as well as their insides.
    spacings = np.maximum(distances[:, min(SPACING_RANK, n_found - 1)], _LEAST_SPACING)
    usual = np.sort(spacings)[len(live) // 2]
    widths[live] = np.maximum(np.sqrt(spacings * usual), _LEAST_WIDTH * spacings)
    return neighbors, widths


def _length(data: Data, earlier: Links | None) -> float:
    if data.intake.metric != "cosine":
        return 1.0
    total, n_rows = data.total(_total_inverse_length), data.counts.n_present
    if earlier is not None and earlier.length > 0:
        return float((n_rows + earlier.n_rows) / (total + earlier.n_rows / earlier.length))
    return float(n_rows / total)


def _summarize_part(part: Part, units: Floats) -> Summary:
    return tally_once(part, units, labels_for(part, units))


def _link_part(
    part: Part, units: Floats, means: Floats, neighbors: Indices, sharpness: Floats
) -> Floats:
    return link_rows(part, labels_for(part, units), means, neighbors, sharpness)


def _total_inverse_length(part: Part) -> float:
    return float(np.asarray(part.factors)[part.present].sum())
