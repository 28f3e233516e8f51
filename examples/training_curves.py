"""Compare the map's two training rules, and choose a number of clusters, on the wines."""

from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

import instar
from instar import plot

X = scale(load_wine().data)

ax, algorithms = None, ["batch", "online"]
for algorithm in algorithms:
    som = instar.SOM((8, 9), algorithm=algorithm, random_state=0).fit(X)
    ax = plot.learning_curve(som, ax=ax)
ax.legend(algorithms, frameon=False)
ax.figure.savefig("learning_curve.png", dpi=90)

choice = instar.choose_n_clusters(X, range(2, 11))
plot.cluster_choice(choice).savefig("cluster_choice.png", dpi=90)
