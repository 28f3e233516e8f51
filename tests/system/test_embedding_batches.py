"""Fits and steps through a C batch handle give the results of the Python classes."""

from contextlib import ExitStack

import numpy as np
import pytest
from c_calls import LAYOUTS, ON_BATCHES, PARAMETERS, Arguments, code, function, spoiled
from helpers import assert_close, blobs
from hypothesis import given as for_any
from hypothesis import settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import instar
from instar._ops.rows import as_units, make_rows, points_of
from instar._ops.seeding import choose_seeds, count_trials, split_rows
from instar.schedules import Linear

OK, BAD_ARGUMENT, BAD_VALUE = map(code, ("ok", "bad_argument", "bad_value"))


def fitted(name, X, n_units=12, **changes):
    with Arguments(X, n_units, **changes).opened() as given:
        given.run(name)
    return given


def assert_same_fit(given, model):
    assert_array_equal(given["centers"], model.cluster_centers_)
    assert_array_equal(given["labels"], model.labels_)


def some_weights(rng, n_rows):
    weights = rng.integers(0, 3, n_rows).astype(float)
    weights[:12] = 1
    return weights


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("n_rows", "is_weighted"), [(101, True), (2500, False), (2500, True)])
def test_k_means(n_rows, is_weighted, metric, dtype, target, rng):
    X = blobs(rng, n_rows, 9, dtype=dtype)[0]
    weights = some_weights(rng, n_rows) if is_weighted else None
    given = fitted("kmeans_fit", X, weights=weights, metric=code(metric))
    model = instar.KMeans(12, init=X[:12], metric=metric).fit(X, sample_weight=weights)
    assert_array_equal(given["labels"], model.labels_)
    assert_close(given["centers"], model.cluster_centers_, dtype)
    assert_close(given["error"], model.inertia_, dtype)
    assert given["n_iter"] == model.n_iter_


@settings(max_examples=25)
@for_any(st.integers(1, 40), st.integers(0, 40), st.integers(1, 35), st.integers(1, 6))
@pytest.mark.filterwarnings("ignore:X has only")
def test_k_means_on_few_distinct_rows(n_units, n_more_rows, n_features, max_iter):
    X = np.random.default_rng(n_units).integers(0, 2, (n_units + n_more_rows, n_features)) / 1
    given = fitted("kmeans_fit", X, n_units, max_iter=max_iter, tol=0)
    model = instar.KMeans(n_units, init=X[:n_units], max_iter=max_iter, tol=0).fit(X)
    assert_same_fit(given, model)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_strides_and_threads_change_nothing(layout, dtype, rng):
    X = LAYOUTS[layout](blobs(rng, 3000, 70, dtype=dtype)[0])
    results = []
    for rows, n_threads in (X, 3), (X.copy(), 1):
        with Arguments(rows, n_threads=n_threads, max_iter=3).opened() as given:
            for name in ("seed_centers", "kmeans_fit", "fuzzy_fit", "map_fit"):
                given.run(name)
                results.append([given[key].tobytes() for key in ("centers", "labels", "error")])
    assert results[:4] == results[4:]


@pytest.mark.parametrize(("max_iter", "tol"), [(300, 1e-4), (256, 0), (257, 0)])
def test_fuzzy_c_means(max_iter, tol, dtype, rng):
    X, weights = rng.random((200, 5), dtype), some_weights(rng, 200)
    given = fitted("fuzzy_fit", X, weights=weights, m=1.3, max_iter=max_iter, tol=tol)
    model = instar.FuzzyCMeans(12, m=1.3, init=X[:12], max_iter=max_iter, tol=tol)
    assert_same_fit(given, model.fit(X, sample_weight=weights))
    assert (given["error"], given["n_iter"]) == (model.objective_, model.n_iter_)
    given.run("fuzzy_memberships")
    assert_array_equal(given["memberships"], model.predict_proba(X))


@pytest.mark.parametrize(
    ("shape", "lattice", "wrap", "metric", "neighborhood", "n_epochs"),
    [
        ((12,), "rect", (True,), "manhattan", "bubble", 5),
        ((4, 3), "hex", (True, False), "euclidean", "gaussian", 300),
        ((3, 4), "hex", (False, True), "cosine", "epanechnikov", 5),
        ((2, 2, 3), "rect", (False, False, True), "chebyshev", "gaussian", 5),
        ((3, 4), "rect", (False, False), "dot", "gaussian", 5),
    ],
)
def test_batch_map(shape, lattice, wrap, metric, neighborhood, n_epochs, dtype, rng):
    X, weights, sigma = blobs(rng, dtype=dtype)[0], some_weights(rng, 300), Linear(2.0, 0.5)
    som = instar.SOM(
        shape, lattice=lattice, wrap=wrap, metric=metric, neighborhood=neighborhood, init=X[:12],
        sigma=sigma, n_epochs=n_epochs, algorithm="batch",
    ).fit(X, sample_weight=weights)  # fmt: skip
    given = fitted(
        "map_fit", X, weights=weights, shape=np.array(shape, np.intp), n_axes=len(shape),
        lattice=code(lattice), wraps=sum(flag << axis for axis, flag in enumerate(wrap)),
        metric=code(metric), neighborhood=code(neighborhood), n_epochs=n_epochs,
        sigmas=sigma(np.arange(n_epochs), n_epochs),
    )  # fmt: skip
    assert_array_equal(given["labels"], som.labels_)
    assert_close(given["centers"], som.cluster_centers_, dtype)
    assert_close(given["error"], som.history_[-1], dtype)


def split_mix(seed, count):
    bits = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2**53


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_k_means_plus_plus(metric, dtype, rng):
    X, weights = blobs(rng, 1500, 40, dtype=dtype)[0], some_weights(rng, 1500)
    given = fitted("seed_centers", X, 70, weights=weights, metric=code(metric), seed=5)
    rows, draws = make_rows(X, metric, 1, weights), split_mix(5, 70 * count_trials(70))
    chosen = choose_seeds(rows, draws.reshape(70, -1), may_copy=False)
    assert_close(given["centers"], points_of(rows, chosen), dtype)


@pytest.mark.parametrize("metric", ["euclidean", "dot", "cosine"])
def test_the_tree_start(metric, dtype, rng):
    X, weights = blobs(rng, 1500, 40, dtype=dtype)[0], some_weights(rng, 1500)
    settings = {"weights": weights, "metric": code(metric), "init": code("tree"), "seed": 5}
    given = fitted("seed_centers", X, 70, **settings)
    rows = make_rows(X, metric.replace("dot", "euclidean"), 1, weights)
    assert_close(given["centers"], as_units(split_rows(rows, 70, 5)[0], metric, dtype), dtype)


@pytest.mark.parametrize("init", ["kmeans_plus_plus", "tree"])
@pytest.mark.parametrize("n_distinct", [1, 5, 60])
def test_a_fit_parts_seeds_that_are_equal(n_distinct, init, rng):
    X = rng.random((n_distinct, 3))[np.maximum(np.arange(-500, n_distinct), 0)]
    with Arguments(X, 30, init=code(init), seed=-1).opened() as given:
        given.run("seed_centers")
        given.run("kmeans_fit")
    assert len(set(given["labels"])) == min(n_distinct, 30)


@pytest.mark.parametrize("init", ["kmeans_plus_plus", "tree"])
def test_a_map_may_have_more_units_than_rows(init, rng):
    with Arguments(rng.random((40, 3)), n_rows=2, init=code(init)).opened() as given:
        given.run("seed_centers")
        given.run("map_fit")
    assert given["labels"][0] != given["labels"][1]


@pytest.mark.parametrize("cuts", [[], [0, 1, 1400]], ids=["one", "four"])
@pytest.mark.parametrize(
    ("rule", "metric"),
    [("kmeans", "euclidean"), ("kmeans", "cosine"), ("fuzzy", "euclidean"), ("map", "manhattan")],
)
def test_the_sums_of_several_batches_add_up_to_a_fit(rule, metric, cuts, dtype, rng):
    X, weights = blobs(rng, 2500, dtype=dtype)[0], some_weights(rng, 2500)
    shared = {"metric": code(metric), "centers": X[:12].copy()}
    with ExitStack() as stack:
        ranks = [
            stack.enter_context(Arguments(rows, weights=own, **shared).opened())
            for rows, own in zip(np.split(X, cuts), np.split(weights, cuts), strict=True)
        ]
        for _ in range(4):
            for rank in ranks:
                rank.run(f"{rule}_sums")
            centers, sums = shared["centers"].copy(), sum(rank["sums"] for rank in ranks)
            ranks[0].run(f"{rule}_move", sums=sums, centers=shared["centers"])

    # The last sums were for the centers after three moves.
    whole = fitted(f"{rule}_fit", X, weights=weights, metric=code(metric), max_iter=3, tol=0)
    assert_close(centers, whole["centers"], dtype)
    assert_array_equal(np.concatenate([rank["labels"] for rank in ranks]), whole["labels"])
    assert_close(ranks[0]["error"], whole["error"], dtype)
    assert_close(ranks[0]["shift"], ((shared["centers"] - centers) ** 2).sum(), dtype)
    if rule != "fuzzy":
        assert_array_equal(ranks[0]["totals"], np.bincount(whole["labels"], weights, 12))


def test_a_move_leaves_an_empty_cluster_where_it_is(rng):
    with Arguments(rng.random((40, 3))).opened() as given:
        given["centers"][5] = 99
        given.run("kmeans_sums")
        given.run("kmeans_move")
    assert given["totals"][5] == 0
    assert_array_equal(given["centers"][5], 99)


def test_under_cosine_rows_of_zeros_are_left_out(rng):
    X = rng.normal(size=(90, 4))
    without = fitted("kmeans_fit", X[:80], metric=code("cosine"))
    X[80:] = 0
    given = fitted("kmeans_fit", X, metric=code("cosine"))
    assert_close(given["centers"], without["centers"])
    assert_close(given["error"], without["error"])
    assert_array_equal(given["labels"], instar.nearest(X, given["centers"], "cosine")[0])


@pytest.mark.parametrize("name", [name for name in ON_BATCHES if name != "open_batch"])
def test_results_that_are_not_wanted(name, rng):
    unwanted = dict.fromkeys(["labels", "error", "n_iter", "totals", "shift"])
    with Arguments(rng.random((40, 3)), **unwanted).opened() as given:
        given.run(name.replace("_move", "_sums"))
        given.run(name)


BAD_ARGUMENTS = {
    **{key: [0, -1, 2**62] for key in ("n_features", "n_units", "n_epochs")},
    **{key: [-1, 5] for key in ("metric", "lattice", "init")},
    **{key: [-1, np.inf, np.nan] for key in ("tol", "sigma")},
    **{key: [None] for key in ("rows", "centers", "handle", "sums", "sigmas")},
    "n_rows": [-1, 2**62], "n_threads": [0], "n_axes": [0, 1, 4], "wraps": [-1, 4],
    "shape": [None, spoiled(0), spoiled(4), spoiled(2**62)], "max_iter": [0, -1],
    "row_stride": [2**62, -(2**63)], "feature_stride": [2**62], "m": [1, 300, np.nan],
    "neighborhood": [-1, code("mexican_hat")],
}  # fmt: skip
BAD_VALUES = {
    **{key: [spoiled(np.nan), spoiled(-np.inf)] for key in ("rows", "centers")},
    "weights": [spoiled(np.nan), spoiled(-1)],
    "sigmas": [lambda sigmas: -sigmas],
    "sums": [spoiled(np.nan), np.zeros_like, np.negative],
}


@pytest.mark.parametrize("name", ON_BATCHES)
def test_bad_input_is_refused_and_nothing_is_written(name, dtype, rng):
    given = Arguments(rng.random((40, 3), dtype), weights=np.ones(40))
    is_written_only = {"sums": name.endswith("_sums"), "centers": name == "seed_centers"}
    values = {key: BAD_VALUES[key] for key in BAD_VALUES if not is_written_only.get(key)}
    with ExitStack() as stack:
        if name != "open_batch":
            stack.enter_context(given.opened())
        if name.endswith("_move"):
            given.run(name.replace("_move", "_sums"))
        before = given.arrays()
        for status, faults in (BAD_ARGUMENT, BAD_ARGUMENTS), (BAD_VALUE, values):
            for key in faults.keys() & PARAMETERS[name]:
                for fault in faults[key]:
                    value = fault(given[key]) if callable(fault) else fault
                    assert given.status(name, **{key: value}) == status, (key, value)
        given.assert_as(before)


@pytest.mark.parametrize(
    ("names", "changes", "status"),
    [
        ("kmeans_fit kmeans_sums kmeans_move", {"metric": code("manhattan")}, BAD_ARGUMENT),
        ("fuzzy_fit fuzzy_sums fuzzy_move", {"metric": code("cosine")}, BAD_ARGUMENT),
        ("kmeans_fit fuzzy_fit", {"n_rows": 11}, BAD_ARGUMENT),
        ("kmeans_fit fuzzy_fit", {"weights": np.arange(40) // 29 / 1}, BAD_ARGUMENT),
        ("seed_centers map_fit", {"n_rows": 0, "rows": None}, BAD_VALUE),
        ("seed_centers map_fit", {"weights": np.zeros(40)}, BAD_VALUE),
        ("seed_centers kmeans_fit fuzzy_fit map_fit", {"weights": np.full(40, 1e-60)}, BAD_VALUE),
        ("seed_centers kmeans_fit fuzzy_fit map_fit", {"rows": np.eye(40, 3) / 1e120}, BAD_VALUE),
        ("seed_centers kmeans_fit fuzzy_fit map_fit", {"rows": np.zeros((40, 3))}, OK),
    ],
)
def test_what_a_rule_cannot_train_on(names, changes, status, rng):
    given = Arguments(rng.random((40, 3)))
    given.update(changes)
    with given.opened():
        assert {given.status(name) for name in names.split()} == {status}


def test_sums_that_would_throw_a_center_out_of_range_are_refused(dtype, rng):
    with Arguments(rng.random((40, 3), dtype)).opened() as given:
        given.run("kmeans_sums")
        given["sums"][0] = 1e300
        before = given.arrays()
        assert given.status("kmeans_move") == BAD_VALUE
        given.assert_as(before)


def test_a_handle_of_another_kind_or_width_is_refused(rng):
    X, n_sums = rng.random((40, 3)), np.zeros(1, np.intp)
    with (
        Arguments(X).opened("prepare") as prepared,
        Arguments(X).opened() as batch,
        Arguments(X.astype(np.float32)).opened() as narrow,
    ):
        for name in set(ON_BATCHES) - {"open_batch"}:
            for other in prepared, narrow:
                assert batch.status(name, handle=other["handle"]) == BAD_ARGUMENT
        assert batch.status("search_prepared") == BAD_ARGUMENT
        assert function("count_sums")(prepared["handle"], n_sums.ctypes.data) == BAD_ARGUMENT
        assert function("count_sums")(batch["handle"], None) == BAD_ARGUMENT


def test_too_many_units_for_the_memory(rng):
    given = Arguments(rng.random((40, 1)))
    assert given.status("open_batch", n_units=2**58) == code("no_memory")
