"""Counts, and the outlier scores that rest on them."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import METRICS, assert_close, blobs
from hypothesis import given
from hypothesis import strategies as st
from models import PROTOTYPE_MODELS, RESONANCE_MODELS, for_each
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

import instar
from instar import SOM, FuzzyART, KMeans, reference

CLUSTERERS = PROTOTYPE_MODELS | {k: v for k, v in RESONANCE_MODELS.items() if k != "artmap"}


@pytest.mark.parametrize("metric", METRICS)
def test_scores_equal_their_twin(metric, target, dtype, rng):
    X = rng.normal(size=(70, 5)).astype(dtype)
    som = SOM((3, 7), metric=metric, n_epochs=2).fit(X[:30])
    X[::7, 1] = np.nan
    expected = [reference.outlier_score(x, som.cluster_centers_, som.counts_, metric) for x in X]
    assert_close(som.outlier_score(X), expected, dtype)
    assert np.isnan(som.outlier_score(np.full((2, 5), np.nan))).all()


@pytest.mark.parametrize("n_units", [1, 2, 7, 8, 9, 17, 70])
def test_distances_and_counts_of_any_spread(n_units, target, dtype, rng):
    spread = 2.0 ** rng.permutation(n_units)
    for places in (spread, -1 / spread, 1 + np.arange(n_units) * np.finfo(dtype).eps):
        centers = places[:, None].astype(dtype)
        for weights in (np.ones(n_units), spread, 1e9 * (spread == 1), rng.random(n_units) ** 9):
            model = KMeans.from_centers(centers).partial_fit(centers, sample_weight=weights)
            expected = reference.outlier_score([0], model.cluster_centers_, model.counts_)
            scores = model.outlier_score(np.zeros((2, 1), dtype))
            assert_close(scores / expected, [1, 1], dtype)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 9)), min_size=1, max_size=30))
def test_ties_and_empty_units(units):
    centers, weights = np.array(units, float).T
    model = KMeans.from_centers(centers[:, None])
    model.partial_fit(centers[:, None], sample_weight=weights)
    expected = reference.outlier_score([2], model.cluster_centers_, model.counts_)
    assert model.outlier_score([[2]])[0] == pytest.approx(expected)


@for_each(CLUSTERERS)
def test_counts_are_the_rows_won(make, rng):
    X = blobs(rng)[0]
    model = make().fit(X)
    assert_array_equal(model.counts_, np.bincount(model.labels_, minlength=len(model.counts_)))
    assert model.partial_fit(X[:40]).counts_.sum() == len(X) + 40
    assert make().partial_fit(X).counts_.sum() == len(X)


@for_each(PROTOTYPE_MODELS)
def test_counts_are_weights(make, rng):
    X, weights = blobs(rng)[0], rng.integers(4, size=300)
    assert make().fit(X, sample_weight=weights).counts_.sum() == weights.sum()
    assert make().partial_fit(X, sample_weight=weights).counts_.sum() == weights.sum()


@for_each(CLUSTERERS)
def test_a_rare_kind_stays_an_outlier_after_it_is_learned(make, rng):
    is_rare = np.arange(600) % 30 == 7
    X = np.where(is_rare[:, None], [0, 0, 9, 9], [9, 9, 0, 0]) + 0.1 * rng.normal(size=(600, 4))
    scores = make().partial_fit(X).outlier_score(X)
    assert scores[is_rare].min() > scores[~is_rare].max()


@pytest.mark.parametrize("n_rows", [200, 600])
def test_a_fit_finds_the_means_of_boxes(n_rows, rng):
    X = rng.random((n_rows, 3))
    model = FuzzyART(0.8, max_categories=5)
    with pytest.warns(UserWarning, match="max_categories"):
        model.fit(X)
    means = [X[(model.labels_ == j) & ~model.refused_].mean(axis=0) for j in range(5)]
    gaps = (np.abs(X[:, None] - means) / np.ptp(X, axis=0)).mean(axis=2)
    expected = [reference.streams.mean_to_bulk(row, model.counts_) for row in gaps]
    assert_close(model.outlier_score(X), expected)


@for_each({"kmeans": lambda X: KMeans.from_centers(X[:500]), "art": FuzzyART(0.97).partial_fit})
def test_no_table_of_rows_by_units_is_made(make, rng):
    X = rng.random((4000, 3))
    model = make(X)
    tracemalloc.start()
    scores = model.outlier_score(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * scores.nbytes
    assert_array_equal(model.set_params(n_threads=3).outlier_score(X), scores)


@pytest.mark.parametrize(
    "name", ["ART1", "ART2A", "FuzzyART", "FuzzyARTMAP", "CompetitiveLearning", "FuzzyCMeans"]
)
def test_models_of_format_1_get_counts(name, rng, tmp_path):
    model = instar.load(Path(__file__).parents[1] / "data" / "format-1" / f"{name}.npz")
    X = rng.random((20, model.n_features_in_))
    assert (model.counts_ > 0).all()
    assert np.isfinite(model.outlier_score(X)).all()
    model.save(tmp_path / "model.npz")
    assert_array_equal(instar.load(tmp_path / "model.npz").outlier_score(X), model.outlier_score(X))


@for_each(CLUSTERERS)
def test_sparse_rows_count_and_score_as_dense_ones(make, rng):
    X = rng.random((80, 30)) * (rng.random((80, 30)) < 0.2)
    dense, thin = make(halflife=20), make(halflife=20)
    for rows in (slice(2), slice(2, None)):
        dense.partial_fit(X[rows])
        thin.partial_fit(csr_array(X[rows]))
    assert_close(thin.counts_, dense.counts_)
    assert_close(thin.outlier_score(csr_array(X)), dense.outlier_score(X))
    assert np.isfinite(thin.fit(csr_array(X)).outlier_score(csr_array(X))).all()
