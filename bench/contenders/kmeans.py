"""k-means. Each timed call returns the centers."""

from bench.contenders import common_start, tell_blas_of_avx512

N_ITERATIONS = 20


def _scikit_learn_style(model_class, X, k):
    model = model_class(k, init=common_start(X, k), n_init=1, max_iter=N_ITERATIONS, tol=0)
    return lambda: model.fit(X).cluster_centers_


def ours(X, k):
    from instar import KMeans

    return _scikit_learn_style(KMeans, X, k)


def scikit_learn(X, k):
    from sklearn.cluster import KMeans

    return _scikit_learn_style(KMeans, X, k)


def faiss_cpu(X, k):
    tell_blas_of_avx512()
    import faiss

    start = common_start(X, k)

    def run():
        model = faiss.Kmeans(
            X.shape[1],
            k,
            niter=N_ITERATIONS,
            min_points_per_centroid=1,
            max_points_per_centroid=len(X),
        )
        model.train(X, init_centroids=start)
        return model.centroids

    return run


def super_kmeans(X, k):
    tell_blas_of_avx512()
    from superkmeans import SuperKMeans

    # It picks its own start, and its winners are approximate above 256 clusters.
    settings = {
        "hierarchical": False,
        "iters": N_ITERATIONS,
        "sampling_fraction": 1.0,
        "early_termination": False,
        "max_points_per_cluster": len(X),
    }
    return lambda: SuperKMeans(k, X.shape[1], **settings).train(X)


def ours_default(X, k):
    from instar import KMeans

    return lambda: KMeans(k, random_state=0).fit(X).cluster_centers_


def scikit_learn_default(X, k):
    from sklearn.cluster import KMeans

    return lambda: KMeans(k, random_state=0).fit(X).cluster_centers_


FROM_START = {
    "instar": ours,
    "scikit-learn": scikit_learn,
    "faiss": faiss_cpu,
    "superkmeans": super_kmeans,
}
DEFAULT = {"instar": ours_default, "scikit-learn": scikit_learn_default}
