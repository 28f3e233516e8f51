"""A kernel's loop of rounds gives what the rule's pieces give, one round at a time."""

import numpy as np
import pytest
from helpers import assert_close, blobs, take_single_rounds
from numpy.testing import assert_array_equal

from instar import SOM, FuzzyCMeans, KMeans
from instar._training import rounds

FAR = 1e4  # from every row, so that the unit starts without any
MODELS = {
    "k-means": lambda start: KMeans(6, init=start),
    "k-means, cosine": lambda start: KMeans(6, init=start, metric="cosine"),
    "k-means, cut short": lambda start: KMeans(6, init=start, max_iter=3),
    "fuzzy": lambda start: FuzzyCMeans(6, init=start, m=1.01, tol=1e-4),
    "fuzzy, cut short": lambda start: FuzzyCMeans(6, init=start, m=1.5, max_iter=3),
    "map": lambda start: SOM((2, 3), init=start, lattice="hex", n_epochs=5),
    "map that settles": lambda start: SOM(6, init=start, sigma=0.4, n_epochs=99, tol=1e-3),
}


def take_two_rounds_a_call(monkeypatch):
    monkeypatch.setattr(rounds, "_MOST_ROUNDS_A_CALL", 2)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("change", [take_single_rounds, take_two_rounds_a_call])
@pytest.mark.parametrize("share_missing", [0, 0.2])
@pytest.mark.parametrize("name", MODELS)
def test_the_cutting_of_rounds_changes_nothing(
    name, share_missing, change, target, dtype, rng, monkeypatch
):
    X = blobs(rng, 203, 11, spread=1, dtype=dtype)[0]
    start, weights = X[:6].copy(), rng.integers(3, size=len(X))
    start[4:] = FAR
    X[rng.random(X.shape) < share_missing] = np.nan
    looped = MODELS[name](start).fit(X, sample_weight=weights)
    change(monkeypatch)
    cut = MODELS[name](start).fit(X, sample_weight=weights)
    assert_array_equal(cut.cluster_centers_, looped.cluster_centers_)
    assert_array_equal(cut.labels_, looped.labels_)
    assert_array_equal(cut.counts_, looped.counts_)
    assert_close(cut.history_, looped.history_)
