"""The kernels on sparse rows: against the reference, and against the same rows dense."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import METRICS, assert_close, sparse_rows
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import instar
from instar import reference
from instar._data.intake import Intake
from instar._data.moments import part_moments
from instar._data.sources import open_source
from instar._ops.batch import Batch
from instar._ops.fuzzy import fuzzy_sums
from instar._ops.hartigan import sweep_rows
from instar._ops.rows import as_units, extremes
from instar._ops.search import all_distances, find_n_nearest, find_nearest, memberships
from instar._ops.seeding import choose_seeds
from instar._ops.spread import scatter_times

SCREENED = ["euclidean", "cosine", "dot"]


def both_forms(X, metric="euclidean", weights=None, n_threads=1):
    intake = Intake(X.dtype, metric, n_threads)
    return [intake.admit(open_source(form, "X"), weights) for form in (sp.csr_array(X), X)]


def assert_same_winners(X, centers, metric="euclidean"):
    sparse, dense = both_forms(X, metric)
    centers = centers.astype(X.dtype)
    for n in {1, min(3, len(centers))}:
        (units, distances), expected = (find_n_nearest(r, centers, n) for r in (sparse, dense))
        assert_array_equal(units, expected[0])
        floor = 1e-14 * (metric == "cosine")
        if metric == "dot":  # whose terms may cancel
            floor = 1e-14 * float(np.abs(X).sum(axis=1).max()) * float(np.abs(centers).max())
        assert_allclose(distances, expected[1], rtol=1e-11, atol=floor)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n_units", [1, 2, 7, 9, 13, 20, 26, 31, 33, 50, 70, 141])
def test_searches_agree_with_the_reference(n_units, metric, target, dtype, rng):
    X, centers = sparse_rows(rng, 61, 67, dtype), rng.normal(size=(n_units, 67)).astype(dtype)
    rows, n = both_forms(X, metric)[0], min(n_units, 3)
    units, distances = reference.nearest(X, centers, metric, n=n_units)
    teaches = X.any(axis=1) | (metric != "cosine")
    assert_array_equal(find_nearest(rows, centers)[0], units[:, 0])
    assert_array_equal(find_n_nearest(rows, centers, n)[0][teaches], units[teaches, :n])
    assert_close(find_nearest(rows, centers)[1], distances[:, 0])
    assert_close(np.take_along_axis(all_distances(rows, centers), units, 1), distances, dtype)


@pytest.mark.parametrize("metric", SCREENED)
@pytest.mark.parametrize("offset", [30, 1e3, 1e6, 1e9])
def test_an_offset_changes_no_winner(offset, metric, target, dtype, rng):
    """The expansion cancels: the screen must leave all that it cannot tell apart."""
    X = sparse_rows(rng, 300, 40, dtype)
    X[:, 7] += offset
    assert_same_winners(X, X[:30] + 0.1 * rng.normal(size=(30, 40)), metric)


@pytest.mark.parametrize("metric", SCREENED)
@pytest.mark.parametrize("length", [1e-4, 1, 1e4])
@pytest.mark.parametrize("rounding", [1e-7, 2e-16])
def test_units_a_rounding_apart_are_told_apart(rounding, length, metric, target, dtype, rng):
    """Short rows test the bound's part that grows with the distance, and long ones the other."""
    X = sparse_rows(rng, 200, 300, dtype, density=0.3) * dtype(length)
    center = rng.normal(size=300)
    centers = center * (1 + 3 * rounding * rng.normal(size=(24, 300)))
    assert_same_winners(X, centers, metric)


@pytest.mark.parametrize("metric", SCREENED)
def test_roundings_that_all_fall_one_way_are_covered(metric, target, dtype):
    """A long row's small terms are lost one by one after a large one, but only for unit 0."""
    n, eps = 2000, float(np.finfo(dtype).eps)
    X = np.ones((5, n + 2), dtype)
    X[:, 1:-1] = 2.0**-7
    centers = np.zeros((2, n + 2))
    centers[0, 0] = 2.0**10
    centers[0, 1:-1] = 0.2 * eps * 2.0**17 * (2.0**9 if metric == "euclidean" else 1)
    centers[1, -1] = 2.0**10 * (1 + 0.1 * n * eps * (metric == "dot"))
    assert_same_winners(X, centers, metric)


@pytest.mark.parametrize("metric", SCREENED)
def test_ties_of_counts_and_of_unit_rows_fall_as_dense_ones_do(metric, target, dtype, rng):
    counts = (rng.random((400, 90)) < 0.03) * rng.integers(1, 3, (400, 90)).astype(dtype)
    assert not counts.any(axis=1).all()
    for X in counts, as_units(counts, "cosine", counts.dtype):
        assert_same_winners(X, X[:40], metric)
        assert_same_winners(X, np.tile(X[:8], (3, 1)), metric)


@pytest.mark.parametrize("metric", SCREENED)
@pytest.mark.parametrize("size", ["tiny", "small", "faint", "large", "huge"])
def test_squares_that_underflow_or_overflow_change_no_winner(size, metric, target, dtype, rng):
    sizes = {"tiny": (1e-30, 1e-200), "small": (1e-21, 1e-160), "large": (2e18, 2e38)}
    sizes |= {"faint": (1e-38, 1e-44), "huge": (1e35, 1e98)}
    scale = sizes[size][dtype == np.float64]
    X = sparse_rows(rng, 80, 30, dtype) * dtype(scale)
    assert_same_winners(X, np.vstack([X[:9], 0 * X[:1]]), metric)
    assert_same_winners(X, rng.normal(size=(9, 30)), metric)


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 70), st.sampled_from(METRICS))
def test_any_table_has_its_dense_twins_winners(seed, n_units, n_features, metric):
    rng = np.random.default_rng(seed)
    X = sparse_rows(rng, rng.integers(1, 60), n_features, density=rng.random())
    X = (X.round(rng.integers(3)) * 10.0 ** rng.integers(-2, 5, n_features)).astype("fd"[seed % 2])
    centers = X[rng.integers(len(X), size=n_units)] * rng.choice([1, 1, 0.5], (n_units, 1))
    assert_same_winners(X, centers, metric)


@pytest.mark.parametrize("offset", [0, 1e3])
def test_distances_and_memberships_keep_their_digits_near_a_unit(offset, target, dtype, rng):
    X = sparse_rows(rng, 90, 50, dtype)
    X[:, 3] += offset
    centers = (X[:11] * (1 + 1e-3 * (np.arange(11) % 2))[:, None]).astype(dtype)
    sparse, dense = both_forms(X)
    rtol = 2e-5 if dtype == np.float32 else 1e-11
    assert_allclose(all_distances(sparse, centers), all_distances(dense, centers), rtol=rtol)
    assert_close(memberships(sparse, centers, 1.5), memberships(dense, centers, 1.5), dtype)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_summaries_agree(offset, metric, target, dtype, rng):
    X, weights = sparse_rows(rng, 500, 45, dtype), rng.integers(0, 4, 500) / 3
    X[:, 5] += offset * (metric != "cosine")
    units = as_units(np.vstack([X[1:13] + 0.01, X[1:2] + 0.01]), metric, X.dtype)  # one wins no row
    (labels, ours), (expected, theirs) = (
        Batch(rows, 13, False).step(rows, units, True) for rows in both_forms(X, metric, weights)
    )
    assert_array_equal(labels, expected)
    assert_allclose(ours.means, theirs.means, rtol=1e-13, atol=1e-13)
    for name in ("weights", "scatters", "error", "distance"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-8, atol=1e-20)


def test_equal_rows_have_exactly_their_value_as_a_mean(target, rng):
    X = np.repeat(sparse_rows(rng, 5, 20, density=0.5), 7, axis=0)
    rows = both_forms(X, weights=rng.random(35))[0]
    summary = Batch(rows, 5, False).step(rows, X[::7] + 1e-3, False)[1]
    assert_array_equal(summary.means, X[::7])
    assert summary.scatters.max() < 1e-40


@pytest.mark.parametrize("n_units", [1, 5, 9, 14, 37])
def test_fuzzy_sums_agree(n_units, target, dtype, rng):
    X, weights = sparse_rows(rng, 200, 33, dtype), rng.random(200)
    units = X[:n_units] / 2
    ours, theirs = (fuzzy_sums(r, units, 1.3, True) for r in both_forms(X, weights=weights))
    for name in ("table", "weights", "objective"):
        assert_close(getattr(ours, name), getattr(theirs, name), dtype)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_spreads_and_seeds_agree(offset, metric, target, dtype, rng):
    X, weights = sparse_rows(rng, 1300, 37, dtype), rng.integers(0, 3, 1300) / 3
    X[:, 2] += offset * (metric != "cosine")
    sparse, dense = both_forms(X, metric, weights)
    moments, vectors, draws = part_moments(dense), rng.normal(size=(4, 37)), rng.random((12, 4))
    for ours, theirs in zip(part_moments(sparse), moments, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-14)
    ours, theirs = (scatter_times(rows, moments.means, vectors) for rows in (sparse, dense))
    assert_allclose(ours, theirs, rtol=0, atol=1e-8 * np.abs(theirs).max())
    assert_array_equal(extremes(sparse), extremes(dense))
    assert_array_equal(choose_seeds(sparse, draws, False), choose_seeds(dense, draws, False))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_hartigans_moves_agree(offset, metric, target, dtype, rng):
    X, weights = sparse_rows(rng, 300, 40, dtype), rng.random(300) ** 3
    X[:, 1] += offset * (metric != "cosine")
    forms = both_forms(X, metric, weights)
    units = as_units(np.vstack([X[1:10], X[1:2]]), metric, X.dtype)  # one wins no row
    summary = Batch(forms[1], 10, False).step(forms[1], units, False)[1]
    choices = find_n_nearest(forms[1], units, 4)[0]
    (labels, means), expected = (
        sweep_rows(rows, choices, summary.means, summary.weights, 5) for rows in forms
    )
    assert (labels != choices[:, 0]).any()
    assert_array_equal(labels, expected[0])
    assert_close(means, expected[1])


@pytest.mark.filterwarnings("ignore:At m=")
@pytest.mark.parametrize("make", [instar.KMeans, instar.FuzzyCMeans, instar.SOM])
def test_threads_change_no_bit(make, dtype):
    X = sp.random_array((6000, 900), density=0.03, dtype=dtype, rng=0)
    limit = {"n_epochs": 3} if make is instar.SOM else {"max_iter": 3}
    more = {"m": 1.01} if make is instar.FuzzyCMeans else {}
    one, three = (make(40, random_state=0, n_threads=n, **limit, **more).fit(X) for n in (1, 3))
    assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    assert_array_equal(one.history_, three.history_)
