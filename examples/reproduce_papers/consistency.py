"""Bias and false positives, as claimed in Yao, "Sparse Recovery via Differential Inclusions"."""

import numpy as np

import sparsepath
from sparsepath import designs, diagnostics, theory


def lasso_bias(report):
    """One design and fresh noise in each run, so that the mean error is the bias."""
    data = designs.gaussian(400, 200, 5, seed=0)
    design, support = sparsepath.Design(data.X, normalize=False), data.support
    tau = theory.iss_stopping_time(design, support, noise_std=1)
    runs = []
    for seed in report.seeds(1000, "bias"):
        y = data.y + np.random.default_rng([1, seed]).standard_normal(len(data.y))
        fits = [
            sparsepath.lasso_path(design, y, t_max=tau).at(tau),
            sparsepath.iss_path(design, y, t_max=tau).at(tau),
            diagnostics.oracle_estimator(design, y, support),
        ]
        runs.append([(fit.coef - data.coef)[support] for fit in fits])
    errors, names = np.array(runs), ["LASSO", "ISS", "oracle"]
    predicted = theory.lasso_bias(design, data.coef, tau)[support]
    biases = {"LASSO, by formula": predicted, **dict(zip(names, errors.mean(axis=0), strict=True))}
    report.table(
        f"Mean error at tau-bar = {tau:.2f}, by true coefficient",
        ["", *(f"{value:+.2f}" for value in data.coef[support])],
        [[name, *(f"{value:+.3f}" for value in bias)] for name, bias in biases.items()],
    )
    outwards = errors * np.sign(data.coef[support])
    bins = np.linspace(outwards.min(), outwards.max(), 70)
    with report.figure("bias", size=(7, 3.2)) as ax:
        ax.hist(outwards[:, 0].ravel(), bins, label="LASSO")
        ax.hist(outwards[:, 1].ravel(), bins, label="ISS")
        ax.hist(outwards[:, 2].ravel(), bins, label="oracle", histtype="step", color="black")
        ax.set(xlabel="error of a true coefficient at tau-bar, away from zero", ylabel="count")
        ax.legend()


def first_false_positive(path, support):
    return path.events["time"][~np.isin(path.events["column"], support)].min()


def one_run(n, p, s, seed):
    data = designs.gaussian(n, p, s, noise_std=1, seed=seed)
    design, y, support = sparsepath.Design(data.X, normalize=False), data.y, data.support
    tau = theory.iss_stopping_time(design, support, noise_std=1)
    margin = diagnostics.irrepresentable_margin(design, support)
    kappa = 4 * theory.bregman_coef_bound(design, data.coef, noise_std=1) / margin
    bregman_tau = theory.bregman_stopping_time(
        design, data.coef, noise_std=1, kappa=kappa, step=0.5 / kappa
    )
    iss = sparsepath.iss_path(design, y, n_nonzero_coefs=s + 20)
    bregman = sparsepath.lb_path(design, y, kappa=kappa, step=0.5 / kappa, n_nonzero_coefs=s + 1)
    limit = theory.residual_threshold(n, noise_std=1)
    fits = [
        iss.at(tau),
        sparsepath.iss_path(design, y, noise_std=1)[-1],
        sparsepath.iss_path(design, y, max_residual_norm=limit)[-1],
    ]
    return [
        first_false_positive(iss, support) / tau,
        first_false_positive(bregman, support) / bregman_tau,
        *(diagnostics.recovery(fit, data.coef).signs_recovered for fit in fits),
    ]


def no_false_positives(report):
    columns = {}
    with report.figure("false_positives", size=(7, 3.2)) as ax:
        for n, p, s in [(400, 200, 5), (1000, 200, 10)]:
            label = f"{n} x {p}, s = {s}"
            runs = np.array([one_run(n, p, s, seed) for seed in report.seeds(800, label)])
            columns[label] = {
                "runs": len(runs),
                "ISS: a false positive by tau-bar": np.sum(runs[:, 0] <= 1),
                "Bregman: a false positive by its tau-bar": np.sum(runs[:, 1] <= 1),
                "ISS: first false positive over tau-bar, least": f"{runs[:, 0].min():.2f}",
                "ISS: first false positive over tau-bar, median": f"{np.median(runs[:, 0]):.2f}",
                "right signs at tau-bar": int(runs[:, 2].sum()),
                "right signs by the correlation rule": int(runs[:, 3].sum()),
                "right signs by the residual rule": int(runs[:, 4].sum()),
            }
            ax.hist(runs[:, 0], np.linspace(0, 8, 65), alpha=0.6, label=label)
        ax.axvline(1, color="black", label="tau-bar")
        ax.set(xlabel="time of the first false positive of ISS, over tau-bar", ylabel="runs")
        ax.legend()
    rows = [[name, *(column[name] for column in columns.values())] for name in columns[label]]
    report.table("No false positives up to tau-bar", ["", *columns], rows)
