"""The solvers' options: their names, defaults, documentation and checks, each written once."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar

import numpy as np

from sparsepath._arrays import as_columns, as_count, as_labels, as_real, as_reals
from sparsepath._typing import Array


class _BasicOptions(TypedDict, total=False):
    n_nonzero_coefs: Any
    max_residual_norm: Any
    noise_std: Any
    normalize: bool | None
    include: Any
    exclude: Any
    n_threads: int | None
    progress: bool


class _DataOptions(_BasicOptions, total=False):
    fit_intercept: bool | None
    sample_weight: Any
    positive: bool
    column_norms: Any


class _RuleOption(TypedDict, total=False):
    rule: Literal["omp", "ols"]


class _ModelOptions(TypedDict, total=False):
    groups: Any
    loss: Literal["squared", "logistic", "multinomial"]


class GramOptions(_BasicOptions, _RuleOption, total=False):
    """The options of `omp_gram`."""


class OmpOptions(_DataOptions, _RuleOption, _ModelOptions, total=False):
    """The options of `omp`."""

    joint: bool
    mask: Any


class PathOptions(_DataOptions, total=False):
    """The options of `iss_path` and `lasso_path`."""

    t_max: float | None
    max_steps: int | None


class OmpPathOptions(PathOptions, _RuleOption, _ModelOptions, total=False):
    """The options of `omp_path`."""


class FlowOptions(PathOptions, total=False):
    """The options of `linearized_iss_path`."""

    kappa: float | None
    times: Any


class BregmanOptions(FlowOptions, _ModelOptions, total=False):
    """The options of `lb_path`."""

    step: Any


@dataclass(slots=True)
class Shape:
    """What the checks need to know of the data."""

    n_samples: int
    n_features: int
    n_signals: int | None  # None unless limits may be given for each signal
    feature_names: tuple[str, ...] | None


def as_flag(value: Any, name: str, _shape: Any = None) -> bool:
    """Return True or False, refusing anything that merely has a truth value."""
    if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def as_weights(value: Any, n_samples: int) -> Array:
    """Return counts as they are, and other weights rescaled to sum to the rows that have any."""
    weights = as_reals(value, "sample_weight")
    if len(weights) != n_samples:
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_samples} rows")
    largest = weights.max()
    if largest == 0:
        raise ValueError("sample_weight is zero for every row; at least one weight must be above 0")
    # From 2**53 on every float is whole, and none is a count.
    if largest >= 2.0**53 or (weights != np.floor(weights)).any():
        weights /= largest
        weights *= np.count_nonzero(weights) / weights.sum()
    weights.flags.writeable = False
    return weights


def _per_signal(value: Any, name: str, shape: Shape) -> Array:
    limits = as_reals(value, name)
    if shape.n_signals is None:
        raise ValueError(f"{name} must be one number, except in a batch; got {len(limits)}")
    if len(limits) != shape.n_signals:
        raise ValueError(f"{name} has {len(limits)} entries for {shape.n_signals} signals")
    return limits


def _count_limit(value: Any, name: str, shape: Shape) -> Any:
    if type(value) is int or np.ndim(value) == 0:
        return as_count(value, name)
    limits = _per_signal(value, name, shape)
    for signal in np.flatnonzero(limits != np.floor(limits))[:1]:
        as_count(float(limits[signal]), f"{name}[{signal}]")
    return np.minimum(limits, 2.0**62).astype(np.int64)


def _real_limit(value: Any, name: str, shape: Shape) -> Any:
    if type(value) is float or np.ndim(value) == 0:
        return as_real(value, name)
    return _per_signal(value, name, shape)


def _one_of(*choices: str) -> Callable[[Any, str, Shape], str]:
    def check(value: Any, name: str, _shape: Shape) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"{name} must be one of {choices}; got {value!r}")
        return value

    return check


def _columns(value: Any, name: str, shape: Shape) -> Array:
    return as_columns(value, name, shape.n_features, shape.feature_names)


def _groups(value: Any, name: str, shape: Shape) -> Array:
    _, first, numbers = as_labels(value, name)
    if len(numbers) != shape.n_features:
        raise ValueError(f"{name} has {len(numbers)} labels for {shape.n_features} columns")
    return np.argsort(np.argsort(first))[numbers]


def _step(value: Any, name: str, _shape: Shape) -> Any:
    if np.ndim(value) == 0:
        return as_real(value, name, positive=True)
    return _not_empty(as_reals(value, name, positive=True), name)


def _times(value: Any, name: str, _shape: Shape) -> Array:
    return _not_empty(np.unique(as_reals([value] if np.ndim(value) == 0 else value, name)), name)


def _not_empty(values: Array, name: str) -> Array:
    if len(values) == 0:
        raise ValueError(f"{name} is empty")
    return values


def _t_max(value: Any, name: str, _shape: Shape) -> float | None:
    return None if isinstance(value, float) and value == np.inf else as_real(value, name)


class Option(NamedTuple):
    """One option. Those without a check are checked together with the data."""

    default: Any
    check: Callable[[Any, str, Shape], Any] | None
    kind: str
    meaning: str


OPTIONS = {
    "n_nonzero_coefs": Option(
        None,
        _count_limit,
        "int",
        "OMP selects at most this many columns. Other paths end at the first point with at least "
        "this many non-zeros. Included columns count. In a batch, this and the next two may "
        "have one entry for each signal.",
    ),
    "max_residual_norm": Option(
        None,
        _real_limit,
        "float",
        "Stop once the residual's 2-norm, not its square, is at most this.",
    ),
    "noise_std": Option(
        None,
        _real_limit,
        "float",
        "Stop once ``max|X'r| <= 2 * noise_std * max|x_j| * sqrt(log p)`` in the scaled problem.",
    ),
    "t_max": Option(None, _t_max, "float", "Stop at this time."),
    "max_steps": Option(
        None,
        lambda value, name, _: as_count(value, name),
        "int",
        "Stop after this many knots or iterations; the start is not one.",
    ),
    "normalize": Option(
        None,
        as_flag,
        "bool, default True or the Design's",
        "Solve as if every column had norm sqrt(n). Coefficients come back in X's units.",
    ),
    "fit_intercept": Option(
        None, as_flag, "bool, default False or the Design's", "Centre X and y, without copying X."
    ),
    "sample_weight": Option(
        None,
        lambda value, _, shape: as_weights(value, shape.n_samples),
        "(n,) array-like",
        "Row weights. Whole numbers are counts; any others are relative.",
    ),
    "include": Option(
        None, _columns, "indices, names or mask", "Columns that are always in, unpenalised."
    ),
    "exclude": Option(None, _columns, "indices, names or mask", "Columns that are never in."),
    "positive": Option(
        False, as_flag, "bool", "Keep coefficients at least 0, except included ones."
    ),
    "rule": Option(
        "omp",
        _one_of("omp", "ols"),
        '"omp" or "ols"',
        "Pick the column most correlated with the residual, or the one that lowers it most.",
    ),
    "groups": Option(
        None, _groups, "(p,) labels", "Columns with one label enter together, by their 2-norm."
    ),
    "joint": Option(False, as_flag, "bool", "Find one support for all columns of y."),
    "mask": Option(
        None, None, "bool array-like, y's shape", "The observed entries; the others may be NaN."
    ),
    "loss": Option(
        "squared",
        _one_of("squared", "logistic", "multinomial"),
        '"squared", "logistic" or "multinomial"',
        "For the last two y holds class labels, and the larger of two is the positive class.",
    ),
    "kappa": Option(
        None,
        lambda value, name, _: as_real(value, name, positive=True),
        "float",
        "Damping, in the scaled problem's units of a coefficient. By default ten times the "
        "coefficient of the best single column.",
    ),
    "step": Option(
        None,
        _step,
        "float, or one for each iteration",
        "By default half the largest step that is always stable.",
    ),
    "times": Option(
        None,
        _times,
        "array-like",
        "Times to record besides each change of support; the path ends at the last. By default "
        "100, evenly spaced in log t.",
    ),
    "column_norms": Option(
        None,
        None,
        "float or (p,) array-like",
        "For a LinearOperator: its columns' 2-norms, weighted but not centred.",
    ),
    "n_threads": Option(
        None,
        lambda value, name, _: as_count(value, name, minimum=1),
        "int, default the usable cores",
        "Never changes a result.",
    ),
    "progress": Option(False, as_flag, "bool", "Show a progress bar."),
}


def check_options(
    function: str, given: Any, allowed: frozenset[str], shape: Shape
) -> dict[str, Any]:
    """Return the options that differ from their defaults, checked and converted."""
    checked = {}
    for name, value in given.items():
        if name not in allowed:
            raise TypeError(f"{function}() does not take {name}=; it takes {sorted(allowed)}")
        default, check, _, _ = OPTIONS[name]
        if value is not None and check is not None:
            value = check(value, name, shape)
        if value is not None and (default is None or value != default):
            checked[name] = value
    if len(checked) > 1:
        _check_combination(checked)
    return checked


_EXCLUSIVE = {
    "rule": ("loss", "groups", "joint", "positive"),
    "positive": ("loss", "groups", "joint"),
    "noise_std": ("loss", "groups", "joint"),
    "joint": ("loss", "mask"),
    "mask": ("loss",),
}


def _check_combination(options: dict[str, Any]) -> None:
    def spell(name: str) -> str:
        return f"{name}={options[name]!r}" if name in ("rule", "loss") else name

    for name in options.keys() & _EXCLUSIVE:
        for other in options.keys() & _EXCLUSIVE[name]:
            raise ValueError(f"{spell(name)} does not combine with {spell(other)}")
    if "include" in options and "exclude" in options:
        for column in np.intersect1d(options["include"], options["exclude"])[:1]:
            raise ValueError(f"column {column} is in both include and exclude")


_Function = TypeVar("_Function", bound=Callable[..., Any])


def documents(options: Any) -> Callable[[_Function], _Function]:
    """Spell ``**options`` out in a solver's signature, and at ``{options}`` in its docstring."""
    chosen = {name: option for name, option in OPTIONS.items() if name in options.__optional_keys__}

    def spell_out(function: _Function) -> _Function:
        signature = inspect.signature(function)
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
            for name, option in chosen.items()
        ]
        parameters = [*list(signature.parameters.values())[:-1], *keywords]
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        entries = (
            f"{name} : {option.kind}\n" + textwrap.indent(textwrap.fill(option.meaning, 88), "    ")
            for name, option in chosen.items()
        )
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace(
            "{options}", "\n".join(entries)
        )
        return function

    return spell_out
