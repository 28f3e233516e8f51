"""Show where each handwritten digit lands on a map that never saw the labels."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

import instar
from instar import plot

X, y = load_digits(return_X_y=True)
som = instar.SOM((12, 22), lattice="hex").fit(X)

figure, ax = plt.subplots(figsize=(9.6, 4.3), layout="compressed")
plot.class_map(som, X, y, ax=ax)
figure.savefig("digits_classes.png", dpi=90)
