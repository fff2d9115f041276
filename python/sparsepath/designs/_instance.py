"""The record that every generator returns, and the signal planted in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sparsepath._arrays import as_count, as_numbers, as_real, require_finite
from sparsepath._stored import Stored
from sparsepath._typing import Array, VectorLike

Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | None
CoefLaw: TypeAlias = str | VectorLike


@dataclass(frozen=True, eq=False, repr=False)
class Instance(Stored):
    """A regression problem and its true answer.

    Attributes
    ----------
    X : ndarray of shape (n, p)
    y : ndarray of shape (n,)
        ``X @ coef`` plus Gaussian noise.
    coef : ndarray of shape (p,)
    support : ndarray of shape (s,)
        Indices of the non-zeros of `coef`, ascending.
    noise_std : float
        Root mean square of the law of the noise, real or complex.
    """

    X: Array
    y: Array
    coef: Array
    support: Array
    noise_std: float

    def __repr__(self) -> str:
        n, p = self.X.shape
        return f"Instance(n={n}, p={p}, s={len(self.support)}, noise_std={self.noise_std:.4g})"


def _shifted_normal(rng: np.random.Generator, size: int) -> Array:
    draws = rng.standard_normal(size)
    return draws + np.sign(draws)


def _signs(rng: np.random.Generator, size: int) -> Array:
    return rng.choice([-1.0, 1.0], size)


_LAWS: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "shifted_normal": _shifted_normal,
    "normal": lambda rng, size: rng.standard_normal(size),
    "signs": _signs,
    "uniform": lambda rng, size: rng.uniform(1, 2, size) * _signs(rng, size),
    "ones": lambda rng, size: np.ones(size),
}


def checked_sizes(n: int, p: int, s: int) -> tuple[int, int, int]:
    """Validate the numbers of rows, columns and true columns."""
    n, p, s = as_count(n, "n", minimum=1), as_count(p, "p", minimum=1), as_count(s, "s")
    if s > p:
        raise ValueError(f"s must be at most p = {p}, got {s}")
    return n, p, s


def _true_values(law: CoefLaw, size: int, is_complex: bool, rng: np.random.Generator) -> Array:
    if isinstance(law, str):
        if law not in _LAWS:
            raise ValueError(f"coef_law must be one of {list(_LAWS)} or numbers, got {law!r}")
        values = _LAWS[law](rng, size)
        return values * np.exp(2j * np.pi * rng.random(size)) if is_complex else values
    values = as_numbers(law, "coef_law", allow_complex=is_complex)
    require_finite(values, "coef_law")
    if values.shape != (size,) or not values.all():
        raise ValueError(f"coef_law must hold s = {size} non-zero numbers, got {values}")
    return values


def observe(X: Array, coef: Array, noise_std: float, rng: np.random.Generator) -> Instance:
    """Measure `coef` through X. Complex noise is circular."""
    noise = rng.standard_normal(X.shape[0])
    if np.iscomplexobj(X):
        noise = (noise + 1j * rng.standard_normal(X.shape[0])) / np.sqrt(2)
    support = np.flatnonzero(coef)
    return Instance(X, X[:, support] @ coef[support] + noise_std * noise, coef, support, noise_std)


def plant(
    X: Array,
    s: int,
    unit_columns: bool,
    coef_law: CoefLaw,
    noise_std: float | None,
    snr: float | None,
    rng: np.random.Generator,
) -> Instance:
    """Draw a support and its coefficients for X, which is rescaled in place, and observe them."""
    if noise_std is not None and snr is not None:
        raise ValueError("give noise_std or snr, not both")
    n, p = X.shape
    if unit_columns:
        X /= column_norms(X)
    coef = np.zeros(p, np.result_type(X.dtype, np.float64))
    support = np.sort(rng.choice(p, s, replace=False))
    coef[support] = _true_values(coef_law, s, np.iscomplexobj(X), rng)
    if snr is not None:
        signal_norm = float(np.linalg.norm(X[:, support] @ coef[support]))
        noise_std = signal_norm / (n * as_real(snr, "snr", positive=True)) ** 0.5
    return observe(X, coef, 0.0 if noise_std is None else as_real(noise_std, "noise_std"), rng)


def column_norms(X: Array) -> Array:
    """Column norms without a temporary of X's size; 1 for a zero column."""
    parts = (X.real, X.imag) if np.iscomplexobj(X) else (X,)
    norms = np.sqrt(sum(np.einsum("ij,ij->j", part, part) for part in parts))
    return np.where(norms > 0, norms, 1.0)
