"""Every route gives the plain solver's answer, on every kind of matrix that it applies to."""

import numpy as np
import pytest
from calls import PATHS, forced, regression, short_run
from reference.agreement import assert_same
from reference.storage import STORAGE
from test_matrix_contract import awkward, each_precision, everything

import sparsepath

HOMOTOPIES_AND_BREGMAN = ["iss", "lasso", "lb", "flow"]
SOLVERS_OF_ROUTE = {
    "compression": ["omp", *PATHS],
    "sketch": ["omp", "batch", "omp_path", "iss", "lasso"],
    "screening": HOMOTOPIES_AND_BREGMAN,
    "sketch+screening": HOMOTOPIES_AND_BREGMAN,
    "look_ahead": ["omp", "omp_path"],
    "sketch+look_ahead": ["omp", "omp_path"],
    "compression+sketch+screening": ["iss", "lb"],
    "gram_columns": ["omp"],
    "whole_gram": ["omp"],
    "batch_gram": ["batch"],
    "lockstep": ["batch"],
    "sketch+lockstep": ["batch"],
}
FOR_ANY_MATRIX = {"screening", "look_ahead", "lockstep"}
NOT_WITH_POSITIVE = {"look_ahead", "gram_columns", "whole_gram"}


def steps_of(route):
    return set(route.split("+"))


@pytest.mark.parametrize(
    ("route", "solver"),
    [(route, solver) for route, solvers in SOLVERS_OF_ROUTE.items() for solver in solvers],
)
@pytest.mark.parametrize("storage", STORAGE)
@each_precision
def test_every_route_keeps_the_matrix_contract(route, solver, storage, dtype, tolerance):
    X, y = awkward(*((97, 61) if "compression" in route else (43, 131)), dtype)
    stored = STORAGE[storage](X.copy())
    for options in ({"normalize": False}, everything(len(y)), {"positive": True}):
        with forced("direct"):
            expected = short_run(solver, X.astype(float), y.astype(float), **options)
        with forced(route):
            result = short_run(solver, stored, y, **options)
        assert_same(result, expected, tolerance)
        assert expected.work.route == ("alone" if solver == "batch" else "direct")
        due = steps_of(route) - (NOT_WITH_POSITIVE if "positive" in options else set())
        if not isinstance(stored, np.ndarray):
            due &= FOR_ANY_MATRIX
        if isinstance(stored, np.memmap) or storage == "unaligned":  # read in place
            due -= {"sketch"}
        assert due <= steps_of(result.work.route) <= {*steps_of(route), "alone", "direct"}


@pytest.mark.parametrize("rule", ["omp", "ols"])
@each_precision
def test_the_masked_route(rule, dtype, tolerance, rng):
    X, _ = regression(43, 131)
    Y = rng.standard_normal((43, 5))
    options = everything(43) | {"mask": rng.random(Y.shape) < 0.8, "n_nonzero_coefs": 6}
    results = {}
    for route in ("direct", "masked"):
        with forced(route):
            results[route] = sparsepath.omp(X.astype(dtype), Y.astype(dtype), rule=rule, **options)
    assert "masked" in results["masked"].work.route
    assert_same(results["masked"], results["direct"], tolerance)


@pytest.mark.parametrize(
    ("solver", "shape", "options", "route"),
    [
        *[(solver, (20, 30), {}, "direct") for solver in PATHS],
        ("omp", (64, 256), {}, "gram_columns"),
        ("omp", (150, 160), {"n_nonzero_coefs": 110}, "whole_gram"),
        ("omp", (256, 1024), {"n_nonzero_coefs": 20}, "sketch+look_ahead"),
        ("omp_path", (64, 256), {}, "sketch"),
        ("omp_path", (256, 1024), {"n_nonzero_coefs": 3}, "direct"),
        ("iss", (600, 40), {"n_nonzero_coefs": 30}, "compression"),
        *[(solver, (200, 2000), {}, "sketch+screening") for solver in HOMOTOPIES_AND_BREGMAN],
        ("batch", (64, 256), {}, "batch_gram"),
        ("batch", (32, 7000), {}, "sketch+lockstep"),
    ],
)
def test_the_plan_takes_the_shortcuts_where_they_pay(solver, shape, options, route):
    assert short_run(solver, *regression(*shape, 20), **options).work.route == route


def test_an_unknown_route_is_refused():
    with pytest.raises(ValueError, match="route"), forced("shortcut"):
        pass
