"""Complex data. The core solves the real form that complex_matrix.hpp describes, in which
columns 2j and 2j + 1 are the two parts of column j. This module goes there and back.
"""

import dataclasses
from collections.abc import Collection
from typing import TypeVar

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import aslinearoperator

from sparsepath._arrays import COMPLEX, DOUBLE
from sparsepath._coefficients import Compressed
from sparsepath._core import core
from sparsepath._fit import BatchFit, Fit
from sparsepath._matrices import Matrix, is_mapped
from sparsepath._operators import Moments, Operator
from sparsepath._path import Path
from sparsepath._solvers import Solver
from sparsepath._typing import Array, IndexArray

Result = TypeVar("Result", bound=Fit | BatchFit | Path)


def require_complex_support(solver: Solver, options: Collection[str], culprit: str) -> None:
    """Refuse a solver or an option that cannot give complex coefficients."""
    if not solver.takes_complex:
        raise TypeError(f"{culprit} is complex, which {solver.function} does not take")
    for option in ("rule", "positive", "loss", "offset", "masked"):
        if option in options:
            name = option.removesuffix("ed")
            raise TypeError(f"{culprit} is complex, which does not combine with {name}=")


def as_complex(array: Array) -> Array:
    """Return an array as a complex one of its precision."""
    return array.astype(np.complex64 if array.dtype.char in "fF" else COMPLEX, copy=False)


def complex_design(matrix: Matrix, moments: Moments, options: "core.Options") -> core.Design:
    """Return the core's design for complex coefficients on any matrix, which may itself be real."""
    if isinstance(matrix, np.ndarray) and not is_mapped(matrix):
        return core.Design.dense(as_complex(matrix), True, options)
    X = matrix if isinstance(matrix, Operator) else Operator(aslinearoperator(matrix))
    return core.Design.implicit(
        rows=2 * X.shape[0],
        parts=2,
        epsilon=X.epsilon,
        means=moments.means.astype(COMPLEX).view(DOUBLE),
        norms=moments.norms.repeat(2),
        multiply=X.for_core("matvec", COMPLEX),
        correlate=X.for_core("rmatvec", COMPLEX),
        options=options,
    )


def whole_moments(paired: Moments) -> Moments:
    """Return the complex columns' moments from the real form's."""
    return Moments(_joined(paired.means), paired.norms[::2])


def whole_result(paired: Result) -> Result:
    """Return the complex result from the real form's."""
    intercept = _joined(paired.intercept)
    return whole_coefficients(paired, intercept.item() if isinstance(paired, Fit) else intercept)


def whole_coefficients(paired: Result, intercept: Array | complex) -> Result:
    """Return a result with this intercept, and each pair of columns joined."""
    changes: dict[str, object] = {"intercept": intercept}
    if isinstance(paired, Fit):
        changes["coef"] = _joined(paired.coef)
        changes["support"] = paired.support[_first_parts(paired.support)] // 2
        changes["selected"] = paired.selected[_first_parts(paired.selected)] // 2
    elif isinstance(paired, BatchFit):
        changes["coef"] = _joined_rows(paired.coef)
        signals = np.arange(len(paired)).repeat(np.diff(paired._pick_starts))
        kept = _first_parts(paired._picks + signals * paired.coef.shape[0])
        changes["_picks"] = paired._picks[kept] // 2
        changes["_pick_starts"] = np.searchsorted(kept, paired._pick_starts)
    else:
        changes["coef"] = _joined_rows(paired.coef)
        kept = _first_parts(paired._selected)
        changes["_selected"] = paired._selected[kept] // 2
        changes["_pick_counts"] = np.searchsorted(kept, paired._pick_counts)
        changes["column_norms"] = None if paired.column_norms is None else paired.column_norms[::2]
        changes["_means"] = None if paired._means is None else _joined_rows(paired._means)
        changes["_replay"] = None
        changes["events"] = _whole_events(np.array(paired.events)).view(np.recarray)
    return dataclasses.replace(paired, **changes)  # type: ignore[arg-type]


def _joined(pairs: Array) -> Array:
    return pairs.view(np.promote_types(pairs.dtype, np.complex64))


def _joined_rows(paired: Compressed) -> csc_array:
    values = as_complex(paired.data)
    values[paired.indices % 2 == 1] *= 1j
    shape = paired.shape[0] // 2, paired.shape[1]
    whole = csc_array((values, paired.indices // 2, paired.indptr.copy()), shape=shape)
    whole.sum_duplicates()
    return whole


def _first_parts(columns: Array) -> IndexArray:
    """The positions at which each complex column first appears."""
    return np.sort(np.unique(columns // 2, return_index=True)[1])


def _whole_events(events: Array) -> Array:
    """A complex column is in the model while either of its two parts is."""
    events["column"] //= 2
    live: dict[int, int] = {}
    kept: list[tuple[float, int, bool]] = []
    for time, column, entered in events[np.lexsort((~events["entered"], events["time"]))].tolist():
        live[column] = live.get(column, 0) + (1 if entered else -1)
        if live[column] == entered:
            kept.append((time, column, entered))
    return np.array(kept, dtype=events.dtype)
