"""Saves a live report of each real installation in tests/fixtures/captures, for the unit tests to replay.

Run it as `tests/support/isolated /usr/bin/python3 tests/support/capture.py [NAME...]`, and read the verdicts that it prints.
"""

import json
import re
import socket
import sys
import tempfile
from pathlib import Path

import installs
from harness import FIXTURES, INSTALLED, Doctor, mpi

MPIS = [*installs.DEBIAN, *(name for name in installs.CONDA if name.startswith(("openmpi", "mpich", "mvapich", "intel")))]


def capture(name: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        report = Doctor(Path(scratch)).report("--mpi", mpi(name), "--backend", "cuda")
    text = json.dumps(report, separators=(",", ":"))
    for local, neutral in [(installs.prefix_of(""), "/opt"), (INSTALLED, "/opt/gpu-mpi-doctor"), (scratch, "/scratch")]:
        text = text.replace(str(local), neutral)
    text = re.sub(rf"\b{re.escape(socket.gethostname())}\b", "node", text)
    (FIXTURES / "captures" / f"{name}.json").write_text(text + "\n")
    print(name, report.cuda["verdict"], report.cuda["reason"])


if __name__ == "__main__":
    for installation in sys.argv[1:] or MPIS:
        capture(installation)
