"""Vector quantization: redraw a photograph with 16 colours, chosen in three ways."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_sample_image

import instar

picture = load_sample_image("china.jpg") / 255  # by danielbuechele, CC BY 2.0
colors = picture.reshape(-1, 3)
models = {
    "k-means": instar.KMeans(16, random_state=0),
    "competitive layer": instar.CompetitiveLearning(16, n_epochs=1, random_state=0),
    "fuzzy c-means": instar.FuzzyCMeans(16, tol=1e-4, random_state=0),
}

figure, axes = plt.subplots(2, 2, figsize=(7.2, 5.3), layout="constrained")
axes[0, 0].imshow(picture)
axes[0, 0].set_title("original")
for ax, (name, model) in zip(axes.flat[1:], models.items(), strict=True):
    ax.imshow(model.fit(colors).quantize(colors).reshape(picture.shape))
    ax.set_title(f"{name}: error {model.quantization_error(colors):.3f}")
for ax in axes.flat:
    ax.set_axis_off()
figure.savefig("quantize_colors.png", dpi=100)
