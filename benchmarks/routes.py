#!/usr/bin/env python3
"""Holds the warning `staged-through-host` against the route that is seen, under seeded random tuning.

Each case sets several parameters whose names have to do with GPUs or large messages, to values that do not break transfers.
Needs the dev build and the installations that scripts/test --extended makes.
"""

import argparse
import json
import random
import re
from collections import Counter
from typing import Any, Optional

from timing import SOURCE, TOOL, output_of

import installs

ON = {"OMPI_MCA_opal_cuda_support": "1"}
UCX = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}
STACKS = [("openmpi-4.1.2", "openmpi", ON), ("openmpi-5.0.7", "openmpi", ON | {"OMPI_MCA_pml": "ob1"}), ("openmpi-4.1.5", "ucx", ON | UCX)]
RELEVANT = re.compile(r"smcuda|_common_cuda|rgpusm|pml_ob1|exclusivity|RNDV|CUDA|ZCOPY|PROTO_E")
SETTINGS_IN_A_CASE = 8


def harmless_values(table: str) -> dict[str, list[str]]:
    rows = [line.split() for line in (SOURCE / f"share/parameters/{table}.txt").read_text().splitlines() if RELEVANT.search(line.split(" ")[0])]
    values = {row[0]: [{"true": "1", "false": "0"}.get(value, value) for value in row[2:] if value[0] not in "!~"] for row in rows}
    return {name: some for name, some in values.items() if some}


def warning_of(report: dict[str, Any]) -> Optional[dict[str, Any]]:
    return next((one for one in report["findings"] if one["id"] == "staged-through-host"), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=90)
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for seed in range(options.first, options.first + options.count):
        install, table, base = STACKS[seed % len(STACKS)]
        values, chance = harmless_values(table), random.Random(seed)
        tuning = {name: chance.choice(values[name]) for name in chance.sample(sorted(values), SETTINGS_IN_A_CASE)}
        check = [TOOL, "--mpi", installs.prefix_of(install), "--format", "json", "--timeout", 20]
        live, files = (json.loads(output_of([*check, "--depth", depth], tuning | base)) for depth in ("live", "files"))
        route = live["backends"]["cuda"]["within_node"].get("large_sends", {}).get("route", "no route")
        warning = warning_of(live)
        outcome = [route, "cured" if warning and warning["fix"]["verified_on"] else "warned" if warning else "quiet",
                   "predicted" if warning_of(files) else "not predicted"]
        counts[", ".join(outcome)] += 1
        if outcome != ["ipc", "quiet", "not predicted"]:
            print(seed, install, *outcome, [one["text"] for one in warning["evidence"]] if warning else tuning, flush=True)
    for outcome_text, count in sorted(counts.items()):
        print(f"{count:4} {outcome_text}")


if __name__ == "__main__":
    main()
