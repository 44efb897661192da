"""`tune`, on a driver whose copies take known times. The margins and the budget are wide, so a busy machine changes no result."""

import json

import fakes
from harness import ON, SCHEMA, mca, mpi

NO_IPC = mca(btl_smcuda_use_cuda_ipc=0)


def tune(doctor, *arguments, env):
    done = doctor.run("tune", "--mpi", mpi("openmpi-4.1"), "--output", "tune.json", *arguments, env=env)
    report = json.loads((doctor.directory / "tune.json").read_text())
    SCHEMA.validate(report)
    return done, report, {one["name"]: one for one in report.get("tuning", {}).get("sets", [])}


def test_the_direct_route_wins_where_it_is_faster(doctor, tmp):
    done, report, sets = tune(doctor, "--device", "real", "--budget", 600, "--output", "tune.html", env=ON | NO_IPC | fakes.slow_driver(tmp, HOST_US=100))
    assert done.returncode == 0 and "export OMPI_MCA_btl_smcuda_use_cuda_ipc=1\n" in done.stdout
    assert all(line.startswith("export ") for line in done.stdout.splitlines())
    assert sets["the direct route"]["speed"] > 2 and sets["present settings"]["place"] > sets["the direct route"]["place"]
    window = next(one for one in sets["present settings"]["timings"] if one.get("workload") == "window" and one["bytes"] == 4 << 20)
    assert window["median_ns"] > 64 * 100_000  # at least one side's copies
    order = [json.dumps(run["change"]) for run in report["facts"]["runs"] if run["purpose"] == "tune"]
    assert len(set(order[:3])) == 3 and order[:3] != order[3:6] and sorted(order[:3]) == sorted(order[3:6])
    assert (tmp / "tune.html").read_text().count("<rect ") == 3
    assert max(map(len, doctor.run("show", "tune.json").stdout.split("the best first")[1].splitlines())) <= 80


def test_staging_wins_where_ipc_is_slower(doctor, tmp):
    done, _, sets = tune(doctor, "--device", "real", "--budget", 600, "--shell", "csh", env=ON | fakes.slow_driver(tmp, IPC_US=300))
    assert done.stdout.startswith("setenv OMPI_MCA_btl_smcuda_use_cuda_ipc ") and sets["no IPC"]["is_winner"] and sets["no IPC"]["within_node"] == "staged"


def test_a_set_that_gives_wrong_data_is_not_timed(doctor, tmp):
    done, report, sets = tune(doctor, "--device", "real", "--budget", 600, env=ON | NO_IPC | fakes.slow_driver(tmp, SPOIL=8 << 20))
    assert (done.returncode, done.stdout) == (0, "") and sets["present settings"]["is_winner"] and "fails with MPI_Send" in sets["the direct route"]["left_out"]
    checked, timed = ([run["change"]["env"] for run in report["facts"]["runs"] if run["purpose"] == purpose] for purpose in ("transfer", "tune"))
    assert mca(btl_smcuda_use_cuda_ipc=1) in checked and timed and not any(mca(btl_smcuda_use_cuda_ipc=1).items() <= env.items() for env in timed)


def test_without_a_gpu_it_ranks_by_route(doctor):
    done, report, sets = tune(doctor, env=mca(btl="self,tcp"))
    assert "ranked by route alone" in done.stderr and not any(run["purpose"] == "tune" for run in report["facts"]["runs"])
    assert sorted(done.stdout.splitlines()) == ["export OMPI_MCA_btl=self,tcp,smcuda", "export OMPI_MCA_opal_cuda_support=true"]
    done, _, sets = tune(doctor, env=ON)
    assert done.stdout == "" and "tie" in done.stderr and sets["no IPC"]["place"] > sets["present settings"]["place"] == 1


def test_it_says_what_the_launch_line_keeps_it_from_trying(doctor):
    _, _, sets = tune(doctor, "--launcher", f"{mpi('openmpi-4.1')}/bin/mpirun --allow-run-as-root -n 2 --mca btl self,tcp", env=ON)
    assert "Change the launch line" in sets["the direct route"]["left_out"]


def test_there_is_nothing_to_tune_without_gpu_support(doctor):
    done = doctor.run("tune", "--mpi", mpi("debian-mpich"))
    assert done.returncode == 1 and "nothing to tune" in done.stderr and "export" not in done.stdout
    assert doctor.run("tune", "--depth", "files").returncode == 2
