"""Rows and centers on which a bound is likely to fail."""

HAZARDS = ["near ties", "twins", "far row", "far unit", "offset", "uneven", "huge", "tiny"]


def hazardous(rng, dtype, n_features, n_units, hazards):
    centers, X = rng.normal(size=(n_units, n_features)), rng.normal(size=(260, n_features))
    if "twins" in hazards:
        noise = rng.normal(size=centers[1::2].shape) * 10.0 ** rng.integers(-17, -2)
        centers[1::2] = centers[:-1:2] + noise
    if "near ties" in hazards:
        X = centers[rng.integers(n_units, size=(2, 260))].mean(0) + X * 10.0 ** rng.integers(-9, -2)
    if "far row" in hazards:
        X[::50] *= 10.0 ** rng.integers(2, 9)
    if "far unit" in hazards:
        centers[-1] *= 10.0 ** rng.integers(2, 9)
    scale = 10.0 ** rng.uniform(-4, 3, n_features) if "uneven" in hazards else 1
    scale *= 1e22 if "huge" in hazards else 1e-22 if "tiny" in hazards else 1
    offset = 10.0 ** rng.integers(1, 7) * ("offset" in hazards)
    return (((points + offset) * scale).astype(dtype) for points in (X, centers))
