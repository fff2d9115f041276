"""Compare the default estimators' models with their peers': python -m bench.quality"""

import argparse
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

from .table import print_header, print_row

N, P, S, HELD_OUT = 200, 1000, 10, 2000
DESIGNS = {
    "independent": {},
    "neighbours 0.8": {"covariance": "ar1", "correlation": 0.8},
    "all pairs 0.5": {"covariance": "equicorrelated", "correlation": 0.5},
}
NOISE_LEVELS = (0.5, 2, 4)
METHODS = {
    "OMP": OMPRegressor,
    "ISS": ISSRegressor,
    "LB": LBRegressor,
    "OMP unpruned": partial(OMPRegressor, prune=False),
    "ISS unpruned": partial(ISSRegressor, prune=False),
    "OMP by cv": partial(OMPRegressor, criterion="cv"),
    "abess": abess.LinearRegression,
    "OMP-CV": OrthogonalMatchingPursuitCV,
    "LassoCV": LassoCV,
}
MEASURES = {
    "Exact recoveries": lambda values: f"{values.sum():.0f}",
    "False discoveries": lambda values: f"{values.mean():.1f}",
    "Test error": lambda values: f"{values.mean():.2f}",
    "Milliseconds": lambda values: f"{1000 * np.median(values):.1f}",
}


def trial(make, instance):
    """Exact recovery, false discoveries, test error over the noise variance, and CPU seconds."""
    X, y = instance.X, instance.y
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # LassoCV, at its smallest penalties
        model = make().fit(X[:N], y[:N])
    seconds = time.process_time() - start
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


def print_tables(results):
    """One table for each measure, from a dict of problem names and `compare`'s arrays."""
    for position, (title, summary) in enumerate(MEASURES.items()):
        print_header([title, *METHODS])
        for problem, trials in results.items():
            print_row([problem, *map(summary, trials[:, :, position])])


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("--draws", type=int, default=30, help="problems drawn for each row")
    seeds = range(parser.parse_args().draws)
    with threadpool_limits(1):
        results = {
            f"{design}, noise {noise_std}": compare(design, noise_std, seeds)
            for design in DESIGNS
            for noise_std in NOISE_LEVELS
        }
    print_tables(results)


if __name__ == "__main__":
    main()
