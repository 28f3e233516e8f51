"""What a fit keeps between searches, and what threads share, changes no winner."""

import os
import pickle

import numpy as np
import pytest
from helpers import METRICS, output_of
from hypothesis import given, settings
from hypothesis import strategies as st
from models import learned
from numpy.testing import assert_array_equal

from instar import SOM, CompetitiveLearning, KMeans, SOMRegressor, reference
from instar._input.gate import read_rows
from instar._runtime import _available_cpus, core
from instar._training.shortcuts import Searcher, Sketch, _orthonormal, sketch_if_it_pays

HAZARDS = [
    "near ties",
    "twins",
    "far row",
    "far unit",
    "offset",
    "uneven",
    "on axes",
    "huge",
    "tiny",
]


def hazardous_points(rng, hazards, n_rows, n_units, n_features):
    """Rows and centers near a subspace, and the axes of that."""
    axes = _orthonormal(rng.normal(size=(7, n_features)))
    noise = 0 if "on axes" in hazards else 0.05
    centers, X = (
        rng.normal(size=(n, 7)) @ axes + noise * rng.normal(size=(n, n_features))
        for n in (n_units, n_rows)
    )
    if "twins" in hazards:
        centers[1::2] = centers[:-1:2] + rng.normal(
            size=centers[1::2].shape
        ) * 10.0 ** rng.integers(-17, -2)
    if "near ties" in hazards:
        X = centers[rng.integers(n_units, size=(2, n_rows))].mean(0) + X * 10.0 ** rng.integers(
            -9, -2
        )
    if "far row" in hazards:
        X[::50] *= 10.0 ** rng.integers(2, 9)
    if "far unit" in hazards:
        centers[-1] *= 10.0 ** rng.integers(2, 9)
    scale = 10.0 ** rng.uniform(-2, 2, n_features) if "uneven" in hazards else 1
    scale *= 1e19 if "huge" in hazards else 1e-22 if "tiny" in hazards else 1
    offset = 10.0 ** rng.integers(1, 6) * ("offset" in hazards)
    return (X + offset) * scale, (centers + offset) * scale, axes


@settings(max_examples=80)
@given(
    seed=st.integers(0, 2**32),
    metric=st.sampled_from(["euclidean", "euclidean", "cosine"]),
    n_features=st.sampled_from([9, 33, 200]),
    n_units=st.sampled_from([20, 130]),
    is_sketched=st.booleans(),
    hazards=st.sets(st.sampled_from(HAZARDS), max_size=3),
)
def test_sketches_and_leads_lose_no_winner(
    target, dtype, seed, metric, n_features, n_units, is_sketched, hazards
):
    rng = np.random.default_rng(seed)
    X, centers, axes = hazardous_points(rng, hazards, 300, n_units, n_features)
    X, spread = X.astype(dtype), np.median(np.abs(centers - np.median(centers, axis=0)), axis=0)
    rows = read_rows(X, "X", metric)
    rows.may_copy = True
    searcher = Searcher(rows, n_units)
    searcher._is_settling = True
    if is_sketched and rows.origin is not None:
        searcher._sketch = Sketch(rows, rows.origin, axes)
    for step in [0, 0, 1e-7, 1e-4, 1e-3, 0.01, 0.01, 0.3, 1e-3]:
        centers = centers + step * spread * rng.normal(size=centers.shape)
        moved = centers.astype(dtype)
        # Every unit is measured directly when all of them are asked for.
        assert_array_equal(
            searcher.search(rows, moved, None), rows.n_nearest(moved, n_units)[0][:, 0]
        )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_fit_that_takes_both_shortcuts(metric, target, rng, monkeypatch):
    X = hazardous_points(rng, (), 4200, 1, 200)[0].astype(np.float32)
    rows, searches, search = read_rows(X, "X", metric), [], Searcher.search
    rows.may_copy = True
    rows.expect_many_searches(50)
    assert (sketch_if_it_pays(rows, 50) is not None) == (target != "generic")

    def checked_search(searcher, rows, centers, distances):
        labels = search(searcher, rows, centers, distances)
        assert_array_equal(labels, rows.labels(centers))
        searches.append(searcher._leads)
        return labels

    monkeypatch.setattr(Searcher, "search", checked_search)
    model = KMeans(50, metric=metric, tol=0, random_state=0).fit(X)
    assert np.mean(searches[-1] > 0) > 0.9
    assert_array_equal(
        model.labels_[:200], reference.nearest(X[:200], model.cluster_centers_, metric)[0][:, 0]
    )


@pytest.fixture
def many_cpus():
    """Lets more threads take steps together than this machine has CPUs for."""
    core.set_cpu_count(5)
    yield
    core.set_cpu_count(_available_cpus())


LARGE_ONLINE_MODELS = [
    *(
        SOM((13, 15), metric=metric, lattice="hex", sigma=(4, 0.2), init="random")
        for metric in METRICS
    ),
    SOM((13, 15), neighborhood="mexican_hat", wrap=True, init="random"),
    SOM((5, 6, 7), neighborhood="bubble", init="noise"),
    SOMRegressor((13, 15), init="random"),
    *(
        CompetitiveLearning(195, balance=balance)
        for balance in (None, "conscience", "frequency", "rival")
    ),
    KMeans(195),
]


@pytest.mark.parametrize("model", LARGE_ONLINE_MODELS, ids=repr)
@pytest.mark.parametrize("scale", [1, 1e25])
def test_threads_that_share_the_units_give_the_same_bits(
    model, scale, many_cpus, target, dtype, rng
):
    X, y = (scale * rng.integers(0, 2, (250, 330))).astype(dtype), rng.random(250)
    if isinstance(model, SOM):
        X[::9, ::4] = np.nan
    results = set()
    for n_threads in (1, 2, 5):
        copy = pickle.loads(pickle.dumps(model)).set_params(n_threads=n_threads, random_state=0)
        results.add(learned(copy.partial_fit(X, y, sample_weight=1 + y.round())))
    assert len(results) == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="pins threads to one CPU")
def test_a_gang_that_stalls_leaves_the_rest_to_one_thread():
    code = """
        import os, numpy as np, instar
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        instar._core.set_cpu_count(3)
        X, y = np.random.default_rng(0).random((20_000, 64)), np.arange(20_000.0)
        fit = lambda n: instar.SOMRegressor((20, 20), init=X[:400], n_threads=n).partial_fit(X, y)
        print((fit(1).predict(X) == fit(3).predict(X)).all())
    """
    assert output_of(code) == "True"


@pytest.mark.parametrize("metric", METRICS)
def test_single_rows_leave_the_model_as_the_long_way_does(metric, dtype, rng):
    X = rng.normal(size=(40, 5)).astype(dtype)
    quick, slow = (SOM((3, 4), metric=metric, horizon=30).partial_fit(X[:9]) for _ in range(2))
    for row in X[:, None]:
        assert_array_equal(quick.predict(row), slow.predict(np.ma.array(row)), strict=True)
        assert_array_equal(quick.hits(row), slow.hits(np.ma.array(row)), strict=True)
        np.testing.assert_equal(
            vars(quick.partial_fit(row)), vars(slow.partial_fit(np.ma.array(row)))
        )
    for call in (quick.predict, quick.partial_fit):
        with pytest.raises(ValueError, match="at row 0, column 0"):
            call(np.full((1, 5), np.inf, dtype))
        with pytest.raises(ValueError, match="X has 4 features"):
            call(X[:1, :4].copy())
