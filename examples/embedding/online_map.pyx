"""Cython: train a hexagonal map online, without the GIL."""

from instar cimport cython_api as api

import numpy as np


def train(const float[:, ::1] rows, double[:, :, ::1] weights, double rate, double sigma):
    """Let each row move `weights`, of shape (height, width, n_features), in place."""
    if rows.shape[1] != weights.shape[2]:
        raise ValueError("rows and weights must have the same number of features")
    cdef Py_ssize_t n_rows = rows.shape[0]
    cdef double[::1] rates = np.full(n_rows, rate), sigmas = np.full(n_rows, sigma)
    with nogil:
        status = api.som_steps_f32(
            &rows[0, 0], n_rows, rows.shape[1], NULL, NULL, n_rows, &rates[0], &sigmas[0],
            &weights[0, 0, 0], &weights.shape[0], 2, api.INSTAR_HEX, 0, api.INSTAR_GAUSSIAN,
            api.INSTAR_EUCLIDEAN,
        )
    if status != api.INSTAR_OK:
        raise ValueError(f"instar returned status {status}")
