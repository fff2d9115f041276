"""Closed forms and lower bounds on `designs.omp_adversarial`.

Section 4 of Somani, Gupta, Jain and Netrapalli. Throughout, ``a = sqrt(1 - eps)`` and
``D_k = eps + k a^2``, the largest eigenvalue of the Gram matrix of k decoys over n.
"""

from math import log, sqrt

import numpy as np

from sparsepath._arrays import as_count, as_real
from sparsepath.designs._adversarial import checked_adversarial
from sparsepath.theory._arguments import as_delta
from sparsepath.theory._guarantee import Guarantee, hypothesis, require


def adversarial_eigenvalues(p: int, s: int, size: int, *, eps: float | str) -> tuple[float, float]:
    """Compute the exact restricted convexity and smoothness at `size`, divided by n.

    `p`, `s` and `eps` are those of `designs.omp_adversarial`.
    """
    _, p, s, eps = checked_adversarial(p, p, s, eps)
    size = as_count(size, "size", minimum=1)
    if size > p:
        raise ValueError(f"size must be at most p = {p}, got {size}")
    true = np.arange(max(size - (p - s), 0), min(s, size) + 1)
    decoys = size - true
    spread = np.where(decoys > 0, eps + decoys * (1 - eps), 1.0)
    coupling = (1 - eps) * true * decoys / s
    largest = (1 + spread + np.sqrt((spread - 1) ** 2 + 4 * coupling)) / 2
    # The pair's product, written without cancellation. Two decoys also give the eigenvalue eps.
    product = np.where(decoys > 0, eps + decoys * (1 - eps) * (1 - true / s), 1.0)
    least = np.minimum(product / largest, np.where(decoys > 1, eps, 1.0))
    return float(least.min()), float(largest.max())


def adversarial_condition_number(p: int, s: int, size: int, *, eps: float | str) -> float:
    """Compute the exact restricted condition number; see `adversarial_eigenvalues`."""
    return 1 / adversarial_eigenvalues(p, s, size, eps=eps)[0]


def adversarial_condition_bound(p: int, s: int, size: int, *, eps: float | str) -> Guarantee:
    """Lemma 4.1: the restricted condition number is at most ``4 (1 + 2 (1 - eps) size)``.

    The paper claims it for every eps. It is false for small ones, and holds from 1/8 up.
    """
    _, p, s, eps = checked_adversarial(p, p, s, eps)
    return Guarantee(
        "Lemma 4.1",
        "the restricted condition number is at most",
        4 * (1 + 2 * (1 - eps) * as_count(size, "size", minimum=1)),
        1.0,
        (hypothesis("eps", eps, ">=", 1 / 8),),
    )


def adversarial_gamma(p: int, s: int, steps: int, *, eps: float | str) -> float:
    """Compute OMP's gamma after it has picked `steps` decoys: ``k a / (sqrt(s) D_k)``."""
    _, p, s, eps = checked_adversarial(p, p, s, eps)
    steps = as_count(steps, "steps")
    if steps > p - s:
        raise ValueError(f"steps must be at most the number of decoys, {p - s}, got {steps}")
    return steps * sqrt((1 - eps) / s) / (eps + steps * (1 - eps))


def adversarial_iss_knots(p: int, s: int, *, eps: float | str) -> tuple[float, float]:
    """Compute the two knots of noiseless ISS: all decoys enter, then give way to the true columns.

    Raises
    ------
    HypothesisError
        Unless there are decoys and ``eps < 1 - 1 / s``. Otherwise the true columns enter first.
    """
    _, p, s, eps = checked_adversarial(p, p, s, eps)
    require("The two-knot path", hypothesis("eps", eps, "<", 1 - 1 / s), hypothesis("p", p, ">", s))
    first = 1 / sqrt(1 - eps)
    return first, first + (sqrt(s) - first) * (eps + (p - s) * (1 - eps)) / eps


def omp_noiseless_lower_bound(p: int, s: int, *, eps: float | str = "theorem_4.2") -> Guarantee:
    """Theorem 4.2: without noise, OMP picks no true column in its first ``p - s`` steps.

    That happens exactly when ``eps < 1 - 1 / s``. At the theorem's own eps, gamma is at most
    ``sqrt(2 / 3)`` and the restricted condition number at most ``16 size / s`` for ``size >= s``.
    """
    _, p, s, eps = checked_adversarial(p, p, s, eps)
    return Guarantee(
        "Theorem 4.2",
        "the number of steps before a true column is at least",
        float(p - s),
        1.0,
        (hypothesis("eps", eps, "<", 1 - 1 / s),),
    )


def omp_noisy_lower_bound(
    n: int, p: int, s: int, *, steps: int, noise_std: float, delta: float
) -> Guarantee:
    """Theorem 4.3: OMP picks only decoys, and its generalization error has a lower bound.

    The design has ``eps = 1 - 4 / s``. The bound on ``|X (estimate - coef)|^2 / n`` is
    ``sigma^2 kt(steps + s) s log(p / delta) / (18 n)``, with probability ``1 - delta``. The paper
    omits that the noise must be small; a sufficient level is among the hypotheses here.
    """
    n, p, s, eps = checked_adversarial(n, p, s, "theorem_4.3")
    steps, delta = as_count(steps, "steps", minimum=1), as_delta(delta)
    sigma = as_real(noise_std, "noise_std")
    condition = adversarial_condition_number(p, s, min(steps + s, p), eps=eps)

    # With probability 1 - delta the noise has no coordinate above x = reach sigma / sqrt(n), along
    # the signal or any q_j (less its part along the signal). After k decoys the residual along the
    # signal is then at least (eps - x (eps + k a sqrt(eps))) / D_k, and a decoy beats every true
    # column while that, times a - 1 / sqrt(s), exceeds x (1 + sqrt(eps)).
    a, k = sqrt(1 - eps), steps - 1
    reach = sqrt(2 * (log(2 * (p + 1)) - log(delta)))
    lead = (a - 1 / sqrt(s)) / (eps + k * a**2)
    tolerated = lead * eps / (1 + sqrt(eps) + lead * (eps + k * a * sqrt(eps)))
    return Guarantee(
        "Theorem 4.3",
        "no true column is picked and the generalization error is at least",
        sigma**2 * condition * s * (log(p) - log(delta)) / (18 * n),
        1 - delta,
        (
            hypothesis("s", s, ">=", 8),
            hypothesis("steps", steps, ">=", s),
            # Some alpha has steps <= p^(1 - alpha) and p >= 4^(1 / alpha) exactly when:
            hypothesis("steps", steps, "<=", p / 4),
            hypothesis("p", p, ">=", -32 * log(delta)),
            hypothesis("noise_std", sigma, "<", tolerated * sqrt(n) / reach),
        ),
    )
