"""Summaries agree with pandas' own, in every container."""

import subprocess
import sys
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import PROTOTYPE_MODELS, for_each
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from instar import SOM, KMeans
from instar._data import grouped

STATISTICS = ["mean", "median", "sum", "std"]


def by_pandas(labels, values, stat, n_groups):
    groups = pd.DataFrame(np.asarray(values, float)).groupby(np.asarray(labels))
    table = groups.std(ddof=0) if stat == "std" else groups.agg(stat)
    return table.reindex(range(n_groups), fill_value=0 if stat == "sum" else np.nan).to_numpy()


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    kind = np.arange(300) % 3
    frame = pd.DataFrame(
        {
            "age": 30 + 20 * kind + rng.normal(size=300),
            "home": np.array(["rent", "own", "$x^$"])[np.where(rng.random(300) < 0.9, kind, 0)],
            "noise": rng.normal(size=300),
            "flat": 0.1,
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


@pytest.fixture(scope="module")
def model(table):
    return KMeans(3, random_state=0).fit(table)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(1, 90),
    st.integers(1, 19),
    st.sampled_from(STATISTICS),
    st.sampled_from([0, 0.3, 1]),
    st.sampled_from([np.float32, np.float64]),
)
def test_statistics_skip_what_is_missing(n_rows, n_columns, stat, gaps, dtype):
    rng = np.random.default_rng(n_rows)
    X, values = rng.random((n_rows, 2)), (1000 + rng.random((n_rows, n_columns))).astype(dtype)
    X[1::7] = values[rng.random(values.shape) < gaps] = np.nan
    som = SOM.from_centers(rng.random((12, 2)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grouped, "_CELLS_PER_BLOCK", 100)
        patch.setattr(grouped, "_CELLS_TO_SORT", 200)
        found = som.aggregate(X, values, stat)
    assert_allclose(found, by_pandas(som.predict(X), values, stat, 12), rtol=1e-10)


@for_each(PROTOTYPE_MODELS)
def test_every_model_and_its_segments(make, rng):
    X, values = rng.random((200, 3)), rng.integers(9, size=200)
    model = make().fit(X)
    for groups, count in (model, 6), (model.segment(2), 2):
        labels = groups.predict(X)
        assert_array_equal(groups.aggregate(X, values, "sum"), np.bincount(labels, values, count))
        described = groups.describe(X)
        assert list(described) == ["size", "share", "x0", "x1", "x2"]
        assert_array_equal(described["size"], np.bincount(labels, minlength=count))
        assert_allclose(described.iloc[:, 2:], by_pandas(labels, X, "mean", count))


@pytest.mark.parametrize("stat", ["mean", "sum", "std"])
def test_files_sparse_and_dask_arrays(stat, rng, tmp_path):
    X = rng.integers(200, size=(500, 4)).astype(np.uint8)
    np.save(tmp_path / "X.npy", X)
    model, mapped = KMeans(5, random_state=0).fit(X), np.load(tmp_path / "X.npy", mmap_mode="r")
    expected = by_pandas(model.predict(X), X, stat, 5)
    chunked, other = da.from_array(X, (70, 3)), da.from_array(X, ((100, 0, 400), 4))
    for rows, values in (mapped, mapped), (chunked, other), (chunked, X), (X, chunked):
        assert_allclose(model.aggregate(rows, values, stat), expected)
    assert_allclose(model.aggregate(sparse.csr_array(X), sparse.csr_array(X), stat), expected)
    assert_allclose(model.aggregate(chunked, other[:, 1], stat), expected[:, 1])
    assert_allclose(model.describe(chunked), model.describe(X))


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_text_is_counted(kind):
    model, X = KMeans.from_centers([[0], [10], [20]]), [[0], [1], [9], [9], [9]]
    counts = model.aggregate(X, kind(["2", "10", "2", None, "2"]))
    assert counts.to_dict("list") == {"10": [1, 0, 0], "2": [1, 2, 0]}


@pytest.mark.parametrize(
    ("convert", "kind"),
    [
        (pd.DataFrame, pd.DataFrame),
        (pl.from_pandas, pl.DataFrame),
        (lambda table: pl.from_pandas(table).lazy(), pl.DataFrame),
        (pa.Table.from_pandas, pa.Table),
        (lambda table: dd.from_pandas(table, npartitions=3), pd.DataFrame),
    ],
    ids=["pandas", "polars", "lazy", "arrow", "dask"],
)
def test_a_mixed_table_is_described_in_its_own_terms(convert, kind, table, model):
    X, labels = convert(table), model.predict(table)
    results = model.describe(X), model.drivers(X), model.aggregate(X, table["home"])
    assert all(isinstance(result, kind) for result in results)
    described, drivers, counts = (r if kind is pd.DataFrame else r.to_pandas() for r in results)
    groups = table.groupby(labels)
    assert_allclose(described["share"], groups.size() / 300)
    assert_allclose(described["age"], groups["age"].mean())
    assert described["home"].tolist() == [homes.mode()[0] for _, homes in groups["home"]]
    assert_array_equal(counts, pd.crosstab(labels, table["home"]))

    def explained(name):
        cells = pd.get_dummies(table[[name]].dropna()).astype(float)
        return cells.groupby(labels[cells.index]).transform("mean").var().sum() / cells.var().sum()

    assert drivers["column"].tolist() == ["age", "home", "noise", "flat"]
    assert_allclose(drivers["share"], [*map(explained, ["age", "home", "noise"]), 0])


def test_the_series_of_a_dask_frame(table, model):
    X = dd.from_pandas(table, npartitions=3)
    for name in "age", "home":
        assert_allclose(model.aggregate(X, X[name]), model.aggregate(table, table[name]))


def test_medians_empty_groups_and_names_that_are_taken():
    X = pd.DataFrame({"size": [0, 1, 5, 100], "land": np.nan})
    som = SOM(3, init=[[0, 0], [50, 0], [100, 0]], sigma=0).fit(X)
    described = som.describe(X, "median")
    assert list(described) == ["size", "share", "size_", "land"]
    assert_array_equal(described["size_"], [1, np.nan, 100])
    assert_allclose(som.drivers(X)["share"], [1 - 14 / 7217, np.nan])


def test_no_summary_holds_rows_times_units(rng):
    X = rng.random((20_000, 2))
    model = KMeans.from_centers(X[:2000])
    model.describe(X[:9])
    tracemalloc.start()
    for stat in STATISTICS:
        model.aggregate(X, X, stat)
    model.describe(X), model.drivers(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 2000 / 8


def test_numbers_need_no_frame_library():
    code = (
        "import sys, instar; instar.KMeans.from_centers([[0]]).aggregate([[1]], [2]); "
        "assert not {'narwhals', 'pandas'} & set(sys.modules); sys.modules['pandas'] = None; "
        "assert 'polars' in str(type(instar.KMeans.from_centers([[0]]).describe([[1]])))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m, X: m.aggregate(X, [1, 2]), ValueError, "X's 300 rows, got 2"),
        (lambda m, X: m.aggregate(X, "age"), ValueError, "one value for each row"),
        (lambda m, X: m.aggregate(X, X["age"], "mode"), ValueError, "stat must be"),
        (lambda m, X: m.aggregate(X, X), TypeError, "'home'.*alone"),
        (lambda m, X: m.aggregate(X, X["home"], "std"), ValueError, "no std"),
        (lambda m, X: m.aggregate(X, np.full(300, np.inf)), ValueError, "values has inf.*row 0"),
        (lambda m, X: m.aggregate(X, da.ones(300), "median"), ValueError, "cannot be in Dask"),
        (lambda m, X: m.describe(X, "sum"), ValueError, "stat must be"),
        (lambda m, X: m.describe(X.drop(columns="age")), ValueError, "age"),
        (lambda m, X: m.drivers(X.mask(X.notna())), ValueError, "wholly missing"),
        (lambda m, X: KMeans().describe(X), ValueError, "not fitted"),
    ],
)
def test_bad_input(call, error, message, model, table):
    with pytest.raises(error, match=message):
        call(model, table)


@pytest.mark.parametrize("n_columns", [1, 7, 19])
def test_deviations_keep_their_digits_on_every_target(n_columns, target, rng):
    X, values = rng.normal(size=(90, 1)), rng.integers(9, size=(90, n_columns)).astype(float)
    values[rng.random(values.shape) < 0.4] = X[:5] = np.nan
    model = KMeans.from_centers([[-1.0], [0], [1], [99]])
    expected = by_pandas(model.predict(X), values, "std", 4)
    assert_allclose(model.aggregate(X, values + 1e15, "std"), expected, rtol=1e-12)
