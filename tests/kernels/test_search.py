"""The winner search against the reference, on every target."""

import numpy as np
import pytest
from hazards import HAZARDS, hazardous
from helpers import METRICS, assert_close
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import instar
from instar import SOM, reference
from instar._base.runtime import core
from instar._data.intake import Intake
from instar._data.sources import open_source
from instar._ops.search import find_n_nearest, find_winners
from instar._ops.seeding import with_rounded_copy

pytestmark = pytest.mark.usefixtures("target")

FAST_PAIRS = {"avx2", "avx512", "neon"}  # the targets that have the rounded screen


def read_rows(X, name, metric="euclidean", n_threads=2):
    return Intake(X.dtype, metric, n_threads, accepts="gaps").admit(open_source(X, name))


def searches(X, centers, metric, n=1):
    """The result of each way in: as it comes, with rounded rows kept, and row by row."""
    rows = read_rows(X, "X", metric)
    yield find_n_nearest(rows, centers, n)
    yield find_n_nearest(with_rounded_copy(rows, len(centers)), centers, n)
    singles = [
        find_n_nearest(read_rows(X[[row]], "X", metric), centers, n) for row in range(len(X))
    ]
    yield tuple(np.vstack(parts) for parts in zip(*singles, strict=True))


def assert_finds_the_nearest(X, centers, metric, n=1):
    table = np.array([reference.distances(row, centers, metric) for row in X])
    size = 1 if metric == "cosine" else 0
    if metric == "dot":
        size = (np.abs(X.astype(float)) @ np.abs(centers.T.astype(float))).max(1, keepdims=True)
    least = np.sort(table, axis=1)[:, :n]
    rounding = 1e-13 * (np.abs(least) + size)
    results = list(searches(X, centers, metric, n))
    for units, distances in results:
        assert (np.abs(np.take_along_axis(table, units, 1) - least) <= rounding).all()
        assert (np.abs(distances - least) <= rounding).all()
        assert_array_equal(units, results[0][0])
        assert_array_equal(distances, results[0][1])
    assert_array_equal(find_winners(read_rows(X, "X", metric), centers), results[0][0][:, 0])


@pytest.mark.parametrize("metric", METRICS)
def test_awkward_sizes(metric, dtype, rng):
    sizes = zip(
        [1, 2, 3, 5, 7, 13, 97, 25, 49, 300, 263, 257, 260],
        [1, 2, 15, 16, 17, 31, 33, 47, 65, 129, 49, 100, 300],
        [1, 70, 3, 4, 9, 1, 2, 17, 8, 7, 65, 33, 12],
        strict=True,
    )
    for n_rows, n_units, n_features in sizes:
        X = rng.normal(size=(n_rows, n_features)).astype(dtype)
        centers = rng.normal(size=(n_units, n_features)).astype(dtype)
        for n in {1, min(2, n_units), min(11, n_units), n_units}:
            assert_finds_the_nearest(X, centers, metric, n)


def test_every_count_of_units(dtype, rng):
    X, centers = rng.normal(size=(2, 260, 40)).astype(dtype)
    table = np.array([reference.distances(row, centers) for row in X])
    for n_units in range(1, 140):
        rows = read_rows(X, "X")
        assert_array_equal(find_winners(rows, centers[:n_units]), table[:, :n_units].argmin(1))
        assert_array_equal(
            find_winners(with_rounded_copy(rows, n_units), centers[:n_units]),
            table[:, :n_units].argmin(1),
        )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "dot"])
@pytest.mark.parametrize("n", [1, 3, 20])
def test_ties_go_to_the_lowest_index(metric, n, dtype, rng):
    X, centers = rng.integers(-1, 2, (2, 300, 10)).astype(dtype)
    expected, _ = reference.nearest(X, centers, metric, n)
    for units, _ in searches(X, centers, metric, n):
        assert_array_equal(units, expected)


def test_right_angles_and_zeros_tie_under_cosine(dtype, rng):
    centers = np.zeros((100, 16), dtype)
    centers[:, :8] = rng.random((100, 8))
    centers[7] = 0
    X = np.zeros((300, 16), dtype)
    X[:200, 8:] = rng.random((200, 8))
    X[250:, :8] = -1
    for units, distances in searches(X, centers, "cosine"):
        assert_array_equal(units[:, 0], [0] * 250 + [7] * 50)
        assert_array_equal(distances, 1)


@given(
    seed=st.integers(0, 2**32),
    metric=st.sampled_from(["euclidean", "euclidean", *METRICS]),
    n_features=st.sampled_from([1, 3, 6, 7, 16, 45, 130]),
    n_units=st.sampled_from([2, 17, 70, 200]),
    n=st.sampled_from([1, 1, 2]),
    hazards=st.sets(st.sampled_from(HAZARDS)),
)
def test_no_shortlist_loses_a_winner(dtype, seed, metric, n_features, n_units, n, hazards):
    X, centers = hazardous(np.random.default_rng(seed), dtype, n_features, n_units, hazards)
    assert_finds_the_nearest(X, centers, metric, n)


@given(
    seed=st.integers(0, 2**32),
    share=st.sampled_from([0.02, 0.1, 0.5, 0.95]),
    n_features=st.sampled_from([2, 3, 7, 16, 45, 130]),
    n_units=st.sampled_from([2, 17, 70, 200]),
    n=st.sampled_from([1, 1, 2]),
    hazards=st.sets(st.sampled_from([*HAZARDS, "hidden twins", "spikes", "zeros"]), max_size=4),
)
def test_no_bound_on_a_chord_loses_a_winner(dtype, seed, share, n_features, n_units, n, hazards):
    rng = np.random.default_rng(seed)
    X, centers = hazardous(rng, dtype, n_features, n_units, hazards)
    is_missing = rng.random(X.shape) < share
    if "hidden twins" in hazards:  # of unlike lengths in the cells that most rows have
        centers[1::2, :-1] = centers[:-1:2, :-1] * 10 ** rng.uniform(-2, 1, (n_units // 2, 1))
        is_missing[:200, -1] = True
    if "spikes" in hazards:  # whose length lies nearly all in a cell that is often missing
        centers[::3, -1] *= 10 ** rng.uniform(0, 5, len(centers[::3]))
        is_missing[::2, -1] = True
    if "zeros" in hazards:
        centers[0] = centers[1, :-1] = X[::9] = 0
    is_missing[:, 0] &= ~is_missing.all(axis=1)
    X[is_missing] = np.nan
    assert_finds_the_nearest(X, centers, "cosine", n)


def n_rounded(rows, centers):
    return core.search(rows, centers, 1, np.empty(len(rows), np.intp), None)


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("n_units", "n_features"), [(200, 45), (200, 130)])
def test_the_hazards_reach_the_rounded_screen(
    metric, has_gaps, n_units, n_features, target, dtype, rng
):
    X, centers = (rng.normal(size=(n, n_features)).astype(dtype) for n in (260, n_units))
    if has_gaps:
        X[::3, ::4] = np.nan
    rows = read_rows(X, "X", metric)
    assert n_rounded(rows, centers) == (260 if target in FAST_PAIRS else 0)
    assert_array_equal(
        find_winners(rows, centers), reference.nearest(X, centers, rows.metric)[0][:, 0]
    )


def test_rows_that_are_kept_rounded_serve_the_search_and_the_seeding(target, dtype, rng):
    X = rng.normal(size=(600, 45)).astype(dtype)
    rows = with_rounded_copy(read_rows(X, "X"), 17)
    assert n_rounded(read_rows(X, "X"), X[:17]) == 0
    assert n_rounded(rows, X[:17]) == (600 if target in FAST_PAIRS else 0)
    n_seeding = core.kmeans_plus_plus(rows, rng.random((17, 4)), np.empty(17, np.intp))
    assert (n_seeding > 600) == (target in FAST_PAIRS)


def test_the_rounded_screen_is_dropped_where_it_separates_nothing(target, dtype, rng):
    X = rng.normal(size=(2000, 45)).astype(dtype)
    centers = X[:200].copy()
    centers[0] *= 1e7
    rows = read_rows(X, "X", n_threads=1)  # in one span, as each span gives the screen a new try
    assert (0 < n_rounded(rows, centers) < 200) == (target in FAST_PAIRS)


@pytest.mark.parametrize("metric", METRICS)
def test_transform(metric, dtype, rng):
    for n_rows, n_units, n_features in [(1, 1, 1), (7, 17, 3), (130, 70, 33)]:
        X = rng.normal(size=(n_rows, n_features)).astype(dtype)
        centers = rng.normal(size=(n_units, n_features)).astype(dtype)
        X[0], centers[-1] = 0, 0
        found = SOM.from_centers(centers, metric=metric).transform(X)
        assert found.dtype == dtype
        assert_close(found, [reference.distances(row, centers, metric) for row in X], dtype)


@pytest.mark.parametrize("n_rows", [1, 200_000])
class TestPrecision:
    def test_far_from_the_origin(self, n_rows):
        centers = np.float32([[0], [4]]) + 2**20
        units, distances = instar.nearest(np.full((n_rows, 1), 3 + 2**20, np.float32), centers)
        assert set(units) == {1}
        assert set(distances) == {1}

    def test_two_far_groups(self, n_rows, rng):
        centers = 3 * rng.normal(size=(128, 16)) + 1e5 * (np.arange(128) % 2)[:, None]
        X = centers[rng.integers(128, size=500)] + 3 * rng.normal(size=(500, 16))
        X, centers = X.astype(np.float32), centers.astype(np.float32)
        which = np.arange(n_rows) % 500
        expected = reference.nearest(X, centers)[0][which, 0]
        assert_array_equal(instar.nearest(X[which], centers)[0], expected)

    @pytest.mark.parametrize("metric", METRICS)
    @pytest.mark.parametrize(("dtype", "power"), [("f", 83), ("f", -83), ("d", 300), ("d", -480)])
    def test_scale_changes_no_winner(self, n_rows, metric, dtype, power, rng):
        X, centers = (
            rng.normal(size=(n_rows, 4)).astype(dtype),
            rng.normal(size=(6, 4)).astype(dtype),
        )
        units, distances = instar.nearest(X, centers, metric)
        found = instar.nearest(X * 2.0**power, centers * 2.0**power, metric)
        assert_array_equal(found[0], units)
        exponent = {"cosine": 0, "dot": 2}.get(metric, 1)
        assert_allclose(found[1], distances * 2.0 ** (power * exponent), rtol=1e-12)


@pytest.mark.parametrize(("dtype", "scale"), [("f", 1e25), ("f", 1e-25), ("d", 1e-200)])
def test_distances_whose_squares_do_not_fit(dtype, scale):
    model = SOM.from_centers(np.array([[0, 0], [6, 8]], dtype) * scale)
    X = np.array([[3, 4], [6, 8], [9, 12]], dtype) * scale
    assert_allclose(model.transform(X) / scale, [[5, 5], [10, 0], [15, 5]], rtol=1e-6)
    assert_allclose(model.novelty_score(X) / scale, [5, 0, 5], rtol=1e-6)


def test_chebyshev():
    assert instar.nearest([[0, 0]], [[5, 9]], "chebyshev")[1] == [9]


def test_float64_centers_are_not_rounded_for_float32_rows():
    assert instar.nearest(np.float32([[1]]), [[1 - 2e-9], [1 + 1e-9]])[0] == [1]


@pytest.mark.parametrize("scale", [1e-150, 1e-281, 1e-300])
def test_cosine_does_not_see_a_tiny_scale(scale, rng):
    X = rng.normal(size=(300, 5))
    for found, expected in zip(
        instar.nearest(X * scale, X[:10], "cosine"),
        instar.nearest(X, X[:10], "cosine"),
        strict=True,
    ):
        assert_allclose(found, expected, atol=1e-14)


@pytest.mark.parametrize("n_rows", [1, 300])
@pytest.mark.parametrize("scale", [1e-200, 1e-305, 1e-310, 1e-321])
def test_a_vector_of_subnormal_length_has_no_direction(scale, n_rows, rng):
    X, centers = rng.normal(size=(n_rows, 20)), rng.normal(size=(200, 20))
    centers[1] = X[0] * scale
    X[1::7] *= scale
    assert_finds_the_nearest(X, centers, "cosine")
    assert (instar.nearest(X, centers, "cosine")[0][0] == 1) == (scale > 1e-308)


@pytest.mark.parametrize("scale", [1e-200, 1e-305])
def test_euclidean_distances_whose_squares_underflow(scale, rng):
    X, centers = rng.normal(size=(2, 260, 20)) * scale
    assert_finds_the_nearest(X, centers, "euclidean")
