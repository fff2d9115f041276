"""Sparse coding as a transformer."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from sparsepath import Design, omp
from sparsepath._typing import Array, MatrixLike
from sparsepath.estimators._base import X_FORMATS
from sparsepath.selection._growth import has_stopping_rule

_BLOCK_ENTRIES = 1 << 21


class OMPCoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Code each row as a sparse combination of the atoms of a dictionary, by batch OMP.

    Rows are signals and atoms, as in scikit-learn's `SparseCoder`: `X ~ codes @ dictionary`.

    Parameters
    ----------
    dictionary : array-like or sparse matrix of shape (n_atoms, n_features), optional
        Atoms need not have unit norm. By default they are the rows given to `fit`.
    n_nonzero_coefs, max_residual_norm, noise_std : optional
        Stopping rules, as in `omp`. With none, a code has a tenth as many atoms as there are
        features, and at least one.
    rule, positive, normalize, n_threads
        As in `omp`.
    include, exclude : indices or boolean mask, optional
        Atoms that are in every code, and in none.
    sparse_output : bool, default=False
        Return the codes as a `scipy.sparse.csr_array`.

    Attributes
    ----------
    design_ : Design
        A copy of the dictionary, transposed and prepared for coding.
    components_ : ndarray or sparse array of shape (n_atoms, n_features)
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X had column names.
    """

    def __init__(
        self,
        dictionary: MatrixLike = None,
        *,
        n_nonzero_coefs: int | None = None,
        max_residual_norm: float | None = None,
        noise_std: float | None = None,
        rule: str = "omp",
        positive: bool = False,
        normalize: bool = True,
        include: Any = None,
        exclude: Any = None,
        sparse_output: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.dictionary = dictionary
        self.n_nonzero_coefs = n_nonzero_coefs
        self.max_residual_norm = max_residual_norm
        self.noise_std = noise_std
        self.rule = rule
        self.positive = positive
        self.normalize = normalize
        self.include = include
        self.exclude = exclude
        self.sparse_output = sparse_output
        self.n_threads = n_threads

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> "OMPCoder":
        """Prepare the dictionary. X has shape (n_samples, n_features), and y is ignored."""
        X = validate_data(self, X, **X_FORMATS)
        self.design_ = self._prepare(X if self.dictionary is None else self.dictionary, X)
        return self

    def transform(self, X: MatrixLike) -> Any:
        """The codes, of shape (n_samples, n_atoms). With a given dictionary `fit` is optional."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **X_FORMATS)
        design = self.design_ if hasattr(self, "design_") else self._prepare(self.dictionary, X)
        options = self.get_params(deep=False)
        for name in ("dictionary", "normalize", "sparse_output"):
            del options[name]
        if not has_stopping_rule(options):
            options["n_nonzero_coefs"] = max(X.shape[1] // 10, 1)
        parts = [omp(design, signals.T, **options).coef.T for signals in _dense_blocks(X)]
        codes = parts[0] if len(parts) == 1 else scipy.sparse.vstack(parts, format="csr")
        codes = codes.astype(X.dtype, copy=False)
        return codes.copy() if self.sparse_output else codes.toarray()

    def inverse_transform(self, X: MatrixLike) -> Any:
        """The signals, of shape (n_samples, n_features), that the codes X stand for."""
        check_is_fitted(self)
        codes = check_array(X, **X_FORMATS)
        atoms = self.components_ if hasattr(self, "design_") else _as_atoms(self.dictionary)
        if codes.shape[1] != atoms.shape[0]:
            raise ValueError(f"X has {codes.shape[1]} columns, for {atoms.shape[0]} atoms")
        return codes @ atoms

    @property
    def components_(self) -> Any:
        """The atoms, one a row."""
        return self.design_.matrix.T

    @property
    def _n_features_out(self) -> int:
        return int(self.design_.shape[1])

    def _prepare(self, dictionary: MatrixLike, X: Any) -> Design:
        atoms = _as_atoms(dictionary)
        if atoms.shape[1] != X.shape[1]:
            raise ValueError(
                f"dictionary must have one atom a row, as long as the rows of X; dictionary has "
                f"shape {atoms.shape} and X has shape {X.shape}"
            )
        return Design(atoms.T, normalize=self.normalize)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.requires_fit = self.dictionary is None
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _as_atoms(dictionary: MatrixLike) -> Any:
    return check_array(dictionary, input_name="dictionary", **X_FORMATS)


def _dense_blocks(X: Any) -> Iterator[Array]:
    """A dense X whole, and a sparse one a bounded number of rows at a time."""
    if isinstance(X, np.ndarray):
        yield X
        return
    X, height = X.tocsr(), max(_BLOCK_ENTRIES // X.shape[1], 1)
    for first in range(0, X.shape[0], height):
        yield X[first : first + height].toarray()
