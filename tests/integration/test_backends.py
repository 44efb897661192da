"""ROCm and Level Zero in the live probe, and devices whose memory the CPU can read."""

import subprocess

import pytest

import debian_roots
import fakes
from harness import BUILD, EMULATOR, FIXTURES, ON, SOURCE, UCX, mca, mpi
from source_builds import built

VISIBLE = {"GPU_MPI_DOCTOR_EMULATOR_MEMORY": "visible"}
GRADES = {"p": "pass", "h": "host_access_only", "f": "fail"}
CORE = ["send_recv", "isend_irecv", "bcast", "alltoall", "allreduce"]


@pytest.fixture
def trixie(doctor):
    doctor.wrapper = [SOURCE / "tests/support/inside", debian_roots.path("trixie"), BUILD]
    return doctor


def assert_grades(doctor, target, env, verdict, grades):
    live = doctor.live(target, "--backend", "rocm", env=env)
    assert (live.rocm["verdict"], live.rocm["evidence"]) == (verdict, "emulated")
    assert [min(live.results(name, backend="rocm")) for name in CORE] == [GRADES[letter] for letter in grades]  # the worst sorts first
    assert live.ids("error") and not live.ids() & {"device-transfer-failed", "prediction-contradicted"}
    assert doctor.files(target, "--backend", "rocm", env=env).rocm["verdict"] == verdict

    # As on an Instinct card: every MPI delivers the data, and only its questions tell them apart.
    readable = doctor.live(target, "--backend", "rocm", env=env | VISIBLE)
    assert readable.rocm["verdict"] == verdict
    assert readable.results("send_recv", backend="rocm") == {"host_access_only" if verdict == "no" else "pass"}


@pytest.mark.parametrize("target, env, verdict, grades", [
    ("/usr/bin/mpirun.openmpi", {}, "no", "fffff"),
    ("/usr/bin/mpirun.openmpi", UCX, "partial", "ppphh"),
    ("/usr/bin/mpirun.openmpi", UCX | {"UCX_TLS": "tcp,self,rocm_copy"}, "partial", "ppphh"),
    ("/usr/bin/mpirun.openmpi", UCX | {"UCX_TLS": "sm,self"}, "no", "fffff"),
    ("/usr/bin/mpirun.mpich", {}, "partial", "ppphh")])
def test_mpis_over_a_rocm_ucx(trixie, target, env, verdict, grades):
    assert_grades(trixie, target, env, verdict, grades)


@pytest.mark.parametrize("name", ["debian-openmpi", "debian-mpich"])
def test_unaware_mpis(doctor, name):
    assert_grades(doctor, mpi(name), {}, "no", "fffff")


@pytest.mark.extended
@pytest.mark.parametrize("env, verdict, grades", [
    ({}, "partial", "pppph"), (mca(btl="self,tcp"), "partial", "pppph"), (mca(accelerator="null"), "no", "fffff"),
    (UCX, "no", "ffffh")])
def test_openmpi_built_with_rocm(doctor, env, verdict, grades):
    assert_grades(doctor, built("openmpi-rocm"), env, verdict, grades)


@pytest.mark.extended
@pytest.mark.parametrize("env, verdict", [({}, "yes"), ({"MPIR_CVAR_ENABLE_GPU": "0"}, "partial"), ({"UCX_TLS": "sm,self"}, "no")])
def test_mpich_built_with_cuda(doctor, env, verdict):
    live = doctor.live(built("mpich-cuda-ucx"), env=env)
    assert (live.cuda["verdict"], live.cuda["evidence"]) == (verdict, "emulated") and "finalize-failed" not in live.ids()
    assert doctor.files(built("mpich-cuda-ucx"), env=env).cuda["within_node"]["verdict"] == verdict
    assert verdict != "yes" or {(live.cuda["predicted_operations"][one["name"]], one["result"]) for one in live.cuda["operations"] if one["memory"] == "device"} == {
        ("yes", "pass"), ("unknown", "pass"), ("no", "fail")}


@pytest.mark.extended
@pytest.mark.parametrize("env, predicted, verdict", [({}, "unknown", "yes"), ({"MPIR_CVAR_NOLOCAL": "1"}, "unknown", "yes"), ({"MPIR_CVAR_ENABLE_GPU": "0"}, "no", "no")])
def test_mpich_built_with_hip(doctor, env, predicted, verdict):
    """The build has the hook of hipFree mended, which the files cannot see."""
    files, live = (check(built("mpich-hip"), "--backend", "rocm", env=env).rocm for check in (doctor.files, doctor.live))
    assert (files["verdict"], live["verdict"]) == (predicted, verdict) and ("second hipFree" in files["reason"]) == (predicted == "unknown")
    assert verdict == "no" or "inconclusive" not in {one["result"] for one in live["operations"]}


@pytest.mark.parametrize("tls, route", [("all", "ipc"), ("sm,self,rocm_copy", "staged")])
def test_the_observer_sees_the_route_on_rocm(trixie, tmp, tls, route):
    env = UCX | {"UCX_TLS": tls, "UCX_ROCM_COPY_D2H_THRESH": 0, "UCX_ROCM_COPY_H2D_THRESH": 0}
    driver = fakes.disguised_emulator(tmp)["LD_LIBRARY_PATH"]
    emulated = trixie.report("--mpi", "/usr/bin/mpirun.openmpi", "--backend", "rocm", env=env)
    observed = trixie.live("/usr/bin/mpirun.openmpi", "--backend", "rocm", "--device", "real", env=env | VISIBLE | {"LD_LIBRARY_PATH": f"{driver}:{driver}/amdhip64-5"})
    assert not observed.launches[0]["ranks"][0]["device"]["emulated"]
    for report in emulated, observed:
        assert report.rocm["within_node"]["large_sends"]["route"] == route and ("staged-through-host" in report.ids()) == (route == "staged")


def test_a_preloaded_runtime_is_observed_too(trixie):
    env = VISIBLE | {"LD_LIBRARY_PATH": f"{EMULATOR}:{EMULATOR}/amdhip64-5", "LD_PRELOAD": "libhsa-runtime64.so.1"}
    assert trixie.live("/usr/bin/mpirun.mpich", "--backend", "rocm", "--device", "real", env=env).results("send_recv", backend="rocm") == {"pass"}


def test_a_deliberate_cpu_copy_is_not_unaware(trixie):
    """With the emulator installed as the runtime, UCX keeps its limit and copies small messages itself."""
    env = {"LD_LIBRARY_PATH": f"{EMULATOR}:{EMULATOR}/amdhip64-5"}
    report = trixie.live("/usr/bin/mpirun.mpich", "--backend", "rocm", "--device", "real", env=env)
    small = next(one for one in report.rocm["operations"] if (one["name"], one["memory"], one["bytes"]) == ("send_recv", "device", 8))
    assert small["result"] == "pass" and "chose to copy it with the CPU" in small["detail"]
    assert (report.rocm["verdict"], report.rocm["evidence"]) == ("partial", "emulated")


@pytest.mark.parametrize("major", [5, 6, 7])
def test_each_major_version_of_hip(doctor, major):
    report = doctor.live(mpi("debian-mpich"), "--backend", "rocm", "--device", "real", env={"LD_LIBRARY_PATH": EMULATOR / f"amdhip64-{major}"})
    assert report.launches[0]["ranks"][0]["device"]["driver_file"].endswith(f"libamdhip64.so.{major}")
    assert report.rocm["verdict"] == "no" and report.results("send_recv", memory="managed", backend="rocm") == {"pass"}


def test_amds_own_runtime_without_a_gpu(trixie):
    report = trixie.live("/usr/bin/mpirun.mpich", "--backend", "rocm", "--device", "real", env={"HIP_VISIBLE_DEVICES": "3"})
    assert (report.rocm["verdict"], report.launches[0]["ranks"][0]["device"]["status"]) == ("unknown", "no_device")
    assert "HIP_VISIBLE_DEVICES=3" in str(report.finding("gpu-not-usable")["evidence"])


def test_only_backends_with_a_sign_are_launched(trixie):
    assert [run["backend"] for run in trixie.live("/usr/bin/mpirun.mpich").launches] == ["cuda", "rocm"]
    trixie.wrapper = []
    assert [run["backend"] for run in trixie.live(mpi("debian-mpich")).launches] == ["cuda"]


def test_the_lowered_limits_are_listed(doctor):
    additions = doctor.live(mpi("debian-mpich"), "--backend", "rocm").launches[0]["additions"]
    assert "UCX_ROCM_COPY_D2H_THRESH=0" in [one["what"] for one in additions]


@pytest.mark.parametrize("install, env, verdict", [
    ("openmpi-5.0.3", ON, "yes"), ("openmpi-4.1-ucx", ON | UCX, "yes"), ("mvapich-4.1-cuda", {}, "yes"), ("openmpi-5.0.3", {}, "no"),
    ("openmpi-4.1", ON, "yes"), ("openmpi-4.1", {}, "no")])  # it takes the driver's functions with dlsym
def test_cuda_memory_that_the_cpu_can_read(doctor, install, env, verdict):
    report = doctor.live(mpi(install), env=env | VISIBLE)
    assert report.cuda["verdict"] == verdict and ("device-memory-host-readable" in report.ids()) == (verdict != "yes")


def amd_node(root, devices=("dev/kfd", "dev/dri/renderD128")):
    fakes.gpu_node(root, files={"sys/bus/pci/devices/0000:3b:00.0/vendor": "0x1002\n", **dict.fromkeys(devices, "")})
    fakes.openmpi(root / "opt/mpi", "6.0.0", gpu=("cuda", "rocm"), components=[
        "pml_ob1", "btl_self", "btl_sm", "btl_tcp", "accelerator_cuda", "accelerator_rocm", "coll_accelerator"])
    return ["--sysroot", root, "--mpi", "/opt/mpi"]


@pytest.mark.parametrize("env, usable", [
    ({}, "yes"), ({"ROCR_VISIBLE_DEVICES": "2,3", "HIP_VISIBLE_DEVICES": "1"}, "yes"), ({"CUDA_VISIBLE_DEVICES": "-1"}, "no"),
    ({"ROCR_VISIBLE_DEVICES": "2", "HIP_VISIBLE_DEVICES": "2"}, "no"), ({"ROCR_VISIBLE_DEVICES": ""}, "no")])
def test_variables_that_hide_an_amd_gpu(doctor, tmp, env, usable):
    assert doctor.report(*amd_node(tmp / "root"), env=env).rocm["usable_here"] == usable


@pytest.mark.parametrize("devices", [["dev/kfd"], ["dev/dri/renderD128"]])
def test_device_files_that_cannot_be_opened(doctor, tmp, devices):
    assert doctor.report(*amd_node(tmp / "root", devices)).finding("gpu-not-usable")["evidence"][0]["file"] == "/dev/kfd"


def test_a_stack_for_both_vendors(doctor, tmp):
    env = mca(accelerator="^cuda")
    on_amd = doctor.report(*amd_node(tmp / "root"), env=env)
    assert [(one["asked"], one["verdict"]) for one in (on_amd.cuda, on_amd.rocm)] == [(False, "no"), (True, "yes")]
    on_neither = doctor.files(tmp / "root/opt/mpi", env=env)
    assert [(one["asked"], one["verdict"]) for one in (on_neither.cuda, on_neither.rocm)] == [(True, "no"), (True, "yes")]


def test_the_other_vendors_driver_is_not_taken_for_granted(doctor, tmp):
    prefix = fakes.mpich(tmp / "mpi", gpu="rocm", needs=[fakes.absent(tmp, "libcuda.so.1")])
    report = doctor.files(prefix, "--backend", "rocm")
    assert report.rocm["verdict"] == "unknown" and "libcuda.so.1" in report.finding("library-not-loadable")["summary"]


def test_level_zero(doctor, tmp):
    arguments = mpi("debian-mpich"), "--backend", "level-zero"
    without = doctor.live(*arguments)
    assert without.launches == [] and without["backends"]["level_zero"]["evidence"] in ("files", "query")

    subprocess.run(["cc", "-shared", "-fPIC", "-idirafter", debian_roots.path("gpu-headers") / "usr/include", "-o", tmp / "libze_loader.so.1",
                    FIXTURES / "host_level_zero.c"], check=True)
    report = doctor.live(*arguments, "--device", "real", env={"LD_LIBRARY_PATH": tmp})
    assert (report["backends"]["level_zero"]["verdict"], report["backends"]["level_zero"]["device"]) == ("no", "Test GPU")
    assert report.results("send_recv", backend="level_zero") == {"host_access_only"}
    assert report.results("send_recv", memory="managed", backend="level_zero") == {"pass"}
    absent = doctor.live(*arguments, "--device", "real", env={"LD_LIBRARY_PATH": tmp, "NO_DEVICE": 1})
    assert absent["backends"]["level_zero"]["verdict"] == "unknown" and "gpu-not-usable" in absent.ids()


def devices_of(report):
    return [rank["device"]["name"] for rank in report.launches[0]["ranks"]]


@pytest.mark.parametrize("gpus, name", [("id", "Test GPU"), ("di", "Test GPU"), ("i", "Integrated GPU")])
def test_level_zero_prefers_a_discrete_gpu(doctor, tmp, gpus, name):
    fakes.compile_c(tmp / "libze_loader.so.1", (FIXTURES / "host_level_zero.c").read_text(), "-shared", "-fPIC",
                    "-idirafter", debian_roots.path("gpu-headers") / "usr/include")
    report = doctor.live(mpi("debian-mpich"), "--backend", "level-zero", "--device", "real", env={"LD_LIBRARY_PATH": tmp, "GPUS": gpus})
    assert devices_of(report) == [name, name]


@pytest.mark.parametrize("flagged, on_bus, names", [(0, None, ["1", "2"]), (1, None, ["0", "2"]), (-1, 0, ["1", "2"]), ("device", None, ["0", "1"])])
def test_hip_prefers_a_discrete_gpu(doctor, tmp, flagged, on_bus, names):
    """Of three devices, HIP calls `flagged` integrated and sysfs shows `on_bus` to be."""
    fakes.library(tmp / "libamdhip64.so.7", defines=["hipRuntimeGetVersion", "hipSetDevice"], code=f"""
        int sprintf(char*, const char*, ...);
        int hipGetDeviceCount(int* count) {{ return *count = 3, 0; }}
        int hipDeviceGetAttribute(int* value, int attribute, int device) {{ return *value = attribute == 16 && device == {flagged}, 0; }}
        int hipDeviceGetName(char* name, int size, int device) {{ return sprintf(name, "%d", device), 0; }}
        int hipDeviceGetPCIBusId(char* id, int size, int device) {{ return sprintf(id, "0000:0%d:00.0", device), 0; }}""")
    if on_bus is not None:
        doctor.write(f"bus/pci/devices/0000:0{on_bus}:00.0/class", "0x030000\n")
        doctor.write(f"bus/pci/devices/0000:0{on_bus}:00.0/vendor", "0x1002\n")
        doctor.wrapper = ["unshare", "--mount", "--map-root-user", "sh", "-c", 'mount --bind bus /sys/bus && exec "$@"', "-"]
    assert devices_of(doctor.live(mpi("debian-mpich"), "--backend", "rocm", "--device", "real", env={"LD_LIBRARY_PATH": tmp})) == names
