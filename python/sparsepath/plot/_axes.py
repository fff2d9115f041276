"""The Axes to draw on."""

from matplotlib import pyplot
from matplotlib.axes import Axes


def given_or_new(ax: Axes | None) -> Axes:
    """Return `ax`, or the Axes of a new figure."""
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax
