"""Each row is scored and then learned. A size is the side of a square of units.

A model without an `outlier_score` predicts, and one that needs labels gets three classes.
The rows are put into each library's form beforehand. Each timed call returns the count of units.
"""

from functools import partial

import numpy as np

N_FIRST_ROWS = 2000  # which a model has learned before it is timed


def ours(name, X, side):
    import instar

    model, labels = MODELS[name](instar, X, side), (X[:, :2] > np.median(X[:, :2], 0)).sum(axis=1)
    model.partial_fit(X[:N_FIRST_ROWS], labels[:N_FIRST_ROWS])
    score = getattr(model, "outlier_score", model.predict)
    rows = list(zip(X[:, None], labels[:, None], strict=True))

    def run():
        for row, label in rows:
            score(row)
            model.partial_fit(row, label)
        return count_units(model)

    return run


def count_units(model):
    model = getattr(model, "som_", model)
    return len(getattr(model, "counts_", getattr(model, "cluster_centers_", [model])))


def river_kmeans(X, side):
    from river.cluster import KMeans

    model, rows = KMeans(side**2, seed=0), [dict(enumerate(cells)) for cells in X.tolist()]

    def run():
        for row in rows:
            model.predict_one(row)
            model.learn_one(row)
        return len(model.centers)

    return run


def _full(side):
    return {"max_categories": side**2, "on_full": "evict"}


MODELS = {
    "KMeans": lambda instar, X, side: instar.KMeans(side**2),
    "KMeans, halflife": lambda instar, X, side: instar.KMeans(side**2, halflife=1000),
    "KMeans, scaled": lambda instar, X, side: instar.KMeans(side**2, scale="standard"),
    "FuzzyCMeans": lambda instar, X, side: instar.FuzzyCMeans(side**2),
    "CompetitiveLearning": lambda instar, X, side: instar.CompetitiveLearning(side**2),
    "SOM": lambda instar, X, side: instar.SOM((side, side)),
    "NeuralGas": lambda instar, X, side: instar.NeuralGas(side**2),
    "GrowingNeuralGas": lambda instar, X, side: instar.GrowingNeuralGas(side**2),
    "ART1": lambda instar, X, side: instar.ART1(binarize=float(np.median(X)), **_full(side)),
    "ART2A": lambda instar, X, side: instar.ART2A(**_full(side)),
    "FuzzyART": lambda instar, X, side: instar.FuzzyART(0.9, **_full(side)),
    "HypersphereART": lambda instar, X, side: instar.HypersphereART(0.9, **_full(side)),
    "FuzzyARTMAP": lambda instar, X, side: instar.FuzzyARTMAP(**_full(side)),
    "LVQ": lambda instar, X, side: instar.LVQ(side**2 // 3),
    "SOMClassifier": lambda instar, X, side: instar.SOMClassifier((side, side)),
    "SOMRegressor": lambda instar, X, side: instar.SOMRegressor((side, side)),
    "Instar": lambda instar, X, side: instar.Instar(),
}


CONTENDERS = {f"instar {name}": partial(ours, name) for name in MODELS}
CONTENDERS["River"] = river_kmeans
