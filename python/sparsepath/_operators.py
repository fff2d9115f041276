"""Matrix-free X: the one adapter through which it is called, and its columns' moments."""

import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse.linalg

from sparsepath._arrays import COMPLEX, DOUBLE, as_reals, precision_of
from sparsepath._core import core
from sparsepath._typing import Array, FloatArray, LinearOperator, Real, VectorLike

# Measuring the columns takes min(n, p) products, which yield n p numbers.
MOST_PRODUCTS, MOST_ENTRIES = 5000, 2**28
FEW_PRODUCTS = 64  # not worth avoiding, since bounds take 16

_LOCKS: dict[tuple[int, int], threading.RLock] = {}


def can_measure(shape: tuple[int, ...]) -> bool:
    """Tell whether an operator is small enough to have its column norms computed."""
    return min(shape) <= MOST_PRODUCTS and shape[0] * shape[1] <= MOST_ENTRIES


def _lock_for(source: object) -> threading.RLock:
    """Every adapter of one operator gets the same lock of a fixed few. A fork gets new ones."""
    return _LOCKS.setdefault((os.getpid(), id(source) % 251), threading.RLock())


def _norms(block: Array) -> FloatArray:
    """The 2-norms along the first axis, at any scale."""
    sizes = np.abs(block)
    largest = sizes.max(axis=0)
    return np.asarray(largest * np.linalg.norm(sizes / np.where(largest > 0, largest, 1), axis=0))


class Operator(scipy.sparse.linalg.LinearOperator):
    """The user's operator, made safe to call in any way and from any thread.

    The `source` sees only 1-D vectors of its own, one at a time, and its output is copied.

    A *real-linear* operator has real coefficients and complex data, like an FFT of real signals,
    or the reverse, or it conjugates. Its `rmatvec` is the adjoint for the product Re(u'v).
    """

    def __init__(self, source: LinearOperator) -> None:
        self.source = source
        declared = precision_of(np.dtype(source.dtype))
        shape = int(source.shape[0]), int(source.shape[1])
        super().__init__(declared, shape)  # type: ignore[call-arg]
        self.epsilon = float(np.finfo(declared).eps)
        if declared.kind == "c" and self._is_complex_linear():
            return
        self.coef_type, self.data_type = self._find_types(declared.kind == "c")
        if COMPLEX in (self.coef_type, self.data_type):
            self.dtype = np.promote_types(declared, np.complex64)
        self.is_real_linear = self.coef_type != self.data_type
        self._test_products()

    def _call(self, method: str, vector: Array, out: Array | None = None) -> Array:
        """The source may overwrite `vector`. Its result is copied, to `out` if that is given."""
        core.Cancellation.check()
        with _lock_for(self.source):
            result = np.asarray(getattr(self.source, method)(vector)).ravel()
            if len(result) != self.shape[method == "rmatvec"]:
                raise ValueError(
                    f"X.{method} returned {len(result)} entries; X has shape {self.shape}"
                )
            out = np.empty_like(result) if out is None else out
            out[:] = result if out.dtype.kind == "c" else result.real
        if not np.isfinite(out.view(out.real.dtype)).all():
            raise ValueError(f"X.{method} returned NaN or infinity; X must be finite")
        return out

    def _product(
        self, method: str, vector: Array, takes: np.dtype[Any], gives: np.dtype[Any]
    ) -> Array:
        if vector.dtype.kind == "c" and takes == DOUBLE:
            real = self._product(method, vector.real, takes, gives)
            return real + 1j * self._product(method, vector.imag, takes, gives)
        out = np.empty(self.shape[method == "rmatvec"], gives)
        return self._call(method, vector.ravel().astype(takes), out)

    def for_core(self, method: str, dtype: np.dtype[Any]) -> Callable[[FloatArray], FloatArray]:
        """Return a product of vectors of this type, which the core passes as real ones.

        The core gives up its input and copies the output at once. So one buffer for each thread
        serves, which matters: touching new memory takes a third of the time of an FFT.
        """
        buffers = threading.local()

        def product(vector: FloatArray) -> FloatArray:
            if dtype != self.coef_type:  # a real operator with a complex y
                return self._product(method, vector.view(dtype), DOUBLE, DOUBLE).view(DOUBLE)
            if not hasattr(buffers, "out"):
                buffers.out = np.empty(self.shape[method == "rmatvec"], dtype)
            return self._call(method, vector.view(dtype), buffers.out).view(DOUBLE)

        return product

    def _matvec(self, coefs: Array) -> Array:
        return self._product("matvec", coefs, self.coef_type, self.data_type)

    def _rmatvec(self, vector: Array) -> Array:
        return self._product("rmatvec", vector, self.data_type, self.coef_type)

    def multiply(self, coefs: FloatArray) -> FloatArray:
        """`matvec` between real vectors, in which a complex entry is a pair."""
        return self._matvec(coefs.view(self.coef_type)).view(DOUBLE)

    def correlate(self, vector: FloatArray) -> FloatArray:
        """The transpose of `multiply`."""
        return self._rmatvec(vector.view(self.data_type)).view(DOUBLE)

    def _is_complex_linear(self) -> bool:
        """Try the usual meaning of a complex dtype first, which takes fewer products."""
        self.coef_type = self.data_type = COMPLEX
        try:
            self._test_products()
        except (TypeError, ValueError):  # a true fault shows again once the types are known
            return False
        return not self.is_real_linear

    def _find_types(self, declared_complex: bool) -> tuple[np.dtype[Any], np.dtype[Any]]:
        """One dtype cannot tell both the coefficients' type and the data's, so try products."""
        random = np.random.default_rng(0)
        coefs, data = random.uniform(-1, 1, self.shape[1]), random.uniform(-1, 1, self.shape[0])

        def gives_complex(method: str, vector: Array) -> bool:
            try:
                result = self._call(
                    method, vector.astype(COMPLEX if declared_complex else vector.dtype)
                )
            except TypeError:  # as from numpy.fft.rfft, given a complex type
                result = self._call(method, vector.copy())
            return bool(result.imag.any())

        complex_data = gives_complex("matvec", coefs)
        complex_coefs = gives_complex("rmatvec", data)
        if complex_data and not complex_coefs:
            complex_coefs = gives_complex("rmatvec", 1j * data)
        elif complex_coefs and not complex_data:
            complex_data = gives_complex("matvec", 1j * coefs)
        elif not complex_coefs:
            complex_coefs = complex_data = declared_complex
        return COMPLEX if complex_coefs else DOUBLE, COMPLEX if complex_data else DOUBLE

    def _test_products(self) -> None:
        """Check |X v|^2 = v'X'(X v), on which every solver rests, and see if X i v = i X v."""
        parts = self.coef_type.itemsize // DOUBLE.itemsize
        probe = np.random.default_rng(1).uniform(-1, 1, parts * self.shape[1])
        image = self.multiply(probe)
        norm = _norms(image)
        if norm > 0 and abs(probe @ self.correlate(image / norm) / norm - 1) > 1e-3:
            raise ValueError("X.rmatvec is not the adjoint of X.matvec")
        if self.coef_type == self.data_type == COMPLEX:
            error = self._matvec(1j * probe.view(COMPLEX)) - 1j * image.view(COMPLEX)
            self.is_real_linear = bool(_norms(error) > max(1e-6, 100 * self.epsilon) * norm)

    @property
    def column_parts(self) -> int:
        """2 if the two parts of a coefficient have unrelated columns, else 1."""
        return 2 if self.is_real_linear and self.coef_type == COMPLEX else 1

    def column(self, index: int) -> Array:
        """One of the ``column_parts * p`` columns."""
        unit = np.eye(1, self.column_parts * self.shape[1], index)[0]
        return self._matvec(unit.view(COMPLEX) if self.column_parts == 2 else unit)

    def sum_rows(self, weights: FloatArray) -> Array:
        """The sum of each of those columns' entries, with real weights."""
        if not self.is_real_linear:
            return self._rmatvec(weights).conj()
        sums = self._rmatvec(weights).view(DOUBLE)
        if self.data_type == DOUBLE:
            return sums
        return sums + 1j * self._rmatvec(1j * weights).view(DOUBLE)


class Moments(NamedTuple):
    """Each column's weighted mean, zero unless centring, and its weighted norm about that."""

    means: Array
    norms: FloatArray


def implicit_design(X: Operator, moments: Moments, options: "core.Options") -> core.Design:
    """Return the core's design for a real operator."""
    multiply, correlate = X.for_core("matvec", DOUBLE), X.for_core("rmatvec", DOUBLE)
    return core.Design.implicit(X.shape[0], 1, X.epsilon, *moments, multiply, correlate, options)


def measure(
    operator: Operator,
    weights: FloatArray | None,
    centre: bool,
    given_norms: Real | VectorLike | None,
    exact: bool,
) -> Moments:
    """Find an operator's moments. Unless `exact`, norms that are not given are upper bounds."""
    (n, p), parts = operator.shape, operator.column_parts
    weights = np.ones(n) if weights is None else weights
    means = operator.sum_rows(weights / weights.sum()) if centre else np.zeros(parts * p)
    offsets = np.abs(means) * np.sqrt(weights.sum())
    noise = (4 + np.sqrt(n)) * operator.epsilon
    if given_norms is not None:
        norms = as_reals(given_norms, "column_norms", one_for=(p, "columns")).repeat(parts)
        rest = 1 - (offsets / np.where(norms > 0, norms, np.inf)) ** 2
        return Moments(means, norms * np.sqrt(np.where(rest > 4 * noise, rest, 0)))
    if not exact:
        norms = _norm_bounds(operator, means, np.sqrt(weights))
    elif can_measure(operator.shape):
        means, norms = _exact_moments(operator, means, weights, centre)
    else:
        raise ValueError(
            f"X is a {n} x {p} operator, and finding its column norms would take "
            f"{min(n, p)} products: pass column_norms=, or normalize=False"
        )
    if operator.is_real_linear:  # the core sees it centred and in parts, so cannot judge
        whole = norms.reshape(p, parts).max(axis=1).repeat(parts)
        norms = np.where(norms > noise * np.maximum(offsets, whole), norms, 0)
    return Moments(means, norms)


def _exact_moments(operator: Operator, means: Array, weights: FloatArray, centre: bool) -> Moments:
    """Read every entry, which also shows how far the means of one product were off."""
    n, p = len(weights), len(means)
    width, roots = max(1, min(256, 2**21 // max(n, p))), np.sqrt(weights)
    norms, shifts = np.zeros(p), np.zeros(p, np.result_type(means, operator.data_type))
    for first in range(0, min(n, p), width):
        part = np.arange(first, min(first + width, n, p))
        if p <= n:
            block = np.transpose([operator.column(j) for j in part.tolist()]) - means[part]
            norms[part], shifts[part] = _norms(roots[:, None] * block), weights @ block
        elif len(part := part[weights[part] > 0]):
            block = np.array([operator.sum_rows(np.eye(1, n, i)[0]) for i in part.tolist()]) - means
            norms = np.hypot(norms, _norms(roots[part, None] * block))
            shifts += weights[part] @ block
    shifts *= centre / weights.sum()
    excess = np.abs(shifts) * np.sqrt(weights.sum()) / np.where(norms > 0, norms, np.inf)
    return Moments(means + shifts, norms * np.sqrt(np.clip(1 - excess**2, 0, 1)))


def _norm_bounds(operator: Operator, means: Array, roots: FloatArray) -> FloatArray:
    """Without `normalize` the norms only scale tolerances and screening, so bounds will do.

    For Gaussian g, the mean of 16 values of |x'g|^2 is below |x|^2 / 100 with probability
    under 1e-13.
    """
    random = np.random.default_rng(0)
    norms = np.zeros(len(means))
    for _ in range(16):
        probe = roots * random.standard_normal(len(roots))
        norms = np.hypot(norms, np.abs(operator.sum_rows(probe) - means * probe.sum()))
    return 2.5 * norms
