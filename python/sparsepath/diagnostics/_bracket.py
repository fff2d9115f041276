"""A number known exactly, or only to lie between two bounds."""

from dataclasses import dataclass

from sparsepath._stored import Stored

AGREEMENT = 1 - 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class Bracket(Stored):
    """Proven bounds ``lower <= quantity <= upper``, each with the method that gave it.

    `value` and ``float(bracket)`` raise unless the bounds meet, so neither passes for the quantity.
    """

    lower: float
    upper: float
    lower_method: str
    upper_method: str

    @property
    def exact(self) -> bool:
        """Whether the bounds agree to ten digits."""
        return self.lower >= self.upper * AGREEMENT

    @property
    def value(self) -> float:
        """The quantity, if it is known exactly."""
        if not self.exact:
            raise ValueError(f"only bounds are known, so use .lower or .upper: {self}")
        return self.upper

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        if self.exact:
            return f"Bracket(exactly {self.upper:.6g})"
        return (
            f"Bracket(at least {self.lower:.6g} by {self.lower_method}, "
            f"at most {self.upper:.6g} by {self.upper_method})"
        )
