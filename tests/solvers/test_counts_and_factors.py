"""How sample_weight, sample_counts and penalty_factor are read, recorded and migrated."""

import pickle

import numpy as np
import pytest
from calls import EVERY, each_solver, regression, short_run
from numpy.testing import assert_allclose, assert_array_equal
from reference.agreement import assert_identical, assert_same

import sparsepath
from sparsepath.diagnostics import certify

X, y = regression()
COUNTS, WEIGHTS = np.arange(40) % 4, 1.0 + np.arange(40) % 3


@each_solver(EVERY)
def test_whole_weights_are_relative(solver):
    expected = short_run(solver, X, y, sample_weight=WEIGHTS / 7, noise_std=0.05)
    assert_same(short_run(solver, X, y, sample_weight=100 * WEIGHTS, noise_std=0.05), expected)
    assert expected.problem.effective_samples == 40
    for constant in (2, 0.3, np.full(40, 5)):
        assert_identical(short_run(solver, X, y, sample_weight=constant), short_run(solver, X, y))


@each_solver([solver for solver in EVERY if solver != "batch"])
def test_counts_repeat_rows_with_their_weights(solver):
    rows = np.arange(40).repeat(COUNTS)
    options = {"fit_intercept": True, "noise_std": 0.05}
    result = short_run(solver, X, y, sample_counts=COUNTS, sample_weight=WEIGHTS, **options)
    assert_same(result, short_run(solver, X[rows], y[rows], sample_weight=WEIGHTS[rows], **options))
    assert_allclose([result.problem.effective_samples, result.problem.row_weights.sum()], 60)


def test_a_design_keeps_its_counts():
    design = pickle.loads(pickle.dumps(sparsepath.Design(X, sample_counts=COUNTS)))
    expected = short_run("iss", X, y, sample_counts=COUNTS)
    assert_same(short_run("iss", design, y, sample_counts=COUNTS, sample_weight=3), expected)
    for name in ("sample_counts", "sample_weight"):
        with pytest.raises(ValueError, match=f"{name} conflicts"):
            short_run("iss", design, y, **{name: WEIGHTS})


def test_group_factors_are_in_order_of_first_appearance():
    options = {"groups": ["z", "a", "z", "m"], "n_nonzero_coefs": 2}
    fit = sparsepath.omp(np.eye(4), [3, 3.5, 3, 1], **options)
    assert_allclose(fit.problem.penalty_factor, np.sqrt([2, 1, 1]))
    assert_array_equal(fit.support, [1])
    fit = sparsepath.omp(np.eye(4), [3, 3.5, 3, 1], penalty_factor=[1, 1, 9], **options)
    assert_array_equal(fit.support, [0, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_counts": WEIGHTS / 2}, r"sample_counts\[0\].*whole.*0.5"),
        ({"sample_counts": -COUNTS}, r"sample_counts\[1\]"),
        ({"sample_counts": 0 * COUNTS}, "sample_counts"),
        ({"sample_counts": COUNTS[1:]}, "sample_counts has 39"),
        ({"sample_counts": COUNTS, "sample_weight": COUNTS == 0}, "zero for every row"),
        ({"penalty_factor": np.arange(70)}, r"penalty_factor\[0\].*include="),
        ({"penalty_factor": np.inf}, "penalty_factor.*exclude="),
        ({"penalty_factor": np.ones(70), "groups": np.arange(70) // 2}, "70 entries for 35 groups"),
        ({"ridge": -1}, "ridge.*-1"),
    ],
)
def test_bad_values(options, message):
    with pytest.raises(ValueError, match=message):
        short_run("omp", X, y, **options)


def in_format_1(record, **changes):
    """What 0.1.0 would have stored, opened again."""
    twin = object.__new__(type(record))
    twin.__setstate__({"format": 1, "fields": record.__getstate__()["fields"] | changes})
    return twin


def test_format_1_had_counts_for_whole_weights_and_factor_1_for_groups():
    groups = np.arange(70) ** 2 // 400
    fit = short_run("omp", X, y, sample_counts=COUNTS, groups=groups, penalty_factor=1)
    old = fit.problem._replace(sample_weight=1.0 * COUNTS, sample_counts=None, penalty_factor=None)
    opened = in_format_1(fit, problem=old)
    for name in old._fields:
        assert_array_equal(getattr(opened.problem, name), getattr(fit.problem, name))
    assert certify(X, y, opened) < 1e-10
    design = in_format_1(sparsepath.Design(X), sample_weight=1.0 * COUNTS)
    assert (design.effective_samples, design.sample_weight) == (60, None)
    design = in_format_1(sparsepath.Design(X), sample_weight=WEIGHTS / 1.975)
    assert (design.effective_samples, design.sample_counts) == (40, None)
