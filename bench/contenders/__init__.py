"""How each library is called. Imports are local, so that a process loads only its own."""

import os

import numpy as np

# The argument of `pip install`, by the name of the module that is missing.
INSTALL = {
    "artlib": "artlib",
    "faiss": "faiss-cpu",
    "fastersom": "--no-deps fastersom",
    "fcmeans": "--no-deps fuzzy-c-means",
    "skfuzzy": "scikit-fuzzy",
    "minisom": "minisom",
    "numbasom": "numbasom",
    "pyFlowSOM": "--no-deps pyflowsom",
    "river": "river",
    "sklearn": "scikit-learn",
    "sklvq": "--no-deps sklvq",
    "superkmeans": "superkmeans",
    "torch": "torch (a CPU build will do)",
}


def tell_blas_of_avx512() -> None:
    """Call before importing a peer whose copy of OpenBLAS takes new processors for old."""
    from instar import runtime_info

    if "avx512" in runtime_info()["simd_available"]:
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"


def common_start(X: np.ndarray, n_units: int) -> np.ndarray:
    """Random rows that differ, so that no library has an empty cluster to treat its own way."""
    drawn = X[np.random.default_rng(0).permutation(X.shape[0])[: 4 * n_units]]
    drawn = drawn if isinstance(drawn, np.ndarray) else drawn.toarray()
    return drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[:n_units]]
