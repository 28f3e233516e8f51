"""Times the C interface: python -m bench.c_interface [--library PATH/libinstar.so]

Whole fits are timed against `KMeans`, and single searches from a compiled loop.
"""

import argparse
import ctypes
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

import instar
from bench import datasets
from instar.cython_api import INSTAR_EUCLIDEAN, INSTAR_KMEANS_PLUS_PLUS, INSTAR_OK, ctypes_function

Finder = Callable[[str], Any]  # of a C function by its name

# The data, the count of clusters, and the order of the cells.
FITS = [
    ("fashion", 1000, "C"), ("fashion", 100, "F"), ("patches", 256, "C"), ("pixels", 64, "C"),
    ("noise", 100, "C"), ("readings", 9, "C"),
]  # fmt: skip
N_ITER = 20
N_FIT_REPEATS = 3

# Rows in a call, units, features.
SIZES = [(1, 100, 32), (1, 16, 3), (1, 400, 32), (1, 400, 784), (16, 100, 32), (1024, 100, 32)]
N_ROWS = 4096
N_REPEATS = 15


def in_library(path: str, name: str) -> Any:
    return type(ctypes_function(name))((f"instar_{name}", ctypes.CDLL(path)))


def fit_in_c(find: Finder, X: np.ndarray, n_units: int, start: np.ndarray | None) -> np.ndarray:
    """Returns the labels."""
    width, n_threads = f"f{8 * X.itemsize}", instar.runtime_info()["n_threads"]
    centers = np.empty((n_units, X.shape[1]), X.dtype) if start is None else start.copy()
    handle, labels = ctypes.c_void_p(), np.empty(len(X), np.intp)
    strides = [stride // X.itemsize for stride in X.strides]
    status = find(f"open_batch_{width}")(
        X.ctypes, *X.shape, *strides, None, n_units, INSTAR_EUCLIDEAN, n_threads,
        ctypes.byref(handle),
    )  # fmt: skip
    if start is None:
        status |= find(f"seed_centers_{width}")(handle, INSTAR_KMEANS_PLUS_PLUS, 0, centers.ctypes)
    fit = find(f"kmeans_fit_{width}")
    status |= fit(handle, centers.ctypes, N_ITER, 0, labels.ctypes, None, None)
    find("discard")(handle)
    assert status == INSTAR_OK
    return labels


def fit_in_python(X: np.ndarray, n_units: int, start: np.ndarray | None) -> np.ndarray:
    init = "k-means++" if start is None else start
    model = instar.KMeans(
        n_units, init=init, refine=False, max_iter=N_ITER, tol=0, scale=None, random_state=0
    )
    return model.fit(X).labels_


def time_fits(find: Finder, X: np.ndarray, n_units: int, start: np.ndarray | None) -> np.ndarray:
    """The least seconds through C and through Python, which take turns."""
    times, labels = np.empty((N_FIT_REPEATS, 2)), {}
    for repeat, side in np.ndindex(times.shape):
        began = time.perf_counter()
        labels[side] = (partial(fit_in_c, find), fit_in_python)[side](X, n_units, start)
        times[repeat, side] = time.perf_counter() - began
    assert start is None or np.array_equal(labels[0], labels[1])
    return times.min(axis=0)


def print_fits(find: Finder, names: list[str]) -> None:
    info = instar.runtime_info()
    print(f"{N_ITER} iterations of k-means, on {info['n_threads']} threads ({info['simd']})\n")
    print("| Data | Order | Clusters | Start | C, ms | `KMeans`, ms | Ratio |")
    print("|---|---|--:|---|--:|--:|--:|")
    for name, n_units, order in FITS:
        if name not in names:
            continue
        X = np.asarray(getattr(datasets, name)(), order=order)
        rows = np.random.default_rng(0).choice(len(X), n_units, replace=False)
        for title, start in ("given", np.ascontiguousarray(X[rows])), ("k-means++", None):
            in_c, in_python = 1e3 * time_fits(find, X, n_units, start)
            times = f"{in_c:.1f} | {in_python:.1f} | {in_c / in_python:.2f}"
            print(f"| {name} | {order} | {n_units} | {title} | {times} |", flush=True)


@numba.njit
def search_in_calls(search, handle, rows, n_rows, winners, distances):
    status = INSTAR_OK
    for at in range(0, len(rows), n_rows):
        status |= search(handle, rows[at].ctypes, n_rows, 1, winners.ctypes, distances.ctypes, 1)
    return status


def seconds_per_call(
    find: Finder, dtype: type, n_rows: int, n_units: int, n_features: int
) -> float:
    rng, width = np.random.default_rng(0), f"f{np.finfo(dtype).bits}"
    rows, centers = (
        rng.random((N_ROWS, n_features), dtype),
        rng.random((n_units, n_features), dtype),
    )
    handle, winners, distances = np.zeros(1, np.intp), np.empty(n_rows, np.intp), np.empty(n_rows)
    prepare, search = (find(f"{name}_{width}") for name in ("prepare", "search_prepared"))
    prepare(centers.ctypes.data, n_units, n_features, INSTAR_EUCLIDEAN, n_rows, handle.ctypes.data)
    times = []
    for _ in range(N_REPEATS):
        start = time.perf_counter()
        status = search_in_calls(search, handle[0], rows, n_rows, winners, distances)
        times.append(time.perf_counter() - start)
        assert status == INSTAR_OK
    find("discard")(int(handle[0]))
    return min(times) / (N_ROWS // n_rows)


def print_searches(find: Finder) -> None:
    simd = instar.runtime_info()["simd"]
    print(f"Microseconds a call, with prepared prototypes, on one thread ({simd})\n")
    print("| Rows | Units | Features | float32 | float64 |\n|---|---|---|---|---|")
    for size in SIZES:
        times = [
            f"{1e6 * seconds_per_call(find, dtype, *size):.2f}"
            for dtype in (np.float32, np.float64)
        ]
        print("|", " | ".join([*map(str, size), *times]), "|")


def main() -> None:
    names = sorted({name for name, _, _ in FITS})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", help="a libinstar to time, in place of instar.cython_api")
    parser.add_argument("--data", nargs="*", choices=names, default=names, help="for the fits")
    options = parser.parse_args()
    find = partial(in_library, options.library) if options.library else ctypes_function
    print_fits(find, options.data)
    print()
    print_searches(find)


if __name__ == "__main__":
    main()
