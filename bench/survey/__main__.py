"""Times every public method on many shapes, and lists the worst first.

A call is judged against the fastest peer that has it, or else against this machine: the time that
its plain arithmetic would take at the peak of a matrix product, or its reading of the rows at the
memory's bandwidth. Set INSTAR_SIMD or INSTAR_NUM_THREADS to survey another target or thread count.
"""

import argparse
import math
import os

import numpy as np

from bench.contenders import INSTALL
from bench.survey.cases import Call, all_calls
from bench.survey.sides import PEERS, n_passes, ours
from bench.survey.timing import in_own_process, measure_machine, time_side


def machine_time(call: Call, peak: float, bandwidth: float) -> float:
    n_bytes = call.n_rows * call.n_features * np.dtype(call.dtype).itemsize
    n_units = 1 if call.model == "Instar" else call.n_units
    return n_passes(call) * max(n_bytes / 4 * n_units / peak, n_bytes / bandwidth)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.survey", description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="only the calls whose line has this")
    parser.add_argument("--most", type=int, default=25, help="lines in each list")
    options = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    calls = [call for call in dict.fromkeys(all_calls()) if options.text in str(call)]
    seconds, fastest = in_own_process(time_side, ours, calls), {}
    for name, side in PEERS.items():
        try:
            for call, value in in_own_process(time_side, side, calls).items():
                fastest[call] = min(fastest.get(call, (math.inf, "")), (value, name))
        except ModuleNotFoundError as error:
            module = (error.name or "").partition(".")[0]
            print(f"{name} is missing: pip install {INSTALL.get(module, module)}")

    print(f"\n{len(fastest)} calls that a peer has: its time over ours\n")
    for call in sorted(fastest, key=lambda call: fastest[call][0] / seconds[call])[: options.most]:
        value, name = fastest[call]
        print(f"{value / seconds[call]:7.1f}x {1e3 * seconds[call]:10.3f} ms  {call}  [{name}]")
    peak, bandwidth = in_own_process(measure_machine)
    shares = {
        call: machine_time(call, peak, bandwidth) / seconds[call]
        for call in calls
        if call not in fastest
        and call.model != "FuzzyART"
        and call.n_rows >= 5_000
        and call.method not in ("u_matrix", "segment")
    }
    limits = f"{2e-9 * peak:.0f} GFLOP/s or {1e-9 * bandwidth:.0f} GB/s"
    print(f"\n{len(shares)} other large calls: their share of {limits}\n")
    for call in sorted(shares, key=shares.get)[: options.most]:
        print(f"{shares[call]:8.1%} {1e3 * seconds[call]:10.3f} ms  {call}")


if __name__ == "__main__":
    main()
