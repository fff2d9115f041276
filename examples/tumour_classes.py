"""Tell four kinds of childhood tumour apart by a few of 2,308 genes.

Multinomial OMP and linearized Bregman are fitted on 63 samples and scored on 20 others. The data
(Khan et al., "Classification and diagnostic prediction of cancers using gene expression profiling
and artificial neural networks") come from the ISLP package: pip install --no-deps islp
"""

from importlib.metadata import distribution

import pandas as pd
from sklearn.metrics import log_loss

from sparsepath.estimators import LBClassifier, OMPClassifier


def load(part):
    """Expression levels and tumour classes of the "train" or "test" samples."""
    folder = distribution("islp").locate_file("ISLP/data")
    X, y = (pd.read_csv(folder / f"Khan_{name}{part}.csv") for name in "xy")
    return X, y["x"]


def main():
    (X, y), (X_test, y_test) = load("train"), load("test")
    print(f"{X.shape[1]} genes, {len(y)} samples to fit, {len(y_test)} held out\n")
    models = {
        # A few genes separate 63 samples, so without a ridge OMP is too sure of itself.
        "OMP, no ridge": OMPClassifier(criterion="ebicc", ridge=0),
        "OMP, cross-validated": OMPClassifier(),
        "Bregman, first 20 genes": LBClassifier(n_nonzero_coefs=20),
        "Bregman, cross-validated": LBClassifier(),
    }
    for name, model in models.items():
        model.fit(X, y)
        wrong = (model.predict(X_test) != y_test).sum()
        loss = log_loss(y_test, model.predict_proba(X_test))
        genes = model.fits_[0].support_names
        first = ", ".join(genes[:4]) + (", ..." if len(genes) > 4 else "")
        print(f"{name:<25} {wrong} wrong, log loss {loss:5.2f}, {len(genes):3} genes: {first}")


if __name__ == "__main__":
    main()
