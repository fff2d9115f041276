"""One fit of one method: its test error, its columns and its CPU time."""

import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import abess
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler


class Trial(NamedTuple):
    error: float  # mean squared error, or log loss
    size: int
    seconds: float
    support: frozenset = frozenset()


def run(model, X, X_test, y, y_test):
    start = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - start
    if hasattr(model, "predict_proba"):
        error = log_loss(y_test, model.predict_proba(X_test), labels=np.unique(y))
    else:
        error = mean_squared_error(y_test, model.predict(X_test))
    parts = getattr(model, "estimators_", [model])
    coef = np.vstack([np.atleast_2d(part.coef_) for part in parts])
    support = np.flatnonzero(coef.any(axis=0 if coef.shape[1] == X.shape[1] else 1))
    return Trial(error, len(support), seconds, frozenset(support))


def standardised(model, X, X_test, y, y_test):
    """A peer on standardised columns. The scaling is not timed."""
    scaler = StandardScaler().fit(X)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # at their smallest penalties
        warnings.filterwarnings("ignore", "The least populated class")
        return run(model, scaler.transform(X), scaler.transform(X_test), y, y_test)


def lasso_cv(*split):
    return standardised(LassoCV(), *split)


def logistic_cv(*split):
    """L1, tuned for log loss. One class against the rest: saga needs minutes on the wide sets."""
    model = LogisticRegressionCV(
        l1_ratios=(1,),
        solver="liblinear",
        scoring="neg_log_loss",
        random_state=0,
        use_legacy_attributes=False,
    )
    return standardised(OneVsRestClassifier(model), *split)


def _varying(X, X_test, y, y_test):
    """abess refuses a constant column."""
    kept = np.ptp(X, axis=0) > 0
    return X[:, kept], X_test[:, kept], y, y_test


def abess_regression(*split):
    return run(abess.LinearRegression(), *_varying(*split))


def abess_classifier(X, X_test, y, y_test):
    model = abess.LogisticRegression() if y.max() == 1 else abess.MultinomialRegression()
    return run(model, *_varying(X, X_test, y, y_test))


def class_frequencies(X, X_test, y, y_test):
    return Trial(-np.log(np.bincount(y) / len(y))[y_test].mean(), 0, 0.0)


def cv_glmnet(X, X_test, y, y_test):
    family = "binomial" if len(np.unique(y)) == 2 else "multinomial"
    probabilities, size, seconds = glmnet_predictions(X, X_test, y, family)
    return Trial(log_loss(y_test, probabilities, labels=np.unique(y)), size, seconds)


def glmnet_predictions(X, X_test, y, family):
    """R's cv.glmnet at lambda.min: its predictions, its size, and its time inside R."""
    with tempfile.TemporaryDirectory() as folder:
        for name, values in {"X": X, "X_test": X_test, "y": y}.items():
            values.astype(float).tofile(Path(folder, name))
        script = Path(__file__).with_name("glmnet.R")
        subprocess.run(["Rscript", script, folder, family], check=True)
        seconds, size, *predictions = np.fromfile(Path(folder, "result"))
    return np.reshape(predictions, (len(X_test), -1)), int(size), seconds
