"""Self-organizing maps, square and rectangular. Each timed call returns the prototypes."""

from functools import partial

import numpy as np

from bench.contenders import common_start

N_EPOCHS = 10
LAST_SIGMA = 0.5


def first_sigma(side):
    return 0.3 * side


def _shape_of(size):
    """A batch map's size is the side of a square, or two sides with the longer first."""
    return size if isinstance(size, tuple) else (size, size)


def ours_batch(X, size):
    from instar import SOM

    height, width = _shape_of(size)
    sigma, start = (first_sigma(height), LAST_SIGMA), common_start(X, height * width)
    model = SOM((height, width), n_epochs=N_EPOCHS, sigma=sigma, init=start)
    return lambda: model.fit(X).cluster_centers_


def faster_som(X, size):
    from fastersom import SOM

    height, width = _shape_of(size)
    # Its schedule would reach `sigma_final` one epoch after the last. This makes it ours.
    ratio = (LAST_SIGMA / first_sigma(height)) ** (N_EPOCHS / (N_EPOCHS - 1))
    model = SOM(
        height,
        width,
        N_EPOCHS,
        sigma_initial=first_sigma(height),
        sigma_final=first_sigma(height) * ratio,
        init=common_start(X, height * width),
        device="cpu",
    )
    return lambda: model.fit(X).weights_


def mini_som(X, size, is_batch):
    from minisom import MiniSom

    X, (height, width) = X.astype(np.float64), _shape_of(size)
    start = common_start(X, height * width).reshape(height, width, -1)

    def run():
        model = MiniSom(height, width, X.shape[1], sigma=first_sigma(height), random_seed=0)
        model.get_weights()[:] = start
        if is_batch:
            model.train_batch_offline(X, N_EPOCHS)
        else:
            model.train_random(X, len(X))
        return model.get_weights()

    return run


def ours_online(X, side, dtype, last_sigma=0.1):
    """The two fast peers end by moving the winner alone, as a `last_sigma` of 0.1 does."""
    from instar import SOM

    X = X.astype(dtype)
    sigma = (first_sigma(side), last_sigma)
    start = common_start(X, side**2)
    model = SOM(
        (side, side), algorithm="online", n_epochs=1, sigma=sigma, init=start, random_state=0
    )
    return lambda: model.fit(X).cluster_centers_


def numba_som(X, side):
    from numbasom import SOM

    X = X.astype(np.float64)
    return lambda: SOM((side, side)).train(X, len(X))  # from its own random start


def flow_som(X, side):
    from pyFlowSOM import som

    X = np.asfortranarray(X, np.float64)
    start = common_start(X, side**2)
    return lambda: som(X, side, side, rlen=1, nodes=start.copy())


def ours_stream(X, side, balance="map"):
    from instar import SOM, CompetitiveLearning

    settings = {"init": common_start(X, side**2), "horizon": len(X)}
    if balance == "map":
        return lambda: SOM((side, side), **settings).partial_fit(X).cluster_centers_
    settings["balance"] = balance
    return lambda: CompetitiveLearning(side**2, **settings).partial_fit(X).cluster_centers_


STEPS = {"instar SOM": ours_stream} | {
    f"instar layer, {balance or 'plain'}": partial(ours_stream, balance=balance)
    for balance in (None, "conscience", "frequency", "rival")
}
BATCH = {"instar": ours_batch, "fastersom": faster_som, "MiniSom": partial(mini_som, is_batch=True)}
ONLINE = {
    "instar float32": partial(ours_online, dtype=np.float32),
    "instar float32, default end": partial(ours_online, dtype=np.float32, last_sigma=LAST_SIGMA),
    "instar float64": partial(ours_online, dtype=np.float64),
    "numbasom": numba_som,
    "pyflowsom": flow_som,
    "MiniSom": partial(mini_som, is_batch=False),
}
