"""The tool deletes, replaces and exposes none of the user's files."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import fakes
from harness import FIXTURES, INSTALLED, ON, OTHER_USER, Doctor, mpi, unavailable

SAVED = FIXTURES / "reports/version-1.json"


def in_private_shm(doctor, script, env=None):
    command = ["unshare", "--mount", "--map-root-user", "bash", "-ec", f"mount -t tmpfs shm /dev/shm; {script}"]
    return subprocess.run(command, env=doctor.environment(env), cwd=doctor.directory, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("fault, verdict", [("none", "YES"), ("MPI_Send:segv", "NO")])
def test_files_in_shared_memory_stay(doctor, tmp, fault, verdict):
    """The tool, a library and a data file were all just put there, and the ranks map all three."""
    fakes.compile_c(tmp / "libmap.so", """
        #include <fcntl.h>
        #include <sys/mman.h>
        __attribute__((constructor)) static void map(void) { mmap(0, 4, PROT_WRITE, MAP_SHARED, open("/dev/shm/data", O_RDWR), 0); }""",
                    "-shared", "-fPIC")
    faulty = fakes.faulty(tmp, fault)
    shown = in_private_shm(doctor, f"""cp -r {INSTALLED} libmap.so /dev/shm; echo data >/dev/shm/data; find /dev/shm | sort >before
        LD_PRELOAD=/dev/shm/libmap.so:{faulty["LD_PRELOAD"]} /dev/shm/installed/bin/gpu-mpi-doctor --no-fix --mpi {mpi("openmpi-4.1")}
        find /dev/shm | sort >after""", ON | {"FAULT": fault})
    assert f"CUDA   {verdict} " in shown and (tmp / "after").read_text() == (tmp / "before").read_text()


def test_an_outer_jobs_topology_file_stays(doctor, tmp):
    theirs = Path(f"/tmp/hydra_hwloc_xmlfile_{tmp.name}")
    launcher = doctor.script("launch", f'cp {FIXTURES}/two_sockets.xml {theirs}; exec "$@"')
    try:
        doctor.live(mpi("debian-mpich"), "--launcher", launcher, env={"HWLOC_XMLFILE": theirs})
        assert theirs.exists()
    finally:
        theirs.unlink(missing_ok=True)


def test_an_interrupt_lets_the_ranks_out_of_mpi_init(doctor, tmp):
    """As real ones do, this MPI_Init has a file that it removes when it is done."""
    slow = fakes.library(tmp / "libslow.so", code=f"""
        int PMPI_Init(void*, void*), creat(const char*, int), unlink(const char*), usleep(int);
        int MPI_Init(void* a, void* b) {{
          creat("{tmp}/segment", 0600), usleep(300000), unlink("{tmp}/segment");
          return PMPI_Init(a, b);
        }}""")
    tool = subprocess.Popen([doctor.tool, "--mpi", mpi("debian-mpich")], env=doctor.environment({"LD_PRELOAD": slow}))
    while tool.poll() is None and not (tmp / "segment").exists():
        time.sleep(0.05)
    tool.send_signal(signal.SIGINT)
    assert tool.wait(timeout=30) == -signal.SIGINT and not (tmp / "segment").exists()


@pytest.mark.parametrize("command, env", [
    ("triage in.txt --output in.txt", {}), ("triage a.txt in.txt --output ./link.txt", {}), ("triage in.txt --output hard.txt", {}),
    ("triage --output in.txt", {}), ("triage a.txt --report in.json --output in.json", {}), ("show in.json --redact --output in.json", {}),
    ("diff in.json in.json --output in.json", {}), ("--launcher=mpirun_--hostfile=in.txt --output in.txt", {}),
    ("--depth files --output in.txt", {"OMPI_MCA_mca_base_param_files": "a.txt,in.txt"})])
def test_no_output_replaces_an_input(doctor, tmp, command, env):
    for name in ("in.txt", "in.json", "a.txt"):
        doctor.write(name, SAVED.read_text())
    (tmp / "link.txt").symlink_to("in.txt")
    os.link(tmp / "in.txt", tmp / "hard.txt")
    with open(tmp / "in.txt") as log:
        done = doctor.run(*(word.replace("_-", " -") for word in command.split()), env=env, stdin=log)
    assert done.returncode == 2 and "which this command reads" in done.stderr
    assert {(tmp / name).read_text() for name in ("in.txt", "in.json", "hard.txt")} == {SAVED.read_text()}


@pytest.mark.parametrize("before, umask, after", [(0o600, 0o022, 0o600), (0o664, 0o077, 0o664), (None, 0o077, 0o600), (None, 0o022, 0o644)])
def test_a_report_keeps_its_mode(doctor, tmp, before, umask, after):
    if before:
        doctor.write("real.json", "old").chmod(before)
        (tmp / "r.json").symlink_to("real.json")
    assert doctor.run("show", SAVED, "--output", "r.json", umask=umask).returncode == 0
    assert ((tmp / "r.json").stat().st_mode & 0o777, (tmp / "r.json").is_symlink()) == (after, bool(before))
    assert "schema_version" in (tmp / "r.json").read_text()


def test_the_partial_file_is_private_and_new(doctor, tmp):
    doctor.write("r.json", "old").chmod(0o600)
    doctor.wrapper = ["strace", "--trace=openat", "--output", tmp / "calls"]
    doctor.run("show", SAVED, "--output", "r.json")
    (created,) = [line for line in (tmp / "calls").read_text().splitlines() if "O_CREAT" in line]
    assert "O_EXCL" in created and "0600" in created


def test_owners_and_protection_are_respected(doctor, tmp):
    if not OTHER_USER:
        unavailable("being another user needs root")
    report = doctor.write("r.json", "old")
    os.chown(report, 65534, 60001)
    report.chmod(0o640)
    doctor.run("show", SAVED, "--output", report)
    assert (report.stat().st_uid, report.stat().st_gid, report.stat().st_mode & 0o777) == (65534, 60001, 0o640)

    # That user is not in the file's group, and their own must not inherit its rights.
    subprocess.run(["cp", "-r", INSTALLED, SAVED, tmp], check=True)
    tmp.chmod(0o777)
    user = Doctor(tmp, tmp / "installed/bin/gpu-mpi-doctor")
    assert user.run("show", SAVED.name, "--output", report, **OTHER_USER).returncode == 0 and report.stat().st_mode & 0o777 == 0o600
    report.chmod(0o400)
    done = user.run("show", SAVED.name, "--output", report, **OTHER_USER)
    assert done.returncode == 2 and "write-protected" in done.stderr


def test_output_replaces_no_list_of_hosts_or_environments(doctor):
    hosts, known = doctor.write("hosts.txt", "n1\n"), doctor.write("~/.conda/environments.txt", "/opt/env\n")
    assert doctor.run("--depth", "files", "--output", hosts, env={"PBS_JOBID": 1, "PBS_NODEFILE": hosts}).returncode == 2
    assert doctor.run("survey", "--output", known).returncode == 2
    assert (hosts.read_text(), known.read_text()) == ("n1\n", "/opt/env\n")
