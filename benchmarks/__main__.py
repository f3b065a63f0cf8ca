"""Usage: python -m benchmarks [SUITE ...]. Prints a Markdown table for each suite."""

import importlib
import sys
from pathlib import Path

from benchmarks.harness import SkippedError

SUITES = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef figures(" in path.read_text()
)
VERDICTS = {True: "met", False: "**missed**", None: ""}


def run(suite):
    print(f"\n## {suite}\n\n| Case | Measured | Target | |\n|---|---|---|---|", flush=True)
    try:
        for case, measured, target, met in importlib.import_module(f"benchmarks.{suite}").figures():
            print(f"| {case} | {measured} | {target} | {VERDICTS[met]} |", flush=True)
    except SkippedError as reason:
        print(f"| the rest | skipped: {reason} | | |")


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(SUITES):
        sys.exit(f"{__doc__}\nSuites: {', '.join(SUITES)}")
    for name in sys.argv[1:] or SUITES:
        run(name)
