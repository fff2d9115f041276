"""Fast, exact sparse recovery: given X and y, find the few columns that explain y."""

import importlib
from typing import TYPE_CHECKING

from sparsepath._core import get_include, instruction_set
from sparsepath._design import Design
from sparsepath._fit import BatchFit, Fit
from sparsepath._lasso import lasso, nnls
from sparsepath._omp import omp, omp_gram
from sparsepath._path import Path
from sparsepath._paths import iss_path, lasso_path, lb_path, linearized_iss_path, omp_path
from sparsepath._problem import Problem, StopReason, Work
from sparsepath._stored import publish
from sparsepath.selection import (
    CrossValidation,
    Significance,
    Stability,
    cross_validate,
    prune,
    select,
    significance,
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
    "Significance",
    "Stability",
    "StopReason",
    "Work",
    "cross_validate",
    "get_include",
    "instruction_set",
    "iss_path",
    "lasso",
    "lasso_path",
    "lb_path",
    "linearized_iss_path",
    "nnls",
    "omp",
    "omp_gram",
    "omp_path",
    "prune",
    "select",
    "significance",
    "stability_selection",
]

publish(__name__)

# These are imported on first use, so that scikit-learn and matplotlib stay optional.
if TYPE_CHECKING:
    from sparsepath import designs as designs
    from sparsepath import diagnostics as diagnostics
    from sparsepath import estimators as estimators
    from sparsepath import plot as plot
    from sparsepath import theory as theory
else:

    def __getattr__(name):
        if name in ("designs", "diagnostics", "estimators", "plot", "theory"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
