"""Orthonormal bases of columns taken in order."""

import numpy as np

from sparsepath._typing import Array
from sparsepath.diagnostics._scaled import EPSILON


def orthonormalise(units: Array, rounding: float) -> tuple[Array, Array]:
    """Gram-Schmidt, twice over, on (n, k) unit columns whose entries have this `rounding` unit.

    Returns the basis and each column's distance from the span of those before it. A dependent
    column gets distance 0 and a zero basis vector, which Householder QR would not give.
    """
    rows = units.T.copy()
    pivots = np.zeros(len(rows))
    floor = 2 * rounding + 4 * EPSILON * np.sqrt(len(units))
    for k, vector in enumerate(rows):
        for _ in range(2):
            vector -= (rows[:k] @ vector.conj()).conj() @ rows[:k]
        pivot = np.linalg.norm(vector)
        pivots[k] = pivot if pivot > floor else 0.0
        vector *= 1 / pivot if pivot > floor else 0.0
    return rows.T, pivots


def project_out(basis: Array, vectors: Array) -> Array:
    """The part of `vectors` orthogonal to the columns of `basis`."""
    remainder: Array = vectors - basis @ (basis.conj().T @ vectors)
    return remainder
