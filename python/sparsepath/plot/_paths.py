"""Coefficient paths and their duals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import LogFormatter, MaxNLocator
from scipy import sparse

from sparsepath import Path, diagnostics
from sparsepath._arrays import as_columns, as_count
from sparsepath._losses import loss_of
from sparsepath._solvers import Interpolation, solver_of
from sparsepath._typing import Array, Columns, MatrixLike, VectorLike
from sparsepath.diagnostics._arguments import require_path
from sparsepath.plot._axes import given_or_new

_NAMED = 10  # the colours of matplotlib's default cycle
_CURVE_POINTS = 200
_NEAR_MISSES = 200


def coefficients(
    path: Path,
    ax: Axes | None = None,
    *,
    highlight: Columns | None = None,
    class_index: int | None = None,
    common_scale: bool = True,
    legend: bool = True,
) -> Axes:
    """Draw each coefficient against time: steps for OMP and ISS, curves for the others.

    Time is logarithmic, except OMP's count of steps. Complex coefficients show their modulus.

    Parameters
    ----------
    path : Path
    ax : Axes, optional
    highlight : array_like, optional
        Columns to colour and name: indices, names or a boolean mask. By default the first ten to
        enter. The others that ever enter are grey.
    class_index : int, optional
        Which class of a multinomial path to show. By default, the 2-norm over the classes.
    common_scale : bool
        Multiply each coefficient by its column's root mean square (its standard deviation, with an
        intercept), so that a column's units do not decide how large it looks.
    legend : bool
    """
    require_path(path)
    problem, named = path.problem, _named_columns(path, highlight)
    others = np.setdiff1d(path.coef.nonzero()[0], named)
    columns = np.concatenate([named, others])
    solver, loss = solver_of(problem), loss_of(problem)
    is_stepped = solver.interpolation is Interpolation.CONSTANT
    ylabel = "coefficient"
    values: Array
    if is_stepped or not loss.is_least_squares:
        times, values = path.t, sparse.csr_array(path.coef)[columns].toarray()
        if loss.output_per_class:
            values = values.reshape(len(columns), len(path), path.coef.shape[1] // len(path))
            if class_index is None:
                values, ylabel = (
                    np.linalg.norm(values, axis=2),
                    "coefficient,\n2-norm over the classes",
                )
            elif as_count(class_index, "class_index") < values.shape[2]:
                values = values[:, :, class_index]
            else:
                raise ValueError(f"class_index must be below {values.shape[2]}, got {class_index}")
        # Hold the first and last models out to the margins.
        start, end = (0, len(path) * 1.03) if solver.greedy else _window(path)
        times, values = np.r_[start, times[1:], end], np.column_stack([values, values[:, -1]])
    else:
        times = _curve_times(path)
        values = sparse.csr_array(path.at(times).coef)[columns].toarray()
    if np.iscomplexobj(values):
        values, ylabel = np.abs(values), "modulus of coefficient"
    if common_scale and path.column_norms is not None:
        values = values * path.column_norms[columns, None] / problem.effective_samples**0.5
        ylabel = ylabel.replace("coefficient", "standardised coefficient")
    if is_stepped:
        times, values = times.repeat(2)[1:], values.repeat(2, axis=1)[:, :-1]
    return _draw(ax, path, times, values, named, ylabel, legend)


def dual(
    X: MatrixLike,
    y: VectorLike,
    path: Path,
    ax: Axes | None = None,
    *,
    highlight: Columns | None = None,
    legend: bool = True,
) -> Axes:
    """Draw `diagnostics.dual` against log time. A column enters where its curve reaches 1 or -1.

    Grey curves are the other columns that enter, and the 200 that come closest. Options are those
    of `coefficients`.
    """
    require_path(path)
    named, times = _named_columns(path, highlight), _curve_times(path)
    rho = diagnostics.dual(X, y, path, times)
    closest = np.argsort(-np.abs(rho).max(axis=1))[: len(set(path.events["column"])) + _NEAR_MISSES]
    values = rho[np.concatenate([named, np.setdiff1d(closest, named)])]
    ax = _draw(ax, path, times, values, named, "dual rho", legend)
    for bound in (-1, 1):
        ax.axhline(bound, color="black", linestyle=":", linewidth=0.8)
    return ax


def _named_columns(path: Path, highlight: Columns | None) -> Array:
    problem = path.problem
    if highlight is not None:
        return as_columns(highlight, "highlight", problem.n_features, problem.feature_names)
    entries = dict.fromkeys([*path[0].support, *path.events["column"]])
    return np.array(list(entries)[:_NAMED], np.int64)


def _window(path: Path) -> tuple[float, float]:
    """From a little before the first event to the end, or some way past a final knot."""
    knots = path.t[(path.t > 0) & np.isfinite(path.t)]
    if not len(knots):
        return (1.0, 10.0) if path.complete else (0.0, 0.0)
    first = path.events["time"].min(initial=knots[-1], where=path.events["time"] > 0)
    if not path.complete:
        return first / 1.5, knots[-1]
    return first / 1.5, knots[-1] * (10 if path.t[-1] == np.inf else 1.5)


def _curve_times(path: Path) -> Array:
    """The recorded times in the window, and enough between them for smooth curves."""
    start, end = _window(path)
    between = np.geomspace(start, end, _CURVE_POINTS).clip(start, end) if end else [0.0]
    return np.union1d(between, path.t[(path.t >= start) & (path.t <= end)])


def _draw(
    ax: Axes | None,
    path: Path,
    times: Array,
    values: Array,
    named: Array,
    ylabel: str,
    legend: bool,
) -> Axes:
    """Draw the first rows of `values` as the `named` columns, and the rest in grey."""
    ax = given_or_new(ax)
    if solver_of(path.problem).greedy:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    elif times[0] > 0:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))
    names = path.problem.feature_names
    lines = [
        ax.plot(times, row, label=str(column) if names is None else names[column])[0]
        for column, row in zip(named, values, strict=False)
    ]
    rest = [np.column_stack([times, row]) for row in values[len(named) :]]
    ax.add_collection(LineCollection(rest, colors="0.7", linewidths=0.6, zorder=1))
    ax.margins(x=0)
    ax.autoscale_view()
    ax.set(xlabel="step" if solver_of(path.problem).greedy else "time t", ylabel=ylabel)
    if legend and lines:
        # Labels set afterwards may start with an underscore, and are never read as mathematics.
        box = ax.legend(
            lines, ["-"] * len(lines), fontsize="small", loc="upper left", bbox_to_anchor=(1, 1)
        )
        for text, line in zip(box.get_texts(), lines, strict=True):
            text.set(text=line.get_label(), parse_math=False, usetex=False)
    return ax
