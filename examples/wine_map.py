"""Map the chemistry of 178 wines, cut the map in three, and compare that with the cultivars."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_wine

import instar
from instar import plot

wine = load_wine(as_frame=True)
X, cultivars = wine.data, [f"cultivar {number + 1}" for number in wine.target]
som = instar.SOM((8, 9), lattice="hex", scale="standard").fit(X)
segments = som.segment(3)

figure, axes = plt.subplots(2, 2, figsize=(10.5, 6.8), layout="compressed")
plot.u_matrix(som, segments=segments, ax=axes[0, 0]).set_title("U-matrix")
plot.hits(som, X, segments=segments, ax=axes[1, 0]).set_title("Hits")
plot.segments(segments, ax=axes[0, 1]).set_title("Segments")
plot.class_map(som, X, cultivars, segments=segments, ax=axes[1, 1]).set_title("Classes")
figure.savefig("wine_map.png", dpi=78)

features = ["alcohol", "malic_acid", "flavanoids", "color_intensity", "hue", "proline"]
plot.component_planes(som, features, segments=segments).savefig("wine_planes.png", dpi=85)
plot.prototypes(som, segments=segments).figure.savefig("wine_profiles.png", dpi=85)
