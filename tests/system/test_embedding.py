"""The C functions give the Python classes' results, and refuse what they cannot use."""

import platform
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from c_calls import LAYOUTS, ON_BATCHES, PARAMETERS, Arguments, code, function, spoiled
from helpers import assert_close, blobs, output_of
from numpy.testing import assert_array_equal

import instar
from instar import cython_api as api
from instar._base.runtime import core, use_target


@pytest.mark.parametrize("metric", core.METRICS)
@pytest.mark.parametrize("usual_n_rows", [1, 1000])
def test_search(metric, usual_n_rows, dtype, target, rng):
    X = blobs(rng, 600, 24, dtype=dtype)[0]
    X[-1] = 0
    given = Arguments(X, 300, metric=code(metric), usual_n_rows=usual_n_rows)
    winners, distances = instar.nearest(X, given["centers"], metric)
    given.run("search")
    assert_array_equal(given["winners"], winners)
    assert_array_equal(given["distances"], distances)

    given.run("prepare")
    handle, given["centers"][:] = int(given["handle"][0]), np.nan  # the handle has its own copy
    use_target("generic")  # and its own kernels
    three = {"winners": np.empty((600, 3), np.intp), "distances": np.empty((600, 3))}
    given.run("search_prepared", handle=handle, n_nearest=3, **three)
    assert_array_equal(three["winners"][:, 0], winners)
    assert (np.diff(three["distances"]) >= 0).all()

    def winner_of(row):
        alone = Arguments(row[None], 1, distances=None)
        alone.run("search_prepared", handle=handle)
        return alone["winners"][0]

    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(winner_of, X[-30:])), winners[-30:])
    assert function("discard")(handle) == api.INSTAR_OK


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_search_at_strides(layout, metric, dtype, rng):
    X = LAYOUTS[layout](blobs(rng, 3000, 40, dtype=dtype)[0])
    given = Arguments(X, 50, metric=code(metric), usual_n_rows=3000)
    given.run("prepare")
    handle = int(given["handle"][0])
    given.run("search_strided", handle=handle)
    function("discard")(handle)
    winners, distances = instar.nearest(X.copy(), given["centers"], metric)
    assert_array_equal(given["winners"], winners)
    assert_array_equal(given["distances"], distances)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_batch_steps_add_up_to_k_means(metric, dtype, rng):
    X, weights = blobs(rng, dtype=dtype)[0], rng.integers(0, 3, 300).astype(float)
    X[-1], weights[:12] = 0, 1
    given = Arguments(X, metric=code(metric))
    for half in (slice(150), slice(150, None)):
        given.run("batch_step", rows=X[half], n_rows=150, weights=weights[half])
    means = given["sums"] / given["totals"][:, None]
    if metric == "cosine":
        means /= np.linalg.norm(means, axis=1, keepdims=True)
    model = instar.KMeans(12, init=X[:12], max_iter=1, metric=metric)
    assert_close(means, model.fit(X, sample_weight=weights).cluster_centers_, dtype)
    assert given["totals"].sum() == weights[: -1 if metric == "cosine" else None].sum()


@pytest.mark.parametrize("neighborhood", core.NEIGHBORHOODS)
@pytest.mark.parametrize(
    ("shape", "lattice", "wrap", "metric"),
    [
        ((12,), "rect", (True,), "manhattan"),
        ((4, 3), "hex", (True, False), "euclidean"),
        ((3, 4), "hex", (False, True), "cosine"),
        ((2, 2, 3), "rect", (False, False, True), "euclidean"),
    ],
)
def test_som_steps(shape, lattice, wrap, metric, neighborhood, dtype, rng):
    X, weights = blobs(rng, dtype=dtype)[0], rng.integers(0, 3, 300).astype(float)
    X[-1], order = 0, rng.permutation(300).astype(np.intp)
    som = instar.SOM(
        shape, lattice=lattice, wrap=wrap, metric=metric, neighborhood=neighborhood, init=X[:12],
        sigma=1.5, learning_rate=0.25,
    ).partial_fit(X[order], sample_weight=weights[order])  # fmt: skip
    centers = instar.SOM.from_centers(X[:12], shape=12, metric=metric).cluster_centers_
    centers = centers.astype(np.float64)
    Arguments(X, centers=centers, weights=weights, order=order).run(
        "som_steps", shape=np.array(shape, np.intp), n_axes=len(shape), lattice=code(lattice),
        wraps=sum(flag << axis for axis, flag in enumerate(wrap)), metric=code(metric),
        neighborhood=code(neighborhood),
    )  # fmt: skip
    assert_array_equal(centers.astype(dtype), som.cluster_centers_)


@pytest.mark.parametrize("balance", [None, *core.BALANCES])
@pytest.mark.parametrize("rate", [0.25, "1/n"])
def test_competitive_steps(balance, rate, dtype, rng):
    X = blobs(rng, dtype=dtype)[0]
    layer = instar.CompetitiveLearning(12, init=X[:12], balance=balance, learning_rate=rate)
    given = Arguments(X, centers=X[:12].astype(np.float64), balance=code(balance or "unbalanced"))
    given.run("competitive_steps", rates=None if rate == "1/n" else given["rates"])
    assert_array_equal(given["centers"].astype(dtype), layer.partial_fit(X).cluster_centers_)
    assert_array_equal(given["wins"], layer.win_counts_)


@pytest.mark.parametrize(
    ("geometry", "model", "settings"),
    [
        ("art1", instar.ART1(0.6, binarize=0.5), {"choice": 1, "threshold": 0.5}),
        ("art2a", instar.ART2A(0.9, threshold=0.1), {"learning_rate": 0.1, "threshold": 0.1}),
        ("fuzzy_art", instar.FuzzyART(0.6, bounds=(0, 1)), {}),
    ],
)
def test_art(geometry, model, settings, dtype, rng):
    X = rng.random((200, 9), dtype)
    X[[5, 150]] = 0
    model.set_params(n_epochs=1).fit(X)
    given = Arguments(X, geometry=code(geometry), vigilance=model.vigilance, **settings)
    labels = given["labels"]
    # A network that runs out of room goes on from the first row without a label.
    assert given.status("art_learn", capacity=7) == api.INSTAR_FULL
    done = int(np.argmax(labels < 0))
    given.run("art_learn", rows=X[done:], n_rows=200 - done, labels=labels[done:])
    assert_array_equal(labels, model.labels_)
    assert given["n_categories"] == model.n_categories_
    assert_array_equal(given.predict(), model.predict(X))
    assert_array_equal(1 - given["choices"], model.novelty_score(X))


def test_artmap_with_a_limit(dtype, rng):
    X, y = rng.random((200, 4), dtype), rng.integers(0, 3, 200).astype(np.intp)
    with pytest.warns(UserWarning, match="max_categories"):
        model = instar.FuzzyARTMAP(0.9, bounds=(0, 1), max_categories=40).partial_fit(X, y)
    given = Arguments(X, row_classes=y, classes=np.zeros(200, np.intp), choices=None)
    given.run("art_learn", max_categories=40)
    assert_array_equal(given["prototypes"][: given["n_categories"][0]], model.boxes_)
    assert_array_equal(given["classes"][given.predict()], model.predict(X))


def test_a_feature_without_a_scale_must_be_constant(dtype, rng):
    X = rng.random((100, 2), dtype)
    given = Arguments(X, scales=np.array([1, 0], dtype))
    assert given.status("art_learn") == api.INSTAR_BAD_VALUE
    X[:, 1] = 3
    given.run("art_learn")
    assert given.status("art_learn", rows=X + 1) == api.INSTAR_BAD_VALUE


BAD_ARGUMENTS = {
    **{key: [0, -1, 2**62] for key in ("n_rows", "n_features", "n_units", "usual_n_rows")},
    **{key: [-1, 5] for key in ("metric", "lattice", "neighborhood", "balance", "geometry")},
    **{key: [-1, 2, np.nan] for key in ("vigilance", "learning_rate")},
    **{key: [None] for key in ("rows", "centers", "winners", "handle", "sums", "totals")},
    **{key: [None] for key in ("sigmas", "wins", "scales", "prototypes", "labels")},
    "n_threads": [0], "n_nearest": [0, 13], "n_steps": [0, 41], "n_axes": [0, 4], "wraps": [-1, 4],
    "shape": [None, spoiled(0), spoiled(2**62)], "choice": [-1, np.inf], "capacity": [0, -1],
    "row_stride": [2**62, -(2**63)], "feature_stride": [2**62],
    "max_categories": [-1], "row_classes": [np.zeros(40, np.intp)],
    "m": [1, np.inf, np.nan], "memberships": [None],
}  # fmt: skip
BAD_VALUES = {
    **{key: [spoiled(np.nan), spoiled(-np.inf)] for key in ("rows", "centers", "prototypes")},
    **{key: [spoiled(np.nan), spoiled(-1)] for key in ("weights", "sigmas", "wins", "scales")},
    "rates": [spoiled(np.nan), spoiled(1.5)],
    "order": [lambda _: np.full(40, 40, np.intp), lambda _: np.full(40, -1, np.intp)],
}


@pytest.mark.parametrize("name", [name for name in PARAMETERS if name not in ON_BATCHES])
def test_bad_input_is_refused_and_nothing_is_written(name, dtype, rng):
    given = Arguments(rng.random((40, 3), dtype), weights=np.ones(40))
    given["n_categories"][0] = 40
    if name.endswith("_steps"):
        given["centers"] = given["centers"].astype(np.float64)
    elif name == "art_predict":
        given.update(n_categories=40, blank=-1)
    elif name.startswith("search_"):
        given.run("prepare")
        given["handle"] = int(given["handle"][0])
    before = given.arrays()
    for status, faults in (api.INSTAR_BAD_ARGUMENT, BAD_ARGUMENTS), (code("bad_value"), BAD_VALUES):
        for key in faults.keys() & PARAMETERS[name]:
            for fault in faults[key]:
                value = fault(given[key]) if callable(fault) else fault
                assert given.status(name, **{key: value}) == status, (key, value)
    given.assert_as(before)
    given.run(name, vigilance=0)
    discarded = given["handle"] if name.startswith("search_") else int(given["handle"][0])
    function("discard")(discarded)


def test_arguments_that_do_not_go_together(rng):
    given, y = Arguments(rng.random((40, 3))), np.zeros(40, np.intp)
    for name, changes in [
        ("search", {"n_nearest": 2, "distances": None}),
        ("som_steps", {"lattice": api.INSTAR_HEX, "n_axes": 1}),
        ("som_steps", {"lattice": api.INSTAR_HEX, "wraps": 1, "shape": np.array([3, 4], np.intp)}),
        ("competitive_steps", {"balance": api.INSTAR_RIVAL, "metric": api.INSTAR_DOT}),
        ("competitive_steps", {"balance": api.INSTAR_CONSCIENCE, "shares": None}),
        ("art_learn", {"geometry": api.INSTAR_ART1, "row_classes": y, "classes": y}),
        ("art_learn", {"geometry": api.INSTAR_ART1, "blank": y}),
        ("art_learn", {"geometry": api.INSTAR_ART1, "choice": 0}),
        ("art_predict", {"n_categories": 0, "blank": -1}),
    ]:
        assert given.status(name, **changes) == api.INSTAR_BAD_ARGUMENT, changes
    for name, changes in [
        ("search", {"rows": given["rows"] * 1e101}),
        ("som_steps", {"metric": api.INSTAR_COSINE}),  # the centers are not at unit length
        ("art_learn", {"row_classes": y - 1, "classes": y}),
    ]:
        assert given.status(name, **changes) == api.INSTAR_BAD_VALUE, changes
    given.run("prepare")
    handle, narrow = int(given["handle"][0]), Arguments(np.ones((40, 3), np.float32))
    assert narrow.status("search_prepared", handle=handle) == api.INSTAR_BAD_ARGUMENT
    function("discard")(handle)
    with pytest.raises(ValueError, match="name must be one of"):
        api.ctypes_function("search")


@pytest.mark.skipif(
    (platform.libc_ver()[0], platform.machine()) != ("glibc", "x86_64"), reason="its constants"
)
def test_the_callers_floating_point_mode_neither_counts_nor_changes():
    """Simulations often trap on overflow and NaN, which the kernels make and handle."""
    script = f"""
        import ctypes, sys
        sys.path.insert(0, {str(Path(__file__).parents[1])!r})
        import numpy as np
        from c_calls import Arguments

        libm = ctypes.CDLL("libm.so.6")
        traps, upward, all_flags = 0x0D, 0x800, 0x3D
        X, results = 1e30 * np.random.default_rng(0).random((3000, 9), np.float32), []
        for is_odd in True, False:
            given, mode = Arguments(X, max_iter=3), ctypes.create_string_buffer(32)
            libm.fegetenv(mode)
            libm.feclearexcept(all_flags)
            libm.feenableexcept(traps * is_odd)
            libm.fesetround(upward * is_odd)
            with given.opened():
                for name in "search", "seed_centers", "kmeans_fit", "fuzzy_fit", "map_fit":
                    given.run(name)
                assert given.status("kmeans_fit", tol=np.nan)
            assert given.status("prepare", handle=None)
            # The rounding of a sum shows the mode of the vector unit, which fegetround does not.
            print(libm.fetestexcept(traps), 1 + float(len(X)) ** -9 > 1)
            libm.fesetenv(mode)
            results.append(given["centers"].tobytes())
        print(results[0] == results[1])
    """
    assert output_of(script).split() == ["0", "True", "0", "False", "True"]


def test_the_version_and_the_texts_of_statuses():
    assert function("version")().decode() == instar.__version__
    text_of = function("status_text")
    assert text_of(api.INSTAR_OK) == b"done"
    assert len({text_of(status) for status in range(-1, api.INSTAR_NO_TARGET + 1)}) == 7
    assert text_of(99) == text_of(-1)


def test_the_module_loads_on_first_use():
    assert output_of("import sys, instar; print('instar.cython_api' in sys.modules)") == "False"


@pytest.mark.parametrize("modules", ["instar, threadpoolctl", "threadpoolctl, instar"])
def test_threadpoolctl(modules):
    script = f"""
        import os, {modules}
        count = lambda: instar.runtime_info()["n_threads"]
        found = threadpoolctl.threadpool_info()
        print([pool["num_threads"] for pool in found if pool["user_api"] == "instar"])
        with threadpoolctl.threadpool_limits(1):
            print(count())
        with threadpoolctl.threadpool_limits(1, user_api="blas"):
            print(count())
        os.environ["INSTAR_NUM_THREADS"] = "4"
        print(count())
    """
    assert output_of(script, INSTAR_NUM_THREADS="3").split() == ["[3]", "1", "3", "4"]
