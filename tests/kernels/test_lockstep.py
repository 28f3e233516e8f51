"""Threads that share out a model's units give the bits of one thread, even if they stall."""

import os
import pickle
import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest

from instar import SOM, CompetitiveLearning, GrowingNeuralGas, KMeans, NeuralGas, SOMRegressor
from instar._base.machine import lockstep_cpus
from instar._base.runtime import core
from instar._models.clusters import competitive, kmeans
from instar._models.gases import growing_neural_gas, neural_gas
from instar._training.online import kohonen

METRICS = core.METRICS
ENDLESS = 600  # seconds
N_FEATURES = 330  # enough for several threads, with 195 units

MODELS = [
    *(
        SOM((13, 15), metric=metric, lattice="hex", sigma=(4, 0.2), init="random")
        for metric in METRICS
    ),
    SOM((13, 15), neighborhood="mexican_hat", wrap=True, init="random"),
    SOM((5, 6, 7), neighborhood="bubble", init="noise"),
    SOMRegressor((13, 15), init="random"),
    *(CompetitiveLearning(195, balance=balance) for balance in (None, *core.BALANCES)),
    KMeans(195),
]


def copy_of(model):
    return pickle.loads(pickle.dumps(model))


@contextmanager
def lockstep(seconds_to_stall):
    """Waits for every thread, however busy the machine. Yields the kernel's reports."""
    reports = []

    def spy(learn):
        return lambda *arguments: reports.append(learn(*arguments))

    core.set_cpu_count(core.MAX_THREADS)
    core.set_patience(ENDLESS, seconds_to_stall)
    try:
        with (
            patch.object(kohonen, "learn_map", spy(core.learn_map)),
            patch.object(kmeans, "learn_winners", spy(core.learn_winners)),
            patch.object(competitive, "learn_winners", spy(core.learn_winners)),
            patch.object(neural_gas, "learn_gas", spy(core.learn_gas)),
            patch.object(growing_neural_gas, "learn_growing_gas", spy(core.learn_growing_gas)),
        ):
            yield reports
    finally:
        core.set_patience(0, 0)
        core.set_cpu_count(lockstep_cpus())


def learn_chunk(started, X, y, n_threads, seconds_to_stall):
    """All that the model then holds, the threads in lockstep, and the steps that they took."""
    model = copy_of(started).set_params(n_threads=n_threads)
    with lockstep(seconds_to_stall) as reports:
        model.partial_fit(X, y, sample_weight=1 + y.round())
    [(n_members, n_steps)] = reports
    arrays = []
    pickle.dumps(model, protocol=5, buffer_callback=arrays.append)
    return [array.raw().tobytes() for array in arrays], n_members, n_steps


def start_stream(model, n_rows, scale, dtype, rng):
    """The model after a first chunk, and the rows and targets of a second."""
    X = (scale * rng.integers(0, 2, (250 + n_rows, N_FEATURES))).astype(dtype)
    y = rng.random(len(X))
    if isinstance(model, SOM):
        X[::9, ::4] = np.nan
    model = copy_of(model).set_params(n_threads=1, random_state=0)
    return model.partial_fit(X[:250], y[:250]), X[250:], y[250:]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("scale", [1, 1e25])
def test_threads_that_share_the_units_give_the_same_bits(model, scale, target, dtype, rng):
    started, X, y = start_stream(model, 70, scale, dtype, rng)
    expected, n_members, n_steps = learn_chunk(started, X, y, 1, ENDLESS)
    assert expected
    assert (n_members, n_steps) == (1, 0)
    n_threads = 2 if scale == 1e25 else 3  # waits are long on a busy machine, so one count each
    assert learn_chunk(started, X, y, n_threads, ENDLESS) == (expected, n_threads, len(X))


def start_gas(kind, shape, n_rows, dtype, rng):
    """As `start_stream`, for a gas that is large enough for a crew of three."""
    X = rng.normal(size=(shape[0] + n_rows, shape[1])).astype(dtype)
    X[shape[0] :: 9, ::4] = np.nan
    gas = kind(shape[0], init=X[: shape[0]], n_threads=1).partial_fit(X[: shape[0]])
    if kind is GrowingNeuralGas:
        gas._growth.n_waited[0] = 0  # in place of the many rows in which given units settle
        gas.set_params(split_every=5)
    return gas, X[shape[0] :], rng.random(n_rows)


@pytest.mark.parametrize("kind", [NeuralGas, GrowingNeuralGas])
@pytest.mark.parametrize("shape", [(70, 2200), (5001, 27)], ids=["rowwise", "in strips"])
def test_a_crew_that_shares_the_sweeps_gives_the_same_bits(kind, shape, target, dtype, rng):
    started, X, y = start_gas(kind, shape, 70, dtype, rng)
    expected = learn_chunk(started, X, y, 1, ENDLESS)[0]
    assert learn_chunk(started, X, y, 3, ENDLESS) == (expected, 3, len(X))


def stall_on_one_cpu():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    rng = np.random.default_rng(0)
    models = SOMRegressor((13, 15)), CompetitiveLearning(195, balance="conscience")
    streams = [start_stream(model, 5000, 1, np.float32, rng) for model in models]
    for started, X, y in [*streams, start_gas(NeuralGas, (500, 330), 5000, np.float32, rng)]:
        learned, n_members, n_steps = learn_chunk(started, X, y, 3, 0)
        assert n_members == 3
        assert 0 < n_steps < len(X)
        assert learned == learn_chunk(started, X, y, 1, 0)[0]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="pins threads to one CPU")
def test_threads_that_stall_leave_the_rest_to_one():
    """In a new process, as the pool's threads keep the CPUs that they started with."""
    subprocess.run([sys.executable, __file__], check=True)


if __name__ == "__main__":
    stall_on_one_cpu()
