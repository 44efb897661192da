"""Tiny real ELF files, for installations that cannot be had and for faults that real ones lack."""

import shutil
import subprocess
from pathlib import Path

from harness import EMULATOR, FIXTURES, SOURCE


def compile_c(output, code, *flags):
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-w", "-x", "c", "-", "-x", "none", "-o", output, "-Wl,--no-as-needed,--allow-shlib-undefined",
                    *map(str, flags)], input=code, text=True, check=True)
    return Path(output)


def source(defines=(), calls=(), strings=(), code=""):
    lines = [f"int {name}(void) {{ return 0; }}" for name in defines]
    lines += [f"int {name}(void); __attribute__((used)) static int use{i}(void) {{ return {name}(); }}"
              for i, name in enumerate(calls)]
    lines += [f'__attribute__((used)) static const char text{i}[] = "{text}";' for i, text in enumerate(strings)]
    return "\n".join([*lines, code])


def search_flags(rpath, runpath):
    if rpath:
        return [f"-Wl,--disable-new-dtags,-rpath,{rpath}"]
    return [f"-Wl,--enable-new-dtags,-rpath,{runpath}"] if runpath else []


def library(path, needs=(), rpath=None, runpath=None, flags=(), **content):
    """A shared library with no libc, so that it also resolves inside a sysroot."""
    return compile_c(path, source(**content), "-shared", "-fPIC", "-nostdlib", f"-Wl,-soname,{Path(path).name}",
                     *search_flags(rpath, runpath), *needs, *flags)


def program(path, needs=(), rpath=None, runpath=None, **content):
    return compile_c(path, source(**content) + "\nint main(void) { return 0; }",
                     "-Wl,--unresolved-symbols=ignore-in-shared-libs", *search_flags(rpath, runpath), *needs)


def absent(directory, name, *defines):
    """A library to link against that no search path will find."""
    return library(directory / "elsewhere" / name, defines=defines)


def mpich(prefix, version="MPICH Version: 4.3.0", name="libmpi.so.12", gpu=None, device="ch4:ofi", strings=(), needs=()):
    runtime, query = {"cuda": ("libcudart.so.12", "cudaPointerGetAttributes"),
                      "rocm": ("libamdhip64.so.6", "hipPointerGetAttributes"),
                      "level_zero": ("libze_loader.so.1", "zeMemGetAllocProperties"), None: (None, None)}[gpu]
    runtimes = [library(prefix / "lib" / runtime, defines=[query, "cudaMallocAsync", "cudaLaunchKernel"])] if gpu else []
    library(prefix / "lib" / name, needs=[*runtimes, *needs], rpath="$ORIGIN", defines=["MPI_Init"],
            calls=[query] if gpu else [], strings=[version, device, *strings])
    return prefix


def ucx(prefix, version="1.18.0", modules=("uct_cuda",), strings=()):
    ucs = library(prefix / "lib/libucs.so.0", strings=["ucx.conf", *strings])
    for module in modules:
        library(prefix / f"lib/ucx/lib{module}.so.0")
    return library(prefix / "lib/libucp.so.0", needs=[ucs], rpath="$ORIGIN", strings=[version])


def openmpi(prefix, version="5.0.5", gpu=("cuda",), components=None, configure="", needs=()):
    flags = "".join(f"_Bool opal_built_with_{name}_support = {int(name in gpu)};" for name in ("cuda", "rocm", "ze"))
    opal = library(prefix / "lib/libopen-pal.so.80", code=flags, needs=needs, rpath="$ORIGIN")
    library(prefix / "lib/libmpi.so.40", needs=[opal], rpath="$ORIGIN", defines=["MPI_Init", "ompi_mpi_comm_world"],
            strings=[f"Open MPI v{version}"])
    library(prefix / "bin/ompi_info", strings=[f"'--prefix={prefix}' {configure}"])
    if components is None:
        components = ["pml_ob1", "btl_self", "btl_sm", "btl_tcp", *(f"accelerator_{name}" for name in gpu)]
        components += ["btl_smcuda"] * ("cuda" in gpu)
        components += ["coll_accelerator"] if version >= "6" else ["coll_cuda"] if "cuda" in gpu else []
    for component in components:
        library(prefix / f"lib/openmpi/mca_{component}.so")
    return prefix


def cray(root, runtime="libcudart.so.12", has_runtime=True):
    """Returns Cray MPICH's library and its GTL, laid out as under /opt/cray/pe/mpich."""
    prefix = mpich(root / "8.1.30/ofi/gnu/12.3", "MPI VERSION    : CRAY MPICH version 8.1.30.8 (ANL base 3.4a2)",
                   "libmpi_gnu_123.so.12")
    directory = root / "8.1.30/gtl/lib"
    needed = library(directory / runtime) if has_runtime else absent(root, runtime)
    name = "libmpi_gtl_cuda.so.0" if "cuda" in runtime else "libmpi_gtl_hsa.so.0"
    return prefix / "lib/libmpi_gnu_123.so.12", library(directory / name, needs=[needed], rpath="$ORIGIN")


def gpu_node(root, bar=1 << 35, driver="570.86", card=None, files=()):
    """The files of a node with one NVIDIA GPU, for --sysroot."""
    device = "sys/bus/pci/devices/0000:3b:00.0"
    content = {f"{device}/class": "0x030200\n", f"{device}/vendor": "0x10de\n",
               f"{device}/resource": f"0x{1 << 40:016x} 0x{(1 << 40) + bar - 1:016x} 0x0\n",
               "sys/module/nvidia/version": driver + "\n", **dict(files)}
    for name, text in content.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    library(root / "usr/lib64/libcuda.so.1", defines=["cuInit"])
    if card:
        (root / "sys/class/infiniband/card0/device").mkdir(parents=True)
        (root / "sys/class/infiniband/card0/device/driver").symlink_to(f"../../drivers/{card}")
    return root


def faulty(directory, fault):
    """The environment in which a real MPI misbehaves as tests/fixtures/faulty_mpi.c describes."""
    shim = compile_c(directory / "libfaulty.so", (FIXTURES / "faulty_mpi.c").read_text(), "-shared", "-fPIC")
    return {"LD_PRELOAD": shim, "FAULT": fault}


def broken_driver(directory, *defines):
    """The environment with the driver of tests/fixtures/broken_driver.c installed."""
    compile_c(directory / "driver/libcuda.so.1", (FIXTURES / "broken_driver.c").read_text(), "-shared", "-fPIC",
              "-Wl,-soname,libcuda.so.1", *(f"-D{define}" for define in defines))
    return {"LD_LIBRARY_PATH": directory / "driver"}


def disguised_emulator(directory, runtime=False):
    """The environment with a copy of the emulator that the probe takes for a real driver."""
    copy = shutil.copytree(EMULATOR, directory / "driver")
    core = copy / "libgmd_emulator.so"
    core.write_bytes(core.read_bytes().replace(b"gmd_emulator_on_gap", b"gmd_emulator_is_off"))
    env = {"LD_LIBRARY_PATH": copy, "GPU_MPI_DOCTOR_EMULATOR_MEMORY": "faulting"}
    if runtime:  # NVIDIA's own, which an MPI finds by its RPATH, cannot run on the emulator. A preload would hide MPICH's hooks.
        opens = "".join(f'dlopen("{path}", RTLD_LAZY);' for path in copy.glob("cudart-*/libcudart.so.*"))
        env["LD_PRELOAD"] = compile_c(directory / "libopen.so", f"#include <dlfcn.h>\n__attribute__((constructor)) void early(void) {{ {opens} }}", "-shared", "-fPIC")
    return env


def slow_driver(directory, **settings):
    """The same, with the copies of tests/fixtures/slow_driver.cpp."""
    shim = directory / "libslow.so"
    subprocess.run(["c++", "-std=c++20", "-shared", "-fPIC", f"-I{SOURCE}/probes", FIXTURES / "slow_driver.cpp", "-o", shim], check=True)
    return disguised_emulator(directory) | {"LD_PRELOAD": shim, "GPU_MPI_DOCTOR_EMULATOR_MEMORY": "decoy"} | settings
