import numpy as np
import pytest
from helpers import assert_close, blobs
from hypothesis import given
from hypothesis import strategies as st
from models import learned
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import instar
from instar import GrowingNeuralGas, KMeans, NeuralGas, reference

both_gases = pytest.mark.parametrize("kind", [NeuralGas, GrowingNeuralGas])
KINDS_OF_ROWS = ["plain", "weights and gaps", "cosine", "cosine with gaps"]


def rows_of(kind, rng, n_rows, n_features, dtype):
    """The rows, their weights and the metric."""
    X = rng.normal(size=(n_rows, n_features)).astype(dtype)
    if "gaps" in kind:
        X[:, 2:][rng.random(X[:, 2:].shape) < 0.2] = np.nan
    weights = rng.uniform(1, 5, n_rows) if "weights" in kind else None
    return X, weights, "cosine" if "cosine" in kind else "euclidean"


def assert_same_gas(model, twin, dtype):
    assert_close(model.cluster_centers_, twin.centers, dtype)
    assert list(map(tuple, model.edges_.tolist())) == twin.edges


def chainlink(rng, n_rows=1000):
    angles, labels = rng.uniform(0, 2 * np.pi, n_rows), np.arange(n_rows) % 2
    x, y = np.cos(angles), np.sin(angles)
    rings = np.column_stack([x + labels, y * (1 - labels), y * labels])
    return rings + rng.normal(0, 0.05, rings.shape), labels


@pytest.mark.parametrize("rows", KINDS_OF_ROWS)
@pytest.mark.parametrize(
    ("n_units", "n_features", "reach"),
    [(1, 3, 1), (3, 2, 0), (19, 5, 30), (67, 21, 0.75), (70, 131, 0.5)],
)
def test_neural_gas_equals_its_twin(rows, n_units, n_features, reach, dtype, target, rng):
    X, weights, metric = rows_of(rows, rng, 120, n_features, dtype)
    start = rng.normal(size=(n_units, n_features)).astype(dtype)
    model = NeuralGas(n_units, reach=reach, learning_rate=0.1, max_age=3, metric=metric, init=start)
    twin = reference.NeuralGas(start, 3, metric)
    twin.learn(X, 0.1, max(reach, 1e-9), weights)
    assert_same_gas(model.partial_fit(X, sample_weight=weights), twin, dtype)


def test_equally_near_units_are_ranked_in_order(dtype, target):
    start, X = np.zeros((40, 2), dtype), np.ones((1, 2), dtype)
    twin = reference.NeuralGas(start)
    twin.learn(X, 0.5, 0.75)
    model = NeuralGas(40, reach=0.75, learning_rate=0.5, init=start).partial_fit(X)
    assert_same_gas(model, twin, dtype)


def test_a_full_unit_gives_up_its_oldest_edge(dtype, target):
    spokes = np.eye(20, dtype=dtype)
    start, X = np.vstack([spokes[0] * 0, spokes]), spokes / 3
    twin = reference.NeuralGas(start)
    twin.learn(X, 0, 1)
    assert_same_gas(NeuralGas(21, learning_rate=0, init=start).partial_fit(X), twin, dtype)
    assert twin.edges == [(0, spoke) for spoke in range(5, 21)]


@pytest.mark.parametrize("rows", KINDS_OF_ROWS)
@pytest.mark.parametrize(("max_units", "n_features"), [(1, 3), (2, 2), (9, 3), (35, 21), (11, 131)])
def test_the_growing_gas_equals_its_twin(rows, max_units, n_features, dtype, target, rng):
    X, weights, metric = rows_of(rows, rng, 300, n_features, dtype)
    X[200:, 0] += 8  # for which a full gas must merge units
    start = rng.normal(size=(min(max_units, 2), n_features)).astype(dtype)
    model = GrowingNeuralGas(
        max_units, split_every=5, learning_rate=0.1, max_age=4, metric=metric, init=start
    )
    twin = reference.GrowingNeuralGas(start, 4, metric)
    twin.learn(X, 0.1, max_units, 5, weights)
    assert_same_gas(model.partial_fit(X, sample_weight=weights), twin, dtype)


def test_a_wide_gas_merges_units_without_edges_as_its_twin_does(dtype, target, rng):
    X, start = rng.normal(size=(250, 131)).astype(dtype), rng.normal(size=(12, 131)).astype(dtype)
    start[6:] *= 3  # which no row comes near
    model = GrowingNeuralGas(12, split_every=5, learning_rate=0.1, max_age=4, init=start)
    twin = reference.GrowingNeuralGas(start, 4)
    twin.learn(X, 0.1, 12, 5)
    assert_same_gas(model.partial_fit(X), twin, dtype)
    assert_allclose(model.counts_, [unit.wins for unit in twin.units])


def test_an_old_gas_rests_as_its_twin_does(target, rng):
    X = rng.normal(size=(3300, 2))
    X[1000:, 0] += 8
    X[3000:, 1] += 30
    model = GrowingNeuralGas(3, split_every=9, learning_rate=0.1, max_age=4, init=X[:2])
    twin = reference.GrowingNeuralGas(X[:2], 4)
    twin.learn(X, 0.1, 3, 9)
    assert_same_gas(model.partial_fit(X), twin, np.float64)


@pytest.mark.parametrize("n_units", [2, 17, 64, 65, 150])
def test_equally_near_units_come_first_and_second_in_order(n_units, dtype, target, rng):
    start, X = (rng.integers(0, 4, (count, 3)).astype(dtype) for count in (n_units, 40))
    for row in X:
        nearest = np.argsort(((start - row) ** 2).sum(axis=1), kind="stable")[:2]
        model = GrowingNeuralGas(n_units, init=start).partial_fit(row[None])
        assert model.counts_.argmax() == nearest[0]
        assert model.edges_.tolist() == [sorted(nearest)]


@both_gases
@pytest.mark.parametrize("n_features", [128, 137])
def test_a_wide_stream_may_be_cut_where_its_gaps_begin(kind, n_features, dtype, target, rng):
    X = rng.normal(size=(300, n_features)).astype(dtype)
    X[150::3, -5:] = np.nan
    whole, parts = (kind(21, init=X[:21], scale=None) for _ in range(2))
    assert learned(parts.partial_fit(X[:150]).partial_fit(X[150:])) == learned(whole.partial_fit(X))


@given(cuts=st.sets(st.integers(1, 399), max_size=6), is_single=st.booleans())
def test_a_growing_stream_may_be_cut_anywhere(cuts, is_single):
    X = np.random.default_rng(0).normal(size=(400, 3)).astype("f" if is_single else "d")
    X[250:] += 9
    whole, parts = GrowingNeuralGas(12).partial_fit(X), GrowingNeuralGas(12)
    for chunk in np.split(X, sorted(cuts)):
        parts.partial_fit(chunk)
    assert learned(parts) == learned(whole)
    assert_array_equal(parts.edges_, whole.edges_)


@both_gases
def test_the_error_is_near_that_of_k_means(kind):
    X = load_digits().data
    best = KMeans(60, random_state=0).fit(X).quantization_error(X)
    assert kind(60, random_state=0).fit(X).quantization_error(X) < 1.03 * best
    assert kind(60, random_state=0).partial_fit(X).quantization_error(X) < 1.15 * best


@both_gases
@pytest.mark.parametrize("is_stream", [False, True])
def test_edges_and_segments_part_two_linked_rings(kind, is_stream, rng):
    X, labels = chainlink(rng, 8000 if is_stream else 1000)
    model = kind(60, random_state=0)
    model = model.partial_fit(X) if is_stream else model.fit(X)
    graph = coo_array((np.ones(len(model.edges_)), model.edges_.T), shape=(60, 60))
    assert adjusted_rand_score(labels, connected_components(graph)[1][model.labels_]) == 1
    for n_segments in (2, "auto"):
        assert adjusted_rand_score(labels, model.segment(n_segments).predict(X)) == 1


def test_the_growing_gas_keeps_classes_that_came_one_after_another(rng):
    X, labels = blobs(rng, 24_000, 4, n_blobs=8)
    model = GrowingNeuralGas(60)
    for label in range(8):
        model.partial_fit(X[labels == label])
    best = KMeans(60, random_state=0).fit(X).quantization_error(X)
    errors = [model.quantization_error(X[labels == label]) for label in range(8)]
    assert max(errors) < 1.2 * best
    assert np.mean(errors) < 1.1 * best


@both_gases
def test_only_the_ratios_of_weights_matter(kind, rng):
    X = blobs(rng)[0]
    heavy = kind(9, random_state=0).fit(X, sample_weight=4096)
    assert_allclose(heavy.cluster_centers_, kind(9, random_state=0).fit(X).cluster_centers_)


def test_the_gas_grows_no_further_than_the_rows_call_for():
    assert len(GrowingNeuralGas().fit(np.ones((500, 2))).cluster_centers_) == 1
    assert len(GrowingNeuralGas().fit(np.arange(7)[:, None]).cluster_centers_) <= 7


@both_gases
def test_the_net_is_drawn_along_the_edges(kind, rng):
    from matplotlib.figure import Figure

    X = blobs(rng, n_features=2)[0]
    model = kind(12, random_state=0).fit(X)
    strokes = instar.plot.net(model, X, ax=Figure().subplots()).lines[1].get_xydata()
    ends = strokes[~np.isnan(strokes[:, 0])]
    assert_array_equal(ends, model.cluster_centers_[model.edges_.ravel()])


def test_a_file_with_an_edge_at_one_end_only_is_refused(rng, tmp_path):
    model = NeuralGas(6, random_state=0).fit(blobs(rng)[0])
    model._graph.neighbors[model.edges_[0, 0]] = -1
    with pytest.raises(ValueError, match="neighbors is not valid"):
        model.save(tmp_path / "gas.npz")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (NeuralGas(0), "n_units must be"),
        (NeuralGas(5, reach=-1), "reach must be"),
        (NeuralGas(5, learning_rate="fast"), "learning_rate must be"),
        (NeuralGas(5, max_age=0), "max_age must be"),
        (GrowingNeuralGas(0), "max_units must be"),
        (GrowingNeuralGas(split_every=0), "split_every must be"),
        (GrowingNeuralGas(1, init=np.eye(5)), "init has 5 rows, but max_units is 1"),
    ],
    ids=str,
)
def test_bad_settings(model, message, rng):
    for call in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match=message):
            call(blobs(rng)[0])


@both_gases
def test_with_a_halflife_the_units_follow_a_drift(kind, rng):
    old, new = blobs(rng, 6000)[0], blobs(rng, 12_000)[0]
    model = kind(12, halflife=500, random_state=0).partial_fit(old).partial_fit(new)
    assert model.quantization_error(new) < 1.1 * KMeans(12, random_state=0).fit(
        new
    ).quantization_error(new)
    assert (np.bincount(model.predict(new), minlength=12) > 0).sum() >= 11
