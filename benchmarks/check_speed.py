"""The commands that examine one MPI, against what users run in their place."""

import json
import re
import statistics
from pathlib import Path

from timing import TOOL, Command, Environment, median_seconds, median_short_seconds, output_of, path_lookups, peak_mebibytes

import installs

ON = {"OMPI_MCA_opal_cuda_support": "1"}


def library_path(scratch: Path, length: int) -> Environment:
    """As loaded modules make it: each directory exists and holds other libraries."""
    directories = [scratch / f"package-{number}/1.0/lib" for number in range(length)]
    for number, directory in enumerate(directories):
        directory.mkdir(parents=True, exist_ok=True)
        for part in range(20):
            (directory / f"libpackage{number}_{part}.so").touch()
    return {"LD_LIBRARY_PATH": ":".join(map(str, directories))} if directories else {}


def files(scratch: Path) -> None:
    for name in ("openmpi-4.1", "openmpi-5.0", "debian-openmpi"):
        prefix = Path("/usr") if name in installs.DEBIAN else installs.prefix_of(name)
        check = [TOOL, "--mpi", installs.DEBIAN.get(name, prefix), "--depth", "files"]
        info = [prefix / "bin/ompi_info", "--parsable", "--all"]
        for length in (0, 20, 200):
            variables = library_path(scratch, length)
            ours, theirs = median_short_seconds([check, info], variables)
            print(f"files, {name}, {length} directories in LD_LIBRARY_PATH: {ours * 1000:.1f} ms and {peak_mebibytes(check, variables):.0f} MiB; "
                  f"ompi_info takes {theirs / ours:.1f} times as long; "
                  f"{path_lookups(check, variables)} look-ups against its {path_lookups(info, variables)}")


def bare_launch(scratch: Path, check: Command, variables: Environment) -> Command:
    """MPI_Init and MPI_Finalize, under the launch line that the check uses."""
    (scratch / "bare.c").write_text("int MPI_Init(void*, void*), MPI_Finalize(void);\nint main(void) { return MPI_Init(0, 0) + MPI_Finalize(); }\n")
    report = json.loads(output_of([*check, "--format", "json"], variables))
    library = Path(report["mpi"]["library"])
    output_of(["cc", scratch / "bare.c", library, f"-Wl,--allow-shlib-undefined,-rpath,{library.parent}", "-o", scratch / "bare"])
    return [*report["facts"]["runs"][0]["command"], scratch / "bare"]


def live(scratch: Path) -> None:
    for name, variables, ranks in [("openmpi-5.0", {}, 2), ("openmpi-5.0", ON, 2), ("openmpi-5.0", ON, 20), ("openmpi-4.1", {}, 2),
                                   ("openmpi-4.1", ON, 2), ("debian-openmpi", {}, 2), ("debian-mpich", {}, 2)]:
        check = [TOOL, "--mpi", installs.DEBIAN.get(name) or installs.prefix_of(name), "--no-fix", "--ranks", ranks]
        ours, bare = median_seconds([check, bare_launch(scratch, check, variables)], 7, variables)
        print(f"live, {name}{', switched on' if variables else ''}, {ranks} ranks: {ours:.2f} s; "
              f"{ours / bare:.2f} times a bare launch, or {ours - bare:+.2f} s")


def env(scratch: Path) -> None:
    target = ["--mpi", installs.prefix_of("openmpi-5.0")]
    ours, bare = median_seconds([[TOOL, "env", *target], bare_launch(scratch, [TOOL, *target], {})], 5)
    print(f"env, openmpi-5.0, with the proof of a fix: {ours:.2f} s; {ours / bare:.2f} times a bare launch")


def cure(scratch: Path) -> None:
    variables = ON | {"OMPI_MCA_btl": "self,tcp"}
    target = ["--mpi", installs.prefix_of("openmpi-5.0")]
    check, tune, bare = median_seconds([[TOOL, *target], [TOOL, "tune", *target], bare_launch(scratch, [TOOL, *target], variables)], 3, variables)
    print(f"a check that proves the cure of a route, openmpi-5.0: {check:.2f} s; {check / bare:.2f} times a bare launch")
    print(f"tune without a GPU: {tune:.2f} s; {tune / bare:.2f} times a bare launch")


def bench(_: Path) -> None:
    prefix = installs.prefix_of("intel-2021.17")
    ratios: dict[int, list[float]] = {size: [] for size in (8, 1 << 10, 1 << 16, 1 << 20, 1 << 23)}
    # In pairs, since a virtual machine's cores move apart and together.
    for _round in range(9):
        report = json.loads(output_of([TOOL, "bench", "--mpi", prefix, "--backend", "cuda", "--format", "json"]))
        table = output_of([prefix / "bin/mpiexec.hydra", "-n", "2", prefix / "bin/IMB-MPI1", "PingPong", "-msglog", "3:23"],
                          dict(report["facts"]["activation"]["env"]))
        for one in report["bench"][0]["scopes"][0]["timings"]:
            if one["bytes"] in ratios:
                theirs = 1000 * float(re.findall(rf"^ +{one['bytes']} +\d+ +([\d.]+)", table, re.MULTILINE)[0])
                ratios[one["bytes"]].append(one["median_ns"] / theirs)
    for size, seen in ratios.items():
        print(f"bench, {size} B: {statistics.median(seen):.2f} times IMB-MPI1's PingPong ({min(seen):.2f} to {max(seen):.2f})")
