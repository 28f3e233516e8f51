"""Calls of the C interface, with arguments by name."""

import re
from pathlib import Path

import numpy as np

import instar
from instar import cython_api as api

PXD = Path(instar.__file__).with_name("cython_api.pxd").read_text()
PARAMETERS = {
    name: re.findall(r"(\w+),", listed) for name, listed in re.findall(r"(\w+)_f32\(([^)]*)", PXD)
}
LAYOUTS = {
    "by columns": np.asfortranarray,
    "within records": lambda X: X[:, 2:-1],
    "short": lambda X: X[:, :3],
    "backwards": lambda X: X[::-1, ::-2],
}


def code(name):
    return getattr(api, f"INSTAR_{name.upper()}")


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
        )  # fmt: skip
        self.update(changes)

    def status(self, name, **changes):
        given = self | changes
        values = [given[parameter] for parameter in PARAMETERS[name]]
        function = api.ctypes_function(f"{name}_f{8 * self.dtype.itemsize}")
        return function(*(v.ctypes.data if isinstance(v, np.ndarray) else v for v in values))

    def run(self, name, **changes):
        assert self.status(name, **changes) == api.INSTAR_OK

    def predict(self):
        self.run("art_predict", **{key: int(self[key][0]) for key in ("n_categories", "blank")})
        return self["labels"]
