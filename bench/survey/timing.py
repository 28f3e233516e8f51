"""Timing, with each side in a process of its own."""

import multiprocessing
import os
import time
import timeit
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from bench.survey.cases import Call
from bench.survey.sides import ours


def best_time(function: Callable) -> float:
    first = timeit.timeit(function, number=1)
    if first > 1.5:
        return first
    second = timeit.timeit(function, number=1)
    n_calls = max(1, int(0.005 / second))
    n_repeats = 5 if second < 0.05 else 1
    return min(second, min(timeit.repeat(function, number=n_calls, repeat=n_repeats)) / n_calls)


def time_side(side: Callable, calls: list[Call]) -> dict[Call, float]:
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some peers print as they train
    times = {}
    for call in calls:
        if function := side(call):
            if side is ours and call.n_rows * call.n_features > 10**5:
                time.sleep(0.12)  # for the BLAS threads that made the data to fall asleep
            times[call] = best_time(function)
    return times


def measure_machine() -> tuple[float, float]:
    """Multiply-adds of float32 a second, and bytes read a second."""
    square, long = np.ones((2000, 2000), np.float32), np.ones((50_000, 1000), np.float32)
    return 2000**3 / best_time(lambda: square @ square), long.nbytes / best_time(
        lambda: long @ long[0]
    )


def in_own_process(function: Callable, *arguments: object) -> object:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
