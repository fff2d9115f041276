"""Which of 76 genes predict how soon breast cancer spreads?

Each of 198 patients gets a risk from a Cox model that was chosen and fitted without her. Only 51
had a metastasis while they were followed. The data (Desmedt et al., 2007) come with
scikit-survival: pip install scikit-survival

    python examples/survival.py [picture.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import StratifiedKFold
from sksurv.datasets import load_breast_cancer
from sksurv.nonparametric import kaplan_meier_estimator

from sparsepath.estimators import OMPRegressor


def draw(spread, days, high):
    figure, ax = plt.subplots(figsize=(5.5, 3.4), layout="constrained")
    for name, half in {"low predicted risk": ~high, "high predicted risk": high}.items():
        times, share, band = kaplan_meier_estimator(spread[half], days[half], conf_type="log-log")
        ax.step(times / 365.25, share, where="post", label=name)
        ax.fill_between(times / 365.25, *band, step="post", alpha=0.15)
    ax.set(xlabel="years", ylabel="share free of metastasis", xlim=(0, 15), ylim=(0.4, 1.01))
    ax.legend(loc="lower left", frameon=False)
    return figure


def main(picture=None):
    table, y = load_breast_cancer()
    X = table.filter(like="_at")
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["e.tdm"]))
    high_risk = np.zeros(len(y), dtype=bool)
    for size in (1, 5, 20):
        # With so few events, a ridge keeps the hazard ratios from being exaggerated.
        model, scores = OMPRegressor(loss="cox", n_nonzero_coefs=size, ridge=0.3), []
        for train, test in folds:
            risk = model.fit(X.iloc[train], y[train]).predict(X.iloc[test])
            high_risk[test] = risk > np.median(risk)
            scores.append(model.score(X.iloc[test], y[test]))
        print(f"{size:2} genes: held-out concordance {np.mean(scores):.2f}")

    fit = model.fit(X, y).fits_[0]
    print("\nThe first genes, and their hazard ratios for one standard deviation:")
    for gene, coef in zip(fit.support_names[:5], fit.coef[fit.support], strict=False):
        print(f"{gene:<13} {np.exp(coef * X[gene].std()):.2f}")
    if picture is not None:
        draw(y["e.tdm"], y["t.tdm"], high_risk).savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:2])
