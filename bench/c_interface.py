"""Times single calls of the C search from a compiled loop: python -m bench.c_interface"""

import time

import numba
import numpy as np

import instar
from instar.cython_api import INSTAR_EUCLIDEAN, INSTAR_OK, ctypes_function

# Rows in a call, units, features.
SIZES = [(1, 100, 32), (1, 16, 3), (1, 400, 32), (1, 400, 784), (16, 100, 32), (1024, 100, 32)]
N_ROWS = 4096
N_REPEATS = 15


@numba.njit
def search_in_calls(search, handle, rows, n_rows, winners, distances):
    status = INSTAR_OK
    for at in range(0, len(rows), n_rows):
        status |= search(handle, rows[at].ctypes, n_rows, 1, winners.ctypes, distances.ctypes, 1)
    return status


def seconds_per_call(dtype: type, n_rows: int, n_units: int, n_features: int) -> float:
    rng, width = np.random.default_rng(0), f"f{np.finfo(dtype).bits}"
    rows, centers = (
        rng.random((N_ROWS, n_features), dtype),
        rng.random((n_units, n_features), dtype),
    )
    handle, winners, distances = np.zeros(1, np.intp), np.empty(n_rows, np.intp), np.empty(n_rows)
    prepare, search = (
        ctypes_function(f"{name}_{width}") for name in ("prepare", "search_prepared")
    )
    prepare(centers.ctypes.data, n_units, n_features, INSTAR_EUCLIDEAN, n_rows, handle.ctypes.data)
    times = []
    for _ in range(N_REPEATS):
        start = time.perf_counter()
        status = search_in_calls(search, handle[0], rows, n_rows, winners, distances)
        times.append(time.perf_counter() - start)
        assert status == INSTAR_OK
    ctypes_function("discard")(int(handle[0]))
    return min(times) / (N_ROWS // n_rows)


def main() -> None:
    simd = instar.runtime_info()["simd"]
    print(f"Microseconds a call, with prepared prototypes, on one thread ({simd})\n")
    print("| Rows | Units | Features | float32 | float64 |\n|---|---|---|---|---|")
    for size in SIZES:
        times = [
            f"{1e6 * seconds_per_call(dtype, *size):.2f}" for dtype in (np.float32, np.float64)
        ]
        print("|", " | ".join([*map(str, size), *times]), "|")


if __name__ == "__main__":
    main()
