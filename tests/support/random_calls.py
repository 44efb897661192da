"""Runs tests/fixtures/random_calls.c, which shares no code with the probe, on what a report passed."""

import re
import shlex
import subprocess

import fakes
from harness import EMULATOR, FIXTURES, mpi


def passed_operations(report):
    """Without those that need a kernel, whose values the program would find wrong, and those that it lacks."""
    results = {}
    for one in report.cuda["operations"]:
        if one["memory"] in ("device", "unaligned", "host_to_device", "device_to_host"):
            results.setdefault(one["name"], set()).add("unchecked" if "values were not checked" in one.get("detail", "") else one["result"])
    return [name for name, seen in results.items() if seen == {"pass"} and name not in ("put_to_host", "get_from_host")]


def make_random_calls(doctor, install, env, report, seed, calls):
    """Under the launch line that the report used, with every operation that it passed."""
    library = next((mpi(install) / "lib").glob("libmpi.so.*"))
    headers = mpi("mpich-3.4" if install.startswith("intel") else install) / "include"
    program = fakes.compile_c(doctor.directory / "random_calls", (FIXTURES / "random_calls.c").read_text(), "-O1", f"-I{headers}", library,
                              "-ldl", "-lm", f"-Wl,--allow-shlib-undefined,-rpath,{library.parent}")
    stand_ins = [EMULATOR / "libcuda.so.1", EMULATOR / "libnvidia-ml.so.1", EMULATOR / "cudart-12/libcudart.so.12"]
    env = env | report["facts"]["activation"]["env"]
    in_rank = [f"LD_PRELOAD={':'.join(map(str, stand_ins))}", f"LD_LIBRARY_PATH={EMULATOR}", "GPU_MPI_DOCTOR_EMULATOR_MEMORY=faulting"]
    command = [*doctor.wrapper, *report.launches[-1]["command"], "env", *in_rank, program, seed, calls, "device", *passed_operations(report)]
    done = subprocess.run(list(map(str, command)), env=doctor.environment(env | {"LD_LIBRARY_PATH": EMULATOR}), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
    # MVAPICH packs with a kernel for some numbers of ranks, and the emulator runs none.
    if install.startswith("mvapich") and re.search("cannot imitate the values.*wrong data", done.stderr, re.DOTALL):
        return
    assert f"all {calls} calls passed" in done.stdout, (shlex.join(map(str, command)), done.stdout[-400:], done.stderr[:1500])
