"""Draw a map's net and Fuzzy ARTMAP's boxes over two measurements of irises."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_iris

import instar
from instar import plot

iris = load_iris(as_frame=True)
X = iris.data[["sepal width (cm)", "petal length (cm)"]]
som = instar.SOM((8, 6), scale="standard").fit(X)
artmap = instar.FuzzyARTMAP(0.6).fit(X, iris.target_names[iris.target])

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
plot.net(som, X, ax=left).set_title("Self-organizing map")
plot.boxes(artmap, X, ax=right).set_title("Fuzzy ARTMAP")
figure.savefig("iris_models.png", dpi=90)
