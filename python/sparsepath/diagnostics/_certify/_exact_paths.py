"""The differential inclusion of ISS, and LASSO's optimality conditions.

Both have a dual ``pull * U'w`` that must be a subgradient of the 1-norm. For ISS w is the integral
of the residual, and for LASSO it is t times the residual. It is linear in t between knots, so the
knots decide the whole path.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sparsepath import Fit, Path, StopReason
from sparsepath._typing import Array, FloatArray, IndexArray
from sparsepath.diagnostics._certify._common import check_stationary
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._certify._span import Refits, Span
from sparsepath.diagnostics._certify._stopping import check_end, check_limits, check_rules
from sparsepath.diagnostics._scaled import EPSILON, reciprocal


def _signs(frame: Frame, points: Points) -> tuple[IndexArray, FloatArray]:
    """The included columns, then the others in use; and (a, K) signs, 0 for the included."""
    columns = np.concatenate([frame.include, points.columns[frame.candidates[points.columns]]])
    return columns, np.sign(points.on(columns)[:, :, 0]) * frame.candidates[columns, None]


def _refits(
    frame: Frame, points: Points, columns: IndexArray, signs: Array, penalty: Array | None = None
) -> Refits:
    members = (signs != 0) | ~frame.candidates[columns, None]
    targets = None if penalty is None else signs * penalty * reciprocal(frame.pull[columns, None])
    return Refits(frame, points, columns, members, targets)


def _check_stops(refits: Refits, result: Fit | Path) -> Findings:
    frame, points = refits.frame, refits.points
    yield from check_rules(frame, result, points)
    yield from check_end(frame, result, points, refits)
    if isinstance(result, Path):
        yield from check_limits(frame, points, result, len(result) - 1)


def check_iss(frame: Frame, points: Points, result: Fit | Path) -> Findings:
    """Each model is the least-squares fit on its support, so its dual rests there."""
    columns, signs = _signs(frame, points)
    refits = _refits(frame, points, columns, signs)
    yield from check_stationary(frame, points, points.nonzero[..., None])
    yield from refits.check_coefficients()
    yield from _check_stops(refits, result)
    if isinstance(result, Fit):
        return
    spans = np.diff(frame.clock(result.t))

    def integrate(values: Array) -> Array:
        integral = np.zeros_like(values)
        np.cumsum(values[:, :-1] * spans[:, None], axis=1, out=integral[:, 1:])
        return integral

    fits = refits.fits
    integral = replace(fits, coef=integrate(fits.coef), residual=integrate(fits.residual))
    yield from _check_duals(refits, integral, signs, integrate)

    # No later knot would expose a column that rests on its bound and pushes outwards. Late in a
    # path the dual is too uncertain to say which columns those are.
    dual, velocity = (
        next(frame.gradients(each.last()))[1][:, 0, 0] * frame.candidates
        for each in (integral, fits)
    )
    outwards = velocity * (1 if frame.problem.positive else np.sign(dual)) - refits.noise[-1]
    resting = frame.pull * frame.attraction(dual[:, None]) >= 1 - 4 * EPSILON
    certain = frame.pull * (spans @ fits.magnitude[:-1]) < 1e6
    pushing = np.flatnonzero(resting & certain & (outwards > 0))
    if len(pushing):
        doubt = refits.doubts(refits.geometry(pushing, last=True))[:, -1]
        yield "refit", (outwards[pushing] - doubt) / fits.magnitude[-1]


def check_lasso(frame: Frame, points: Points, result: Fit | Path) -> Findings:
    """No correlation exceeds 1 / t, and those on the support equal it with the right sign."""
    columns, signs = _signs(frame, points)
    yield from check_stationary(frame, points, False)
    if isinstance(result, Path):
        times = frame.clock(result.t)
    else:
        times = np.array([_own_time(frame, points, result, columns, signs[:, 0])])
    finite = np.where(times < np.inf, times, 0)
    # Each knot is refitted on the segment that led to it, and is optimal for the next one too.
    before, after = np.zeros((2, *signs.shape))
    before[:, 1:], after[:, :-1] = signs[:, :-1], signs[:, 1:]
    arriving = np.where((signs == 0) & (times < np.inf), before, signs)
    refits = _refits(frame, points, columns, arriving, reciprocal(times))
    yield from refits.check_coefficients(times)
    yield from _check_stops(refits, result)
    yield "dual on the support", signs * before < 0
    bound = np.where(arriving == 0, after, arriving) * (times < np.inf)
    fits = refits.fits
    scaled = replace(
        fits, coef=fits.coef * finite[:, None], residual=fits.residual * finite[:, None]
    )
    yield from _check_duals(
        refits, scaled, bound, lambda doubt: (doubt * finite[:, None]).cumsum(axis=1)
    )


def _own_time(frame: Frame, points: Points, fit: Fit, columns: IndexArray, signs: Array) -> float:
    """The time that best explains the part of a LASSO fit's residual inside its span."""
    if fit.stop_reason in (StopReason.EXACT_FIT, StopReason.NO_CORRELATION):
        return np.inf
    if not signs.any():
        return 0.0
    span = Span(frame, columns, points).add(np.arange(len(columns)))
    per_penalty = span.solve((signs * reciprocal(frame.pull[columns]))[span.order], "T")
    residual = span.targets[:, 0] - span.units @ points.on(columns)[:, 0, 0]
    overlap = per_penalty @ (span.basis.T @ residual)
    return float(per_penalty @ per_penalty / overlap) if overlap > 0 else np.inf


def _check_duals(
    refits: Refits, sums: Points, signs: Array, accumulate: Callable[[Array], Array]
) -> Findings:
    """The duals are within 1, and equal the non-zero `signs`. The residuals of `sums` are w.

    `accumulate` turns the rounding of each point's correlations into that of U'w.
    """
    frame, live = refits.frame, refits.columns
    pull = (frame.pull * frame.candidates)[:, None]
    plain = accumulate(refits.plain_doubt()[None, :, None])[..., 0]
    for block, found in frame.gradients(sums):
        dual, sign = pull[..., None] * found, signs[:, block]
        beyond = frame.attraction(dual) - 1 - pull * plain[:, block]
        apart = np.abs(sign * dual[live, :, 0] - sign**2) - pull[live] * plain[:, block]
        suspects = np.union1d(np.nonzero(beyond > 0)[0], live[(apart > 0).any(axis=1)])
        if len(suspects):
            doubt, sharp = np.zeros_like(beyond), refits.doubts(refits.geometry(suspects))
            doubt[suspects] = pull[suspects] * accumulate(sharp[..., None])[:, block, 0]
            yield "dual bound", beyond - doubt
            yield "dual on the support", apart - doubt[live]
