"""Train a map on scikit-learn's handwritten digits, and draw each unit's prototype."""

import sys

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

import instar

digits = load_digits().data
som = instar.SOM((10, 24)).fit(digits)
print(f"quantization error {som.quantization_error(digits):.2f}")
print(f"topographic error {som.topographic_error(digits):.3f}")

figure, ax = plt.subplots(figsize=(9.6, 4), layout="constrained")
for (row, column), prototype in zip(som.positions_, som.cluster_centers_, strict=True):
    extent = (column - 0.46, column + 0.46, row + 0.46, row - 0.46)
    ax.imshow(prototype.reshape(8, 8), extent=extent, cmap="gray_r", vmin=0, vmax=16)
ax.set(xlim=(-0.5, 23.5), ylim=(9.5, -0.5))
ax.set_axis_off()
path = sys.argv[1] if len(sys.argv) > 1 else "digits_map.png"
figure.savefig(path, dpi=100)
print(f"wrote {path}")
