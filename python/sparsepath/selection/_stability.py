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
from sparsepath.selection._data import SolverOptions, on_rows, prepare
from sparsepath.selection._folds import Observations, Seed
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
    _n_included: int = 0
    _n_excluded: int = 0

    def support(self, threshold: Real = 0.6) -> IndexArray:
        """The columns with at least this frequency, the most frequent first."""
        columns = np.flatnonzero(self.frequency >= _as_threshold(threshold))
        return columns[np.argsort(-self.frequency[columns], kind="stable")]

    def support_names(self, threshold: Real = 0.6) -> tuple[str, ...] | None:
        """The names of `support(threshold)`, or None if X had none."""
        names = self.feature_names
        return names and tuple(names[column] for column in self.support(threshold))

    def false_selection_bound(self, threshold: Real = 0.6) -> float:
        """A bound on the expected number of noise columns in `support(threshold)`.

        It is q^2 / ((2 threshold - 1) p), if a half chooses q of the p free columns on average, and
        no noise column is chosen more often than q / p. It says nothing up to a threshold of 0.5.
        """
        free = len(self.frequency) - self._n_included - self._n_excluded
        chosen = max(float(self.frequency.sum()) - self._n_included, 0)
        margin = (2 * _as_threshold(threshold) - 1) * free
        return min(chosen**2 / margin, free) if margin > 0 else float(free)

    def __repr__(self) -> str:
        return (
            f"Stability(subsamples={self.n_subsamples}, mean_size={self.frequency.sum():.3g}, "
            f"stable={len(self.support())} of {len(self.frequency)}, "
            f"false_selection_bound={self.false_selection_bound():.2g})"
        )


def _as_threshold(threshold: Real) -> float:
    if as_real(threshold, "threshold", positive=True) > 1:
        raise ValueError(f"threshold is a frequency, so at most 1; got {threshold}")
    return float(threshold)


def stability_selection(
    solver: PathSolver,
    X: MatrixLike,
    y: LabelsLike,
    *,
    n_subsamples: Count = 100,
    criterion: CriterionName | None = None,
    seed: Seed = 0,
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
        Halves come in complementary pairs, and are stratified for class labels.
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
    fixed = {
        name: as_columns(rest[name], name, n_features, names)
        for name in ("include", "exclude")
        if rest.get(name) is not None
    }
    observed = Observations(design, response, loss_named(rest.get("loss")))
    pair_seeds = observed.seeds_of_halves((n_subsamples + 1) // 2, seed)

    def chosen_columns(subsample: int, threads: int) -> IndexArray:
        pair, side = divmod(subsample, 2)
        limits = {**rest, **fixed, "n_threads": threads}
        part = on_rows(design, observed.deal(2, pair_seeds[pair])[side], threads)
        fit, _ = find_model(solver, part, response, limits, criterion=criterion, prune=False)
        return fit.support

    supports = run_jobs(
        chosen_columns, range(n_subsamples), design.shape, n_threads=n_threads, progress=progress
    )
    frequency = np.bincount(np.concatenate(supports), minlength=n_features) / n_subsamples
    included, excluded = (len(set(fixed.get(name, ()))) for name in ("include", "exclude"))
    return Stability(frequency, n_subsamples, names, included, excluded)
