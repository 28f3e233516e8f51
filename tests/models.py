"""The models that the shared suites run over."""

from functools import partial

import pytest

from instar import SOM, KMeans

# Each makes a model of six units.
PROTOTYPE_MODELS = {
    "kmeans": partial(KMeans, n_clusters=6, random_state=0),
    "batch som": partial(SOM, shape=(2, 3), random_state=0),
    "online som": partial(SOM, shape=(2, 3), algorithm="online", n_epochs=3, random_state=0),
}
MODELS = PROTOTYPE_MODELS


def for_each(models):
    return pytest.mark.parametrize("make", models.values(), ids=models.keys())


def learned(model):
    """All that a model has learned, as bytes."""
    return model.cluster_centers_.tobytes()
