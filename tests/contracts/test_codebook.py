"""`Codebook`, as a user calls it."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import METRICS
from numpy.testing import assert_allclose, assert_array_equal

from instar import Codebook, KMeans, reference


def assert_found(found, X, centers, metric="euclidean", n=1):
    units, distances = reference.nearest(X, centers, metric, n)
    assert_array_equal(found[0], units)
    assert_allclose(found[1], distances, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n_units", [1, 70, 1100])
def test_one_query_and_many_follow_the_reference(metric, n_units, target, dtype, rng):
    X, centers = (rng.normal(size=(n, 3)).astype(dtype) for n in (20, n_units))
    X[3] = 0
    book = Codebook(centers, metric)
    for n in {1, min(n_units, 32)}:
        together = book.search(X, n)
        assert_found(together, X, centers, metric, n)
        singles = zip(*(book.search(X[[row]], n) for row in range(20)), strict=True)
        assert_array_equal([np.vstack(tables) for tables in singles], together)


@pytest.mark.parametrize(
    "form", [np.float32, np.uint8, np.ndarray.tolist, np.asfortranarray, pd.DataFrame, sp.csr_array]
)
@pytest.mark.parametrize("n_rows", [1, 9])
def test_takes_any_container_in_either_width(form, n_rows, dtype, rng):
    X, centers = rng.integers(0, 9, (n_rows, 5)) * 1.0, rng.uniform(0, 9, (40, 5)).astype(dtype)
    book = Codebook(centers)
    for _ in range(2):  # the first call may lay the centers out in another width
        assert_found(book.search(form(X), 3), X, centers, n=3)


def test_a_wider_query_is_not_rounded():
    book = Codebook(np.float32([[0], [2]]))
    assert [book.search([[1 + 1e-12]])[0][0, 0] for _ in range(2)] == [1, 1]


def test_dask_rows_stay_lazy(rng):
    X, centers = rng.normal(size=(2, 50, 4))
    units, distances = Codebook(centers).search(da.from_array(X, 20), 2)
    assert_found((units.compute(), distances.compute()), X, centers, n=2)


def test_missing_cells(rng):
    X, centers = rng.normal(size=(2, 30, 4))
    X[::2, 1] = np.nan
    book = Codebook(centers)
    assert_found(book.search(X, 2), X, centers, n=2)
    assert_found(book.search(X[:1]), X[:1], centers)
    assert_array_equal(book.search(np.full((1, 4), np.nan), 2), [[[-1, -1]], [[np.nan, np.nan]]])


def test_keeps_its_own_centers(rng):
    centers = rng.normal(size=(30, 4))
    given = centers.copy()
    book = Codebook(given, "cosine")
    given[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        book.centers[0] = 0
    for twin in (book, copy.deepcopy(book), pickle.loads(pickle.dumps(book))):
        assert_array_equal(twin.centers, centers)
        assert (len(twin), twin.metric) == (30, "cosine")
        assert_found(twin.search(centers[:1] + 1), centers[:1] + 1, centers, "cosine")


def test_threads_share_one(rng):
    X, centers = rng.normal(size=(2, 1100, 3))
    book = Codebook(centers)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda row: book.search(row[None], 4)[0], X))
    assert_array_equal(np.vstack(found), book.search(X, 4)[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Codebook([[0, np.nan]]), "centers"),
        (lambda: Codebook(np.empty((0, 2))), "centers"),
        (lambda: Codebook([[0]], "l2"), "metric"),
        (lambda: Codebook([[0]], n_threads=0), "n_threads"),
        (lambda: Codebook([[0]]).search([[0]], 2), "n must be from 1 to the number of centers, 1"),
        (lambda: Codebook([[0]]).search([[0]], 0), "n must"),
        (lambda: Codebook([[0]]).search([[0, 1]]), "2 features"),
        (lambda: Codebook([[0]]).search([[np.inf]]), "inf"),
        (lambda: Codebook([[0, 1]]).search(np.zeros(2)), "[Rr]eshape"),
        (lambda: Codebook(pd.DataFrame({"a": [0]})).search(pd.DataFrame({"b": [0]})), "b"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("n_rows", [1, 5, 4200])
def test_a_model_follows_edits_of_many_centers(n_rows, rng):
    X = np.repeat(rng.normal(size=(4200, 2)), 20, axis=1).astype(np.float32)
    model = KMeans.from_centers(X[:1100] + 0.01)
    model.predict(X[:n_rows])
    model.cluster_centers_[777] = X[0]
    assert model.predict(X[:n_rows])[0] == 777
