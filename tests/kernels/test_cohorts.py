"""What a batch handle keeps between its steps changes no winner."""

import signal

import numpy as np
import pytest
from helpers import assert_close, take_single_rounds
from hypothesis import given, settings
from hypothesis import strategies as st
from models import learned
from numpy.testing import assert_array_equal

from instar import SOM, KMeans, reference
from instar._base.runtime import core
from instar._data.intake import Intake
from instar._data.sources import open_source
from instar._ops.batch import Batch
from instar._ops.search import find_n_nearest, find_winners
from instar._ops.sums import SummaryArrays, tally_once

HAZARDS = [
    "near ties",
    "twins",
    "copies",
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
    axes = np.zeros((7, n_features))
    axes[:n_features] = np.linalg.qr(rng.normal(size=(n_features, 7)))[0].T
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
    if "copies" in hazards:
        X[::2], centers[1::3] = centers[rng.integers(n_units, size=len(X[::2]))], centers[0]
    if "far row" in hazards:
        X[::50] *= 10.0 ** rng.integers(2, 9)
    if "far unit" in hazards:
        centers[-1] *= 10.0 ** rng.integers(2, 9)
    scale = 10.0 ** rng.uniform(-2, 2, n_features) if "uneven" in hazards else 1
    scale *= 1e19 if "huge" in hazards else 1e-22 if "tiny" in hazards else 1
    offset = 10.0 ** rng.integers(1, 6) * ("offset" in hazards)
    return (X + offset) * scale, (centers + offset) * scale, axes


def sorting_handle(X, n_units, metric="euclidean", axes=None):
    """The rows, and a handle that sorts them into cohorts however few they are."""
    rows = Intake(X.dtype, metric, 2, accepts="gaps").admit(open_source(X, "X"))
    return rows, core.Batch(rows, n_units, np.empty(len(X), np.intp), "always", axes)


def assert_same_winners(handle, rows, centers):
    """Takes a step, and returns its summary."""
    centers, arrays = centers.astype(rows.dtype), SummaryArrays.empty(rows, len(centers))
    handle.step(centers, False, *arrays)
    # Every unit is measured directly when all of them are asked for.
    assert_array_equal(handle.labels, find_n_nearest(rows, centers, len(centers))[0][:, 0])
    return arrays.summary(rows, 0)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from(["euclidean", "euclidean", "cosine", "gaps"]),
    n_features=st.sampled_from([1, 2, 9, 33, 200]),
    n_units=st.sampled_from([2, 20, 130]),
    is_sketched=st.booleans(),
    hazards=st.sets(st.sampled_from(HAZARDS), max_size=3),
)
def test_cohorts_and_sketches_lose_no_winner(
    target, dtype, seed, kind, n_features, n_units, is_sketched, hazards
):
    rng = np.random.default_rng(seed)
    X, centers, axes = hazardous_points(rng, hazards, 300, n_units, n_features)
    X, spread = X.astype(dtype), np.median(np.abs(centers - np.median(centers, axis=0)), axis=0)
    if kind == "gaps":
        X[rng.random(X.shape) < 0.2] = np.nan
    is_sketched = is_sketched and n_features > 8 and kind != "gaps"
    metric = kind.replace("gaps", "euclidean")
    rows, handle = sorting_handle(X, n_units, metric, axes.astype(dtype) if is_sketched else None)
    routes = set()
    for step in [0, 0, 1e-7, 1e-4, 1e-3, 0.01, 0.01, 0.3, 1e-3, 3, 0.1]:
        moving = rng.random((n_units, 1)) < rng.choice([0.1, 1])
        centers = centers + step * moving * spread * rng.normal(size=centers.shape)
        assert_same_winners(handle, rows, centers)
        routes.add(handle.route)
    # Cohorts may give up where points crowd together, or lie far apart.
    if n_features > 2 and hazards <= {"uneven", "on axes", "huge", "tiny"}:
        assert routes == ({"sketched cohorts"} if is_sketched else {"sorted", "cohorts"})


@pytest.mark.parametrize("n_features", [1, 3, 40])
def test_a_unit_that_creeps_up_on_a_cohort_is_noticed_in_time(n_features, target, dtype, rng):
    """Straight moves use up a clearance as fast as its bound allows."""
    X = (0.01 * rng.normal(size=(200, n_features))).astype(dtype)
    X[100:, 0] += 5
    rows, handle = sorting_handle(X, 4)
    n_served = 0
    for along in np.linspace(0, 1, 300):
        places = np.array([-along, 2 - 2 * along, 5, 8.95 - 3.94 * along])
        assert_same_winners(handle, rows, np.outer(places, np.eye(n_features)[0]))
        n_served += handle.route == "cohorts"
    assert n_served > 290


@pytest.mark.parametrize("n_features", [24, 26, 29, 96])
def test_folded_codes_never_wrap(n_features, target, dtype, rng):
    """One cell of each row meets one of each unit, in sums from under the limit to over it."""
    third = (n_features + 1) // 6 * 2
    for share in np.linspace(0.4, 0.62, 12):

        def points(count, feature, share=share):
            cells = rng.normal(size=(count, n_features))
            cells[:, feature] = 0
            cells *= np.sqrt(1 - share**2) / np.linalg.norm(cells, axis=1, keepdims=True)
            cells[:, feature] = share
            return np.concatenate([cells, -cells])

        rows, handle = sorting_handle(points(30, 0).astype(dtype), 24)
        for _ in range(3):
            assert_same_winners(handle, rows, points(12, third))
        assert handle.route == "cohorts"


def test_units_that_only_rounding_tells_apart_rank_as_measured(target, rng):
    """Units at the origin have codes so fine that their scores outdo the direct measure."""
    X = rng.normal(1, 0.2, (192, 8))
    # The origin and the scale come from every fourth row.
    X[::4] = 1 + np.kron(rng.normal(0, 1e-9, (24, 8)), [[1], [-1]])
    for spread in np.geomspace(1e-16, 1e-13, 20):
        rows, handle = sorting_handle(X, 2, "cosine")
        for _ in range(2):
            assert_same_winners(handle, rows, rng.normal(1, spread, (2, 8)))


@pytest.mark.parametrize("n_rows", [2, 31, 32, 33, 65, 257])
def test_cohorts_of_every_awkward_size(n_rows, target, dtype, rng):
    for n_units in [*range(1, 19), 63, 64, 65, 66, 90]:
        X, centers = rng.normal(size=(n_rows, 7)).astype(dtype), rng.normal(size=(n_units, 7))
        rows, handle = sorting_handle(X, n_units)
        for _ in range(3):
            assert_same_winners(handle, rows, centers := rng.normal(centers, 0.05))
        assert handle.route == "cohorts"


def test_a_cohort_may_have_more_winners_than_incumbents(target, dtype, rng):
    X = rng.normal(size=(600, 2)).astype(dtype)
    rows, handle = sorting_handle(X, 600)
    for step in [0, 0.01, 1e-4, 0.01]:
        assert_same_winners(handle, rows, rng.normal(X, step))
    assert handle.route == "cohorts"


@pytest.mark.parametrize(("metric", "filler"), [("cosine", 0), ("euclidean", np.nan)])
def test_rows_that_tie_for_all_units_do_not_spoil_cohorts(metric, filler, target, dtype, rng):
    X, centers = rng.normal(size=(3000, 10)).astype(dtype), rng.normal(size=(100, 10))
    X[::5] = filler
    rows, handle = sorting_handle(X, 100, metric)
    for _ in range(4):
        assert_same_winners(handle, rows, centers := rng.normal(centers, 0.05))
        assert handle.route != "screens"


@pytest.mark.parametrize("fault", ["far unit", "far row", "unit of zeros", "too fine"])
def test_cohorts_give_up_where_rounding_cannot_serve(fault, target, dtype, rng):
    X = rng.normal(size=(3000, 5)).astype(dtype)
    if fault == "too fine":
        X[:, 0] += 1e6 * (X[:, 0] > 0)
    X[1] *= 1e20 if fault == "far row" else 1
    centers = X[2:202].copy()
    rows, handle = sorting_handle(X, 200, "cosine" if "zeros" in fault else "euclidean")
    assert_same_winners(handle, rows, centers)
    centers[3] *= {"far unit": 1e20, "unit of zeros": 0}.get(fault, 1)
    for _ in range(2):
        assert_same_winners(handle, rows, centers)
        assert handle.route == "screens"
    for _ in range(3):
        assert_same_winners(handle, rows, X[2:202])
    assert handle.route == ("cohorts" if "unit" in fault else "screens")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("n_rows", "n_features"), [(4200, 200), (70_000, 3)])
@pytest.mark.parametrize("model", [KMeans(50, max_iter=12), SOM((7, 7), n_epochs=5)], ids=repr)
def test_fits_that_take_the_shortcuts(model, n_rows, n_features, metric, target, rng, monkeypatch):
    X = hazardous_points(rng, (), n_rows, 1, n_features)[0].astype(np.float32)
    X[::500] = 0
    step, routes = Batch.step, set()

    def checked_step(batch, rows, centers, measures):
        labels, summary = step(batch, rows, centers, measures)
        assert_array_equal(labels, find_winners(rows, centers))
        routes.add(batch.handle.route)
        return labels, summary

    def fit(n_threads):
        return learned(model.set_params(metric=metric, random_state=0, n_threads=n_threads).fit(X))

    fits = {fit(1)}
    take_single_rounds(monkeypatch)  # or a kernel's loop would take the steps unchecked
    monkeypatch.setattr(Batch, "step", checked_step)
    fits.add(fit(3))
    assert len(fits) == 1
    assert routes == ({"sketched cohorts"} if n_features == 200 else {"sorted", "cohorts"})
    assert_array_equal(
        model.labels_[:200], reference.nearest(X[:200], model.cluster_centers_, metric)[0][:, 0]
    )


@pytest.mark.parametrize("is_sketched", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_few_centers_may_jump_far(metric, is_sketched, target, dtype, rng):
    X, _, axes = hazardous_points(rng, (), 1500, 1, 24)
    X[:500] += 30 * axes[0]
    X = X.astype(dtype)
    rows, handle = sorting_handle(X, 40, metric, axes.astype(dtype) if is_sketched else None)
    centers = X[rng.choice(len(X), 40, replace=False)]
    for _ in range(12):
        centers[rng.choice(40, 3)] = X[rng.choice(len(X), 3)] * [[1], [1], [50]]
        summary = assert_same_winners(handle, rows, centers)
        assert handle.route != "screens"
        afresh = tally_once(rows, centers, handle.labels)
        has_rows = afresh.weights > 0
        assert_array_equal(summary.weights, afresh.weights)
        assert_close(summary.means[has_rows], afresh.means[has_rows], np.float64)
        assert summary.error == pytest.approx(afresh.error, rel=1e-9)
        centers[has_rows] = summary.means[has_rows]


@pytest.mark.parametrize("table", ["noise", "constant", "of low rank"])
def test_a_sketch_is_fitted_only_where_it_holds_the_variance(table, dtype, rng):
    X = rng.normal(size=(4100, 190)) * (table != "constant")
    if table == "of low rank":
        X[:, 3:] = X[:, :1]
    rows, handle = sorting_handle(X.astype(dtype), 48)
    assert_same_winners(handle, rows, rng.normal(X[:48], 0.1))
    assert handle.route == ("sketched cohorts" if table == "of low rank" else "sorted")


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_a_handle_serves_again_after_an_interrupt(rng):
    X = rng.normal(size=(40_000, 64)).astype(np.float32)
    rows, handle = sorting_handle(X, 4000)
    arrays = SummaryArrays.empty(rows, 4000)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            while True:
                handle.step(X[rng.choice(len(X), 4000)], False, *arrays)
    finally:
        signal.signal(signal.SIGALRM, before)
    for _ in range(2):
        handle.step(X[:4000], False, *arrays)
    assert handle.route == "cohorts"
    assert_array_equal(handle.labels, find_winners(rows, X[:4000]))
    assert_array_equal(arrays.totals[0], np.bincount(handle.labels, minlength=4000))
