"""Training and held-out rows."""

import numbers
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np

from sparsepath._arrays import as_count
from sparsepath._design import Design
from sparsepath._losses import Loss
from sparsepath._typing import Array, Count, IndexArray, VectorLike
from sparsepath.selection._data import row_weights, rows_by_class

Fold = tuple[IndexArray, IndexArray]


class Splitter(Protocol):
    """A cross-validator of scikit-learn's."""

    def get_n_splits(self) -> int: ...
    def split(self, X: Array, y: Array, groups: Any, /) -> Iterable[tuple[Array, Array]]: ...


FoldsLike: TypeAlias = Count | Splitter | Iterable[tuple[VectorLike, VectorLike]]


def make_folds(cv: Any, design: Design, y: Array, loss: Loss, sample_groups: Any) -> list[Fold]:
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
