"""The report's pictures."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from sonorant.data import Array
from sonorant.evaluation.results import Picture


def curves(
    lines: Mapping[str, tuple[Sequence[float], Sequence[float]]],
    chosen: Mapping[str, tuple[float, float]],
    axis_names: tuple[str, str],
) -> Picture:
    """Draw named (x, y) lines on a logarithmic x axis, with a ring at each of `chosen`."""
    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, (x, y) in lines.items():
        (line,) = axes.semilogx(x, y, ".-", label=name)
        if name in chosen:
            axes.plot(*chosen[name], "o", ms=11, mfc="none", color=line.get_color())
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1], ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    return Picture.of(figure, f"{axis_names[1]} against {axis_names[0]}")


def confusions(counts: Array, names: Sequence[str]) -> Picture:
    """Draw (reference, hypothesis) counts as shares of each row, and write in the errors."""
    figure = Figure((8, 8), layout="constrained")
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts * ~np.eye(len(names), dtype=bool)):
        axes.text(column, row, counts[row, column], ha="center", va="center", size=7)
    axes.set_xticks(range(len(names)), names, rotation=90, size=8, parse_math=False)
    axes.set_yticks(range(len(names)), names, size=8, parse_math=False)
    axes.set(xlabel="hypothesis", ylabel="reference")
    return Picture.of(figure, "Phone confusion matrix")
