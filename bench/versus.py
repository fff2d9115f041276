"""Time this sparsepath in turn with the one in another environment, on the same rows.

Each runs in a process of its own. Rows that the other version cannot run are left out.
"""

import argparse
import re
import subprocess
import sys
import time
import warnings

from threadpoolctl import threadpool_limits

from .__main__ import discovered_cases
from .table import print_header, print_row
from .timing import RUN, pause


def serve(cpu_time):
    """Answer each line, a row's name, with the seconds of one more sample of that row."""
    warnings.simplefilter("ignore")
    cases, built = {case.name: case for case in discovered_cases()}, None
    clock = time.process_time if cpu_time else time.perf_counter
    for name in map(str.strip, sys.stdin):
        try:
            if name != built:
                threads = 1 if cpu_time else cases[name].threads
                threadpool_limits(threads)
                call, repeats, built = cases[name].build(threads).ours, 1, name
            pause()
            start = clock()
            for _ in range(repeats):
                call()
            seconds = (clock() - start) / repeats
            repeats = max(1, round(RUN / seconds))
        except (AttributeError, TypeError, ValueError):
            seconds = 0
        print(seconds, flush=True)


def start_worker(python, *flags, cpu_time):
    code = f"import sys; sys.path.append('.'); from bench.versus import serve; serve({cpu_time})"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([python, *flags, "-c", code], **pipes)


def sample(worker, name):
    print(name, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.versus", description=__doc__)
    parser.add_argument("python", help="the other environment's interpreter")
    parser.add_argument("filters", nargs="*", help="run rows matching any of these expressions")
    parser.add_argument("--samples", type=int, default=9, help="the best of this many counts")
    parser.add_argument("--cpu-time", action="store_true", help="one thread, for a busy machine")
    arguments = parser.parse_args()
    pattern = re.compile("|".join(arguments.filters), re.IGNORECASE)
    with (
        start_worker(arguments.python, "-I", cpu_time=arguments.cpu_time) as other,
        start_worker(sys.executable, cpu_time=arguments.cpu_time) as this,
    ):
        print_header(["Problem", "The other, ms", "This, ms", "Change"])
        for name in (case.name for case in discovered_cases() if pattern.search(case.name)):
            if not sample(other, name):
                continue
            pairs = [(sample(other, name), sample(this, name)) for _ in range(arguments.samples)]
            before, after = (1e3 * min(times) for times in zip(*pairs, strict=True))
            if not after:
                sys.exit(f"this version fails on {name}")
            print_row([name, f"{before:.4g}", f"{after:.4g}", f"{after / before - 1:+.1%}"])


if __name__ == "__main__":
    main()
