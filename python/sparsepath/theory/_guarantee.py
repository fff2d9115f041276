"""A theorem's conclusion together with the state of its hypotheses."""

import operator
from dataclasses import dataclass

from sparsepath._stored import Stored

_RELATIONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class HypothesisError(ValueError):
    """A bound was asked for where one of its hypotheses fails or cannot be verified."""


@dataclass(frozen=True, eq=False, repr=False)
class Hypothesis(Stored):
    """The condition ``actual relation required`` on the quantity `name`.

    Attributes
    ----------
    name, relation : str
    actual : float
    required : float
        Where only bounds on the requirement are known, the one that decides the verdict, or else
        the one that is sure to be enough.
    holds : bool or None
        None if those bounds leave it undecided.
    """

    name: str
    actual: float
    relation: str
    required: float
    holds: bool | None

    def __repr__(self) -> str:
        verdict = {True: "holds", False: "FAILS", None: "UNDECIDED"}[self.holds]
        return f"{verdict}: {self.name} {self.relation} {self.required:.4g} (is {self.actual:.4g})"


def hypothesis(
    name: str, actual: float, relation: str, required: float, necessary: float | None = None
) -> Hypothesis:
    """Judge a condition. It is undecided if `actual` meets only the milder bound `necessary`."""
    meets = _RELATIONS[relation]
    holds: bool | None = bool(meets(actual, required))
    if not holds and necessary is not None:
        holds, required = (None, required) if meets(actual, necessary) else (False, necessary)
    return Hypothesis(name, float(actual), relation, float(required), holds)


def require(theorem: str, *hypotheses: Hypothesis) -> None:
    """Raise `HypothesisError`, naming every hypothesis that is not known to hold."""
    unmet = [repr(each) for each in hypotheses if not each.holds]
    if unmet:
        raise HypothesisError(f"{theorem} does not apply. {'; '.join(unmet)}")


@dataclass(frozen=True, eq=False, repr=False)
class Guarantee(Stored):
    """What a theorem promises, and whether it applies.

    It is true only if every hypothesis holds. Otherwise `value` and ``float(guarantee)`` raise
    `HypothesisError`.

    Attributes
    ----------
    theorem : str
    claim : str
        The conclusion in words, ending where the bound goes.
    nominal : float
        The value of the formula, which promises nothing unless `holds`.
    probability : float
        A lower bound on the chance of the conclusion.
    hypotheses : tuple of Hypothesis
    """

    theorem: str
    claim: str
    nominal: float
    probability: float
    hypotheses: tuple[Hypothesis, ...]

    @property
    def unmet(self) -> tuple[Hypothesis, ...]:
        """The hypotheses that fail or are undecided."""
        return tuple(each for each in self.hypotheses if not each.holds)

    @property
    def holds(self) -> bool:
        """Whether every hypothesis is verified."""
        return not self.unmet

    @property
    def value(self) -> float:
        """The guaranteed bound."""
        require(self.theorem, *self.hypotheses)
        return self.nominal

    def __bool__(self) -> bool:
        return self.holds

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        headline = (
            f"with probability {self.probability:.4g}, {self.claim} {self.nominal:.4g}"
            if self.holds
            else "no guarantee"
        )
        return "\n  ".join([f"{self.theorem}: {headline}", *map(repr, self.hypotheses)])
