"""The design of Somani, Gupta, Jain and Netrapalli on which OMP is misled."""

import numpy as np

from sparsepath._arrays import as_real
from sparsepath.designs._instance import Instance, Seed, checked_sizes, observe

# eps = 1 - constant / s. For Theorem 4.3 the paper prints 1/4, with which OMP succeeds at once.
_THEOREM_CONSTANTS = {"theorem_4.2": 1.5, "theorem_4.3": 4.0}


def checked_adversarial(n: int, p: int, s: int, eps: float | str) -> tuple[int, int, int, float]:
    """Validate the construction's parameters, and turn a theorem's name into its eps."""
    n, p, s = checked_sizes(n, p, s)
    if not 1 <= s <= p <= n:
        raise ValueError(f"the construction needs 1 <= s <= p <= n, got s={s}, p={p}, n={n}")
    if isinstance(eps, str):
        if eps not in _THEOREM_CONSTANTS:
            raise ValueError(f"eps must be a number or in {list(_THEOREM_CONSTANTS)}, got {eps!r}")
        if s <= _THEOREM_CONSTANTS[eps]:
            raise ValueError(f"eps={eps!r} needs s > {_THEOREM_CONSTANTS[eps]:g}, got {s}")
        eps = 1 - _THEOREM_CONSTANTS[eps] / s
    eps = as_real(eps, "eps", positive=True)
    if eps > 1:
        raise ValueError(f"eps must lie in (0, 1], got {eps}")
    return n, p, s, eps


def omp_adversarial(
    n: int, p: int, s: int, *, eps: float | str, noise_std: float = 0, seed: Seed
) -> Instance:
    """Build `s` orthogonal true columns, and ``p - s`` decoys that each resemble the signal.

    With orthogonal ``q_j`` of norm sqrt(n), the first `s` columns are ``q_j`` and have coefficient
    ``1 / sqrt(s)``. The others are ``sqrt(1 - eps) X @ coef + sqrt(eps) q_j``. Without noise OMP
    takes every decoy first exactly when ``eps < 1 - 1 / s``.

    Parameters
    ----------
    n, p, s : int
        Rows, columns and true columns, with ``1 <= s <= p <= n``.
    eps : float in (0, 1], "theorem_4.2" or "theorem_4.3"
        The names stand for ``1 - 3 / (2 s)`` and ``1 - 4 / s``, the settings of those theorems in
        "Support Recovery for Orthogonal Matching Pursuit: Upper and Lower bounds".
    noise_std : float
    seed : int, SeedSequence, Generator or None

    Returns
    -------
    Instance
    """
    n, p, s, eps = checked_adversarial(n, p, s, eps)
    noise_std = as_real(noise_std, "noise_std")
    rng = np.random.default_rng(seed)
    X = np.sqrt(n) * np.linalg.qr(rng.standard_normal((n, p))).Q
    coef = np.zeros(p)
    coef[:s] = 1 / np.sqrt(s)
    X[:, s:] = np.sqrt(1 - eps) * (X @ coef)[:, None] + np.sqrt(eps) * X[:, s:]
    return observe(X, coef, noise_std, rng)
