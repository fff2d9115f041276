"""Table 1 of Yao, "Sparse Recovery via Differential Inclusions"."""

from dataclasses import replace
from functools import partial

import numpy as np

import sparsepath
from sparsepath import designs, diagnostics

PUBLISHED = {
    1: [0.9771, 0.9940, 0.9947, 0.9948, 0.9945],
    3: [0.9604, 0.9867, 0.9882, 0.9884, 0.9879],
    5: [0.9393, 0.9659, 0.9673, 0.9676, 0.9671],
}
METHODS = {
    **{
        f"LB {kappa}": partial(sparsepath.lb_path, kappa=kappa, step=0.1 / kappa)
        for kappa in (4, 64, 1024)
    },
    "ISS": sparsepath.iss_path,
    "LASSO": sparsepath.lasso_path,
}


def until_recovery(name, data):
    """The path up to the moment it holds every true column. Bregman gives up at t = 30."""
    design = sparsepath.Design(data.X, normalize=False)
    for t_max in (3, 30 if name.startswith("LB") else None):
        path = METHODS[name](design, data.y, t_max=t_max)
        steps = diagnostics.steps_to_recovery(path, data.support)
        if steps is not None:
            times = path.events["time"]
            return replace(path, events=path.events[times <= np.unique(times)[steps - 1]])
    return path


def both_aucs(noise_std, seed):
    data = designs.gaussian(
        200,
        100,
        30,
        covariance="equicorrelated",
        correlation=1 / 300,
        noise_std=noise_std,
        seed=seed,
    )
    paths = [until_recovery(name, data) for name in METHODS]
    return [
        [diagnostics.path_auc(path, data.support, ranking=ranking) for path in paths]
        for ranking in ("path", "first_entry")
    ]


def table_1(report):
    rows, edges = [], []
    for sigma, published in PUBLISHED.items():
        aucs = np.array([both_aucs(sigma, seed) for seed in report.seeds(200, f"sigma {sigma}")])
        means, spreads = aucs[:, 0].mean(axis=0), aucs[:, 0].std(axis=0, ddof=1)
        rows += [
            [sigma, "published", *(f"{value:.4f}" for value in published)],
            [sigma, "measured", *map("{:.4f} ({:.4f})".format, means, spreads)],
            [sigma, "difference", *(f"{value:+.4f}" for value in means - published)],
        ]
        edge = aucs[:, :, -2] - aucs[:, :, -1]
        errors = edge.std(axis=0, ddof=1) / np.sqrt(len(edge))
        edges.append([sigma, *map("{:+.5f} ({:.5f})".format, edge.mean(axis=0), errors)])
    report.table("Table 1: mean AUC (standard deviation)", ["sigma", "", *METHODS], rows)
    report.table(
        "AUC of ISS minus that of LASSO (standard error)",
        ["sigma", "in path order", "ranked by first entry"],
        edges,
    )
