"""OMP: each pick had the best score, and each model is the full refit on the picks so far."""

import numpy as np

from sparsepath import Fit, Path, StopReason
from sparsepath._typing import Array, BoolArray, IndexArray
from sparsepath.diagnostics._certify import _refit
from sparsepath.diagnostics._certify._common import check_stationary
from sparsepath.diagnostics._certify._frame import CONDITION_LIMIT, Findings, Frame, Points
from sparsepath.diagnostics._certify._span import Refits
from sparsepath.diagnostics._certify._stopping import check_end, check_limits, check_rules
from sparsepath.diagnostics._scaled import EPSILON, reciprocal


def check_omp(frame: Frame, points: Points, result: Fit | Path) -> Findings:
    """Check every point of a path, or one fit and the steps that led to it."""
    problem, matrix, reason = frame.problem, frame.matrix, result.stop_reason
    selected = (result[-1] if isinstance(result, Path) else result).selected
    picks = selected[(selected[:, None] != frame.include).all(axis=1)]
    order = np.concatenate([frame.include, picks])
    labels = picks if problem.groups is None else problem.groups[picks]
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    sizes = len(frame.include) + np.append(starts, len(picks))  # of the model after each step
    yield "selected columns", len(set(labels)) != len(starts) or frame.forbidden[picks].any()
    if isinstance(result, Path):
        yield "times", not np.array_equal(result.t, np.arange(len(sizes)))
        if len(sizes) != len(result):
            return
        yield from check_limits(frame, points, result, len(result) - 1)

    entry = np.full(matrix.p, len(order))
    entry[order] = np.arange(len(order))
    yield from _check_refits(frame, points, entry, sizes[-len(points.magnitude) :], reason)

    refits, fits = None, points
    if problem.positive and frame.targets.shape[1] > 1:  # each signal has a support of its own
        fits = _refit.non_negative(frame, points, order, sizes[:-1])
    elif frame.squared:
        refits = Refits(frame, points, order, _members(frame, points, order, sizes))
        fits = refits.fits
        yield from refits.check_coefficients()
        if not problem.positive:
            distinct = refits.pivots > matrix.uncertainty[order] / 2
            yield "selected columns", ~np.logical_or.reduceat(distinct, sizes[:-1])
    elif len(points.magnitude) < len(sizes):
        fits = _refit.maximum_likelihood(frame, points, order, sizes[:-1])
    yield from check_end(frame, result, points, refits)
    yield from check_rules(frame, result, fits)

    weights, by_distance = frame.pull[:, None], problem.rule == "ols"
    if refits is not None and by_distance:
        weights = reciprocal(refits.distances() * frame.factors[:, None])
    weights = weights * (frame.candidates[:, None] & (entry[:, None] >= sizes))
    pulls, magnitude = frame.attractions(fits), fits.magnitude
    scores, radii = frame.group_norms(weights * pulls), frame.group_norms(weights)
    choices = picks[starts]
    if not (frame.solver.from_gram and by_distance):  # forming G has blurred the distances
        yield "tie-break", _passed_ties(frame, refits, scores, radii, magnitude, choices)

    counts = _counts(frame, points) if problem.positive else sizes
    limit = problem.n_nonzero_coefs
    yield "stopped late", limit is not None and counts.max() > limit
    if reason == StopReason.N_NONZERO_COEFS and counts[-1] != limit:
        # The best group must be one that does not fit.
        waiting = frame.group_norms(1.0 * (weights[:, -1] > 0)) ** 2
        too_large = np.flatnonzero(counts[-1] + waiting.round() > (limit or np.inf))
        yield "stop reason", not len(too_large)
        if len(too_large):
            choices = np.append(choices, too_large[scores[too_large, -1].argmax()])
    if refits is None:
        yield "greedy choice", _shortfall(scores, radii * magnitude, choices)
    else:
        shortfall = _sure_shortfall(refits, weights, pulls, choices)
        if problem.positive and isinstance(result, Fit) and (shortfall > 0).any():
            # Past the condition limit, rounding decides which supports the solver went through.
            condition = np.maximum.accumulate(refits.geometry(order[:0]).condition)
            shortfall *= condition[: len(choices)] <= CONDITION_LIMIT
        yield "greedy choice", shortfall


def _counts(frame: Frame, points: Points) -> IndexArray:
    """What `n_nonzero_coefs` limits with `positive`: a pick that is back at 0 does not count."""
    return np.asarray(
        len(frame.include) + points.nonzero[frame.candidates[points.columns]].sum(axis=0)
    )


def _members(frame: Frame, points: Points, order: IndexArray, sizes: IndexArray) -> BoolArray:
    """The (a, K) mask of the columns on which each step's model is plain least squares."""
    if not frame.problem.positive:
        return np.arange(len(order))[:, None] < sizes
    if len(points.magnitude) < len(sizes):
        points = _refit.non_negative(frame, points, order, sizes[:-1])
    return np.asarray(points.on(order).any(axis=2) | ~frame.candidates[order, None])


def _check_refits(
    frame: Frame, points: Points, entry: Array, sizes: Array, reason: StopReason
) -> Findings:
    nonzero = points.nonzero
    yield "selected columns", nonzero & (entry[points.columns, None] >= sizes)
    settled = np.ones(len(sizes), bool)
    settled[-1] = reason != StopReason.SEPARABLE
    left = frame.unexplained(points)
    within_rounding = left <= frame.data_noise(points.coef)
    if np.iscomplexobj(points.coef):  # one part of a coefficient may then have been set to 0
        nonzero = nonzero & ~within_rounding
    # With `positive`, a column of a joint fit may be at its bound for some of the signals.
    free = points.coef != 0 if frame.problem.positive else nonzero[..., None]
    yield from check_stationary(frame, points, free, settled)

    # Picks left at zero, and the rest of each chosen group, have no gradient either.
    groups = frame.problem.groups
    if groups is not None:
        first = np.full(groups.max() + 1, entry.max() + 1)
        np.minimum.at(first, groups[frame.candidates], entry[frame.candidates])
        entry = first[groups]
    inside = np.flatnonzero(frame.candidates & (entry < sizes[-1]))
    found = frame.gradients_of(inside, points)
    due = settled & (entry[inside, None] < sizes)
    if frame.problem.positive:  # the limit on non-zeros may keep some picks from coming back
        due &= _counts(frame, points) != frame.problem.n_nonzero_coefs
    unresolved = left * (frame.matrix.uncertainty[inside, None] + within_rounding)
    yield "refit", (frame.attraction(found) - unresolved) * due / points.magnitude


def _shortfall(scores: Array, radii: Array, picks: IndexArray) -> Array:
    """By how much each column beats each step's pick, relative to both scores' magnitudes."""
    steps = np.arange(len(picks))
    lead = scores[:, steps] - scores[picks, steps]
    return np.asarray(lead * reciprocal(radii[:, steps] + radii[picks, steps]))


def _sure_shortfall(refits: Refits, weights: Array, pulls: Array, picks: IndexArray) -> Array:
    """The share of each column's score by which it beats each pick, whatever the rounding."""
    frame, steps = refits.frame, np.arange(len(picks))

    def shortfall(doubt: Array) -> Array:
        least = frame.group_norms(weights * (pulls - doubt).clip(0))[:, steps]
        most = frame.group_norms(weights * (pulls + doubt))[picks, steps]
        return np.asarray((least - most) * reciprocal(least))

    doubt = refits.plain_doubt()
    beaten = shortfall(doubt) > 0
    if not beaten.any():
        return np.zeros(0)
    involved = np.count_nonzero(beaten, axis=1)
    involved[picks[beaten.any(axis=0)]] = 1
    columns = np.flatnonzero(frame.group_norms(1.0 * involved))
    doubt = np.tile(doubt, (len(pulls), 1))
    doubt[columns] += refits.doubts(refits.geometry(columns))
    return shortfall(doubt)


def _passed_ties(
    frame: Frame,
    refits: Refits | None,
    scores: Array,
    radii: Array,
    magnitude: Array,
    picks: IndexArray,
) -> Array:
    """An exact tie goes to the lowest index. Scores near rounding level tie by accident."""
    steps, groups = np.arange(len(picks)), frame.problem.groups
    ranks = np.arange(len(scores)) if groups is None else groups
    strength = scores[picks, steps] * reciprocal(radii[picks, steps]) / magnitude[steps]
    comparable = (radii[:, steps] <= 4 * radii[picks, steps]) & (strength > 1e-4)
    tied = comparable & (np.abs(_shortfall(scores, radii, picks)) <= EPSILON / 4)
    tied &= ranks[:, None] < ranks[picks]
    if refits is not None and groups is None and tied.any():  # a dependent column is no rival
        rivals, distance, expansion, condition = refits.geometry(np.flatnonzero(tied.any(axis=1)))
        independent = distance > frame.resolution(rivals[:, None], expansion, condition)
        tied[rivals] &= independent[:, steps]
    return np.asarray(strength * tied.any(axis=0))
