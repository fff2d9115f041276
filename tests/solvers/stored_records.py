"""One of everything that users may pickle, and what they would do with it afterwards.

When the format version rises, freeze a set beside the older ones, which are never rewritten:

    python tests/solvers/stored_records.py
"""

import pickle
from pathlib import Path

import numpy as np
from scipy import sparse

import sparsepath
from sparsepath import designs, diagnostics, estimators, theory
from sparsepath._stored import FORMAT_VERSION

FROZEN = Path(__file__).with_name("frozen")

X = np.sin(np.arange(20 * 4).reshape(20, 4) ** 2)
y = X @ [2, 0, -1, 0.3] + np.cos(np.arange(20) ** 2) / 10
Y = np.column_stack([y, y[::-1]])
labels = np.arange(20) % 3


def fields(*names):
    return lambda record: [getattr(record, name) for name in names]


def use_fit(fit):
    numbers = fields("coef", "intercept", "support", "selected", "residual_norm")(fit)
    return [*numbers, fit.stop_reason == "n_nonzero_coefs", fit.problem.n_features]


def use_path(path):
    chosen = sparsepath.select(path, X=X, y=y)
    return [path.t[:2], path.events.time, path.mean_at(2.3), chosen.coef, *use_fit(path.at(2.3))]


def use_design(design):
    return use_fit(sparsepath.omp(design, y, n_nonzero_coefs=2))


def use_model(model):
    return [model.coef_, model.intercept_, model.predict(X)]


def path_of(solve, **options):
    return lambda: solve(X, y, fit_intercept=True, include=[1], **options), use_path


RECORDS = {
    "Fit": (lambda: sparsepath.omp(X, y, n_nonzero_coefs=2, fit_intercept=True), use_fit),
    "multinomial Fit": (
        lambda: sparsepath.omp(X, labels, n_nonzero_coefs=2, loss="multinomial"),
        lambda fit: [*use_fit(fit), fit.problem.classes],
    ),
    "BatchFit": (lambda: sparsepath.omp(X, Y, n_nonzero_coefs=2), lambda codes: use_fit(codes[1])),
    "lasso Fit": (lambda: sparsepath.lasso(X, y, alpha=0.1), lambda fit: [*use_fit(fit), fit.gap]),
    "nnls BatchFit": (lambda: sparsepath.nnls(X, Y), lambda codes: use_fit(codes[1])),
    "Problem": (
        lambda: sparsepath.omp(X, y, noise_std=1, ridge=0.5).problem,
        fields("n_samples", "ridge", "noise_std"),
    ),
    "omp Path": path_of(sparsepath.omp_path),
    "iss Path": path_of(sparsepath.iss_path),
    "lasso Path": path_of(sparsepath.lasso_path),
    "lb Path": path_of(sparsepath.lb_path, kappa=2.0, step=1 / 16, times=[1.0, 5.0]),
    "default lb Path": path_of(sparsepath.lb_path, t_max=5.0),
    "flow Path": path_of(sparsepath.linearized_iss_path, kappa=2.0, times=[1.0, 5.0]),
    "Design": (
        lambda: sparsepath.Design(X, fit_intercept=True, sample_counts=1 + labels),
        use_design,
    ),
    "sparse Design": (lambda: sparsepath.Design(sparse.csr_array(X), normalize=False), use_design),
    "CrossValidation": (
        lambda: sparsepath.cross_validate(sparsepath.omp_path, X, y),
        lambda result: use_fit(result.fit),
    ),
    "Significance": (
        lambda: sparsepath.significance(X, y, n_splits=4),
        lambda report: [report.p_value, report.coef, len(repr(report))],
    ),
    "Stability": (
        lambda: sparsepath.stability_selection(sparsepath.omp_path, X, y, n_subsamples=4),
        fields("frequency"),
    ),
    "Instance": (lambda: designs.gaussian(3, 4, 1, seed=0), fields("X", "y", "coef", "support")),
    "Bracket": (lambda: diagnostics.restricted_convexity(X, 2), fields("lower", "upper")),
    "Recovery": (lambda: diagnostics.recovery(X[0], X[1]), fields("false_positives", "l2_error")),
    "RecoveryRates": (
        lambda: diagnostics.recovery_rates(X, sparsities=[1, 2], n_trials=2, seed=0),
        fields("sparsities", "rates"),
    ),
    "Guarantee": (
        lambda: theory.omp_training_error(X, 1, steps=2, noise_std=0.1, delta=0.1),
        lambda guarantee: [[hypothesis.holds for hypothesis in guarantee.hypotheses]],
    ),
    "OMPRegressor": (lambda: estimators.OMPRegressor().fit(X, Y), use_model),
    "ISSRegressor": (lambda: estimators.ISSRegressor().fit(X, y), use_model),
    "LassoRegressor": (lambda: estimators.LassoRegressor().fit(X, y), use_model),
    "LBRegressor": (lambda: estimators.LBRegressor().fit(X, y), use_model),
    "OMPClassifier": (lambda: estimators.OMPClassifier().fit(X, y > 0), use_model),
    "LBClassifier": (lambda: estimators.LBClassifier().fit(X, y > 0), use_model),
    "DictionaryLearner": (
        lambda: estimators.DictionaryLearner(n_components=5, n_nonzero_coefs=2, random_state=0).fit(
            X
        ),
        lambda learner: [learner.components_, sparse.csr_array(learner.transform(X)).toarray()],
    ),
    "OMPCoder": (
        lambda: estimators.OMPCoder(X.T, n_nonzero_coefs=2).fit(Y.T),
        lambda coder: [sparse.csr_array(coder.transform(Y.T)).toarray()],
    ),
}


def behaviour(name, record):
    """What the record answers, as a flat list of plain numbers."""
    assert (type(record).__name__, bool(repr(record))) == (name.split()[-1], True)
    return np.concatenate([np.ravel(value) for value in RECORDS[name][1](record)]).tolist()


if __name__ == "__main__":
    records = {name: make() for name, (make, _) in RECORDS.items()}
    frozen = {name: (pickle.dumps(r, 4), behaviour(name, r)) for name, r in records.items()}
    with open(FROZEN / f"format_{FORMAT_VERSION}.pickle", "xb") as file:
        pickle.dump(frozen, file, 4)
