"""Compare the default estimators' test errors, columns and CPU times with their peers'."""

import argparse
from functools import partial

from sklearn.linear_model import OrthogonalMatchingPursuitCV
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from sparsepath import estimators

from ..table import print_row
from . import data_sets, simulations, trials
from .report import mean, print_measure, print_ratios, print_sizes


def fresh(make, **options):
    return lambda *split: trials.run(make(**options), *split)


REGRESSORS = {
    "OMP": fresh(estimators.OMPRegressor),
    "ISS": fresh(estimators.ISSRegressor),
    "LB": fresh(estimators.LBRegressor),
    "Lasso": fresh(estimators.LassoRegressor),
    "abess": trials.abess_regression,
    "LassoCV": trials.lasso_cv,
}
SELECTORS = {
    "OMP unpruned": fresh(estimators.OMPRegressor, criterion="ebicc", prune=False),
    "ISS unpruned": fresh(estimators.ISSRegressor, criterion="ebicc", prune=False),
    "OMP by cv": fresh(estimators.OMPRegressor, criterion="cv"),
    "OMP-CV": fresh(OrthogonalMatchingPursuitCV),
}
CLASSIFIERS = {
    "OMP": fresh(estimators.OMPClassifier),
    "LB": fresh(estimators.LBClassifier),
    "abess": trials.abess_classifier,
    "frequencies": trials.class_frequencies,
    "cv.glmnet": trials.cv_glmnet,
    "LogisticRegressionCV": trials.logistic_cv,
}
progress = partial(tqdm, leave=False, disable=None)


def compare(methods, splits):
    """Each method's trials. They take turns on each split, so all see the same machine."""
    results = {name: [] for name in methods}
    for split in progress(splits):
        for name, method in methods.items():
            results[name].append(method(*split))
    return results


def halves(sets):
    return {
        "tuning half": [each.name for each in sets if each.tunes],
        "other half": [each.name for each in sets if not each.tunes],
        "all real sets": [each.name for each in sets],
    }


def regression(options):
    sets = data_sets.REGRESSION
    results = {
        each.name: compare(REGRESSORS, each.splits(options.splits, stratified=False))
        for each in sets
    }
    print_ratios("Squared error", results, "error", "LassoCV", halves(sets))
    print_ratios("Time", results, "seconds", "LassoCV", {})
    print_sizes(results)


def classification(options):
    sets = data_sets.CLASSIFICATION
    results = {
        each.name: compare(CLASSIFIERS, each.splits(options.splits, stratified=True))
        for each in sets
    }
    for design in ("independent", "all pairs 0.5"):
        draws = (simulations.classification(design, seed) for seed in range(options.splits))
        results[f"simulated, {design}"] = compare(CLASSIFIERS, draws)
    print_ratios("Log loss", results, "error", "LogisticRegressionCV", halves(sets))
    print_ratios("Time", results, "seconds", "cv.glmnet", {})
    print_sizes(results)


def recovery(options):
    methods = REGRESSORS | SELECTORS
    slow = {"Lasso", "LassoCV"}
    truths, results = {}, {}
    for design in simulations.DESIGNS:
        for noise in simulations.NOISE_LEVELS:
            problem = f"{design}, noise {noise}"
            truths[problem], results[problem] = [], {name: [] for name in methods}
            for seed in progress(range(options.draws)):
                truth, split = simulations.regression(design, noise, seed)
                truths[problem].append(truth)
                for name, method in methods.items():
                    if name not in slow or seed < options.lasso_draws:
                        results[problem][name].append(method(*split))

    def exact(problem, found):
        return sum(each.support == true for each, true in zip(found, truths[problem], strict=False))

    def false(problem, found):
        pairs = zip(found, truths[problem], strict=False)
        return f"{sum(len(each.support - true) for each, true in pairs) / len(found):.1f}"

    print_measure("Exact recoveries", results, lambda *cell: str(exact(*cell)))
    totals = (sum(exact(row, results[row][name]) for row in results) for name in methods)
    print_row(["**All**", *map(str, totals)])
    print_measure("False discoveries", results, false)
    print_measure("Test error", results, lambda _, found: f"{mean(found, 'error'):.2f}")
    print_ratios("Time", results, "seconds", "LassoCV", {})


PARTS = {part.__name__: part for part in (regression, classification, recovery)}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--splits", type=int, default=10, help="splits of each real data set")
    parser.add_argument("--draws", type=int, default=30, help="simulated problems for each row")
    parser.add_argument(
        "--lasso-draws", type=int, default=30, help="how many of them LassoCV, the slowest, gets"
    )
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts:
            PARTS[name](options)


if __name__ == "__main__":
    main()
