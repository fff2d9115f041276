"""Every Python block of the manual runs. A page's blocks share one namespace."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)

# Run with -c, so that worker processes started by a block have no main script to import again.
RUNNER = (
    "import sys; exec(compile(sys.stdin.read(), sys.argv[1], 'exec'), {'__name__': '__main__'})"
)


def code_of(page):
    """The page with everything outside its blocks blanked, so tracebacks give its line numbers."""
    text, code = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + block[1]
    return code


PAGES = [
    page for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))] if code_of(page)
]


def test_the_readme_has_an_example():
    assert ROOT / "README.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_run(page, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", RUNNER, page],
        input=code_of(page),
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
