"""What an estimator asks for, and what it gets."""

import dataclasses
from typing import Any, NamedTuple

import sparsepath
from sparsepath._design import Design
from sparsepath._fit import Fit
from sparsepath._losses import Loss, loss_named
from sparsepath._path import Path
from sparsepath._solvers import Solver
from sparsepath._typing import Array, LabelsLike
from sparsepath.selection._cross_validation import CrossValidation
from sparsepath.selection._folds import FoldsLike, Observations, Seed
from sparsepath.selection._growth import Options, PathSolver


@dataclasses.dataclass(frozen=True)
class Task:
    """One response, the solver's options, and how the rows are to be split into folds."""

    solver: Solver
    design: Design
    y: Array
    options: Options
    cv: FoldsLike
    sample_groups: LabelsLike | None
    random_state: Seed

    @property
    def function(self) -> PathSolver:
        """The solver's path function."""
        function: PathSolver = getattr(sparsepath, self.solver.function)
        return function

    @property
    def loss(self) -> Loss:
        """The loss that the options name."""
        return loss_named(self.options.get("loss"))

    @property
    def leaves_ridge_open(self) -> bool:
        """Whether the solver takes a ridge, and none was given."""
        return "ridge" in self.solver.options and "ridge" not in self.options

    @property
    def can_split(self) -> bool:
        """Whether some observation can be held out, and its class still be learnt."""
        return max(Observations(self.design, self.y, self.loss).class_sizes) > 1

    def changed(self, **options: Any) -> "Task":
        """The task with these options too."""
        return dataclasses.replace(self, options={**self.options, **options})

    def solve(self, **options: Any) -> Path:
        """The path on all rows, with these options too."""
        return self.function(self.design, self.y, **{**self.options, **options})


class Choice(NamedTuple):
    """A model, the path that it came from, and that path's held-out errors."""

    fit: Fit
    path: Path | None = None
    cv: CrossValidation | None = None

    def described(self, fields: Options) -> "Choice":
        """The choice with these fields of its problem replaced."""
        if not fields:
            return self
        replace, (fit, path, cv) = dataclasses.replace, self
        if path is not None:
            path = replace(path, problem=path.problem._replace(**fields))
            cv = cv and replace(cv, path=path)
        return Choice(replace(fit, problem=fit.problem._replace(**fields)), path, cv)
