"""From a stopping rule, a criterion or neither to a model."""

import dataclasses
from typing import Literal

from sparsepath._problem import StopReason
from sparsepath._solvers import OMP
from sparsepath.selection._cross_validation import cross_validate
from sparsepath.selection._growth import STOPPING_RULES, as_chosen, has_stopping_rule
from sparsepath.selection._guard import beats_empty, guarded
from sparsepath.selection._search import find_model
from sparsepath.selection._supports import free_columns
from sparsepath.selection._task import Choice, Task
from sparsepath.selection._trials import Trials
from sparsepath.selection._tuning import Search

Point = Literal["min", "one_se"]
CROSS_VALIDATED: dict[str, Point] = {"cv": "min", "cv_one_se": "one_se"}


def choose(task: Task, criterion: str | None, prune: bool) -> Choice:
    """The model that an estimator with these parameters stands for."""
    if criterion in CROSS_VALIDATED:
        tunes_ridge = task.leaves_ridge_open and task.loss.has_classes
        return cross_validated(task, CROSS_VALIDATED[criterion], tunes_ridge)
    if criterion is None and not has_stopping_rule(task.options):
        return guarded(task, prune)
    fit, path = find_model(
        task.function, task.design, task.y, task.options, criterion=criterion, prune=prune
    )
    is_refit = criterion is not None or not task.solver.shrinks
    if not (is_refit and fit.stop_reason == StopReason.SEPARABLE and "ridge" not in task.options):
        return Choice(fit, path)
    if criterion is None:
        return at_end(task)
    # The ridge must suit a search for this many columns, not these, which separate every fold.
    kept = (task.options.keys() & OMP.options) - set(STOPPING_RULES)
    options = {name: task.options[name] for name in kept} | {"n_nonzero_coefs": len(fit.support)}
    greedy = dataclasses.replace(task, solver=OMP, options=options)
    unused = free_columns(fit.problem)
    unused[fit.support] = False
    unused[options.get("exclude", [])] = True
    ridge = at_end(greedy).fit.problem.ridge
    return Choice(as_chosen(greedy.solve(ridge=ridge, exclude=unused)[-1]), path)


def cross_validated(task: Task, point: Point, tunes_ridge: bool) -> Choice:
    """A point of the cross-validation curve, at the best ridge if `tunes_ridge`."""
    if tunes_ridge:
        search = Search(Trials(task))
        trial = search.run()
        # Under a large ridge every point is close to the class frequencies, and luck would choose.
        is_noise = task.loss.has_classes and not beats_empty(
            trial, int(trial.errors.argmin()), search.trials
        )
        result = search.trials.summary(trial, 0 if is_noise else point)
    else:
        folds = {"cv": task.cv, "sample_groups": task.sample_groups}
        options = {**task.options, **folds, "random_state": task.random_state}
        result = cross_validate(task.function, task.design, task.y, choose=point, **options)
    return Choice(result.fit, result.path, result)


def at_end(task: Task) -> Choice:
    """The model where the stopping rule holds, with the best ridge unless one is given."""
    if not task.leaves_ridge_open:
        path = task.solve()
        return Choice(path[-1], path)
    search = Search(Trials(task), end_only=True)
    trial = search.run()
    return Choice(trial.path[-1], trial.path, search.trials.summary(trial, len(trial.path) - 1))
