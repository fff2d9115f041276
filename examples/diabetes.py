"""Which of ten measurements, their squares and their products predict diabetes progression?

OMP and ISS each choose a model on three quarters of scikit-learn's diabetes patients, and are
scored on the rest.
"""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import PolynomialFeatures

import sparsepath


def load():
    """Return the 64 terms as a DataFrame, whose names reach the results, and y."""
    measurements, y = load_diabetes(return_X_y=True, as_frame=True)
    expansion = PolynomialFeatures(include_bias=False).set_output(transform="pandas")
    # Sex takes two values, so with an intercept its square is the same variable again.
    return expansion.fit_transform(measurements).drop(columns="sex^2"), y


def main():
    X_train, X_test, y_train, y_test = train_test_split(*load(), random_state=0)
    print(f"{X_train.shape[1]} terms, {len(y_train)} patients to fit, {len(y_test)} held out\n")

    def report(name, fit, terms):
        error = np.sqrt(np.mean((X_test @ fit.coef + fit.intercept - y_test) ** 2))
        print(f"{name:<14} held-out RMSE {error:5.1f}   {terms}")

    omp = sparsepath.omp_path(X_train, y_train, fit_intercept=True)
    iss = sparsepath.iss_path(X_train, y_train, fit_intercept=True)
    for name, path in (("OMP", omp), ("ISS", iss)):
        fit = sparsepath.select(path, criterion="bic")
        report(name, fit, ", ".join(fit.support_names))
    report("Mean only", omp[0], "no term")
    report("Least squares", omp[-1], f"all {len(omp[-1].support)} terms")


if __name__ == "__main__":
    main()
