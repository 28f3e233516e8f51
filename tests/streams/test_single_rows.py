"""The short ways for small tables and single rows. A masked array always takes the long way."""

import copy
import linecache
import pickle
import sys
import warnings
from functools import partial

import numpy as np
import pytest
from helpers import METRICS, blobs
from models import MODELS, PROTOTYPE_MODELS, SUPERVISED_MAPS, for_each, learned
from numpy.testing import assert_array_equal

import instar
from instar import LVQ, SOM, FuzzyART, KMeans

QUESTIONS = ["predict", "predict_proba", "decision_function", "novelty_score", "outlier_score"]
QUESTIONS += ["transform", "winners", "project", "hits", "quantization_error"]
REPORTS = ["labels_", "refused_", "evicted_", "inertia_", "objective_"]
REPORTS += ["counts_", "n_categories_"]
SETTINGS = {
    "halflife": {"halflife": 10},
    "scaled": {"scale": "standard", "feature_weights": [1, 0, 2, 1, 1]},
    "cosine": {"metric": "cosine"},
    "evicting": {"max_categories": 4, "on_full": "evict", "vigilance": 0.9},
    "growing": {"max_units": 50},
    "balanced": {"balance": "conscience", "horizon": 40},
    "relevant": {"relevance": True, "prototypes_per_class": 9},
    "guided": {"supervision": 0.3},
}
STREAMS = MODELS | {
    f"{name}, {kind}": partial(make, **settings)
    for name, make in MODELS.items()
    for kind, settings in SETTINGS.items()
    if settings.keys() <= make().get_params().keys() and (name, kind) != ("fuzzy", "cosine")
}
STREAMS["many categories"] = partial(FuzzyART, 0.999, bounds=(-50, 50))


def stream(rng, n_rows, dtype=np.float64):
    return blobs(rng, n_rows, 5, dtype=dtype)[0], rng.integers(3, size=n_rows)


def fields(model, path):
    model.save(path / "model.npz")
    with np.load(path / "model.npz") as file:
        return {name: (file[name].shape, file[name].tobytes()) for name in file}


def assert_same_answers(quick, slow, X):
    for name in QUESTIONS:
        if hasattr(slow, name):
            expected = getattr(slow, name)(np.ma.array(X))
            assert_array_equal(getattr(quick, name)(X), expected, name, strict=True)


def is_fed(model):
    return "_feeding" in vars(model)


@for_each(STREAMS)
def test_single_rows_leave_the_model_as_the_long_way_does(make, dtype, rng, tmp_path):
    X, y = stream(rng, 60, dtype)
    quick, slow = (make().partial_fit(X[:9], y[:9]) for _ in range(2))
    n_fed = 0
    for at, (row, label) in enumerate(zip(X[:, None], y[:, None], strict=True)):
        slow.partial_fit(np.ma.array(row), label)
        quick.partial_fit(row, label)
        if at % 12 == 0:
            assert_same_answers(quick, slow, row + 1)
            for name in REPORTS:
                np.testing.assert_equal(getattr(quick, name, None), getattr(slow, name, None))
        n_fed += is_fed(quick)
        row[:] = label[:] = 0  # the model must not depend on the caller's arrays
    assert n_fed > 30 or getattr(quick, "supervision", 0)
    assert fields(quick, tmp_path) == fields(slow, tmp_path)


@pytest.mark.parametrize("name", ["online som", "classifier", "fuzzy art", "lvq"])
def test_a_long_stream_goes_from_feed_to_feed(name, rng, tmp_path):
    X, y = stream(rng, 1100)
    quick, slow = (MODELS[name]().partial_fit(X[:9], y[:9]) for _ in range(2))
    for row, label in zip(X[:, None], y[:, None], strict=True):
        quick.partial_fit(row, label)
        slow.partial_fit(np.ma.array(row), label)
    assert fields(quick, tmp_path) == fields(slow, tmp_path)


FORMS = {
    "list": np.ndarray.tolist,
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "integers": lambda X: X.astype(np.int16),
    "swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "swapped float32": lambda X: X.astype(np.dtype(np.float32).newbyteorder()),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("n_rows", [1, 7])
@pytest.mark.parametrize(
    "settings", [{}, SETTINGS["scaled"], *({"metric": m} for m in METRICS[1:])]
)
def test_small_tables_of_any_form(settings, n_rows, form, dtype, rng):
    X = stream(rng, 30)[0]
    quick, slow = (SOM((2, 3), **settings).partial_fit(X.astype(dtype)) for _ in range(2))
    for rows in (form(X[:n_rows]), form(0 * X[:n_rows]), form(X[-n_rows:])):
        assert learned(quick.partial_fit(rows)) == learned(slow.partial_fit(np.ma.array(rows)))
        assert_same_answers(quick, slow, rows)


def fed(make, X, y):
    model = make().partial_fit(X, y)
    for at in range(5):
        model.partial_fit(X[at : at + 1], y[at : at + 1])
    assert is_fed(model)
    return model


@for_each(MODELS)
def test_a_refused_row_changes_nothing(make, rng, tmp_path):
    X, y = stream(rng, 30)
    model, expected = fed(make, X, y), fed(make, X, y)
    for bad, message in [(X[:1] + np.inf, "at row 0, column 0"), (X[:1, :4], "X has 4 features")]:
        for call in (model.predict, lambda row: model.partial_fit(row, y[:1])):
            with pytest.raises(ValueError, match=message):
                call(bad)
    if model.__sklearn_tags__().target_tags.required:
        for bad in ([np.inf], y[:2], None, ["text"]):
            with pytest.raises((TypeError, ValueError), match="y"):
                model.partial_fit(X[:1], bad)
    assert fields(model, tmp_path) == fields(expected, tmp_path)


@for_each(MODELS)
def test_an_interrupt_finds_a_row_learned_or_not(make, rng):
    """At each line in turn, of calls that use a feed, close it, and open the next."""
    X, y = stream(rng, 30)
    model = fed(make, X, y)
    expected = fed(make, X, y)
    n_lines_left = 0

    def trace(frame, event, argument):
        nonlocal n_lines_left
        n_lines_left -= 1
        if n_lines_left == 0 and event == "line" and "with " not in source_line(frame):
            raise KeyboardInterrupt
        return trace

    for n_lines in range(1, 400, 3):
        n_lines_left, tracer = n_lines, sys.gettrace()
        sys.settrace(trace)
        try:
            for at in range(3):
                model.partial_fit(X[:1], y[:1])
                if at == 1:
                    copy.copy(model)
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(tracer)
    for _ in range(model.n_iter_ - expected.n_iter_):
        expected.partial_fit(X[:1], y[:1])
    assert learned(model) == learned(expected)


def source_line(frame):
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno)


def assign(model, **settings):
    for name, value in settings.items():
        setattr(model, name, value)


@pytest.mark.parametrize("change", [assign, instar.SOM.set_params])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("kmeans", {"halflife": 3}),
        ("fuzzy", {"halflife": 3}),
        ("online som", {"sigma": 2}),
        ("growing gas", {"learning_rate": 0.7}),
        ("fuzzy art", {"bounds": (-99, 99), "vigilance": 0.99}),
        ("spheres", {"data_radius": 99, "vigilance": 0.99}),
        ("lvq", {"rule": "lvq1"}),
        ("instar", {"weights_": np.ones(5), "threshold": -9}),
    ],
)
def test_changes_between_rows_are_followed(name, settings, change, rng):
    X, y = stream(rng, 30)
    model, expected, unchanged = (fed(MODELS[name], X, y) for _ in range(3))
    expected = copy.copy(expected)
    assign(expected, **settings)
    (assign if name == "instar" else change)(model, **settings)
    for at in range(9):
        for each in (model, unchanged):
            each.partial_fit(X[at : at + 1], y[at : at + 1])
        expected.partial_fit(np.ma.array(X[at : at + 1]), y[at : at + 1])
    assert learned(model) == learned(expected) != learned(unchanged)


def test_edits_in_place_between_rows_are_followed(rng):
    X, y = stream(rng, 30)
    rate, low = [0.5, 0.5], np.full(5, -50.0)
    som = fed(partial(SOM, (2, 3), learning_rate=rate), X, y)
    art = fed(partial(FuzzyART, bounds=(low, 50)), X, y)
    rate[:], low[0] = [0, 0], -70
    before = learned(fed(partial(SOM, (2, 3), learning_rate=0.5), X, y))
    assert learned(som.partial_fit(X[:1])) == before
    assert art.partial_fit(X[:1]).bounds_[0, 0] == -70

    model = fed(partial(KMeans, 3), X, y)
    model.cluster_centers_[2] = 1000
    assert model.partial_fit(X[:1]).predict([[999] * 5]) == 2


@for_each(PROTOTYPE_MODELS)
def test_new_centers_leave_the_reports_on_the_last_row_alone(make, rng, tmp_path):
    X, y = stream(rng, 30)
    model, expected = fed(make, X, y), fed(make, X, y)
    model.partial_fit(X[:1])
    expected.partial_fit(np.ma.array(X[:1]))
    for each in (model, expected):
        each.cluster_centers_ = each.cluster_centers_[::-1] + 1
    assert fields(model, tmp_path) == fields(expected, tmp_path)


@for_each(SUPERVISED_MAPS)
def test_a_map_that_was_read_between_rows_goes_its_own_way(make, rng, tmp_path):
    X, y = stream(rng, 30)
    model, expected = fed(make, X, y), fed(make, X, y)
    earlier = model.som_
    model.partial_fit(X[:1], y[:1])
    earlier.fit(X[:, :2])
    assert fields(model, tmp_path) == fields(expected.partial_fit(X[:1], y[:1]), tmp_path)


@for_each(MODELS)
def test_copies_of_a_fed_model_go_their_own_ways(make, rng):
    X, y = stream(rng, 30)
    for make_copy in (copy.copy, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))):
        model = fed(make, X, y)
        twin = make_copy(model)
        model.partial_fit(X[9:10], y[9:10])
        assert learned(twin) == learned(fed(make, X, y))
        assert learned(twin.partial_fit(X[9:10], y[9:10])) == learned(model)


def test_the_first_refusal_of_a_single_row_warns():
    art = FuzzyART(0.9, bounds=(0, 9), max_categories=2)
    art.partial_fit([[0]]).partial_fit([[4]]).partial_fit([[4]])
    with pytest.raises(UserWarning, match="max_categories=2"):
        art.partial_fit([[9]])
    assert (art.n_iter_, art.labels_[0], art.refused_[0]) == (3, 1, False)
    with warnings.catch_warnings(record=True, action="always") as caught:
        art.partial_fit([[9]]).partial_fit([[9]])
    assert len(caught) == 1
    assert art.refused_[0]


@pytest.mark.parametrize("kind", [LVQ, instar.FuzzyARTMAP, partial(instar.SOMClassifier, 3)])
def test_single_rows_may_bring_and_announce_classes(kind):
    model = kind().partial_fit([[0], [1], [2]], ["b"] * 3)
    model.partial_fit([[0]], ["b"], ["b"]).partial_fit([[1]], np.array(["b"], object))
    assert is_fed(model)
    model.partial_fit([[1]], ["b"], ["b", "c"]).partial_fit([[1]], ["b"]).partial_fit([[9]], ["aa"])
    assert model.classes_.tolist() == ["aa", "b", "c"]
