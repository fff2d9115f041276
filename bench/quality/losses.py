"""The default Poisson, Cox and Huber regressors beside their peers.

    python -m bench.quality.losses [poisson] [cox] [huber]

Times are CPU times of one thread. On the Cox problem each peer needs minutes.
"""

import sys
import time

import abess
import numpy as np
from threadpoolctl import threadpool_limits

from sparsepath.estimators import LBRegressor, OMPRegressor

from ..table import print_header, print_row
from .trials import Trial, glmnet_predictions

ROWS, COLUMNS, TRUE_COLUMNS = 1000, 10000, 10
TIMES_FASTER = {"abess": 2, "cv.glmnet": 5}
HUBER_TRIALS = 30


def simulate(loss, seed):
    """Training and test rows, with coefficients of either sign and sizes 0.2 to 0.4."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((2 * ROWS, COLUMNS))
    coef = rng.uniform(0.2, 0.4, TRUE_COLUMNS) * rng.choice([-1, 1], TRUE_COLUMNS)
    rate = np.exp(X[:, rng.choice(COLUMNS, TRUE_COLUMNS, replace=False)] @ coef)
    if loss == "poisson":
        y = rng.poisson(rate).astype(float)
    else:
        death, censoring = rng.exponential(1 / rate), rng.exponential(2, len(rate))
        y = np.column_stack([np.minimum(death, censoring), death <= censoring])
    return X[:ROWS], X[ROWS:], y[:ROWS], y[ROWS:]


def mean_deviance(loss, y, linear):
    """From the definitions. The times have no ties."""
    if loss == "poisson":
        return 2 * np.mean(y * (np.log(np.maximum(y, 1)) - linear) - y + np.exp(linear))
    at_risk = (y[:, 0] >= y[:, :1]) @ np.exp(linear)
    return 2 * np.mean(y[:, 1] * (np.log(at_risk) - linear))


def run(model, loss, X, X_test, y, y_test):
    """The best of five fits, or of as many as begin within ten seconds."""
    times = []
    while len(times) < 5 and sum(times) < 10:
        start = time.process_time()
        model.fit(X, y)
        times.append(time.process_time() - start)
    linear = X_test @ model.coef_ + getattr(model, "intercept_", 0)
    return Trial(mean_deviance(loss, y_test, linear), np.count_nonzero(model.coef_), min(times))


def peers(loss, X, X_test, y, y_test):
    subsets = abess.PoissonRegression() if loss == "poisson" else abess.CoxPHSurvivalAnalysis()
    means, size, seconds = glmnet_predictions(X, X_test, y, loss)
    return {
        "abess": run(subsets, loss, X, X_test, y, y_test),
        "cv.glmnet": Trial(mean_deviance(loss, y_test, np.log(means[:, 0])), size, seconds),
    }


def print_likelihood(loss):
    speed = [f"Faster than {name} (target {target})" for name, target in TIMES_FASTER.items()]
    excess = "Over the better peer's (target 1.02)"
    print_header(["Problem", "Model", "Columns", "Held-out deviance", "Seconds", excess, *speed])
    split, problem = simulate(loss, 0), f"{loss}, {ROWS} x {COLUMNS}"
    others = peers(loss, *split)
    ours = {
        estimator.__name__: run(estimator(loss=loss, n_threads=1), loss, *split)
        for estimator in (OMPRegressor, LBRegressor)
    }
    for name, trial in (others | ours).items():
        ratios = [f"{trial.error / min(peer.error for peer in others.values()):.3f}"]
        ratios += [f"{peer.seconds / trial.seconds:.1f}" for peer in others.values()]
        cells = [str(trial.size), f"{trial.error:.4f}", f"{trial.seconds:.2f}"]
        print_row([problem, name, *cells, *(ratios if name in ours else [""] * 3)])


def recovers(model, outlier, seed):
    """5 true columns of 1000, with coefficients of 1 to 2, noise 1 and 10 outliers in 200 rows."""
    rng = np.random.default_rng(seed)
    X, support = rng.standard_normal((200, 1000)), np.sort(rng.choice(1000, 5, replace=False))
    y = X[:, support] @ (rng.uniform(1, 2, 5) * rng.choice([-1, 1], 5)) + rng.standard_normal(200)
    y[:10] += outlier * rng.choice([-1, 1], 10)
    return np.array_equal(model.fit(X, y).support_, support)


def print_recoveries():
    sizes = (0, 20, 100, 1_000_000)
    print(f"\nExact supports of {HUBER_TRIALS} with 5% outliers, 200 x 1000 (target 27)\n")
    print_header(["Model", *(f"Outliers of {size:,}" for size in sizes)])
    for model in (OMPRegressor(loss="huber"), LBRegressor(loss="huber"), OMPRegressor()):
        counts = [sum(recovers(model, size, s) for s in range(HUBER_TRIALS)) for size in sizes]
        print_row([repr(model), *map(str, counts)])


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in sys.argv[1:] or ("poisson", "cox", "huber"):
            print_recoveries() if name == "huber" else print_likelihood(name)
