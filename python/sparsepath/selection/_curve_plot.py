"""The cross-validation curve. Imported on first use, since matplotlib is optional."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from sparsepath._losses import loss_of
from sparsepath._path import Path
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._typing import FloatArray


def plot_curve(
    path: Path, mean: FloatArray, spread: FloatArray, marks: dict[str, int], ax: Axes | None
) -> Axes:
    """Draw `mean` and a band of `spread` against steps or log time, and mark two named points."""
    if ax is None:
        ax = plt.subplots()[1]
    solver = solver_of(path.problem)
    x = np.array(path.t, dtype=np.float64)
    if solver.greedy:
        ax.set_xlabel("step")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        # A logarithmic axis has no place for t = 0 or infinity: they go just outside the rest.
        inner = x[(x > 0) & np.isfinite(x)]
        x = np.clip(x, inner[0] / 2, inner[-1] * 2) if len(inner) else np.arange(1.0, len(x) + 1)
        ax.set(xscale="log", xlabel="t")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if x[-1] < 1000 * x[0] else (1,)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    holds = solver.interpolation is Interpolation.CONSTANT and not solver.greedy
    (line,) = ax.plot(x, mean, drawstyle="steps-post" if holds else "default")
    color = line.get_color()
    low, high = mean - spread, mean + spread
    ax.fill_between(x, low, high, step="post" if holds else None, color=color, alpha=0.2, lw=0)
    for (label, point), style in zip(marks.items(), ("--", ":"), strict=True):
        ax.axvline(x[point], color=color, linestyle=style, label=label)
    ax.set_ylabel(f"held-out mean {loss_of(path.problem).error_name}")
    ax.legend()
    return ax
