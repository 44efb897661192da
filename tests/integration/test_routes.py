"""The route of large sends: how it is seen, which settings cost it, and their cure."""

import pytest

import fakes
from harness import ON, UCX, mca, mpi
from programs import CUDART, STACKS, compile_program, link_flags, watch
from source_builds import built

STAGED = "staged-through-host"
INTEL = {"I_MPI_OFFLOAD": "1", "I_MPI_OFFLOAD_COLL_PIPELINE": "0"}
OB1 = ON | mca(pml="ob1")
HEALTHY = {
    "openmpi-4": ("openmpi-4.1", ON),
    "openmpi-4-ucx": ("openmpi-4.1-ucx", ON | UCX),
    "openmpi-5": ("openmpi-5.0.3", OB1),
    "openmpi-5-ucx": ("openmpi-5.0", ON | UCX),
    "mvapich": ("mvapich-4.1-cuda", {}),
    "intel": ("intel-2021.17", INTEL),
}
NO_REPEATS = {"MPIR_CVAR_CH4_IPC_MAP_REPEAT_ADDR": "0"}
# A healthy stack, a setting that costs its direct route, and others that it needs for that.
DETOURS = [
    ("openmpi-4", "OMPI_MCA_btl=self,tcp", {}),
    ("openmpi-4", "OMPI_MCA_btl=^smcuda", {}),
    ("openmpi-4", "OMPI_MCA_btl_smcuda_use_cuda_ipc=0", {}),
    ("openmpi-4", "OMPI_MCA_btl_smcuda_use_cuda_ipc_same_gpu=0", {}),
    ("openmpi-4", "OMPI_MCA_btl_smcuda_cuda_rdma_limit=8m", {}),
    ("openmpi-4", "OMPI_MCA_rcache=grdma", {}),
    ("openmpi-4", "OMPI_MCA_btl_smcuda_exclusivity=1", {}),
    ("openmpi-4-ucx", "UCX_TLS=sm,self,cuda_copy", {}),
    ("openmpi-4-ucx", "UCX_RNDV_THRESH=intra:16m,inter:8k", {}),
    ("openmpi-4-ucx", "UCX_SHM_DEVICES=memory", {}),
    ("openmpi-5", "OMPI_MCA_btl=self,tcp", {}),
    ("openmpi-5", "OMPI_MCA_btl=^smcuda", {}),
    ("openmpi-5", "OMPI_MCA_btl_smcuda_use_cuda_ipc=0", {}),
    ("openmpi-5-ucx", "UCX_TLS=^cuda_ipc", {}),
    ("mvapich", "MVP_CH4_IPC_GPU_P2P_THRESHOLD=268435456", NO_REPEATS),
    ("mvapich", "UCX_TLS=^cuda_ipc", {"MVP_NOLOCAL": "1"}),
    ("intel", "I_MPI_OFFLOAD_IPC=0", {}),
]


def route(report, scope="within_node"):
    return report.cuda[scope].get("large_sends", {})


def routes(report, backend="cuda"):
    return {(one["name"], one["memory"], one["bytes"]): one.get("route") for one in report["backends"][backend]["operations"] if one["result"] == "pass"}


def large_copies(report):
    steps = [step for rank in report.launches[0]["ranks"] for step in rank["steps"] if step["memory"] == "device" and "copies" in step and step["bytes"] >= 1 << 20]
    return {key: sum(step["copies"][key] for step in steps) for key in ("ipc_bytes", "to_host_bytes", "to_device_bytes", "handles_opened")}


def assert_observer_agrees(doctor, tmp, target, env):
    emulated = doctor.live(target, "--backend", "cuda", env=env)
    disguise = fakes.disguised_emulator(tmp, runtime=True) | {"GPU_MPI_DOCTOR_EMULATOR_MEMORY": "decoy"}
    observed = doctor.live(target, "--backend", "cuda", "--device", "real", env=env | disguise)
    assert route(observed)["seen"] and not any(rank["device"]["emulated"] for rank in observed.launches[0]["ranks"])
    seen, counted = routes(observed), routes(emulated)
    both = [step for step in seen.keys() & counted.keys() if step[2] >= 65536]  # small ones race with the setting up of IPC
    assert len(both) > 100 and {step: seen[step] for step in both} == {step: counted[step] for step in both}
    assert large_copies(observed) == large_copies(emulated) and sum(large_copies(observed).values()) > 1 << 24


@pytest.mark.parametrize("name, more", [*((name, {}) for name in HEALTHY), ("openmpi-4", mca(btl="self,tcp")), ("openmpi-4-ucx", {"UCX_TLS": "^cuda_ipc"})])
def test_the_observer_agrees_with_the_emulators_counters(doctor, tmp, name, more):
    install, env = HEALTHY[name]
    assert_observer_agrees(doctor, tmp, mpi(install), env | more)


@pytest.mark.extended
@pytest.mark.parametrize("install, env", [*((f"openmpi-{version}", ON) for version in ("4.0", "4.0.2", "4.1.2", "5.0.7")), ("openmpi-4.1.5", ON | UCX),
                                          ("intel-2021.14.1", INTEL), ("intel-2021.16", INTEL)])
def test_the_observer_agrees_on_other_releases(doctor, tmp, install, env):
    assert_observer_agrees(doctor, tmp, mpi(install), env)


def assert_healthy(doctor, target, env):
    live = doctor.report("--mpi", target, "--require", "cuda:direct", "--accept", "emulated", "--fail-on", STAGED, "--backend", "cuda", env=env)
    files = doctor.files(target, "--require", "cuda:direct", "--accept", "files", env=env, status=3)
    assert route(live) == {"route": "ipc", "seen": True} and route(files) == {"route": "ipc", "seen": False}
    assert STAGED not in files.ids() and not any(run["change"]["env"] for run in live.launches)


def assert_named_and_cured(doctor, target, env, setting):
    variable, value = setting.split("=")
    env = env | {variable: value}
    live = doctor.report("--mpi", target, "--require", "cuda:direct", "--accept", "emulated", env=env, status=1)
    predicted = doctor.files(target, env=env).finding(STAGED)
    finding = live.finding(STAGED)
    assert finding["severity"] == "warning" and [one["variable"] for one in finding["evidence"]] == [variable]
    assert finding["fix"]["verified_on"] == "emulated" and route(live)["seen"]
    assert (predicted["evidence"], predicted["fix"]["env"], predicted["fix"]["verified_on"]) == (finding["evidence"], finding["fix"]["env"], None)


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_default_gets_no_warning(doctor, name):
    install, env = HEALTHY[name]
    assert_healthy(doctor, mpi(install), env)


@pytest.mark.parametrize("name, setting, more", DETOURS, ids=[f"{name}-{setting}" for name, setting, _ in DETOURS])
def test_the_setting_is_named_and_cured(doctor, name, setting, more):
    install, env = HEALTHY[name]
    assert_named_and_cured(doctor, mpi(install), env | more, setting)


@pytest.mark.extended
@pytest.mark.parametrize("setting", ["I_MPI_OFFLOAD_IPC_THRESHOLD=16777216", "I_MPI_FABRICS=ofi"])
def test_slow_cases_of_intel_mpi(doctor, setting):
    assert_named_and_cured(doctor, mpi("intel-2021.17"), INTEL, setting)


@pytest.mark.extended
def test_mpich_from_source(doctor, tmp):
    target = built("mpich-cuda-ucx")
    assert_healthy(doctor, target, {})
    assert_observer_agrees(doctor, tmp, target, {})
    assert_named_and_cured(doctor, target, {}, "UCX_TLS=^cuda_ipc")


def test_settings_that_hide_each_other_are_named_with_their_lines(doctor):
    conf = doctor.write("~/.openmpi/mca-params.conf", "# site\r\nbtl_smcuda_use_cuda_ipc = 0\r\n\nbtl=self,tcp\n")
    finding = doctor.report("--mpi", mpi("openmpi-4.1"), env=ON).finding(STAGED)
    assert {(one["file"], one["line"]) for one in finding["evidence"]} == {(str(conf), 2), (str(conf), 4)}
    assert route(doctor.live(mpi("openmpi-4.1"), env=ON | finding["fix"]["env"]))["route"] == "ipc"


def test_a_setting_that_no_rule_knows_is_found_by_launches(doctor):
    innocent = {"UCX_TCP_NODELAY": "y", "UCX_CUDA_IPC_CACHE": "y", "UCX_ZCOPY_THRESH": "65536", "UCX_RNDV_SCHEME": "put_ppln"}
    env = ON | UCX | innocent | {"UCX_CUDA_IPC_MAX_NUM_EPS": "0"}
    fix = doctor.report("--mpi", mpi("openmpi-4.1-ucx"), env=env).finding(STAGED)["fix"]
    assert (fix["unset"], fix["env"], fix["verified_on"]) == (["UCX_CUDA_IPC_MAX_NUM_EPS"], {}, "emulated")


def test_a_setting_on_the_launch_line_is_for_the_user_to_change(doctor):
    line = f"{mpi('openmpi-4.1')}/bin/mpirun --allow-run-as-root -n 2 --mca btl self,tcp"
    fix = doctor.report("--mpi", mpi("openmpi-4.1"), "--launcher", line, env=ON).finding(STAGED)["fix"]
    assert "launch line" in fix["text"] and "self,tcp,smcuda" in fix["text"] and not fix["env"]


def test_staging_is_right_where_ipc_fails(doctor, tmp):
    env = ON | fakes.slow_driver(tmp, SPOIL=8 << 20) | mca(btl_smcuda_use_cuda_ipc=0)
    report = doctor.report("--mpi", mpi("openmpi-4.1"), "--device", "real", "--require", "cuda", env=env)
    assert route(report)["route"] == "staged" and STAGED not in report.ids()


def test_staging_is_right_between_gpus_without_peer_access(doctor):
    report = doctor.live(mpi("openmpi-4.1"), env=ON | mca(btl="self,tcp"))
    assert STAGED in report.ids()
    first, second = report.launches[0]["placements"]
    second["device_address"], first["out_of_reach"] = "0000:AF:00.0", "0000:AF:00.0,"
    assert STAGED not in doctor.report("show", doctor.save(report), "--judge-again").ids()


def test_an_installation_without_a_direct_route_gets_no_warning(doctor, tmp):
    prefix = fakes.openmpi(tmp / "mpi", "4.1.6", components=["pml_ob1", "btl_self", "btl_vader", "btl_tcp", "coll_cuda"])
    report = doctor.files(prefix, env=mca(btl="self,tcp", btl_smcuda_use_cuda_ipc=0))
    assert route(report)["route"] == "staged" and STAGED not in report.ids()


@pytest.mark.parametrize("depth", ["files", "live"])
def test_diff_counts_a_lost_route(doctor, tmp, depth):
    for name, more in ("old", {}), ("new", mca(btl="^smcuda")):
        doctor.run("--mpi", mpi("openmpi-4.1"), "--depth", depth, "--no-fix", "--output", f"{name}.json", env=ON | more)
    lost = doctor.run("diff", "old.json", "new.json")
    assert lost.returncode == 1 and "direct route within a node" in lost.stdout
    assert doctor.run("diff", "new.json", "old.json").returncode == 0


def test_env_prints_the_cure_only_when_asked(doctor):
    env = ON | mca(btl="self,tcp")
    plain = doctor.run("env", "--mpi", mpi("openmpi-4.1"), env=env)
    assert (plain.returncode, plain.stdout) == (0, "") and "cuda:direct" in plain.stderr
    asked = doctor.run("env", "--mpi", mpi("openmpi-4.1"), "--require", "cuda:direct", env=env)
    assert (asked.returncode, asked.stdout) == (0, "export OMPI_MCA_btl=self,tcp,smcuda\n")
    both = doctor.run("env", "--mpi", mpi("openmpi-4.1"), "--require", "cuda:direct", env=mca(btl="self,tcp"))
    assert both.stdout == "export OMPI_MCA_opal_cuda_support=true\n" + asked.stdout


@pytest.mark.parametrize("driver, env, link", [
    ("sys/module/nvidia_peermem/version", {}, None), ("other", {}, "nvidia-peermem"),
    ("sys/module/nvidia_peermem/version", {"UCX_IB_GPU_DIRECT_RDMA": "no"}, "UCX_IB_GPU_DIRECT_RDMA"),
    ("sys/module/nvidia_peermem/version", {"UCX_TLS": "tcp,sm,cuda"}, "UCX_TLS")])
def test_the_missing_link_of_gpudirect(doctor, tmp, driver, env, link):
    root = fakes.gpu_node(tmp / "root", card="mlx5_core", files={driver: "1\n"})
    fakes.mpich(root / "opt/mpi", gpu="cuda", device="ch4:ucx", needs=[fakes.ucx(root / "opt/mpi")])
    between = route(doctor.report("--sysroot", root, "--mpi", "/opt/mpi", env=env), "between_nodes")
    assert (between["route"], between["seen"]) == ("staged" if link else "rdma", False) and (link or "") in between.get("why", "")


@pytest.mark.parametrize("name, detour", [("openmpi-4", mca(btl="self,tcp")), ("openmpi-5-ucx", {"UCX_TLS": "^cuda_ipc"}), ("intel", {"I_MPI_OFFLOAD_IPC": "0"})])
def test_run_sees_the_copies(doctor, tmp, name, detour):
    program = compile_program(tmp / "halo", "gcc", "halo.c", "-DCOUNT=1048576", *link_flags(STACKS[name]), *CUDART)
    for more, key in ({}, "ipc_bytes"), (detour, "to_host_bytes"):
        report = watch(doctor, program, 4, 0, env=STACKS[name].env | more)
        assert sum(rank["copies"][key] for rank in report["facts"]["watch"]["ranks"]) >= 2 * 3 * (4 << 20)
        assert (STAGED in report.ids()) == bool(more) and "had the driver copy" in report.done.stderr


@pytest.mark.parametrize("name, detour", [("openmpi-4", mca(btl="self,tcp")), ("intel", {"I_MPI_OFFLOAD_IPC": "0"})])
def test_run_sees_an_mpi_that_opens_the_driver_itself(doctor, tmp, name, detour):
    program = compile_program(tmp / "late", "gcc", "late_driver.c", *link_flags(STACKS[name]))
    report = watch(doctor, program, options=("--device", "real"), env=STACKS[name].env | detour | fakes.disguised_emulator(tmp))
    assert STAGED in report.ids() and report["facts"]["watch"]["ranks"][0]["copies"]["to_host_bytes"] == 4 << 20
