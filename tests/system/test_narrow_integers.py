"""On Windows, NumPy 1 makes int32 by default, and kernels take only indices of a pointer's size."""

import numpy as np
import pytest
from models import MODELS, for_each

from instar import SOM


@pytest.fixture(autouse=True)
def narrow_default(monkeypatch):
    def narrowed(make, n_before_dtype):
        def call(*arguments, **options):
            made = make(*arguments, **options)
            is_default = len(arguments) <= n_before_dtype and "dtype" not in options
            return made.astype(np.int32) if is_default and made.dtype == np.int64 else made

        return call

    monkeypatch.setattr(np, "arange", narrowed(np.arange, 3))
    monkeypatch.setattr(np, "full", narrowed(np.full, 2))


@for_each(MODELS)
def test_every_model_fits_and_streams(make, rng):
    X, y = rng.random((60, 3)), np.arange(60) % 2
    assert make().fit(X, y).partial_fit(X, y).predict(X).shape == (60,)


@pytest.mark.parametrize("method", ["links", "ward", "average", "kmeans"])
def test_segments(method, rng):
    X = rng.random((200, 3))
    assert SOM((4, 4)).fit(X).segment(3, X=X, method=method).n_segments_ == 3
