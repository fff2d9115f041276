"""`Design`: X checked and measured once, for any number of solves."""

import functools
import math

import numpy as np
from scipy.sparse import csc_array

from sparsepath._arrays import (
    DOUBLE,
    as_columns,
    as_flag,
    as_numbers,
    feature_names_of,
    precision_of,
    require_finite,
)
from sparsepath._complex import complex_design, whole_moments
from sparsepath._core import core
from sparsepath._matrices import Matrix, as_matrix, is_mapped, require_finite_matrix
from sparsepath._operators import (
    FEW_PRODUCTS,
    Moments,
    Operator,
    can_measure,
    implicit_design,
    measure,
)
from sparsepath._problem import Problem
from sparsepath._real_linear import RealLinear
from sparsepath._stored import Fields, stored_fields, versioned, weights_from_format_1
from sparsepath._threads import usable_threads
from sparsepath._typing import (
    Array,
    Columns,
    Count,
    DenseLike,
    FloatArray,
    MatrixLike,
    RawMatrix,
    Real,
    VectorLike,
)
from sparsepath._weights import as_weights, combined


class Design:
    """X prepared once. Every solver accepts it in place of X, and inherits its options.

    It keeps the column means and norms and, once a solver has wanted them, a 16-bit sketch of X
    and its Gram matrix. It can be pickled, and shared between threads.

    Parameters
    ----------
    X : (n, p) array-like, DataFrame, sparse matrix or LinearOperator
    normalize, fit_intercept, sample_weight, sample_counts, column_norms
        As for the solvers.
    copy : bool
        Keep a copy of X, so that a later edit to X cannot corrupt the caches. A numpy.memmap
        and an operator are never copied.

    Attributes
    ----------
    matrix : ndarray, csc_array or LinearOperator
        X as checked.
    shape, dtype, feature_names, normalize, fit_intercept
    sample_weight : (n,) ndarray or None
        Scaled to a mean of 1 over the observations that have any. None if all are equal.
    sample_counts : (n,) ndarray or None
    effective_samples : float
        The number of observations with a weight above 0; n by default.
    """

    def __init__(
        self,
        X: RawMatrix,
        *,
        normalize: bool = True,
        fit_intercept: bool = False,
        sample_weight: Real | VectorLike | None = None,
        sample_counts: Real | VectorLike | None = None,
        column_norms: Real | VectorLike | None = None,
        copy: bool = True,
    ) -> None:
        if isinstance(X, Design):
            raise TypeError("X is a Design already; pass its .matrix to prepare it another way")
        matrix = as_matrix(X, copy=as_flag(copy, "copy"))
        self._prepare(
            matrix,
            feature_names_of(X),
            normalize,
            fit_intercept,
            sample_weight,
            sample_counts,
            column_norms,
        )

    def _prepare(
        self,
        matrix: Matrix,
        feature_names: tuple[str, ...] | None,
        normalize: bool = True,
        fit_intercept: bool = False,
        sample_weight: Real | VectorLike | None = None,
        sample_counts: Real | VectorLike | None = None,
        column_norms: Real | VectorLike | None = None,
        *,
        reused: bool = True,
        n_threads: Count | None = None,
        need_norms: bool = False,
    ) -> None:
        self.matrix = matrix
        self.shape: tuple[int, int] = (int(matrix.shape[0]), int(matrix.shape[1]))
        self.dtype = precision_of(np.dtype(matrix.dtype))
        self.feature_names = feature_names
        self.normalize = as_flag(normalize, "normalize")
        self.fit_intercept = as_flag(fit_intercept, "fit_intercept")
        weights = as_weights(sample_weight, sample_counts, self.shape[0])
        self.effective_samples, self.sample_weight, self.sample_counts = weights
        is_operator = isinstance(matrix, Operator)
        if column_norms is not None and not is_operator:
            raise ValueError("column_norms is only for a LinearOperator X")
        self._given_norms = None if column_norms is None else np.array(column_norms)
        need_norms = need_norms or self.normalize or min(self.shape) <= FEW_PRODUCTS
        self._knows_norms = not is_operator or column_norms is not None
        self._knows_norms |= need_norms and can_measure(self.shape)
        self._real_linear: RealLinear | None = None
        self._options: core.Options = {
            "normalize": self.normalize,
            "fit_intercept": self.fit_intercept,
            "sample_weight": self.sample_weight,
            "sample_counts": self.sample_counts,
            "reused": reused,
        }
        try:
            self._core = self._core_design(self._options | {"n_threads": usable_threads(n_threads)})
        except core.NonFiniteInput as error:
            require_finite_matrix(matrix)
            raise ValueError(str(error)) from None

    @functools.cached_property
    def _centred(self) -> "Design":
        design = Design.__new__(Design)
        changed: Fields = {"matrix": self.matrix, "fit_intercept": True}
        design._prepare(**stored_fields(self.__getstate__()) | changed)
        return design

    def _core_design(self, options: "core.Options") -> core.Design:
        matrix = self.matrix
        if isinstance(matrix, np.ndarray):
            return core.Design.dense(matrix, not is_mapped(matrix), options)
        if isinstance(matrix, Operator):
            weights, centre = self.row_weights, self.fit_intercept
            exact = self._knows_norms or self.normalize
            moments = measure(matrix, weights, centre, self._given_norms, exact)
            if matrix.is_real_linear:
                self._real_linear = RealLinear(matrix, moments, weights, centre)
                return self._real_linear.core_design(options)
            build = complex_design if self.dtype.kind == "c" else implicit_design
            return build(matrix, moments, options)
        if self.dtype.kind != "c":
            return _sparse_design(matrix, options)
        real, imaginary = _sparse_design(matrix.real, options), _sparse_design(matrix.imag, options)
        means = real.means() + 1j * imaginary.means()
        norms = np.hypot(real.norms(), imaginary.norms())
        return complex_design(matrix, Moments(means, norms), options)

    @functools.cached_property
    def _complex_core(self) -> core.Design:
        """The core's design for a complex y."""
        if self.dtype.kind == "c":
            return self._core
        return complex_design(self.matrix, self._moments(), self._options)

    def _with_norms(self) -> "Design":
        """This design with true column norms in place of bounds, unless X is too large."""
        return self if self._knows_norms or not can_measure(self.shape) else self._measured

    @functools.cached_property
    def _measured(self) -> "Design":
        design = Design.__new__(Design)
        rows = self.sample_weight, self.sample_counts
        design._prepare(self.matrix, None, False, self.fit_intercept, *rows, need_norms=True)
        return design

    def _problem(self, solver: str, classes: Array | None, options: Fields) -> Problem:
        """The record of a solve on this design. The design's own options leave `options`."""
        options.pop("normalize", None)
        options.pop("fit_intercept", None)
        n, p = self.shape
        return Problem(
            solver,
            n,
            p,
            self.effective_samples,
            self.feature_names,
            self.normalize,
            self.fit_intercept,
            self.sample_weight,
            sample_counts=self.sample_counts,
            classes=classes,
            **options,
        )

    def _moments(self) -> Moments:
        if self._real_linear is not None:
            return self._real_linear.whole_moments()
        moments = Moments(self._core.means(), self._core.norms())
        return whole_moments(moments) if self.dtype.kind == "c" else moments

    @property
    def is_real_linear(self) -> bool:
        """Whether X is an operator that is linear only over the reals, like a real-input FFT."""
        return self._real_linear is not None

    @property
    def row_weights(self) -> FloatArray | None:
        """Each row's weight in the loss, or None if all are 1. They sum to `effective_samples`."""
        return combined(self.sample_weight, self.sample_counts)

    @property
    def column_means(self) -> Array:
        """(p,) weighted means; zeros without an intercept."""
        return self._moments().means

    @property
    def column_norms(self) -> FloatArray:
        """(p,) weighted 2-norms of the centred columns; 0 for a column that can never enter.

        For an operator too large to measure, these are only upper bounds.
        """
        return self._with_norms()._moments().norms

    @property
    def column_scales(self) -> FloatArray:
        """(p,) what each centred column is multiplied by in the scaled problem."""
        norms = self.column_norms
        if not self.normalize:
            return (norms > 0).astype(DOUBLE)
        return math.sqrt(self.effective_samples) / np.where(norms > 0, norms, np.inf)

    def scaled_columns(self, indices: Columns) -> FloatArray:
        """Return these columns of the scaled problem's matrix Z, as (n, k) float64.

        Z is ``sqrt(row_weights)[:, None] * (X - column_means) * column_scales``.
        """
        columns = as_columns(indices, "indices", self.shape[1], self.feature_names)
        return self._scaled_norms()[columns] * self._core.unit_columns(columns)

    def correlate(self, vectors: DenseLike | VectorLike) -> FloatArray:
        """Return ``Z.T @ vectors`` in float64, for (n,) or (n, m) vectors; see `scaled_columns`."""
        values = as_numbers(vectors, "vectors")
        if values.ndim not in (1, 2) or len(values) != self.shape[0]:
            raise ValueError(f"vectors has shape {values.shape}, but X has shape {self.shape}")
        require_finite(values, "vectors")
        norms = self._scaled_norms()[:, None]
        products = norms * self._core.correlate(values.reshape(len(values), -1))
        return products[:, 0] if values.ndim == 1 else products

    def _scaled_norms(self) -> FloatArray:
        if self.dtype.kind == "c":
            raise TypeError("X is complex, and must be real here")
        norms = self._moments().norms  # those that the core divides by, even if only bounds
        return norms * self.column_scales if self.normalize else norms

    def __repr__(self) -> str:
        weighted = ", weighted" if self.row_weights is not None else ""
        return (
            f"Design({self.shape[0]} x {self.shape[1]} {self.dtype}, normalize={self.normalize}, "
            f"fit_intercept={self.fit_intercept}{weighted})"
        )

    def __getstate__(self) -> Fields:
        names = ("feature_names", "normalize", "fit_intercept", "sample_weight", "sample_counts")
        fields = {name: getattr(self, name) for name in names}
        matrix = self.matrix.source if isinstance(self.matrix, Operator) else self.matrix
        return versioned({"matrix": matrix, **fields, "column_norms": self._given_norms})

    def __setstate__(self, state: Fields) -> None:
        fields = stored_fields(state)
        if state["format"] == 1:
            fields = weights_from_format_1(fields)
        self._prepare(**{**fields, "matrix": as_matrix(fields["matrix"], copy=False)})


def as_design(
    X: MatrixLike,
    *,
    normalize: bool | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    column_norms: Real | VectorLike | None = None,
    reused: bool = True,
    n_threads: Count | None = None,
    always_centre: bool = False,
) -> Design:
    """Prepare X without copying it, or check that a Design agrees with the options given."""
    if always_centre:
        X = X._centred if isinstance(X, Design) and not X.fit_intercept else X
        fit_intercept = True
    if not isinstance(X, Design):
        design = Design.__new__(Design)
        design._prepare(
            as_matrix(X, copy=False),
            feature_names_of(X),
            True if normalize is None else normalize,
            False if fit_intercept is None else fit_intercept,
            sample_weight,
            sample_counts,
            column_norms,
            reused=reused,
            n_threads=n_threads,
        )
        return design
    for name, given in (("normalize", normalize), ("fit_intercept", fit_intercept)):
        if given is not None and as_flag(given, name) != getattr(X, name):
            raise ValueError(f"{name}={given} conflicts with the Design's {name}={not given}")
    if sample_weight is not None or sample_counts is not None:
        _require_same_rows(X, sample_weight, sample_counts)
    if column_norms is not None:
        raise ValueError("column_norms conflicts with a Design: give them to Design itself")
    return X


def _require_same_rows(
    design: Design, weights: Real | VectorLike | None, counts: Real | VectorLike | None
) -> None:
    given = as_weights(
        design.sample_weight if weights is None else weights,
        design.sample_counts if counts is None else counts,
        design.shape[0],
    )
    for name in ("sample_counts", "sample_weight"):
        pair = (getattr(each, name) for each in (given, design))
        new, own = (1 if values is None else values for values in pair)
        if not np.allclose(new, own, rtol=1e-13, atol=0):
            raise ValueError(f"{name} conflicts with the Design's {name}")


def _sparse_design(matrix: csc_array, options: "core.Options") -> core.Design:
    epsilon = float(np.finfo(matrix.dtype).eps)
    arrays = matrix.indptr, matrix.indices, matrix.data
    return core.Design.sparse(matrix.shape[0], *arrays, epsilon, options)
