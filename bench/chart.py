"""The ratios of a run as a picture."""

import matplotlib.pyplot as plt


def draw_ratios(ratios: dict[str, dict[str, float]], path: str) -> None:
    """`ratios` has the cases of each family."""
    families = {family: cases for family, cases in ratios.items() if cases}
    counts = [len(cases) for cases in families.values()]
    figure, axes = plt.subplots(
        len(counts),
        sharex=True,
        squeeze=False,
        height_ratios=counts,
        layout="constrained",
        figsize=(8, 0.6 + 0.21 * sum(counts) + 0.12 * len(counts)),
    )
    for ax, (family, cases) in zip(axes[:, 0], families.items(), strict=True):
        bars = ax.barh(
            list(cases), [ratio - 1 for ratio in cases.values()], left=1, color="#0072b2"
        )
        ax.bar_label(bars, [f"{ratio:.1f}x" for ratio in cases.values()], padding=3, size=8)
        ax.set(xscale="log", xlim=(1, 700), ylim=(len(cases) - 0.4, -0.6))
        ax.text(1.01, 0.5, family, transform=ax.transAxes, va="center", size=9)
        ax.tick_params(labelsize=8)
        ax.tick_params(axis="x", which="both", length=0)
        ax.grid(axis="x", color="0.85")
        ax.set_axisbelow(True)
    ticks = [1, 3, 10, 30, 100, 300]
    axes[-1, 0].set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes[-1, 0].set_xlabel("the fastest peer's time over instar's")
    figure.savefig(path, dpi=100)
