"""Stability selection (Meinshausen and Bühlmann), on complementary halves (Shah and Samworth)."""

import dataclasses

import numpy as np
from typing_extensions import Unpack

from sparsepath._arrays import as_columns, as_count, as_real
from sparsepath._losses import loss_named
from sparsepath._stored import Stored
from sparsepath._threads import run_jobs
from sparsepath._typing import Count, FloatArray, IndexArray, LabelsLike, MatrixLike, Real
from sparsepath.selection._criteria import CRITERIA, CriterionName, require_choice
from sparsepath.selection._data import SolverOptions, on_rows, prepare, rows_by_class
from sparsepath.selection._growth import PathSolver
from sparsepath.selection._search import find_model


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Stability(Stored):
    """How often each column was chosen.

    Attributes
    ----------
    frequency : ndarray of shape (p,)
        The share of the subsamples whose model uses each column.
    n_subsamples : int
    feature_names : tuple of str or None
    """

    frequency: FloatArray
    n_subsamples: int
    feature_names: tuple[str, ...] | None

    def support(self, threshold: Real = 0.6) -> IndexArray:
        """The columns with at least this frequency, the most frequent first."""
        if as_real(threshold, "threshold", positive=True) > 1:
            raise ValueError(f"threshold is a frequency, so at most 1; got {threshold}")
        columns = np.flatnonzero(self.frequency >= threshold)
        return columns[np.argsort(-self.frequency[columns], kind="stable")]

    def support_names(self, threshold: Real = 0.6) -> tuple[str, ...] | None:
        """The names of `support(threshold)`, or None if X had none."""
        names = self.feature_names
        return names and tuple(names[column] for column in self.support(threshold))

    def __repr__(self) -> str:
        return (
            f"Stability(subsamples={self.n_subsamples}, mean_size={self.frequency.sum():.3g}, "
            f"stable={len(self.support())} of {len(self.frequency)})"
        )


def stability_selection(
    solver: PathSolver,
    X: MatrixLike,
    y: LabelsLike,
    *,
    n_subsamples: Count = 100,
    criterion: CriterionName | None = None,
    seed: Count | np.random.Generator | None = 0,
    n_threads: Count | None = None,
    progress: bool = False,
    **options: Unpack[SolverOptions],
) -> Stability:
    """Count how often each column is chosen on random halves of the rows.

    Parameters
    ----------
    solver : callable
        `omp_path`, `iss_path`, `lasso_path`, `lb_path` or `linearized_iss_path`.
    X : array-like, sparse matrix, LinearOperator or Design of shape (n, p)
    y : array-like of shape (n,)
    n_subsamples : int
        Halves come in complementary pairs, and are stratified for class labels. A row keeps its
        whole weight in the half that it falls in.
    criterion : {"ebic", "bic", "aicc", "ebicc"}, optional
        Chooses each half's model. By default that is the path's last point if `options` hold a
        stopping rule, such as `n_nonzero_coefs`, and the choice of "ebicc" if not.
    seed : int, Generator or None
    n_threads : int, optional
        Shared among the subsamples. It never changes the result.
    progress : bool
        Show a bar over the subsamples.
    **options
        For the solver.

    Returns
    -------
    Stability
    """
    if criterion is not None:
        require_choice(criterion, "criterion", CRITERIA)
    n_subsamples = as_count(n_subsamples, "n_subsamples", minimum=1)
    design, response, rest = prepare(X, y, options, n_threads)
    n_features, names = design.shape[1], design.feature_names
    # Subsamples carry no column names.
    for name in ("include", "exclude"):
        if rest.get(name) is not None:
            rest[name] = as_columns(rest[name], name, n_features, names)
    classes = rows_by_class(design, response, loss_named(rest.get("loss")))
    if min(len(rows) for rows in classes) < 2:
        raise ValueError("y must have at least two rows, in each class if it has classes, to halve")
    pair_seeds = np.random.default_rng(seed).integers(2**63, size=(n_subsamples + 1) // 2)

    def chosen_columns(subsample: int, threads: int) -> IndexArray:
        pair, side = divmod(subsample, 2)
        generator = np.random.default_rng(pair_seeds[pair])
        half = np.concatenate([generator.permutation(rows) for rows in classes])[side::2]
        limits = rest | {"n_threads": threads}
        part = on_rows(design, half, threads)
        return find_model(solver, part, response, limits, criterion=criterion, prune=False).support

    supports = run_jobs(
        chosen_columns, range(n_subsamples), design.shape, n_threads=n_threads, progress=progress
    )
    frequency = np.bincount(np.concatenate(supports), minlength=n_features) / n_subsamples
    return Stability(frequency, n_subsamples, names)
