import pickle

import numpy as np
import pandas as pd
import pytest
import threadpoolctl
from selection_oracles import SOLVERS, labelled, problem

from sparsepath import lasso_path, omp, omp_path, stability_selection


@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_true_columns_are_stable_and_the_others_are_not(solver):
    X, y, true = problem(160, 100, 3)
    result = stability_selection(solver, X, y, n_subsamples=10)
    assert set(result.support(0.9)) == set(result.support(0.5)) == true


def test_frequencies_count_solves_on_complementary_halves():
    X, y, _ = problem(41, 30, 4, noise_std=2)
    halves = []

    def spy(design, y, **options):
        halves.append(design.sample_counts > 0)
        return omp_path(design, y, **options)

    result = stability_selection(spy, X, y, n_subsamples=6, n_nonzero_coefs=5, fit_intercept=True)
    fits = [omp(X[half], y[half], n_nonzero_coefs=5, fit_intercept=True) for half in halves]
    np.testing.assert_allclose(result.frequency, np.mean([fit.coef != 0 for fit in fits], axis=0))
    np.testing.assert_array_equal(halves[0], ~halves[1])
    assert halves[0].sum() == 21
    assert (halves[0] != halves[2]).any()


def test_the_seed_decides_and_threads_do_not():
    X, y, _ = problem(100, 300, 5, noise_std=3)
    one, two, other = (
        stability_selection(omp_path, X, y, n_subsamples=8, n_nonzero_coefs=5, **options).frequency
        for options in ({"n_threads": 1}, {"n_threads": 2}, {"seed": 1})
    )
    np.testing.assert_array_equal(one, two)
    assert (one != other).any()


def test_blas_threads_are_left_as_they_were():
    X, y, _ = problem(100, 400, 5)
    before = threadpoolctl.threadpool_info()
    stability_selection(lasso_path, X, y, n_subsamples=8, n_threads=2)
    assert threadpoolctl.threadpool_info() == before


def test_classes_names_and_pickling():
    X, y = labelled(400, 8, 2)
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    result = stability_selection(omp_path, frame, y, n_subsamples=6, loss="logistic", include=["h"])
    result = pickle.loads(pickle.dumps(result))
    assert set(result.support_names()) == {"a", "b", "h"}
    assert "stable=3 of 8" in repr(result)


def test_misuse():
    X, y, _ = problem(20, 5, 2)
    with pytest.raises(ValueError, match="n_subsamples"):
        stability_selection(omp_path, X, y, n_subsamples=0)
    with pytest.raises(ValueError, match="two rows"):
        stability_selection(omp_path, X, np.arange(20) == 3, loss="logistic")
    with pytest.raises(ValueError, match="threshold"):
        stability_selection(omp_path, X, y, n_subsamples=2).support(60)
