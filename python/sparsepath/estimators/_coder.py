"""Sparse coding as a transformer."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import cast

import numpy as np
import scipy.sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sparsepath import Design, omp
from sparsepath._typing import Array, Columns, Count, Real, RuleName
from sparsepath.estimators._inputs import Features, Matrix, read_features, read_matrix
from sparsepath.estimators._stored import StoredEstimator
from sparsepath.selection._growth import has_stopping_rule

_BLOCK_ENTRIES = 1 << 21


@dataclass(eq=False, repr=False)
class OMPCoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, StoredEstimator):  # type: ignore[misc]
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

    dictionary: Features | None = None
    _: KW_ONLY
    n_nonzero_coefs: Count | None = None
    max_residual_norm: Real | None = None
    noise_std: Real | None = None
    rule: RuleName = "omp"
    positive: bool = False
    normalize: bool = True
    include: Columns | None = None
    exclude: Columns | None = None
    sparse_output: bool = False
    n_threads: Count | None = None

    def fit(self, X: Features, y: object = None) -> "OMPCoder":
        """Prepare the dictionary. X has shape (n_samples, n_features), and y is ignored."""
        signals = read_matrix(X, "X")
        validate_data(self, X, skip_check_array=True)
        self.design_ = self._prepare(signals)
        return self

    def transform(self, X: Features) -> Matrix:
        """The codes, of shape (n_samples, n_atoms). With a given dictionary `fit` is optional."""
        check_is_fitted(self)
        X = read_features(self, X)
        design = self.design_ if hasattr(self, "design_") else self._prepare(X)
        options = self.get_params(deep=False)
        for name in ("dictionary", "normalize", "sparse_output"):
            del options[name]
        if not has_stopping_rule(options):
            options["n_nonzero_coefs"] = max(X.shape[1] // 10, 1)
        parts = [omp(design, signals.T, **options).coef.T for signals in _dense_blocks(X)]
        codes = parts[0] if len(parts) == 1 else scipy.sparse.vstack(parts, format="csr")
        codes = codes.astype(X.dtype, copy=False)
        result: Matrix = codes.copy() if self.sparse_output else codes.toarray()
        return result

    def inverse_transform(self, X: Features) -> Matrix:
        """The signals, of shape (n_samples, n_features), that the codes X stand for."""
        check_is_fitted(self)
        codes = read_matrix(X, "X")
        atoms = self.components_ if hasattr(self, "design_") else self._atoms(codes)
        if codes.shape[1] != atoms.shape[0]:
            raise ValueError(f"X has {codes.shape[1]} columns, for {atoms.shape[0]} atoms")
        return codes @ atoms

    @property
    def components_(self) -> Matrix:
        """The atoms, one a row."""
        return cast(Matrix, self.design_.matrix.T)

    @property
    def _n_features_out(self) -> int:
        return int(self.design_.shape[1])

    def _atoms(self, X: Matrix) -> Matrix:
        return X if self.dictionary is None else read_matrix(self.dictionary, "dictionary")

    def _prepare(self, X: Matrix) -> Design:
        atoms = self._atoms(X)
        if atoms.shape[1] != X.shape[1]:
            raise ValueError(
                f"dictionary must have one atom a row, as long as the rows of X; dictionary has "
                f"shape {atoms.shape} and X has shape {X.shape}"
            )
        return Design(atoms.T, normalize=self.normalize)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.requires_fit = self.dictionary is None
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _dense_blocks(X: Matrix) -> Iterator[Array]:
    """A dense X whole, and a sparse one a bounded number of rows at a time."""
    if isinstance(X, np.ndarray):
        yield X
        return
    X, height = X.tocsr(), max(_BLOCK_ENTRIES // X.shape[1], 1)
    for first in range(0, X.shape[0], height):
        yield X[first : first + height].toarray()
