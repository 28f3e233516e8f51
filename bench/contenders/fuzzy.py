"""Fuzzy c-means. Each timed call returns the centers."""

import numpy as np

from bench.contenders import common_start

N_ITERATIONS = 10


def ours(X, size):
    from instar import FuzzyCMeans

    X, (k, m) = X.astype(np.float64), size
    model = FuzzyCMeans(k, m=m, init=common_start(X, k), max_iter=N_ITERATIONS, tol=0)
    return lambda: model.fit(X).cluster_centers_


def fuzzy_c_means(X, size):
    from fcmeans import FCM

    X, (k, m) = X.astype(np.float64), size

    def run():
        # It starts from random memberships, and cannot be given centers.
        model = FCM(n_clusters=k, m=m, max_iter=N_ITERATIONS, error=1e-9, random_state=0)
        model.fit(X)
        return model.centers

    return run


def scikit_fuzzy(X, size):
    from skfuzzy.cluster import cmeans, cmeans_predict

    X, (k, m) = X.astype(np.float64), size
    # It starts from memberships: those of our start, made outside the timing.
    start = cmeans_predict(X.T, common_start(X, k), m, error=0, maxiter=1, seed=0)[0]
    return lambda: cmeans(X.T, k, m, error=0, maxiter=N_ITERATIONS, init=start)[0]


CONTENDERS = {"instar": ours, "fuzzy-c-means": fuzzy_c_means, "scikit-fuzzy": scikit_fuzzy}
