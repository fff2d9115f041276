"""scikit-learn estimators. They need the `sklearn` extra."""

from sparsepath._stored import publish
from sparsepath.estimators._classifiers import LBClassifier, OMPClassifier
from sparsepath.estimators._coder import OMPCoder
from sparsepath.estimators._learner import DictionaryLearner
from sparsepath.estimators._regressors import (
    ISSRegressor,
    LassoRegressor,
    LBRegressor,
    OMPRegressor,
)

__all__ = [
    "DictionaryLearner",
    "ISSRegressor",
    "LBClassifier",
    "LBRegressor",
    "LassoRegressor",
    "OMPClassifier",
    "OMPCoder",
    "OMPRegressor",
]
publish(__name__)
