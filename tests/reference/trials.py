"""A random call of a random solver, determined by one seed."""

from dataclasses import dataclass

import numpy as np

from . import hostile, responses, structured
from .scaling import Scaled, in_double
from .storage import STORAGE


def whole_numbers(rng, n, p):
    return rng.integers(-2, 3, (n, p)).astype(float)


def signs(rng, n, p):
    return rng.choice([-1.0, 1.0], (n, p))


def indicators(rng, n, p):
    return 1.0 * (rng.random((n, p)) < 0.3)


def copies(rng, n, p):
    """Repeated and negated columns, and zero ones."""
    originals = hostile.gaussian(rng, n, 1 + p // 2)
    return originals[:, rng.integers(1 + p // 2, size=p)] * rng.choice([-1, 0, 1, 1, 2], p)


def repeated_rows(rng, n, p):
    return hostile.gaussian(rng, 1 + n // 2, p)[rng.integers(1 + n // 2, size=n)]


def deficient(rng, n, p):
    rank = 1 + min(n, p) // 2
    return whole_numbers(rng, n, rank) @ whole_numbers(rng, rank, p)


def ill_conditioned(rng, n, p):
    """Singular values that fall evenly through up to twelve decades."""
    rank = min(n, p)
    spectrum = np.logspace(0, -rng.uniform(1, 12), rank)
    return (hostile.gaussian(rng, n, rank) * spectrum) @ hostile.gaussian(rng, rank, p)


def blurred_copies(rng, n, p):
    """Copies that differ by anything from a percent to the last digit."""
    return copies(rng, n, p) + 10 ** -rng.uniform(2, 16) * hostile.gaussian(rng, n, p)


DESIGNS = hostile.DESIGNS | structured.DESIGNS
DESIGNS |= {
    make.__name__: make
    for make in (
        whole_numbers,
        signs,
        indicators,
        copies,
        repeated_rows,
        deficient,
        ill_conditioned,
        blurred_copies,
    )
}
SOLVERS = ["omp", "batch", "omp_gram", "omp_path", "iss_path", "lasso_path", "lb_path"]
SOLVERS += ["linearized_iss_path", "lasso", "nnls"]
POINTS = ("lasso", "nnls")
SHORTCUTS = ["compression", "sketch", "screening", "look_ahead", "gram_columns", "whole_gram"]
SHORTCUTS += ["batch_gram", "masked", "lockstep"]
VARIANTS = {
    "omp": ["positive", "ols", "groups", "loss", "loss", "complex", "mask"],
    "batch": ["positive", "ols", "groups", "joint", "complex", "mask"],
    "omp_gram": ["ols"],
    "omp_path": ["positive", "ols", "groups", "loss", "loss", "complex"],
    "lb_path": ["positive", "groups", "loss", "loss", "complex"],
    "lasso": ["positive", "groups", "joint", "complex"],
    "nnls": [None],
}


@dataclass
class Trial:
    """`X` and `y` are plain arrays; the solver is given `X` in the form `storage`."""

    solver: str
    design: str
    storage: str
    X: np.ndarray
    y: np.ndarray
    options: dict
    route: str | None = None  # shortcuts that are forced on the solver

    def __str__(self):
        options = {name: "..." if np.ndim(v) else v for name, v in self.options.items()}
        data = f"{self.design} {self.X.shape} {self.X.dtype} {self.storage} {self.route or ''}"
        return f"{self.solver}, {data}, y {self.y.shape} {self.y.dtype}, {options}"


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def draw_shape(rng, solver, design):
    """Mostly tiny, where degenerate cases abound; now and then large enough for each shortcut."""
    size = rng.random()
    if size < 0.012 and solver != "omp_gram":  # the sketch, look-ahead and the watch lists
        n = rng.integers(16, 64)
        return n, rng.integers(66_000, 80_000) // n
    # Compression and the whole Gram matrix, which these two designs try hardest.
    if size < (0.3 if design in ("lagged", "factors") else 0.035):
        return rng.integers(256, 400), rng.integers(20, 64)
    if size < 0.05:  # long paths
        return rng.integers(30, (80, 160))
    return rng.integers(1, (9, 11) if size < 0.7 else (30, 50))


def draw_signal(rng, X):
    kind, (n, p) = rng.random(), X.shape
    if kind < 0.2:
        return rng.integers(-3, 4, n).astype(float)
    if kind < 0.32:
        return X @ (rng.integers(-2, 3, p) * (rng.random(p) < 3 / p))
    noise = pick(rng, [0, 0, 1e-6, 0.1, 1])
    if kind < 0.42:  # each column matters half as much as the last
        terms = [hostile.planted(rng, X, 1, 0) / 2**k for k in range(12)]
        return sum(terms) + noise * rng.standard_normal(n)
    if kind < 0.5:
        return np.sin(np.linspace(0, 7, n)) + noise * rng.standard_normal(n)
    return hostile.planted(rng, X, p if kind < 0.6 else rng.integers(1, 8), noise)


def draw_offsets(rng, values, single):
    """Add up to a million times their size to some columns, or a billion times in double."""
    shape = values.shape[1:]
    sizes = np.abs(values).max(axis=0) * 10 ** rng.uniform(0, 6 if single else 9, shape)
    return values + sizes * (rng.random(shape) < 0.6)


def in_single(array):
    return array.astype(np.complex64 if np.iscomplexobj(array) else np.float32)


def draw_data(rng, solver, design, variant, fit_intercept):
    n, p = draw_shape(rng, solver, design)
    X = DESIGNS[design](rng, n, p)
    if variant == "complex":
        X = X + 1j * DESIGNS[design](rng, n, p)
    single = rng.random() < 0.25
    single_X, single_y = (single and rng.random() < 0.85 for _ in range(2))
    x_scale, y_scale = 10 ** (rng.uniform(-1, 1, 2) * pick(rng, [0, 0, 0, 6 if single else 70]))
    offsets = 0.25 if fit_intercept else 0.04
    X = x_scale * (draw_offsets(rng, X, single_X) if rng.random() < offsets else X)
    X = in_single(X) if single_X else X

    basis = in_double(X) / x_scale
    if fit_intercept and rng.random() < 0.7:
        basis = basis - basis.mean(axis=0)
    y = draw_signal(rng, basis)
    if solver == "batch" or variant == "joint" or (solver in POINTS and rng.random() < 0.3):
        others = pick(rng, [0, 1, 1, 2, 3, 8])
        y = np.column_stack([y, *(draw_signal(rng, basis) for _ in range(others))])
    y = y_scale * (draw_offsets(rng, y, single_y) if rng.random() < offsets else y)
    return X, in_single(y) if single_y else y


def draw_counts(rng, n):
    counts = rng.integers(0, 4, n)
    counts[0] += 1
    return counts


def draw_penalties(rng, solver, X, options):
    penalties = {}
    if rng.random() < 0.2 and solver != "nnls":
        count = len(np.unique(options.get("groups", np.arange(X.shape[1]))))
        whole, spread = rng.integers(1, 3, count), 10 ** rng.uniform(-2, 2, count)
        penalties["penalty_factor"] = pick(rng, [whole, spread])
    takes_ridge = solver not in ("lb_path", "linearized_iss_path")
    if rng.random() < 0.25 and takes_ridge and (options["normalize"] or solver != "omp_gram"):
        unit = 1 if options["normalize"] else float(np.abs(X).max()) ** 2
        penalties["ridge"] = unit * 10 ** rng.uniform(pick(rng, [-12, -3]), 1)
    return penalties


def draw_scaling(rng, solver, n, p, fit_intercept):
    options = {"normalize": bool(rng.random() < 0.6)}
    if solver != "omp_gram":
        options["fit_intercept"] = fit_intercept
        if rng.random() < 0.2:
            options["sample_weight"] = draw_counts(rng, n) * pick(rng, [1, rng.uniform(0.1, 2, n)])
        if rng.random() < 0.15:
            options["sample_counts"] = draw_counts(rng, n)
    columns = rng.permutation(p)
    if rng.random() < 0.2:
        options["include"] = columns[: rng.integers(1, 3)].tolist()
    if rng.random() < 0.2:
        options["exclude"] = columns[2 : 3 + p // 3].tolist()
    return options


def draw_limits(rng, solver, X, y, options):
    size, limits = float(np.abs(y - options.get("fit_intercept", 0) * y.mean(axis=0)).max()), {}
    wide = X.shape[1] > 1000
    if solver in ("omp", "batch", "omp_gram") or rng.random() < 0.3 or wide:
        most = min(*X.shape, 20 if wide else 1000) + 2
        count = most if rng.random() < 0.25 else int(rng.integers(most))
        limits["n_nonzero_coefs"] = len(options.get("include", [])) + count
    if rng.random() < 0.15:
        limits["max_residual_norm"] = size * 10 ** rng.uniform(-3, 0.5)
    if rng.random() < 0.1 and not {"loss", "groups", "joint"} & set(options):
        limits["noise_std"] = size * 10 ** rng.uniform(-3, -0.5)
    # Without groups or a likelihood the iteration leaps, so it can be left to meet its rule.
    leaps = limits and X.size < 200 and np.isrealobj(X) and not {"loss", "groups"} & set(options)
    if solver == "lb_path" and not (leaps and rng.random() < 0.5):
        limits["max_steps"] = int(
            rng.integers(1, pick(rng, [100, 300, 300 if X.size > 2000 else 3000]))
        )
    elif solver.endswith("path") and rng.random() < 0.15:
        limits["max_steps"] = int(rng.integers(12))
    elif solver.endswith("path") and wide:  # a fine grid of smooth columns has thousands of knots
        limits["max_steps"] = 40
    return limits


def scaled_problem(X, y, options):
    scaling = ("normalize", "fit_intercept", "sample_weight", "sample_counts", "include", "exclude")
    return Scaled(X, y, **{name: options[name] for name in scaling if name in options})


def draw_clock(rng, solver, X, y, options):
    """Times and kappa, in the units that the data gives them."""
    problem = scaled_problem(X, y, options)
    speed = np.abs(problem.gradient(np.zeros(X.shape[1]))).max()
    longest = problem.norms.max()
    if speed * problem.n <= 1e-4 * longest * problem.target_norm:
        return {}
    clock = {}
    if rng.random() < 0.25:
        clock["t_max"] = 10 ** rng.uniform(-0.2, 3) / speed
    if solver in ("lb_path", "linearized_iss_path"):
        if rng.random() < 0.5:
            clock["kappa"] = 10 ** rng.uniform(-0.5, 3.5) * speed * problem.n / longest**2
        if rng.random() < 0.2:
            clock["times"] = 10 ** rng.uniform(-0.5, 2.5, 5) / speed
    return clock


def draw_response(rng, y):
    """Another loss, and a response for it that follows y."""
    n, loss = len(y), pick(rng, ["classes", "classes", *responses.LOSSES])
    options = {"loss": loss, "sample_weight": pick(rng, [None, 1.0 + rng.integers(3, size=n)])}
    if loss == "classes":
        classes = int(rng.integers(2, 5))
        y = np.argsort(np.argsort(y + np.abs(y).max() * rng.standard_normal(n))) * classes // n
        options["loss"] = "logistic" if classes == 2 else "multinomial"
    else:
        signal = in_double(y) - np.median(y)
        y = responses.draw(loss, 2 * signal / (np.abs(signal).max() or 1), rng)
        if loss != "huber":  # there must be something to count, or an event with others at risk
            y[0] = 1 + y[0] if loss == "poisson" else (y[:, 0].min() - 1, 1)
    if options["loss"] not in ("huber", "multinomial") and rng.random() < 0.3:
        options["offset"] = rng.standard_normal(n)
    return y, options


def draw_target(rng, solver, X, y, options):
    """What defines one LASSO point."""
    target = {}
    if solver == "lasso":
        problem = scaled_problem(X, y, options)
        share = pick(rng, [0, 1, 1, 1, 1]) * 10 ** rng.uniform(-3, 0.1)
        if rng.random() < 0.6:
            target["alpha"] = share * np.abs(problem.Z.conj().T @ problem.target).max() / problem.n
        else:
            target["max_residual_norm"] = share * problem.target_norm
    if rng.random() < 0.7:  # an iteration on an ill-conditioned design is slow
        target["max_steps"] = int(rng.integers(1, 1000))
    return target


def draw(seed):
    rng = np.random.default_rng(seed)
    solver, design = pick(rng, SOLVERS), pick(rng, DESIGNS)
    variant = pick(rng, VARIANTS.get(solver, ["positive"])) if rng.random() < 0.5 else None
    fit_intercept = solver != "omp_gram" and rng.random() < 0.45
    X, y = draw_data(rng, solver, design, variant, fit_intercept)
    n, p = X.shape

    options = draw_scaling(rng, solver, n, p, fit_intercept)
    if variant in ("positive", "joint"):
        options[variant] = True
    if variant in ("groups", "joint") and seed % 3 == 0:
        options["positive"] = True
    if variant == "ols":
        options["rule"] = "ols"
    if variant == "mask":
        options["mask"] = rng.random(y.shape) < 0.75
    if variant == "groups" or (variant in ("loss", "joint", "complex") and rng.random() < 0.2):
        options["groups"] = rng.integers(1 + p // 2, size=p)
    if variant in ("groups", "joint") and rng.random() < 0.25:
        options["positive"] = True
    if variant == "loss" and n >= 4:
        y, loss_options = draw_response(rng, y)
        options |= loss_options
        options.pop("sample_counts", None)
    options |= draw_penalties(rng, solver, X, options)
    options |= (draw_target if solver in POINTS else draw_limits)(rng, solver, X, y, options)

    if solver.endswith("path") and solver != "omp_path" and variant not in ("loss", "complex"):
        options |= draw_clock(rng, solver, X, y, options)

    dense_only = solver == "omp_gram" or variant == "mask" or rng.random() < 0.5
    storage = pick(rng, ["row_major", "column_major"] if dense_only else STORAGE)
    route = "+".join(name for name in SHORTCUTS if rng.random() < 0.45) or "direct"
    return Trial(solver, design, storage, X, y, options, route if rng.random() < 0.4 else None)
