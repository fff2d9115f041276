"""OMP and linearized Bregman under the logistic and multinomial losses."""

import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_array_equal
from reference.agreement import assert_close, assert_iterates, assert_same
from reference.storage import MAIN_STORAGE, STORAGE
from sklearn.linear_model import LogisticRegression

import sparsepath

each_loss = pytest.mark.parametrize("loss", ["logistic", "multinomial"])
each_option = pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalize": False, "fit_intercept": True},
        {
            "fit_intercept": True,
            "include": [7],
            "exclude": [0],
            "sample_weight": np.arange(200) % 3,
        },
        {"fit_intercept": True, "groups": np.arange(30) % 14},
    ],
    ids=lambda options: "-".join(options),
)
ITERATION = {"kappa": 4.0, "step": 1 / 16, "max_steps": 400}


def labelled(loss, n=200, p=30):
    rng = np.random.default_rng(4)
    X = rng.standard_normal((n, p))
    classes = 2 if loss == "logistic" else 3
    logits = X[:, :4] @ rng.standard_normal((4, classes)) + np.arange(classes) / 2
    return X * rng.uniform(0.5, 2, p) + 0.3, np.argmax(
        logits + rng.gumbel(size=logits.shape), axis=1
    )


@each_loss
@each_option
def test_omp_against_the_plain_solver(loss, options):
    X, y = labelled(loss)
    expected = reference.classifier_omp(X, y, 7, loss=loss, **options)
    path = sparsepath.omp_path(X, y, n_nonzero_coefs=7, loss=loss, **options)
    assert_array_equal(path[-1].selected, expected.selected)
    assert_same(path, expected, 1e-6)
    assert_close(sparsepath.omp(X, y, n_nonzero_coefs=7, loss=loss, **options).coef, path[-1].coef)


@each_loss
@each_option
def test_bregman_against_the_plain_recursion(loss, options):
    X, y = labelled(loss)
    expected = reference.classifier_bregman(X, y, 4.0, [1 / 16] * 400, loss=loss, **options)
    path = sparsepath.lb_path(X, y, loss=loss, **ITERATION, **options)
    assert len(path[-1].support) > 3
    assert_iterates(path, expected, 1e-6)


@each_loss
def test_screening_changes_nothing(loss):
    X, y = labelled(loss, 250, 2500)
    options = {"loss": loss, "fit_intercept": True}
    path = sparsepath.omp_path(X, y, n_nonzero_coefs=6, **options)
    assert_same(path, reference.classifier_omp(X, y, 6, **options), 1e-6)
    expected = reference.classifier_bregman(X, y, 2.0, [1 / 8] * 160, **options)
    path = sparsepath.lb_path(X, y, kappa=2.0, step=1 / 8, max_steps=160, **options)
    assert len(path[-1].support) > 5
    assert_iterates(path, expected, 1e-6)


@each_loss
def test_the_refit_is_scikit_learns_unpenalised_fit(loss):
    X, y = labelled(loss)
    fit = sparsepath.omp(X, y, n_nonzero_coefs=5, loss=loss, fit_intercept=True)
    model = LogisticRegression(C=1e12, tol=1e-12, max_iter=5000).fit(X[:, fit.support], y)
    assert_close(fit.coef[fit.support], model.coef_.T.squeeze(), 1e-5)
    assert_close(fit.intercept, model.intercept_.squeeze(), 1e-5)
    assert fit.residual_norm**2 == pytest.approx(
        reference.deviance(X @ fit.coef + fit.intercept, y)
    )


@each_loss
@pytest.mark.parametrize("storage", MAIN_STORAGE[1:])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-4)])
def test_any_matrix_type(loss, storage, dtype, tolerance):
    X, y = labelled(loss)
    options = {"loss": loss, "fit_intercept": True, "sample_weight": np.linspace(0, 2, 200)}
    for solve, limits in [(sparsepath.omp_path, {"max_steps": 5}), (sparsepath.lb_path, ITERATION)]:
        result = solve(STORAGE[storage](X.astype(dtype)), y, **options, **limits)
        assert_same(result, solve(X, y, **options, **limits), tolerance)


@pytest.mark.parametrize(
    "relabel",
    [
        lambda y: y == 1,
        lambda y: 2 * y - 1,
        lambda y: 0.5 + y,
        lambda y: np.array(["ill", "well"])[y],
        lambda y: np.array(["ill", "well"])[y].tolist(),
        lambda y: pd.Series(np.array(["ill", "well"])[y], dtype="category"),
    ],
)
def test_the_larger_label_is_the_positive_class(relabel):
    X, y = labelled("logistic")
    fit = sparsepath.omp(X, relabel(y), n_nonzero_coefs=3, loss="logistic")
    assert_same(fit, sparsepath.omp(X, y, n_nonzero_coefs=3, loss="logistic"))
    assert list(fit.problem.classes) == sorted(set(relabel(y)))


def test_two_classes_under_the_multinomial_loss_are_the_logistic_model():
    X, y = labelled("logistic")
    logistic, multinomial = (
        sparsepath.omp(X, y, n_nonzero_coefs=4, loss=loss) for loss in ("logistic", "multinomial")
    )
    assert_close(multinomial.coef, np.outer(logistic.coef, [-0.5, 0.5]), 1e-7)


@each_loss
def test_separable_data_gives_finite_coefficients_and_a_reason(loss):
    X, y = labelled(loss, 30, 300)
    fit = sparsepath.omp(X, y, n_nonzero_coefs=30, loss=loss, fit_intercept=True)
    linear = X @ fit.coef + fit.intercept
    assert fit.stop_reason == "separable"
    assert_array_equal(linear > 0 if loss == "logistic" else linear.argmax(axis=1), y)
    assert np.abs(fit.coef).max() < 1e4
    path = sparsepath.lb_path(X, y, loss=loss, fit_intercept=True)
    assert np.isfinite(path.coef.data).all()
    assert np.all(np.diff(path.residual_norm) <= 1e-9)


@each_loss
def test_a_column_that_separates_only_some_rows_stays_finite(loss):
    X, y = labelled(loss)
    X[:, 0] = (y == 1) & (np.arange(200) < 150)
    fit = sparsepath.omp(X, y, n_nonzero_coefs=4, loss=loss, fit_intercept=True)
    assert 0 in fit.support
    assert np.abs(fit.coef).max() < 1e3
    assert fit.residual_norm**2 == pytest.approx(
        reference.deviance(X @ fit.coef + fit.intercept, y)
    )


@each_loss
def test_between_recorded_iterates_the_error_names_times(loss):
    X, y = labelled(loss)
    path = sparsepath.lb_path(X, y, loss=loss, **ITERATION)
    assert_close(path.at(path.t[-2]).coef, path[-2].coef)
    assert path.t[-1] - path.t[-2] > 1 / 16
    for evaluate in (path.at, path.mean_at):
        with pytest.raises(ValueError, match="times="):
            evaluate(path.t[-1] - 1 / 16)
    asked = sparsepath.lb_path(X, y, loss=loss, kappa=4.0, step=1 / 16, times=[20.03, 25])
    expected = reference.classifier_bregman(X, y, 4.0, [1 / 16] * 320, loss=loss)
    coef = asked.at(20.03).coef.reshape(30, -1)
    assert_close(coef, expected.coef[:, -coef.shape[1] :])


@each_loss
def test_an_unstable_step_is_refused(loss):
    with pytest.raises(ValueError, match="step"):
        sparsepath.lb_path(*labelled(loss), loss=loss, kappa=4.0, step=20.0, max_steps=400)


@pytest.mark.parametrize("solve", [sparsepath.omp, sparsepath.lb_path])
@pytest.mark.parametrize(
    ("loss", "labels"),
    [
        ("logistic", [0, 1, 2, 1]),
        ("logistic", [1, 1, 1, 1]),
        ("multinomial", ["a", "a", "a", "a"]),
        ("multinomial", [0, 1, np.nan, 1]),
        ("multinomial", ["a", "b", None, "a"]),
    ],
)
def test_bad_labels(solve, loss, labels):
    with pytest.raises(ValueError, match=r"\by\b"):
        solve(np.eye(4), labels, loss=loss, n_nonzero_coefs=1)
