"""A table's container changes neither the answer nor, beyond a copy, the memory."""

import tracemalloc

import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client
from helpers import blobs
from models import learned
from numpy.testing import assert_array_equal

import instar
from instar import SOM, CompetitiveLearning, KMeans


def mapped(X, folder):
    np.save(folder / "rows.npy", X)
    return np.load(folder / "rows.npy", mmap_mode="r")


def peak_of(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def sorted_classes(rng, n_rows):
    means = rng.uniform(40, 215, (10, 16))
    return rng.normal(means[np.arange(n_rows) * 10 // n_rows], 8).astype(np.uint8)


@pytest.mark.parametrize("dtype", ["u1", "f8"])
@pytest.mark.parametrize(
    "model",
    [
        KMeans(7, max_iter=3, random_state=0),
        SOM((3, 4), scale="standard", n_epochs=2),
        SOM((3, 4), scale="range", algorithm="online", n_epochs=1, random_state=0),
        CompetitiveLearning(5, n_epochs=1, random_state=0),
    ],
    ids=repr,
)
def test_one_seed_gives_one_fit_in_any_container(model, dtype, rng, tmp_path):
    X = sorted_classes(rng, 75_000).astype(dtype)  # more than one block
    expected = learned(model.fit(X))
    for table in (mapped(X, tmp_path), pd.DataFrame(X), pl.DataFrame(X), np.asfortranarray(X)):
        assert learned(model.fit(table)) == expected


@pytest.mark.parametrize("container", ["memmap", "dask", "dask beyond memory"])
@pytest.mark.parametrize(
    "model",
    [
        SOM((6, 6), algorithm="online", n_epochs=2),
        CompetitiveLearning(12, init="random", n_epochs=2),
    ],
    ids=["som", "layer"],
)
def test_sorted_rows_in_parts_train_as_well(model, container, rng, tmp_path, monkeypatch):
    X, weights = sorted_classes(rng, 40_000), np.arange(40_000) % 3
    in_memory = model.set_params(random_state=0).fit(X, None, weights).quantization_error(X)
    if container != "dask":
        monkeypatch.setattr("instar._data.layout.BLOCK_BYTES", 2**19)
        monkeypatch.setattr("instar._data.data._N_STRATA", 64)
        for module in ("data", "opening"):
            monkeypatch.setattr(f"instar._data.{module}.memory_limit", lambda: 2**23)
    table = mapped(X, tmp_path) if container == "memmap" else da.from_array(X, (4000, 16))
    assert model.fit(table, None, weights).quantization_error(X) < 1.1 * in_memory
    if hasattr(model, "win_counts_"):
        assert model.win_counts_.sum() == 2 * weights.sum()


def test_a_fit_inside_the_only_thread_of_a_cluster_ends(rng):
    X = blobs(rng)[0]

    def fit():
        return KMeans(4, init=X[:4]).fit(da.from_array(X, (100, 5))).inertia_

    settings = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=1, threads_per_worker=1, processes=False, **settings) as client:
        inertia = client.submit(fit).result(timeout=60)
    assert inertia == pytest.approx(KMeans(4, init=X[:4]).fit(X).inertia_)


@pytest.mark.parametrize(
    "model",
    [
        SOM((10, 20), n_epochs=1, init="random"),
        KMeans(200, max_iter=1, init="random-partition"),
        instar.FuzzyCMeans(200, m=1.1, max_iter=1, init="random", refine=False),  # with no sample
    ],
    ids=["som", "kmeans", "fuzzy"],
)
def test_sums_are_merged_as_they_come(model, rng):
    X = blobs(rng, 640, 200, 200, spread=100)[0]
    sums_of_all_chunks = 64 * 200 * 200 * 8
    with dask.config.set(scheduler="synchronous"):
        assert peak_of(lambda: model.fit(da.from_array(X, (10, 200)))) < sums_of_all_chunks / 2


def test_a_stream_of_many_classes_holds_no_table_of_rows_by_classes(rng):
    X, y = rng.normal(size=(20_000, 8)), np.arange(20_000) % 2000
    assert peak_of(lambda: instar.SOMClassifier((3, 3)).partial_fit(X, y)) < 20_000 * 2000 * 8 / 5


@pytest.mark.parametrize("scale", [None, "standard"])
def test_a_masked_array_is_copied_once(scale, rng):
    X = np.ma.masked_greater(rng.normal(size=(18_000, 500)), 2)  # too large for an int16 copy
    model = SOM((2, 2), scale=scale, n_epochs=1, init="noise")
    assert peak_of(lambda: model.fit(X)) < 1.2 * X.data.nbytes


@pytest.mark.parametrize(
    ("shape", "advice"),
    [((5, 7, 3), r"\(-1, 3\)"), ((12, 4, 8), r"\(12, -1\)"), ((9,), r"\(-1, 1\)")],
)
def test_the_advice_on_a_shape_fits_it(shape, advice):
    with pytest.raises(ValueError, match=f"reshape{advice}") as caught:
        KMeans(2).fit(np.ones(shape))
    assert len(shape) == 1 or "(-1, 1)" not in str(caught.value)


def test_a_container_that_slices_into_itself_is_refused_at_once():
    class AnnData:
        shape = (1000, 20)

        def __len__(self):
            return 1000

        def __getitem__(self, index):
            raise AssertionError("it would be walked without end")

    with pytest.raises(TypeError, match="X is of type AnnData, which is neither an array"):
        KMeans(2).fit(AnnData())


STAMPS = 1_700_000_000_000_000_001 + 7 * np.arange(100)


def typed_frame():
    columns = {
        "stamp": pd.array(STAMPS, "Int64"),
        "small": pd.array(np.arange(100) % 7, "UInt8"),
        "flag": pd.array(np.arange(100) < 50, "boolean"),
        "single": np.linspace(0, 1, 100, dtype=np.float32),
        "nullable": pd.array(np.linspace(0, 1, 100), "Float32"),
        "objects": np.linspace(0, 1, 100).astype(object),
    }
    frame = pd.DataFrame(columns, index=np.arange(100) // 2)
    for at in range(6):
        frame.iloc[10 + at, at] = np.nan
    return frame


def test_impute_keeps_the_observed_cells_and_the_types_of_pandas():
    frame = typed_frame()
    filled = SOM((3, 3), scale="standard").fit(frame).impute(frame)
    assert filled.dtypes.tolist() == frame.dtypes.tolist()
    assert filled.index.equals(frame.index)
    assert not filled.isna().any(axis=None)
    assert frame.isna().sum().tolist() == [1] * 6
    for name, column in frame.items():
        assert filled[name][column.notna().to_numpy()].tolist() == column.dropna().tolist()
    assert abs(filled["stamp"].iloc[10] - STAMPS[10]) < 2000


def test_impute_keeps_the_observed_cells_and_the_types_of_polars():
    cells = {
        name: [None if pd.isna(cell) else cell for cell in column.tolist()]
        for name, column in typed_frame().items()
    }
    types = [pl.Int64, pl.UInt8, pl.Boolean, pl.Float32, pl.Float32, pl.Float64]
    frame = pl.DataFrame(cells, dict(zip(cells, types, strict=True)))
    filled = SOM((3, 3), scale="standard").fit(frame).impute(frame)
    assert filled.schema == frame.schema
    for before, after in zip(frame, filled, strict=True):
        assert not after.has_nulls()
        assert after.filter(before.is_not_null()).to_list() == before.drop_nulls().to_list()


@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.longdouble, object])
def test_impute_keeps_the_observed_cells_and_the_type_of_an_array(dtype):
    cells = np.column_stack([STAMPS, np.arange(100)]).astype(dtype)
    X = np.ma.masked_array(cells, np.arange(200) == 41)
    filled = SOM(10, scale="standard").fit(cells.astype(float)).impute(X)
    assert filled.dtype == dtype
    assert_array_equal(filled[~X.mask], cells[~X.mask])
    assert 0 <= filled[20, 1] <= 99


@pytest.mark.parametrize("last", [2.5, 3, True, 2**70, None, np.float32(0.1), np.nan])
@pytest.mark.parametrize("n_rows", [1, 5000])
def test_nested_lists_are_read_as_numpy_would(last, n_rows, rng):
    rows = rng.normal(size=(n_rows, 2)).tolist()
    rows[-1][-1] = last
    model = KMeans.from_centers([[0.0, 1], [2, 3]])
    assert_array_equal(model.transform(rows), model.transform(np.array(rows, float)))
    for bad, message in [([1.0], "equal length"), ([1.0, "2"], "text"), ([1.0, 10**400], "large")]:
        with pytest.raises((TypeError, ValueError), match=message):
            model.predict([*rows, bad])


def test_a_pandas_frame_of_many_types_is_read_and_left_alone(rng):
    types = ["f8", "f4", "f2", "i1", "u8", "bool", "Int64", "float64[pyarrow]"]
    X = rng.integers(2, size=(40, len(types))).astype(float)
    X[::3, :3] = np.nan
    for width in (2, 6, len(types)):
        frame = pd.DataFrame(X[:, :width]).astype(dict(enumerate(types[:width])))
        before, model = frame.copy(), KMeans(3, random_state=0).fit(frame)
        assert learned(model) == learned(KMeans(3, random_state=0).fit(X[:, :width]))
        filled = model.impute(frame)
        expected = pd.DataFrame(model.impute(X[:, :width])).astype(frame.dtypes)
        pd.testing.assert_frame_equal(filled, expected)
        filled.iloc[1] = filled.iloc[2]
        pd.testing.assert_frame_equal(frame, before)
