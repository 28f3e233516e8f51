import os
import subprocess
import sys
import textwrap

import numpy as np

from instar._training.rounds import Looping

METRICS = ["euclidean", "manhattan", "chebyshev", "cosine", "dot"]


def assert_close(actual, expected, dtype=np.float64):
    """Equal but for the rounding of a long computation in `dtype`."""
    tolerance = 2e-5 if dtype == np.float32 else 1e-11
    scale = np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def blobs(rng, n_rows=300, n_features=5, n_blobs=4, spread=10, dtype=np.float64):
    labels = np.arange(n_rows) % n_blobs
    means = spread * rng.normal(size=(n_blobs, n_features))
    return (means[labels] + rng.normal(size=(n_rows, n_features))).astype(dtype), labels


def sparse_rows(rng, n_rows, n_features, dtype=np.float64, density=0.15):
    """A dense array of mostly zeros. One row in eleven, from the first, has nothing else."""
    X = rng.normal(size=(n_rows, n_features)) * (rng.random((n_rows, n_features)) < density)
    X[::11] = 0
    return X.astype(dtype)


def run_python(code, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=300,
    )


def output_of(code, **environment):
    result = run_python(code, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def take_single_rounds(monkeypatch):
    """Python takes each round of a batch rule, as it does for rows in several parts."""
    never = property(lambda run: False, lambda run, value: None)
    monkeypatch.setattr(Looping, "can_loop", never, raising=False)
