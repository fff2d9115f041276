# The extension module. Every instruction set's build has this interface.
from collections.abc import Callable
from typing import ClassVar, NamedTuple, TypedDict, type_check_only

from sparsepath._typing import Array, BoolArray, FloatArray, IndexArray

class NonFiniteInput(ValueError): ...

class Loss:
    __members__: ClassVar[dict[str, Loss]]

class Rule:
    __members__: ClassVar[dict[str, Rule]]

@type_check_only
class Options(TypedDict, total=False):
    n_nonzero_coefs: int | IndexArray
    max_residual_norm: float | FloatArray
    noise_std: float | FloatArray
    t_max: float
    max_steps: int
    normalize: bool
    fit_intercept: bool
    sample_weight: FloatArray | None
    sample_counts: FloatArray | None
    reused: bool
    include: IndexArray
    exclude: IndexArray
    groups: IndexArray
    positive: bool
    ridge: float
    penalty_factor: FloatArray
    loss: Loss
    huber_delta: float
    offset: FloatArray
    rule: Rule
    joint: bool
    kappa: float
    step: float | FloatArray
    times: FloatArray
    alpha: float | FloatArray
    tol: float
    n_threads: int
    progress: Callable[[int], object]

@type_check_only
class Work(NamedTuple):
    passes: float
    sketch_passes: float
    route: str

@type_check_only
class Columns(NamedTuple):
    shape: tuple[int, int]
    data: Array
    indices: Array
    indptr: Array

@type_check_only
class Fit(NamedTuple):
    coef: FloatArray
    intercept: float | FloatArray
    support: IndexArray
    selected: IndexArray
    residual_norm: float
    stop_reason: int
    work: Work
    gap: float

@type_check_only
class Codes(NamedTuple):
    coef: Columns
    intercept: FloatArray
    residual_norm: FloatArray
    stop_reason: Array
    picks: Array
    pick_starts: IndexArray
    work: Work
    gap: FloatArray

@type_check_only
class Path(NamedTuple):
    t: FloatArray
    coef: Columns
    intercept: FloatArray
    residual_norm: FloatArray
    stop_reason: int
    event_times: FloatArray
    event_columns: IndexArray
    event_entered: BoolArray
    complete: bool
    selected: IndexArray
    pick_counts: IndexArray
    work: Work
    column_norms: FloatArray

@type_check_only
class Replay(NamedTuple):
    columns: IndexArray
    included: IndexArray
    gram: FloatArray
    targets: FloatArray
    bounds: FloatArray
    coefficient_units: FloatArray
    side_effects: FloatArray
    states: Columns
    kappa: float
    time_unit: float
    response_unit: float

@type_check_only
class BregmanPath(NamedTuple):
    path: Path
    means: Columns
    replay: Replay
    kappa: float
    step_sizes: FloatArray
    step_counts: IndexArray
    t_max: float

@type_check_only
class Replayed(NamedTuple):
    x: FloatArray
    integral: FloatArray

@type_check_only
class Refitted(NamedTuple):
    fit: Fit
    residual: FloatArray

@type_check_only
class Subsets(NamedTuple):
    residual_norm: FloatArray
    size: IndexArray
    choices: IndexArray

@type_check_only
class Covariance(NamedTuple):
    columns: IndexArray
    root: FloatArray

class Criterion:
    def __init__(
        self, misfit_weight: float, size_price: FloatArray, choice_price: FloatArray, max_size: int
    ) -> None: ...

class Cancellation:
    def watch(self) -> None: ...
    def cancel(self) -> None: ...
    @staticmethod
    def check() -> None: ...

class Design:
    @staticmethod
    def dense(X: Array, may_copy: bool, options: Options) -> Design: ...
    @staticmethod
    def sparse(
        rows: int, indptr: Array, indices: Array, data: Array, epsilon: float, options: Options
    ) -> Design: ...
    @staticmethod
    def implicit(
        rows: int,
        parts: int,
        epsilon: float,
        means: FloatArray,
        norms: FloatArray,
        multiply: Callable[[FloatArray], FloatArray],
        correlate: Callable[[FloatArray], FloatArray],
        options: Options,
    ) -> Design: ...
    def means(self) -> FloatArray: ...
    def norms(self) -> FloatArray: ...
    def unit_columns(self, indices: IndexArray, /) -> FloatArray: ...
    def correlate(self, vectors: Array, /) -> FloatArray: ...

def default_threads() -> int: ...
def k_svd_step(
    atoms: Array, memory: dict[str, object], Y: Array, total: int | None, options: Options, /
) -> tuple[Array, dict[str, object]]: ...
def force_route(names: str | None, /) -> None: ...

HUBER_THRESHOLD: float

def robust_noise_std(X: Design | Array, y: Array, options: Options, /) -> float: ...
def omp(X: Design | Array, y: Array, options: Options, /) -> Fit: ...
def omp_batch(
    X: Design | Array, Y: Array, mask: Array | None, single_precision: bool, options: Options, /
) -> Codes: ...
def omp_gram(G: Array, Xy: Array, squared_norms: Array | None, options: Options, /) -> Codes: ...
def omp_path(X: Design | Array, y: Array, options: Options, /) -> Path: ...
def iss_path(X: Design | Array, y: Array, options: Options, /) -> Path: ...
def lasso_path(X: Design | Array, y: Array, options: Options, /) -> Path: ...
def lasso(X: Design | Array, y: Array, options: Options, /) -> Fit: ...
def lasso_batch(
    X: Design | Array, Y: Array, single_precision: bool, options: Options, /
) -> Codes: ...
def lasso_dual(X: Design | Array, y: Array, options: Options, /) -> FloatArray: ...
def lb_path(X: Design | Array, y: Array, options: Options, /) -> BregmanPath: ...
def linearized_iss_path(X: Design | Array, y: Array, options: Options, /) -> BregmanPath: ...
def replay(
    gram: Array,
    targets: Array,
    x: Array,
    bounds: Array,
    block_starts: Array | None,
    kappa: float,
    sizes: Array | None,
    counts: Array | None,
    time: float,
) -> Replayed: ...
def refit(X: Design | Array, y: Array, columns: IndexArray, options: Options, /) -> Refitted: ...
def refit_each(
    X: Design | Array,
    y: Array,
    columns: IndexArray,
    sizes: IndexArray,
    criterion: Criterion,
    options: Options,
    /,
) -> Subsets: ...
def eliminate(
    X: Design | Array,
    y: Array,
    columns: IndexArray,
    sizes: IndexArray,
    criterion: Criterion,
    options: Options,
    /,
) -> IndexArray: ...
def covariance(
    X: Design | Array, y: Array, columns: IndexArray, options: Options, /
) -> Covariance: ...
def rows_of_gram(gram: FloatArray, rows: int, /) -> FloatArray: ...
def partial_product(
    X: Design, rows: IndexArray, columns: IndexArray, coefs: FloatArray, options: Options, /
) -> FloatArray: ...
