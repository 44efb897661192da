"""`bench`: what it times and what it concludes. How fast anything is belongs to benchmarks/."""

import fakes
from harness import ON, mca, mpi


def kinds(report):
    return {timing["buffers"] for scope in report["bench"][0]["scopes"] for timing in scope["timings"]}


def test_the_emulator_is_never_timed(doctor):
    for install in ("openmpi-4.1", "mvapich-4.1-cuda"):
        report = doctor.report("bench", "--mpi", mpi(install), env=ON)
        assert kinds(report) == {"host"} and "real GPU" in report["bench"][0]["omitted"]
    for timing in report["bench"][0]["scopes"][0]["timings"]:
        assert 0 < timing["lower_quartile_ns"] <= timing["median_ns"] <= timing["upper_quartile_ns"]


def test_an_unaware_mpi_gets_no_device_buffer(doctor, tmp):
    assert kinds(doctor.report("bench", "--mpi", mpi("debian-mpich"), env=fakes.disguised_emulator(tmp))) == {"host", "staged"}


def test_on_a_device(doctor, tmp):
    report = doctor.report("bench", "--mpi", mpi("openmpi-4.1"), env=ON | fakes.disguised_emulator(tmp))
    assert kinds(report) == {"host", "staged", "device"} and report["bench"][0]["with_support_off"]["bytes"] == 8

    timed = next(run for run in report["facts"]["runs"] if run["purpose"] == "bench")
    for timing in timed["timings"]:  # a win at 64 B that does not last is none
        wins = timing["buffers"] == "device" and (timing["bytes"] == 64 or timing["bytes"] >= 65536)
        timing["median_ns"] = timing["lower_quartile_ns"] = timing["upper_quartile_ns"] = 1000 if wins else 2000
    shown = doctor.run("show", doctor.save(report), "--judge-again").stdout
    assert "Device buffers beat staging from 64 KiB." in shown and max(map(len, shown.split("Within a node")[1].splitlines())) <= 80


def test_the_plain_copy_is_the_ceiling(doctor, tmp):
    report = doctor.report("bench", "--mpi", mpi("openmpi-4.1"), "--device", "real", env=ON | mca(btl="self,tcp") | fakes.slow_driver(tmp, HOST_US=40, IPC_US=5))
    scope, = report["bench"][0]["scopes"]
    assert scope["ceiling"]["median_ns"] > 128 * 5000 and 0 < scope["share_of_ceiling"] < 0.8
    assert "% of that" in " ".join(doctor.run("show", doctor.save(report)).stdout.split())


def test_wrong_data_at_a_size_that_the_check_lacks_takes_the_yes_away(doctor, tmp):
    env = ON | fakes.slow_driver(tmp, SPOIL=256)
    assert doctor.live(mpi("openmpi-4.1"), "--device", "real", env=env).cuda["verdict"] == "yes"
    report = doctor.report("bench", "--mpi", mpi("openmpi-4.1"), "--device", "real", "--require", "cuda", env=env, status=1)
    assert "256 B arrived wrong" in report["bench"][0]["omitted"] and report.results("send_recv", 256) == {"fail"}
