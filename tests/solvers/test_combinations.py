"""The manual's table of supported combinations is true, cell by cell and pair by pair."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from calls import each_solver, regression
from reference.responses import LOSSES, draw
from reference.storage import STORAGE

import sparsepath
from sparsepath.diagnostics import certify


def read_table():
    page = (Path(__file__).parents[2] / "docs" / "combinations.md").read_text(encoding="utf-8")
    lines = [line.replace("`", "") for line in page.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    solvers = header[1:-1]
    ticks = {
        (row[0], s) for row in rows for s, cell in zip(solvers, row[1:-1], strict=True) if cell
    }
    clashes = {frozenset((row[0], other)) for row in rows for other in row[-1].split(", ") if other}
    return solvers, [row[0] for row in rows], ticks, clashes


SOLVERS, ROWS, TICKS, CLASHES = read_table()
MATRICES = {
    "dense X": "row_major",
    "memory-mapped X": "memmap",
    "sparse X": "csc_array",
    "operator X": "operator",
}
OPTIONS = {
    "fit_intercept": True,
    "sample_weight": 1 + np.arange(40) % 3,
    "sample_counts": np.arange(40) % 4,
    "ridge": 0.1,
    "include": [1],
    "exclude": [2],
    "noise_std": 1e-3,
    "groups": np.arange(10) // 2,
    "joint": True,
    "offset": np.cos(np.arange(40)),
    "positive": True,
    "rule": "ols",
}


def call(solver, rows, loss):
    """Make the call that uses these rows, and return the result's certificate."""
    X, y = regression(40, 10, noise=2)
    options = {name: OPTIONS[name] for name in rows if name in OPTIONS}
    if "penalty_factor" in rows:
        options["penalty_factor"] = np.linspace(1, 2, 5 if "groups" in rows else 10)
    if "complex data" in rows:
        X = X + 1j * X[::-1]
    if "loss" in rows and loss in LOSSES:
        y, options["loss"] = draw(loss, y / y.std(), np.random.default_rng(0)), loss
    elif "loss" in rows:
        y, options["loss"] = np.digitize(y, [0] if loss == "logistic" else [-1, 1]), loss
    if solver == "batch" or (solver == "lasso" and "joint" in rows):
        y = np.column_stack([y, y[::-1], np.roll(y, 1, axis=0)])
    if "mask" in rows:
        options["mask"] = np.arange(y.size).reshape(y.shape) % 5 > 0
    store = STORAGE[next((MATRICES[name] for name in rows if name in MATRICES), "row_major")]
    data = (store(X.conj().T @ X), X.conj().T @ y) if solver == "omp_gram" else (store(X), y)
    goal = {"lasso": {"alpha": 0.1}, "nnls": {}}.get(solver, {"n_nonzero_coefs": 4})
    result = getattr(sparsepath, "omp" if solver == "batch" else solver)(*data, **goal, **options)
    assert abs(result.coef).sum() > 0
    return certify(X, y, result, mask=options.get("mask"))


def assert_as_documented(solver, rows):
    unsupported = [name for name in rows if (name, solver) not in TICKS]
    if frozenset(rows) in CLASHES:
        unsupported = rows
    losses = ["logistic", "poisson", "cox"] + ["multinomial", "huber"] * ("offset" not in rows)
    for loss in losses if "loss" in rows else [None]:
        if unsupported:
            words = "|".join(name.split()[0] for name in unsupported)
            with pytest.raises((TypeError, ValueError), match=f"(?i){words}"):
                call(solver, rows, loss)
        else:
            assert call(solver, rows, loss) < 1e-7, rows


def test_the_table_has_every_row_that_is_tested():
    assert set(ROWS) == {*MATRICES, *OPTIONS, "complex data", "loss", "mask", "penalty_factor"}
    assert set().union(*CLASHES) <= set(ROWS)


@each_solver(SOLVERS)
@pytest.mark.parametrize("row", ROWS)
def test_cells(solver, row):
    assert_as_documented(solver, [row])


@each_solver(SOLVERS)
def test_pairs_of_rows(solver):
    for rows in combinations(ROWS, 2):
        if not set(rows) <= set(MATRICES):
            assert_as_documented(solver, rows)
