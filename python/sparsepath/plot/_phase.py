"""The recovery phase diagram."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sparsepath._typing import Array
from sparsepath.diagnostics import RecoveryRates
from sparsepath.plot._axes import given_or_new


def _edges(centres: Array) -> Array:
    halves = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.5])
    return np.append(
        centres[0] - halves[0], centres + np.append(halves, halves[-1])[: len(centres)]
    )


def phase_diagram(rates: RecoveryRates, ax: Axes | None = None, *, colorbar: bool = True) -> Axes:
    """Colour each number of rows and of true columns by its rate of exact support recovery.

    `rates` comes from `diagnostics.recovery_rates`. A white line marks a rate of one half.
    """
    if not isinstance(rates, RecoveryRates):
        raise TypeError(f"rates must come from recovery_rates, got {type(rates).__name__}")
    ax = given_or_new(ax)
    mesh = ax.pcolormesh(
        _edges(rates.n_samples), _edges(rates.sparsities), rates.rates, vmin=0, vmax=1
    )
    if min(rates.rates.shape) > 1 and rates.rates.min() < 0.5 < rates.rates.max():
        ax.contour(rates.n_samples, rates.sparsities, rates.rates, [0.5], colors="white")
    if colorbar:
        ax.figure.colorbar(mesh, ax=ax, label="rate of exact support recovery")
    ax.set(xlabel="rows n", ylabel="true columns s")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return ax
