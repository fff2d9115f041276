"""Sections 4 and 5 of Somani, Gupta, Jain and Netrapalli, "Support Recovery for Orthogonal Matching
Pursuit: Upper and Lower bounds"."""

from itertools import product

import numpy as np

import sparsepath
from sparsepath import designs, diagnostics, plot, theory

N, P, S = 1000, 100, 10


def noisy_copies(report, data, noise_std, count=200):
    """Responses, one a column. The noise is isotropic, so one design is as good as any other."""
    noise = np.random.default_rng(1).standard_normal((report.repetitions(count), N)).T
    return data.y[:, None] + noise_std * noise


def errors(data, coef):
    """The generalization error of each column of `coef`."""
    return np.mean((data.X @ coef.toarray() - data.y[:, None]) ** 2, axis=0)


def mean_steps(report, data, noise_std):
    fits = sparsepath.omp(data.X, noisy_copies(report, data, noise_std), n_nonzero_coefs=P)
    return np.mean([diagnostics.steps_to_recovery(fit, data.support) for fit in fits])


def figure_1(report):
    tabled, sigmas = [0.95, 0.91, 0.85, 0.6, 0.2], [0, 0.1, 0.3, 1, 3, 10]
    between = [] if report.quick else [0.99, 0.93, 0.89, 0.75, 0.4]
    settings = sorted(tabled + between, reverse=True)
    conditions = {eps: theory.adversarial_condition_number(P, S, P, eps=eps) for eps in settings}
    steps = {}
    for eps in settings:
        data = designs.omp_adversarial(N, P, S, eps=eps, seed=0)
        steps[eps] = [mean_steps(report, data, sigma) for sigma in sigmas]
    report.table(
        "Figure 1: mean steps until OMP holds the support",
        ["eps", "condition number", *(f"sigma {sigma}" for sigma in sigmas)],
        [[eps, f"{conditions[eps]:.1f}", *(f"{k:.0f}" for k in steps[eps])] for eps in tabled],
    )
    with report.figure("omp_figure_1", 1, 2, size=(10, 3.9), sharey=True) as (left, right):
        for sigma, curve in zip(sigmas, np.transpose(list(steps.values())), strict=True):
            left.semilogx(list(conditions.values()), curve, ".-", label=f"sigma = {sigma}")
        for eps in tabled:
            right.plot(np.square(sigmas), steps[eps], ".-", label=f"{conditions[eps]:.3g}")
        right.set_xscale("symlog", linthresh=0.01)
        left.set(title="(a)", xlabel="restricted condition number", ylabel="steps to full recovery")
        right.set(title="(b)", xlabel="noise variance")
        left.legend(fontsize="small", loc="lower right", ncols=2)
        right.legend(title="condition number", fontsize="small", loc="upper center", ncols=3)


def theorem_4_2(report):
    rows = []
    for s in (2, 5, 10, 20):
        data = designs.omp_adversarial(N, P, s, eps="theorem_4.2", seed=0)
        picks = sparsepath.omp(data.X, data.y, n_nonzero_coefs=P).selected
        ratios = [
            theory.adversarial_condition_number(P, s, size, eps="theorem_4.2") * s / size
            for size in range(s, P + 1)
        ]
        rows.append(
            [
                s,
                np.isin(picks, data.support).argmax(),
                f"{theory.omp_noiseless_lower_bound(P, s).value:.0f}",
                f"{diagnostics.omp_gamma(data.X, data.support, picks[: P - s]):.4f}",
                f"{max(ratios):.2f}",
            ]
        )
    header = [
        "s",
        "decoys picked first",
        "claimed",
        "gamma (claim: 0.8165)",
        "kt s / m (claim: 16)",
    ]
    report.table("Theorem 4.2", header, rows)


def theorem_4_3(report):
    rows = []
    for eps, sigmas in [(1 - 1 / (4 * S), [0.1]), (1 - 4 / S, [0.1, 0.5, 1, 2])]:
        data = designs.omp_adversarial(N, P, S, eps=eps, seed=0)
        for sigma in sigmas:
            fits = sparsepath.omp(data.X, noisy_copies(report, data, sigma), n_nonzero_coefs=S)
            avoided = [not np.isin(fit.selected, data.support).any() for fit in fits]
            bound = theory.omp_noisy_lower_bound(N, P, S, steps=S, noise_std=sigma, delta=0.05)
            is_printed = eps > 1 - 1 / S
            rows.append(
                [
                    "1 - 1/(4s), as printed" if is_printed else "1 - 4/s",
                    sigma,
                    "no" if is_printed or not bound.holds else "yes",
                    f"{np.mean(avoided):.0%}",
                    f"{errors(data, fits.coef).min():.2g}",
                    "" if is_printed else f"{bound.nominal:.2g}",
                ]
            )
    header = ["eps", "sigma", "guaranteed", "avoids the support", "least error", "lower bound"]
    report.table("Theorem 4.3", header, rows)


def error_against_condition_number(report):
    """More decoys raise the condition number. No stopping rule can beat a path's best point."""
    sigma, sizes = 0.05, [20, 40] if report.quick else [20, 50, 100, 150, 200]
    conditions = [theory.adversarial_condition_number(p, S, p, eps="theorem_4.2") for p in sizes]
    cases = {
        "OMP": (sparsepath.omp_path, "theorem_4.2"),
        "ISS": (sparsepath.iss_path, "theorem_4.2"),
        "OMP, as many orthogonal columns": (sparsepath.omp_path, 1.0),
    }
    curves = {name: [] for name in cases}
    for p, (name, (solve, eps)) in product(sizes, cases.items()):
        data = designs.omp_adversarial(N, p, S, eps=eps, seed=0)
        design, responses = sparsepath.Design(data.X), noisy_copies(report, data, sigma, 100)
        best = [errors(data, solve(design, y).coef).min() for y in responses.T]
        curves[name].append(np.mean(best) / (sigma**2 * S / N))
    rows = {"restricted condition number": conditions, **curves}
    report.table(
        "Least generalization error along the path, over the oracle's",
        ["p", *sizes],
        [[name, *(f"{value:.1f}" for value in values)] for name, values in rows.items()],
    )
    with report.figure("error_growth", size=(7, 3.2)) as ax:
        for (name, curve), style in zip(curves.items(), ["o-", "s-", ".:"], strict=True):
            ax.plot(conditions, curve, style, label=name)
        ax.set(xlabel="restricted condition number", ylabel="least error over the oracle's")
        ax.legend()


def two_knots(report):
    data = designs.omp_adversarial(N, P, S, eps="theorem_4.2", seed=0)
    greedy, iss = sparsepath.omp_path(data.X, data.y), sparsepath.iss_path(data.X, data.y)
    predicted = theory.adversarial_iss_knots(P, S, eps="theorem_4.2")
    report.table(
        "ISS where OMP needs every column",
        ["OMP steps", "ISS knots", "at", "by formula", "max-norm error of ISS"],
        [
            [
                diagnostics.steps_to_recovery(greedy, data.support),
                len(iss) - 1,
                *(", ".join(f"{t:.7f}" for t in times) for times in (iss.t[1:], predicted)),
                f"{diagnostics.recovery(iss[-1], data.coef).max_error:.0e}",
            ]
        ],
    )
    with report.figure("two_knots", 1, 2, size=(9, 3.6), sharey=True) as axes:
        titles = ["OMP takes every decoy first", "ISS drops them all at its second knot"]
        for ax, path, title in zip(axes, [greedy, iss], titles, strict=True):
            plot.coefficients(path, ax, highlight=data.support, common_scale=False, legend=False)
            ax.set_title(title)
            ax.label_outer()
