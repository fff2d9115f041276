"""Plots draw what the path is."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import sparsepath
from sparsepath import designs, diagnostics, plot

DATA = designs.gaussian(40, 25, 3, noise_std=1, seed=0)
X, y = DATA.X, DATA.y
TIMED = ["iss_path", "lasso_path", "lb_path", "linearized_iss_path"]


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.savefig(io.BytesIO(), format="raw", dpi=20)  # whatever was drawn must render


@pytest.mark.parametrize("solver", ["omp_path", *TIMED])
def test_curves_follow_the_path(solver, ax):
    path = getattr(sparsepath, solver)(X, y)
    assert plot.coefficients(path, ax, highlight=DATA.support, common_scale=False) is ax
    assert ax.get_xscale() == ("linear" if solver == "omp_path" else "log")
    assert len(ax.collections[0].get_segments()) == len(set(path.events["column"])) - 3
    for column, line in zip(DATA.support, ax.lines, strict=True):
        times, values = line.get_data()
        if solver in ("omp_path", "iss_path"):
            assert not (np.diff(times) * np.diff(values)).any()  # only steps
            times, values = times[::2], values[::2]
        assert_allclose(values[::7], [path.at(time).coef[column] for time in times[::7]])


@pytest.mark.parametrize("solver", ["omp_path", *TIMED])
def test_the_units_of_a_column_do_not_change_its_curve(solver, ax):
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    solve = getattr(sparsepath, solver)
    rescaled = solve(X * np.geomspace(1e-3, 1e3, 25) + 5, y, fit_intercept=True, n_nonzero_coefs=8)
    plot.coefficients(rescaled, ax, highlight=DATA.support)
    expected = solve(standard, y, fit_intercept=True, n_nonzero_coefs=8)[-1].coef[DATA.support]
    assert_allclose([line.get_ydata()[-1] for line in ax.lines], expected, rtol=1e-6)
    assert ax.get_ylabel() == "standardised coefficient"


@pytest.mark.parametrize("solver", TIMED)
def test_dual_curves(solver, ax):
    path = getattr(sparsepath, solver)(X, y, n_nonzero_coefs=6)
    line = plot.dual(X, y, path, ax).lines[0]
    times, values = line.get_data()
    assert_allclose(values, diagnostics.dual(X, y, path, times)[path.events["column"][0]])


@pytest.mark.parametrize("solver", ["omp_path", *TIMED])
def test_empty_paths(solver, ax):
    assert not plot.coefficients(getattr(sparsepath, solver)(X, 0 * y), ax).lines


def test_names_are_literal(ax):
    names = ["cost $a_$ <b>", "_private", "$x^2$"]
    path = sparsepath.iss_path(pd.DataFrame(np.eye(3), columns=names), [3, 2, 1])
    texts = plot.coefficients(path, ax).get_legend().get_texts()
    assert [text.get_text() for text in texts] == names
    assert not any(text.get_parse_math() for text in texts)


def test_complex_and_multinomial_paths(ax):
    data = designs.partial_fourier(20, 30, 2, seed=0)
    plot.coefficients(sparsepath.omp_path(data.X, data.y), ax, highlight=data.support[:1])
    assert ax.lines[-1].get_ydata()[-1] == pytest.approx(abs(data.coef[data.support[0]]))
    path = sparsepath.omp_path(X, np.digitize(y, [-1, 1]), loss="multinomial", n_nonzero_coefs=2)
    first = path[-1].selected[0]
    plot.coefficients(path, ax, highlight=[first], class_index=2, common_scale=False)
    assert ax.lines[-1].get_ydata()[-1] == path[-1].coef[first, 2]


@pytest.mark.parametrize("n_samples", [None, [5, 20, 40]])
def test_phase_diagram(n_samples, ax):
    rates = diagnostics.recovery_rates(X, n_samples=n_samples, sparsities=[1, 4], seed=0)
    assert_allclose(plot.phase_diagram(rates, ax).collections[0].get_array(), rates.rates)


def test_a_figure_is_made_when_no_axes_are_given():
    pyplot.switch_backend("agg")
    axes = plot.coefficients(sparsepath.iss_path(X, y))
    pyplot.close(axes.figure)
    assert len(axes.lines) == 10
