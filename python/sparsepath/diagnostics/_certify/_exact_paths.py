"""The differential inclusion of ISS, and LASSO's optimality conditions."""

import numpy as np

from sparsepath._typing import Array
from sparsepath.diagnostics._certify._common import check_stationary
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._scaled import EPSILON, reciprocal


def _signs(frame: Frame, points: Points) -> Array:
    """(a, K) signs of the penalised coefficients."""
    signs: Array = np.sign(points.coef[:, :, 0]) * frame.candidates[points.columns, None]
    return signs


def check_iss_point(frame: Frame, points: Points) -> Findings:
    """Each ISS model is the least-squares fit on its support, so its dual rests there."""
    yield from check_stationary(frame, points, points.coef.any(axis=2))


def check_iss(frame: Frame, points: Points, times: Array) -> Findings:
    """The integrated correlation is a subgradient of the 1-norm at every knot.

    It is linear between knots, so that decides the whole path.
    """
    yield from check_iss_point(frame, points)
    spans = np.diff(frame.clock(times))
    integral = np.zeros_like(points.residual)
    np.cumsum(points.residual[:, :-1] * spans[:, None], axis=1, out=integral[:, 1:])
    accumulated = np.append(0, np.cumsum(points.magnitude[:-1] * spans))
    signs, live = _signs(frame, points), points.columns
    pull = frame.pull[:, None] * frame.candidates[:, None]
    for block, found in frame.correlations(integral):
        dual, size = pull[..., None] * found, np.maximum(pull * accumulated[block], 1)
        yield "dual bound", (frame.attraction(dual) - 1) / size
        sign = signs[:, block]
        yield "dual on the support", np.abs(sign * dual[live, :, 0] - sign**2) / size[live]

    # No later knot would expose a column that rests on its bound and pushes outwards. Late in a
    # path the dual is too uncertain to say which columns those are.
    dual, velocity = dual[:, -1, 0], frame.matrix.correlate(points.residual[:, -1, 0])
    outwards = velocity * (1 if frame.problem.positive else np.sign(dual)) / points.magnitude[-1]
    resting = frame.attraction(dual[:, None]) >= 1 - 4 * EPSILON
    yield "refit", outwards * (resting & (size[:, -1] < 1e6))


def check_lasso(frame: Frame, points: Points, times: Array | None) -> Findings:
    """No correlation exceeds 1 / t, and those on the support equal it with the right sign.

    A segment is linear in 1 / t, so it is optimal if the supports of both its ends meet this at
    both ends. Without `times`, the one point's own correlations give t.
    """
    yield from check_stationary(frame, points, False)
    signs, live = _signs(frame, points), points.columns
    if times is not None:
        penalties = np.where(times > 0, reciprocal(frame.clock(times)), np.inf)
    elif signs.any():
        used = np.flatnonzero(signs[:, 0])
        surest = used[frame.pull[live[used]].argmin()]
        found = frame.matrix.columns(live[[surest]]).T @ points.residual[:, :, 0]
        penalties = (frame.pull[live[surest]] * signs[surest] * found[0]).clip(0)
    else:
        return  # the empty model is optimal at small t
    padded = np.pad(signs, ((0, 0), (1, 1)))
    pull = np.where(frame.candidates, frame.pull, 1)[:, None]
    for block, found in frame.correlations(points.residual):
        bounds, magnitude = penalties[block] / pull, points.magnitude[block]
        yield "dual bound", (frame.attraction(found) - bounds)[frame.candidates] / magnitude
        for neighbour in (padded[:, :-2], signs, padded[:, 2:]):
            sign = neighbour[:, block]
            errors = np.abs(sign * found[live, :, 0] - bounds[live]) / magnitude
            yield "dual on the support", errors[sign != 0]
