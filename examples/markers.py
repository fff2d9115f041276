"""Which of 2,308 genes mark each of four kinds of childhood tumour, given only 63 samples?

For each kind, ISS chooses the markers and their number. With so few samples many genes would fit,
so stability selection shows how often each marker is among the first on halves of the data.

The data are those of tumour_classes.py: pip install --no-deps islp
"""

from tumour_classes import load

import sparsepath
from sparsepath.estimators import ISSRegressor


def main():
    (X, kinds), (X_test, test_kinds) = load("train"), load("test")
    print(f"{X.shape[1]} genes, {len(X)} samples to fit, {len(X_test)} held out")
    print("In brackets: how often the gene is among LASSO's first 10, on 100 halves.\n")
    for kind in sorted(set(kinds)):
        y, y_test = kinds == kind, test_kinds == kind
        model = ISSRegressor(criterion="ebicc").fit(X, y)
        wrong = ((model.predict(X_test) > 0.5) != y_test).sum()
        stability = sparsepath.stability_selection(
            sparsepath.lasso_path, X, y, fit_intercept=True, n_nonzero_coefs=10
        )
        markers = (f"{X.columns[j]} ({stability.frequency[j]:.0%})" for j in model.fits_[0].support)
        print(f"Kind {kind}: {wrong} held-out samples wrong ({y_test.sum()} with no marker)")
        print("   ", *markers)


if __name__ == "__main__":
    main()
