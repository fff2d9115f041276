"""The quick version of the command that reruns the papers."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_quick_run_reproduces_the_papers(tmp_path):
    command = [sys.executable, ROOT / "examples/reproduce_papers", "--quick", "--output", tmp_path]
    subprocess.run(command, check=True, env=os.environ | {"MPLBACKEND": "agg"})
    lines = (tmp_path / "tables.md").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line]

    differences = [float(cell) for row in rows if row[1] == "difference" for cell in row[2:]]
    assert len(differences) == 15
    assert max(map(abs, differences)) < 0.06  # two repetitions, each with a deviation near 0.02
    assert ["ISS: a false positive by tau-bar", "0", "0"] in rows
    assert ["10", "90", "90"] in [row[:3] for row in rows]
    assert ["100", "2", "2.5819889, 12.3786286"] in [row[:3] for row in rows]
    published = {figure.name for figure in (ROOT / "docs/figures").glob("*.png")}
    drawn = {figure.name for figure in tmp_path.glob("*.png")}
    assert len(drawn) == 9
    assert drawn <= published
