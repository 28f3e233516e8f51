"""Train a map on scikit-learn's handwritten digits, and draw each unit's prototype."""

import sys

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

import instar
from instar import plot

digits = load_digits().data
som = instar.SOM((10, 24)).fit(digits)
print(f"quantization error {som.quantization_error(digits):.2f}")
print(f"topographic error {som.topographic_error(digits):.3f}")

figure, ax = plt.subplots(figsize=(10.4, 4.1), layout="compressed")
plot.prototypes(som, (8, 8), ax=ax)
path = sys.argv[1] if len(sys.argv) > 1 else "digits_map.png"
figure.savefig(path, dpi=100)
print(f"wrote {path}")
