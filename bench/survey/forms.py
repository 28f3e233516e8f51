"""The forms in which a user may hold the same rows."""

import tempfile
from collections.abc import Callable

import numpy as np

SHARE_MISSING = 0.1
SHARE_STORED = 0.05  # of a sparse table's cells
N_LEVELS = 5


def _frame(X: np.ndarray) -> object:
    import pandas as pd

    return pd.DataFrame(X).copy().add_prefix("x")


def _polars(X: np.ndarray) -> object:
    import polars as pl

    return pl.DataFrame(X, orient="row")


def _arrow(X: np.ndarray) -> object:
    import pyarrow as pa

    return pa.table({f"x{at}": column.copy() for at, column in enumerate(X.T)})


def _with_levels(X: np.ndarray, dtype: str) -> object:
    """The first column becomes text, and the table keeps its width once that is encoded."""
    levels = np.array(list("abcdefghij"))[X[:, 0].astype(int) % N_LEVELS]
    return _frame(X[:, N_LEVELS:]).assign(kind=levels).astype({"kind": dtype})


def _memmap(X: np.ndarray) -> object:
    mapped = np.memmap(tempfile.TemporaryFile(), X.dtype, "w+", shape=X.shape)  # noqa: SIM115
    mapped[:] = X
    return mapped


def _draws(X: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).random(X.shape)


def _gaps(X: np.ndarray) -> np.ndarray:
    return np.where(_draws(X) < SHARE_MISSING, np.nan, X)


def _sparse(X: np.ndarray) -> object:
    from scipy.sparse import csr_array

    return csr_array(X * (_draws(X) < SHARE_STORED))


FORMS: dict[str, Callable[[np.ndarray], object]] = {
    "array": np.asarray,
    "weighted": np.asarray,
    "fortran": np.asfortranarray,
    "list": np.ndarray.tolist,
    "uint8": lambda X: np.clip(X + 100, 0, 255).astype(np.uint8),
    "float16": lambda X: X.astype(np.float16),
    "memmap": _memmap,
    "frame": _frame,
    "polars": _polars,
    "arrow": _arrow,
    "categories": lambda X: _with_levels(X, "category"),
    "text": lambda X: _with_levels(X, "str"),
    "gaps": _gaps,
    "frame with gaps": lambda X: _frame(_gaps(X)),
    "sparse": _sparse,
}
# Their cells differ from the array's, so a start or bounds that were taken from it do not fit.
OTHER_CELLS = ("uint8", "categories", "text", "sparse")
