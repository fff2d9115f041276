"""Advance linearized Bregman across a stretch on which the same columns move.

With `columns` A, the dynamics are ``z' = A' r`` and ``coef = kappa shrink(z)``. Both methods return
the coefficients (a, S, C) and the integral of the residual (n, S, C) at S moments of the stretch.
"""

import numpy as np
from scipy.special import exprel

from sparsepath._typing import Array
from sparsepath.diagnostics._certify._frame import Frame


def shrink(z: Array, groups: Array | None, positive: bool) -> Array:
    """Shrink (a, S, C) values towards 0 by 1: entry by entry, or each group by its 2-norm."""
    if groups is None and np.iscomplexobj(z):
        return np.asarray(z - z / np.maximum(np.abs(z), 1))
    if groups is None:
        return np.asarray(z - z.clip(-np.inf if positive else -1, 1))
    z = z.clip(0) if positive else z
    return z - z / np.maximum(_block_norms(z, groups), 1)


def _block_norms(values: Array, groups: Array) -> Array:
    squares = np.zeros((groups.max(initial=0) + 1, values.shape[1]))
    np.add.at(squares, groups, (np.abs(values) ** 2).sum(axis=2))
    return np.sqrt(squares)[groups, :, None]


def solve_linear(
    columns: Array,
    coef: Array,
    residual: Array,
    kappa: float,
    spans: Array,
    steps: tuple[Array, Array] | None = None,
) -> tuple[Array, Array, float]:
    """Squared loss with fixed signs is linear: each singular direction decays on its own.

    The iteration's `steps` are R sizes, and how many of each (R, S) lead to each moment. Also
    returns how much the stretch magnifies a gradient's error.
    """
    # Taking the longest columns first keeps the small singular values of a graded matrix.
    order = np.argsort(-np.einsum("ij,ij->j", columns, columns))
    left, values, right = np.linalg.svd(columns[:, order], full_matrices=False)
    rates = kappa * values[:, None] ** 2
    if steps is None:
        lasting = spans * exprel(-rates * spans)  # the integral of the decay
    else:
        (sizes, counts), rates = steps, np.maximum(rates, 1e-200 / spans[-1])
        losses = rates * sizes
        gone = -np.expm1(np.log1p(-np.minimum(losses, 0.5)) @ counts)
        fast = (losses >= 0.5).any(axis=1)
        gone[fast] = 1 - ((1 - losses[fast, :, None]) ** counts).prod(axis=1)
        lasting = gone / rates
    parts = left.T @ residual
    moves = np.empty((len(order), len(spans)))
    moves[order] = kappa * right.T @ (lasting * values[:, None] * parts)
    integral = residual * spans - left @ ((spans - lasting) * parts)
    magnification = kappa * (
        np.abs(lasting).max(initial=0) if len(values) == len(order) else spans[-1]
    )
    return (coef + moves)[..., None], integral[..., None], float(magnification)


def replay(
    frame: Frame,
    columns: Array,
    coef: Array,
    residual: Array,
    past: Array,
    thresholds: Array,
    groups: Array | None,
    kappa: float,
    steps: Array,
    counts: Array,
) -> tuple[Array, Array]:
    """Run the plain recursion with the given `steps`, and report after each of `counts`.

    `past` is the integral of the residual before the stretch.
    """
    penalised = thresholds > 0
    # In these units each threshold is 1.
    units = np.where(penalised, thresholds, 1)[:, None]
    start = coef[:, None] * penalised[:, None, None]
    # Invert the shrinkage. A multinomial entry at 0 is held there: its own z is checked later.
    sizes = np.abs(start) if groups is None else _block_norms(start, groups)
    moving = (sizes > 0) | ~penalised[:, None, None]
    z = (coef / units)[:, None] / kappa + start / np.where(sizes > 0, sizes, 1)
    if frame.problem.positive:  # a group's member at 0 does not show how far below 0 its z is
        z += ((coef == 0) * penalised[:, None] * (columns.T @ past / units).clip(max=0))[:, None]
    origin, free = frame.targets - residual - columns @ coef, np.flatnonzero(~penalised)
    integral, coefs, integrals = np.zeros_like(residual), [], []
    wanted = set(counts.tolist())
    for count, step in enumerate(steps, 1):
        impulse = step * residual
        integral = integral + impulse
        z += moving * (columns.T @ impulse / units)[:, None]
        held = z[free]
        z[free] = 0
        coef = shrink(z, groups, frame.problem.positive)[:, 0]
        z[free], coef[free] = held, held[:, 0]
        coef *= kappa * units
        fitted = columns @ coef + origin if frame.squared else columns @ coef
        residual = frame.residual(fitted[:, None])[:, 0]
        if count in wanted:
            coefs.append(coef)
            integrals.append(integral)
    return np.stack(coefs, axis=1), np.stack(integrals, axis=1)
