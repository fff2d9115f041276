"""Recovery rates of planted signals on a given matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import cast

import numpy as np
from tqdm.auto import tqdm

from sparsepath import Fit, omp
from sparsepath._arrays import as_count
from sparsepath._design import as_design
from sparsepath._operators import Operator
from sparsepath._stored import Stored
from sparsepath._typing import Array, Count, MatrixLike, VectorLike
from sparsepath.designs._instance import CoefLaw, Instance, Seed, plant
from sparsepath.diagnostics._recovery import recovery


@dataclass(frozen=True, eq=False, repr=False)
class RecoveryRates(Stored):
    """The share of trials in which a solver found exactly the true support.

    Attributes
    ----------
    n_samples : ndarray of shape (N,)
    sparsities : ndarray of shape (S,)
    rates : ndarray of shape (S, N)
    n_trials : int
    """

    n_samples: Array
    sparsities: Array
    rates: Array
    n_trials: int

    def __repr__(self) -> str:
        return f"RecoveryRates(grid={self.rates.shape}, n_trials={self.n_trials})"


def _omp_at_true_size(data: Instance) -> Fit:
    fit = omp(data.X, data.y, n_nonzero_coefs=len(data.support))
    assert isinstance(fit, Fit)
    return fit


def _grid(values: Count | VectorLike, name: str, largest: int) -> Array:
    grid = np.unique([as_count(value, name, minimum=1) for value in np.asarray(values).flat])
    if not len(grid) or grid[-1] > largest:
        raise ValueError(f"{name} must hold numbers from 1 to {largest}, got {values!r}")
    return grid


def recovery_rates(
    X: MatrixLike,
    *,
    sparsities: Count | VectorLike,
    n_samples: Count | VectorLike | None = None,
    solve: Callable[[Instance], Fit] = _omp_at_true_size,
    coef_law: CoefLaw = "shifted_normal",
    noise_std: float | None = None,
    snr: float | None = None,
    n_trials: int = 20,
    seed: Seed,
    progress: bool = False,
) -> RecoveryRates:
    """Plant random sparse signals in X, and count how often their support is recovered.

    The cost is one solve for every trial of every cell, so it is set by the grid.

    Parameters
    ----------
    X : array_like, sparse matrix or Design of shape (n, p)
        Signals are planted in its raw columns.
    sparsities : array_like of int
        Numbers of true columns.
    n_samples : array_like of int, optional
        Numbers of rows, drawn afresh from X in each trial. By default all n.
    solve : callable, optional
        Maps a `designs.Instance` to a `Fit`. By default OMP, told the true size.
    coef_law, noise_std, snr, seed
        As in `designs.gaussian`.
    n_trials : int
    progress : bool
        Show a progress bar.

    Returns
    -------
    RecoveryRates
        Its grids are ascending. `plot.phase_diagram` draws it.
    """
    checked = as_design(X).matrix
    if isinstance(checked, Operator):
        raise TypeError("X must be dense or sparse: an operator's rows cannot be drawn")
    # A sparse matrix is indexed and multiplied like an array.
    matrix = checked if isinstance(checked, np.ndarray) else cast(Array, checked.tocsr())
    n, p = matrix.shape
    rows = _grid(n if n_samples is None else n_samples, "n_samples", n)
    sizes = _grid(sparsities, "sparsities", p)
    n_trials = as_count(n_trials, "n_trials", minimum=1)
    rng = np.random.default_rng(seed)
    successes = []
    trials = product(sizes, rows, range(n_trials))
    for size, count, _ in tqdm(
        trials, total=len(sizes) * len(rows) * n_trials, disable=not progress
    ):
        part = matrix if count == n else matrix[np.sort(rng.choice(n, count, replace=False))]
        data = plant(part, size, False, coef_law, noise_std, snr, rng)
        successes.append(recovery(solve(data), data.coef).support_recovered)
    rates = np.reshape(successes, (len(sizes), len(rows), n_trials)).mean(axis=2)
    return RecoveryRates(rows, sizes, rates, n_trials)
