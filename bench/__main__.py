"""Time sparsepath beside its peers and print Markdown tables."""

import argparse
import importlib
import re
import sys
import warnings
from pathlib import Path

from tqdm import tqdm

from . import grid, machine, scaling
from .measure import measure
from .table import COLUMNS, print_header, print_row, speed_cells


def discovered_cases():
    modules = sorted(path.stem for path in Path(__file__).parent.glob("cases_*.py"))
    return [
        case for name in modules for case in importlib.import_module(f".{name}", __package__).CASES
    ]


def run_table(cases):
    print_header(COLUMNS)
    rows = []
    for case in cases:
        rows.append(measure(case))
        print_row(speed_cells(rows[-1]))
    if headlines := [row for row in rows if row.case.headline]:
        machine.print_distances(headlines)
    return rows


def run_grid(cases):
    rows = [measure(case, fewest=2, most=5, budget=0.3) for case in tqdm(cases, disable=None)]
    print_header(COLUMNS)
    for row in sorted(rows, key=lambda row: row.ratio or 0):
        print_row(speed_cells(row))
    return rows


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("filters", nargs="*", help="run rows matching any of these expressions")
    parser.add_argument("--list", action="store_true", help="print the rows' names and stop")
    parser.add_argument("--grid", action="store_true", help="a sample of the grid, worst first")
    parser.add_argument("--seed", type=int, default=0, help="which sample of the grid")
    arguments = parser.parse_args()

    def chosen(rows):
        pattern = re.compile("|".join(arguments.filters), re.IGNORECASE)
        return [row for row in rows if pattern.search(row.name)]

    cases = chosen(grid.sample(arguments.seed) if arguments.grid else discovered_cases())
    growths = [] if arguments.grid else chosen(scaling.GROWTHS)
    if not cases and not growths:
        parser.error(f"no row matches {arguments.filters}; --list shows the names")
    if arguments.list:
        print(*(row.name for row in cases + growths), sep="\n")
        return

    # It warns when it stops early; whether that matters shows in the check of its answer.
    warnings.filterwarnings("ignore", module="sklearn")
    machine.describe()
    rows = (run_grid if arguments.grid else run_table)(cases) if cases else []
    if growths:
        scaling.print_growths(growths)
    if unmatched := [row.case.name for row in rows if row.ratio is None]:
        sys.exit("No peer agrees on: " + "; ".join(unmatched))


if __name__ == "__main__":
    main()
