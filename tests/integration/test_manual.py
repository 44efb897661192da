"""The commands and links that the manual and the help pages show."""

import re
import shutil
import subprocess

import pytest

import fakes
from harness import ON, SOURCE, TOOL, Doctor, mpi
from programs import CUDART, STACKS, compile_program, link_flags

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md")), *sorted(SOURCE.glob("share/help/*.md"))]
COMMAND = r'^(?: {4})?((?:eval "\$\(|salloc .* |ompi_info .* )?gpu-mpi-doctor(?: .*?)?)(?: +#.*)?$'
COMMANDS = sorted({line for page in PAGES for line in re.findall(COMMAND, page.read_text(), re.MULTILINE)})

# The MPI works, on one node with a GPU, so every other command exits with 0.
STATUSES = {"cuda:iallreduce": 1, "--fail-on warning": 1, "cuda:between_nodes": 3}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The files that the examples name, and their environment. Each launcher starts two ranks here."""
    doctor = Doctor(tmp_path_factory.mktemp("m"))
    prefix = mpi("openmpi-4.1")
    fakes.program(doctor.directory / "my_app", needs=[prefix / "lib/libmpi.so.40"], rpath=prefix / "lib")
    skip_options = 'while [[ $1 != *gpu-mpi-doctor ]]; do shift || exit; done; exec'
    doctor.script("bin/salloc", f'{skip_options} "$@"')
    for name in ("srun", "jsrun", "mpirun", "mpiexec"):
        doctor.script(f"bin/{name}", f'{skip_options} {prefix}/bin/mpirun --allow-run-as-root --oversubscribe --mca plm isolated -n 2 "$@"')
    (doctor.directory / "bin/mpicc").symlink_to(prefix / "bin/mpicc")
    env = ON | fakes.disguised_emulator(doctor.directory) | {"GPU_MPI_DOCTOR_EMULATOR_MEMORY": "decoy"}
    doctor.run("--mpi", prefix, "--output", "report.json", env=env)
    doctor.run("survey", prefix, "--output", "survey.json", env=env)
    doctor.run("--mpi", prefix, "--depth", "files", "--output", "files.json", env=env)
    return doctor.directory, env | {"PATH": f"{TOOL.parent}:{doctor.directory}/bin:{prefix}/bin:/usr/bin"}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_gives_the_status_that_its_page_implies(doctor, site, tmp, command):
    directory, env = site
    if "--device emulated" in command:
        env = env | {"LD_LIBRARY_PATH": ""}  # the disguised copy would stand in the emulator's way
    if "gpu-mpi-doctor run " in command:
        compile_program(tmp / "my_app", "gcc", "faults.c", "-pthread", *link_flags(STACKS["openmpi-4"]), *CUDART)
        command = re.sub(r"my_app.*", "my_app early-send fixed && echo done", command)
    else:
        (tmp / "my_app").symlink_to(directory / "my_app")
    command = command.replace("doctor tune", "doctor tune --budget 1")
    if "unpacked-image" in command:
        fakes.openmpi(tmp / "unpacked-image/opt/conda")
    for name in re.findall(r"[\w-]+\.json", command):
        kind = "survey" if "site.json" in command else "files" if "last-release" in command else "report"
        shutil.copy(directory / f"{kind}.json", tmp / name)
    for name in re.findall(r"[\w-]+\.(?:log|err|out)\b", command):
        doctor.write(name, "Segmentation fault\n")
    status = next((status for part, status in STATUSES.items() if part in command), 0)
    command = re.sub(r" /(opt/mpi|apps|opt)\b", f" {mpi('openmpi-4.1')}", command)
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], env=doctor.environment(env), cwd=tmp,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert bool(done.stdout) != bool(re.search(r" (env|tune)\b", command))  # a working MPI needs no settings
    assert "UNKNOWN" not in done.stdout


def test_links_lead_somewhere():
    assert len(COMMANDS) > 30
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
