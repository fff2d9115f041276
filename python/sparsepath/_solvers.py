"""One description of each solver. Other code asks these, and never compares a solver's name."""

import enum
import inspect
from dataclasses import dataclass

import sparsepath
from sparsepath._problem import Problem


class Interpolation(enum.Enum):
    """What a path does between two recorded points."""

    CONSTANT = enum.auto()  # the earlier point holds
    INVERSE_TIME = enum.auto()  # linear in 1 / t, from the first knot on
    ITERATION = enum.auto()  # steps that were not recorded, and are replayed
    FLOW = enum.auto()  # a differential equation, which is solved again


@dataclass(frozen=True)
class Solver:
    """What the rest of the package needs to know of a solver."""

    name: str  # as `Problem.solver` records it
    function: str  # the public function with all its options
    interpolation: Interpolation = Interpolation.CONSTANT
    greedy: bool = False  # it picks columns one by one, and time counts the picks
    shrinks: bool = False  # its points are not unpenalised fits on their supports
    damped: bool = False  # a Bregman method: it has a kappa, and a state that is not in one point
    from_gram: bool = False  # it never saw X or y
    takes_complex: bool = False

    @property
    def options(self) -> frozenset[str]:
        """The keywords that it takes."""
        parameters = inspect.signature(getattr(sparsepath, self.function)).parameters.values()
        return frozenset(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)


OMP = Solver("omp", "omp_path", greedy=True, takes_complex=True)
OMP_GRAM = Solver("omp_gram", "omp_gram", greedy=True, from_gram=True)
ISS = Solver("iss", "iss_path")
LASSO = Solver("lasso", "lasso_path", Interpolation.INVERSE_TIME, shrinks=True)
LASSO_POINT = Solver("lasso_point", "lasso", shrinks=True, takes_complex=True)
NNLS = Solver("nnls", "nnls")
LB = Solver("lb", "lb_path", Interpolation.ITERATION, shrinks=True, damped=True, takes_complex=True)
FLOW = Solver(
    "linearized_iss", "linearized_iss_path", Interpolation.FLOW, shrinks=True, damped=True
)

SOLVERS = {
    solver.name: solver for solver in (OMP, OMP_GRAM, ISS, LASSO, LASSO_POINT, NNLS, LB, FLOW)
}


def solver_of(problem: Problem) -> Solver:
    """Return the description of the solver that a result came from."""
    if problem.solver not in SOLVERS:
        raise ValueError(f"solver must be one of {tuple(SOLVERS)}; got {problem.solver!r}")
    return SOLVERS[problem.solver]
