"""Starts and refinement for hundreds or thousands of centers."""

import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from instar import CompetitiveLearning, FuzzyCMeans, KMeans, NeuralGas, nearest, reference
from instar._data.intake import Intake
from instar._data.sources import open_source
from instar._ops.hartigan import sweep_rows
from instar._ops.rows import filled_points, make_rows
from instar._ops.search import find_n_nearest
from instar._ops.seeding import choose_seeds, split_rows
from instar._ops.splits import split_cells
from instar._ops.sums import tally_once
from instar.reference.competition import as_seen_by, cell_means, filled, row_weights

CASES = [("euclidean", "plain"), ("cosine", "plain"), ("euclidean", "gaps"), ("cosine", "sparse")]
expected_once = {}  # the twins are slow, and the same for every target and width


def table(metric, form, n_rows, n_features, dtype, n_threads=2):
    """Cells that both widths hold exactly, their weights, the features' means, and the rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features)).astype(np.float32).astype(dtype)
    weights = rng.uniform(0.5, 2, n_rows) * (np.arange(n_rows) % 9 != 4)
    if form != "plain":
        X[:, 3:][rng.random((n_rows, n_features - 3)) < 0.3] = np.nan if form == "gaps" else 0
    means = cell_means(as_seen_by(metric, X), row_weights(X, weights, metric), 0)
    source = open_source(sp.csr_array(X) if form == "sparse" else X, "X")
    return (
        X,
        weights,
        means,
        Intake(X.dtype, metric, n_threads, accepts="gaps").admit(source, weights),
    )


def twin(key, compute):
    if key not in expected_once:
        expected_once[key] = compute()
    return expected_once[key]


@pytest.mark.parametrize(("metric", "form", "n_units"), [(*case, 259) for case in CASES])
def test_seeding_in_stages_follows_the_reference(metric, form, n_units, target, dtype):
    X, weights, means, rows = table(metric, form, 700, 7, dtype)
    draws = np.random.default_rng(1).random((n_units, 1 + (form == "plain")))
    expected = twin(
        ("stages", metric, form), lambda: reference.kmeans_plus_plus(X, draws, weights, metric)
    )
    for may_copy in (False, True):
        found = filled_points(rows, choose_seeds(rows, draws, may_copy, means), means)
        assert_close(found, expected, dtype)


def test_a_region_that_holds_most_rows_is_cut_anew(target, dtype, monkeypatch):
    X, weights, _, _ = table("euclidean", "plain", 700, 7, dtype)
    X[:30] *= 2**20  # which take the whole of the first stage
    draws = np.random.default_rng(1).random((259, 1))
    rows = make_rows(X, "euclidean", 2, weights)
    found = X[choose_seeds(rows, draws, may_copy=True)]
    assert_array_equal(found, twin("anew", lambda: reference.kmeans_plus_plus(X, draws, weights)))
    monkeypatch.setattr(reference.seeding, "MOST_PASSES_PER_CUT", 999)
    assert (found != twin("once", lambda: reference.kmeans_plus_plus(X, draws, weights))).any()


@pytest.mark.parametrize("n_leaves", [1, 2, 33, 150])
@pytest.mark.parametrize(("metric", "form"), CASES)
def test_the_tree_follows_the_reference(metric, form, n_leaves, target, dtype):
    X, weights, means, rows = table(metric, form, 500, 19, dtype)
    centers, order, ends = split_rows(rows, n_leaves, 2**63 - 5, means)
    expected = twin(
        ("tree", metric, form, n_leaves),
        lambda: reference.tree_start(X, n_leaves, 2**63 - 5, weights, metric),
    )
    assert_close(centers, expected, dtype)
    assert_array_equal(np.sort(order), np.flatnonzero(weights))
    assert (np.diff(ends, prepend=0) > 0).all()


@pytest.mark.parametrize("shares", [(1, -1), (0.5, 0)])
@pytest.mark.parametrize(("metric", "form"), [*CASES, ("cosine", "gaps"), ("euclidean", "sparse")])
def test_splits_follow_the_reference(metric, form, shares, target, dtype, rng):
    X, weights, _, rows = table(metric, form, 90, 21, dtype)
    labels, keys, means = rng.integers(4, size=90), rng.random(90), rng.normal(0, 0.1, (5, 21))
    halves, between, within = split_cells(rows, labels, means, keys, shares, 3)
    for unit in range(4):
        cell = np.flatnonzero((labels == unit) & (weights > 0))
        points = as_seen_by(metric, X[cell])
        step = filled(points[keys[cell].argmax()], means[unit]) - means[unit]
        start = means[unit] + np.outer(shares, step)
        expected, scatter = reference.two_means(X[cell], start, 3, weights[cell], metric)
        assert_close(halves[:, unit], expected, dtype)
        assert_close(between[unit], scatter, dtype)
        if form != "gaps":
            whole = weights[cell] @ (points - np.average(points, 0, weights[cell])) ** 2
            assert_close(between[unit] + within[unit], whole.sum(), dtype)
    assert_close(halves[:, 4], means[[4, 4]], dtype)
    assert between[4] == within[4] == 0


def test_threads_that_look_ahead_change_no_move_of_hartigans(target, dtype, rng):
    X = rng.normal(size=(5000, 60)).astype(dtype)
    alone, shared = (make_rows(X, "euclidean", n_threads) for n_threads in (1, 3))
    choices, _ = find_n_nearest(alone, X[:1000], 3)
    start = tally_once(alone, X[:1000], choices[:, 0].copy())
    labels, means = sweep_rows(alone, choices, start.means, start.weights, 3)
    assert (labels != choices[:, 0]).sum() > 100
    again = sweep_rows(shared, choices, start.means, start.weights, 3)
    assert_array_equal(again[0], labels)
    assert_array_equal(again[1], means)


@pytest.mark.parametrize("init", ["k-means++", "tree"])
def test_a_fit_of_many_centers_is_exact_on_any_threads(init, dtype, rng):
    X = (rng.normal(size=(9000, 3)) @ rng.normal(size=(3, 95))).astype(dtype)
    alone, shared = (
        KMeans(1100, init=init, max_iter=9, random_state=0, n_threads=n).fit(X) for n in (1, 3)
    )
    assert_array_equal(alone.cluster_centers_, shared.cluster_centers_)
    assert alone.counts_.all()
    for block in (slice(0, 4000), slice(4000, 8000)):  # too few rows for groups
        assert_array_equal(alone.labels_[block], nearest(X[block], alone.cluster_centers_)[0])


def test_finds_each_of_a_thousand_clusters(rng):
    means = np.indices((33, 33)).reshape(2, -1).T * 9.0
    X = rng.permutation(np.repeat(means, 30, axis=0) + rng.normal(size=(30 * len(means), 2)))
    for seed in range(3):
        centers = KMeans(len(means), random_state=seed).fit(X).cluster_centers_
        assert len(set(nearest(means, centers)[0])) == len(means)


def test_the_tree_makes_cells_more_even_than_kmeans_plus_plus(rng):
    X = rng.normal(size=(20_000, 8)) * rng.lognormal(size=(20_000, 1))
    scanned = {}
    for init in ("k-means++", "tree"):
        counts = KMeans(200, init=init, max_iter=2, refine=False, random_state=0).fit(X).counts_
        scanned[init] = counts @ counts / len(X)  # the rows in the cell of a row
    assert scanned["tree"] < 2 * len(X) / 200 < scanned["k-means++"] / 2


@pytest.mark.filterwarnings("ignore:X has only")
@given(
    seed=st.integers(0, 2**32), k=st.integers(1, 300), init=st.sampled_from(["tree", "k-means++"])
)
def test_equal_rows_waste_no_center(seed, k, init):
    X = np.random.default_rng(seed).integers(0, 6, (300, 3)).astype(float)
    X[::2] = 0
    model = KMeans(k, init=init, refine=False, max_iter=3, random_state=seed).fit(X)
    assert np.count_nonzero(model.counts_) == min(k, len(np.unique(X, axis=0)))


@pytest.mark.parametrize("kind", [KMeans, FuzzyCMeans, CompetitiveLearning, NeuralGas])
def test_every_model_of_free_units_can_start_from_the_tree(kind, rng):
    X = rng.normal(size=(400, 2)) + 20 * (np.arange(400) % 2)[:, None]
    centers = kind(2, init="tree", random_state=0).fit(X).cluster_centers_
    assert_allclose(np.sort(centers[:, 0]), [0, 20], atol=1)


@pytest.mark.parametrize("form", [sp.csr_array, np.asfortranarray, lambda X: da.from_array(X, 500)])
def test_the_tree_takes_any_container(form, rng):
    X = rng.normal(size=(2000, 5))
    fit = KMeans(40, init="tree", max_iter=2, refine=False, random_state=0).fit
    expected = fit(X).inertia_
    assert fit(form(X)).inertia_ == pytest.approx(expected, rel=0.05)
