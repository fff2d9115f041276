"""Whether the rest of a path can still hold a better model than the best so far.

How far the criterion has risen says little: with many columns of equal strength it rises for dozens
of steps before it plunges. What tells the cases apart is whether the residual behaves like noise.
"""

import math

import numpy as np

from sparsepath._solvers import solver_of
from sparsepath.selection._refits import Refits
from sparsepath.selection._select import ScoredPath
from sparsepath.selection._supports import free_columns

WINDOW = 16
# About two standard deviations above what the last columns gain on noise, relative to
# `Criterion.noise_gain`. OMP picks them for that very gain; the other paths do not.
GREEDY_MARGIN, OTHER_MARGIN = 1.2, 0.9


def cannot_win(scored: ScoredPath, refits: Refits) -> bool:
    """Whether a longer path is not worth computing."""
    criterion, sizes, choices = scored.criterion, scored.supports.sizes, scored.supports.choices
    if scored.path.complete or _loses_with(scored, 0.0):
        return True
    known = np.flatnonzero(np.isfinite(scored.norms))
    last = known[-1]
    if sizes[last] <= criterion.max_size < sizes[-1]:
        return True  # refits are not made for sizes that are no candidates
    if choices[last] == 0:
        return False
    first = known[choices[known] <= max(choices[last] - WINDOW, choices[last] // 2)][-1]
    is_past_candidates = bool(sizes[last] > criterion.max_size)
    if first < scored.best:
        return is_past_candidates
    if not _gained_like_noise(scored, first, last):
        return False
    return is_past_candidates or not _has_hidden_signal(scored, refits)


def _has_hidden_signal(scored: ScoredPath, refits: Refits) -> bool:
    """Whether many columns, each too weak to stand out, could together beat the best model.

    If the columns explain a share f of the residual, then their squared correlations with it, in
    standard errors, sum to about p + f n; on independent columns and noise, to p +- sqrt(2 p).
    """
    criterion, norm = scored.criterion, float(scored.norms[scored.best])
    design = refits.design
    if not criterion.loss.is_least_squares or criterion.parts == 2 or design.is_real_linear:
        return False
    residual = refits.residual(scored.best_columns)[:, 0]
    if not residual.any():
        return False
    lengths = design.column_norms * design.column_scales
    others = free_columns(scored.path.problem) & (lengths > 0)
    others[scored.best_columns] = False
    products = design.correlate(residual / math.sqrt(np.square(residual).sum()))
    count, n = np.count_nonzero(others), criterion.samples / criterion.design_effect
    excess = n * np.sum((products[others] / lengths[others]) ** 2) - count
    if excess <= 3 * math.sqrt(2 * count):
        return False
    # A generous estimate of f, since a share near 1 makes all the difference.
    share = (excess + 2 * math.sqrt(2 * count + 8 * excess)) / n
    return not _loses_with(scored, norm * math.sqrt(max(1 - share, 0)))


def _loses_with(scored: ScoredPath, residual_norm: float) -> bool:
    """Whether a model as large as the path's last would lose, even with this residual."""
    criterion, supports = scored.criterion, scored.supports
    penalty = criterion.penalty(supports.sizes[-1], supports.choices[-1])
    return bool(criterion.misfit(residual_norm) + penalty >= scored.best_score)


def _gained_like_noise(scored: ScoredPath, first: int, last: int) -> bool:
    """Whether the columns between two points gained no more than the best of p noise columns."""
    criterion, sizes, choices = scored.criterion, scored.supports.sizes, scored.supports.choices
    gain = criterion.misfit(scored.norms[first]) - criterion.misfit(scored.norms[last])
    middle, group_size = (sizes[first] + sizes[last]) / 2, sizes[last] / choices[last]
    margin = GREEDY_MARGIN if solver_of(scored.path.problem).greedy else OTHER_MARGIN
    noise = criterion.noise_gain(choices[last] - choices[first], middle, group_size)
    return bool(gain <= margin * noise)
