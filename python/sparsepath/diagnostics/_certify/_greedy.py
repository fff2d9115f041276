"""OMP: each pick had the best score, and each model is the full refit on the picks so far."""

from collections.abc import Iterator

import numpy as np

from sparsepath import StopReason
from sparsepath._typing import Array
from sparsepath.diagnostics._certify import _refit
from sparsepath.diagnostics._certify._basis import orthonormalise
from sparsepath.diagnostics._certify._common import check_stationary
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._certify._stopping import check_rules
from sparsepath.diagnostics._scaled import EPSILON, blocks, reciprocal


def check_omp(
    frame: Frame, points: Points, selected: Array, reason: StopReason, *, whole_path: bool
) -> Findings:
    """Check every point of a path, or one fit and the steps that led to it."""
    problem, matrix = frame.problem, frame.matrix
    picks = selected[~np.isin(selected, frame.include)]
    order = np.concatenate([frame.include, picks])
    labels = picks if problem.groups is None else problem.groups[picks]
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    sizes = len(frame.include) + np.append(starts, len(picks))  # of the model after each step
    yield "selected columns", len(set(labels)) != len(starts) or frame.forbidden[picks].any()
    if whole_path and len(sizes) != len(points.magnitude):
        yield "selected columns", True
        return

    entry = np.full(matrix.p, len(order))
    entry[order] = np.arange(len(order))
    claimed_sizes = sizes if whole_path else sizes[-1:]
    yield from _check_refits(frame, points, entry, claimed_sizes, reason)

    units = matrix.columns(order)
    basis, pivots = orthonormalise(units, matrix.rounding)
    if not problem.positive:
        adds_nothing = np.add.reduceat(pivots, sizes[:-1]) == 0
        if adds_nothing.any():  # near copies that the solver passed over may have filled the space
            distinct = orthonormalise(units, max(matrix.rounding, EPSILON**0.5))[1]
            adds_nothing &= np.add.reduceat(distinct, sizes[:-1]) == 0
        yield "selected columns", adds_nothing
    fitted = points.fitted
    magnitude = points.magnitude
    if not whole_path and len(picks):
        if not frame.squared:
            earlier = _refit.maximum_likelihood(frame, units, sizes[:-1])
        elif problem.positive:
            earlier = _refit.non_negative(frame, units, sizes[:-1])
        else:
            earlier = _refit.least_squares(frame, basis, pivots, sizes[:-1])
        fitted = np.concatenate([earlier[0], fitted], axis=1)
        magnitude = np.append(earlier[1], magnitude)
    residual = frame.residual(fitted)

    yield from check_rules(frame, reason, residual, frame.misfit(fitted), magnitude)
    weights = _score_weights(frame, basis, pivots, order, sizes)
    for block, found in frame.correlations(residual):
        is_open = frame.candidates[:, None] & (entry[:, None] >= sizes[block])
        weight = next(weights)
        scores = frame.group_norms(is_open * weight * frame.attraction(found))
        radii = frame.group_norms(is_open * weight) * magnitude[block]
        yield from _check_picks(scores, radii, picks[starts[block]], frame.problem.groups)

    limit = problem.n_nonzero_coefs
    yield "stopped late", limit is not None and len(order) > limit
    if reason == StopReason.N_NONZERO_COEFS and len(order) != limit:
        # The best group must be one that does not fit.
        members = frame.group_norms(is_open[:, -1].astype(float)) ** 2
        too_large = np.flatnonzero(len(order) + members.round() > (limit or np.inf))
        if len(too_large):
            best = too_large[scores[too_large, -1].argmax()]
            yield "stop reason", _shortfall(scores[:, -1:], radii[:, -1:], best[None])
        else:
            yield "stop reason", True


def _check_refits(
    frame: Frame, points: Points, entry: Array, sizes: Array, reason: StopReason
) -> Findings:
    nonzero = points.coef.any(axis=2)
    yield "selected columns", nonzero & (entry[points.columns, None] >= sizes)
    settled = np.ones(len(sizes), bool)
    if reason == StopReason.SEPARABLE:
        settled[-1] = False
        yield "stop reason", frame.squared or frame.misclassification(points)[-1]
    yield from check_stationary(frame, points, nonzero, settled)

    # Picks left at zero, and the rest of each chosen group, have no gradient either.
    groups = frame.problem.groups
    if groups is not None:
        first = np.full(groups.max() + 1, entry.max() + 1)
        np.minimum.at(first, groups[frame.candidates], entry[frame.candidates])
        entry = first[groups]
    inside = np.flatnonzero(frame.candidates & (entry < sizes[-1]))
    found = np.tensordot(frame.matrix.columns(inside).conj().T, points.residual, 1)
    due = settled & (entry[inside, None] < sizes)
    yield "refit", (frame.attraction(found) - frame.centring_error) * due / points.magnitude


def _score_weights(
    frame: Frame, basis: Array, pivots: Array, order: Array, sizes: Array
) -> Iterator[Array]:
    """What multiplies a correlation to give a score, for each block of steps."""
    if frame.problem.rule == "ols":
        # One over the distance from the span so far. The floor covers the sum's rounding.
        explained = np.abs(frame.matrix.correlate(basis)) ** 2
        explained = np.column_stack([np.zeros(frame.matrix.p), explained.cumsum(axis=1)])
        distances = np.sqrt((1 - explained[:, sizes]).clip(0) + 8 * EPSILON * (sizes + 1))
        distances[order[sizes[:-1]], np.arange(len(sizes) - 1)] = pivots[sizes[:-1]]
    for block in blocks(len(sizes), frame.matrix.p * frame.targets.shape[1]):
        yield (
            reciprocal(distances[:, block]) if frame.problem.rule == "ols" else frame.pull[:, None]
        )


def _shortfall(scores: Array, radii: Array, picks: Array) -> Array:
    """By how much each column beats each step's pick, relative to both scores' magnitudes."""
    steps = np.arange(len(picks))
    lead = scores[:, steps] - scores[picks, steps]
    return np.asarray(lead * reciprocal(radii[:, steps] + radii[picks, steps]))


def _check_picks(scores: Array, radii: Array, picks: Array, groups: Array | None) -> Findings:
    shortfall = _shortfall(scores, radii, picks)
    yield "greedy choice", shortfall
    # An exact tie goes to the lowest index. Scores near rounding level tie by accident.
    steps = np.arange(len(picks))
    ranks = np.arange(len(scores)) if groups is None else groups
    strength = scores[picks, steps] * reciprocal(radii[picks, steps])
    comparable = (radii[:, steps] <= 4 * radii[picks, steps]) & (strength > 1e-4)
    tied = comparable & (np.abs(shortfall) <= EPSILON / 8)
    yield "tie-break", strength * (tied & (ranks[:, None] < ranks[picks])).any(axis=0)
