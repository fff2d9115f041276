"""`Design`: X checked and measured once, for any number of solves."""

import functools
from typing import Any

import numpy as np
import scipy.sparse.linalg

from sparsepath._arrays import DOUBLE, as_columns, as_numbers, precision_of, require_finite
from sparsepath._core import core
from sparsepath._matrices import (
    as_matrix,
    feature_names_of,
    is_mapped,
    is_operator,
    require_finite_matrix,
    sparse_source,
)
from sparsepath._operators import Operator, can_measure
from sparsepath._options import as_flag, as_weights
from sparsepath._stored import stored_fields, versioned
from sparsepath._typing import Array, MatrixLike


class Design:
    """X prepared once. Every solver accepts it in place of X, and inherits its three options.

    It keeps the column means and norms and, once a solver has wanted them, a 16-bit sketch of X
    and its Gram matrix. It can be pickled, and shared between threads.

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix or LinearOperator
    normalize, fit_intercept, sample_weight, column_norms
        As for the solvers.
    copy : bool
        Keep a copy of X, so that a later edit to X cannot corrupt the caches. A memory-mapped X
        and an operator are never copied.

    Attributes
    ----------
    matrix : ndarray, csc_array or LinearOperator
        X as checked.
    shape, dtype, feature_names, normalize, fit_intercept
    sample_weight : (n,) ndarray or None
        As resolved: counts, or relative weights that sum to the number of rows with any.
    effective_samples : float
        The sum of the weights, or n.
    """

    def __init__(
        self,
        X: MatrixLike,
        *,
        normalize: bool = True,
        fit_intercept: bool = False,
        sample_weight: Any = None,
        column_norms: Any = None,
        copy: bool = True,
    ) -> None:
        if isinstance(X, Design):
            raise TypeError("X is a Design already; pass its .matrix to prepare it another way")
        matrix = as_matrix(X, copy=as_flag(copy, "copy"))
        self._prepare(
            matrix, feature_names_of(X), normalize, fit_intercept, sample_weight, column_norms
        )

    def _prepare(
        self,
        matrix: Any,
        feature_names: tuple[str, ...] | None,
        normalize: Any = True,
        fit_intercept: Any = False,
        sample_weight: Any = None,
        column_norms: Any = None,
        *,
        reused: bool = True,
        n_threads: int | None = None,
    ) -> None:
        self.matrix = matrix
        self.shape: tuple[int, int] = (int(matrix.shape[0]), int(matrix.shape[1]))
        self.dtype = precision_of(np.dtype(matrix.dtype))
        self.feature_names = feature_names
        self.normalize = as_flag(normalize, "normalize")
        self.fit_intercept = as_flag(fit_intercept, "fit_intercept")
        weights = None if sample_weight is None else as_weights(sample_weight, self.shape[0])
        self.sample_weight = weights
        self.effective_samples = float(self.shape[0] if weights is None else weights.sum())
        if column_norms is not None and not is_operator(matrix):
            raise ValueError("column_norms is only for a LinearOperator X")
        self._given_norms = None if column_norms is None else np.array(column_norms)
        self._knows_norms = (
            not is_operator(matrix) or column_norms is not None or can_measure(self.shape)
        )
        try:
            self._core = self._hold(self._source(), reused, n_threads)
        except core.NonFiniteInput as error:
            require_finite_matrix(matrix)
            raise ValueError(str(error)) from None

    def _hold(self, source: Any, reused: bool = True, n_threads: int | None = None) -> Any:
        options = {
            "normalize": self.normalize,
            "fit_intercept": self.fit_intercept,
            "sample_weight": self.sample_weight,
            "n_threads": n_threads or 0,
        }
        return core.Design(source, not is_mapped(self.matrix), reused, options)

    def _source(self) -> Any:
        matrix = self.matrix
        if isinstance(matrix, np.ndarray):
            return matrix
        if is_operator(matrix):
            operator = Operator(matrix)
            weights = np.ones(self.shape[0]) if self.sample_weight is None else self.sample_weight
            operator.measure(weights, self.fit_intercept, self._given_norms, self.normalize)
            return operator
        if self.dtype.kind != "c":
            return sparse_source(matrix)
        real, imaginary = (self._hold(sparse_source(part)) for part in (matrix.real, matrix.imag))
        return self._complex_operator(
            real.means() + 1j * imaginary.means(), np.hypot(real.norms(), imaginary.norms())
        )

    def _complex_operator(self, means: Array, norms: Array) -> Operator:
        matrix = self.matrix
        linear = matrix if is_operator(matrix) else scipy.sparse.linalg.aslinearoperator(matrix)
        operator = Operator(linear, as_complex=True)
        operator.means, operator.norms = means, norms
        return operator

    @functools.cached_property
    def _complex_core(self) -> Any:
        """This real design, for a complex y."""
        if isinstance(self.matrix, np.ndarray) and not is_mapped(self.matrix):
            return self._hold(self.matrix.astype(np.result_type(self.dtype, np.complex64)))
        return self._hold(self._complex_operator(self.column_means, self.column_norms))

    @property
    def column_means(self) -> Array:
        """(p,) weighted means; zeros without an intercept."""
        means: Array = self._core.means()
        return means.view(np.complex128) if self.dtype.kind == "c" else means

    @property
    def column_norms(self) -> Array:
        """(p,) weighted 2-norms of the centred columns; 0 for a column that can never enter.

        For an operator too large to measure, these are only upper bounds.
        """
        norms: Array = self._core.norms()
        return norms[::2] if self.dtype.kind == "c" else norms

    @property
    def column_scales(self) -> Array:
        """(p,) what each centred column is multiplied by in the scaled problem."""
        norms = self.column_norms
        if not self.normalize:
            return (norms > 0).astype(DOUBLE)
        scales: Array = np.sqrt(self.effective_samples) / np.where(norms > 0, norms, np.inf)
        return scales

    def scaled_columns(self, indices: Any) -> Array:
        """Return these columns of the scaled problem's matrix Z, as (n, k) float64.

        Z is ``sqrt(sample_weight)[:, None] * (X - column_means) * column_scales``.
        """
        columns = as_columns(indices, "indices", self.shape[1], self.feature_names)
        result: Array = self._core.unit_columns(columns) * self._scaled_norms()[columns]
        return result

    def correlate(self, vectors: Any) -> Array:
        """Return ``Z.T @ vectors`` in float64, for (n,) or (n, m) vectors; see `scaled_columns`."""
        values = as_numbers(vectors, "vectors")
        if values.ndim not in (1, 2) or len(values) != self.shape[0]:
            raise ValueError(f"vectors has shape {values.shape}, but X has shape {self.shape}")
        require_finite(values, "vectors")
        norms = self._scaled_norms()[:, None]
        products: Array = norms * self._core.correlate(values.reshape(len(values), -1))
        return products[:, 0] if values.ndim == 1 else products

    def _scaled_norms(self) -> Array:
        if self.dtype.kind == "c":
            raise TypeError("X is complex, and must be real here; only OMP takes complex data")
        norms: Array = self.column_norms * self.column_scales
        return norms

    def __repr__(self) -> str:
        weighted = ", weighted" if self.sample_weight is not None else ""
        return (
            f"Design({self.shape[0]} x {self.shape[1]} {self.dtype}, normalize={self.normalize}, "
            f"fit_intercept={self.fit_intercept}{weighted})"
        )

    def __getstate__(self) -> dict[str, Any]:
        names = ("matrix", "feature_names", "normalize", "fit_intercept", "sample_weight")
        fields = {name: getattr(self, name) for name in names}
        return versioned({**fields, "column_norms": self._given_norms})

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = stored_fields(state)
        self._prepare(**{**fields, "matrix": as_matrix(fields["matrix"], copy=False)})


def as_design(
    X: MatrixLike,
    *,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Any = None,
    column_norms: Any = None,
    reused: bool = True,
    n_threads: int | None = None,
) -> Design:
    """Prepare X without copying it, or check that a Design agrees with the options given."""
    if not isinstance(X, Design):
        design = Design.__new__(Design)
        design._prepare(
            as_matrix(X, copy=False),
            feature_names_of(X),
            True if normalize is None else normalize,
            False if fit_intercept is None else fit_intercept,
            sample_weight,
            column_norms,
            reused=reused,
            n_threads=n_threads,
        )
        return design
    for name, given in (("normalize", normalize), ("fit_intercept", fit_intercept)):
        if given is not None and as_flag(given, name) != getattr(X, name):
            raise ValueError(f"{name}={given} conflicts with the Design's {name}={not given}")
    if sample_weight is not None:
        own = 1 if X.sample_weight is None else X.sample_weight
        if not np.allclose(as_weights(sample_weight, X.shape[0]), own, rtol=1e-14, atol=0):
            raise ValueError("sample_weight conflicts with the Design's sample_weight")
    if column_norms is not None:
        raise ValueError("column_norms conflicts with a Design: give them to Design itself")
    return X
