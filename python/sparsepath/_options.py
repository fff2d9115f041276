"""The solvers' options: how each is checked, and which of them combine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, get_args

import numpy as np

from sparsepath._arrays import (
    as_columns,
    as_count,
    as_flag,
    as_labels,
    as_real,
    as_reals,
)
from sparsepath._core import core
from sparsepath._losses import LOSSES
from sparsepath._problem import Problem
from sparsepath._threads import usable_threads
from sparsepath._typing import FloatArray, IndexArray, RuleName

Arguments: TypeAlias = Mapping[str, Any]
"""A solver's arguments by name, as `locals()` gives them on entry."""


@dataclass(slots=True)
class Shape:
    """What the checks need to know of the data."""

    n_features: int
    n_signals: int | None  # None unless limits may be given for each signal
    feature_names: tuple[str, ...] | None


def _per_signal(value: object, name: str, shape: Shape) -> FloatArray:
    if shape.n_signals is None:
        raise ValueError(f"{name} must be one number, except in a batch; got {value!r:.80}")
    return as_reals(value, name, one_for=(shape.n_signals, "signals"))


def _count_limit(value: Any, name: str, shape: Shape) -> int | IndexArray:
    if type(value) is int or np.ndim(value) == 0:
        return as_count(value, name)
    limits = _per_signal(value, name, shape)
    for signal in np.flatnonzero(limits != np.floor(limits))[:1]:
        as_count(float(limits[signal]), f"{name}[{signal}]")
    return np.minimum(limits, 2.0**62).astype(np.int64)


def _real_limit(value: Any, name: str, shape: Shape) -> float | FloatArray:
    if type(value) is float or np.ndim(value) == 0:
        return as_real(value, name)
    return _per_signal(value, name, shape)


def _one_of(*choices: str) -> Callable[[object, str, Shape], str]:
    def check(value: object, name: str, _shape: Shape) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"{name} must be one of {choices}; got {value!r}")
        return value

    return check


def _columns(value: object, name: str, shape: Shape) -> IndexArray:
    return as_columns(value, name, shape.n_features, shape.feature_names)


def _groups(value: object, name: str, shape: Shape) -> IndexArray:
    _, first, numbers = as_labels(value, name)
    if len(numbers) != shape.n_features:
        raise ValueError(f"{name} has {len(numbers)} labels for {shape.n_features} columns")
    return np.argsort(np.argsort(first))[numbers]


def _step(value: Any, name: str, _shape: Shape) -> float | FloatArray:
    if np.ndim(value) == 0:
        return as_real(value, name, positive=True)
    return _not_empty(as_reals(value, name, positive=True), name)


def _times(value: Any, name: str, _shape: Shape) -> FloatArray:
    return _not_empty(np.unique(as_reals([value] if np.ndim(value) == 0 else value, name)), name)


def _not_empty(values: FloatArray, name: str) -> FloatArray:
    if len(values) == 0:
        raise ValueError(f"{name} is empty")
    return values


def _t_max(value: object, name: str, _shape: Shape) -> float | None:
    return None if isinstance(value, float) and value == np.inf else as_real(value, name)


def _penalty_factors(value: object, groups: IndexArray | None, shape: Shape) -> FloatArray:
    sizes = np.ones(shape.n_features) if groups is None else np.bincount(groups)
    if value is None:
        return np.sqrt(sizes)
    units = len(sizes), "columns" if groups is None else "groups"
    try:
        return as_reals(value, "penalty_factor", positive=True, one_for=units)
    except ValueError as error:
        raise ValueError(
            f"{error}. For a factor of 0 use include=, and for infinity exclude="
        ) from None


def _tolerance(value: object, name: str, _shape: Shape) -> float:
    tol = as_real(value, name, positive=True)
    if tol >= 1:
        raise ValueError(f"{name} is a share of the objective, so it must be below 1; got {tol}")
    return tol


def _flag(value: object, name: str, _shape: Shape) -> bool:
    return as_flag(value, name)


# The options that are fields of Problem. Those of the rows are checked by Design, and
# penalty_factor once the groups are known.
_CHECKS: dict[str, Callable[[Any, str, Shape], object]] = {
    "n_nonzero_coefs": _count_limit,
    "max_residual_norm": _real_limit,
    "noise_std": _real_limit,
    "t_max": _t_max,
    "max_steps": lambda value, name, _: as_count(value, name),
    "normalize": _flag,
    "fit_intercept": _flag,
    "include": _columns,
    "exclude": _columns,
    "positive": _flag,
    "rule": _one_of(*get_args(RuleName)),
    "groups": _groups,
    "joint": _flag,
    "loss": _one_of(*LOSSES),
    "ridge": lambda value, name, _: as_real(value, name),
    "huber_delta": lambda value, name, _: as_real(value, name, positive=True),
    "offset": lambda value, *_: value,  # the loss reads it
    "kappa": lambda value, name, _: as_real(value, name, positive=True),
    "step": _step,
    "times": _times,
    "alpha": _real_limit,
    "tol": _tolerance,
}
_DEFAULTS = {name: Problem._field_defaults[name] for name in _CHECKS}


def check_options(arguments: Arguments, shape: Shape) -> dict[str, Any]:
    """Return the fields of Problem that these arguments change, checked and converted."""
    checked: dict[str, Any] = {}
    for name, value in arguments.items():
        if value is not None and value is not (default := _DEFAULTS.get(name, value)):
            value = _CHECKS[name](value, name, shape)
            if value is not None and (default is None or value != default):
                checked[name] = value
    if "groups" in checked or arguments.get("penalty_factor") is not None:
        factors = arguments.get("penalty_factor")
        checked["penalty_factor"] = _penalty_factors(factors, checked.get("groups"), shape)
    if arguments.get("mask") is not None:
        checked["masked"] = True
    if len(checked) > 1:
        _check_combination(checked)
    return checked


def core_options(options: Any, arguments: Arguments) -> "core.Options":
    """Turn what `check_options` found into what the core takes, and add how to run."""
    options.pop("masked", None)
    if "loss" in options:
        options["loss"] = core.Loss.__members__[options["loss"]]
    if "rule" in options:
        options["rule"] = core.Rule.__members__[options["rule"]]
    if arguments.get("n_threads") is not None:
        options["n_threads"] = usable_threads(arguments["n_threads"])
    typed: core.Options = options
    return typed


_EXCLUSIVE = {
    "rule": ("loss", "groups", "joint", "positive"),
    "positive": ("loss",),
    "noise_std": ("loss", "groups", "joint"),
    "joint": ("loss", "masked"),
    "masked": ("loss", "offset"),
}


def _check_combination(options: dict[str, Any]) -> None:
    def spell(name: str) -> str:
        value = options[name]
        return f"{name}={value!r}" if isinstance(value, str) else {"masked": "mask"}.get(name, name)

    for name in options.keys() & _EXCLUSIVE:
        for other in options.keys() & _EXCLUSIVE[name]:
            raise ValueError(f"{spell(name)} does not combine with {spell(other)}")
    if "include" in options and "exclude" in options:
        for column in np.intersect1d(options["include"], options["exclude"])[:1]:
            raise ValueError(f"column {column} is in both include and exclude")
