"""From a path to a model: criteria, pruning, cross-validation, stability and p-values."""

from sparsepath.selection._cross_validation import CrossValidation, cross_validate
from sparsepath.selection._prune import prune
from sparsepath.selection._select import select
from sparsepath.selection._significance import Significance, significance
from sparsepath.selection._stability import Stability, stability_selection

__all__ = [
    "CrossValidation",
    "Significance",
    "Stability",
    "cross_validate",
    "prune",
    "select",
    "significance",
    "stability_selection",
]
