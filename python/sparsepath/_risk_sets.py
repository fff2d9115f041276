"""Sums over the rows that are at risk together, for Cox's partial likelihood.

They take and give logarithms, so no spread of the risks overflows them. Rows are on the last axis.
"""

import numpy as np

from sparsepath._typing import Array


class RiskSets:
    """The order of a (n, 2) response of times and events, whose rows have these weights."""

    def __init__(self, response: Array, weights: Array | None) -> None:
        self.weights = np.ones(len(response)) if weights is None else weights
        self.events = self.weights * response[:, 1]
        self._order = np.argsort(response[:, 0])
        times = response[self._order, 0]
        self._first = np.searchsorted(times, response[:, 0], side="left")
        self._last = np.searchsorted(times, response[:, 0], side="right") - 1
        self.tied_events = np.bincount(self._first, self.events)[self._first]

    def at_risk(self, logs: Array) -> Array:
        """Sum weight times risk over the rows that last until each row's time."""
        terms = (logs + _log(self.weights))[..., self._order[::-1]]
        return np.asarray(np.logaddexp.accumulate(terms, axis=-1)[..., ::-1][..., self._first])

    def so_far(self, logs: Array) -> Array:
        """Sum weight times a term over the events up to each row's time."""
        terms = np.where(self.events > 0, logs, 0) + _log(self.events)
        return np.asarray(
            np.logaddexp.accumulate(terms[..., self._order], axis=-1)[..., self._last]
        )

    def log_hazards(self, logs: Array) -> Array:
        """Breslow's hazard at each event's time: the events there over the risk."""
        return np.asarray(
            _log(self.tied_events) - np.where(self.tied_events > 0, self.at_risk(logs), 0)
        )


def _log(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def added_deviance(logs: Array, response: Array, kept: Array, added: Array) -> Array:
    """Each row's part, over its weight, of the deviance that rows of weights `added` bring.

    This is the cross-validated likelihood of Verweij and van Houwelingen, up to a constant that
    keeps it positive. An added row pays for its own event, and in proportion to its risk for
    making the events of the `kept` rows less likely.
    """
    old, new = RiskSets(response, kept), RiskSets(response, added)
    old_risk, new_risk = old.at_risk(logs), new.at_risk(logs)
    lightest = min(added[added > 0].min(), 1)
    with np.errstate(all="ignore"):  # past the last added row, where nothing is read
        own = response[:, 1] * (np.logaddexp(old_risk, new_risk) - logs - np.log(lightest))
        crowding = old.so_far(np.log(np.logaddexp(0, new_risk - old_risk)) - new_risk)
        return np.asarray(2 * (own + np.exp(logs + crowding)))


def concordance(risks: Array, response: Array, weights: Array) -> float:
    """Harrell's index: of the pairs whose order is known, the share that the risks order rightly.

    Two ranks first differ in one bit, so each bit counts its own pairs with one sort.
    """
    ranks, events = np.unique(risks, return_inverse=True)[1], weights * response[:, 1]
    # A row that is censored at the time of an event has outlasted it.
    ends = 2 * np.unique(response[:, 0], return_inverse=True)[1] + (response[:, 1] == 0)
    span = ends.max() + 1

    def pairs(event_keys: Array, other_keys: Array) -> float:
        """The weight of the pairs of an event and a later row whose keys are equal."""
        order = np.argsort(places := other_keys * span + ends)
        totals = np.append(0, weights[order].cumsum())
        bounds = event_keys * span + ends, event_keys * span + span - 1
        first, last = (totals[places[order].searchsorted(each, "right")] for each in bounds)
        return float(events @ (last - first))

    right = pairs(ranks, ranks) / 2
    for bit in range(int(ranks.max()).bit_length()):
        right += pairs(np.where(ranks >> bit & 1, (ranks >> bit) - 1, -1), ranks >> bit)
    known = pairs(0 * ranks, 0 * ranks)
    return right / known if known else np.nan
