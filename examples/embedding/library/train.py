"""Trains a map in Python, and writes what predict.c needs: prototypes.txt.

It also writes new rows, and the labels that Python gives them, to compare.
"""

import numpy as np

import instar

rng = np.random.default_rng(0)
# Temperature, pressure and density, each in its own units.
rows, new_rows = rng.normal([300, 1e5, 1.2], [20, 5e3, 0.1], (2, 1000, 3))
som = instar.SOM((8, 6), scale="standard", random_state=0).fit(rows)

# The saved file has the scaling, and the prototypes as the search sees them: see docs/files.md.
som.save("map.npz")
with np.load("map.npz") as saved:
    table = np.vstack([saved["scaling"], saved["scaled_centers"]])
np.savetxt("prototypes.txt", table, header="{} {}".format(*som.cluster_centers_.shape), comments="")

np.savetxt("rows.txt", new_rows)
np.savetxt("labels.txt", som.predict(new_rows), fmt="%d")
