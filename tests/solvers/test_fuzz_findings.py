"""Faults that the randomised run found, each cut down to a small input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csc_array
from scipy.sparse.linalg import aslinearoperator

import sparsepath
from sparsepath.diagnostics import certify


def test_a_refused_positive_column_stays_out():
    """A column that was offered and refused must not get a coefficient at a later step."""
    X = np.array([[0, -1, 0, -1, -1], [0, -3, 0, -3, -3], [-3, -1, 3, -1, -1], [-2, 2, 2, 2, 2]])
    blur = np.array([[-1, 1, 0, 0, -1], [1, 0, 0, 0, 0], [1, 1, 0, 0, 1], [0, 0, 0, 0, -1]])
    for fit in sparsepath.omp_path(X + 2.0**-43 * blur, [-1, 2, 2, 2], positive=True):
        assert set(np.flatnonzero(fit.coef)) <= set(fit.selected)
        assert fit.coef.min() >= 0


def test_a_refused_positive_column_stays_out_of_a_batch():
    X = np.float32(
        [
            [-0.30611464, 1.9803457, 0.030677216, -2.3859658, 0.7424577],
            [-0.21102613, 1.3656524, 0.021391852, -1.6458093, 0.5117603],
            [-0.1803743, 1.1674511, 0.01837035, -1.407102, 0.43740213],
        ]
    )
    Y = np.float32([[1, 3, 2, 1, 0, 2], [-3, 3, 1, 1, 1, -2], [-2, -1, 0, 3, -1, -2]])
    for fit in sparsepath.omp(X, Y, positive=True, n_nonzero_coefs=4):
        assert set(np.flatnonzero(fit.coef)) == set(fit.support) <= set(fit.selected)


def test_the_last_positive_lasso_point_is_not_negative():
    X = np.array([[3, 1, -1, -3, -2], [3, 2, -2, -3, -2], [0, -3, 3, 0, 3], [3, -1, 1, -3, -1]])
    blur = np.array([[-1, -1, 0, 0, 0], [0, 1, 0, 0, 0], [-1, 0, 0, 0, 0], [-1, 0, 0, 0, 0]])
    path = sparsepath.lasso_path(
        np.float32(X + 2.0**-15 * blur), np.float32([-2, 1, -1, 0]), positive=True
    )
    assert path.coef.min() >= 0
    assert_allclose(path[-1].coef, [2**17, 0, 1, 2**17 - 1, 0], atol=2)


def test_a_coefficient_lost_in_float32_leaves_the_support():
    """The second coefficient is 1e-46, which only a double can hold."""
    fit = sparsepath.omp(
        np.float32([[1, 0], [0, 1e38]]), np.float32([1e-6, 1e-8]), n_nonzero_coefs=2
    )
    assert_array_equal(fit.coef, np.float32([1e-6, 0]))
    assert fit.support.tolist() == [0]
    assert fit.selected.tolist() == [0, 1]


def test_a_complex_column_enters_whole_or_not_at_all():
    """The second column moves away from the first until it can be told from it."""
    first, y = np.array([3 + 2j, 1 + 1j]), np.array([0, -1 - 1j])
    alone = np.linalg.norm(y - first * np.vdot(first, y) / 15)
    for distance in np.arange(100, 1000, 3) * 2.0**-53:
        X = np.column_stack([first, first + distance * np.array([-1 - 1j, 1 + 1j])])
        fit = sparsepath.omp(X, y, n_nonzero_coefs=2)
        expected = alone if len(fit.selected) == 1 else 0
        assert fit.residual_norm == pytest.approx(expected, abs=1e-3)


def test_an_offset_operator_breaks_many_ties_by_index():
    """With two rows and an intercept, every column fits y exactly."""
    top = [-344.98, 121.08, -37.26, -222.65, 34.71, -20.12, 120.45, 7.52, 66.47]
    bottom = [-342.48, 124.72, -41.87, -222.41, 35.28, -20.59, 120.62, 8.72, 69.52]
    X = aslinearoperator(np.array([top, bottom]))
    for y in ([-2.29, -2.61], [-6.83, -2.27]):
        fit = sparsepath.omp(X, y, n_nonzero_coefs=1, fit_intercept=True)
        assert fit.support.tolist() == [0]
        assert fit.coef[0] == pytest.approx((y[1] - y[0]) / 2.5)


NEAR_COPY = np.array([[1, 1, 0, -1], [0, -(2.0**-46), 3, 2], [-3, -3 + 2.0**-46, -3, 3]])
NEAR_COPIES_FIRST = {"groups": [0, 0, 1, 2], "penalty_factor": [1, 1, 1]}


def test_a_near_copy_in_a_group_is_passed_over():
    path = sparsepath.omp_path(NEAR_COPY, [-1, 1, -2], **NEAR_COPIES_FIRST)
    assert_allclose(path[-1].coef, [-3, 0, 5 / 3, -2])


def test_near_copies_within_groups_raise_no_false_alarm():
    """With the copy that was passed over, the first three columns already fill the space."""
    path = sparsepath.omp_path(NEAR_COPY, [-1, 1, -2], **NEAR_COPIES_FIRST)
    assert path[-1].selected.tolist() == [0, 1, 2, 3]
    assert certify(NEAR_COPY, [-1, 1, -2], path) < 1e-12


def test_a_small_pivot_does_not_blur_a_later_ols_tie():
    """One direction is left after two picks, so columns 0, 1 and 4 tie."""
    X = [[0, 0, 0, 0, 0, 0], [1, 0, 0, 0, -7, -1], [0, 0, 0, -8, 0, 6], [9, -5, 0, 0, 3, 0]]
    fit = sparsepath.omp_path(X, [6, -4, -7, 3], rule="ols", fit_intercept=True)[-1]
    assert fit.selected.tolist() == [3, 5, 0]
    assert_allclose(fit.coef, [-1 / 3, 0, 0, 71 / 8, 0, 29 / 3])


def test_columns_dropped_as_rounding_do_not_add_up_to_signal(rng):
    """Each term is near the rounding of y's offset, but together they are far above it."""
    X = rng.choice([-1.0, 1.0], (27, 20)).astype(np.float32)
    y = np.float32(2e6 + 0.3 * X.sum(axis=1))
    fit = sparsepath.omp_path(X, y, fit_intercept=True)[-1]
    assert fit.residual_norm < 2.5 * np.finfo(np.float32).eps * np.linalg.norm(y)
    assert certify(X, y, fit) < 1e-4


@pytest.mark.parametrize("solve", [sparsepath.iss_path, sparsepath.lasso_path])
def test_a_sweep_blurred_by_offsets_does_not_stall_a_path(solve):
    """The sweep said that a near copy was arriving, and its own entries that it was leaving."""
    originals = [[-3, 1], [-2, 0], [-3, -2], [0, -3], [-2, -1]]
    blur = np.array([[3, -1, 0, 2], [-2, 1, 2, -2], [1, 0, 3, -3], [2, 0, 3, 1], [3, -3, -1, 0]])
    X = csc_array(np.tile(originals, 2) + 1e-10 * blur + [1e5, 0, 0, 1e5])
    y = [1, -2, 1, -2, -3]
    path = solve(X, y, fit_intercept=True)
    assert path.complete
    assert certify(X, y, path) < 1e-9


def test_the_rounding_of_a_settled_iteration_is_no_overshoot():
    """No shorter step removes it, so the search for one would never end."""
    path = sparsepath.lb_path([[1, 1, 1]], [1], max_steps=5000)
    assert_allclose(path[-1].coef, 1 / 3)
