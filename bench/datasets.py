"""The data that the workloads run on. Each function returns float32 rows, or a sparse matrix."""

import ast
import gzip
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

DEBIAN_FASHION = "/usr/share/datasets/fashion-mnist"


class MissingData(Exception):
    """Its message says how to get the data."""


def _picture(name: str = "china.jpg") -> np.ndarray:
    from sklearn.datasets import load_sample_image

    return load_sample_image(name) / np.float32(255)


def pixels() -> np.ndarray:
    """The 273,280 colours of scikit-learn's china.jpg."""
    return _picture().reshape(-1, 3)


def patches() -> np.ndarray:
    """200,000 random 4 x 8 grey windows of that picture."""
    windows = np.lib.stride_tricks.sliding_window_view(_picture().mean(axis=2), (4, 8))
    top, left = np.random.default_rng(0).integers(windows.shape[:2], size=(200_000, 2)).T
    return windows[top, left].reshape(-1, 32)


def _gaussians(n_rows: int, n_features: int, count: int) -> np.ndarray:
    generator = np.random.default_rng(0)
    source = generator.choice(count, n_rows, p=generator.dirichlet(np.full(count, 2.0)))
    means = generator.normal(0, 1.2, (count, n_features))
    widths = generator.uniform(0.4, 1.1, (count, 1))
    return generator.normal(means[source], widths[source]).astype(np.float32)


def colour_patches() -> np.ndarray:
    """300,000 random 4 x 8 colour windows of scikit-learn's two photographs, from 0 to 255."""
    from sklearn.datasets import load_sample_images

    pictures = np.array(load_sample_images().images, np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(pictures, (4, 8), axis=(1, 2))
    picture, top, left = np.random.default_rng(0).integers(windows.shape[:3], size=(300_000, 3)).T
    return windows[picture, top, left].reshape(-1, 96)


def mixture() -> np.ndarray:
    """200,000 rows from 40 Gaussians of uneven size and width, in 32 features."""
    return _gaussians(200_000, 32, 40)


def small_mixture() -> np.ndarray:
    """2,000 rows from 6 such Gaussians, in 13 features."""
    return _gaussians(2_000, 13, 6)


def narrow_mixture() -> np.ndarray:
    """700,000 rows from 15 such Gaussians, in 7 features."""
    return _gaussians(700_000, 7, 15)


def flower() -> np.ndarray:
    """The first 270,000 colours of scikit-learn's flower.jpg."""
    return _picture("flower.jpg").reshape(-1, 3)[:270_000]


def readings() -> np.ndarray:
    """The first 20,000 rows and 9 features of the mixture, in float64."""
    return mixture()[:20_000, :9].astype(np.float64)


def noise() -> np.ndarray:
    """100,000 uniform rows of 128 features: nothing to prune."""
    return np.random.default_rng(0).random((100_000, 128), np.float32)


def narrow_noise() -> np.ndarray:
    """Its first 64 features."""
    return noise()[:, :64].copy()


def _fashion_file(name: str, header_size: int) -> np.ndarray:
    path = Path(os.environ.get("FASHION_MNIST", DEBIAN_FASHION), name)
    if not path.exists():
        raise MissingData(
            f"{path} is missing: `apt install dataset-fashion-mnist`, or set FASHION_MNIST to "
            "the folder that holds it"
        )
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_size)


def fashion() -> np.ndarray:
    """Zalando Research's Fashion-MNIST: 60,000 pictures of 784 pixels."""
    return _fashion_file("train-images-idx3-ubyte.gz", 16).reshape(-1, 784) / np.float32(255)


def fashion_bytes() -> np.ndarray:
    """The same from 0 to 255, which every narrow type holds exactly."""
    return np.rint(255 * fashion())


def labelled_fashion() -> np.ndarray:
    """The same, with the class as one more column."""
    return np.c_[fashion(), _fashion_file("train-labels-idx1-ubyte.gz", 8)]


def labelled_digits() -> np.ndarray:
    """scikit-learn's 1,797 digits of 64 pixels, with the class as one more column."""
    from sklearn.datasets import load_digits

    return np.column_stack(load_digits(return_X_y=True))


def digits() -> np.ndarray:
    """The same without the class."""
    return labelled_digits()[:, :-1].astype(np.float32)


def _functions_of(package: str) -> list[str]:
    texts = []
    for path in sorted(Path(find_spec(package).origin).parent.rglob("*.py")):
        source = path.read_text(errors="replace")
        lines = source.split("\n")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef):
                texts.append("\n".join(lines[node.lineno - 1 : node.end_lineno]))
    return texts


def _tf_idf(*packages: str) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [text for package in packages for text in _functions_of(package)]
    return TfidfVectorizer(token_pattern="[a-z]{2,}", min_df=2).fit_transform(texts)


def few_functions() -> Any:
    """TF-IDF, in float64, of the words in each function of scikit-learn."""
    return _tf_idf("sklearn")


def functions() -> Any:
    """The same of NumPy, SciPy, scikit-learn, pandas and Matplotlib."""
    return _tf_idf("numpy", "scipy", "sklearn", "pandas", "matplotlib")
