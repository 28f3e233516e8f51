"""Self-organizing maps, square and rectangular. Each timed call returns the prototypes."""

from functools import partial

import numpy as np

from bench.contenders import common_start

N_EPOCHS = 10
LAST_SIGMA = 0.5


def first_sigma(side):
    return 0.3 * side


def ours_batch(X, side):
    from instar import SOM

    sigma = (first_sigma(side), LAST_SIGMA)
    model = SOM((side, side), n_epochs=N_EPOCHS, sigma=sigma, init=common_start(X, side**2))
    return lambda: model.fit(X).cluster_centers_


def faster_som(X, side):
    from fastersom import SOM

    # Its schedule would reach `sigma_final` one epoch after the last. This makes it ours.
    ratio = (LAST_SIGMA / first_sigma(side)) ** (N_EPOCHS / (N_EPOCHS - 1))
    model = SOM(
        side,
        side,
        N_EPOCHS,
        sigma_initial=first_sigma(side),
        sigma_final=first_sigma(side) * ratio,
        init=common_start(X, side**2),
        device="cpu",
    )
    return lambda: model.fit(X).weights_


def mini_som(X, side, is_batch):
    from minisom import MiniSom

    X = X.astype(np.float64)
    start = common_start(X, side**2).reshape(side, side, -1)

    def run():
        model = MiniSom(side, side, X.shape[1], sigma=first_sigma(side), random_seed=0)
        model.get_weights()[:] = start
        if is_batch:
            model.train_batch_offline(X, N_EPOCHS)
        else:
            model.train_random(X, len(X))
        return model.get_weights()

    return run


def ours_online(X, side, dtype):
    from instar import SOM

    X = X.astype(dtype)
    # The two fast peers end by moving the winner alone, so this does too.
    sigma = (first_sigma(side), 0.1)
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
    "instar float64": partial(ours_online, dtype=np.float64),
    "numbasom": numba_som,
    "pyflowsom": flow_som,
    "MiniSom": partial(mini_som, is_batch=False),
}
