"""Calls of the C interface, with arguments by name.

They go to instar.cython_api, or to the libinstar that INSTAR_TEST_LIBRARY names.
"""

import ctypes
import os
import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import instar
from instar import cython_api as api

PXD = Path(instar.__file__).with_name("cython_api.pxd").read_text()
PARAMETERS = {
    name: re.findall(r"(\w+),", listed) for name, listed in re.findall(r"(\w+)_f32\(([^)]*)", PXD)
}
ON_BATCHES = [name for name in PARAMETERS if re.search("_(batch|centers|fit|sums|move)$", name)]
LIBRARY = os.environ.get("INSTAR_TEST_LIBRARY")
LAYOUTS = {
    "by columns": np.asfortranarray,
    "within records": lambda X: X[:, 2:-1],
    "short": lambda X: X[:, :3],
    "backwards": lambda X: X[::-1, ::-2],
}


@cache
def function(name):
    inside = api.ctypes_function(name)
    return type(inside)((f"instar_{name}", ctypes.CDLL(LIBRARY))) if LIBRARY else inside


def code(name):
    return getattr(api, f"INSTAR_{name.upper()}")


def spoiled(value):
    def spoil(array):
        array = array.copy()
        array.flat[-1] = value
        return array

    return spoil


class Arguments(dict):
    """Sound arguments for every function, by the names in the .pxd."""

    def __init__(self, rows, n_units=12, **changes):
        (n_rows, n_features), self.dtype = rows.shape, rows.dtype
        super().__init__(
            rows=rows, n_rows=n_rows, n_features=n_features, weights=None, metric=0, n_threads=2,
            centers=rows[:n_units].copy(), n_units=n_units, n_nearest=1, usual_n_rows=1,
            winners=np.full(n_rows, -7, np.intp), distances=np.zeros(n_rows),
            handle=np.zeros(1, np.intp), sums=np.zeros((n_units, n_features)),
            totals=np.zeros(n_units), order=None, n_steps=n_rows, rates=np.full(n_rows, 0.25),
            sigmas=np.full(n_rows, 1.5), shape=np.array([4, 3], np.intp), n_axes=2, lattice=0,
            wraps=0, neighborhood=0, wins=np.zeros(n_units), shares=np.full(n_units, 1 / n_units),
            balance=0, row_classes=None, classes=None, geometry=api.INSTAR_FUZZY_ART,
            vigilance=0.9, learning_rate=1, choice=1e-3, threshold=0, max_categories=0,
            scales=np.ones(n_features, rows.dtype), capacity=n_rows,
            prototypes=np.zeros((n_rows, 2, n_features), rows.dtype),
            n_categories=np.zeros(1, np.intp), blank=np.full(1, -1, np.intp),
            labels=np.full(n_rows, -7, np.intp), choices=np.zeros(n_rows),
            row_stride=rows.strides[0] // rows.itemsize,
            feature_stride=rows.strides[1] // rows.itemsize,
            m=2, memberships=np.zeros((n_rows, n_units), rows.dtype), init=0, seed=0, max_iter=300,
            tol=1e-4, error=np.zeros(1), n_iter=np.zeros(1, np.intp), n_epochs=3, sigma=1.5,
            shift=np.zeros(1),
        )  # fmt: skip
        self.update(changes)

    def status(self, name, **changes):
        given = self | changes
        values = [given[parameter] for parameter in PARAMETERS[name]]
        call = function(f"{name}_f{8 * self.dtype.itemsize}")
        return call(*(v.ctypes.data if isinstance(v, np.ndarray) else v for v in values))

    def run(self, name, **changes):
        assert self.status(name, **changes) == api.INSTAR_OK

    @contextmanager
    def opened(self, opener="open_batch"):
        """Hold a handle meanwhile, and for a batch, room for its sums."""
        before = {key: self[key] for key in ("handle", "sums")}
        self.run(opener)
        self["handle"] = handle = int(self["handle"][0])
        try:
            if opener == "open_batch":
                n_sums = np.zeros(1, np.intp)
                assert function("count_sums")(handle, n_sums.ctypes.data) == api.INSTAR_OK
                self["sums"] = np.full(n_sums, np.nan)
            yield self
        finally:
            self.update(before)
            function("discard")(handle)

    def arrays(self):
        return {key: value.copy() for key, value in self.items() if isinstance(value, np.ndarray)}

    def assert_as(self, before):
        for key, value in before.items():
            assert_array_equal(self[key], value, key)

    def predict(self):
        self.run("art_predict", **{key: int(self[key][0]) for key in ("n_categories", "blank")})
        return self["labels"]
