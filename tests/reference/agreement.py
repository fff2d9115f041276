"""What it means for two answers to agree."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse


def dense(coef):
    return coef.toarray() if sparse.issparse(coef) else np.asarray(coef)


def assert_close(actual, expected, tolerance=1e-9, floor=0.0):
    """Equal shapes, and entries within `tolerance` of the largest expected one, or of `floor`."""
    actual, expected = dense(actual), dense(expected)
    assert actual.shape == expected.shape
    size = max(np.abs(expected).max(initial=0), floor)
    assert_allclose(actual, expected, rtol=0, atol=tolerance * size, equal_nan=False)


def is_matrix_free(result):
    """Such a path records the requested times, and not every change of support."""
    return hasattr(result, "work") and "matrix_free" in result.work.route


def assert_same(result, expected, tolerance=1e-9):
    """Two results, or a path and a reference trace, have the same supports and values."""
    if is_matrix_free(result) and hasattr(expected, "at") and not is_matrix_free(expected):
        assert (result.t[-1], result.stop_reason) == (expected.t[-1], expected.stop_reason)
        for time, point in zip(result.t, result, strict=True):
            assert_same(point, expected.at(time), tolerance)
        return
    coef = dense(expected.coef)
    assert_close(result.coef, coef, tolerance)
    assert_array_equal(dense(result.coef) != 0, coef != 0)
    size = np.abs(coef).max(initial=0)
    assert_close(result.intercept, expected.intercept, tolerance, size)
    assert_close(result.residual_norm, expected.residual_norm, tolerance, size)
    if hasattr(expected, "t"):
        assert_allclose(result.t, expected.t, rtol=tolerance)
    if hasattr(expected, "stop_reason"):
        assert_array_equal(result.stop_reason, expected.stop_reason)


def assert_identical(result, expected):
    """Not one bit differs."""
    assert dense(result.coef).tobytes() == dense(expected.coef).tobytes()
    assert_same(result, expected, 0)


def assert_iterates(path, trace, tolerance=1e-9):
    """A Bregman path's points are iterates, and include the last and every change of support."""
    recorded = np.searchsorted(trace.t, path.t * (1 - 1e-9))
    assert_allclose(path.t, trace.t[recorded], rtol=1e-9)
    coef = trace.coef.reshape(len(trace.coef), len(trace.t), -1)
    assert_close(path.coef, coef[:, recorded].reshape(len(coef), -1), tolerance)
    intercept = trace.intercept.reshape(len(trace.t), -1)[recorded].ravel()
    assert_close(path.intercept, intercept, tolerance, np.abs(coef).max())
    assert_close(path.residual_norm, trace.residual_norm[recorded], tolerance)
    changes = 1 + np.flatnonzero(np.diff(coef.any(axis=2), axis=1).any(axis=0))
    assert {*changes, len(trace.t) - 1} <= set(recorded)
