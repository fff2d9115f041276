"""One model from a solver, with only as much of its path as the choice needs."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from sparsepath._design import Design
from sparsepath._fit import Fit
from sparsepath._problem import StopReason
from sparsepath._typing import Array
from sparsepath.selection._criteria import Criterion
from sparsepath.selection._data import refit
from sparsepath.selection._growth import (
    Solver,
    has_reached_noise,
    has_stopping_rule,
    longer_paths,
    solve_path,
)
from sparsepath.selection._prune import best_subset
from sparsepath.selection._select import ScoredPath

DEFAULT_CRITERION = "ebicc"

# The search ends once this many columns past the best model gain no more than noise would, times
# a margin of about two standard deviations.
WINDOW = 16
NOISE_MARGIN = 1.2


def find_model(
    solver: Solver,
    design: Design,
    y: Array,
    options: Mapping[str, Any],
    *,
    criterion: str | None,
    prune: bool,
) -> Fit:
    """The criterion's choice. None means the last point under a stopping rule, else EBICc."""
    if criterion is None and has_stopping_rule(options):
        return solve_path(solver, design, y, options)[-1]
    for path in longer_paths(solver, design, y, options):
        scored = ScoredPath(path, Criterion(criterion or DEFAULT_CRITERION, path[0]), (design, y))
        if _cannot_win(scored) or has_reached_noise(path, design):
            break
    else:
        if path.stop_reason == StopReason.T_MAX and not has_stopping_rule(options):
            warnings.warn(
                f"the path was still admitting columns at t = {path.t[-1]:.3g}, where the search "
                "gave up: pass a smaller kappa, or use the ISS path",
                stacklevel=2,
            )
    if not prune:
        return scored.best_fit()
    # The end of the path often holds true columns that came in after false ones. Classes would
    # be separated there, where the deviance says nothing, so they look less far ahead.
    starts, sizes = [scored.best_columns()], scored.supports.sizes
    reach = sizes.max() if path.problem.loss == "squared" else 2 * sizes[scored.best] + 2
    if (later := np.flatnonzero(sizes <= reach)[-1]) > scored.best:
        starts.append(scored.supports[later])
    columns = best_subset(design, y, starts, path.problem, scored.criterion)
    return refit(design, y, columns, path[-1])


def _cannot_win(scored: ScoredPath) -> bool:
    """Whether the rest of the path is not worth computing.

    How far the criterion has risen says little: with many columns of equal strength it rises for
    dozens of steps before it plunges. What tells the cases apart is that those steps gain more
    than the best of p noise columns would.
    """
    criterion, sizes, choices = scored.criterion, scored.supports.sizes, scored.supports.choices
    if criterion.misfit(0.0) + criterion.penalty(sizes[-1], choices[-1]) >= scored.best_score:
        return True  # even a perfect fit of this size would lose
    known = np.flatnonzero(np.isfinite(scored.norms))
    last = known[-1]
    if sizes[last] <= criterion.max_size < sizes[-1]:
        return True  # refits are not made for sizes that are no candidates
    if choices[last] == 0:
        return False
    first = known[choices[known] <= max(choices[last] - WINDOW, choices[last] // 2)][-1]
    if first < scored.best:
        return bool(sizes[last] > criterion.max_size)
    gain = criterion.misfit(scored.norms[first]) - criterion.misfit(scored.norms[last])
    middle, group_size = (sizes[first] + sizes[last]) / 2, sizes[last] / choices[last]
    noise = criterion.noise_gain(choices[last] - choices[first], middle, group_size)
    return bool(gain <= NOISE_MARGIN * noise)
