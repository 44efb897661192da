"""Live verdicts and predictions on real MPIs."""

import os

import pytest

import sweep
from configurations import FURTHER, OPERATIONS, REFERENCE, prepare
from harness import ON, UCX, mca, mpi, unavailable

RESULTS = {"p": "pass", "f": "fail", "i": "inconclusive", "s": "pass"}
ADVICE_UNDER_A_YES = {"staged-through-host", "intel-allreduce-needs-gpu-map", "ucx-would-fail-on-infiniband"}


def assert_cause(report, case):
    assert case.cause in report.ids("error") if case.cause else report.ids("error") == set()


@pytest.mark.parametrize("name", REFERENCE)
def test_transfers(doctor, name):
    case = REFERENCE[name]
    prepare(doctor, case)
    report = doctor.report("--mpi", mpi(case.install), "--backend", "cuda", env=case.env)
    assert report.cuda["verdict"] == case.verdict
    assert report.cuda["evidence"] == ("files" if name == "intel-on" else "emulated")
    for operation, letter in zip(OPERATIONS, case.results):
        assert report.results(operation, 65536) == {RESULTS[letter]}, operation
    assert report.results("send_recv") == {RESULTS[case.results[0]]}
    assert_cause(report, case)
    assert "prediction-contradicted" not in report.ids()
    assert list(doctor.tmp.iterdir()) == []

    remedy = report.cuda["remedy"]
    if case.verdict == "yes" or report.cuda["built"] == "no":
        assert remedy is None and {one["id"] for one in report["findings"] if one["fix"]["env"]} <= ADVICE_UNDER_A_YES
    else:
        proof = None if case.install == "intel-2021.17" else "emulated"  # its reductions need a kernel
        assert remedy["verified_on"] == report.finding(case.cause)["fix"]["verified_on"] == proof
        assert doctor.files(mpi(case.install), env=case.env | remedy["env"]).cuda["verdict"] == "yes"


@pytest.mark.parametrize("name", REFERENCE)
def test_prediction(doctor, name):
    case = REFERENCE[name]
    prepare(doctor, case)
    report = doctor.files(mpi(case.install), "--backend", "cuda", env=case.env)
    assert (report.cuda["verdict"], report.cuda["evidence"]) == (case.verdict, "files")
    assert_cause(report, case)
    for operation, letter in zip(OPERATIONS, case.results):
        assert (report.cuda["predicted_operations"][operation], letter) not in {("yes", "f"), ("no", "p")}, operation


@pytest.mark.parametrize("name", FURTHER)
def test_prediction_matches_transfers(doctor, name):
    case = FURTHER[name]
    prepare(doctor, case)
    for report in doctor.files(mpi(case.install), "--backend", "cuda", env=case.env), \
            doctor.live(mpi(case.install), "--backend", "cuda", env=case.env):
        assert report.cuda["verdict"] == case.verdict
        assert bool(report.ids("error")) == (case.verdict != "yes")
        assert "device-transfer-failed" not in report.ids()


@pytest.mark.parametrize("install, flags, text, verdict", [
    ("openmpi-5.0.3", "--am", "opal_cuda_support=1", "yes"), ("openmpi-4.1", "-am", "opal_cuda_support=1", "no"),
    ("openmpi-4.1-ucx", "--mca pml ucx --mca opal_cuda_support 1 -x UCX_TLS=all --tune", "-x UCX_TLS=tcp", "yes")])
def test_files_on_the_launch_line(doctor, install, flags, text, verdict):
    line = f"{mpi(install)}/bin/mpirun --allow-run-as-root -n 2 {flags} {doctor.write('a.conf', text + chr(10))}"
    for depth in ("files", "live"):
        report = doctor.live(mpi(install), "--launcher", line, "--depth", depth, env=mca(pml_ucx_tls="any", pml_ucx_devices="any") if "ucx" in install else {})
        assert (report.cuda["verdict"], "setting-ignored" in report.ids()) == (verdict, verdict == "no")


@pytest.mark.parametrize("text, verdict", [
    ("# on\n--mca opal_cuda_support \"1\" # here\n", "yes"), ("-x OMPI_MCA_opal_cuda_support=1\n", "yes"), (" opal_cuda_support=1\n", "no"),
    ("opal_cuda_support=1\naccelerator=nulll", "no"), ("opal_cuda_support = 1\n", "refused"),
    ("opal_cuda_support=1\nopal_cuda_support=true\n", "refused")])
def test_open_mpi_5s_tune_file(doctor, text, verdict):
    line = f"{mpi('openmpi-5.0.3')}/bin/mpirun --allow-run-as-root -n 2 --tune {doctor.write('a.conf', text)}"
    for depth in ("files", "live"):
        report = doctor.live(mpi("openmpi-5.0.3"), "--launcher", line, "--depth", depth)
        assert ("setting-invalid" in report.ids(), report.cuda["verdict"] == "yes") == (verdict == "refused", verdict == "yes")
        assert verdict == "refused" or report.cuda["verdict"] == verdict


@pytest.mark.parametrize("install, env", [
    ("openmpi-5.0.3", mca(osc="pt2pt")), ("openmpi-4.1", mca(coll="basic,libnbc,self,cuda,hcoll")), ("openmpi-4.1", mca(coll="^libnbc")),
    ("openmpi-5.0.3", mca(coll="^basic")), ("openmpi-4.1", mca(coll_cuda_priority=5)),
    ("mvapich-4.1-cuda", {"UCX_TLS": "sm,tcp,cuda_ipc"}),
    ("intel-2021.17", {"I_MPI_OFFLOAD": "1", "I_MPI_OFFLOAD_PIPELINE": "off"}),
    ("intel-2021.17", {"I_MPI_OFFLOAD": "1", "I_MPI_OFFLOAD_COLL_PIPELINE": "off"}),
    ("openmpi-4.1-ucx", UCX | {"UCX_TLS": ""}), ("openmpi-4.1-ucx", UCX | {"UCX_TLS": "all,cuda"})])
def test_a_job_that_cannot_start_is_promised_nothing(doctor, install, env):
    for depth in ("files", "live"):
        assert doctor.live(mpi(install), "--depth", depth, env=ON | env).cuda["within_node"]["verdict"] == "unknown"


@pytest.mark.parametrize("text, env, verdict", [
    ("# off\nMPIR_CVAR_ENABLE_GPU=0 everywhere\r\nMPIR_CVAR_ENABLE_GPU=1\n", {}, "no"),
    ("MPIR_CVAR_ENABLE_GPU=0\n", {"MPIR_CVAR_ENABLE_GPU": "1"}, "yes"),
    ("MPIR_CVAR_ENABLE_GPU:force=0\n", {"MPIR_CVAR_ENABLE_GPU": "1"}, "no"),
    ("bad line\nMPIR_CVAR_ENABLE_GPU=0\n", {}, "yes")])
def test_mpichs_own_file(doctor, text, env, verdict):
    doctor.write("upper/mpich.conf", text)
    doctor.wrapper = ["unshare", "--mount", "--map-root-user", "sh", "-c", 'mount -t overlay -o lowerdir=upper:/etc overlay /etc && exec "$@"', "-"]
    for depth in ("files", "live"):
        assert doctor.live(mpi("mvapich-4.1-cuda"), "--depth", depth, env=env).cuda["verdict"] == verdict


def test_ucx_without_its_hooks(doctor):
    env = ON | UCX | {"UCX_MEM_CUDA_HOOK_MODE": "none"}
    assert doctor.files(mpi("openmpi-4.1-ucx"), env=env).cuda["verdict"] == "unknown"
    report = doctor.report("--mpi", mpi("openmpi-4.1-ucx"), env=env)
    assert report.cuda["verdict"] == "no" and report.cuda["remedy"]["env"] == {"UCX_MEMTYPE_CACHE": "n"}


@pytest.mark.parametrize("seed", [*range(16), *(pytest.param(n, marks=pytest.mark.extended) for n in range(16, 640))])
def test_random_settings(doctor, seed):
    case = sweep.Case(seed, sweep.FAVOURED if seed < 16 else sweep.CYCLE)
    answers = sweep.ask(case, doctor)
    assert sweep.is_sound(answers), (case, answers)


def test_routes(doctor):
    def routes(env):
        report = doctor.live(mpi("openmpi-4.1"), env=env)
        return {one["bytes"]: one["route"] for one in report.cuda["operations"]
                if (one["name"], one["memory"]) == ("send_recv", "device")}
    assert routes(ON)[8 << 20] == "ipc"
    assert set(routes(ON | mca(btl="self,tcp")).values()) == {"staged"}


def test_other_memory_does_not_count(doctor):
    report = doctor.live(mpi("debian-mpich"))
    assert report.results("send_recv", memory="managed") == report.results("send_recv", memory="pinned") == {"pass"}
    assert report.results("send_recv", memory="host_to_device") == report.results("send_recv", memory="reallocated") == {"fail"}
    assert report.cuda["verdict"] == "no" and len(report.launches) == 1


def test_standard_abi(doctor):
    report = doctor.live(mpi("mpich-5.0") / "lib/libmpi_abi.so", env={"MPIR_CVAR_NOLOCAL": "1"})
    assert report["facts"]["mpi"]["abi"] == "standard" and report.cuda["verdict"] == "partial"
    assert all(report.results(name, memory="host") == {"pass"} for name in report.cuda["predicted_operations"])


def test_three_ranks_on_two_cores(doctor):
    report = doctor.live(mpi("openmpi-4.1"), "--ranks", 3, env=ON, preexec_fn=lambda: os.sched_setaffinity(0, {0, 1}))
    assert report.cuda["verdict"] == "yes"
    assert len(report.launches[0]["ranks"]) == 3 and "--oversubscribe" in report.launches[0]["command"]


def test_missing_runtime_is_not_hidden(doctor):
    for depth in ("files", "live"):
        report = doctor.live(mpi("openmpi-5.0-no-cudart"), "--depth", depth, env=ON | UCX | mca(btl="self"))
        assert report.cuda["verdict"] == "unknown" and "gpu-runtime-missing" in report.ids()


def test_query_asks_the_library_and_its_ucx(doctor):
    report = doctor.report("--mpi", mpi("openmpi-4.1-ucx"), "--depth", "query", env=ON | UCX)
    runs = {run["purpose"]: run for run in report["facts"]["runs"]}
    assert (report.cuda["verdict"], report.cuda["evidence"], report.cuda["claim"]) == ("yes", "query", True)
    assert set(runs) == {"info", "mpi_query", "ucx_query"}
    assert runs["ucx_query"]["ranks"][0]["ucx_memory_types"] & 2
    assert runs["info"]["info"]["built_with_cuda"] and "btl/smcuda" in runs["info"]["info"]["components"]


def test_query_where_the_driver_is_hard_linked(doctor):
    report = doctor.report("--mpi", mpi("mvapich-4.1-cuda"), "--depth", "query")
    runs = {run["purpose"]: run for run in report["facts"]["runs"]}
    assert runs["info"]["info"]["version"] == "4.1" and "cuda" in runs["mpi_query"]["ranks"][0]["memory_kinds"]
    stuck = doctor.report("--mpi", mpi("mvapich-4.1-cuda"), "--depth", "query", "--device", "real")
    assert (stuck.cuda["verdict"], stuck.cuda["evidence"]) == ("yes", "files")


def test_pool_memory_costs_no_later_step_its_context(doctor):
    if os.geteuid() != 0:
        unavailable("giving ranks their own host names needs root")
    rename = doctor.script("rename", 'exec unshare --uts bash -c \'hostname "n$((OMPI_COMM_WORLD_RANK / 2))"; exec "$@"\' - "$@"')
    line = f"{mpi('openmpi-5.0')}/bin/mpirun --allow-run-as-root --oversubscribe -n 4 {rename}"
    report = doctor.live(mpi("openmpi-5.0"), "--launcher", line, env=ON)
    assert report.cuda["between_nodes"]["tested"] and {one["result"] for one in report.cuda["operations"]} == {"pass", "fail"}
    assert report.results("send_recv", memory="pool") == {"pass"}
