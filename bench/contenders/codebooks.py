"""Large codebooks. A fit labels every row, as instar's always does, and returns the centers."""

import numpy as np

from bench.contenders import tell_blas_of_avx512
from bench.contenders.kmeans import ours_default

BLOCK_COLUMNS = 16  # of a product quantizer
N_QUERIES = 500


def ours_tree(X, k):
    from instar import KMeans

    model = KMeans(k, init="tree", max_iter=2, refine=False, random_state=0)
    return lambda: model.fit(X).cluster_centers_


def super_kmeans(X, k):
    tell_blas_of_avx512()
    from superkmeans import SuperKMeans

    def run():
        model = SuperKMeans(k, X.shape[1])
        centers = model.train(X)
        model.assign(X, centers)
        return centers

    return run


def faiss_default(X, k):
    tell_blas_of_avx512()
    import faiss

    def run():
        model = faiss.Kmeans(X.shape[1], k)
        model.train(X)
        model.assign(X)
        return model.centroids

    return run


def blocks_of(X):
    return np.hsplit(X, X.shape[1] // BLOCK_COLUMNS)


def ours_product(X, k):
    fits = [ours_default(block, k) for block in blocks_of(X)]
    return lambda: [fit() for fit in fits]


def faiss_product(X, k):
    tell_blas_of_avx512()
    import faiss

    def run():
        model = faiss.ProductQuantizer(X.shape[1], len(blocks_of(X)), k.bit_length() - 1)
        model.train(X)
        model.compute_codes(X)
        return faiss.vector_to_array(model.centroids).reshape(-1, k, BLOCK_COLUMNS)

    return run


def ours_queries(X, size):
    from instar import Codebook

    n_units, n = size
    search, rows = Codebook(X[:n_units]).search, list(X[-N_QUERIES:, None])
    return lambda: [search(row, n)[0] for row in rows]


def faiss_queries(X, size):
    import faiss

    n_units, n = size
    index, rows = faiss.IndexFlatL2(X.shape[1]), list(X[-N_QUERIES:, None])
    index.add(X[:n_units])
    return lambda: [index.search(row, n)[1] for row in rows]


TREE = {"instar": ours_tree, "superkmeans": super_kmeans}
DEFAULT = {"instar": ours_default, "faiss": faiss_default}
PRODUCT = {"instar": ours_product, "faiss": faiss_product}
QUERIES = {"instar": ours_queries, "faiss": faiss_queries}
