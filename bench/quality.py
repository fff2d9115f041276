"""Compare the default estimators' models with their peers': python -m bench.quality"""

import argparse
import re
import time
import warnings
from functools import partial

import abess
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV, OrthogonalMatchingPursuitCV
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from sparsepath import designs
from sparsepath.estimators import ISSRegressor, LBRegressor, OMPRegressor

from .table import duration, print_header, print_row

N, P, S, HELD_OUT = 200, 1000, 10, 2000
DESIGNS = {
    "independent": {},
    "neighbours 0.8": {"covariance": "ar1", "correlation": 0.8},
    "all pairs 0.5": {"covariance": "equicorrelated", "correlation": 0.5},
}
NOISE_LEVELS = (0.5, 2, 4)
METHODS = {
    "OMPRegressor": OMPRegressor,
    "ISSRegressor": ISSRegressor,
    "LBRegressor": LBRegressor,
    "OMP, no pruning": partial(OMPRegressor, prune=False),
    "ISS, no pruning": partial(ISSRegressor, prune=False),
    "OMP, cv": partial(OMPRegressor, criterion="cv"),
    "abess": abess.LinearRegression,
    "OrthogonalMatchingPursuitCV": OrthogonalMatchingPursuitCV,
    "LassoCV": LassoCV,
}


def trial(make, instance):
    """Exact recovery, false discoveries, test error over the noise variance, and seconds."""
    X, y = instance.X, instance.y
    start = time.perf_counter()
    model = make().fit(X[:N], y[:N])
    seconds = time.perf_counter() - start
    found, true = set(np.flatnonzero(model.coef_)), set(instance.support)
    error = np.mean((model.predict(X[N:]) - y[N:]) ** 2) / instance.noise_std**2
    return found == true, len(found - true), error, seconds


def compare(design, noise_std, seeds):
    """Trials as an array of shape (methods, seeds, 4). Every method sees the same draws."""
    trials = []
    for seed in tqdm(seeds, leave=False, disable=None):
        instance = designs.gaussian(
            N + HELD_OUT, P, S, noise_std=noise_std, seed=seed, **DESIGNS[design]
        )
        trials.append([trial(make, instance) for make in METHODS.values()])
    return np.array(trials).swapaxes(0, 1)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="run the problems that match this")
    parser.add_argument("--draws", type=int, default=30, help="problems drawn for each row")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # LassoCV, at its smallest penalties
    print_header(["Problem", "Method", "Exact", "False discoveries", "Test error", "Time"])
    for design in DESIGNS:
        for noise_std in NOISE_LEVELS:
            problem = f"{design}, noise {noise_std}"
            if not re.search(arguments.filter, problem):
                continue
            with threadpool_limits(1):
                results = compare(design, noise_std, range(arguments.draws))
            for method, trials in zip(METHODS, results, strict=True):
                exact, false, error, seconds = trials.T
                cells = [f"{exact.sum():.0f}", f"{false.mean():.1f}", f"{error.mean():.2f}"]
                print_row([problem, method, *cells, duration(np.median(seconds))])


if __name__ == "__main__":
    main()
