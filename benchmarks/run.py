#!/usr/bin/env python3
"""Prints the project's speed figures, each as a ratio to its yardstick in the same run.

Needs the dev build and the installations that scripts/test makes. Run it on an idle machine.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Callable

import timing  # noqa: F401 (puts the tests' support on the path)
from check_speed import bench, cure, env, files, live
from cmake_speed import cmake
from report_speed import reports
from run_speed import run
from survey_speed import survey
from triage_speed import triage

BENCHMARKS: dict[str, Callable[[Path], None]] = {one.__name__: one for one in (files, live, env, cure, run, bench, reports, cmake, triage, survey)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(BENCHMARKS)}; default all")
    for name in parser.parse_args().names or BENCHMARKS:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark called {name}")
        with tempfile.TemporaryDirectory() as scratch:
            BENCHMARKS[name](Path(scratch))


if __name__ == "__main__":
    main()
