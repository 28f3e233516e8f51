"""First chunks that are too small to start from."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from models import PROTOTYPE_MODELS, SUPERVISED_MAPS, for_each, learned
from numpy.testing import assert_array_equal

import instar
from instar import SOM, KMeans, SOMClassifier, SOMRegressor


@pytest.mark.parametrize("cuts", [range(1, 40), [2, 4, 5, 30], [1]])
@pytest.mark.parametrize("scale", [None, "standard"])
@for_each(PROTOTYPE_MODELS)
def test_a_stream_starts_from_one_row_a_unit(make, scale, cuts, dtype, rng, tmp_path):
    X = blobs(rng, 40, dtype=dtype)[0]
    model = make(scale=scale)
    for chunk in np.split(X, cuts):
        model = pickle.loads(pickle.dumps(model.partial_fit(chunk)))
        if not hasattr(model, "labels_"):
            model.save(tmp_path / "model.npz")
            model = instar.load(tmp_path / "model.npz")
    expected = make(scale=scale).partial_fit(X[:6]).partial_fit(X[6:])
    assert learned(model) == learned(expected)
    assert_array_equal(model.counts_, expected.counts_)
    assert_array_equal(model.labels_, model.predict(chunk))


@pytest.mark.parametrize("cuts", [range(1, 40), [1, 4, 5, 30], [1]])
@for_each(SUPERVISED_MAPS)
def test_a_supervised_map_holds_the_targets_too(make, cuts, dtype, rng, tmp_path):
    X, y = blobs(rng, 40, dtype=dtype)[0], np.r_[5, 3, 9, 3, 1, rng.integers(9, size=35)]
    X[2] = np.nan
    model = make()
    for rows, targets in zip(np.split(X, cuts), np.split(y, cuts), strict=True):
        model.partial_fit(rows, targets).save(tmp_path / "model.npz")
        model = pickle.loads(pickle.dumps(instar.load(tmp_path / "model.npz")))
    present = np.r_[0, 1, 3:7]
    announced = [[9]] if hasattr(model, "classes_") else []
    expected = make().partial_fit(X[present], y[present], *announced).partial_fit(X[7:], y[7:])
    assert learned(model) == learned(expected)
    assert_array_equal(model.predict(X), expected.predict(X))
    assert_array_equal(model.som_.labels_, model.som_.predict(rows))


def test_while_a_supervised_map_holds_rows(rng, tmp_path):
    X = rng.normal(size=(9, 2))
    model = SOMRegressor(4).partial_fit(X[:1], X[:1])
    model.save(tmp_path / "model.npz")
    model = instar.load(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="holds 1 of the 4 rows"):
        model.predict(X)
    with pytest.raises(ValueError, match="y has 1 columns, but the model has 2"):
        model.partial_fit(X, X[:, 0])
    assert model.fit(X, X[:, 0]).partial_fit(X, X[:, 0]).predict(X).shape == (9,)

    y = ["b", None, "a", "b", "a", None, "c", "a", "b"]
    model = SOMClassifier(4).partial_fit(X[:1], y[:1]).partial_fit(X[1:2], y[1:2])
    model.save(tmp_path / "model.npz")
    expected = SOMClassifier(4).partial_fit(X[:4], y[:4]).partial_fit(X[4:], y[4:])
    for each in (model, instar.load(tmp_path / "model.npz")):
        assert learned(each.partial_fit(X[2:], y[2:])) == learned(expected)
        assert_array_equal(each.predict(X), expected.predict(X))
    with pytest.raises(ValueError, match="Every row with a label has a sample_weight of zero"):
        SOMClassifier(4).partial_fit(X[:2], y[:2], sample_weight=[0, 1])


@pytest.mark.parametrize(
    ("kind", "name", "bad"),
    [
        (SOMClassifier, "held_labels", [0, 2]),
        (SOMClassifier, "held_labels", [-1, -1]),
        (SOMClassifier, "held_labels", [0]),
        (SOMRegressor, "held_targets", [[0.0], [np.nan]]),
        (SOMRegressor, "held_targets", [[0.0], [1e300]]),
        (SOMRegressor, "held_targets", [[0.0, 1.0], [0.0, 1.0]]),
    ],
)
def test_damaged_held_targets_are_refused(kind, name, bad, tmp_path):
    path = tmp_path / "model.npz"
    kind(4).partial_fit([[0], [1]], [3, 5]).save(path)
    with np.load(path) as file:
        arrays = dict(file) | {name: np.array(bad)}
    np.savez(path, **arrays)
    with pytest.raises(ValueError, match=f"damaged.*({name}|y )"):
        instar.load(path)


def test_while_rows_are_held(rng):
    X = rng.normal(size=(9, 2))
    given = X[:3].copy()
    model = KMeans(4, random_state=0).partial_fit(given, sample_weight=[2, 0, 1])
    given[:] = 0
    with pytest.raises(ValueError, match="holds 2 of the 4 rows"):
        model.predict(X)
    for bad, message in [(X[:, :1], "1 features"), (np.vstack([X, [np.inf, 0]]), "row 9")]:
        with pytest.raises(ValueError, match=message):
            model.partial_fit(bad)
    expected = KMeans(4, random_state=0).partial_fit(X[:5], sample_weight=[2, 0, 1, 1, 1])
    assert learned(model.partial_fit(X[3:])) == learned(expected.partial_fit(X[5:]))


def test_fit_drops_the_rows_held(rng):
    X = rng.normal(size=(20, 2))
    model = KMeans(4, random_state=0).partial_fit(X[:2, :1]).fit(X).partial_fit(X)
    assert learned(model) == learned(KMeans(4, random_state=0).fit(X).partial_fit(X))


@pytest.mark.parametrize("columns", [["a", "b"], [0, 1]])
def test_held_frames_keep_their_columns(columns, rng):
    frame = pd.DataFrame(rng.normal(size=(9, 2)), columns=columns)
    model = KMeans(4).partial_fit(frame[:2]).partial_fit(frame[2:])
    assert hasattr(model, "feature_names_in_") == (columns[0] == "a")
    with pytest.raises(ValueError, match="columns"):
        model.predict(frame[columns[::-1]])


def test_what_a_few_rows_cannot_fix_is_refused():
    with pytest.raises(ValueError, match="shape='auto'"):
        SOM().partial_fit([[1.0, 2.0]])
    with pytest.raises(ValueError, match="larger first chunk"):
        KMeans(4).partial_fit(pd.DataFrame({"kind": ["a", "b"], "size": [1.0, 2.0]}))
