"""Measures instar's answers beside its peers', and prints the results as Markdown tables."""

import argparse
from importlib import import_module
from pathlib import Path

from bench.datasets import MissingData

# Each is a module here, with a function `report(folder)`.
MEASURES = [
    "clusters",
    "count",
    "inertia",
    "index",
    "segments",
    "segment_times",
    "imputation",
    "accuracy",
    "outliers",
    "labels",
    "summary_times",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("folder", type=Path, help="of the public data; see docs/quality.md")
    parser.add_argument("measures", nargs="*", help=f"of {', '.join(MEASURES)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")
    for measure in options.measures or MEASURES:
        try:
            import_module(f"bench.quality.{measure}").report(options.folder)
        except MissingData as reason:
            parser.error(str(reason))


if __name__ == "__main__":
    main()
