"""A LinearOperator as the core sees it: real vectors in and out, and column moments."""

from typing import Any

import numpy as np

from sparsepath._arrays import DOUBLE, as_reals, precision_of
from sparsepath._typing import Array

# Measuring the columns takes min(n, p) products, which yield n p numbers.
MOST_PRODUCTS, MOST_ENTRIES = 5000, 2**28


def can_measure(shape: tuple[int, int]) -> bool:
    """Tell whether an operator is small enough to have its column norms computed."""
    return min(shape) <= MOST_PRODUCTS and shape[0] * shape[1] <= MOST_ENTRIES


def _column_norms(block: Array) -> Array:
    sizes = np.abs(block)
    largest = sizes.max(axis=0)
    norms: Array = largest * np.linalg.norm(sizes / np.where(largest > 0, largest, 1), axis=0)
    return norms


class Operator:
    """The adapter. With ``parts == 2`` it is the real form that complex_matrix.hpp describes."""

    def __init__(self, operator: Any, *, as_complex: bool = False) -> None:
        self.operator = operator
        self.shape: tuple[int, int] = operator.shape
        precision = precision_of(np.dtype(operator.dtype))
        self.is_complex = precision.kind == "c"
        self.parts = 2 if self.is_complex or as_complex else 1
        self.epsilon = float(np.finfo(precision).eps)
        self.means: Array = np.zeros(self.shape[1])
        self.norms: Array = self.means

    def _apply(self, method: str, values: Array) -> Array:
        if values.dtype.kind == "c" and not self.is_complex:
            real, imaginary = values.real.copy(), values.imag.copy()
            return self._apply(method, real) + 1j * self._apply(method, imaginary)
        values = values.astype(np.complex128 if self.is_complex else DOUBLE, copy=False)
        result = np.asarray(getattr(self.operator, method)(values))
        if not np.isfinite(result).all():
            raise ValueError(f"X.{method} returned NaN or infinity; X must be finite")
        if result.dtype.kind == "c" and not self.is_complex:
            raise TypeError(f"X.{method} returned complex numbers, but X.dtype is real")
        return result.astype(values.dtype, copy=False)

    def _in_real_form(self, method: str, values: Array) -> Array:
        if self.parts == 1:
            return self._apply(method, values).ravel()
        return np.ascontiguousarray(self._apply(method, values.view(np.complex128))).view(DOUBLE)

    def correlate(self, vector: Array) -> Array:
        return self._in_real_form("rmatvec", vector)

    def multiply(self, coefs: Array) -> Array:
        return self._in_real_form("matvec", coefs)

    def column(self, index: int) -> Array:
        unit = np.zeros(self.shape[1] * self.parts)
        unit[index] = 1
        return self.multiply(unit)

    def moments(self) -> tuple[Array, Array]:
        means = self.means.astype(np.complex128).view(DOUBLE) if self.parts == 2 else self.means
        return means, np.repeat(self.norms, self.parts)

    def measure(self, weights: Array, centre: bool, given_norms: Any, need_norms: bool) -> None:
        """Find the weighted means and the centred norms, or only bounds on the norms."""
        n, p = self.shape
        self._require_adjoint()
        total = weights.sum()
        if centre:
            self.means = self._apply("rmatvec", weights / total).conj()
        offsets = np.abs(self.means) * np.sqrt(total)
        noise = (4 + np.sqrt(n)) * self.epsilon
        if given_norms is not None:
            given = np.full(p, given_norms) if np.ndim(given_norms) == 0 else given_norms
            norms = as_reals(given, "column_norms")
            if len(norms) != p:
                raise ValueError(f"column_norms has {len(norms)} entries for {p} columns")
            rest = 1 - (offsets / np.where(norms > 0, norms, np.inf)) ** 2
            self.norms = norms * np.sqrt(np.where(rest > 4 * noise, rest, 0))
        elif can_measure(self.shape):
            norms = self._exact_norms(np.sqrt(weights))
            self.norms = np.where(norms > noise * offsets, norms, 0)
        elif need_norms:
            raise ValueError(
                f"X is a {n} x {p} operator, and finding its column norms would take "
                f"{min(n, p)} products: pass column_norms=, or normalize=False"
            )
        else:
            self.norms = self._norm_bounds(np.sqrt(weights))

    def _require_adjoint(self) -> None:
        """Check |X v|^2 = v'X'(X v) for one v. Without that, no solver's proofs hold."""
        probe = np.random.default_rng(0).standard_normal(self.shape[1])
        image = self._apply("matvec", probe).ravel()
        norm = _column_norms(image[:, None])[0]
        if norm > 0 and abs(probe @ self._apply("rmatvec", image / norm).ravel() / norm - 1) > 1e-3:
            raise ValueError("X.rmatvec is not the adjoint of X.matvec")

    def _exact_norms(self, roots: Array) -> Array:
        n, p = self.shape
        width = max(1, min(256, 2**21 // max(n, p)))
        norms = np.zeros(p)
        for first in range(0, min(n, p), width):
            part = slice(first, min(first + width, n, p))
            units = np.eye(min(n, p), part.stop - first, -first)
            if p <= n:
                columns = self._apply("matmat", units) - self.means[part]
                norms[part] = _column_norms(roots[:, None] * columns)
            else:
                rows = self._apply("rmatmat", units).conj().T - self.means
                norms = np.hypot(norms, _column_norms(roots[part, None] * rows))
        return norms

    def _norm_bounds(self, roots: Array) -> Array:
        """Without `normalize` the norms only scale tolerances and screening, so bounds will do.

        For Gaussian g, the mean of 16 values of |x'g|^2 is below |x|^2 / 100 with probability
        under 1e-13.
        """
        random = np.random.default_rng(0)
        norms = np.zeros(self.shape[1])
        for _ in range(16):
            probe = roots * random.standard_normal(len(roots))
            products = self._apply("rmatvec", probe) - self.means.conj() * probe.sum()
            norms = np.hypot(norms, np.abs(products))
        return 2.5 * norms
