"""Where prototypes start. No start gathers the rows in one place."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from instar._base.arguments import check_choice, check_count, is_auto
from instar._base.lattice import Lattice
from instar._base.types import Floats, Indices, TableLike
from instar._data.data import Data
from instar._data.features import Features
from instar._data.held import TooFewRows
from instar._data.intake import Part
from instar._data.moments import gap_fillers, observed_moments
from instar._ops.rows import Rows, filled_points, make_rows, points_of, reweighed
from instar._ops.search import find_winners
from instar._ops.seeding import choose_seeds, count_trials, row_keys, split_rows
from instar._ops.sums import Summary, tally_once
from instar._training.batch.driver import forget
from instar._training.draws import RowDraws
from instar._training.pca import PrincipalAxes

Weighted = tuple[Floats, Floats]  # points, and a number for each

FREE_STARTS = ("k-means++", "random", "random-partition", "tree")  # for units on no lattice

_MOST_SPARE_DELEGATES = 32  # that a part gives, beyond one for each center
# The parts' delegates are pooled, and boiled down again once there are this many parts' worth.
_MOST_POOLED = 64
_KEPT_POOLED = 8
_TREE_ROWS_PER_UNIT = 32  # that are gathered from a table in several parts
_N_BLIND_STARTS = 10  # for n_init="auto", as in scikit-learn


def kmeans_plus_plus(data: Data, n_units: int, generator: np.random.Generator) -> Floats:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007).

    That takes a pass for each center. So each of several parts is first boiled down to a few
    weighted points, its delegates, in one pass, and the centers are drawn from those.
    """
    fillers = gap_fillers(data)
    if data.n_parts == 1:
        (start,) = data.each(_draw_from_part, _draws_for(n_units, generator), fillers)
        return start
    metric, seed = data.intake.metric, int(generator.integers(2**63))
    n_delegates = n_units + min(n_units, _MOST_SPARE_DELEGATES)
    merge = partial(_pool_delegates, metric, n_delegates, seed)
    points, weights = data.merged(merge, _delegates_of_part, n_delegates, seed, fillers)
    pool = make_rows(points, metric, data.intake.n_threads, weights)
    return seeds_among(pool, n_units, generator)


def seeds_among(
    rows: Rows,
    n_units: int,
    generator: np.random.Generator,
    may_copy: bool = False,
    fillers: Floats | None = None,
) -> Floats:
    """Greedy k-means++ on rows that are at hand."""
    chosen = choose_seeds(rows, _draws_for(n_units, generator), may_copy, fillers)
    return filled_points(rows, chosen, fillers)


def _draws_for(n_units: int, generator: np.random.Generator) -> Floats:
    return generator.random((n_units, count_trials(n_units)))


def _draw_from_part(part: Part, draws: Floats, fillers: Floats | None) -> Floats:
    forget(part)  # to free what the last start kept
    return filled_points(part, choose_seeds(part, draws, part.may_copy, fillers), fillers)


def _delegates_of_part(part: Part, count: int, seed: int, fillers: Floats | None) -> Weighted:
    draws = _draws_for(count, np.random.default_rng([seed, part.first_row]))
    return _means_around(part, _draw_from_part(part, draws, fillers))


def _pool_delegates(metric: str, count: int, seed: int, *groups: Weighted) -> Weighted:
    points, weights = map(np.concatenate, zip(*groups, strict=True))
    if len(points) < _MOST_POOLED * count:
        return points, weights
    pool = make_rows(points, metric, 1, weights)
    draws = _draws_for(_KEPT_POOLED * count, np.random.default_rng(seed))
    return _means_around(pool, points_of(pool, choose_seeds(pool, draws, may_copy=False)))


def boil_down(rows: Rows, count: int, generator: np.random.Generator) -> Weighted:
    """Up to `count` weighted means that stand for the rows: k-means++, and two steps of Lloyd's."""
    seeds = points_of(rows, choose_seeds(rows, _draws_for(count, generator), may_copy=False))
    return _means_around(rows, _means_around(rows, seeds)[0])


def _means_around(rows: Rows, centers: Floats) -> Weighted:
    """The means of the rows around each center, and their weights."""
    summary = tally_once(rows, centers, find_winners(rows, centers))
    has_rows = summary.weights > 0
    return summary.means[has_rows].astype(rows.dtype), summary.weights[has_rows]


def tree(data: Data, n_units: int, generator: np.random.Generator) -> Floats:
    """The means of cells that hold about as many distinct rows each, split from the top down."""
    fillers, seed = gap_fillers(data), int(generator.integers(2**63))
    if data.n_parts == 1:
        (centers,) = data.each(_split_part, n_units, seed, fillers)
        return data.as_units(centers)
    n_drawn = min(_TREE_ROWS_PER_UNIT * n_units, data.counts.n_present)
    drawn = make_rows(
        random_rows(data, n_drawn, generator), data.intake.metric, data.intake.n_threads
    )
    return data.as_units(_split_distinct(drawn, n_units, seed, fillers))


def _split_part(part: Part, n_units: int, seed: int, fillers: Floats | None) -> Floats:
    forget(part)
    return _split_distinct(part, n_units, seed, fillers)


def _split_distinct(rows: Rows, n_units: int, seed: int, fillers: Floats | None) -> Floats:
    """No center could part equal rows, so the first of them takes the weight of all."""
    keys = row_keys(rows, seed)[rows.present]
    order = np.argsort(keys)
    runs = np.flatnonzero(np.diff(keys[order], prepend=np.nan))
    order = rows.present[order]
    weights = np.zeros(len(rows))
    given = np.ones(len(order)) if rows.weights is None else rows.weights[order]
    weights[np.minimum.reduceat(order, runs)] = np.add.reduceat(given, runs)
    metric = "cosine" if rows.metric == "cosine" else "euclidean"
    return split_rows(reweighed(rows, weights, metric), n_units, seed, fillers)[0]


def random_rows(data: Data, n_units: int, generator: np.random.Generator) -> Floats:
    """Rows drawn by weight. They differ in value, as far as the data allow."""
    merge = partial(_earliest_of_both, n_units)
    points: Floats
    points, _ = data.merged(merge, _draw_rows, n_units, RowDraws.over(data, generator))
    if np.isnan(points).any():
        points = data.as_units(np.where(np.isnan(points), observed_moments(data).means, points))
    return points[np.arange(n_units) % len(points)]


def _draw_rows(rows: Part, count: int, draws: RowDraws) -> Weighted:
    # Ranking by an exponential time over the weight draws without replacement.
    times = np.log(2.0**-60 - np.log1p(-draws.of(rows)))
    if rows.weights is not None:
        times -= np.log(rows.weights[rows.present])
    return _earliest(lambda which: points_of(rows, rows.present[which]), times, count)


def _earliest_of_both(count: int, *groups: Weighted) -> Weighted:
    points, times = map(np.concatenate, zip(*groups, strict=True))
    return _earliest(points.__getitem__, times, count)


def _earliest(points_at: Callable[[Indices], Floats], times: Floats, count: int) -> Weighted:
    """The `count` distinct points with the least times, and those times."""
    order = np.argsort(times)
    kept = order[:0]
    n_block_rows = max(2 * count, 2**14 // points_at(kept).shape[1])
    for start in range(0, len(order), n_block_rows):
        kept = np.append(kept, order[start : start + n_block_rows])
        points = points_at(kept) + 0  # which makes -0 into 0
        kept = kept[np.sort(np.unique(points.view(f"V{points[0].nbytes}"), return_index=True)[1])]
        if len(kept) >= count:
            break
    return points_at(kept[:count]), times[kept[:count]]


def first_row(data: Data) -> Floats:
    """The first that has weight, as a table of one unit."""
    part = next(part for part in data.parts() if part.n_present)
    return data.as_units(filled_points(part, part.present[:1], gap_fillers(data)))


def random_partition(data: Data, n_units: int, generator: np.random.Generator) -> Floats:
    """The means of a random assignment. A unit that gets no row starts at the mean of all."""
    mean, draws = observed_moments(data).means, RowDraws.over(data, generator)
    anchors = np.tile(mean, (n_units, 1))
    return data.as_units(data.merged(Summary.merge, _partition, anchors, draws).means)


def _partition(rows: Part, anchors: Floats, draws: RowDraws) -> Summary:
    labels = np.zeros(len(rows), np.intp)
    labels[rows.present] = draws.of(rows) * len(anchors)
    return tally_once(rows, anchors, labels)


def noise(data: Data, n_units: int, generator: np.random.Generator) -> Floats:
    """Small distinct values about the mean."""
    moments = observed_moments(data)
    # Noise that is small beside the mean itself would be rounded away.
    least = 1024 * np.finfo(data.intake.dtype).eps * np.abs(moments.means)
    sizes = np.maximum(0.01 * np.sqrt(moments.variances), least)
    draws = generator.uniform(-1, 1, (n_units, data.n_features))
    return data.as_units(moments.means + (sizes if sizes.any() else 1e-30) * draws)


def along_axes(data: Data, lattice: Lattice, axes: PrincipalAxes) -> Floats:
    """A flat map, one standard deviation each way, its longest side on the first axis.

    A side that wraps is a circle, through one of the axes that are left over.
    """
    spans = axes.deviations[:, None] * axes.directions
    spare = iter(spans[len(lattice.shape) :])
    points = np.tile(axes.mean, (lattice.n_units, 1))
    sides = sorted(range(len(lattice.shape)), key=lambda side: -lattice.shape[side])
    for side, span in zip(sides, spans, strict=False):
        along = lattice.grid.coordinates[:, side, None]
        if lattice.shape[side] == 1:
            continue
        if lattice.wrap[side]:
            angles = 2 * np.pi * along / lattice.grid.sides[side]
            points += -np.cos(angles) * span + np.sin(angles) * next(spare)
        else:
            points += (2 * along / along.max() - 1) * span
    return data.as_units(points)


def given_start(init: TableLike, features: Features, n_units: int) -> Floats:
    units = features._replace(owner="X").encode(init, "init")
    if len(units) != n_units:
        raise ValueError(f"init has {len(units)} rows, but the model has {n_units} units")
    return units


_NAMED: dict[str, Callable[[Data, int, np.random.Generator], Floats]] = {
    "k-means++": kmeans_plus_plus,
    "random": random_rows,
    "random-partition": random_partition,
    "tree": tree,
    "noise": noise,
}


def count_to_start(name: str, count: object, init: object, data: Data, is_chunk: bool) -> int:
    """The argument `name`, if there are rows enough to start so many free units."""
    n_units = check_count(name, count)
    if n_units > data.counts.n_present:
        message = (
            f"{name} must be from 1 to the number of rows that have weight "
            f"(n_samples={data.counts.n_present}), got {n_units}"
        )
        if not is_chunk:
            raise ValueError(message)
        if isinstance(init, str):
            raise TooFewRows(f"{message}. Pass a larger first chunk").wanting(n_units)
    return n_units


def find_start(
    init: TableLike,
    names: tuple[str, ...],
    features: Features,
    data: Data,
    n_units: int,
    generator: np.random.Generator,
) -> Floats:
    """The start that `init` stands for: one of `names`, an array, or a function that gives one."""
    if callable(init):
        source, random_state = data.source, np.random.RandomState(generator.integers(2**32))
        table = source.table if source.columns is None else source.read(source.dtype)
        table = source.table.given if source.is_sparse else table
        return given_start(init(table, n_units, random_state=random_state), features, n_units)
    if isinstance(init, str) or not hasattr(init, "__len__"):
        return _NAMED[check_choice("init", init, names)](data, n_units, generator)
    return given_start(init, features, n_units)


def is_drawn(init: object) -> bool:
    """Whether a start is left to chance, and so may differ the next time."""
    return isinstance(init, str) or callable(init)


def count_starts(init: object, n_init: object) -> int:
    if not is_drawn(init):
        return 1
    if is_auto(n_init):
        return 1 if init in ("k-means++", "tree") else _N_BLIND_STARTS
    return check_count("n_init", n_init)
