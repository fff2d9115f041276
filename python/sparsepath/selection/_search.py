"""One model from a solver, with only as much of its path as the choice needs."""

import warnings

import numpy as np

from sparsepath._design import Design
from sparsepath._fit import Fit
from sparsepath._path import Path
from sparsepath._problem import StopReason
from sparsepath._typing import Array
from sparsepath.selection._criteria import DEFAULT_CRITERION, Criterion
from sparsepath.selection._early_stop import cannot_win
from sparsepath.selection._growth import (
    Options,
    PathSolver,
    has_reached_noise,
    has_stopping_rule,
    longer_paths,
    solve_path,
)
from sparsepath.selection._refits import Refits
from sparsepath.selection._select import ScoredPath


def find_model(
    solver: PathSolver,
    design: Design,
    y: Array,
    options: Options,
    *,
    criterion: str | None,
    prune: bool,
) -> tuple[Fit, Path]:
    """The criterion's choice and its path. None means a stopping rule's last point, else EBICc."""
    is_bounded = has_stopping_rule(options)
    if criterion is None and is_bounded:
        path = solve_path(solver, design, y, options)
        return path[-1], path
    for path in longer_paths(solver, design, y, options):
        refits = Refits(design, y, path.problem, options.get("n_threads"))
        scored = ScoredPath(path, Criterion(criterion or DEFAULT_CRITERION, path), refits)
        if is_bounded or has_reached_noise(path, design) or cannot_win(scored, refits):
            break
    else:
        if path.stop_reason == StopReason.T_MAX:
            warnings.warn(
                f"the path was still admitting columns at t = {path.t[-1]:.3g}, where the search "
                "gave up: pass a smaller kappa, or use the ISS path",
                stacklevel=2,
            )
    return pruned(scored, refits) if prune else scored.best_fit(), path


def pruned(scored: ScoredPath, refits: Refits) -> Fit:
    """The better result of backward elimination from the best point and from a later one."""
    # The end of the path often holds true columns that came in after false ones. Classes would
    # be separated there, where the deviance says nothing, so they look less far ahead.
    starts, sizes = [scored.best_columns], scored.supports.sizes
    largest = sizes.max() if scored.criterion.loss.is_least_squares else 2 * sizes[scored.best] + 2
    if (later := int(np.flatnonzero(sizes <= largest)[-1])) > scored.best:
        starts.append(scored.supports[later])
    columns = refits.eliminate(starts, scored.criterion)
    return refits.fit(columns, scored.path[scored.best].support)
