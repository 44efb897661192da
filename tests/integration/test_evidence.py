"""No gate, comparison or fix passes on evidence that is refuted or missing."""

import copy
import json
import resource

import pytest

import fakes
from formats import junit_cases
from harness import ON, UCX, Doctor, mpi

EMULATED = "--require", "cuda", "--accept", "emulated"


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    return Doctor(tmp_path_factory.mktemp("e")).live(mpi("openmpi-4.1"), env=ON)


def with_failed_launch(report, spoil, name="send_recv", position=0):
    """The report, with one more launch in which the second rank got wrong data."""
    report = copy.deepcopy(report)
    bad = copy.deepcopy(report.launches[0])
    for step in bad["ranks"][1]["steps"]:
        if (step["name"], step["memory"], step["bytes"]) == (name, "device", 65536):
            step.update(outcome="wrong_data", detail="wrong data from byte 0 of 65536")
    spoil(bad["ranks"])
    report["facts"]["runs"].insert(position, bad)
    return report


@pytest.mark.parametrize("position", [0, 9])
@pytest.mark.parametrize("name, verdict", [("send_recv", "no"), ("allreduce", "partial"), ("put", "yes")])
@pytest.mark.parametrize("spoil", [
    lambda ranks: None, lambda ranks: ranks[0].update(records_lost=True), lambda ranks: ranks[0].update(steps=[]),
    lambda ranks: ranks[0].update(world_size=0), lambda ranks: ranks.pop(0)])
def test_wrong_data_is_never_forgotten(doctor, passed, spoil, name, verdict, position):
    saved = doctor.save(with_failed_launch(passed, spoil, name, position))
    report = doctor.report("show", saved, "--judge-again", "--require", f"cuda:{name}", "--accept", "files", status=1)
    assert report.cuda["verdict"] == verdict and report.cuda["remedy"] is None
    assert "wrong data from byte 0" in str(report.finding("intermittent-failure")["evidence"])


def test_a_second_try_on_other_memory_excuses_only_the_cpus_access(doctor, passed):
    for outcome, verdict in (("host_access", "yes"), ("wrong_data", "no")):
        report = copy.deepcopy(passed)
        for rank in report.launches[0]["ranks"]:
            step = next(one for one in rank["steps"] if one["memory"] == "device")
            step.update(outcome=outcome, passes_exposed=True, witnessed=True)
        assert doctor.report("show", doctor.save(report), "--judge-again").cuda["verdict"] == verdict


@pytest.mark.parametrize("arguments, env", [
    ([], UCX | {"UCX_MEM_CUDA_HOOK_MODE": "none"}), ([], "MPI_Send:segv"), ([], "MPI_Allreduce:error"), (["--launcher", "true"], {})])
def test_a_prediction_between_nodes_falls_with_the_one_within(doctor, tmp, arguments, env):
    env = ON | (fakes.faulty(tmp, env) if isinstance(env, str) else env)
    report = doctor.live(mpi("openmpi-4.1-ucx"), *arguments, "--require", "cuda:between_nodes", "--accept", "files", env=env, status=3)
    assert report.cuda["between_nodes"]["verdict"] == "unknown"


@pytest.mark.parametrize("gate", ["error", "device-transfer-failed"])
def test_no_finding_means_nothing_where_nothing_ran(doctor, tmp, gate):
    for arguments in (["--mpi", mpi("openmpi-4.1"), "--launcher", "false"], ["--mpi", fakes.openmpi(tmp / "mpi")]):
        done = doctor.run(*arguments, "--fail-on", gate, env=ON | {"PATH": doctor.script("bin/false", "exit 1").parent})
        assert done.returncode == 3 and "--fail-on could not be decided" in done.stderr


def test_a_crash_in_finalize_fails_every_consumer(doctor, tmp, passed):
    crash = fakes.faulty(tmp, "MPI_Finalize:abort:host")
    report = doctor.live(mpi("openmpi-4.1"), *EMULATED, "--output", "new.json", "--output", "new.xml", env=ON | crash, status=1)
    assert report.cuda["capability"]["verdict"] == "no" and "fails in MPI_Finalize" in report.cuda["reason"]
    assert junit_cases((tmp / "new.xml").read_text())["cuda", "verdict"] == "failure"
    assert doctor.run("diff", doctor.save(passed), "new.json").returncode == 1
    assert doctor.run("diff", "new.json", doctor.save(passed)).returncode == 0
    for env in (ON | crash, crash):
        done = doctor.run("env", "--mpi", mpi("openmpi-4.1"), env=env)
        assert (done.returncode, done.stdout) == (1, "false\n") and "MPI_Finalize" in done.stderr
    assert "none with a yes" in doctor.run("survey", mpi("openmpi-4.1"), "--depth", "live", env=ON | crash).stdout


@pytest.mark.parametrize("gate", ["cuda", "cuda:send_recv"])
@pytest.mark.parametrize("trim", [
    lambda facts: facts.pop("runs"), lambda facts: [run.pop("ranks", 0) for run in facts["runs"]],
    lambda facts: facts["runs"][0]["ranks"].pop(), lambda facts: [rank.pop("device") for rank in facts["runs"][0]["ranks"]],
    lambda facts: [rank["device"].pop("emulated") for rank in facts["runs"][0]["ranks"]]])
def test_a_trimmed_report_meets_no_gate_for_a_gpu(doctor, passed, trim, gate):
    report = json.loads(json.dumps(passed).replace('"evidence": "emulated"', '"evidence": "device"').replace('"emulated": true', '"emulated": false'))
    assert doctor.run("show", doctor.save(report), "--require", gate).returncode == 0
    trim(report["facts"])
    assert doctor.run("show", doctor.save(report), "--require", gate).returncode in (2, 3)


def test_a_fix_is_confirmed_no_further_than_its_verdict(doctor):
    report = doctor.report("--mpi", mpi("intel-2021.17"))
    assert (report.cuda["remedy"]["verified_on"], report.cuda["remedy"]["tested_in_part"]) == (None, True)
    shown = doctor.run("show", doctor.save(report)).stdout
    assert "tested in part" in shown and "confirmed by" not in shown
    assert [doctor.run("env", "--mpi", mpi("intel-2021.17"), *more).returncode for more in ([], ["--accept", "files"])] == [3, 0]


def limited(which, value):
    return {"preexec_fn": lambda: resource.setrlimit(which, (value, value))}


@pytest.mark.parametrize("install", ["openmpi-5.0", "mvapich-4.1-cuda"])
def test_a_failure_to_read_is_no_fact_about_the_mpi(doctor, install):
    arguments = "--mpi", mpi(install), "--depth", "files"
    plain = doctor.run(*arguments, env=ON).stdout
    statuses = set()
    for megabytes in range(20, 200, 10):
        done = doctor.run(*arguments, env=ON, **limited(resource.RLIMIT_AS, megabytes << 20))
        assert done.stdout == plain or (done.returncode == 3 and f"ulimit -v is {megabytes << 10}" in done.stderr)
        statuses.add(done.returncode)
    assert statuses == {0, 3}


@pytest.mark.parametrize("which, value, option", [
    *((resource.RLIMIT_AS, megabytes << 20, "-v") for megabytes in (150, 300, 500)), (resource.RLIMIT_DATA, 60 << 20, "-d"),
    (resource.RLIMIT_FSIZE, 1 << 20, "-f"), (resource.RLIMIT_NOFILE, 24, "-n")])
def test_a_tight_limit_is_named_and_never_a_no(doctor, which, value, option):
    done = doctor.run("--mpi", mpi("openmpi-4.1"), "--timeout", 6, env=ON, **limited(which, value))
    assert "CUDA   YES" in done.stdout or (f"ulimit {option} is" in " ".join((done.stdout + done.stderr).split()) and "CUDA   NO" not in done.stdout)


def test_the_emulator_fits_a_login_nodes_address_space(doctor):
    assert doctor.live(mpi("openmpi-4.1"), *EMULATED, env=ON, **limited(resource.RLIMIT_AS, 4 << 30)).cuda["verdict"] == "yes"


@pytest.mark.parametrize("name, lines", [
    (".openmpi/mca-params.conf", lambda i: f"opal_cuda_suppor{chr(97 + i % 26)} = 1"), (".openmpi/mca-params.conf", lambda i: f"-x UCX_TL{i}=1"),
    ("ucx.conf", lambda i: "CPU vendor=*" if i % 2 else "UCX_TLS=all"), ("ucx.conf", lambda i: "CPU model=x" if i % 2 else "UCX_TLS=all")])
def test_a_large_settings_file_costs_little(doctor, name, lines):
    doctor.write(f"~/{name}", "\n".join(map(lines, range(150_000))))
    assert len(doctor.files(mpi("openmpi-4.1-ucx"), env=ON, **limited(resource.RLIMIT_CPU, 20))["findings"]) < 30
