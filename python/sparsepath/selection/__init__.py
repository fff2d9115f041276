"""From a path to a model: information criteria, pruning, cross-validation and stability."""

from sparsepath.selection._cross_validation import CrossValidation, cross_validate
from sparsepath.selection._prune import prune
from sparsepath.selection._select import select
from sparsepath.selection._stability import Stability, stability_selection

__all__ = [
    "CrossValidation",
    "Stability",
    "cross_validate",
    "prune",
    "select",
    "stability_selection",
]
