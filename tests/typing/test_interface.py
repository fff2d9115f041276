"""The interface as editors, type checkers and the next maintainer meet it."""

import ast
import importlib
import inspect
import os
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest

import sparsepath
from sparsepath import _lasso, _losses, _omp, _solvers, _typing
from sparsepath._core import core

PACKAGE = Path(sparsepath.__file__).parent
MODULES = ["", ".designs", ".diagnostics", ".estimators", ".plot", ".theory"]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (importlib.import_module(f"sparsepath{each}") for each in MODULES)
    for name in module.__all__
}


def test_mypy_on_a_users_program(tmp_path):
    program = Path(__file__).with_name("user_program.py")
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(PACKAGE.parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", PUBLIC)
def test_type_hints_resolve(name):
    public = PUBLIC[name]
    methods = [
        method.fget if isinstance(method, property) else method
        for member, method in (inspect.getmembers(public) if isinstance(public, type) else ())
        if not re.match("_[a-z]", member)
    ]
    own = [m for m in methods if inspect.isfunction(m) and m.__module__.startswith("sparsepath")]
    for each in (public, *own):
        typing.get_type_hints(each)


@pytest.mark.parametrize("function", ["omp", *(s.function for s in _solvers.SOLVERS.values())])
def test_every_option_is_in_the_signature_and_the_written_docstring(function):
    solve = getattr(sparsepath, function)
    written = ast.get_docstring(ast.parse(inspect.getsource(solve)).body[0])
    for name, parameter in inspect.signature(solve).parameters.items():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert re.search(rf"^(\w+, )*{name}\b", written, re.MULTILINE), name


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (_omp.omp, _omp._OmpOptions),
        (_omp.omp_gram, _omp._GramOptions),
        (_lasso.lasso, _lasso._LassoOptions),
        (_lasso.nnls, _lasso._NnlsOptions),
    ],
)
def test_the_overloads_take_what_the_function_takes(function, options):
    hints = typing.get_type_hints(function)
    keywords = function.__kwdefaults__.keys() - {"y_squared_norm"}
    assert typing.get_type_hints(options) == {name: hints[name] for name in keywords}


def test_only_the_descriptions_know_the_names_of_solvers_and_losses():
    names = {*_solvers.SOLVERS, *_losses.LOSSES}
    found = [
        f"{file.relative_to(PACKAGE)}:{node.lineno}"
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(part, ast.Constant) and part.value in names for part in ast.walk(node))
    ]
    assert not found


def test_an_unknown_solver_or_loss_is_an_error():
    problem = sparsepath.Problem("lars", 1, 1, 1.0, loss="hinge")
    with pytest.raises(ValueError, match="lars"):
        _solvers.solver_of(problem)
    with pytest.raises(ValueError, match="hinge"):
        _losses.loss_of(problem)


def test_the_core_and_the_types_know_every_loss():
    assert set(typing.get_args(_typing.LossName)) == set(_losses.LOSSES)
    assert set(core.Loss.__members__) == set(_losses.LOSSES) - {_losses.SQUARED.name}


@pytest.mark.parametrize("options", [{"n_nonzero_coef": 1}, {"rule": "ols"}, {"loss": "logistic"}])
def test_the_core_refuses_unknown_fields_and_names_as_text(options):
    with pytest.raises((TypeError, RuntimeError)):
        core.omp(np.eye(2), np.ones(2), {"max_steps": 1} | options)


def test_the_stub_has_the_fields_of_the_cores_results():
    stub = ast.parse((PACKAGE / "_sparsepath_baseline.pyi").read_text(encoding="utf-8"))
    classes = {node.name: node.body for node in stub.body if isinstance(node, ast.ClassDef)}
    X, y = np.eye(2), np.ones(2)
    fit, damped = core.omp(X, y, {}), core.lb_path(X, y, {})
    codes = core.omp_batch(X, X, None, False, {})
    for result in (fit, fit.work, codes, codes.coef, damped, damped.path, damped.replay):
        fields = tuple(line.target.id for line in classes[type(result).__name__])
        assert result.__match_args__ == fields
