"""Check that a wheel is complete, and needs no library outside the manylinux list."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

wheel = sys.argv[1]
root = Path(__file__).parents[1]

expected = {"sparsepath/py.typed"}
stubs = {str(path.relative_to(root / "python")) for path in (root / "python").rglob("*.pyi")}
headers = (root / "cpp" / "include").rglob("*.hpp")
expected |= stubs | {f"sparsepath/{path.relative_to(root / 'cpp')}" for path in headers}
if not stubs:
    sys.exit("the extension has no stub")
if missing := expected - set(zipfile.ZipFile(wheel).namelist()):
    sys.exit(f"missing from the wheel: {sorted(missing)}")

audit = json.loads(subprocess.check_output(["auditwheel", "show", "--json", wheel]))
if audit["external_libs"] or not audit["overall_tag"].startswith("manylinux"):
    sys.exit(f"the wheel needs outside libraries: {audit}")
print(f"{len(expected)} headers and typing files are there; the wheel fits {audit['overall_tag']}")
