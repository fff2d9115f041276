"""The ridge, and the point of its path, that predict held-out rows best."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparsepath._design import Design
from sparsepath._losses import loss_of
from sparsepath._path import Path
from sparsepath._problem import StopReason
from sparsepath.selection._growth import (
    FIRST_SIZE,
    MAX_ITERATIONS,
    TIME_FACTOR,
    has_stopping_rule,
    noise_time,
)
from sparsepath.selection._trials import Trial, Trials


class _Range(NamedTuple):
    """Where a search looks. Ridges are for standardised columns."""

    first_ridge: float
    ridge_ratio: float
    dense_size: int  # the columns that a path reaches if its end could win at FIRST_SIZE
    kappa_share: float  # of the solver's default kappa
    horizon: float  # the first of a Bregman path, in units of `noise_time`


# Classes want less of a ridge, since their loss is flat where they are nearly separated.
FOR_NUMBERS = _Range(
    first_ridge=0.1, ridge_ratio=math.sqrt(10), dense_size=200, kappa_share=0.02, horizon=4
)
FOR_CLASSES = _Range(first_ridge=0.001, ridge_ratio=10, dense_size=100, kappa_share=0.3, horizon=48)
FEW_ROWS_SIZE = 96  # with 2 more for each row, it bounds the dense size
BREGMAN_SIZE = 300  # under a small kappa, dozens of similar columns enter long before they fit y
LEAST_RIDGE, LARGEST_RIDGE, BREGMAN_RIDGE = 1e-6, 10.0, 0.02
# A search goes on while a step lowers the error by this share, or leaves it within this factor.
WORTHWHILE, PROMISING = 0.005, 1.3
# Of the empty model's error. Separated classes come ever closer to 0, as ever surer models.
NEGLIGIBLE = 1e-4
# With n held-out rows, the errors of an erratic path count 1 + HANDICAP / sqrt(n) times, and a
# candidate's vote falls by e for each TEMPERATURE / n that its log error is above the best.
HANDICAP, TEMPERATURE = 4.0, 6.0


class Candidate(NamedTuple):
    """The k-th scored point of a trial."""

    trial: Trial
    k: int


class Search:
    """Trials at several ridges, each with as long a path as could win.

    The error is close to convex in the logarithm of the ridge, so the search walks downhill from
    a typical value instead of trying a whole grid. A Bregman path has a small kappa for a ridge.
    """

    def __init__(self, trials: Trials, *, end_only: bool = False, rival: float = math.inf) -> None:
        """`rival` is the error of a model that the best trial will have to beat."""
        self.trials, self.tried = trials, list[Trial]()
        self._task, self._end_only, self._rival = trials.task, end_only, rival
        self._lengthens = True
        self._range = FOR_CLASSES if self._task.loss.has_classes else FOR_NUMBERS
        self._unit, self._size = _typical_variance(self._task.design), FIRST_SIZE
        rows = self._task.design.effective_samples
        self._dense_size = min(self._range.dense_size, int(FEW_ROWS_SIZE + 2 * rows))

    def run(self, plain: Path | None = None) -> Trial:
        """Search, and return the best trial. `plain` is the path without a ridge, if at hand."""
        task = self._task
        if not task.loss.is_least_squares:
            self._unit *= loss_of((plain or task.solve(max_steps=0)).problem).stiffness
        if plain is not None:
            self._size = max(self._size, int(plain.problem.n_nonzero_coefs or 0))
        if task.solver.damped:
            self._add_bregman(plain or task.solve(max_steps=0))
        elif plain is not None:
            self._keep(self.trials.follow(plain))
        elif not (task.leaves_ridge_open and task.loss.has_classes):
            self._add()
        # A ridge removes variance, of which p columns add only p / n of the error.
        is_moot = task.design.shape[1] < 2 * WORTHWHILE * self.trials.effective_rows
        if task.leaves_ridge_open and not (self.tried and is_moot):
            unpenalised = min((trial.error for trial in self.tried), default=math.inf)
            # Newton's refits make long paths dear, so classes find their ridge on short ones.
            self._lengthens = not task.loss.has_classes
            first = self._add(ridge=self._unit * self._range.first_ridge)
            if not self._walk_down(first, unpenalised):
                self._walk_up(first)
            if not self._lengthens:
                self._lengthen(self._best())
        return self._best()

    def _best(self) -> Trial:
        return min(self.tried, key=lambda trial: trial.error)

    def _lengthen(self, short: Trial) -> None:
        """Lengthen a path. If that helps much, a smaller ridge may suit the larger model."""
        self._lengthens = True
        if self._wants_more_columns(short):
            self._size = self._dense_size
            longer = self._add(ridge=short.path.problem.ridge)
            if PROMISING * longer.error < short.error:
                self._walk_down(longer, math.inf)

    def _walk_down(self, first: Trial, unpenalised: float) -> bool:
        """Try smaller ridges while that helps, and tell whether it did."""
        ridge, ratio, best = first.path.problem.ridge / self._unit, self._range.ridge_ratio, first
        while (ridge := ridge / ratio) > 0.99 * LEAST_RIDGE and not _is_negligible(best):
            trial = self._add(ridge=self._unit * ridge)
            if (gain := best.error - trial.error) <= WORTHWHILE * best.error:
                break
            best = trial
            # The bias falls at least in proportion to the ridge, which bounds all later gains.
            if best.error - gain / (ratio - 1) > unpenalised:
                break
        return best is not first

    def _walk_up(self, last: Trial) -> None:
        ridge, ratio, tolerance = self._range.first_ridge, self._range.ridge_ratio, 1 - WORTHWHILE
        if self.trials.is_wide and self._range is FOR_NUMBERS:
            ratio, tolerance = 10, PROMISING  # the error is flat and noisy, so all should vote
        while (ridge := ridge * ratio) < 1.01 * LARGEST_RIDGE:
            trial = self._add(ridge=self._unit * ridge)
            if trial.error >= tolerance * last.error:
                break
            last = trial

    def _add_bregman(self, start: Path) -> None:
        task, problem = self._task, start.problem
        if start.complete and len(start) == 1:
            self._add()
            return
        self._size = max(self._size, BREGMAN_SIZE)
        horizon = self._range.horizon * noise_time(
            task.design, problem, float(start.residual_norm[0])
        )
        kappa = (problem.kappa or 1) * (1 if "kappa" in task.options else self._range.kappa_share)
        if not self.trials.is_wide:
            # Once its columns are in, an iterate is close to the fit with a ridge of 1 / (kappa t).
            horizon = max(horizon, 1 / (kappa * self._unit * BREGMAN_RIDGE))
        self._add(kappa=kappa, t_max=horizon, max_steps=MAX_ITERATIONS)

    def _add(self, **options: float) -> Trial:
        """Try the path with these options, lengthening it while its end could win."""
        task = self._task
        is_bounded, growth = has_stopping_rule(task.options), TIME_FACTOR
        while True:
            limit = {} if is_bounded else {"n_nonzero_coefs": self._size_limit()}
            trial = self.trials.follow(task.solve(**options, **limit), end_only=self._end_only)
            if self._lengthens and self._wants_more_columns(trial):
                self._size = max(2 * self._size, self._dense_size)
            elif not is_bounded and _wants_more_time(trial):
                options["t_max"] *= growth
                # Steps grow as classes separate, so the cost follows the logarithm of the time.
                growth *= TIME_FACTOR if task.loss.has_classes else 1
            else:
                return self._keep(trial)

    def _keep(self, trial: Trial) -> Trial:
        # With more columns than rows, a fit that is hardly shrunk turns on single rows. The best
        # point of such a path owes more to luck than that of a steady one.
        is_unshrunk = self._range is FOR_NUMBERS and not self._task.solver.shrinks
        is_small = trial.path.problem.ridge < self._unit * self._range.first_ridge
        if self.trials.is_wide and is_unshrunk and is_small:
            trial = replace(trial, handicap=1 + HANDICAP / math.sqrt(self.trials.effective_rows))
        self.tried.append(trial)
        return trial

    def _size_limit(self) -> int | None:
        """None for few columns: their whole path costs less than one that is solved twice."""
        if self._task.design.shape[1] <= max(self._size, 3 * FIRST_SIZE):
            return None
        return self._size + len(self._task.options.get("include", ()))

    def _wants_more_columns(self, trial: Trial) -> bool:
        is_bounded = has_stopping_rule(self._task.options)
        if is_bounded or trial.path.stop_reason != StopReason.N_NONZERO_COEFS:
            return False
        best, last = min(each.errors.min() for each in (trial, *self.tried)), trial.errors[-1]
        if self._size < self._dense_size:
            return bool(last <= PROMISING * best)
        halfway = trial.errors[trial.points.searchsorted(trial.points[-1] // 2)]
        has_rows = 2 * self._size <= self._task.design.effective_samples
        is_falling = last < (1 - 4 * WORTHWHILE) * halfway
        could_win = last <= (1 + 4 * WORTHWHILE) * best and last <= PROMISING * self._rival
        return bool(has_rows and is_falling and could_win)


def consensus(trials: Trials, tried: list[Trial]) -> Candidate:
    """The candidate whose held-out residuals are nearest to the average of the good ones'.

    Among a hundred candidates, the lowest error is mostly luck, and goes to an erratic model. A
    weighted average of the good candidates is steadier than any of them, and so is its neighbour.
    """
    errors = np.concatenate([trial.handicap * trial.errors for trial in tried])
    best = errors.argmin()
    if errors[best] > 0:
        votes = (errors[best] / errors) ** (trials.effective_rows / TEMPERATURE)
        residuals = np.sqrt(np.concatenate([trial.losses for trial in tried]))
        residuals -= np.einsum("c,cr->r", votes / votes.sum(), residuals)
        best = trials.mean(np.square(residuals, out=residuals)).argmin()
    return [Candidate(trial, k) for trial in tried for k in range(len(trial.points))][best]


def _wants_more_time(trial: Trial) -> bool:
    if trial.path.stop_reason != StopReason.T_MAX:
        return False
    times, errors = trial.path.t[trial.points], trial.errors
    earlier = errors[times <= times[-1] / 2].min()
    is_falling = errors[-1] == errors.min() < (1 - 4 * WORTHWHILE) * earlier
    return bool(is_falling and not _is_negligible(trial))


def _is_negligible(trial: Trial) -> bool:
    is_classes = trial.path.problem.classes is not None
    return bool(trial.errors.min() < trial.errors[0] * NEGLIGIBLE ** (1 if is_classes else 2))


def _typical_variance(design: Design) -> float:
    """Of a scaled column: 1 unless normalize=False."""
    if design.normalize or not (norms := design.column_norms).any():
        return 1.0
    return float(np.median(norms[norms > 0]) ** 2 / design.effective_samples)
