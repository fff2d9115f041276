"""Pictures of the paths in Yao, "Sparse Recovery via Differential Inclusions"."""

import numpy as np

import sparsepath
from sparsepath import designs, diagnostics, plot, theory


def four_paths(report):
    data = designs.gaussian(200, 100, 6, noise_std=1, seed=0)
    design, y, end = sparsepath.Design(data.X, normalize=False), data.y, 30
    paths = {
        "ISS": sparsepath.iss_path(design, y, t_max=end),
        "LASSO": sparsepath.lasso_path(design, y, t_max=end),
        "Linearized Bregman, kappa = 64": sparsepath.lb_path(design, y, kappa=64, t_max=end),
        "Linearized Bregman, kappa = 1": sparsepath.lb_path(
            design, y, kappa=1, step=0.02, t_max=end
        ),
    }
    oracle = diagnostics.oracle_estimator(design, y, data.support).coef[data.support]
    with report.figure("paths", 2, 2, size=(9, 6), sharex=True, sharey=True) as axes:
        for ax, (title, path) in zip(axes.flat, paths.items(), strict=True):
            plot.coefficients(path, ax, highlight=data.support, common_scale=False, legend=False)
            ax.set_title(title)
            for colour, value in enumerate(oracle):
                ax.axhline(value, color=f"C{colour}", linestyle=":", linewidth=0.9)
            ax.label_outer()
        axes[0, 0].figure.supxlabel(
            "coloured: true columns; grey: false ones; dotted: the oracle estimator", size="medium"
        )
    with report.figure("dual", size=(7, 3.6)) as ax:
        plot.dual(design, y, paths["ISS"], ax, highlight=data.support)
        ax.set_title("The dual of the ISS path: true columns arrive first")


def ista_against_bregman(report):
    """Two recursions with the same cost and the same gradient step, on the same data."""
    data = designs.gaussian(400, 200, 5, noise_std=1, seed=0)
    X, y, (n, p) = data.X, data.y, data.X.shape
    design = sparsepath.Design(X, normalize=False)
    tau = theory.iss_stopping_time(design, data.support, noise_std=1)
    step, kappa, iterations = n / np.linalg.norm(X, 2) ** 2, 16, np.arange(1, 3001)

    ista = [np.zeros(p)]
    for _ in iterations:
        moved = ista[-1] + step * X.T @ (y - X @ ista[-1]) / n
        ista.append(moved - moved.clip(-step / tau, step / tau))
    path = sparsepath.lb_path(design, y, kappa=kappa, step=step / kappa, max_steps=len(iterations))
    bregman = [path.at(k * (step / kappa)).coef for k in iterations]
    lasso = sparsepath.lasso_path(design, y, t_max=tau).at(tau).coef
    oracle = diagnostics.oracle_estimator(design, y, data.support).coef

    def error(estimates):
        return np.linalg.norm(np.subtract(estimates, data.coef), axis=-1)

    with report.figure("ista", size=(7, 3.6)) as ax:
        ax.semilogx(iterations, error(ista[1:]), label="ISTA, lambda = 1 / tau-bar")
        ax.semilogx(iterations, error(bregman), label=f"Bregman, kappa = {kappa}")
        ax.axhline(error(lasso), color="C0", linestyle=":", label="LASSO at tau-bar")
        ax.axhline(error(oracle), color="C1", linestyle=":", label="oracle estimator")
        ax.axvline(tau * kappa / step, color="0.5", linewidth=0.8, label="Bregman at t = tau-bar")
        ax.set(xlabel="iteration", ylabel="2-norm error", ylim=0)
        ax.legend(fontsize="small", loc="upper right")
    ends = {"ISTA, last iterate": ista[-1], "Bregman at tau-bar": path.at(tau).coef}
    report.table(
        "ISTA against Bregman: 2-norm distances",
        ["", "to the truth", "to LASSO", "to the oracle"],
        [
            [name, *(f"{np.linalg.norm(end - other):.2g}" for other in (data.coef, lasso, oracle))]
            for name, end in ends.items()
        ],
    )


def phase_diagrams(report):
    X = designs.gaussian(128, 128, 0, seed=0).X
    stride, n_trials = (24, 2) if report.quick else (4, 20)
    solvers = {
        "OMP, told the true size": lambda data: sparsepath.omp(
            data.X, data.y, n_nonzero_coefs=len(data.support)
        ),
        "The end of the ISS path": lambda data: sparsepath.iss_path(data.X, data.y)[-1],
    }
    with report.figure("phase", 1, 2, size=(9, 3.6), sharey=True) as axes:
        for ax, (title, solve) in zip(axes, solvers.items(), strict=True):
            rates = diagnostics.recovery_rates(
                X,
                n_samples=range(8, 113, 2 * stride),
                sparsities=range(2, 63, stride),
                solve=solve,
                n_trials=n_trials,
                seed=0,
            )
            plot.phase_diagram(rates, ax, colorbar=ax is axes[-1]).set_title(title)
            ax.label_outer()
