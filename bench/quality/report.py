"""Tables of trials. A result maps each problem's name to each method's list of trials."""

import numpy as np
from scipy.stats import gmean

from ..table import duration, print_header, print_row


def mean(trials, measure):
    return np.mean([getattr(trial, measure) for trial in trials])


def ratio(trials, peer_trials, measure):
    """One mean over another, on the splits or draws that both have."""
    shared = min(len(trials), len(peer_trials))
    return mean(trials[:shared], measure) / mean(peer_trials[:shared], measure)


def print_measure(title, results, cell):
    """`cell(problem, trials)` for every problem and method."""
    print_header([title, *next(iter(results.values()))])
    for problem, by_method in results.items():
        print_row([problem, *(cell(problem, trials) for trials in by_method.values())])


def print_ratios(title, results, measure, peer, subsets):
    """Each method over `peer`, with the geometric mean of each named subset of the problems."""
    methods = [method for method in next(iter(results.values())) if method != peer]
    ratios = {
        problem: [ratio(by_method[method], by_method[peer], measure) for method in methods]
        for problem, by_method in results.items()
    }
    show = duration if measure == "seconds" else "{:.3g}".format
    print_header([f"{title} over {peer}'s", *methods, f"{peer} itself"])
    for problem, row in ratios.items():
        own = show(mean(results[problem][peer], measure))
        print_row([problem, *map("{:.2f}".format, row), own])
    for name, problems in subsets.items():
        means = gmean([ratios[problem] for problem in problems])
        print_row([f"**Geometric mean, {name}**", *map("{:.3f}".format, means), ""])
    print_row(["**Largest**", *map("{:.2f}".format, np.max(list(ratios.values()), axis=0)), ""])


def print_sizes(results):
    print_measure("Columns", results, lambda _, trials: f"{mean(trials, 'size'):.0f}")
