"""Dictionary learning as a transformer."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm.auto import tqdm

from sparsepath._arrays import as_count, as_flag, as_real
from sparsepath._core import core
from sparsepath._threads import usable_threads
from sparsepath._typing import Array, Count, IndexArray, Real
from sparsepath.estimators._coder import OMPCoder
from sparsepath.estimators._inputs import Features, Matrix, read_features, read_matrix
from sparsepath.estimators._stored import StoredEstimator

_SIGNALS_PER_ATOM = 8  # in a default batch


@dataclass(eq=False, repr=False)
class DictionaryLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, StoredEstimator):  # type: ignore[misc]
    """Learn atoms, a few of which add up to each row, by K-SVD: `X ~ codes @ components_`.

    Each batch of rows is coded by OMP, and each atom is then refitted to the rows that use it.
    Atoms that are hardly used, or copy another, are replaced by the worst-fitted residuals.

    Parameters
    ----------
    n_components : int, default=256
        The number of atoms.
    n_nonzero_coefs : int, default=8
        The most atoms in one code.
    max_residual_norm : float, optional
        End a code sooner, once its residual is this small. For noisy rows, a little above the
        norm of the noise.
    max_iter : int, default=10
        Passes of `fit` over the rows.
    batch_size : int, optional
        Rows for each update of the atoms; by default 8 for each atom.
    dict_init : array-like of shape (n_components, n_features), optional
        The first atoms. By default they are random rows.
    sparse_output : bool, default=False
        Return the codes as a `scipy.sparse.csr_array`.
    random_state : int, RandomState or None, default=0
        Chooses the first atoms and the order of the rows.
    n_threads, progress
        As in `omp`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The atoms, one a row, of norm 1.
    n_iter_ : int
        The passes made so far. Each `partial_fit` is one.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X had column names.
    """

    n_components: Count = 256
    _: KW_ONLY
    n_nonzero_coefs: Count = 8
    max_residual_norm: Real | None = None
    max_iter: Count = 10
    batch_size: Count | None = None
    dict_init: Features | None = None
    sparse_output: bool = False
    random_state: int | np.random.RandomState | None = 0
    n_threads: Count | None = None
    progress: bool = False

    def fit(self, X: Features, y: object = None) -> "DictionaryLearner":
        """Learn the atoms from X, of shape (n_samples, n_features). y is ignored."""
        passes = as_count(self.max_iter, "max_iter", minimum=1)
        signals = self._start(X)
        return self._learn(signals, passes, total=signals.shape[0])

    def partial_fit(self, X: Features, y: object = None) -> "DictionaryLearner":
        """Improve the atoms by one pass over more rows. Earlier rows still count, less and less."""
        signals = read_features(self, X) if hasattr(self, "components_") else self._start(X)
        return self._learn(signals, 1, total=None)

    def transform(self, X: Features) -> Matrix:
        """The codes, of shape (n_samples, n_components)."""
        return self._coder().transform(read_features(self, X))

    def inverse_transform(self, X: Features) -> Matrix:
        """The rows, of shape (n_samples, n_features), that the codes X stand for."""
        return self._coder().inverse_transform(X)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _coder(self) -> OMPCoder:
        check_is_fitted(self)
        shared = ("n_nonzero_coefs", "max_residual_norm", "sparse_output", "n_threads")
        coder = OMPCoder(self.components_, **{name: getattr(self, name) for name in shared})
        coder.set_output(transform="default")
        return coder

    def _start(self, X: Features) -> Matrix:
        signals = read_matrix(X, "X")
        validate_data(self, X, skip_check_array=True)
        self._random = check_random_state(self.random_state)
        shape = as_count(self.n_components, "n_components", minimum=1), signals.shape[1]
        atoms = self._random.standard_normal(shape)  # where there are too few rows, or zero ones
        if self.dict_init is None:
            given = _rows(signals, self._random.permutation(signals.shape[0])[: len(atoms)])
        else:
            initial = read_matrix(self.dict_init, "dict_init")
            if initial.shape != shape:
                raise ValueError(f"dict_init must have shape {shape}, not {initial.shape}")
            given = _rows(initial, np.arange(len(atoms)))
        usable = np.flatnonzero(given.any(axis=1))
        atoms[usable] = given[usable]
        self.components_: Array = atoms
        self._memory: dict[str, object] = {}
        self.n_iter_ = 0
        return signals

    def _learn(self, signals: Matrix, passes: int, total: int | None) -> "DictionaryLearner":
        options: core.Options = {
            "n_nonzero_coefs": as_count(self.n_nonzero_coefs, "n_nonzero_coefs", minimum=1),
            "n_threads": usable_threads(self.n_threads),
        }
        if self.max_residual_norm is not None:
            options["max_residual_norm"] = as_real(self.max_residual_norm, "max_residual_norm")
        size = _SIGNALS_PER_ATOM * len(self.components_)
        if self.batch_size is not None:
            size = as_count(self.batch_size, "batch_size", minimum=1)
        signals = signals if isinstance(signals, np.ndarray) else signals.tocsr()
        count, atoms, memory = signals.shape[0], self.components_.T, self._memory
        with tqdm(total=passes * count, disable=not as_flag(self.progress, "progress")) as bar:
            for _ in range(passes):
                for batch in np.array_split(self._random.permutation(count), max(count // size, 1)):
                    Y = _rows(signals, np.sort(batch)).T
                    atoms, memory = core.k_svd_step(atoms, memory, Y, total, options)
                    bar.update(len(batch))
        self.components_, self._memory = atoms.T.astype(signals.dtype), memory
        self.n_iter_ += passes
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _rows(X: Matrix, indices: IndexArray) -> Array:
    return np.asarray(X[indices] if isinstance(X, np.ndarray) else X[indices].toarray())
