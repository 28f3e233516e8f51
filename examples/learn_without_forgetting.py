"""Teach Fuzzy ARTMAP the digits one class at a time, and watch the early classes stay."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import instar

X, held_out, y, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
model = instar.FuzzyARTMAP(0.75)
accuracy = np.full((10, 10), np.nan)
for lesson in range(10):
    model.partial_fit(X[y == lesson], y[y == lesson])
    for digit in range(lesson + 1):
        accuracy[digit, lesson] = model.score(held_out[truth == digit], truth[truth == digit])
print(f"{model.score(held_out, truth):.1%} right, with {model.n_categories_} categories")

figure, ax = plt.subplots(figsize=(6, 4.8), layout="constrained")
figure.colorbar(ax.imshow(accuracy, vmin=0, vmax=1, cmap="Blues"), label="held-out accuracy")
for digit, lesson in np.argwhere(np.isfinite(accuracy)):
    ax.text(
        lesson,
        digit,
        f"{accuracy[digit, lesson]:.2f}",
        color="white",
        size=8,
        ha="center",
        va="center",
    )
ax.set(xticks=range(10), yticks=range(10), xlabel="last digit taught", ylabel="digit tested")
figure.savefig("learn_without_forgetting.png", dpi=100)
