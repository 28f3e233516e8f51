"""Times one contender on one case, in a process of its own."""

import multiprocessing
import os
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench.contenders import INSTALL

_LEAST_SECONDS = 0.02  # for which a briefer call is repeated


class Measurement(NamedTuple):
    seconds: float
    extra_bytes: int | None  # at the peak of the first call; measured on Linux only
    result: Any


class Absent(Exception):
    """A contender has no time to show. The message says why."""


def save_rows(X: Any, folder: Path) -> Path:
    if isinstance(X, np.ndarray):
        np.save(folder / "rows.npy", X)
        return folder / "rows.npy"
    from scipy.sparse import save_npz

    save_npz(folder / "rows.npz", X, compressed=False)
    return folder / "rows.npz"


def _load_rows(data_file: Path) -> Any:
    if data_file.suffix == ".npy":
        return np.load(data_file)
    from scipy.sparse import load_npz

    return load_npz(data_file)


def measure(
    contender: Callable, data_file: Path, size: Any, n_repeats: int, time_limit: float
) -> Measurement:
    """The best of a few calls. A call that passes the time limit is stopped."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(sender, contender, data_file, size, n_repeats))
    process.start()
    sender.close()
    calls: list[Measurement] = []
    try:
        if failure := receiver.recv():
            raise Absent(failure)
        # The first call warms up, and counts only if it is the best all the same.
        while len(calls) <= n_repeats and (len(calls) < 2 or calls[-1].seconds < time_limit / 4):
            if not receiver.poll(time_limit):
                break
            calls.append(receiver.recv())
    except EOFError:
        raise Absent("failed") from None
    finally:
        process.join(1)
        process.kill()
        process.join()
    if not calls:
        raise Absent(f"stopped after {time_limit:g} s")
    return min(calls, key=lambda call: call.seconds)._replace(extra_bytes=calls[0].extra_bytes)


def _run(sender: Any, contender: Callable, data_file: Path, size: Any, n_repeats: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some peers print as they train
    try:
        call = contender(_load_rows(data_file), size)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        sender.send(f"missing: pip install {INSTALL.get(module, module)}")
        return
    sender.send(None)
    for _ in range(n_repeats + 1):
        before = _reset_peak_memory()
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        extra_bytes = None if before is None else _peak_memory() - before
        # Resetting the peak leaves caches cold, which would be most of a brief call's time.
        while time.perf_counter() - start < _LEAST_SECONDS:
            seconds = min(seconds, timeit.timeit(call, number=1))
        sender.send(Measurement(seconds, extra_bytes, result))


def _reset_peak_memory() -> int | None:
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return _peak_memory()


def _peak_memory() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
