"""Every finding has a page, a case where it fires, and a case just beside that where it is quiet."""

import os
import re
import resource

import pytest

import fakes
from harness import EMULATOR, FIXTURES, ON, SOURCE, UCX, mca, mpi

CASES = {}


def finding(*ids):
    """Registers a function of (doctor, directory, bad) that returns a report."""
    def register(function):
        CASES.update(dict.fromkeys(ids, function))
        return function
    return register


def by_settings(name, install, bad, good=None, base=None):
    CASES[name] = lambda d, p, is_bad: d.files(install(p) if callable(install) else mpi(install),
                                               env=(base or {}) | (bad if is_bad else good or {}))


def by_fault(name, fault, quiet="none"):
    CASES[name] = lambda d, p, bad: d.live(mpi("openmpi-4.1"), env=ON | fakes.faulty(p, fault if bad else quiet))


def by_node(name, bad, good=None, modules=("uct_cuda",)):
    def case(d, p, is_bad):
        root = fakes.gpu_node(p / "root", **(bad if is_bad else good or {}))
        fakes.mpich(root / "opt/mpi", gpu="cuda", device="ch4:ucx", needs=[fakes.ucx(root / "opt/mpi", modules=modules)])
        return d.report("--sysroot", root, "--mpi", "/opt/mpi")
    CASES[name] = case


def by_calls(name, bad, good):
    def case(d, p, is_bad):
        prefix = fakes.openmpi(p / "mpi")
        calls = bad if is_bad else good
        needs = [prefix / "lib/libmpi.so.40", fakes.library(prefix / "lib/libcudart.so.12", defines=calls)]
        return d.report(fakes.program(p / "app", needs=needs, rpath=prefix / "lib", calls=calls), "--depth", "files")
    CASES[name] = case


def cuda_mpich(version):
    return lambda p: fakes.mpich(p / "mpi", version, gpu="cuda")


def over_ucx(p, **ucx):
    return fakes.mpich(p / "mpi", gpu="cuda", device="ch4:ucx", needs=[fakes.ucx(p / "mpi", **ucx)])


by_settings("ompi-cuda-disabled-by-default", "openmpi-4.1", {}, ON)
by_settings("staged-through-host", "openmpi-4.1", mca(btl="self,tcp"), mca(btl="self,smcuda,tcp"), ON)
by_settings("ompi-accelerator-excluded", "openmpi-5.0", mca(accelerator="^cuda"), mca(accelerator="^rocm"), ON)
by_settings("ompi-gpu-collectives-excluded", "openmpi-5.0", mca(coll="^cuda"), mca(coll="^han"), ON)
by_settings("ompi-core-not-gpu-aware", "openmpi-5.0", UCX, UCX | ON)
by_settings("ompi-cuda-forced-without-support", "debian-openmpi", ON)
by_settings("mpich-gpu-disabled", cuda_mpich("MPICH Version: 4.3.0"), {"MPIR_PARAM_ENABLE_GPU": "0"})
by_settings("mvapich-cuda-not-enabled", cuda_mpich("MVAPICH2 Version : 2.3.7"), {}, {"MV2_USE_CUDA": "1"})
by_settings("parastation-cuda-not-enabled", cuda_mpich("=== ParaStation MPI 5.9.2 ==="), {}, {"PSP_CUDA": "1"})
by_settings("intel-allreduce-wrong-data", "intel-2021.16", {}, {"I_MPI_OFFLOAD_COLL_PIPELINE": "0"}, {"I_MPI_OFFLOAD": "1"})
by_settings("intel-allreduce-needs-gpu-map", "intel-2021.17", {}, {"I_MPI_OFFLOAD_ALLREDUCE_KERNEL_MDFI_AWARE": "0"}, {"I_MPI_OFFLOAD": "1"})
by_settings("setting-effect-unknown", "openmpi-4.1", mca(btl_smcuda_max_procs=1), mca(btl_smcuda_max_procs=8), ON)
by_settings("gpus-hidden", "mvapich-4.1-cuda", {"CUDA_VISIBLE_DEVICES": ""}, {"CUDA_VISIBLE_DEVICES": "0"})
by_settings("intel-offload-not-enabled", "intel-2021.17", {}, {"I_MPI_OFFLOAD": "1"})
by_settings("cray-gpu-support-not-enabled", lambda p: fakes.cray(p)[0], {}, {"MPICH_GPU_SUPPORT_ENABLED": "1"})
by_settings("setting-invalid", "mvapich-4.1-cuda", {"MVP_ENABLE_GPU": "true"}, {"MVP_ENABLE_GPU": " +1"})
by_settings("setting-misspelled", "openmpi-4.1", mca(opal_cuda_suport=1), mca(opal_cuda_verbose=1) | {"UCX_TCP_TX_SEG_SIZE": "8k"})
by_settings("setting-ignored", "mpich-5.0", {"MPICH_GPU_SUPPORT_ENABLED": "1"})
by_settings("non-gpu-transport-selected", "openmpi-4.1", mca(btl="self,vader"), mca(btl="self,vader,tcp"), ON)
by_settings("no-usable-transport", "openmpi-4.1", mca(btl="smcuda,tcp"), mca(btl="self,smcuda"), ON)
by_settings("ucx-built-without-gpu", "openmpi-4.1", UCX, {}, ON)
by_settings("ucx-shadowed", "openmpi-4.1", UCX, {}, ON)
by_settings("ucx-tls-excludes-gpu", "openmpi-5.0", UCX, mca(pml="ob1"), ON | {"UCX_TLS": "rc,sm,cuda_ipc"})
by_settings("ucx-gpu-module-excluded", "openmpi-5.0", {"UCX_MODULES": "ib,cma"}, {"UCX_MODULES": "^ib"}, ON | UCX)
by_settings("ucx-devices-exclude-gpu", "openmpi-5.0", {"UCX_ACC_DEVICES": "0"}, {"UCX_ACC_DEVICES": "cuda"}, ON | UCX)
by_settings("ucx-would-fail-on-infiniband", "openmpi-5.0", {"UCX_TLS": "rc,sm"}, {"UCX_TLS": "rc,sm,cuda"}, ON)
by_settings("ucx-gdrcopy-module-missing", "openmpi-5.0", {"UCX_TLS": "sm,cuda_copy,gdr_copy"}, {"UCX_TLS": "sm,cuda"}, ON | UCX)
by_settings("gpu-runtime-missing", "openmpi-5.0-no-cudart", UCX, mca(pml="ob1"), ON)
by_settings("component-load-noise", "openmpi-5.0", mca(mca_base_component_show_load_errors="all"))
by_settings("component-load-error-hidden", "openmpi-5.0", {}, mca(mca_base_component_show_load_errors=1))
by_settings("libcuda-not-found", "openmpi-4.1", {}, {"LD_LIBRARY_PATH": EMULATOR})
by_settings("gpu-isolation-blocks-ipc", "openmpi-4.1", {}, {"SLURM_GRES_FLAGS": "allow-task-sharing"}, ON | {"SLURM_GPUS_PER_TASK": "1"})
by_settings("nonblocking-reduction-unsupported", "openmpi-4.1", ON)
by_settings("mpi-library-shadowed", "openmpi-4.1", {"LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu"}, {"LD_LIBRARY_PATH": "/usr"})

by_node("gpu-not-usable", {"driver": ""})
by_node("driver-older-than-toolkit", {"driver": "470.82"})
by_node("wsl-no-cuda-ipc", {"files": {"proc/sys/kernel/osrelease": "5.15.90.1-microsoft-standard-WSL2"}})
by_node("peer-memory-missing", {"card": "mlx5_core"}, {"card": "mlx5_core", "files": {"sys/module/nvidia_peermem/version": "1"}})
by_node("bar1-too-small", {"card": "mlx5_core", "bar": 256 << 20}, {"card": "mlx5_core"})
IOMMU = "sys/bus/pci/devices/0000:3b:00.0/iommu_group/type"
by_node("pcie-acs-blocks-rdma", {"card": "mlx5_core", "files": {IOMMU: "DMA-FQ"}}, {"card": "mlx5_core", "files": {IOMMU: "identity"}})
by_node("gdrcopy-driver-missing-or-mismatched", {}, {"files": {"dev/gdrdrv": ""}}, modules=("uct_cuda", "uct_cuda_gdrcopy"))

by_calls("async-pool-memory-no-ipc", ["cudaMallocAsync"], ["cudaMalloc"])
by_calls("missing-stream-sync", ["cudaLaunchKernel"], ["cudaLaunchKernel", "cudaStreamSynchronize"])
by_calls("one-sided-or-io-unsupported", ["MPI_Accumulate"], ["MPI_Send"])

by_fault("device-transfer-failed", "MPI_Recv:corrupt")
by_fault("prediction-contradicted", "MPI_Recv:corrupt")
CASES["libfabric-without-gpu"] = lambda d, p, bad: d.files(mpi("openmpi-5.0"), env=ON | mca(pml="cm", opal_common_ofi_provider_include="verbs" if bad else "tcp"))
CASES["mpi-wrapper-not-resolved"] = lambda d, p, bad: d.report("--depth", "files", env={"PATH": f"{d.script('bin/mpicc' if bad else 'bin/cc', '').parent}:/usr/bin"})
CASES["container-mpi-not-tested"] = lambda d, p, bad: d.live(mpi("debian-mpich"), "--launcher", "mpiexec.hydra -n 2 " + str(d.script("apptainer" if bad else "wrap", 'exec "$@"')))
CASES["operation-unsupported"] = lambda d, p, bad: d.live(mpi("openmpi-4.1" if bad else "openmpi-5.0"), env=ON)  # MPI_Reduce_local
by_fault("host-transfer-failed", "MPI_Allreduce:error:host", "MPI_Allreduce:error")
by_fault("launch-failed", "MPI_Init:exit:host")
by_fault("finalize-failed", "MPI_Finalize:abort:host")
by_fault("emulator-limit", "MPI_Allreduce:kernel")


@finding("process-limit-too-low")
def _(d, p, bad):
    return d.live(mpi("openmpi-4.1"), "--timeout", 6, env=ON, preexec_fn=lambda: bad and resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))


@finding("intermittent-failure")
def _(d, p, bad):
    report = d.live(mpi("openmpi-4.1"), env=ON)
    report["facts"]["runs"] += d.live(mpi("openmpi-4.1"), env=ON | fakes.faulty(p, "MPI_Recv:corrupt" if bad else "none")).launches
    return d.report("show", d.save(report), "--judge-again")


@finding("mpi-built-without-gpu")
def _(d, p, bad):
    return d.files(mpi("mvapich-4.1" if bad else "mvapich-4.1-cuda"))


@finding("gpu-library-hard-linked")
def _(d, p, bad):
    return d.files(mpi("mvapich-4.1-cuda" if bad else "openmpi-5.0"))


@finding("mpi-not-found")
def _(d, p, bad):
    return d.report("--depth", "files", env={"PATH": p if bad else "/usr/bin"}, status=3 if bad else 0)


@finding("mpi-not-recognised")
def _(d, p, bad):
    return d.files(fakes.mpich(p / "mpi", "FUJITSU MPI 4.0" if bad else "MPICH Version: 4.3.0"))


@finding("ompi5-cuda-libdir-missing")
def _(d, p, bad):
    return d.files(fakes.openmpi(p / "mpi", gpu=[], configure="'--with-cuda=/cuda'" if bad else "'--with-cuda=no'"))


@finding("stale-components-in-prefix")
def _(d, p, bad):
    return d.files(fakes.openmpi(p / "mpi", "4.1.5", gpu=[] if bad else ["cuda"], components=["pml_ob1", "coll_cuda"]))


@finding("mpich-gpu-build-no-device")
def _(d, p, bad):
    return d.files(cuda_mpich("MPICH Version: 4.1.2" if bad else "MPICH Version: 4.2.0")(p))


@finding("spectrum-gpu-flag-missing")
def _(d, p, bad):
    library = fakes.library(p / "smpi/lib/libmpi_ibm.so.3", strings=["Open MPI v10.4.0, package: IBM Spectrum MPI"])
    report = d.files(library, "--launcher", "jsrun -n 2" if bad else 'jsrun --smpiargs="-gpu" -n 2')
    assert (report["mpi"]["vendor"], report.cuda["verdict"]) == ("spectrum", "no" if bad else "yes")
    return report


@finding("spectrum-hooks-without-mpi")
def _(d, p, bad):
    preload = fakes.library(p / ("libpami_cudahook.so" if bad else "libother.so"))
    return d.report(fakes.program(p / "app"), env={"LD_PRELOAD": preload}, status=3)


@finding("ucx-gpu-module-not-loadable")
def _(d, p, bad):
    prefix = over_ucx(p)
    fakes.library(prefix / "lib/ucx/libuct_cuda.so.0", needs=[fakes.absent(p, "libgone.so.1" if bad else "libcuda.so.1")])
    return d.files(prefix)


@finding("ucx-version-known-bad")
def _(d, p, bad):
    return d.files(over_ucx(p, version="1.9.0" if bad else "1.10.0"))


@finding("ucx-memtype-cache-miss")
def _(d, p, bad):
    prefix = over_ucx(p, version="1.10.1")
    (prefix / "lib/libcudart.so.12").unlink()
    fakes.mpich(prefix, device="ch4:ucx", needs=[prefix / "lib/libucp.so.0"])
    app = fakes.program(p / "app", needs=[prefix / "lib/libmpi.so.12"], rpath=prefix / "lib", strings=["cudaErrorInsufficientDriver"])
    return d.report(app, "--depth", "files", env={} if bad else {"UCX_MEMTYPE_CACHE": "n"})


@finding("library-not-loadable")
def _(d, p, bad):
    return d.files(fakes.mpich(p / "mpi", needs=[fakes.absent(p, "libgone.so.1")] if bad else []))


@finding("symbol-unresolved")
def _(d, p, bad):
    helper = fakes.library(p / "mpi/lib/libhelper.so.1", defines=[] if bad else ["help"])
    return d.files(fakes.library(p / "mpi/lib/libmpi.so.12", needs=[helper], calls=["help"], rpath="$ORIGIN", strings=["MPICH Version: 4.3.0"]))


@finding("file-not-readable")
def _(d, p, bad):
    path = d.write("~/.openmpi/mca-params.conf", "")
    if bad:
        path.unlink()
        os.mkfifo(path)
    return d.files(mpi("openmpi-4.1"), env=ON)


@finding("two-mpis-in-process")
def _(d, p, bad):
    other = fakes.library(p / "libio.so", needs=["/usr/lib/x86_64-linux-gnu/" + ("libmpich.so.12" if bad else "libmpi.so.40")])
    return d.report(fakes.program(p / "app", needs=["/usr/lib/x86_64-linux-gnu/libmpi.so.40", other], rpath=p), "--depth", "files")


@finding("profiler-abi-mismatch")
def _(d, p, bad):
    darshan = fakes.library(p / "libdarshan.so", defines=["MPI_Init"], calls=["PMPI_Comm_size"])
    return d.files(mpi("debian-openmpi" if bad else "debian-mpich"), env={"LD_PRELOAD": darshan})


@finding("program-uses-other-mpi")
def _(d, p, bad):
    app = fakes.program(p / "app", needs=["/usr/lib/x86_64-linux-gnu/libmpich.so.12"])
    return d.files(mpi("debian-openmpi" if bad else "debian-mpich"), app)


@finding("bundled-mpi-used-instead")
def _(d, p, bad):
    library = fakes.mpich(p / (".julia/artifacts/1f" if bad else "mpi")) / "lib/libmpi.so.12"
    return d.report(fakes.program(p / "app", needs=[library], rpath=library.parent), "--depth", "files")


@finding("cray-gtl-not-linked", "cray-gtl-required")
def _(d, p, bad):
    library, gtl = fakes.cray(p)
    app = fakes.program(p / "app", needs=[library] if bad else [library, gtl], rpath=f"{library.parent}:{gtl.parent}")
    env = {"MPICH_GPU_SUPPORT_ENABLED": "1"}
    report = d.report(app, "--depth", "files", env=env)
    assert report.cuda["verdict"] == ("no" if bad else "yes")
    if bad:
        report["findings"] += d.files(library, env=env)["findings"]
    return report


@finding("cray-gtl-runtime-mismatch")
def _(d, p, bad):
    return d.files(fakes.cray(p, "libamdhip64.so.99", has_runtime=not bad)[0], env={"MPICH_GPU_SUPPORT_ENABLED": "1"})


@finding("stale-ipc-handle-link-order")
def _(d, p, bad):
    lib = fakes.mpich(p / "mpi", gpu="cuda") / "lib"
    needs = [lib / "libcudart.so.12", lib / "libmpi.so.12"]
    return d.report(fakes.program(p / "app", needs=needs if bad else needs[::-1], rpath=lib), "--depth", "files")


@finding("stub-library-loaded")
def _(d, p, bad):
    driver = fakes.library(p / ("stubs" if bad else "driver") / "libcuda.so.1")
    return d.files(mpi("openmpi-4.1"), env={"LD_LIBRARY_PATH": driver.parent})


@finding("gpu-exclusive-mode")
def _(d, p, bad):
    return d.live(mpi("debian-mpich"), "--device", "real", env=fakes.broken_driver(p, "EXCLUSIVE" if bad else "INIT=100"))


@finding("launcher-not-found")
def _(d, p, bad):
    return d.report("--mpi", fakes.mpich(p / "mpi"), "--depth", "live" if bad else "files", env={"PATH": p})


@finding("launcher-mismatch")
def _(d, p, bad):
    return d.files(mpi("debian-mpich"), "--launcher", "mpirun.openmpi -n 2" if bad else "mpirun.mpich -n 2")


@finding("world-too-small")
def _(d, p, bad):
    return d.live(mpi("debian-mpich"), "--launcher", f"mpiexec.hydra -n {1 if bad else 2}")


@finding("device-memory-host-readable")
def _(d, p, bad):
    report = d.live(mpi("debian-mpich"), env={"GPU_MPI_DOCTOR_EMULATOR_MEMORY": "visible" if bad else "decoy"})
    assert report.cuda["verdict"] == "no"
    return report


@finding("managed-memory-unsupported")
def _(d, p, bad):
    report = d.live(mpi("openmpi-4.1"), env=ON)
    for step in report.launches[0]["ranks"][0]["steps"]:
        if bad and step["memory"] == "managed":
            step["outcome"] = "wrong_data"
    return d.report("show", d.save(report), "--judge-again")


@finding("detection-false-positive")
def _(d, p, bad):
    return d.live(mpi("openmpi-4.1"), env={} if bad else ON)


@finding("detection-false-negative")
def _(d, p, bad):
    return d.live(mpi("mvapich-4.1-cuda"), env={"MVP_NOLOCAL": "1", "MVP_ENABLE_GPU": "0"} if bad else {})


def on_two_hosts(d, p, second_host, env=None):
    """Two ranks on each of two host names. `second_host` is what the second one's ranks run first."""
    rename = d.script("rename", f"""exec unshare --uts --map-root-user bash -c 'hostname n$((OMPI_COMM_WORLD_RANK / 2))
        OMPI_COMM_WORLD_LOCAL_RANK=$((OMPI_COMM_WORLD_RANK % 2))
        ((OMPI_COMM_WORLD_RANK < 2)) || {second_host}; exec "$@"' - "$@" """)
    line = f"{mpi('openmpi-4.1')}/bin/mpirun --allow-run-as-root --oversubscribe -n 4 {rename}"
    return d.live(mpi("openmpi-4.1"), "--launcher", line, env=ON | mca(btl="self,tcp") | (env or {}))


CASES["node-at-fault"] = lambda d, p, bad: on_two_hosts(d, p, f"export OMPI_MCA_opal_cuda_support={int(not bad)}")
CASES["nodes-differ"] = lambda d, p, bad: on_two_hosts(d, p, "export UCX_TLS=sm" if bad else "true")
CASES["setting-not-forwarded"] = lambda d, p, bad: on_two_hosts(d, p, "unset UCX_TLS" if bad else "true", {"UCX_TLS": "all"})
CASES["fewer-nodes-than-asked"] = lambda d, p, bad: d.live(mpi("debian-mpich"), "--launcher", "mpiexec.hydra -n 2", "--nodes", 1 + bad)


@finding("probe-not-visible")
def _(d, p, bad):
    launcher = d.script("launch", "exec mpiexec.hydra -n 2 " + ("/nowhere$1" if bad else "false"))
    return d.live(mpi("debian-mpich"), "--launcher", launcher)


@finding("pmi-plugin-mismatch")
def _(d, p, bad):
    srun = d.script("srun", '"$@" & "$@"; wait' if bad else 'exec mpiexec.hydra -n 2 "$@"')
    return d.live(mpi("debian-mpich"), "--launcher", srun)


def on_two_sockets(d, cpu):
    """Each socket has one CPU and a GPU. The first has the network card, and the second the GPU in use."""
    env = {"HWLOC_XMLFILE": FIXTURES / "two_sockets.xml", "HWLOC_THISSYSTEM": 1}
    assignments = " ".join(f"{name}={value}" for name, value in env.items())
    return d.live(mpi("debian-mpich"), "--launcher", f"mpiexec.hydra -n 2 taskset -c {cpu} env {assignments}")


CASES["rank-far-from-gpu"] = lambda d, p, bad: on_two_sockets(d, 0 if bad else 1)


def by_placement(name, bad, good):
    """Each is what to change in the second rank's placement, and in the first rank's device."""
    def case(d, p, is_bad):
        report = on_two_sockets(d, 1)
        placement, device = bad if is_bad else good
        report.launches[0]["placements"][1].update(placement)
        report.launches[0]["ranks"][0]["device"].update(device)
        if name == "gpu-far-from-card":
            report.launches[0]["placements"][0].update(placement)
        return d.report("show", d.save(report), "--judge-again")
    CASES[name] = case


OTHER_GPU = {"device_uuid": "other", "device_address": "0000:3b:00.0"}
by_placement("ranks-share-gpu", ({}, {}), (OTHER_GPU, {}))
by_placement("gpu-far-from-card", ({}, {}), (OTHER_GPU, {}))
by_placement("mig-no-ipc", (OTHER_GPU, {"name": "H100 MIG 1g.10gb"}), (OTHER_GPU, {}))
by_node("memlock-limited", *({"card": "mlx5_core", "files": {"proc/self/limits": f"Max locked memory  {limit}  {limit}  bytes\n"}}
                             for limit in (65536, "unlimited")))


def test_ranks_that_see_only_their_own_gpu(doctor):
    report = on_two_sockets(doctor, 1)
    assert "gpu-isolation-blocks-ipc" not in report.ids()
    assert [rank["numa_nodes"] for rank in report.launches[0]["placements"]] == ["1", "1"]
    report.launches[0]["placements"][1].update(OTHER_GPU)
    assert "gpu-isolation-blocks-ipc" in doctor.report("show", doctor.save(report), "--judge-again").ids()


@pytest.mark.parametrize("control, fires", [(0x1d, True), (0x01, False)])
def test_acs_on_a_switch(doctor, tmp, control, fires):
    root = fakes.gpu_node(tmp / "root", card="mlx5_core")
    switch = root / "sys/devices/pci0000:30/0000:30:01.0/0000:31:00.0"
    switch.mkdir(parents=True)
    (switch.parent / "config").write_bytes(bytes(4096))
    (switch / "config").write_bytes(bytes(256) + b"\x01\x00\x81\x10" + bytes(4) + b"\x0d\x00\x01\x00\x1f\x00" + bytes([control]) + bytes(99))
    gpu = root / "sys/bus/pci/devices/0000:3b:00.0"
    gpu.rename(switch / gpu.name)
    gpu.symlink_to((switch / gpu.name).as_posix().removeprefix(str(root)))
    fakes.mpich(root / "opt/mpi", gpu="cuda")
    assert ("pcie-acs-blocks-rdma" in doctor.report("--sysroot", root, "--mpi", "/opt/mpi").ids()) == fires


@finding("device-selected-after-mpi-init")
def _(d, p, bad):
    report = d.live(mpi("openmpi-4.1"), "--device", "real", env=ON | {"LD_LIBRARY_PATH": EMULATOR})
    late = next(run for run in report["facts"]["runs"] if run["purpose"] == "late_device")
    if bad:
        late["ranks"][0]["steps"][-1]["outcome"] = "host_access"
    return d.report("show", d.save(report), "--judge-again")


@finding("no-faster-than-staging", "gpu-support-slows-host-messages")
def _(d, p, bad):
    report = d.live(mpi("openmpi-4.1"), env=ON)
    def run(change, **times):
        return {"purpose": "bench", "change": {"env": change, "unset": [], "launcher_args": []}, "timings": [
            {"scope": "within_node", "buffers": buffers, "bytes": 8, "median_ns": ns, "lower_quartile_ns": ns, "upper_quartile_ns": ns}
            for buffers, ns in times.items()]}
    report["facts"]["question"]["bench"] = True
    report["facts"]["runs"] += [run({}, host=400 if bad else 210, staged=900, device=890 if bad else 500), run({"SWITCH": "0"}, host=200)]
    return d.report("show", d.save(report), "--judge-again")


@finding("gpudirect-not-used")
def gpudirect(d, p, bad):
    root = fakes.gpu_node(p / "root", card="mlx5_core", files={"sys/module/nvidia_peermem/version": "1\n"})
    fakes.mpich(root / "opt/mpi", gpu="cuda", device="ch4:ucx", needs=[fakes.ucx(root / "opt/mpi")])
    return d.report("--sysroot", root, "--mpi", "/opt/mpi", env={"UCX_IB_GPU_DIRECT_RDMA": "no" if bad else "yes"})


def all_ids():
    header = re.sub(r"//.*|GMD_VENDORS\(\w+\)", "", (SOURCE / "src/model/finding_ids.h").read_text())
    vendors = (SOURCE / "src/registry.h").read_text().split("#define")[1]
    lists = [re.search(r"GMD_ENUM\(\s*FindingId,([^)]*)\)", header)[1], *re.findall(r" X\(\w+,([^)]*)\)", vendors)]
    return [name.replace("_", "-") for name in re.findall(r"\w+", " ".join(lists))]


# These come only from `run`, and test_run_faults.py and test_run.py have their cases.
OF_RUN = {"buffer-overrun", "buffer-freed-in-flight", "host-code-touched-device-memory", "no-device-buffers", "no-cuda-context-in-mpi-thread",
          "not-gpu-related", "program-not-watched"}
OF_CHECK = [name for name in all_ids() if name not in OF_RUN]


@pytest.mark.parametrize("name", OF_CHECK)
def test_fires(doctor, tmp, name):
    assert CASES[name](doctor, tmp, True).finding(name)["fix"]["text"]


@pytest.mark.parametrize("name", OF_CHECK)
def test_is_quiet(doctor, tmp, name):
    assert name not in CASES[name](doctor, tmp, False).ids()


def test_every_finding_has_a_page(doctor):
    index = doctor.run("explain").stdout
    assert len(all_ids()) > 50
    for name in all_ids():
        page = doctor.run("explain", name).stdout.splitlines()
        assert f"  {name} " in index
        assert [line for line in page[1:] if line[:1].isalpha()] == ["Symptom", "Cause", "How to confirm", "Fix", "Source"], name
