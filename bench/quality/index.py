"""A codebook as the coarse quantizer of a search index: what a query scans, and what it finds."""

from pathlib import Path

import numpy as np

import instar
from bench import datasets
from bench.quality.tables import print_head, print_row

N_CELLS = 4096
N_QUERIES = 2000
N_NEIGHBORS = 10
MOST_PROBES = 64
RECALL = 0.95

SETTINGS = {
    "default": {},
    "tree, two iterations": {"init": "tree", "max_iter": 2, "refine": False},
    "tree, ten iterations": {"init": "tree", "max_iter": 10, "refine": False},
}


def report(folder: Path) -> None:
    print(
        f"\n### {N_CELLS} cells, probed until {RECALL:.0%} of {N_NEIGHBORS} neighbours are found\n"
    )
    print_head("Data and fit", "Mean squared error", "Probes", "Rows scanned")
    for data in (datasets.colour_patches, datasets.fashion):
        queries, X = np.split(data(), [N_QUERIES])
        neighbors, _ = instar.Codebook(X).search(queries, N_NEIGHBORS)
        for name, settings in SETTINGS.items():
            model = instar.KMeans(N_CELLS, random_state=0, **settings).fit(X)
            probes, _ = instar.Codebook(model.cluster_centers_).search(queries, MOST_PROBES)
            is_found = model.labels_[neighbors][:, :, None] == probes[:, None, :]
            recalls = is_found.mean(axis=(0, 1)).cumsum()
            n_probes = np.interp(RECALL, recalls, np.arange(1, MOST_PROBES + 1))
            scanned = np.interp(RECALL, recalls, model.counts_[probes].mean(axis=0).cumsum())
            error = model.inertia_ / len(X)
            print_row(f"{data.__name__}, {name}", f"{error:.5g}", f"{n_probes:.1f}", round(scanned))
