"""Bad input gets an error that names the argument and the cause."""

import numpy as np
import pandas as pd
import pytest
from calls import EVERY, PATHS, SOLVERS, each_solver, regression, short_run
from reference.storage import STORAGE
from scipy import sparse

import sparsepath

X, y = regression(30, 20)


def spoiled(array, value, *positions):
    array = array.astype(object if isinstance(value, str | None) or value is pd.NA else array.dtype)
    for position in positions:
        array[position] = value
    return array


def masked(array, *positions):
    return np.ma.masked_invalid(spoiled(array, np.nan, *positions))


def nullable(array, *positions):
    holder = pd.DataFrame if array.ndim == 2 else pd.Series
    return holder(spoiled(array, np.nan, *positions)).astype("Float64")


SPOILERS = {
    "masked": masked,
    "nullable": nullable,
    **{
        repr(value): lambda array, *positions, value=value: spoiled(array, value, *positions)
        for value in (np.nan, np.inf, -np.inf, pd.NA, None, "seven")
    },
}


@each_solver(SOLVERS)
@pytest.mark.parametrize("spoiler", SPOILERS)
def test_the_first_bad_entry_is_named(solver, spoiler):
    spoil = SPOILERS[spoiler]
    with pytest.raises(ValueError, match=r"\bX\b.*\b17\b.*\b13\b"):
        short_run(solver, spoil(X, (17, 13), (29, 19)), y)
    with pytest.raises(ValueError, match=r"\by\b.*\b17\b"):
        short_run(solver, X, spoil(y, 17, 29))
    with pytest.raises(ValueError, match=r"\bsample_weight\b.*\b17\b"):
        short_run(solver, X, y, sample_weight=spoil(np.ones(30), 17, 29))


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_bad_entries_in_the_other_arrays(spoiler):
    spoil, limit = SPOILERS[spoiler], {"n_nonzero_coefs": 2}
    with pytest.raises(ValueError, match=r"\b[yY]\b.*\b17\b.*\b13\b"):
        sparsepath.omp(X, spoil(X, (17, 13)), **limit)
    with pytest.raises(ValueError, match=r"\bX\b.*\b17\b.*\b13\b"):
        sparsepath.Design(spoil(X, (17, 13)))
    with pytest.raises(ValueError, match=r"\bG\b.*\b13\b"):
        sparsepath.omp_gram(spoil(X.T @ X, (13, 13)), X.T @ y, **limit)
    with pytest.raises(ValueError, match=r"\bXy\b.*\b13\b"):
        sparsepath.omp_gram(X.T @ X, spoil(X.T @ y, 13), **limit)
    for name in ("times", "step"):
        with pytest.raises(ValueError, match=rf"\b{name}\b.*\b13\b"):
            sparsepath.lb_path(X, y, **{name: spoil(np.linspace(1e-4, 1e-3, 20), 13)})


@pytest.mark.parametrize("storage", [name for name in STORAGE if "untidy" not in name])
@pytest.mark.parametrize("shape", [(30, 20), (200, 3000), (3000, 40)])
@pytest.mark.parametrize("normalize", [True, False])
def test_nan_is_found_in_any_storage(storage, shape, normalize):
    bad = spoiled(np.ones(shape), np.nan, (17, 13))
    with pytest.raises(ValueError, match=r"\bX\b"):
        short_run("omp", STORAGE[storage](bad), np.ones(shape[0]), normalize=normalize)


@pytest.mark.parametrize("unused", [{"exclude": [13]}, {"sample_weight": np.arange(30) != 17}])
def test_nan_is_found_where_it_is_not_used(unused):
    with pytest.raises(ValueError, match=r"\bX\b.*\b17\b.*\b13\b"):
        sparsepath.iss_path(spoiled(X, np.nan, (17, 13)), y, **unused)


def test_nan_is_found_late_in_a_long_batch():
    Y = spoiled(np.ones((30, 20_000)), np.nan, (17, 19_876))
    with pytest.raises(ValueError, match=r"\b17\b.*\b19876\b"):
        sparsepath.omp(X, Y, n_nonzero_coefs=2, n_threads=2)


@each_solver(EVERY)
def test_different_rows_show_both_shapes(solver):
    with pytest.raises(ValueError, match=r"\(30, 20\).*\(29,|\(29,.*\(30, 20\)"):
        short_run(solver, X, y[:29])


@each_solver(SOLVERS)
@pytest.mark.parametrize(
    ("design", "signal", "message"),
    [
        (X[:0], y[:0], r"X.*\(0, 20\)"),
        (X[:, :0], y, r"X.*\(30, 0\)"),
        (y, y, r"X.*\(30,\)"),
        (X[None], y, r"X.*\(1, 30, 20\)"),
        (X, y[:, None, None], r"y.*\(30, 1, 1\)"),
        (X, 1.0, r"\by\b"),
        ([[1, 2], [3]], [1, 2], r"\bX\b"),
        (None, y, r"\bX\b"),
        (X, None, r"\by\b"),
        (X.astype(str), y, r"\bX\b"),
        (X.astype("datetime64[s]"), y, r"\bX\b"),
    ],
)
def test_wrong_shapes_and_kinds(solver, design, signal, message):
    with pytest.raises((ValueError, TypeError), match=message):
        short_run(solver, design, signal)


@each_solver(PATHS)
def test_a_path_takes_one_signal(solver):
    with pytest.raises(ValueError, match=r"y.*\(30, 20\)"):
        PATHS[solver](X, X)


@each_solver(["iss", "lasso", "flow"])
def test_complex_data_is_never_cast(solver):
    for design, signal in [(X + 0j, y), (X, y + 0j), (sparse.csc_array(X + 0j), y)]:
        with pytest.raises(TypeError, match="complex"):
            short_run(solver, design, signal)


@each_solver(SOLVERS)
def test_a_sparse_signal_is_refused(solver):
    with pytest.raises(TypeError, match="sparse"):
        short_run(solver, X, sparse.csc_array(y[:, None]))


BAD_OPTIONS = [
    ("n_nonzero_coefs", -1, "-1"),
    ("n_nonzero_coefs", 2.5, "2.5"),
    ("max_residual_norm", -1.0, "-1"),
    ("max_residual_norm", np.nan, "nan"),
    ("noise_std", -0.5, "-0.5"),
    ("noise_std", np.nan, "nan"),
    ("n_threads", 0, "0"),
    ("n_threads", 1.5, "1.5"),
    ("sample_weight", np.ones(29), "29"),
    ("sample_weight", spoiled(np.ones(30), -2, 17), "17"),
    ("sample_weight", np.zeros(30), ""),
    ("include", [20], "20"),
    ("include", [1.5], ""),
    ("include", ["age"], "age"),
    ("exclude", [-21], "-21"),
    ("exclude", np.ones(19, bool), "19"),
]


@each_solver(EVERY)
@pytest.mark.parametrize(("name", "value", "shown"), BAD_OPTIONS)
def test_bad_options(solver, name, value, shown):
    with pytest.raises(ValueError, match=f"(?is){name}.*{shown}"):
        short_run(solver, X, y, **{name: value})


@pytest.mark.parametrize(
    ("solver", "name", "value"),
    [
        *[(solver, "t_max", value) for solver in ("iss", "lb") for value in (-1.0, np.nan)],
        *[(solver, "max_steps", value) for solver in PATHS for value in (-1, 0.5)],
        *[(solver, "kappa", value) for solver in ("lb", "flow") for value in (0, -1, np.inf)],
        *[(solver, "times", value) for solver in ("lb", "flow") for value in ([-1.0], [[1.0]])],
        *[("lb", "step", value) for value in (0, -0.1, np.nan, [0.001, 0], [[0.001]])],
        ("omp", "rule", "best"),
        ("omp", "loss", "hinge"),
        ("omp", "groups", [0, 1]),
        ("omp", "n_nonzero_coefs", "3"),
        ("omp", "n_nonzero_coefs", [1, 2]),
        ("omp", "fit_intercept", "no"),
        ("omp", "positive", "no"),
        ("batch", "n_nonzero_coefs", [1, 2]),
        ("batch", "n_nonzero_coefs", np.arange(20) - 1),
        ("batch", "max_residual_norm", np.ones(19)),
        ("batch", "mask", np.ones((30, 19), bool)),
    ],
)
def test_bad_options_of_one_solver(solver, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        short_run(solver, X, y, **{name: value})


@each_solver(EVERY)
def test_contradictory_columns(solver):
    with pytest.raises(ValueError, match=r"include.*exclude|exclude.*include"):
        short_run(solver, X, y, include=[1, 2], exclude=[2])
    with pytest.raises(ValueError, match=r"include.*n_nonzero_coefs|n_nonzero_coefs.*include"):
        short_run(solver, X, y, include=[1, 2], n_nonzero_coefs=1)


@each_solver(SOLVERS)
def test_options_are_keyword_only(solver):
    with pytest.raises(TypeError, match="positional"):
        SOLVERS[solver](X, y, 3)


@pytest.mark.parametrize("kind", [sparse.csc_array, sparse.csr_array])
@pytest.mark.parametrize(
    ("field", "value"), [("indices", 10**6), ("indices", -5), ("indptr", 10**6)]
)
def test_a_corrupt_sparse_matrix_is_refused(kind, field, value):
    matrix = kind(X)
    getattr(matrix, field)[3] = value
    with pytest.raises(ValueError, match=r"\bX\b"):
        sparsepath.omp(matrix, y, n_nonzero_coefs=2)
