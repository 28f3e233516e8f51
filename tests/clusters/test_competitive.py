"""The competitive layer, the instar, and the neurons that they are made of."""

import pickle

import numpy as np
import pytest
from helpers import METRICS, assert_close
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from instar import CompetitiveLearning, Instar, KMeans, neurons, reference
from instar.schedules import Geometric

BALANCES = [None, "conscience", "frequency", "rival"]


@pytest.mark.parametrize(
    ("metric", "balance"), [(m, b) for m in METRICS for b in BALANCES if m != "dot" or b is None]
)
def test_against_reference(metric, balance, target, dtype, rng):
    for n_units, n_features, rate in [
        (1, 2, "1/n"),
        (2, 3, 0.3),
        (17, 9, "1/n"),
        (7, 131, 0.3),
        (70, 33, Geometric(0.8, 0.996)),
    ]:
        X = rng.normal(size=(120, n_features)).astype(dtype)
        start = rng.normal(size=(n_units, n_features)).astype(dtype)
        weights = rng.choice([0.5, 1, 3], 120) if n_units < 20 else None
        layer = CompetitiveLearning(
            n_units, init=start, metric=metric, balance=balance, learning_rate=rate
        )
        layer.partial_fit(X[:50], None, None if weights is None else weights[:50])
        layer.partial_fit(X[50:], None, None if weights is None else weights[50:])
        rates = {"1/n": None, 0.3: [0.3] * 120}.get(rate, 0.8 * 0.996 ** np.arange(120))
        expected = reference.competitive_learning(X, start, rates, metric, balance, weights)
        assert_close(layer.cluster_centers_, expected, dtype)
        assert layer.win_counts_.sum() == (120 if weights is None else weights.sum())


def test_competition_on_the_circle(target, dtype):
    rows = np.array(
        [(0.8, 0.6), (0.1736, -0.9848), (0.707, 0.707), (0.342, -0.9397), (0.6, 0.8)], dtype
    )
    first = [
        [18.43, -30.78, 7.11, -31.45, 10.84],
        [23.86, 23.86, 34.43, 34.43, 43.78],
        [40.32, 40.32, 42.66, 42.66, 47.90],
        [42.38, 42.38, 43.69, 43.69, 48.41],
    ]
    second = [
        [180] * 5,
        [180, -130, -130, -100, -100],
        [-100, -90, -90, -80, -80],
        [-80, -80, -80, -75, -75],
    ]
    layer = CompetitiveLearning(2, init=[[1, 0], [-1, 0]], metric="cosine", learning_rate=0.5)
    for row, *expected in zip(
        np.tile(rows, (4, 1)), np.ravel(first), np.ravel(second), strict=True
    ):
        x, y = layer.partial_fit(row[None]).cluster_centers_.T
        assert_allclose(np.degrees(np.arctan2(y, x)), expected, atol=0.0051)


@pytest.mark.parametrize("scale", [1e-25, 1e-3, 1, 1e3, 1e25])
@pytest.mark.parametrize("balance", BALANCES[:3])
def test_dead_units(balance, scale, dtype):
    X, truth = make_blobs(300, centers=[[0, 0], [10, 0], [5, 9]], random_state=0)
    start = np.array([[5, 3], [100, 100], [-100, 100]]) * scale
    layer = CompetitiveLearning(3, init=start, balance=balance, random_state=0)
    layer.fit((X * scale).astype(dtype))
    if balance is None:
        assert_array_equal(layer.win_counts_, [300 * 20, 0, 0])
    else:
        assert adjusted_rand_score(truth, layer.labels_) == 1


@pytest.mark.parametrize(("n_rows", "scale"), [(200, 1), (1000, 1e-3), (1000, 1e3), (8000, 1)])
def test_surplus_rivals_leave(n_rows, scale, dtype):
    for seed in range(5):
        X, truth = make_blobs(
            n_rows, centers=[[0, 0], [12, 0], [0, 12], [12, 12]], random_state=seed
        )
        labels = CompetitiveLearning(6, balance="rival", random_state=seed).fit_predict(
            (X * scale).astype(dtype)
        )
        assert len(set(labels)) == 4
        assert adjusted_rand_score(truth, labels) == 1


@pytest.mark.parametrize("scale", [1, 1e33])
def test_a_lone_rival_stays_finite(scale, rng):
    X = (scale * rng.normal(size=(5000, 2))).astype(np.float32)
    assert np.isfinite(
        CompetitiveLearning(2, balance="rival", random_state=0).fit(X).cluster_centers_
    ).all()


@pytest.mark.parametrize("balance", BALANCES)
def test_chunks_do_not_matter(balance, dtype, rng):
    X = rng.normal(size=(300, 4)).astype(dtype)
    whole, parts = (CompetitiveLearning(5, init=X[:5], balance=balance) for _ in range(2))
    for chunk in np.array_split(X, 37):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(chunk)))
    assert_array_equal(whole.partial_fit(X).cluster_centers_, parts.cluster_centers_)


def test_one_over_n_is_online_kmeans(rng):
    X = rng.normal(size=(300, 4))
    layer = CompetitiveLearning(5, init=X[:5], learning_rate="1/n", n_epochs=1, shuffle=False).fit(
        X
    )
    assert_array_equal(
        layer.cluster_centers_, KMeans(5, init=X[:5]).partial_fit(X).cluster_centers_
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"balance": "rival", "metric": "dot"}, "needs a distance"),
        ({"balance": "fair"}, "balance must be one of"),
        ({"learning_rate": "1/t"}, "learning_rate must be"),
        ({"learning_rate": 1.5}, "from 0 to 1"),
        ({"n_clusters": 30}, "n_clusters must be from 1 to"),
    ],
)
def test_bad_settings(settings, message, rng):
    with pytest.raises(ValueError, match=message):
        CompetitiveLearning(**settings).fit(rng.random((20, 2)))


@pytest.mark.parametrize("is_gated", [False, True])
@pytest.mark.parametrize("n_features", [1, 3, 70])
def test_instar_against_reference(n_features, is_gated, target, dtype, rng):
    X = (rng.normal(size=(200, n_features)) + 1).astype(dtype)
    X[[0, 9]] = 0
    gate = rng.choice([0, 0.5, 1], 200) * (np.arange(200) > 6) if is_gated else None
    first = np.flatnonzero(X.any(axis=1) * (1 if gate is None else gate))[0]
    expected = reference.instar_rule(X, reference.unit_length(X[first]), 0.1, 0.4, gate)
    neuron, stream = Instar(threshold=0.4).fit(X, gate=gate), Instar(threshold=0.4)
    for rows in np.array_split(np.arange(200), 50):
        stream.partial_fit(X[rows], gate=None if gate is None else gate[rows])
    assert_close(neuron.weights_, expected, dtype)
    assert_array_equal(stream.weights_, neuron.weights_)
    assert_close(neuron.decision_function(X), reference.unit_length(X) @ expected, dtype)
    assert_array_equal(neuron.predict(X), reference.unit_length(X) @ expected >= 0.4)


def test_instar_from_a_given_start():
    neuron = Instar(0.5, threshold=0.5, init=[1, 0]).fit([[0, 7], [3, 4]])
    assert_allclose(neuron.weights_, [0.8, 0.4])
    with pytest.raises(ValueError, match=r"gate has 2.0 at row 1"):
        neuron.partial_fit([[0, 7], [3, 4]], gate=[1, 2])
    with pytest.raises(ValueError, match="init has 2 features"):
        neuron.fit([[1, 2, 3]])
    assert_allclose(neuron.weights_, [0.8, 0.4])


def test_net_input(rng):
    X, weights = rng.random((4, 3)), rng.random((2, 3))
    for rows in (X, X[0]):
        for units in (weights, weights[0]):
            assert np.shape(neurons.net_input(rows, units)) == np.shape(rows @ units.T)
            assert_allclose(neurons.net_input(rows, units), rows @ units.T)


@pytest.mark.parametrize("two_sided", [False, True])
def test_sigmoids(two_sided):
    x, stretch = np.linspace(-4, 4, 17), 2 if two_sided else 1
    assert_allclose(
        neurons.sigmoid(x, 1.5, two_sided), stretch / (1 + np.exp(-1.5 * x)) - two_sided
    )
    slopes = (
        neurons.sigmoid(x + 1e-5, 1.5, two_sided) - neurons.sigmoid(x - 1e-5, 1.5, two_sided)
    ) / 2e-5
    assert_allclose(neurons.sigmoid_derivative(x, 1.5, two_sided), slopes, rtol=1e-7)
    far = [-1e300, -1e-9, 1e-9, 1e300]
    assert_array_equal(
        neurons.sigmoid(far, 1e300, two_sided), stretch * neurons.hard_limit(far) - two_sided
    )
    assert_array_equal(neurons.sigmoid_derivative(far, 1e300, two_sided), 0)
    assert neurons.hard_limit(0) == 1


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([1, 1 + 2e-16]),
        min_size=1,
    )
)
def test_lateral_inhibition_leaves_the_winner(activations):
    outputs = neurons.winner_take_all(activations)
    assert_array_equal(outputs[-1], np.arange(len(activations)) == np.argmax(activations))
    assert_array_equal(outputs.max(axis=1), 1)
    assert (np.diff(outputs, axis=0) <= 0).all()


def test_many_ties_end():
    assert neurons.winner_take_all(np.zeros(2000))[-1].tolist() == [1] + [0] * 1999
