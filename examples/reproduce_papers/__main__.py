"""Rerun the experiments of the two papers behind sparsepath.

    python examples/reproduce_papers [--quick] [--output DIRECTORY]

Prints the tables, and saves them with the figures. Needs matplotlib.
"""

import argparse
from pathlib import Path

import auc_table
import consistency
import misled_omp
import path_pictures
from report import Report
from tqdm import tqdm

EXPERIMENTS = [
    auc_table.table_1,
    path_pictures.four_paths,
    path_pictures.ista_against_bregman,
    path_pictures.phase_diagrams,
    consistency.lasso_bias,
    consistency.no_false_positives,
    misled_omp.figure_1,
    misled_omp.theorem_4_2,
    misled_omp.theorem_4_3,
    misled_omp.error_against_condition_number,
    misled_omp.two_knots,
]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="a few repetitions of each experiment")
    parser.add_argument("--output", type=Path, default=Path("reproduced"), help="where to save")
    options = parser.parse_args()
    report = Report(options.output, options.quick)
    for experiment in tqdm(EXPERIMENTS, desc="experiments"):
        experiment(report)
    print(f"Tables and figures are in {options.output}")


if __name__ == "__main__":
    main()
