"""How close an estimate or a path comes to a known truth."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import trapezoid
from scipy.linalg import norm

from sparsepath import Fit, Path, omp
from sparsepath._arrays import as_columns
from sparsepath._design import as_design
from sparsepath._solvers import solver_of
from sparsepath._stored import Stored
from sparsepath._typing import Array, Columns, MatrixLike, VectorLike
from sparsepath.diagnostics._arguments import as_vector, require_path
from sparsepath.diagnostics._events import active_sets
from sparsepath.diagnostics._scaled import NamedMatrix


@dataclass(frozen=True, eq=False)
class Recovery(Stored):
    """An estimate compared with the true coefficients.

    Attributes
    ----------
    support_recovered : bool
        The non-zeros are exactly the true ones.
    signs_recovered : bool
        And each has the right sign (if complex, a phase within a right angle).
    false_positives, false_negatives : int
    l2_error, max_error : float
    """

    support_recovered: bool
    signs_recovered: bool
    false_positives: int
    false_negatives: int
    l2_error: float
    max_error: float


def recovery(estimate: Fit | VectorLike, coef: VectorLike) -> Recovery:
    """Compare a `Fit`, or coefficients of shape (p,), with the true `coef`."""
    coef = as_vector(coef, "coef")
    estimate = as_vector(estimate, "estimate", len(coef))
    found, true = estimate != 0, coef != 0
    exact = bool((found == true).all())
    return Recovery(
        support_recovered=exact,
        signs_recovered=exact
        and bool((np.cos(np.angle(estimate) - np.angle(coef)) > 0)[true].all()),
        false_positives=int((found & ~true).sum()),
        false_negatives=int((true & ~found).sum()),
        l2_error=float(norm(estimate - coef)),
        max_error=float(np.abs(estimate - coef).max(initial=0)),
    )


def generalization_error(
    X: MatrixLike,
    estimate: Fit | VectorLike,
    coef: VectorLike,
    *,
    fit_intercept: bool | None = None,
) -> float:
    """Compute ``|X (estimate - coef)|^2 / n`` for X of shape (n, p), centred if asked."""
    matrix = NamedMatrix(X, None, fit_intercept)
    error = as_vector(estimate, "estimate", matrix.p) - as_vector(coef, "coef", matrix.p)
    columns = np.flatnonzero(error)
    return float(norm(matrix.combine(columns, (error * matrix.norms)[columns])) ** 2 / matrix.n)


def oracle_estimator(
    X: MatrixLike,
    y: VectorLike,
    support: Columns,
    *,
    fit_intercept: bool | None = None,
    sample_weight: VectorLike | None = None,
    sample_counts: VectorLike | None = None,
) -> Fit:
    """Fit y (n,) by least squares on the `support` columns of X (n, p), and zero elsewhere."""
    design = as_design(
        X, fit_intercept=fit_intercept, sample_weight=sample_weight, sample_counts=sample_counts
    )
    columns = as_columns(support, "support", design.shape[1], design.feature_names)
    fit = omp(design, y, include=columns, n_nonzero_coefs=len(columns))
    if not isinstance(fit, Fit):
        raise ValueError(f"y must be one signal, got shape {np.asarray(y).shape}")
    return fit


def _true_columns(result: Fit | Path, support: Columns) -> Array:
    return as_columns(support, "support", result.problem.n_features, result.problem.feature_names)


def _successive_supports(path: Path) -> tuple[Array, Array]:
    """The columns that are ever in, and their (S, a) membership at the start and each change."""
    times = np.unique(np.append(0, path.events["time"]))
    columns = np.union1d(path.events["column"], next(active_sets(path, times[:1])).nonzero()[0])
    return columns, np.array([active[columns] for active in active_sets(path, times)])


def steps_to_recovery(result: Fit | Path, support: Columns) -> int | None:
    """Count the steps until the model holds every true column; None if it never does.

    For an OMP `Fit` a step is a pick. For a `Path` it is a change of support.
    """
    if isinstance(result, Fit):
        if not solver_of(result.problem).greedy:
            raise ValueError("only OMP's Fit records its steps: pass the Path")
        true = _true_columns(result, support)
        positions = np.flatnonzero(np.isin(result.selected, true))
        given = 0 if result.problem.include is None else len(result.problem.include)
        steps = max(int(positions.max(initial=-1)) + 1 - given, 0)
        return steps if len(positions) == len(true) else None
    require_path(result)
    true = _true_columns(result, support)
    columns, members = _successive_supports(result)
    complete = np.flatnonzero(members[:, np.isin(columns, true)].sum(axis=1) == len(true))
    return int(complete[0]) if len(complete) else None


def path_auc(path: Path, support: Columns, *, ranking: str = "path") -> float:
    """Compute the area under a path's curve of true against false positive rates.

    Parameters
    ----------
    path : Path
    support : array_like
        The true columns: indices, names or a boolean mask.
    ranking : {"path", "first_entry"}
        "path" joins the successive supports in order, from (0, 0) to (1, 1), so a false column
        that leaves again is forgiven. "first_entry" is the usual AUC of the columns ranked by when
        they first enter, with those that never do tied last.
    """
    require_path(path)
    if ranking not in ("path", "first_entry"):
        raise ValueError(f'ranking must be "path" or "first_entry", got {ranking!r}')
    true, p = _true_columns(path, support), path.problem.n_features
    if not 0 < len(true) < p:
        raise ValueError(f"support must hold some of the {p} columns but not all, got {len(true)}")
    columns, members = _successive_supports(path)
    if ranking == "first_entry":
        members = np.logical_or.accumulate(members)
    hits = members[:, np.isin(columns, true)].sum(axis=1)
    alarms = members.sum(axis=1) - hits
    return float(trapezoid(np.r_[0, hits / len(true), 1], np.r_[0, alarms / (p - len(true)), 1]))
