"""Random and given splits of the observations, of which a row has `sample_counts`."""

import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from sparsepath._arrays import as_count, as_labels
from sparsepath._design import Design
from sparsepath._losses import Loss
from sparsepath._typing import Array, Count, FloatArray, IndexArray, LabelsLike, VectorLike

DEFAULT_FOLDS = 5
_MOST_OBSERVATIONS = 10**9 - 1  # that NumPy can draw from


class Fold(NamedTuple):
    """How many observations of each row train, and the held-out rows with their numbers."""

    train: IndexArray
    test: IndexArray
    test_counts: IndexArray

    def weights(self, design: Design) -> FloatArray:
        """The weight of each held-out row."""
        relative = design.sample_weight
        return np.asarray(self.test_counts * (1.0 if relative is None else relative[self.test]))


class Splitter(Protocol):
    """A cross-validator of scikit-learn's."""

    def get_n_splits(self) -> int: ...
    def split(self, X: Array, y: Array, groups: Any, /) -> Iterable[tuple[Array, Array]]: ...


FoldsLike: TypeAlias = Count | Splitter | Iterable[tuple[VectorLike, VectorLike] | Fold] | None
Seed: TypeAlias = Count | np.random.Generator | np.random.RandomState | None


def as_generator(seed: Seed) -> np.random.Generator:
    """A generator from anything that NumPy or scikit-learn takes as a seed."""
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    return np.random.default_rng(seed)


class Observations:
    """The observations of positive weight: their `counts` by row, and their rows by class.

    Every training set needs some of each class. For counts and survival, the one class is the rows
    that have an event.
    """

    def __init__(self, design: Design, y: Array, loss: Loss) -> None:
        counts, weights = design.sample_counts, design.sample_weight
        self.counts = (
            np.ones(design.shape[0], np.int64) if counts is None else counts.astype(np.int64)
        )
        if weights is not None:
            self.counts[weights == 0] = 0
        rows = np.flatnonzero(self.counts)
        self.classes, others = [rows], rows[:0]
        if loss.has_classes:
            codes = as_labels(y, "y")[2][rows]
            self.classes = [rows[codes == code] for code in np.unique(codes)]
        elif (events := loss.counts(y)) is not None and events[rows].any():
            self.classes, others = [rows[events[rows] > 0]], rows[events[rows] == 0]
        self._strata = [*self.classes, others]
        self.class_sizes = [int(self.counts[members].sum()) for members in self.classes]

    def deal(self, n_parts: int, seed: Seed) -> IndexArray:
        """(n_parts, n) counts of random parts that are of equal size, also within each class."""
        if max(self.counts[rows].sum() for rows in self._strata) > _MOST_OBSERVATIONS:
            raise ValueError("sample_counts must sum to less than 1e9 to be split at random")
        parts = np.zeros((n_parts, len(self.counts)), np.int64)
        random, dealt = as_generator(seed), 0
        for rows in self._strata:
            size = int(self.counts[rows].sum())
            # As with cards: each class goes round the parts from where the last one stopped.
            if size == len(rows):
                parts[np.arange(dealt, dealt + size) % n_parts, random.permutation(rows)] = 1
            else:
                left = self.counts[rows]
                for turn in range(n_parts):
                    drawn = random.multivariate_hypergeometric(
                        left, len(range(turn, size, n_parts))
                    )
                    parts[(dealt + turn) % n_parts, rows], left = drawn, left - drawn
            dealt += size
        return parts

    def deal_groups(self, groups: IndexArray, n_parts: int, seed: Seed) -> IndexArray:
        """The same with whole groups of rows, in order of their rarest class and their size."""
        sizes = np.bincount(groups, self.counts)
        rarest = np.full(len(sizes), -1)
        for rank, code in enumerate(np.argsort(self.class_sizes)[::-1]):
            rarest[groups[self.classes[code]]] = rank
        present = as_generator(seed).permutation(np.flatnonzero(sizes))
        part_of = np.zeros(len(sizes), np.int64)
        part_of[present[np.lexsort((-sizes[present], -rarest[present]))]] = (
            np.arange(len(present)) % n_parts
        )
        return np.asarray((part_of[groups] == np.arange(n_parts)[:, None]) * self.counts)

    def seeds_of_halves(self, count: int, seed: Seed) -> list[int]:
        """Seeds for `count` splits in two, so that threads can deal them in any order."""
        if min(self.class_sizes) < 2:
            raise ValueError(
                "y must have at least two rows, in each class or with an event, to halve"
            )
        return list(as_generator(seed).integers(2**63, size=count))


def make_folds(
    cv: FoldsLike,
    design: Design,
    y: Array,
    loss: Loss,
    sample_groups: LabelsLike | None = None,
    random_state: Seed = 0,
) -> list[Fold]:
    """The folds for a number, a splitter or (train, test) pairs. Folds pass through."""
    observed = Observations(design, y, loss)
    if cv is None or isinstance(cv, numbers.Number):
        return _random_folds(cv, observed, sample_groups, random_state)
    pairs: Any = cv
    if hasattr(cv, "get_n_splits"):
        # Splitters read only the number of rows, which they cannot get from every kind of X.
        pairs = pairs.split(np.empty((len(y), 1)), y, sample_groups)
    elif sample_groups is not None:
        raise ValueError("sample_groups needs a splitter or a number as cv, not a list of folds")
    if isinstance(pairs, str) or not isinstance(pairs, Iterable):
        raise TypeError(f"cv must be a number, a splitter or (train, test) pairs; got {cv!r}")
    folds = [pair if isinstance(pair, Fold) else _given_fold(pair, observed) for pair in pairs]
    if not folds:
        raise ValueError("cv gave no folds")
    for rows in observed.classes:
        if not all(fold.train[rows].any() for fold in folds):
            lacking = f"the class {y[rows].tolist()[0]!r}" if loss.has_classes else "an event"
            raise ValueError(
                f"cv gave a fold whose training rows lack {lacking}: "
                "pass a number of folds, which keeps that in training"
            )
    return folds


def _random_folds(
    cv: object, observed: Observations, sample_groups: LabelsLike | None, seed: Seed
) -> list[Fold]:
    counts = observed.counts
    groups = np.arange(len(counts))
    available, unit = int(counts.sum()), "rows; got n_samples"
    if sample_groups is not None:
        groups = as_labels(sample_groups, "sample_groups")[2]
        if len(groups) != len(counts):
            raise ValueError(f"sample_groups has {len(groups)} labels for {len(counts)} rows")
        available, unit = len(np.unique(groups[counts > 0])), "groups of rows; got n_groups"
    n_folds = max(min(DEFAULT_FOLDS, available), 2) if cv is None else as_count(cv, "cv", minimum=2)
    if n_folds > available:
        raise ValueError(f"cv={n_folds} needs at least that many {unit}={available}")
    if sample_groups is None:
        held_out = observed.deal(n_folds, seed)
    else:
        held_out = observed.deal_groups(groups, n_folds, seed)
    # A class that falls in one fold could not be learnt without it, so it is never held out.
    for rows in observed.classes:
        if np.count_nonzero(held_out[:, rows].any(axis=1)) == 1:
            held_out[:, np.isin(groups, groups[rows])] = 0
    tests = [(part, np.flatnonzero(part)) for part in held_out if part.any()]
    if not tests:
        raise ValueError(
            "no row can be held out: no class has two rows, in different groups if any"
        )
    return [Fold(counts - part, rows, part[rows]) for part, rows in tests]


def _given_fold(pair: tuple[VectorLike, VectorLike], observed: Observations) -> Fold:
    counts = observed.counts
    try:
        train, test = (np.arange(len(counts))[np.asarray(rows)].ravel() for rows in pair)
    except IndexError as error:
        raise ValueError(f"cv must give indices of the {len(counts)} rows: {error}") from None
    test = test[counts[test] > 0]
    if not (len(test) and counts[train].any()):
        raise ValueError("cv gave a fold whose training or held-out rows all have weight 0")
    return Fold(counts * np.bincount(train, minlength=len(counts)), test, counts[test])
