"""Solves on subsets of the rows."""

from typing import Any

import numpy as np

from sparsepath._arrays import as_labels
from sparsepath._design import Design, as_design
from sparsepath._matrices import is_operator
from sparsepath._operators import can_measure
from sparsepath._threads import usable_threads
from sparsepath._typing import Array, MatrixLike
from sparsepath.selection._data import as_response


def prepare(
    X: MatrixLike, y: MatrixLike, options: dict[str, Any], n_threads: int | None
) -> tuple[Design, Array]:
    """Validate the data. The options that belong to the design are taken out of `options`."""
    names = ("normalize", "fit_intercept", "sample_weight", "column_norms")
    given = {name: options.pop(name) for name in names if name in options}
    design = as_design(X, reused=False, n_threads=usable_threads(n_threads), **given)
    if design.normalize and is_operator(design.matrix) and not can_measure(design.shape):
        raise ValueError(
            "X is an operator too large to find its column norms again on each subset of the "
            "rows: pass normalize=False"
        )
    return design, as_response(y, design, options.get("loss") or "squared")


def row_weights(design: Design) -> Array:
    """The design's weights, or ones."""
    return np.ones(design.shape[0]) if design.sample_weight is None else design.sample_weight


def rows_by_class(design: Design, y: Array, loss: str | None) -> list[Array]:
    """The rows of positive weight: one array per class, or a single one for squared loss."""
    rows = np.flatnonzero(row_weights(design))
    if loss in (None, "squared"):
        return [rows]
    codes = as_labels(y, "y")[2][rows]
    counts = np.unique(codes, return_counts=True)[1]
    return np.split(rows[np.argsort(codes, kind="stable")], np.cumsum(counts)[:-1])


def on_rows(design: Design, rows: Array, n_threads: int) -> Design:
    """The design centred and scaled on `rows` alone. Weight 0 hides the others: X is not copied."""
    weights = row_weights(design) * np.bincount(rows, minlength=design.shape[0])
    return as_design(
        design.matrix,
        normalize=design.normalize,
        fit_intercept=design.fit_intercept,
        sample_weight=weights,
        reused=False,
        n_threads=n_threads,
    )
