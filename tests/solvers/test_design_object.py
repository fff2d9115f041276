"""A `Design` is X prepared once: its caches change no answer and cannot go stale."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from calls import EVERY, each_solver, regression, short_run
from reference.agreement import assert_same
from reference.storage import MAIN_STORAGE, STORAGE, memory_mapped
from scipy import sparse

import sparsepath


@pytest.mark.parametrize("storage", MAIN_STORAGE)
@pytest.mark.parametrize("shape", [(40, 70), (150, 2500), (2500, 50)])
def test_one_design_serves_every_solver_in_turn(storage, shape):
    X, y = regression(*shape)
    scaling = {
        "normalize": False,
        "fit_intercept": True,
        "sample_weight": 1 + np.arange(len(y)) % 2,
    }
    design = sparsepath.Design(STORAGE[storage](X), **scaling)
    for columns in ({"include": [3], "exclude": range(10, 30)}, {}):
        for solver in EVERY:
            expected = short_run(solver, X, y, **scaling, **columns)
            assert_same(short_run(solver, design, y, **columns), expected)


@each_solver(EVERY)
@pytest.mark.parametrize(
    ("name", "own", "other"),
    [
        ("normalize", False, True),
        ("normalize", True, False),
        ("fit_intercept", True, False),
        ("fit_intercept", False, True),
        ("sample_weight", np.linspace(1, 2, 40), np.linspace(2, 1, 40)),
        ("sample_weight", None, np.linspace(2, 1, 40)),
    ],
)
def test_repeating_an_option_is_fine_and_a_conflict_is_an_error(solver, name, own, other):
    X, y = regression()
    design = sparsepath.Design(X, **{name: own})
    assert_same(short_run(solver, design, y, **{name: own}), short_run(solver, design, y))
    with pytest.raises(ValueError, match=name):
        short_run(solver, design, y, **{name: other})


@pytest.mark.parametrize("hold", [np.array, np.asfortranarray, sparse.csc_array, pd.DataFrame])
def test_later_edits_do_not_reach_a_design(hold):
    X, y = regression()
    held, weights = hold(X.copy()), np.ones(40)
    design = sparsepath.Design(held, sample_weight=weights)
    (held.data if sparse.issparse(held) else getattr(held, "iloc", held))[:] = 1
    weights[:20] = 0
    assert_same(short_run("iss", design, y), short_run("iss", X, y))


def test_a_designs_arrays_cannot_be_changed():
    design = sparsepath.Design(regression()[0], sample_weight=np.arange(40), fit_intercept=True)
    for name in ("matrix", "sample_weight", "column_means", "column_norms", "column_scales"):
        with contextlib.suppress(ValueError):
            getattr(design, name)[0] = 77
        assert 77 not in getattr(design, name)


def test_what_is_shared_instead_of_copied():
    X = regression()[0]
    assert np.shares_memory(sparsepath.Design(X, copy=False).matrix, X)
    assert X.flags.writeable
    for dtype in (np.float64, np.float32):
        mapped = memory_mapped(X.astype(dtype))
        assert np.shares_memory(sparsepath.Design(mapped).matrix, mapped)


def test_a_design_keeps_borrowed_data_alive():
    X, y = regression(200, 300)
    design = sparsepath.Design(X.copy(), copy=False)
    clutter = [np.full_like(X, np.nan) for _ in range(4)]
    assert_same(short_run("omp", design, y), short_run("omp", X, y))
    del clutter
