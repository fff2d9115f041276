"""A Bregman path between its recorded points, from the Gram block of its ever active columns."""

import dataclasses
from typing import NamedTuple

import numpy as np

from sparsepath._core import core
from sparsepath._problem import Problem
from sparsepath._steps import Steps
from sparsepath._stored import Fields, Stored
from sparsepath._typing import Array


class Advance(NamedTuple):
    """How a model changes from a recorded point to a later time, in the caller's units."""

    columns: Array
    coef: Array  # the change of these columns' coefficients
    integral: Array  # of that change, over the time between
    intercept: complex
    explained: float  # the fall of the squared residual norm, over response_unit**2


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Replay(Stored):
    """The core's BregmanReplay, which documents the fields."""

    columns: Array
    included: Array
    gram: Array
    targets: Array
    coefficient_units: Array
    side_effects: Array
    states: tuple[Array, Array, Array]
    kappa: float
    time_unit: float
    response_unit: float
    bounds: Array | None = None  # all 1

    @classmethod
    def from_core(cls, found: "core.Replay") -> "Replay":
        """Return the core's record as one that can be stored."""
        fields: Fields = {each.name: getattr(found, each.name) for each in dataclasses.fields(cls)}
        fields["states"] = found.states.data, found.states.indices, found.states.indptr
        return cls(**fields)

    def advance(
        self, problem: Problem, steps: Steps | None, point: int, start: float, time: float
    ) -> Advance:
        """Continue from the recorded `point`, which is at `start`, to `time`.

        `steps` is None for the flow.
        """
        values, all_slots, starts = self.states
        entries = slice(starts[point], starts[point + 1])
        slots, before = all_slots[entries], values[entries]
        gram, targets = self.gram[np.ix_(slots, slots)], self.targets[slots]
        bounds = np.ones(len(slots)) if self.bounds is None else self.bounds[slots]
        blocks = sizes = counts = None
        covered = time - start
        if steps is not None:
            sizes, counts = steps.between(steps.in_force(start), np.array([steps.in_force(time)]))
            covered = float(sizes @ counts[:, 0])
            sizes, counts = sizes * self.time_unit, counts[:, 0]
        if problem.groups is not None:
            labels = problem.groups[self.columns[slots]]
            blocks = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
        after, integral = core.replay(
            gram,
            targets,
            before,
            bounds,
            blocks,
            self.kappa,
            sizes,
            counts,
            covered * self.time_unit,
        )
        change = after - before
        # An iterate stays in force for the rest of its step.
        integral = integral / self.time_unit - covered * before + (time - start - covered) * change
        units, effects = self.coefficient_units[slots], self.side_effects[:, slots]
        return Advance(
            np.concatenate([self.columns[slots], self.included]),
            np.concatenate([units * change, effects[:-1].real @ change]),
            np.concatenate([units * integral, effects[:-1].real @ integral]),
            (effects[-1] @ change).item(),
            float(change @ (2 * targets - gram @ (after + before))),
        )
