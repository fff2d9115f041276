"""The pickle format, and the migrations from older ones.

A pickle names only public classes, holds their fields by name, and has plain arrays in place of
SciPy's sparse types. So it survives a change in the private modules of either library.
"""

import dataclasses
import sys
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from sparsepath._problem import Problem

FORMAT_VERSION = 2

Fields: TypeAlias = dict[str, Any]

_SPARSE_TYPES = {"csc": scipy.sparse.csc_array, "csr": scipy.sparse.csr_array}


def publish(package: str) -> None:
    """Have pickles call the classes that a package exports by their names in that package."""
    module = sys.modules[package]
    for name in module.__all__:
        if isinstance(exported := getattr(module, name), type):
            exported.__module__ = package


def versioned(fields: Fields) -> Fields:
    """Return the state to pickle for an object with these fields."""
    plain, sparse = {}, {}
    for name, value in fields.items():
        if hasattr(value, "indptr"):
            sparse[name] = {
                "layout": getattr(value, "format", "csc"),
                **{part: getattr(value, part) for part in ("shape", "data", "indices", "indptr")},
            }
        else:
            plain[name] = value
    return {"format": FORMAT_VERSION, "fields": plain, "sparse": sparse}


def stored_fields(state: Fields) -> Fields:
    """Return today's fields for what `versioned` wrote, in this release or an earlier one."""
    if state["format"] > FORMAT_VERSION:
        raise ValueError(
            f"this object was stored in format {state['format']}, and this sparsepath reads "
            f"formats up to {FORMAT_VERSION}: upgrade sparsepath"
        )
    fields = dict(state["fields"])
    for name, parts in state.get("sparse", {}).items():
        arrays = parts["data"], parts["indices"], parts["indptr"]
        fields[name] = _SPARSE_TYPES[parts["layout"]](arrays, shape=parts["shape"])
    if state["format"] == 1:
        for name, value in fields.items():
            if isinstance(value, Problem):
                fields[name] = _problem_from_format_1(value)
    return fields


def weights_from_format_1(fields: Fields) -> Fields:
    """Whole weights were counts."""
    weights = fields["sample_weight"]
    if weights is None or (weights != np.floor(weights)).any():
        return fields
    return fields | {"sample_weight": None, "sample_counts": weights}


def _problem_from_format_1(problem: Problem) -> Problem:
    """Every group had the factor 1."""
    if problem.groups is not None:
        problem = problem._replace(penalty_factor=np.ones(problem.groups.max() + 1))
    return Problem(**weights_from_format_1(problem._asdict()))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Stored:
    """Base of the records that users may pickle. A field that is added needs a default."""

    def __getstate__(self) -> Fields:
        return versioned({each.name: getattr(self, each.name) for each in dataclasses.fields(self)})

    def __setstate__(self, state: Fields) -> None:
        type(self).__init__(self, **stored_fields(state))
