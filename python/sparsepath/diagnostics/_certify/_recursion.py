"""A matrix-free Bregman path, which records too little to check in stretches: run it again."""

import numpy as np

from sparsepath import Path
from sparsepath.diagnostics._certify._frame import Findings, Frame, Points
from sparsepath.diagnostics._certify._pieces import shrink
from sparsepath.diagnostics._certify._span import included_span, project_out
from sparsepath.diagnostics._limits import require_affordable


def check_recursion(frame: Frame, points: Points, path: Path) -> Findings:
    """Compare each recorded point with the plain recursion's iterate."""
    matrix, problem = frame.matrix, frame.problem
    counts = path._steps.nearest(path.t)
    yield "times", np.abs(path._steps.time(counts) - path.t)[1:] / path.t[1:]
    outputs = frame.targets.shape[1]
    require_affordable(
        counts[-1] * (4e5 + 2 * matrix.sweep_work + 100 * matrix.p) * outputs,
        "repeating this path",
        "certify a shorter one, cut by t_max, max_steps or n_nonzero_coefs",
    )
    assert problem.kappa is not None
    kappa = problem.kappa * frame.length / frame.unit
    gain, factors = frame.gain[:, None, None], frame.factors[:, None, None]
    included = included_span(frame, points)
    # Squared loss projects the included columns out. Under another they descend, never shrunk.
    free = frame.include[included.order][: 0 if frame.squared else None]
    everything, residual = np.arange(matrix.p), points.residual[:, :1]
    z = np.zeros((matrix.p, 1, outputs))
    free_coef, offset = points.on(free)[:, :1], points.offset[0] * frame.has_offset
    compared = frame.candidates.copy()
    compared[free] = True
    point = 1
    for count, step in enumerate(frame.clock(path.steps), 1):
        move = step * gain * matrix.correlate(residual)
        z = z + move * frame.candidates[:, None, None]  # complex, if X or y is
        coef = kappa * gain * factors * shrink(z / factors, problem.groups, problem.positive)
        coef[free] = free_coef = free_coef + kappa * (gain * move)[free]
        fitted = matrix.combine(everything, coef)
        if frame.has_offset:
            offset = offset + kappa * step * frame.constant @ residual[:, 0]
            fitted += frame.constant[:, None, None] * offset
        residual = frame.residual(fitted)
        if frame.squared:
            residual = project_out(included.basis, residual[:, 0])[:, None]
        if count == counts[point]:
            coef[points.columns, 0] -= points.coef[:, point]
            size = points.magnitude[point] + kappa * gain * factors
            yield "recursion", (np.abs(coef) / size)[compared]
            point += 1
