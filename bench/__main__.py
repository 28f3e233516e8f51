"""Times instar beside its peers, and prints the results as Markdown tables."""

import argparse
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import instar
from bench.datasets import MissingData
from bench.measure import Absent, Measurement, measure, save_rows
from bench.workloads import FAMILIES, Case, Family


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("families", nargs="*", help=f"of {', '.join(FAMILIES)}; by default all")
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, timed twice")
    parser.add_argument("--data", help="only the cases on this data set")
    parser.add_argument("--skip", nargs="*", default=[], metavar="PEER", help="peers to leave out")
    parser.add_argument("--limit", type=float, help="seconds after which a call is stopped")
    parser.add_argument("--chart", metavar="FILE", help="draw the ratios in this picture")
    options = parser.parse_args()
    if unknown := set(options.families) - set(FAMILIES):
        parser.error(f"no such family: {', '.join(unknown)}")
    options.limit = options.limit or (3 if options.quick else 30)
    return options


def run_case(
    family: Family, case: Case, X: np.ndarray, options: argparse.Namespace
) -> Iterator[tuple[str, Measurement | Absent]]:
    with tempfile.TemporaryDirectory() as folder:
        data_file = save_rows(X, Path(folder))
        for name, contender in family.contenders.items():
            try:
                if name in options.skip:
                    raise Absent("skipped")
                n_repeats = 1 if options.quick else 5
                limit = family.limit_factor * options.limit
                yield name, measure(contender, data_file, case.size, n_repeats, limit)
            except Absent as reason:
                yield name, reason


def report_family(family: Family, options: argparse.Namespace) -> dict[str, float]:
    """Returns the ratios, by case."""
    print(f"\n### {family.title}\n")
    print(f"| Case | Library | Seconds | Ratio | {family.loss_name.capitalize()} | Extra MB |")
    print("|---|---|--:|--:|--:|--:|")
    ratios, by_case = defaultdict(list), {}
    for case in family.cases:
        if options.data not in (None, case.data.__name__):
            continue
        try:
            X = case.data()[case.rows][:: 10 if options.quick else 1]
        except MissingData as reason:
            print(f"| {case.name} | {reason} | | | | |")
            continue
        outcomes = dict(run_case(family, case, X, options))
        peer_times = [
            outcome.seconds
            for name, outcome in outcomes.items()
            if isinstance(outcome, Measurement) and not name.startswith("instar")
        ]
        label = case.name
        for name, outcome in outcomes.items():
            if isinstance(outcome, Absent):
                cells = [str(outcome), "", "", ""]
            else:
                ratio = ""
                if name.startswith("instar") and peer_times:
                    ratios[name].append(min(peer_times) / outcome.seconds)
                    by_case[case.name + name.removeprefix("instar")] = ratios[name][-1]
                    ratio = f"**{ratios[name][-1]:.1f}x**"
                memory = "" if outcome.extra_bytes is None else f"{outcome.extra_bytes / 1e6:.0f}"
                loss = family.loss(X, outcome.result, case)
                cells = [f"{outcome.seconds:.4f}", ratio, f"{loss:.6g}", memory]
            print(f"| {label} | {name} | {' | '.join(cells)} |", flush=True)
            label = ""
    for name, values in ratios.items():
        print(f"| geometric mean | {name} | | **{statistics.geometric_mean(values):.1f}x** | | |")
    return by_case


def main() -> None:
    options = parse_arguments()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peers down
        os.environ.pop(name, None)
    print(f"instar {instar.__version__}, NumPy {np.__version__}, {instar.runtime_info()}")
    print("A ratio is the fastest peer's time over instar's.")
    ratios = {name: report_family(FAMILIES[name], options) for name in options.families or FAMILIES}
    if options.chart:
        from bench.chart import draw_ratios

        draw_ratios(ratios, options.chart)


if __name__ == "__main__":
    main()
