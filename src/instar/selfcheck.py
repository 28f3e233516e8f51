"""Compare the compiled kernels with `instar.reference`: ``python -m instar.selfcheck``.

Each rule runs on each target that this processor has, in both float widths, on 1 and 3 threads.
"""

import math
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import instar
from instar import reference
from instar._base.runtime import use_target
from instar._base.types import Floats
from instar._models.base.prototypes import links_of
from instar._ops.hartigan import sweep_rows
from instar._ops.rows import METRICS, make_rows
from instar._ops.seeding import choose_seeds, split_rows
from instar._ops.sums import tally_once

# Rows, units and features. None fills whole vectors. The second brings in the cohorts, and the last
# the int16 screen.
SIZES = [(7, 2, 3), (1031, 35, 5), (521, 161, 37)]
TOLERANCES = {"float32": 2e-5, "float64": 1e-11}  # as shares of the largest expected value
N_GROUPED_UNITS = 1031
MOST_SLOW_ROWS = 100  # for the references whose time grows with the square of this
MOST_CHAINED_ROWS = 150  # for rules in which a near tie among the runners-up changes all after it


class Case(NamedTuple):
    run: Callable[[Floats, int], Sequence[ArrayLike]]  # of the rows and the thread count
    expected: Sequence[ArrayLike]


def _search(X: Floats, start: Floats, metric: str) -> Case:
    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        return list(instar.nearest(X, start.astype(X.dtype), metric, n_threads=n_threads))

    return Case(run, [table[:, 0] for table in reference.nearest(X, start, metric)])


def _prototypes(make: Callable[..., Any], expected: Floats, method: str = "fit") -> Case:
    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        return [getattr(make(n_threads=n_threads), method)(X).cluster_centers_]

    return Case(run, [expected])


def _kmeans(X: Floats, start: Floats) -> Case:
    make = partial(instar.KMeans, len(start), init=start, tol=0, max_iter=3)
    return _prototypes(make, reference.kmeans(X, start, max_iter=3))


def _hartigan(X: Floats, start: Floats, metric: str) -> Case:
    X = X[:MOST_SLOW_ROWS]
    labels = np.arange(len(X), dtype=np.intp) % len(start[:9])
    choices = (labels[:, None] + np.arange(3)) % (labels.max() + 1)

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        rows = make_rows(X[: len(labels)], metric, n_threads)
        weights, means, *_ = tally_once(rows, X[: labels.max() + 1], labels)
        return [sweep_rows(rows, choices, means, weights, most_sweeps=1)[0]]

    return Case(run, [reference.hartigan_sweep(X, labels, choices, metric=metric)])


def _starts(X: Floats, n_units: int) -> Case:
    X = X[:MOST_CHAINED_ROWS]
    draws = np.random.RandomState(0).random_sample((min(n_units, 5), 1))

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        rows = make_rows(X[:MOST_CHAINED_ROWS], "euclidean", n_threads)
        return [X[choose_seeds(rows, draws, may_copy=True)], split_rows(rows, n_units, 0)[0]]

    return Case(run, [reference.kmeans_plus_plus(X, draws), reference.tree_start(X, n_units, 0)])


def _codebook(X: Floats) -> Case:
    """The units are enough to be grouped."""
    cells = np.random.RandomState(0).randint(2**12, size=(N_GROUPED_UNITS, 2)) / 2**12
    centers = np.resize(cells.T, (X.shape[1], N_GROUPED_UNITS)).T

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        book = instar.Codebook(centers.astype(X.dtype), n_threads=n_threads)
        return list(book.search(X[:MOST_SLOW_ROWS], 3))

    return Case(run, reference.nearest(X[:MOST_SLOW_ROWS], centers, n=3))


def _with_gaps(make_case: Callable[..., Case], X: Floats, *arguments: Any) -> Case:
    def gapped(X: Floats) -> Floats:
        return np.where(np.arange(X.size).reshape(X.shape) % 11 == 0, np.nan, X)

    run, expected = make_case(gapped(X), *arguments)
    return Case(lambda X, n_threads: run(gapped(X), n_threads), expected)


def _som(X: Floats, start: Floats, algorithm: str) -> Case:
    n_lines = math.gcd(len(start), 7)
    shape = n_lines, len(start) // n_lines
    r = reference.lattice_distances(shape)
    make = partial(instar.SOM, shape, algorithm=algorithm, init=start, sigma=1.5, shuffle=False)
    n_epochs = 2 if algorithm == "batch" else 1
    if algorithm == "batch":
        for _ in range(n_epochs):
            start = reference.batch_som_epoch(X, start, r, 1.5)
    else:
        for row in X:
            start = reference.online_som_step(row, start, r, 1.5, 0.25)

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        model = make(n_epochs=n_epochs, learning_rate=0.25, n_threads=n_threads)
        return [model.fit(X).cluster_centers_]

    return Case(run, [start])


def _links_and_blend(X: Floats, start: Floats) -> Case:
    """Both follow one epoch of a map without a neighbourhood."""
    n_units = len(start)
    units = reference.lloyd_step(X, start)
    winners = reference.nearest(X, units)[0][:, 0]
    hits, residual = np.bincount(winners, minlength=n_units), np.mean((X - units[winners]) ** 2)
    gaps = np.where(np.arange(X.size).reshape(X.shape) % 11 == 0, np.nan, 0)[:MOST_SLOW_ROWS]

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        som = instar.SOM(n_units, init=start, sigma=0, n_epochs=1, n_threads=n_threads).fit(X)
        links, table = links_of(som), np.zeros((n_units, n_units))
        assert links is not None
        np.put_along_axis(table, links.neighbors, links.strengths, axis=1)
        return [table, som.impute(X[: len(gaps)] + gaps.astype(X.dtype))]

    filled = reference.impute(X[: len(gaps)] + gaps, units, hits, float(residual))
    return Case(run, [reference.links(X, units), filled])


def _fuzzy(X: Floats, start: Floats, m: float) -> Case:
    make = partial(instar.FuzzyCMeans, len(start), m=m, init=start)
    return _prototypes(partial(make, max_iter=1), reference.fuzzy_step(X, start, m))


def _layer(X: Floats, start: Floats) -> Case:
    make = partial(instar.CompetitiveLearning, len(start), init=start, learning_rate="1/n")
    return _prototypes(make, reference.competitive_learning(X, start, None), "partial_fit")


def _instar(X: Floats) -> Case:
    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        return [instar.Instar(0.1, threshold=0.75, n_threads=n_threads).fit(X).weights_]

    return Case(run, [reference.instar_rule(X, reference.unit_length(X[0]), 0.1, 0.75)])


def _gas(X: Floats, start: Floats, grows: bool) -> Case:
    X = X[:MOST_CHAINED_ROWS]
    settings: dict[str, Any] = {"learning_rate": 0.1, "max_age": 5}
    make: Callable[..., Any]
    if grows:
        make = partial(instar.GrowingNeuralGas, len(start), split_every=5, init=start[:2])
        twin: reference.gas.Gas = reference.GrowingNeuralGas(start[:2], 5).learn(
            X, 0.1, len(start), 5
        )
    else:
        make = partial(instar.NeuralGas, len(start), reach=0.5, init=start)
        twin = reference.NeuralGas(start, 5).learn(X, 0.1, 0.5)

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        model = make(n_threads=n_threads, **settings).partial_fit(X[:MOST_CHAINED_ROWS])
        return [model.cluster_centers_, model.edges_]

    return Case(run, [twin.centers, twin.edges])


def _lvq(X: Floats, n_units: int, settings: dict[str, Any]) -> Case:
    y, count = np.arange(min(len(X), MOST_CHAINED_ROWS)) % 3, n_units // 6 + 1

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        model = instar.LVQ(count, learning_rate=0.1, n_threads=n_threads, **settings)
        return [model.partial_fit(X[: len(y)], y).cluster_centers_]

    return Case(run, reference.lvq(X[: len(y)], y, count, np.full(len(y), 0.1), **settings)[:1])


def _resonance(X: Floats, make: Callable[..., Any], twin: reference.art.ART) -> Case:
    X = X[:MOST_SLOW_ROWS]
    is_supervised = isinstance(make(), instar.FuzzyARTMAP)
    y = np.arange(len(X)) % 3 * is_supervised

    def run(X: Floats, n_threads: int) -> Sequence[ArrayLike]:
        model = make(twin.vigilance, n_threads=n_threads).partial_fit(X[: len(y)], y)
        return [model.n_categories_, model.predict(X[: len(y)])]

    for row, row_class in zip(X, y, strict=True):
        twin.present(row, row_class)
    chosen = [twin.predict(row) for row in X]
    return Case(
        run, [len(twin.weights), np.array(twin.classes)[chosen] if is_supervised else chosen]
    )


def _cases(X: Floats, start: Floats) -> Iterator[tuple[str, Case]]:
    for metric in METRICS:
        yield f"nearest, {metric}", _search(X, start, metric)
    yield "nearest, cosine, gaps", _with_gaps(_search, X, start, "cosine")
    yield "Codebook", _codebook(X)
    yield "k-means++ and the tree", _starts(X, min(len(start), 40))
    yield "KMeans", _kmeans(X, start)
    yield "KMeans, gaps", _with_gaps(_kmeans, X, start)
    for metric in ("euclidean", "cosine"):
        yield f"Hartigan's rule, {metric}", _hartigan(X, start, metric)
    for algorithm in ("batch", "online"):
        rows = X[: len(start)]  # each wins one at least, so the map does not collapse into ties
        yield f"SOM, {algorithm}", _som(X, rows, algorithm)
        yield f"SOM, {algorithm}, gaps", _with_gaps(_som, X, rows, algorithm)
    yield "SOM, links and impute", _links_and_blend(X, X[: len(start)])
    for m in (1.05, 2):
        yield f"FuzzyCMeans, m={m}", _fuzzy(X, start, m)
    yield "FuzzyCMeans, gaps", _with_gaps(_fuzzy, X, start, 2)
    yield "CompetitiveLearning", _layer(X, start)
    yield "CompetitiveLearning, gaps", _with_gaps(_layer, X, start)
    yield "Instar", _instar(X)
    yield "NeuralGas", _gas(X, start, grows=False)
    yield "GrowingNeuralGas", _gas(X, start, grows=True)
    yield "LVQ, lvq1", _lvq(X, len(start), {"rule": "lvq1"})
    yield "LVQ, glvq with relevances", _lvq(X, len(start), {"relevance": True})
    binary = partial(instar.ART1, binarize=0.5)
    yield "ART1", _resonance(X, binary, reference.ART1(0.5, binarize=0.5))
    yield "ART2A", _resonance(X, instar.ART2A, reference.ART2A(0.85))
    radius = math.sqrt(X.shape[1]) / 2
    balls = partial(instar.HypersphereART, data_radius=radius)
    yield "HypersphereART", _resonance(X, balls, reference.HypersphereART(0.3, data_radius=radius))
    for kind in (instar.FuzzyART, instar.FuzzyARTMAP):
        yield kind.__name__, _resonance(X, partial(kind, bounds=(0, 1)), reference.FuzzyART(0.6))


def _fault(case: Case, X: Floats) -> str | None:
    alone, shared = case.run(X, 1), case.run(X, 3)
    for found, again, expected in zip(alone, shared, case.expected, strict=True):
        margin = TOLERANCES[X.dtype.name] * np.abs(expected).max()
        if np.shape(found) != np.shape(expected) or not np.allclose(found, expected, 0, margin):
            return "differs from the reference"
        if not np.array_equal(found, again):
            return "differs between 1 and 3 threads"
    return None


def main() -> int:
    """Print a line for each target and each mismatch. Return the exit status."""
    print(f"instar {instar.__version__}, NumPy {np.__version__}, {platform.machine()}")
    random = np.random.RandomState(0)  # the same numbers in every version of NumPy
    trials = []
    for n_rows, n_units, n_features in SIZES:
        # Both widths hold these values exactly, so they share the reference's results.
        values = random.randint(1, 2**12, (n_rows + n_units, n_features)) / 2**12
        X, start = values[:n_rows], values[n_rows:]
        trials += [
            (f"{name}, {dtype}, {n_rows} x {n_features}", case, X.astype(dtype))
            for name, case in _cases(X, start)
            for dtype in TOLERANCES
        ]

    info, status = instar.runtime_info(), 0
    try:
        for target in info["simd_available"]:
            use_target(target)
            faults = [f"{name}: {fault}" for name, case, X in trials if (fault := _fault(case, X))]
            summary = f"{target}: {len(trials) - len(faults)} passed, {len(faults)} failed"
            print(summary, *faults, sep="\n  ", flush=True)
            status |= bool(faults)
    finally:
        use_target(info["simd"])
    return status


if __name__ == "__main__":
    sys.exit(main())
