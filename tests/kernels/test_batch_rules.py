"""A kernel's loop of rounds gives what the rule's pieces give, one round at a time."""

import numpy as np
import pytest
from helpers import assert_close, blobs, take_single_rounds
from numpy.testing import assert_array_equal

from instar import SOM, FuzzyCMeans, KMeans
from instar._base.lattice import Lattice
from instar._base.runtime import core
from instar._ops.rules import smooth
from instar._training import rounds

FAR = 1e4  # from every row, so that the unit starts without any
MODELS = {
    "k-means": lambda start: KMeans(6, init=start),
    "k-means, cosine": lambda start: KMeans(6, init=start, metric="cosine"),
    "k-means, cut short": lambda start: KMeans(6, init=start, max_iter=3),
    "fuzzy": lambda start: FuzzyCMeans(6, init=start, m=1.01, tol=1e-4),
    "fuzzy, cut short": lambda start: FuzzyCMeans(6, init=start, m=1.5, max_iter=3),
    "map": lambda start: SOM((2, 3), init=start, lattice="hex", n_epochs=5),
    "map that settles": lambda start: SOM(6, init=start, sigma=0.4, n_epochs=99, tol=1e-3),
}


def take_two_rounds_a_call(monkeypatch):
    monkeypatch.setattr(rounds, "_MOST_ROUNDS_A_CALL", 2)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("change", [take_single_rounds, take_two_rounds_a_call])
@pytest.mark.parametrize("share_missing", [0, 0.2])
@pytest.mark.parametrize("name", MODELS)
def test_the_cutting_of_rounds_changes_nothing(
    name, share_missing, change, target, dtype, rng, monkeypatch
):
    X = blobs(rng, 203, 11, spread=1, dtype=dtype)[0]
    start, weights = X[:6].copy(), rng.integers(3, size=len(X))
    start[4:] = FAR
    X[rng.random(X.shape) < share_missing] = np.nan
    looped = MODELS[name](start).fit(X, sample_weight=weights)
    change(monkeypatch)
    cut = MODELS[name](start).fit(X, sample_weight=weights)
    assert_array_equal(cut.cluster_centers_, looped.cluster_centers_)
    assert_array_equal(cut.labels_, looped.labels_)
    assert_array_equal(cut.counts_, looped.counts_)
    assert_close(cut.history_, looped.history_)


@pytest.mark.parametrize("sigma", [0.05, 1, 2.8, 8.4, 16.8, 56, 333, 1400, 1e9])
@pytest.mark.parametrize(
    "lattice",
    [
        Lattice((700,), "rect", (False,)),
        Lattice((700,), "rect", (True,)),
        Lattice((2, 350), "hex", (False, False)),
        Lattice((3, 229, 1), "rect", (True, False, False)),
        Lattice((4, 7), "hex", (True, True)),
    ],
    ids=repr,
)
def test_a_gaussian_keeps_the_digits_of_its_far_tail(lattice, sigma, target, rng):
    """Long lines go by way of stations, which must lie close enough, and far enough out."""
    units = np.arange(lattice.n_units)
    weights = np.zeros(len(units))
    weights[[0, 1, len(units) // 3]] = 1, 1e-3, 5
    means = 1 + rng.random((len(units), 35))
    sources = np.flatnonzero(weights)
    gaps = lattice.grid.coordinates[:, None] - lattice.grid.coordinates[sources]
    powers = lattice.grid.squared_lengths(gaps) / (2 * sigma**2)
    pulls = np.exp(-powers) * weights[sources] / weights.sum()
    smoothed, shares = smooth(lattice.grid, sigma, means, weights)

    is_reached = pulls.sum(axis=1) > 1e-290
    assert_array_equal(shares[pulls.sum(axis=1) == 0], 0)
    pulls, tolerance = pulls[is_reached], 4e-15 * (2 + powers.min(axis=1)[is_reached])
    assert (abs(shares[is_reached] / pulls.sum(axis=1) - 1) < tolerance).all()
    assert_close(smoothed[is_reached], pulls @ means[sources] / pulls.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("offset", [0, 1e2, 1e3, 1e4, 1e6, 1e7, 1e8, 1e13])
def test_the_inertia_keeps_its_digits_far_from_the_origin(offset, rng):
    X = blobs(rng, 2000, 3, spread=2)[0] + offset
    model = KMeans(7, init=X[:7], max_iter=2).fit(X)
    exact = np.square(X - model.cluster_centers_[model.labels_]).sum()
    assert model.inertia_ == pytest.approx(exact, rel=1e-11)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_empty_clusters_take_the_farthest_of_many_rows(n_threads, rng):
    X = rng.normal(size=(50_000, 2))
    far_rows = [49_999, 16_384, 16_383]
    X[far_rows] = [[300, 0], [0, 200], [-100, 0]]
    X[7] = [299, 0]  # which the first pick leaves near a center
    start = np.array([[0, 0], [FAR, FAR], [FAR, FAR], [FAR, FAR]])
    model = KMeans(4, init=start, max_iter=1, n_threads=n_threads).fit(X)
    assert_array_equal(model.cluster_centers_[1:], X[far_rows])


def test_timing_the_loops_changes_no_result(rng):
    X = rng.normal(size=(20_000, 8))
    plain = KMeans(30, init=X[:30], max_iter=3, n_threads=1).fit(X)
    core.time_loops(loops := [])
    try:
        timed = KMeans(30, init=X[:30], max_iter=3, n_threads=16).fit(X)
    finally:
        core.time_loops(None)
    assert_array_equal(timed.cluster_centers_, plain.cluster_centers_)
    widths, totals, longest = np.transpose(loops)
    assert 1 < widths.max() <= 16
    assert (longest <= totals).all()
