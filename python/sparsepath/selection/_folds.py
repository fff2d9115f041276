"""Training and held-out rows, and the held-out error of a path."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy

from sparsepath._arrays import as_count
from sparsepath._design import Design
from sparsepath._path import Path
from sparsepath._typing import Array
from sparsepath.selection._columns import row_blocks
from sparsepath.selection._resampling import row_weights, rows_by_class
from sparsepath.selection._supports import outputs

Fold = tuple[Array, Array]

# A fit that separates a class can be arbitrarily sure of a wrong label, and one such row would
# decide the whole curve.
_LEAST_PROBABILITY = 1e-5


def make_folds(
    cv: Any, design: Design, y: Array, loss: str | None, sample_groups: Any
) -> list[Fold]:
    """`(train, test)` row indices from a number of folds, a splitter or a list of pairs."""
    classes = rows_by_class(design, y, loss)
    folds = _split(cv, design, y, classes, sample_groups)
    for rows in classes if len(classes) > 1 else ():
        if not all(np.isin(rows, train).any() for train, _ in folds):
            raise ValueError(
                f"cv gave a fold whose training rows lack the class {y[rows].tolist()[0]!r}: "
                "use a stratified splitter, with at least two rows in each class"
            )
    return folds


def _split(
    cv: Any, design: Design, y: Array, classes: list[Array], sample_groups: Any
) -> list[Fold]:
    is_splitter = hasattr(cv, "get_n_splits")
    if sample_groups is not None and not is_splitter:
        raise ValueError("sample_groups needs a splitter as cv, such as sklearn's GroupKFold")
    if isinstance(cv, numbers.Number):
        return _even_folds(as_count(cv, "cv", minimum=2), classes)
    if is_splitter:
        # Splitters read only the number of rows, which they cannot get from every kind of X.
        cv = cv.split(np.empty((len(y), 1)), y, sample_groups)
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise TypeError(f"cv must be a number, a splitter or (train, test) pairs; got {cv!r}")
    weights = row_weights(design)
    folds = [(_as_rows(train, weights), _as_rows(test, weights)) for train, test in cv]
    if not folds:
        raise ValueError("cv gave no folds")
    return folds


def _even_folds(n_folds: int, classes: list[Array]) -> list[Fold]:
    """Consecutive runs of rows, with each class shared out evenly."""
    rows = np.concatenate(classes)
    if n_folds > len(rows):
        raise ValueError(f"cv={n_folds} needs at least that many rows; got n_samples={len(rows)}")
    dealt = np.split(np.arange(len(rows)) % n_folds, np.cumsum([len(c) for c in classes])[:-1])
    fold_of = np.concatenate([np.sort(part) for part in dealt])
    return [(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(n_folds)]


def _as_rows(indices: Any, weights: Array) -> Array:
    try:
        rows: Array = np.arange(len(weights))[np.asarray(indices)].ravel()
    except IndexError as error:
        raise ValueError(f"cv must give indices of the {len(weights)} rows: {error}") from None
    rows = rows[weights[rows] > 0]
    if not len(rows):
        raise ValueError("cv gave a fold whose training or held-out rows all have weight 0")
    return rows


def held_out_errors(
    path: Path, times: Array, design: Design, y: Array, rows: Array, unit: float
) -> Array:
    """Weighted mean of |residual / unit|^2, or of the deviance, over `rows` at each time."""
    coef, weights = path.coef, row_weights(design)[rows]
    columns, positions = np.unique(coef.indices, return_inverse=True)
    # A sparse product: the work follows the non-zeros, and starts no threads of its own.
    by_point = scipy.sparse.csr_array(
        (coef.data.astype(np.result_type(coef.dtype, np.float64)), positions, coef.indptr),
        shape=(coef.shape[1], len(columns)),
    )
    before, after, share = _neighbours(path, times)
    classes = path.problem.classes
    truth = y[rows] if classes is None else np.searchsorted(classes, y[rows])
    total = np.zeros(len(times))
    for part, block in row_blocks(design.matrix, rows, columns):
        fitted = by_point @ block.T + path.intercept[:, None]
        fitted = fitted.reshape(len(path), outputs(path), len(block))
        at_times = fitted[before]
        if share is not None:
            at_times += share[:, None, None] * (fitted[after] - at_times)
        losses = _losses(at_times, truth[part], path.problem.loss, unit)
        total += np.einsum("kr,r->k", losses, weights[part])
    return total / float(weights.sum())


def _neighbours(path: Path, times: Array) -> tuple[Array, Array, Array | None]:
    """The points around each time and, for LASSO, the later one's share (linear in 1 / t)."""
    # The margin is for Bregman times k * step, which may round to just past the time asked for.
    before = np.searchsorted(path.t, times * (1 + 1e-12), side="right") - 1
    after = np.minimum(before + 1, len(path) - 1)
    if path.problem.solver != "lasso":
        return before, after, None
    share = np.zeros(len(times))
    inside = (before > 0) & (after > before)
    start, end = path.t[before[inside]], path.t[after[inside]]
    share[inside] = (1 - start / times[inside]) / (1 - start / end)
    return before, after, share


def _losses(fitted: Array, truth: Array, loss: str, unit: float) -> Any:
    """The loss at each time and row, from fitted values of shape (times, outputs, rows)."""
    if loss == "squared":
        return np.abs((fitted[:, 0] - truth) / unit) ** 2
    if loss == "logistic":
        surprise = np.logaddexp(0, fitted[:, 0] * (1 - 2 * truth))
    else:
        surprise = scipy.special.logsumexp(fitted, axis=1) - fitted[:, truth, np.arange(len(truth))]
    return 2 * np.minimum(surprise, -np.log(_LEAST_PROBABILITY))
