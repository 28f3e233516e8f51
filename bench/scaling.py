"""How time and memory follow rows, threads, missing cells and a Dask cluster.

Run `python -m bench.scaling`, or name some of its parts. The last needs `dask[distributed]`.
"""

import argparse
import time
import timeit
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

import instar
from bench import datasets
from bench.contenders import common_start
from instar._base.runtime import core

MOST_IN_LOCKSTEP = 16  # threads
MANY_CORES = (16, 64)

MODELS = {
    "KMeans": lambda X, **more: instar.KMeans(256, init=X[:256], max_iter=20, tol=0, **more),
    "SOM": lambda X, **more: instar.SOM((20, 20), init=X[:400], n_epochs=10, **more),
    "FuzzyCMeans": lambda X, **more: instar.FuzzyCMeans(
        20, m=1.1, init=X[:20], max_iter=10, tol=0, **more
    ),
}


def header(*titles: str) -> str:
    return f"\n| {' | '.join(titles)} |\n|---{'|--:' * (len(titles) - 1)}|"


def seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=3))


def peak_bytes(call: Callable[[], object]) -> int:
    """Of the arrays; a kernel's scratch is not traced."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def many_patches(n_copies: int) -> np.ndarray:
    X = np.tile(datasets.patches(), (n_copies, 1))
    return X + np.float32(0.01) * np.random.default_rng(0).standard_normal(X.shape, np.float32)


def rows_and_threads() -> None:
    large = many_patches(10)
    small = large[:200_000].copy()
    print(
        header("Model", "Speed on two threads", "Time for 10x the rows", "Memory for 10x the rows")
    )
    for name, make in MODELS.items():
        fits = [
            lambda X=X, n=n, make=make: make(X, n_threads=n).fit(X)
            for X, n in [(small, 2), (large, 2), (large, 1)]
        ]
        few, many, alone = map(seconds, fits)
        memory = peak_bytes(fits[1]) / peak_bytes(fits[0])
        print(f"| {name} | {alone / many:.2f}x | {many / few:.1f}x | {memory:.1f}x |")


class Timeline(NamedTuple):
    """A call on one core. For each loop: the threads that could share it, and the seconds of all
    its tasks and of the longest.
    """

    seconds: float
    widths: np.ndarray
    totals: np.ndarray
    longest: np.ndarray

    def serial_share(self) -> float:
        return 1 - self.totals[self.widths > 1].sum() / self.seconds

    def speed_on(self, n_cores: int) -> float:
        """An upper estimate: it charges nothing for waking threads, or for sharing memory."""
        shared = np.maximum(self.totals / np.clip(self.widths, 1, n_cores), self.longest)
        return self.seconds / (self.seconds - self.totals.sum() + shared.sum())


def timeline_of(fit: Callable[[int], object]) -> Timeline:
    """`fit` takes a count of threads. It plans for many, and one runs and times each task."""
    runs = []
    for _ in range(3):
        core.time_loops(loops := [])
        try:
            start = time.perf_counter()
            fit(max(MANY_CORES))
            runs.append(Timeline(time.perf_counter() - start, *np.reshape(loops, (-1, 3)).T))
        finally:
            core.time_loops(None)
    return min(runs, key=lambda run: run.seconds)


LARGE_FITS = MODELS | {
    "KMeans, default": lambda X, **more: instar.KMeans(256, random_state=0, **more),
    "SOM, default": lambda X, **more: instar.SOM((20, 20), random_state=0, **more),
}


def serial_shares() -> None:
    estimates = (f"Speed on {n_cores} cores, estimated" for n_cores in MANY_CORES)
    print(header("Model", "Data", "One core, s", "Serial share", *estimates))
    for title, X in {"patches x 5": many_patches(5), "fashion": datasets.fashion()}.items():
        for name, make in LARGE_FITS.items():
            run = timeline_of(lambda n, X=X, make=make: make(X, n_threads=n).fit(X))
            speeds = " | ".join(f"{run.speed_on(n_cores):.0f}x" for n_cores in MANY_CORES)
            print(
                f"| {name} | {title} | {run.seconds:.2f} | {run.serial_share():.1%} | {speeds} |",
                flush=True,
            )


def serial_shares_of_steps() -> None:
    """ART's loops are timed. Lockstep is no loop, so its share follows from two threads' gain."""
    estimates = (f"Speed on {n_cores} cores, estimated" for n_cores in MANY_CORES)
    print(header("Model", "Data", "One core, s", "Serial share", *estimates))
    patches, fashion = datasets.patches()[:40_000], datasets.fashion()[:8_000]
    for title, X, vigilance in ("patches", patches, 0.85), ("fashion", fashion, 0.6):
        art = partial(instar.FuzzyART, vigilance, bounds=(0, 1), n_epochs=1)
        run = timeline_of(lambda n, X=X, art=art: art(n_threads=n).fit(X))
        rows = {"FuzzyART": (run.seconds, run.serial_share(), map(run.speed_on, MANY_CORES))}
        som = partial(instar.SOM, (40, 40), algorithm="online", n_epochs=1, init=X[:1600])
        one, two = (seconds(partial(som(n_threads=n).fit, X)) for n in (1, 2))
        share = min(max(2 * two / one - 1, 0), 1)
        speeds = (1 / (share + (1 - share) / min(n, MOST_IN_LOCKSTEP)) for n in MANY_CORES)
        rows["SOM((40, 40)), online"] = one, share, speeds
        for name, (alone, share, speeds) in rows.items():
            cells = " | ".join(f"{speed:.1f}x" for speed in speeds)
            print(f"| {name} | {title} | {alone:.2f} | {share:.1%} | {cells} |", flush=True)


def small_fits_in_threads() -> None:
    """Each fit is left at its default count of threads, as most callers would leave it."""
    digits, small = datasets.digits(), datasets.small_mixture()
    fits = {
        "digits, 10 clusters": (digits, partial(instar.KMeans, 10, init=common_start(digits, 10))),
        "2,000 x 13, 9 clusters": (small, partial(instar.KMeans, 9, init=common_start(small, 9))),
        "digits, 10 clusters, default": (digits, partial(instar.KMeans, 10, random_state=0)),
        "digits, 15 x 14 map": (digits, partial(instar.SOM, (15, 14), init=digits[:210])),
        "digits, 10 fuzzy clusters": (
            digits,
            partial(instar.FuzzyCMeans, 10, m=1.1, init=digits[:10]),
        ),
    }
    print(header("Fits a second, from Python threads", "1", "2", "8", "1, on one core"))
    for name, (X, make) in fits.items():

        def fit(_: object, X=X, make=make, n_threads: int | None = None) -> None:
            make(n_threads=n_threads).fit(X)

        n_fits = 8 * (1 + int(0.02 / seconds(partial(fit, None))))
        rates = []
        for n_callers, call in [(1, fit), (2, fit), (8, fit), (1, partial(fit, n_threads=1))]:
            with ThreadPoolExecutor(n_callers) as callers:
                run = partial(callers.map, call, range(n_fits))
                rates.append(n_fits / seconds(lambda run=run: list(run())))
        print(f"| {name} | {' | '.join(f'{rate:,.0f}' for rate in rates)} |")


def missing_cells() -> None:
    print(header("A tenth of the cells missing", "Time over complete data"))
    for data, dtype, metric in [
        (datasets.pixels, "float32", "euclidean"),
        (datasets.pixels, "float32", "cosine"),
        (datasets.patches, "float32", "euclidean"),
        (datasets.patches, "float64", "euclidean"),
        (datasets.patches, "float32", "cosine"),
        (datasets.noise, "float32", "euclidean"),
        (datasets.noise, "float32", "cosine"),
        (datasets.fashion, "float32", "euclidean"),
        (datasets.fashion, "float32", "cosine"),
    ]:
        X = data()[: 20_000 if data is datasets.fashion else 100_000].astype(dtype)
        gapped = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
        som = partial(instar.SOM, (20, 20), init=X[:400], metric=metric)
        models = {
            "batch map": som(algorithm="batch", n_epochs=10),
            "online map": som(algorithm="online", n_epochs=1),
            "KMeans": MODELS["KMeans"](X, metric=metric),
        }
        for name, model in models.items():
            whole, holed = (
                seconds(lambda rows=rows, model=model: model.fit(rows)) for rows in (X, gapped)
            )
            print(f"| {data.__name__}, {dtype}, {metric}, {name} | {holed / whole:.1f}x |")


def _bytes_received() -> int:
    """On the loopback interface, which carries all that the cluster sends."""
    import psutil

    return sum(
        counters.bytes_recv
        for name, counters in psutil.net_io_counters(pernic=True).items()
        if name.startswith("lo")
    )


def dask_cluster() -> None:
    import dask.array
    from distributed import Client, LocalCluster, wait

    X = many_patches(25)
    local = {
        name: seconds(lambda make=make: make(X, n_threads=2).fit(X))
        for name, make in MODELS.items()
    }
    print(
        header(f"{len(X):,} x 32", "Two threads, s", "Two workers, s", "Ratio", "kB an iteration")
    )
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):
        parts = client.scatter(np.array_split(X, 4))
        shape = (len(X) // 4, X.shape[1])
        table = dask.array.concatenate(
            [dask.array.from_delayed(part, shape, X.dtype) for part in parts]
        ).persist()
        wait(table)
        for name, make in MODELS.items():
            spread = seconds(lambda make=make: make(X).fit(table))
            ratio = spread / local[name]
            before = _bytes_received()
            n_iterations = make(X).fit(table).n_iter_
            traffic = (_bytes_received() - before) / n_iterations
            print(
                f"| {name} | {local[name]:.2f} | {spread:.2f} | {ratio:.2f} | {traffic / 1e3:.0f} |"
            )


PARTS = {
    "rows": rows_and_threads,
    "serial": serial_shares,
    "steps": serial_shares_of_steps,
    "small": small_fits_in_threads,
    "missing": missing_cells,
    "dask": dask_cluster,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.scaling", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    names = parser.parse_args().parts or PARTS
    if unknown := set(names) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in names:
        PARTS[name]()
