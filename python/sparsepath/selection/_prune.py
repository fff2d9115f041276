"""Backward elimination with refit."""

import dataclasses

from sparsepath._fit import Fit
from sparsepath._typing import LabelsLike, MatrixLike
from sparsepath.selection._criteria import DEFAULT_CRITERION, Criterion, CriterionName
from sparsepath.selection._data import data_of
from sparsepath.selection._refits import Refits
from sparsepath.selection._supports import free_columns


def prune(
    X: MatrixLike, y: LabelsLike, fit: Fit, *, criterion: CriterionName = DEFAULT_CRITERION
) -> Fit:
    """Drop the columns of a fit that the others make unnecessary, and refit.

    Columns leave one at a time, the least missed first, and the model with the best criterion
    along the way is returned. Removing any one more of its columns would not improve it.

    Parameters
    ----------
    X : array-like, sparse matrix, LinearOperator or Design of shape (n, p)
    y : array-like of shape (n,)
        The data that the fit came from.
    fit : Fit
        Its weights, intercept, ridge and loss are kept. Included columns stay, groups leave whole,
        and with `positive` every refit is non-negative.
    criterion : {"ebicc", "ebic", "bic", "aicc"}
        As in `select`.

    Returns
    -------
    Fit
        The refit on a subset of `fit.support`, of a size that `select` admits.
    """
    if not isinstance(fit, Fit):
        raise TypeError(f"fit must be a Fit, such as select returns; got {type(fit).__name__}")
    if fit.problem.masked:
        raise ValueError("prune does not combine with mask: fit on the observed rows instead")
    refits = Refits(*data_of(fit.problem, X, y), fit.problem)
    # A fit from a Gram matrix does not know its number of rows.
    counted = fit.problem._replace(effective_samples=refits.design.effective_samples)
    scorer = Criterion(criterion, dataclasses.replace(fit, problem=counted))
    free = fit.support[free_columns(fit.problem)[fit.support]]
    return refits.fit(refits.eliminate([free], scorer), fit.support)
