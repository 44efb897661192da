"""Four hosts in namespaces, under real Slurm, Open MPI's launcher and Hydra."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import fakes
from harness import ON, SOURCE, TOOL, UCX, mca, mpi, unavailable
from programs import CUDART, STACKS, compile_program, link_flags, read_report, watch
from random_calls import make_random_calls

OPENMPI, MVAPICH = "openmpi-4.1", "mvapich-4.1-cuda"
# Eight ranks share the machine's cores, so they must not spin. Open MPI 4.1's smcuda then races in MPI_Init.
POLITE = mca(mpi_yield_when_idle=1, btl="^smcuda", hwloc_base_binding_policy="none") | {"MPIR_CVAR_POLLS_BEFORE_YIELD": "1"}


class Cluster:
    def __init__(self, directory, first_process):
        self.directory = directory
        self.enter = ["nsenter", "--all", f"--target={first_process}", f"--wd={directory}"]
        self.env = POLITE | {"SLURM_CONF": directory / "slurm.conf", "OMPI_MCA_plm_rsh_agent": directory / "rsh",
                             "HYDRA_LAUNCHER": "rsh", "HYDRA_LAUNCHER_EXEC": directory / "rsh"}

    def run(self, *command):
        return subprocess.check_output([*self.enter, *map(str, command)], env=os.environ | {"SLURM_CONF": str(self.env["SLURM_CONF"])}, text=True)

    def check(self, doctor, how, install, *arguments, env=None, fix=False, **options):
        """`how` is slurm, or mpirun or hydra with flags of the user's own."""
        doctor.wrapper = self.enter
        launcher, _, flags = how.partition(" ")
        if launcher == "slurm":
            doctor.wrapper = [*self.enter, "salloc", "--quiet", "-N4"]
        else:
            line = {"mpirun": "mpirun --allow-run-as-root -H n1:2,n2:2,n3:2,n4:2 -n 8", "hydra": "mpiexec.hydra -hosts n1:2,n2,n3,n4 -n 5"}
            directory = "/usr/bin" if launcher == "hydra" else mpi(install) / "bin"
            arguments = ["--launcher", f"{directory}/{line[launcher]} {flags}", *arguments]
        return doctor.report("--mpi", mpi(install), *arguments, *["--no-fix"] * (not fix), env=self.env | (env or {}), **options)

    @contextlib.contextmanager
    def mounted(self, host, source, target):
        self.run(self.directory / "on", host, "mount", "--bind", source, target)
        try:
            yield
        finally:
            self.run(self.directory / "on", host, "umount", "--lazy", target)

    def leftovers(self):
        return self.run("squeue", "--noheader") + self.run("sh", "-c", "ps -eo stat,comm | grep -E '^[^Z].* (probe|orted|hydra|srun)' || true")


@pytest.fixture(scope="module")
def hosts():
    if os.geteuid() != 0:
        unavailable("making hosts needs root")
    with tempfile.TemporaryDirectory(prefix="c") as directory:
        outer = subprocess.Popen(["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", "--uts", "--ipc",
                                  SOURCE / "tests/support/cluster", directory], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        with outer:
            if outer.stdout.readline() != "ready\n":
                unavailable("this machine does not allow the namespaces, or Slurm did not start")
            yield Cluster(Path(directory), Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip())


@pytest.fixture
def cluster(hosts):
    yield hosts
    for _ in range(100):
        if not hosts.leftovers():
            return
        time.sleep(0.1)
    pytest.fail("left behind: " + hosts.leftovers())


LAUNCHERS = [("slurm", OPENMPI), ("mpirun", OPENMPI), pytest.param("hydra", MVAPICH, marks=pytest.mark.extended)]


@pytest.mark.parametrize("how, install", LAUNCHERS)
def test_a_healthy_cluster(cluster, doctor, how, install):
    report = cluster.check(doctor, how, install, "--require", "cuda:between_nodes", "--accept", "files", env=ON)
    assert [(report.cuda[scope]["verdict"], report.cuda[scope]["tested"]) for scope in ("within_node", "between_nodes")] == [("yes", True)] * 2
    assert report.cuda["evidence"] == "emulated"
    assert report["nodes"] == [{"hosts": "n[1-4]", "count": 4}] and len(report.launches[-1]["placements"]) == (5 if how == "hydra" else 8)
    assert ("--mpi=pmix" in report.launches[0]["command"]) == (how == "slurm")


@pytest.mark.parametrize("shape, evidence", [("-N2 -n4", "emulated"), ("-N2 -n2", "files")])
def test_a_fault_that_only_the_whole_job_meets(cluster, doctor, shape, evidence):
    """With one rank a node coll/han steps back, so that pass does not overrule the files."""
    report = cluster.check(doctor, "slurm", OPENMPI, "--launcher", f"srun -K -O --mpi=pmix {shape}", env=ON | mca(coll_han_priority=100))
    assert (report.cuda["verdict"], report.cuda["evidence"], report.ids("error")) == ("partial", evidence, {"ompi-gpu-collectives-excluded"})


@pytest.mark.parametrize("install, ranks", [(OPENMPI, 5), *(pytest.param(name, ranks, marks=pytest.mark.extended)
                                                           for name in (OPENMPI, "openmpi-5.0") for ranks in (2, 3, 4, 6, 8))])
def test_what_passed_on_two_hosts_holds_for_random_calls(cluster, doctor, install, ranks):
    env = cluster.env | ON | ({} if install == OPENMPI else mca(btl="^uct") | {"PRTE_MCA_plm_ssh_agent": cluster.directory / "rsh"})
    doctor.wrapper = cluster.enter
    line = f"{mpi(install)}/bin/mpirun --allow-run-as-root --bind-to none -H n1:{(ranks + 1) // 2},n2:{ranks // 2} -n {ranks}"
    report = doctor.live(mpi(install), "--launcher", line, env=env)
    assert report.cuda["between_nodes"]["ranks"] == ranks
    make_random_calls(doctor, install, env, report, seed=100 + ranks, calls=300)


@pytest.mark.parametrize("memory, shape", [("decoy", "-N4 -n8"), ("faulting", "-N4 -n8"), ("faulting", "-N2 -n2"), ("decoy", "-N2 -n3")])
def test_a_failure_on_every_node_blames_none(cluster, doctor, memory, shape):
    report = cluster.check(doctor, "slurm", OPENMPI, "--launcher", f"srun -K -O --mpi=pmix {shape}", env={"GPU_MPI_DOCTOR_EMULATOR_MEMORY": memory})
    started = [run for run in report.launches if all(rank["world_size"] for rank in run["ranks"])]
    assert (report.cuda["verdict"], report.ids("error"), len(started)) == ("no", {"ompi-cuda-disabled-by-default"}, 1)


@pytest.mark.parametrize("how, install, library", [
    ("slurm", OPENMPI, "lib/libmpi.so.40"), ("mpirun", OPENMPI, "lib/libmpi.so.40"), ("hydra", "mpich-5.0", "lib/libucp.so.0")])
def test_a_node_that_lacks_a_library(cluster, doctor, how, install, library):
    with cluster.mounted("n3", doctor.write("empty", ""), (mpi(install) / library).resolve()):
        report = cluster.check(doctor, how, install, env=ON)
    assert report.cuda["verdict"] == "unknown" and report.finding("node-at-fault")["hosts"] == "n3"


@pytest.mark.parametrize("how", ["slurm", "mpirun"])
def test_a_node_with_another_setting(cluster, doctor, how):
    with cluster.mounted("n2", doctor.write("odd.conf", "pml = ^ucx\nmpi_cuda_support = 0\n"), mpi(OPENMPI) / "etc/openmpi-mca-params.conf"):
        report = cluster.check(doctor, how, OPENMPI, env=ON)
    assert report.cuda["verdict"] == "no" and "n2" in report.cuda["reason"]
    assert "OMPI_MCA_mpi_cuda_support: 0" in report.finding("node-at-fault")["evidence"][0]["text"]
    assert report.finding("ompi-cuda-disabled-by-default")["hosts"] == "n2"
    assert [group["hosts"] for group in report["nodes"]] == ["n[1,3-4]", "n2"]


@pytest.mark.parametrize("how, fault, scope", [
    ("slurm", "MPI_Send:hang", "within_node"), ("mpirun -x LD_PRELOAD -x FAULT -x FAULT_HOST", "MPI_Send:segv", "within_node"),
    ("slurm", "MPI_Send:hang:split", "between_nodes")])
def test_a_rank_that_takes_the_job_down(cluster, doctor, how, fault, scope):
    env = ON | fakes.faulty(doctor.directory, fault) | {"FAULT_HOST": "n3"}
    report = cluster.check(doctor, how, OPENMPI, "--timeout", 12, env=env)
    assert report.cuda["verdict"] == report.cuda[scope]["verdict"] == "no" and report.finding("node-at-fault")["hosts"] == "n3"


def test_a_hanging_rank_under_hydra(cluster, doctor):
    env = fakes.faulty(doctor.directory, "MPI_Send:hang:host") | {"FAULT_HOST": "n1"}
    report = cluster.check(doctor, "slurm", "debian-mpich", "--launcher", "mpiexec.hydra -hosts n1:2,n2:2 -n 4", "--timeout", 6, env=env)
    assert report.cuda["verdict"] == "unknown" and report.finding("node-at-fault")["hosts"] == "n1"


@pytest.mark.parametrize("install, plugin", [("debian-mpich", "pmix"), (OPENMPI, "pmi2")])
def test_a_wrong_plugin(cluster, doctor, install, plugin):
    report = cluster.check(doctor, "slurm", install, "--launcher", f"srun -K -N2 --mpi={plugin}", env=ON)
    assert report.cuda["verdict"] == "unknown" and "pmi-plugin-mismatch" in report.ids()


def test_the_mpis_own_launcher_stands_in_for_srun(cluster, doctor):
    srun = doctor.script("bin/srun", 'exec /usr/bin/srun "${@/--mpi=pmi2/--mpi=none}"')
    report = cluster.check(doctor, "slurm", "debian-mpich", "--ranks", 2, env={"PATH": f"{srun.parent}:/usr/bin"})
    assert [Path(run["command"][0]).name for run in report.launches] == ["srun", "mpiexec.hydra"]
    assert report.cuda["between_nodes"]["tested"] and "not for srun" in report.finding("pmi-plugin-mismatch")["summary"]
    chosen = cluster.check(doctor, "slurm", "debian-mpich", "--ranks", 2, env={"SLURM_MPI_TYPE": "none"})
    assert chosen.cuda["verdict"] == "unknown" and len(chosen.launches) == 1


def test_variables_that_slurm_sets_itself(cluster, doctor):
    """As in an interactive shell, in an allocation made with --ntasks-per-gpu."""
    env = {"SLURM_MPI_TYPE": "none", "SLURM_STEP_ID": "4294967290", "SLURM_NTASKS_PER_GPU": "1"}
    report = cluster.check(doctor, "slurm", "debian-mpich", "--ranks", 2, env=env)
    assert report.cuda["verdict"] == "no" and [Path(run["command"][0]).name for run in report.launches] == ["srun"]


@pytest.mark.parametrize("job, host", [("-n1 --gpus-per-task=1", "n3"), ("-N1 -wn1 : -N1 -wn4 --gpus-per-node=1", "n4")])
def test_the_job_goes_where_the_gpus_are(cluster, doctor, job, host):
    doctor.wrapper = [*cluster.enter, "salloc", "--quiet", *job.split()]
    report = doctor.live(mpi(OPENMPI), env=cluster.env | ON)
    assert (report.cuda["verdict"], report["nodes"][0]["hosts"], len(report.launches)) == ("yes", host, 1)


def test_a_heterogeneous_job_that_hides_its_gpus_meets_no_gate(cluster, doctor):
    doctor.wrapper = [*cluster.enter, "salloc", "--quiet", "-N1", "-wn1", ":", "-N1", "--gres=gpu:1"]
    report = doctor.live(mpi(OPENMPI), "--require", "cuda", "--accept", "emulated", env=cluster.env | ON, status=3)
    assert "heterogeneous" in report.finding("fewer-nodes-than-asked")["summary"]


def test_srun_may_copy_the_tool(cluster, doctor, tmp):
    report = cluster.check(doctor, "slurm", OPENMPI, "--launcher", f"srun -K -O -N1 -n2 --mpi=pmix --bcast={tmp}/copy", env=ON)
    assert report.cuda["verdict"] == "yes" and (tmp / "copy").exists(), report.launches


def test_a_program_that_loads_another_mpi_on_the_nodes(cluster, doctor, tmp):
    app = fakes.program(tmp / "app", needs=["/usr/lib/x86_64-linux-gnu/libmpi.so.40"])
    doctor.wrapper = [*cluster.enter, "salloc", "--quiet", "-N2"]
    env = cluster.env | mca(mca_base_param_files="none", pml="ob1") | {"LD_LIBRARY_PATH": mpi(OPENMPI) / "lib"}
    verdicts = [doctor.report(app, "--no-fix", "--launcher", f"srun -K -N2 --mpi=pmix {wrapper}", env=env) for wrapper in ("", "env -u LD_LIBRARY_PATH")]
    assert [report.cuda["verdict"] for report in verdicts] == ["yes", "no"]
    assert "LD_LIBRARY_PATH" in verdicts[1].finding("setting-not-forwarded")["summary"]


def test_a_healthy_job_that_includes_the_launching_host(cluster, doctor):
    doctor.wrapper = [*cluster.enter, cluster.directory / "on", "n1"]
    line = f"{mpi(OPENMPI)}/bin/mpirun --allow-run-as-root -H n1,n2 -n 2 env"
    report = doctor.report("--mpi", mpi(OPENMPI), "--launcher", line, env=cluster.env | {"LD_LIBRARY_PATH": "/opt/unrelated"})
    assert not report.ids() & {"nodes-differ", "setting-not-forwarded", "node-at-fault"}
    assert (report.cuda["remedy"]["launcher_args"], report.cuda["remedy"]["verified_on"]) == ([], "emulated")


def test_one_kill_from_outside_is_no_verdict(cluster, doctor, tmp):
    """The wrapper outlives its rank, so the launcher does not end the job."""
    once = doctor.script("once", f'mkdir {tmp}/$(hostname) 2>/dev/null || unset LD_PRELOAD FAULT; "$@" || {{ unset LD_PRELOAD; sleep 20; }}')
    env = ON | fakes.faulty(doctor.directory, "MPI_Send:vanish") | {"FAULT_HOST": "n2"}
    report = cluster.check(doctor, "slurm", OPENMPI, "--launcher", f"srun -K -N2 --mpi=pmix {once}", "--timeout", 12, env=env)
    assert report.cuda["verdict"] != "no" and "n1" not in str([one for one in report["findings"] if one["id"] == "node-at-fault"])


def test_outside_an_allocation_nothing_is_queued(cluster, doctor):
    doctor.wrapper = cluster.enter
    report = doctor.live(mpi("debian-mpich"), "--nodes", 2, "--ranks", 2, "--require", "cuda:between_nodes", env=cluster.env, status=1)
    assert "fewer-nodes-than-asked" in report.ids() and "srun" not in str([run["command"] for run in report.launches])


@pytest.mark.parametrize("how, install", [("slurm", "debian-mpich"), ("mpirun", OPENMPI), ("hydra", "debian-mpich")])
def test_a_node_that_cannot_see_the_tool(cluster, doctor, how, install):
    with cluster.mounted("n2", doctor.home, TOOL.parent):
        report = cluster.check(doctor, how, install, "--timeout", 20, env=ON)
    assert report.cuda["verdict"] == "unknown" and "n2" in str(report.finding("probe-not-visible"))


def test_a_private_tmp(cluster, doctor):
    with cluster.mounted("n2", doctor.home, doctor.tmp):
        report = cluster.check(doctor, "slurm", "debian-mpich", "--ranks", 2)
    assert report.results("file_write", memory="host") == {"pass"} and "--mpi=pmi2" in report.launches[0]["command"]


def test_a_variable_that_other_nodes_do_not_get(cluster, doctor):
    """The nodes' own file takes CUDA away from UCX, and the shell's UCX_TLS does not reach them."""
    conf = cluster.directory / "ucx.conf"
    conf.write_text("UCX_TLS=tcp,self\n")
    doctor.wrapper = cluster.enter
    line = f"{mpi('openmpi-4.1-ucx')}/bin/mpirun --allow-run-as-root -H n1,n2 -n 2 env"
    report = doctor.report("--mpi", mpi("openmpi-4.1-ucx"), "--launcher", line, env=cluster.env | ON | UCX | {"UCX_TLS": "tcp,self,cuda_copy"})
    conf.unlink()
    assert report.cuda["verdict"] == "no" and report.finding("setting-not-forwarded")["hosts"] == "n[1-2]"
    assert (report.cuda["remedy"]["launcher_args"], report.cuda["remedy"]["verified_on"]) == (["-x", "UCX_TLS"], "emulated")


def test_hydras_proxy_starts_before_variables_are_forwarded(cluster, doctor):
    doctor.wrapper = cluster.enter
    report = doctor.live(mpi(MVAPICH), "--launcher", f"{mpi(MVAPICH)}/bin/mpiexec.hydra -hosts n1,n2 -n 2", env=cluster.env)
    assert report.cuda["verdict"] == "unknown" and "libcuda.so.1" in report.finding("setting-not-forwarded")["summary"]


def test_bench_between_nodes(cluster, doctor):
    doctor.wrapper = [*cluster.enter, "salloc", "--quiet", "-N2"]
    report = doctor.report("bench", "--mpi", mpi(OPENMPI), env=cluster.env | ON)
    assert [scope["scope"] for scope in report["bench"][0]["scopes"]] == ["within_node", "between_nodes"]


def test_ucx_reports_its_route_between_nodes(cluster, doctor):
    doctor.wrapper = [*cluster.enter, "salloc", "--quiet", "-N2"]
    report = doctor.live(mpi("openmpi-4.1-ucx"), "--ranks", 2, env=cluster.env | ON | UCX | {"UCX_TLS": "tcp,self,cuda_copy"})
    said = report.launches[0]["route_report"]
    assert said["route"] == "staged" and "tcp/" in said["text"] and "cfg#" not in report.launches[0].get("output", "")
    assert report.cuda["between_nodes"]["large_sends"] == {"route": "staged", "seen": True, "why": "this node has no RDMA network card"}
    assert report.finding("gpudirect-not-used")["severity"] == "info"

    # As if it had a card, and the driver had copied nothing.
    doctor.wrapper = []
    report["facts"]["node"]["cards"] = [{"name": "mlx5_0", "driver": "mlx5_core"}]
    for rank in (rank for run in report.launches for rank in run["ranks"]):
        rank["device"]["emulated"] = False
        for step in rank.get("steps", []):
            step.pop("route", None)
    for spoke, route in ("rdma", "rdma"), ("unknown", None):
        for run in report.launches:
            run["route_report"] = {"route": spoke}
        assert doctor.report("show", doctor.save(report), "--judge-again").cuda["between_nodes"].get("large_sends", {}).get("route") == route


@pytest.mark.extended  # a timed job across hosts can fail on a busy machine
def test_tune_between_nodes(cluster, doctor):
    doctor.wrapper = [*cluster.enter, "salloc", "--quiet", "-N2"]
    driver = fakes.disguised_emulator(cluster.directory) | {"GPU_MPI_DOCTOR_EMULATOR_MEMORY": "decoy"}
    best = doctor.report("tune", "--mpi", mpi(OPENMPI), "--ranks", 2, "--device", "real", "--budget", 600, env=cluster.env | ON | driver)["tuning"]["sets"][0]
    assert [(one["scope"], one.get("workload")) for one in best["timings"]] == [("between_nodes", work) for work in (None, "window", "window", "allreduce")]


def test_run_gathers_every_node_and_says_where_ranks_were_at_the_time_limit(doctor, cluster):
    program = compile_program(doctor.directory / "faults", "gcc", "faults.c", "-pthread", *link_flags(STACKS["openmpi-4"]), *CUDART)
    enter = [*cluster.enter[:-1], f"--wd={doctor.directory}"]
    doctor.wrapper = [*enter, "salloc", "--quiet", "-N4"]
    report = watch(doctor, program, "write-during-receive", env=cluster.env | ON, options=("--ranks", 4))
    assert report.ids() == {"missing-stream-sync"} and report.done.stderr.count("ended normally") == 1
    assert [rank["host"] for rank in report["facts"]["watch"]["ranks"]] == ["n1", "n2", "n3", "n4"]
    assert not list(doctor.directory.glob(".gmd-*"))

    # Slurm ends a step at its time limit as scancel does, with SIGTERM to every process.
    doctor.wrapper = enter
    line = ["srun", "--mpi=pmix", "-N2", "-n2", "--job-name=hang"]
    with subprocess.Popen([*enter, *line, TOOL, "run", "--output", "rank%r.json", "--", program, "hang"], env=doctor.environment(cluster.env | ON),
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "waiting\n"
        time.sleep(0.3)
        cluster.run("scancel", "--name=hang", "--signal=TERM")
        job.communicate(timeout=60)
    assert "waiting for MPI_Irecv" in read_report(doctor.directory / "rank1.json")["job"]["whereabouts"][0]


@pytest.mark.extended
def test_run_at_the_time_limit_of_a_batch_job(doctor, cluster):
    program = compile_program(doctor.directory / "faults", "gcc", "faults.c", "-pthread", *link_flags(STACKS["openmpi-4"]), *CUDART)
    subprocess.run([*cluster.enter[:-1], f"--wd={doctor.directory}", "sbatch", "--wait", "-N4", "--time=1", "--output=job.log",
                    doctor.script("job", f"{TOOL} run --ranks 4 -- {program} hang")], env=doctor.environment(cluster.env | ON), timeout=200)
    log = (doctor.directory / "job.log").read_text()
    assert "faults (4 ranks) was interrupted by SIGTERM" in log and "rank 1: in MPI_Wait" in log and "ranks 2-3: in MPI_Barrier" in log, log
