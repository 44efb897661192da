"""Each operation's result, held against its prediction and against a program that shares no code with the probe."""

import pytest

import fakes
from harness import ON, UCX, mca, mpi
from random_calls import make_random_calls, passed_operations

POLITE = mca(mpi_yield_when_idle=1)
STACKS = {"openmpi-4": ("openmpi-4.1", ON), "openmpi-4-ucx": ("openmpi-4.1-ucx", ON | UCX), "openmpi-5": ("openmpi-5.0", ON),
          "mvapich": ("mvapich-4.1-cuda", {}), "intel": ("intel-2021.17", {"I_MPI_OFFLOAD": "1"})}


@pytest.mark.parametrize("stack", STACKS)
def test_what_passed_holds_for_random_calls_and_was_predicted(doctor, stack):
    install, env = STACKS[stack]
    report = doctor.live(mpi(install), "--backend", "cuda", env=env)
    passed = passed_operations(report)
    failed = {one["name"] for one in report.cuda["operations"] if (one["memory"], one["result"]) == ("device", "fail")}
    predicted = report.cuda["predicted_operations"]
    assert len(passed) > 35 and {predicted[name] for name in passed} == {"yes"} and {predicted[name] for name in failed} == {"no"}
    make_random_calls(doctor, install, env, report, seed=1, calls=300)


@pytest.mark.extended
@pytest.mark.parametrize("ranks", range(2, 9))
@pytest.mark.parametrize("stack", STACKS)
def test_random_calls_with_more_ranks(doctor, stack, ranks):
    install, env = STACKS[stack]
    env = env | POLITE | {"MPIR_CVAR_POLLS_BEFORE_YIELD": "1", "I_MPI_WAIT_MODE": "1"}
    report = doctor.live(mpi(install), "--backend", "cuda", "--ranks", ranks, "--timeout", 120, env=env)
    make_random_calls(doctor, install, env, report, seed=ranks, calls=500)


def test_whatever_fails_is_in_the_headline(doctor):
    report = doctor.live(mpi("openmpi-4.1"), "--require", "cuda:MPI_Ssend", "--accept", "emulated", env=ON | fakes.faulty(doctor.directory, "MPI_Ssend:segv"), status=1)
    assert report.cuda["verdict"] == "yes" and "MPI_Ssend" in report.cuda["reason"] and report.cuda["within_node"]["ranks"] == 2
    assert report.results("send_recv", memory="vmm") == report.results("allreduce", memory="unaligned") == {"pass"}


def test_a_function_that_the_mpi_lacks_is_neither_passed_nor_failed(doctor):
    report = doctor.live(mpi("openmpi-3.1"))
    assert "MPI_Bcast_init" in report["facts"]["mpi"]["missing_calls"] and report.cuda["predicted_operations"]["bcast_init"] == "unknown"
    assert report.results("bcast_init") == {"skipped"} and "this MPI has no MPI_Bcast_init" in str(report.cuda["operations"])


@pytest.mark.parametrize("depth", ["files", "live"])
def test_a_failing_send_from_host_to_device_has_a_cause_and_a_fix(doctor, depth):
    report = doctor.report("--mpi", mpi("openmpi-5.0.3"), "--depth", depth, "--require", "cuda:MPI_Send", "--accept", "files", env=ON | mca(btl="sm,self"), status=1)
    assert (report.cuda["verdict"], report.ids("error")) == ("partial", {"non-gpu-transport-selected"})
    assert report.cuda["remedy"]["env"] == mca(btl="sm,self,smcuda")
    assert report.cuda["remedy"]["verified_on"] == ("emulated" if depth == "live" else None)


def test_intel_mpi_with_four_ranks(doctor):
    env = {"I_MPI_OFFLOAD": "1"}
    predicted = [doctor.files(mpi("intel-2021.17"), "--backend", "cuda", *shape, env=env) for shape in ([], ["--ranks", 4], ["--launcher", "env -- mpiexec -np 6"])]
    assert [one.cuda["verdict"] for one in predicted] == ["yes", "unknown", "unknown"]
    assert all("intel-allreduce-needs-gpu-map" in one.ids("warning") for one in predicted)


@pytest.mark.parametrize("memory", ["decoy", pytest.param("faulting", marks=pytest.mark.extended)])
def test_put_into_a_host_window_is_an_operation_of_its_own(doctor, memory):
    """Open MPI has the kernel copy from the device's address, and tries again for ever."""
    report = doctor.live(mpi("openmpi-4.1"), "--require", "cuda:MPI_Put", "--accept", "emulated", status=1, env=ON | {"GPU_MPI_DOCTOR_EMULATOR_MEMORY": memory})
    for name, result, answer in ("put", "pass", "yes"), ("put_to_host", "fail", "no"), ("get_from_host", "fail", "no"):
        assert (report.results(name), report.cuda["predicted_operations"][name]) == ({result}, answer)
