"""Times every public method on many shapes, and lists the worst first.

A call is judged against the fastest peer that has it, or else against this machine: the time that
its plain arithmetic would take at the peak of a matrix product, or its reading of the rows at the
memory's bandwidth. A call on another form of table is also judged against that on an array. The
rest are listed by their time. Set INSTAR_SIMD or INSTAR_NUM_THREADS to survey another target or
thread count.
"""

import argparse
import math
import os

import numpy as np

from bench.contenders import INSTALL
from bench.survey.cases import WITHOUT_ROWS, Call, all_calls, on_array
from bench.survey.sides import PEERS, n_passes, ours
from bench.survey.timing import in_own_process, measure_machine, time_side


def machine_time(call: Call, peak: float, bandwidth: float) -> float:
    n_bytes = call.n_rows * call.n_features * np.dtype(call.dtype).itemsize
    n_units = 1 if call.model == "Instar" else call.n_units
    return n_passes(call) * max(n_bytes / 4 * n_units / peak, n_bytes / bandwidth)


def time_peers(calls: list[Call]) -> dict[Call, tuple[float, str]]:
    """The time and the name of the fastest that has each call."""
    fastest = {}
    for name, side in PEERS.items():
        try:
            for call, value in in_own_process(time_side, side, calls).items():
                fastest[call] = min(fastest.get(call, (math.inf, "")), (value, name))
        except ModuleNotFoundError as error:
            module = (error.name or "").partition(".")[0]
            print(f"{name} is missing: pip install {INSTALL.get(module, module)}")
    return fastest


def has_arithmetic(call: Call) -> bool:
    """Whether `machine_time` says much about it."""
    is_open_ended = call.model == "FuzzyART" or call.method == "choose_n_clusters"
    return call.n_rows >= 5_000 and call.method not in WITHOUT_ROWS and not is_open_ended


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.survey", description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="only the calls whose line has this")
    parser.add_argument("--most", type=int, default=25, help="lines in each list")
    options = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    calls = [call for call in all_calls() if options.text in str(call)]
    seconds = in_own_process(time_side, ours, list(dict.fromkeys([*calls, *map(on_array, calls)])))
    fastest = time_peers(calls)

    def show(title: str, figures: dict[Call, float], form: str, is_high_bad: bool) -> None:
        print(f"\n{len(figures)} {title}\n")
        for call in sorted(figures, key=figures.get, reverse=is_high_bad)[: options.most]:
            peer = f"  [{fastest[call][1]}]" if figures is ratios else ""
            print(f"{form.format(figures[call])} {1e3 * seconds[call]:10.3f} ms  {call}{peer}")

    ratios = {call: value / seconds[call] for call, (value, _) in fastest.items()}
    show("calls that a peer has: its time over ours", ratios, "{:7.1f}x", is_high_bad=False)

    costs = {
        call: seconds[call] / seconds[on_array(call)] for call in calls if call.form != "array"
    }
    show("calls on other forms: their time over an array's", costs, "{:7.1f}x", is_high_bad=True)

    others = [call for call in calls if call not in ratios and call not in costs]
    peak, bandwidth = in_own_process(measure_machine)
    shares = {
        call: machine_time(call, peak, bandwidth) / seconds[call]
        for call in filter(has_arithmetic, others)
    }
    limits = f"{2e-9 * peak:.0f} GFLOP/s or {1e-9 * bandwidth:.0f} GB/s"
    show(f"other large calls: their share of {limits}", shares, "{:8.1%}", is_high_bad=False)

    rest = {call: seconds[call] for call in others if call not in shares}
    show("other calls, by their time", rest, "", is_high_bad=True)


if __name__ == "__main__":
    main()
