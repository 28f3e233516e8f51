"""The search of many units by groups, and that of a few rows in place, on every target."""

import numpy as np
import pytest
from hazards import HAZARDS, hazardous
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import instar
from instar import reference
from instar._ops.rows import make_rows
from instar._ops.search import find_n_nearest, prepare

pytestmark = pytest.mark.usefixtures("target")


def by_groups(X, centers, metric, n):
    """The nearest, their distances, and how many groups a row met."""
    units, distances = np.empty((len(X), n), np.intp), np.empty((len(X), n))
    n_met = prepare(centers, metric).search(make_rows(X, metric, 2), n, units, distances)
    return units, distances, n_met / len(X)


def assert_as_in_full(X, centers, metric="euclidean", n=1):
    """So few rows meet every unit, and test_search.py holds that search to the reference."""
    units, distances, n_met = by_groups(X, centers, metric, n)
    expected = find_n_nearest(make_rows(X, metric, 1), centers, n)
    assert_array_equal(units, expected[0])
    assert_array_equal(distances, expected[1])
    return n_met


def spread_over(n_features, rng, *tables):
    """Points of few dimensions, which is what lets a row pass over groups, in more features."""
    basis = rng.normal(size=(tables[0].shape[1], n_features))
    return [table @ basis for table in tables]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("n_units", "n_features"), [(1024, 3), (1031, 17), (2500, 70)])
def test_follows_the_reference_and_passes_over_groups(metric, n_units, n_features, dtype, rng):
    points = spread_over(n_features, rng, rng.normal(size=(67, 3)), rng.normal(size=(n_units, 3)))
    X, centers = (table.astype(dtype) for table in points)
    ranked = reference.nearest(X, centers, metric, n_units)[0]
    for n in (1, 2, 32, n_units):
        units, _, n_met = by_groups(X, centers, metric, n)
        assert_array_equal(units[:, :32], ranked[:, : min(n, 32)])
        assert 1 <= n_met < (n_units / 64 / 3 if n <= 2 else np.inf)
    assert_array_equal(np.sort(units), np.tile(np.arange(n_units), (67, 1)))


def test_groups_are_dropped_where_a_row_would_meet_most(dtype, rng):
    X, centers = (rng.normal(size=(n, 40)).astype(dtype) for n in (10, 1100))
    assert assert_as_in_full(X, centers) == 0


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    metric=st.sampled_from(["euclidean", "euclidean", "cosine"]),
    n_features=st.sampled_from([1, 2, 3, 40]),
    n=st.sampled_from([1, 1, 2, 9]),
    hazards=st.sets(st.sampled_from(HAZARDS)),
)
def test_no_bound_on_a_group_loses_a_winner(dtype, seed, metric, n_features, n, hazards):
    rng = np.random.default_rng(seed)
    tables = list(hazardous(rng, np.float64, min(n_features, 3), 1100, hazards))
    X, centers = spread_over(n_features, rng, *tables) if n_features > 3 else tables
    assert_as_in_full(X.astype(dtype), centers.astype(dtype), metric, n)


@pytest.mark.parametrize("scale", [1, 0.1, 1e-21, 1e-24, 1e17])
@pytest.mark.parametrize("n_features", [1, 2, 40])
def test_a_tie_across_the_edge_of_a_group_goes_to_the_lowest_index(n_features, scale, dtype, rng):
    """On a line the bound is tight, so a row half way between two units has no room to spare."""
    direction = np.ones(n_features) * 2.0 ** np.round(np.log2(scale)) * (1 if scale == 1 else 77)
    centers = np.outer(2 * rng.permutation(1500), direction).astype(dtype)
    X = np.outer(2 * np.arange(1500) + 1, direction).astype(dtype)
    n_met = assert_as_in_full(X, centers)
    assert n_met >= 1 or scale not in (1, 0.1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_equal_units_and_zeros(metric, dtype, rng):
    centers = rng.integers(-9, 10, (1500, 3)).astype(dtype)
    centers[::50] = 0
    X = rng.integers(-9, 10, (300, 3)).astype(dtype)
    X[::7] = 0
    for n in (1, 5):
        assert assert_as_in_full(X, centers, metric, n) >= 1
        assert_as_in_full(X, np.ones_like(centers), metric, n)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float16])
def test_many_rows_bring_in_the_groups(form, dtype, rng):
    points = spread_over(24, rng, rng.normal(size=(4200, 3)), rng.normal(size=(1100, 3)))
    X, centers = form(points[0].astype(dtype)), points[1].astype(dtype)
    halves = [instar.nearest(half, centers) for half in np.split(X, 2)]
    for n_threads in (1, 3):
        assert_array_equal(instar.nearest(X, centers, n_threads=n_threads), np.hstack(halves))


@pytest.mark.parametrize("scale", [1, 1e-21, 1e19])
@pytest.mark.parametrize("n_features", [32, 45, 800])
def test_no_score_in_place_loses_a_winner(n_features, scale, rng):
    """All units are as far as each other, but for less than float32 can tell."""
    centers = rng.normal(size=(300, n_features))
    centers[:, 32 * (n_features // 32) :] = 0
    centers = (centers / np.linalg.norm(centers, axis=1, keepdims=True) * scale).astype(np.float32)
    X = (rng.normal(size=(16, n_features)) * 1e-8 * scale).astype(np.float32)
    for n in (1, 3):
        expected = find_n_nearest(make_rows(X, "euclidean", 1), centers, n)
        for few in (slice(0, 1), slice(1, 8)):
            found = find_n_nearest(make_rows(X[few], "euclidean", 1), centers, n)
            assert_array_equal(found, [table[few] for table in expected])
