"""Fast, exact sparse recovery: given X and y, find the few columns that explain y."""

import importlib
from types import ModuleType

from sparsepath import _threads  # noqa: F401  (registers with threadpoolctl)
from sparsepath._core import get_include, instruction_set
from sparsepath._design import Design
from sparsepath._fit import BatchFit, Fit
from sparsepath._omp import omp, omp_gram
from sparsepath._path import Path
from sparsepath._paths import iss_path, lasso_path, lb_path, linearized_iss_path, omp_path
from sparsepath._problem import Problem, StopReason
from sparsepath.selection import (
    CrossValidation,
    Stability,
    cross_validate,
    prune,
    select,
    stability_selection,
)

__version__ = "0.2.0"

__all__ = [
    "BatchFit",
    "CrossValidation",
    "Design",
    "Fit",
    "Path",
    "Problem",
    "Stability",
    "StopReason",
    "cross_validate",
    "get_include",
    "instruction_set",
    "iss_path",
    "lasso_path",
    "lb_path",
    "linearized_iss_path",
    "omp",
    "omp_gram",
    "omp_path",
    "prune",
    "select",
    "stability_selection",
]


def __getattr__(name: str) -> ModuleType:
    """Import a submodule on first use, so that scikit-learn and matplotlib stay optional."""
    if name in ("designs", "diagnostics", "estimators", "plot", "theory"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
