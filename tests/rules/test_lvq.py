import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, blobs
from hypothesis import given
from hypothesis import strategies as st
from models import learned
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

import instar
from instar import LVQ, reference

VARIANTS = {"glvq": {}, "lvq1": {"rule": "lvq1"}, "relevance": {"relevance": True}}
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS.keys())


def with_gaps(X, rng):
    """The first row and the first column have none."""
    X = X.copy()
    X[1:, 1:][rng.random(X[1:, 1:].shape) < 0.2] = np.nan
    return X


@every_variant
@pytest.mark.parametrize(("count", "n_features"), [(1, 1), (3, 5), (13, 19), (2, 131)])
@pytest.mark.parametrize("is_dirty", [False, True])
def test_the_rule_equals_its_twin(variant, count, n_features, is_dirty, dtype, target, rng):
    X, y = blobs(rng, 150, n_features, 3, spread=0.5, dtype=dtype)
    X, weights = (with_gaps(X, rng), rng.uniform(1, 5, 150)) if is_dirty else (X, None)
    model = LVQ(count, learning_rate=0.1, **variant).partial_fit(X, y, sample_weight=weights)
    units, classes, relevances = reference.lvq(
        X, y, count, np.full(150, 0.1), weights=weights, **variant
    )
    assert_close(model.cluster_centers_, units, dtype)
    assert model.center_classes_.tolist() == classes
    roots = np.sqrt(relevances)
    winners = reference.nearest(X * roots, units * roots)[0][:, 0]
    assert_array_equal(model.predict(X), model.center_classes_[winners])
    if model.relevance:
        assert_close(model.feature_importances_, relevances / n_features, dtype)


@every_variant
@given(cuts=st.sets(st.integers(1, 119), max_size=6), is_single=st.booleans())
def test_any_cutting_gives_the_same_bits_though_classes_come_late(variant, cuts, is_single):
    rng = np.random.default_rng(0)
    X = with_gaps(rng.normal(size=(120, 3)), rng).astype("f" if is_single else "d")
    y = np.array(list("dcba"))[rng.integers(0, 1 + np.arange(120) // 30)]
    weights = np.append(1, rng.integers(0, 3, 119) / 3)
    whole, parts = LVQ(4, **variant).partial_fit(X, y, sample_weight=weights), LVQ(4, **variant)
    for rows in np.split(np.arange(120), sorted(cuts)):
        parts.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    assert learned(parts) == learned(whole)
    assert_array_equal(parts.predict_proba(X), whole.predict_proba(X))


@every_variant
@pytest.mark.parametrize(("dtype", "power"), [("f", 83), ("f", -83), ("d", 300), ("d", -300)])
def test_the_scale_of_the_data_changes_nothing(variant, dtype, power, rng):
    X, y = blobs(rng, 120, spread=1, dtype=dtype)
    plain = LVQ(3, random_state=0, n_epochs=2, **variant).fit(X, y)
    scaled = LVQ(3, random_state=0, n_epochs=2, **variant).fit(X * 2.0**power, y)
    assert_allclose(scaled.cluster_centers_ / 2.0**power, plain.cluster_centers_, atol=1e-4)
    assert_allclose(scaled.predict_proba(X * 2.0**power), plain.predict_proba(X), atol=1e-3)


def test_only_the_ratios_of_weights_matter(rng):
    X, y = blobs(rng, spread=1)
    weights = rng.integers(0, 2, len(X))
    model = LVQ(random_state=0).fit(X, y, 4096 * weights)
    expected = LVQ(random_state=0).fit(X[weights > 0], y[weights > 0])
    assert_close(model.cluster_centers_, expected.cluster_centers_)


def test_digits_are_classed_well_with_honest_probabilities():
    X, y = load_digits(return_X_y=True)
    model = LVQ(random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.97
    probabilities = model.predict_proba(X[1::2])
    assert_array_equal(probabilities.argmax(axis=1), model.predict(X[1::2]))
    assert log_loss(y[1::2], probabilities) < 0.15
    assert model.history_[-1] < model.history_[0] < 0


def test_classes_that_come_one_after_another_are_all_kept():
    X, y = load_digits(return_X_y=True)
    model = LVQ()
    for digit in range(9, -1, -1):
        model.partial_fit(X[::2][y[::2] == digit], y[::2][y[::2] == digit])
    assert model.classes_.tolist() == list(range(10))
    assert model.score(X[1::2], y[1::2]) > 0.93


def test_a_fitted_model_takes_a_new_class_and_an_announced_one_has_no_chance(rng):
    X, y = blobs(rng)
    model = LVQ(random_state=0).fit(X[y > 1], y[y > 1])
    model.partial_fit(X[y == 1], y[y == 1], classes=[0, 1, 2, 3])
    assert model.score(X[y > 0], y[y > 0]) == 1
    assert_array_equal(model.predict_proba(X)[:, 0], 0)
    assert model.partial_fit(X[y == 0], y[y == 0]).score(X, y) == 1


def test_relevances_find_the_features_that_matter(rng):
    X = rng.normal(size=(1200, 12))
    y = (X[:, 3] > 0) ^ (X[:, 7] > 0)
    plain, model = (LVQ(relevance=on, random_state=0).fit(X[:600], y[:600]) for on in (False, True))
    assert model.feature_importances_[[3, 7]].sum() > 0.8
    assert model.score(X[600:], y[600:]) > max(0.9, plain.score(X[600:], y[600:]))
    assert not hasattr(plain, "feature_importances_")


@pytest.mark.parametrize(
    ("hide", "unlabeled"),
    [
        (lambda y, shown: np.where(shown, y, -1), -1),
        (lambda y, shown: np.where(shown, y, np.nan), None),
        (lambda y, shown: np.where(shown, y, None).tolist(), None),
        (lambda y, shown: np.where(shown, y.astype(str), "?"), "?"),
        (lambda y, shown: pd.Series(y).astype(str).where(shown).tolist(), None),
        (lambda y, shown: pd.Series(y).astype("string").where(shown), None),
        (lambda y, shown: pd.Series(y, dtype="Int64").where(shown), -1),
    ],
)
def test_rows_without_a_label_teach_nothing(hide, unlabeled, rng):
    X, y = blobs(rng)
    shown = rng.random(len(X)) < 0.3
    model = LVQ(unlabeled=unlabeled, random_state=0).fit(X, hide(y, shown))
    assert model.classes_.astype(int).tolist() == [0, 1, 2, 3]
    assert learned(model) == learned(LVQ(random_state=0).fit(X[shown], y[shown]))
    assert model.score(X, hide(y, shown)) == 1
    before, none = pickle.dumps(model), hide(y, np.zeros(len(X), bool))
    assert pickle.dumps(model.partial_fit(X, none)) == before
    for call in (model.fit, model.score):
        with pytest.raises(ValueError, match="No row has a label"):
            call(X, none)


@every_variant
def test_gaps_are_learned_from_and_a_blank_row_gets_the_priors(variant, rng):
    X, y = blobs(rng)
    y, X = np.minimum(y, 2), with_gaps(X, rng)
    X[y == 0, 4] = np.nan
    model = LVQ(random_state=0, **variant).fit(X, y)
    assert model.score(X, y) > 0.95
    blank = np.full((1, 5), np.nan)
    assert model.predict(blank) == 2
    assert_allclose(model.predict_proba(blank), [[0.25, 0.25, 0.5]])


def test_equal_rows_make_one_prototype_for_each_class():
    X, y = np.ones((20, 2)), np.arange(20) % 2
    for model in (LVQ(5).fit(X, y), LVQ(5).partial_fit(X, y)):
        assert_array_equal(model.cluster_centers_, np.ones((2, 2)))
        assert_array_equal(model.predict_proba(X), 0.5)


def test_labels_follow_their_rows_when_chunks_are_mixed(rng, monkeypatch):
    X, y = blobs(rng, 2000)
    monkeypatch.setattr(instar._data.data, "memory_limit", lambda: 400_000)
    model = LVQ(n_epochs=2, random_state=0).fit(da.from_array(X, (700, 5)), y)
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prototypes_per_class": 0}, "prototypes_per_class must be"),
        ({"rule": "lvq3"}, "rule must be one of"),
        ({"rule": "lvq1", "relevance": True}, "needs rule='glvq'"),
        ({"learning_rate": 2}, "learning_rate must be"),
        ({"unlabeled": [1]}, "unlabeled must be one label"),
    ],
)
def test_bad_settings(settings, message, rng):
    for call in (LVQ(**settings).fit, LVQ(**settings).partial_fit):
        with pytest.raises(ValueError, match=message):
            call(*blobs(rng))


def test_a_bad_label_is_named_by_its_own_row():
    with pytest.raises(ValueError, match=r"y has 0\.5 at row 2"):
        LVQ().fit([[0], [1], [2]], [None, 1, 0.5])


@pytest.mark.parametrize("scale", ["auto", "standard"])
def test_a_mixed_table_has_a_relevance_for_each_of_its_own_columns(scale, rng, tmp_path):
    colors = rng.choice(["red", "green", "blue"], 300)
    frame = pd.DataFrame({"noise": rng.normal(size=300), "color": colors, "void": np.nan})
    model = LVQ(relevance=True, scale=scale, random_state=0).fit(frame, colors == "red")
    assert model.feature_importances_.argsort().tolist() == [2, 0, 1]
    model.save(tmp_path / "lvq.npz")
    assert instar.load(tmp_path / "lvq.npz").score(frame, colors == "red") == 1


def test_a_column_that_no_labelled_row_has_is_left_out(rng):
    X, y = blobs(rng)
    X[:100, 1], y[100:] = np.nan, -1
    for scale in (None, "standard"):
        model = LVQ(unlabeled=-1, scale=scale, random_state=0).fit(X, y)
        assert np.isnan(model.cluster_centers_[:, 1]).all()
        assert model.score(X, y) == 1


def test_a_stream_takes_no_scale_from_one_row():
    assert LVQ().partial_fit([[1, 2]], ["a"]).predict([[0, 0]]) == "a"
    with pytest.raises(ValueError, match="needs 3 rows at least"):
        LVQ(scale="standard").partial_fit([[1, 2]], ["a"])
