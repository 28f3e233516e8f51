"""numba: find winners one row at a time, as a simulation or a control loop would."""

import numba
import numpy as np

from instar.cython_api import INSTAR_EUCLIDEAN, INSTAR_OK, ctypes_function

prepare = ctypes_function("prepare_f32")
search_prepared = ctypes_function("search_prepared_f32")
discard = ctypes_function("discard")


@numba.njit("intp[::1](float32[:, ::1], float32[:, ::1])", nogil=True)
def winners_of(rows, centers):
    n_units, n_features = centers.shape
    if rows.shape[1] != n_features:
        raise ValueError("rows and centers must have the same number of features")
    handle, winners = np.zeros(1, np.intp), np.empty(len(rows), np.intp)
    status = prepare(centers.ctypes, n_units, n_features, INSTAR_EUCLIDEAN, 1, handle.ctypes)
    for at in range(len(rows)):
        if status == INSTAR_OK:
            status = search_prepared(handle[0], rows[at].ctypes, 1, 1, winners[at:].ctypes, 0, 1)
    discard(handle[0])
    if status != INSTAR_OK:
        raise ValueError("instar refused the rows or the centers")
    return winners


if __name__ == "__main__":
    points = np.random.default_rng(0).random((10, 3), np.float32)
    print(winners_of(points, points[:4]))
