"""The cross-validation curve. Imported on first use, since matplotlib is optional."""

from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

if TYPE_CHECKING:
    from sparsepath.selection._cross_validation import CrossValidation


def plot_curve(result: "CrossValidation", ax: Axes | None) -> Axes:
    """Draw the mean error against steps (OMP) or log time, with a band of one standard error."""
    if ax is None:
        ax = plt.subplots()[1]
    problem = result.path.problem
    x = np.array(result.path.t, dtype=np.float64)
    if problem.solver == "omp":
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
    holds = problem.solver == "iss"
    mean, spread = result.mean_error, result.standard_error
    (line,) = ax.plot(x, mean, drawstyle="steps-post" if holds else "default")
    color = line.get_color()
    step = "post" if holds else None
    ax.fill_between(x, mean - spread, mean + spread, step=step, color=color, alpha=0.2, lw=0)  # type: ignore[arg-type]
    for name, index, style in (
        ("minimum", result.min_index, "--"),
        ("one standard error", result.one_se_index, ":"),
    ):
        label = f"{name}: {result.size[index]} columns"
        ax.axvline(x[index], color=color, linestyle=style, label=label)
    ax.set_ylabel(f"held-out mean {'squared error' if problem.loss == 'squared' else 'deviance'}")
    ax.legend()
    return ax
