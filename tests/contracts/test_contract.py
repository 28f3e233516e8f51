"""What every model promises."""

import gc
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import blobs
from models import MODELS, for_each, learned
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

pytestmark = for_each(MODELS)


@pytest.fixture
def X(rng):
    return rng.integers(0, 100, (60, 3)).astype(np.float64)


@pytest.fixture
def y():
    return np.arange(60) % 3


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "big-endian": lambda X: X.astype(">f8"),
    "read-only": read_only,
    "unaligned": unaligned,
    "uint8": lambda X: X.astype(np.uint8),
    "big-endian int16": lambda X: (X - 50).astype(">i2"),
    "fortran int64": lambda X: (X - 50).astype(np.int64, order="F"),
    "bool": lambda X: X > 50,
    "float16": lambda X: X.astype(np.float16),
    "long double": lambda X: X.astype(np.longdouble),
    "objects": lambda X: X.astype(object),
    "masked": np.ma.masked_array,
    "lists": lambda X: X.tolist(),
    "pandas": lambda X: pd.DataFrame(X, index=np.arange(60) / 7, columns=list("abc")),
    "nullable pandas": lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "Float64", 2: object}),
    "polars": lambda X: pl.DataFrame(X).cast({"column_0": pl.Int16}),
}


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """A small table is copied. A large one is read in place, or transposed."""
    if request.param == "large":
        monkeypatch.setattr("instar._data.layout.BLOCK_BYTES", 1)
        monkeypatch.setattr("instar._data.layout.LEAST_FEATURES_IN_PLACE", 1)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS.keys())
def test_any_form_is_as_a_clean_copy(make, form, size, X, y):
    given = form(X)
    clean = np.array(given, dtype=np.float64, order="C")
    model, expected = make().fit(given, y), make().fit(clean, y)
    assert learned(model) == learned(expected)
    assert_array_equal(model.predict(given), expected.predict(clean))
    assert_array_equal(np.array(given, dtype=np.float64), clean)


@pytest.mark.parametrize("form", ["read-only", "uint8", "fortran"])
def test_memmap(make, form, size, X, y, tmp_path):
    np.save(tmp_path / "rows.npy", FORMS[form](X))
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    assert learned(make().fit(mapped, y)) == learned(make().fit(X, y))


def test_either_width_predicts(make, X, y, dtype):
    model = make().fit(X.astype(dtype), y)
    assert_array_equal(model.predict(X.astype(np.float32)), model.predict(X))


@pytest.mark.parametrize("library", [pd, pl])
def test_columns_are_checked_by_name(make, library, X, y):
    frame = library.DataFrame(dict(zip("abc", X.T, strict=True)))
    model = make().fit(frame, y)
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    assert_array_equal(model.predict(X), model.predict(frame))
    with pytest.raises(ValueError, match=r"same order(.|\n)*\['b', 'a', 'c'\]"):
        model.predict(frame[["b", "a", "c"]])
    with pytest.raises(ValueError, match="now missing:\n- c"):
        model.partial_fit(frame[["a", "b"]], y)
    with pytest.raises(TypeError, match=r"Column 1 \('name'\) of X .*'1' at row 0"):
        model.fit(library.DataFrame({"size": [1, 2], "name": ["1", "2"]}), y[:2])
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_numbered_columns_are_checked_too(make, X, y):
    with pytest.raises(ValueError, match="same order"):
        make().fit(pd.DataFrame(X), y).predict(pd.DataFrame(X)[[1, 0, 2]])


@pytest.mark.parametrize(
    ("cell", "word"), [(np.inf, "inf"), (-np.inf, "inf"), (np.nan, "NaN"), (1e200, "1e\\+200")]
)
def test_a_bad_cell_is_named_and_changes_nothing(make, cell, word, X, y):
    model = make().fit(X, y)
    before = pickle.dumps(model)
    X[41, 2] = X[50, 0] = cell
    if np.isnan(cell) and model.__sklearn_tags__().input_tags.allow_nan:
        X[41, 2], X[41, 1], word = np.inf, np.nan, "inf"
    for call in (model.fit, model.partial_fit, lambda X, y: model.predict(X)):
        with pytest.raises(ValueError, match=f"X has {word}.* at row 41, column 2"):
            call(X, y)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        ([1.0, 2.0], ValueError, "X must be two-dimensional"),
        (np.ones((2, 2, 2)), ValueError, "X must be two-dimensional"),
        (None, ValueError, "X must be two-dimensional"),
        (np.ones((0, 3)), ValueError, "X has 0 sample"),
        ([[1, 2], [3]], ValueError, "X must have rows of equal length"),
        ([[1, 2], [3, "4"]], TypeError, "X has '4' at row 1, column 1"),
        (np.ones((2, 2), complex), ValueError, "X must hold real numbers"),
        (np.zeros((2, 2), "M8[s]"), TypeError, "X must hold numbers"),
    ],
)
def test_bad_tables(make, bad, error, message):
    with pytest.raises(error, match=message):
        make().fit(bad, [0, 1])


def test_a_changed_width_is_refused(make, X, y):
    with pytest.raises(ValueError, match=r"X has 2 features, but .* is expecting 3"):
        make().fit(X, y).predict(X[:, :2])


def test_not_fitted(make, X):
    with pytest.raises(NotFittedError):
        make().predict(X)


def test_a_second_fit_starts_afresh(make, X, y):
    assert learned(make().fit(X[:, :2] + 9, y).fit(X, y)) == learned(make().fit(X, y))


def test_predict_changes_nothing(make, X, y):
    model = make().fit(X, y)
    before = pickle.dumps(model)
    model.predict(X + 1)
    assert pickle.dumps(model) == before


def test_a_pickled_stream_goes_on_exactly(make, X, y, dtype):
    X = X.astype(dtype)
    model = make().partial_fit(X[:30], y[:30])
    copy = pickle.loads(pickle.dumps(model))
    assert learned(copy.partial_fit(X[30:], y[30:])) == learned(model.partial_fit(X[30:], y[30:]))


def test_a_stream_keeps_flat_memory(make, X, y):
    def held_after(n_chunks):
        for _ in range(n_chunks):
            model.partial_fit(X, y)
        gc.collect()
        return tracemalloc.get_traced_memory()[0], len(pickle.dumps(model))

    model = make().fit(X, y)
    tracemalloc.start()
    try:
        (held, size), (held_later, size_later) = held_after(20), held_after(200)
    finally:
        tracemalloc.stop()
    assert held_later < held + 200 * 32  # less than the smallest array for each chunk
    assert size_later < size + 16


def test_progress_bar(make, X, y, capsys):
    make().fit(X, y)
    assert capsys.readouterr() == ("", "")
    if "verbose" in make().get_params():
        make(verbose=True).fit(X, y)
        assert "100%" in capsys.readouterr().err


def test_the_same_bits_on_any_threads(make, dtype, rng):
    X, y = blobs(rng, 200_000, 12, spread=3, dtype=dtype)
    global_state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    results = {
        pickle.dumps(make(n_threads=n).fit(X, y).set_params(n_threads=None)) for n in (1, 2, 7)
    }
    assert len(results) == 1
    assert pickle.dumps(np.random.get_state()) == global_state  # noqa: NPY002
