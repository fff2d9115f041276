"""The default model: a sparse one, unless cross-validation shows that another predicts better.

An information criterion finds a sparse truth best, and fails when many columns matter a little.
Cross-validation does the reverse. So the criterion's model is the incumbent, and is scored by
running the whole procedure on each fold. The challenger is the best size and ridge.
"""

import functools
import math

import numpy as np

from sparsepath._fit import Fit
from sparsepath._losses import loss_of
from sparsepath._path import Path
from sparsepath._problem import StopReason
from sparsepath._typing import FloatArray
from sparsepath.selection._criteria import DEFAULT_CRITERION, Criterion
from sparsepath.selection._curve import error_unit
from sparsepath.selection._growth import as_chosen
from sparsepath.selection._held_out import Models
from sparsepath.selection._refits import Refits
from sparsepath.selection._search import find_model, pruned
from sparsepath.selection._select import ScoredPath
from sparsepath.selection._supports import Supports
from sparsepath.selection._task import Choice, Task
from sparsepath.selection._trials import Trial, Trials
from sparsepath.selection._tuning import Candidate, Search, consensus

# Standard errors of the paired difference by which a challenger must win. With more columns than
# rows any lead will do: a right sparse model is then far ahead of every other.
MARGIN, WIDE_MARGIN, MARGIN_OVER_EMPTY, MARGIN_OVER_FREQUENCIES = 1.0, 0.0, 2.0, 1.5
# Up to this multiple of the incumbent's size, or a FEW more, a challenger is the same model with
# stray columns. That does not hold for a FEW out of very many, picked under a ridge.
SIMILAR_SIZE, FEW = 1.6, 3
# Of the incumbent's own error: a challenger below that has won, whatever the folds would choose.
DECISIVE = 0.95


def guarded(task: Task, prune: bool) -> Choice:
    """The incumbent, or a challenger that beats it."""
    if task.loss.has_classes or task.options.get("ridge"):
        return _against_empty(task)
    fit, path = find_model(
        task.function, task.design, task.y, task.options, criterion=DEFAULT_CRITERION, prune=prune
    )
    if not task.can_split:
        return Choice(fit, path)
    trials = Trials(task)
    own_error = _own_error(fit, error_unit(path))
    search = Search(trials, rival=own_error or math.inf)

    @functools.cache
    def plain() -> Trial:
        if task.solver.damped:
            return trials.follow(_shortened(task, path, fit))
        return search.tried[0] if search.tried else trials.follow(path)

    if fit.stop_reason != StopReason.EXACT_FIT:
        search.run(path)
        trial, k = challenger = consensus(trials, search.tried)
        size = len(fit.support) - len(task.options.get("include", ()))
        if size and trial.errors[k] < DECISIVE * own_error:
            return _as_choice(trials, challenger)
        # On a fold's fewer rows the criterion drops columns that it is right to keep on all, so
        # a challenger that confirms its size may beat the procedure, and not the model.
        is_larger = Supports(trial.path).sizes[trial.points[k]] > max(
            SIMILAR_SIZE * size, size + FEW
        )
        if is_larger or (size <= FEW and trials.is_wide and trial.path.problem.ridge):
            margin = (WIDE_MARGIN if trials.is_wide else MARGIN) if size else MARGIN_OVER_EMPTY
            if _is_lower(
                trial.losses[k], _procedure_losses(trials, plain(), prune), margin, trials
            ):
                return _as_choice(trials, challenger)
    return Choice(fit, plain().path, trials.summary(plain(), "min"))


def _against_empty(task: Task) -> Choice:
    """The criterion's model is unpenalised: that is unsafe for classes, or was not asked for."""
    if not task.can_split:
        path = task.solve(max_steps=0)
        return Choice(as_chosen(path[0]), path)
    search = Search(trials := Trials(task))
    search.run()
    trial, k = challenger = consensus(trials, search.tried)
    return _as_choice(trials, challenger if beats_empty(trial, k, trials) else Candidate(trial, 0))


def beats_empty(trial: Trial, k: int, trials: Trials) -> bool:
    """Whether a trial's k-th scored point predicts clearly better than the start of its path."""
    return _is_lower(trial.losses[k], trial.losses[0], MARGIN_OVER_FREQUENCIES, trials)


def _shortened(task: Task, path: Path, fit: Fit) -> Path:
    """A Bregman path to a little past the entry of the fit's columns. The rest is slow."""
    columns, firsts = np.unique(path.events.column, return_index=True)
    entries = path.events.time[firsts[np.isin(columns, fit.support) | (firsts == 0)]]
    t_max = 2 * entries.max(initial=0)
    return task.solve(t_max=t_max) if 0 < t_max < path.t[-1] else path


def _own_error(fit: Fit, unit: float) -> float:
    """Generalised cross-validation's estimate, which does not pay for the search for columns."""
    loss = loss_of(fit.problem)
    if loss.is_robust or loss.compares_rows:  # their held-out errors are not plain deviances
        return 0.0
    n, used = fit.problem.effective_samples, len(fit.support) + fit.problem.fit_intercept
    return (fit.residual_norm / unit) ** 2 * n / max(n - used, 1) ** 2


def _procedure_losses(trials: Trials, plain: Trial, prune: bool) -> FloatArray:
    """Each held-out row's loss under the criterion's model of its fold."""
    task, unit = trials.task, error_unit(plain.path)

    def work(k: int, threads: int) -> FloatArray:
        path = plain.fold_paths[k]
        refits = Refits(trials.designs[k], task.y, path.problem, threads)
        scored = ScoredPath(path, Criterion(DEFAULT_CRITERION, path), refits)
        fit = pruned(scored, refits) if prune else scored.best_fit()
        model = Models(
            fit.problem, fit.support, fit.coef[fit.support, None], np.ravel(fit.intercept)
        )
        return model.losses(task.design, task.y, trials.folds[k].test, unit)

    return np.concatenate(trials.on_folds(work), axis=1).ravel()


def _is_lower(losses: FloatArray, others: FloatArray, margin: float, trials: Trials) -> bool:
    """Whether the mean loss is lower by `margin` standard errors of the paired difference."""
    gains = others - losses
    gain = trials.mean(gains)
    return bool(gain > margin * math.sqrt(np.sum(trials.variance_shares * (gains - gain) ** 2)))


def _as_choice(trials: Trials, candidate: Candidate) -> Choice:
    result = trials.summary(candidate.trial, int(candidate.trial.points[candidate.k]))
    return Choice(result.fit, result.path, result)
