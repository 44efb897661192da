"""`run` as a command: what the program keeps, what the report holds, and what cannot be watched."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
import xml.etree.ElementTree as xml

import pytest

import fakes
from harness import EMULATOR, FIXTURES, INSTALLED, TOOL, Doctor, mca, mpi
from programs import CUDART, PROGRAMS, QUICK_END, STACKS, Stack, compile_program, line_of, link_flags, places, read_report, watch

OPENMPI = STACKS["openmpi-4"]
ENV = OPENMPI.env
MPICH = STACKS["mpich"]


def build(directory, source, stack=OPENMPI, *flags):
    return compile_program(directory / source.removesuffix(".c"), "gcc", source, "-O1", "-pthread", *flags, *link_flags(stack), *CUDART)


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return build(tmp_path_factory.mktemp("p"), "faults.c")


@pytest.fixture(scope="module")
def mpich_faults(tmp_path_factory):
    return build(tmp_path_factory.mktemp("p"), "faults.c", MPICH)


def small_program(doctor, body, *flags, before="", stack=OPENMPI):
    code = f"""#define _GNU_SOURCE
        #include <mpi.h>
        #include <setjmp.h>
        #include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        #include "{PROGRAMS}/gpu.h"
        int rank, *device; {before}
        int main(int argc, char** argv) {{ cudaMalloc(&device, 4096); MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        {body}
        return MPI_Finalize(); }}"""
    return compile_program(doctor.directory / "small", "gcc", doctor.write("small.c", code), "-w", *flags, *link_flags(stack), *CUDART)


def launcher(stack):
    if stack is OPENMPI:
        return [mpi(stack.install) / "bin/mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated", "-n", "2"]
    return [mpi(stack.install) / "bin/mpiexec", "-n", "2"]


def assert_nothing_is_left(doctor):
    for _ in range(100):
        if not (left := [*doctor.tmp.glob("gmd-*"), *doctor.directory.glob(".gmd-*")]):
            return
        time.sleep(0.05)
    pytest.fail(f"left behind: {left}")


def test_the_inventory_folds_equal_ranks(doctor):
    report = watch(doctor, build(doctor.directory, "halo.c"), 1200, 0, env=ENV, options=("--ranks", 3))
    assert [(one["name"], one["site"]["line"], one["site"]["function"], one["ranks"], one["count"], one["memory"], one["min_bytes"],
             one["max_bytes"], one["result"]) for one in report["calls"]] == [
        (name, line_of("halo.c", mark), "main", [0, 1, 2], 1200, "device", 32768, 32768, "pass") for name, mark in (("MPI_Irecv", "in"), ("MPI_Isend", "out"))]
    assert "halo (3 ranks) ended normally" in report.done.stderr and "1,200 calls  32 KiB  device" in report.done.stderr
    assert "numbers mean" in report.done.stderr and not report["findings"]
    assert_nothing_is_left(doctor)


def test_a_saved_report_shows_the_same_in_every_format(doctor, faults):
    outputs = [word for kind in ("html", "md", "xml", "txt") for word in ("--output", f"r.{kind}")]
    report = watch(doctor, faults, "overrun", env=ENV, options=outputs)
    for again in ([], ["--judge-again"]):
        assert doctor.run("show", "watched.json", *again).stdout == (doctor.directory / "r.txt").read_text()
    assert doctor.report("show", "watched.json") == report
    assert all(f"faults.c:{line_of('faults.c', 'overrun')}" in (doctor.directory / f"r.{kind}").read_text() for kind in ("html", "md"))
    assert xml.parse(doctor.directory / "r.xml").find(".//testcase[@name='buffer-overrun']/failure") is not None
    assert doctor.run("show", "watched.json", "--fail-on", "buffer-overrun").returncode == 1
    report["facts"]["watch"]["ranks"][1]["host"] = "faraway7"
    assert "faraway7" not in json.dumps(doctor.report("show", doctor.save(report), "--redact"))


def test_the_program_keeps_its_streams_arguments_and_status(doctor):
    program = small_program(doctor, """char line[64] = "";
        if (rank == 0) { fgets(line, 64, stdin); printf("%s", line); for (int i = 1; i < argc; ++i) printf("<%s>", argv[i]); fflush(stdout); fputs("own words\\n", stderr); }
        MPI_Finalize(); return 7;""")
    report = watch(doctor, program, "--output", "[a,b]", "", ":", "a b", "--token=s3cr3t-value", env=ENV, input="typed\n", options=("--fail-on", "warning"))
    assert (report.done.returncode, report.done.stdout) == (7, "typed\n<--output><[a,b]><><:><a b><--token=s3cr3t-value>")
    assert report.done.stderr.startswith("own words") and "s3cr3t" not in json.dumps(report)


def test_fail_on_turns_only_a_success_into_1(doctor, faults):
    for gate, status in (([], 0), (["--fail-on", "buffer-overrun"], 0), (["--fail-on", "missing-stream-sync"], 1), (["--fail-on", "error"], 1)):
        assert watch(doctor, faults, "early-send", env=ENV, options=gate).done.returncode == status
    unchecked = watch(doctor, faults, "early-send", env=ENV, options=("--no-race-check",))
    assert not unchecked["findings"] and "No buffer was checked for races." in unchecked["job"]["limits"]


@pytest.mark.parametrize("stack, name, cause", [
    (Stack("openmpi-4.1", QUICK_END), "freed", "ompi-cuda-disabled-by-default"),
    (Stack("openmpi-4.1", QUICK_END), "early-send", "ompi-cuda-disabled-by-default"),  # this one only warns, and goes on
    (Stack("mpich-4.1", {}), "early-send", "mpi-built-without-gpu"),
    (STACKS["intel"], "column", "operation-unsupported"),  # this one aborts, with no signal
    (STACKS["intel"]._replace(env={}), "early-send", "intel-offload-not-enabled")])
def test_a_failure_gets_its_cause_from_the_installation(doctor, stack, name, cause):
    report = watch(doctor, build(doctor.directory, "faults.c", stack), name, "fixed", env=stack.env, options=("--mpi", mpi(stack.install)))
    assert report.ids("error") == {cause} and ("faults.c", line_of("faults.c", name)) in places(report, cause)
    assert "pass" not in {call["result"] for call in report["calls"]}


def test_a_call_that_returns_wrong_data_is_warned_of(doctor):
    """Intel MPI ignores the space between the blocks, and says nothing."""
    body = "MPI_Allgatherv(device + 500, 4, MPI_INT, device, (int[]){4, 4}, (int[]){0, 6}, MPI_INT, MPI_COMM_WORLD);"
    report = watch(doctor, small_program(doctor, body, stack=STACKS["intel"]), env=STACKS["intel"].env, options=("--mpi", mpi("intel-2021.17")))
    assert report.ids("warning") == {"operation-unsupported"} and report["calls"][0]["result"] == "inconclusive"


def test_a_wrapper_scripts_settings_count(doctor, faults):
    wrapper = doctor.script("wrapper", 'export OMPI_MCA_opal_cuda_support=1 CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_LOCAL_RANK\n"$@"\nexit $?')
    report = watch(doctor, wrapper, faults, "early-send")
    assert report.ids() == {"missing-stream-sync"} and report["job"]["headline"].startswith("faults (2 ranks)")
    assert watch(doctor, wrapper, faults, "host-touch", env=QUICK_END).ids() == {"host-code-touched-device-memory"}


def test_the_vendors_runtime_in_an_rpath_is_replaced(doctor):
    library = mpi("nvcc") / "lib"
    program = compile_program(doctor.directory / "faults", "gcc", "faults.c", "-pthread", *link_flags(OPENMPI), library / "libcudart.so.12",
                              f"-Wl,--disable-new-dtags,-rpath,{library}")
    assert watch(doctor, program, "early-send", env=ENV).ids() == {"missing-stream-sync"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stack", [OPENMPI, MPICH])
def test_an_interrupt_says_where_each_rank_was(doctor, faults, mpich_faults, stack, number):
    command = [TOOL, "run", "--output", "r.json", "--", faults if stack is OPENMPI else mpich_faults, "hang"]
    with subprocess.Popen(command, env=doctor.environment(stack.env), cwd=doctor.directory, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"waiting\n"
        time.sleep(0.3)
        job.send_signal(number)
        job.communicate(timeout=20)
    job = read_report(doctor.directory / "r.json")["job"]
    assert job["headline"].endswith(f"interrupted by {number.name}")
    assert any(line.startswith("rank 1: in MPI_Wait") and line.endswith(f"MPI_Irecv, at faults.c:{line_of('faults.c', 'hang')}") for line in job["whereabouts"])
    assert_nothing_is_left(doctor)


@pytest.mark.parametrize("stack", [OPENMPI, MPICH])
def test_inside_a_launcher_a_node_reports_once(doctor, faults, mpich_faults, stack):
    program = faults if stack is OPENMPI else mpich_faults
    doctor.wrapper = launcher(stack)
    done = doctor.run("run", "--output", "rank%r.json", "--output", "all.json", "--fail-on", "error", "--", program, "early-send", env=stack.env)
    assert done.returncode == 1 and done.stderr.count("GPU buffers passed to MPI") == 1
    assert [read_report(doctor.directory / f"{name}.json").ids() for name in ("rank0", "rank1", "all")] == [{"missing-stream-sync"}, set(), {"missing-stream-sync"}]
    crashed = watch(doctor, program, "host-touch", env=stack.env)
    assert crashed.done.returncode != 0 and crashed.ids() == {"host-code-touched-device-memory"} and len(crashed["job"]["whereabouts"]) == 2
    assert_nothing_is_left(doctor)


def test_a_rank_that_the_launcher_kills_outright_still_reports(doctor):
    program = small_program(doctor, "if (rank == 1) { MPI_Abort(MPI_COMM_WORLD, 5); pause(); } MPI_Barrier(MPI_COMM_WORLD);", stack=MPICH)
    doctor.wrapper = launcher(MPICH)
    done = doctor.run("run", "--output", "r.json", "--", program)
    assert done.returncode == 5 and "was ended by MPI_Abort" in done.stderr
    assert_nothing_is_left(doctor)
    assert "MPI_Abort" in read_report(doctor.directory / "r.json")["job"]["whereabouts"][-1]


@pytest.mark.parametrize("body, headline, found", [
    ("if (rank) MPI_Abort(MPI_COMM_WORLD, 0); MPI_Barrier(MPI_COMM_WORLD);", "ended by MPI_Abort", set()),
    ("cudaFree(device); MPI_Bcast(device, 4, MPI_INT, 0, MPI_COMM_WORLD);", "in MPI_Bcast", {"device-transfer-failed"}),
    ("int host[2]; MPI_Allgatherv(&rank, 1, MPI_INT, host, device, device, MPI_INT, MPI_COMM_WORLD);", "in MPI_Allgatherv", {"device-transfer-failed"}),
    ("MPI_Request r; MPI_Irecv(device, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &r); cudaFree(device);", "ended normally", {"buffer-freed-in-flight"})])
def test_other_ways_to_go_wrong(doctor, body, headline, found):
    report = watch(doctor, small_program(doctor, body), env=ENV)
    assert headline in report["job"]["headline"] and report.ids() == found


@pytest.mark.parametrize("name", ["openmpi-5", "intel"])
def test_what_a_launcher_sets_casts_no_doubt(doctor, name):
    stack = STACKS[name]
    doctor.wrapper = [*launcher(stack), *["--allow-run-as-root"] * (name != "intel")]
    assert {call["result"] for call in watch(doctor, build(doctor.directory, "halo.c", stack), 3, 0, env=stack.env)["calls"]} == {"pass"}


def test_the_programs_own_handler_recovers_as_before(doctor):
    program = small_program(doctor, """struct sigaction own = {.sa_handler = recover}, seen;
        sigaction(SIGSEGV, &own, 0); sigaction(SIGSEGV, 0, &seen);
        for (int i = 0; i < 1000; ++i) if (!sigsetjmp(back, 1)) *(volatile int*)8 = 1;
        if (rank == 0) printf("%d %d", caught, seen.sa_handler == recover);
        MPI_Bcast(device, 4, MPI_INT, 0, MPI_COMM_WORLD);""", before="sigjmp_buf back; volatile int caught; void recover(int n) { ++caught; siglongjmp(back, 1); }")
    report = watch(doctor, program, env=ENV)
    assert (report.done.returncode, report.done.stdout, report["findings"]) == (0, "1000 1", [])


def test_an_exception_from_an_error_handler_passes_through(doctor):
    code = doctor.write("throws.cpp", """#include <mpi.h>
        #include <cstdio>
        extern "C" int cudaMalloc(int**, size_t);
        void throws(MPI_Comm*, int*, ...) { throw 1; }
        int main() { int* device; cudaMalloc(&device, 16); MPI_Init(0, 0); MPI_Errhandler handler;
          MPI_Comm_create_errhandler(throws, &handler); MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
          try { MPI_Send(&handler, 1, MPI_BYTE, 99, 0, MPI_COMM_WORLD); } catch (int) { std::puts("caught"); }
          MPI_Bcast(device, 4, MPI_INT, 0, MPI_COMM_WORLD); return MPI_Finalize(); }""")
    report = watch(doctor, compile_program(doctor.directory / "throws", "g++", code, "-DOMPI_SKIP_MPICXX", *link_flags(OPENMPI), *CUDART), env=ENV)
    assert report.done.stdout == "caught\n" * 2 and [call["name"] for call in report["calls"]] == ["MPI_Bcast"]


def test_the_standard_abi_and_large_counts(doctor):
    code = doctor.write("large.c", """#include <mpi.h>
        int cudaMalloc(int**, unsigned long);
        int main() { int* device; MPI_Request request; cudaMalloc(&device, 16); MPI_Init(0, 0);
          MPI_Send(device, 99, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
          MPI_Send_init_c(device, 3000000000, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request); MPI_Request_free(&request); return MPI_Finalize(); }""")
    program = compile_program(doctor.directory / "large", "gcc", code, "-DMPI_ABI", *link_flags(MPICH, "libmpi_abi.so.*"), *CUDART)
    report = watch(doctor, program, env=MPICH.env)
    assert [(call["name"], call["max_bytes"]) for call in report["calls"]] == [("MPI_Send_init", 3_000_000_000)] and "buffer-overrun" in report.ids()


def test_the_mpis_own_handler_still_prints_its_trace(doctor, faults):
    assert "Failing at address" in watch(doctor, faults, "null-pointer", env=ENV).done.stderr


@pytest.mark.parametrize("how", ["preloaded", "linked in"])
def test_beside_another_profiler(doctor, how):
    code = doctor.write("profiler.c", """#include <mpi.h>
        #include <stdio.h>
        int MPI_Send(const void* b, int n, MPI_Datatype t, int to, int tag, MPI_Comm c) { puts("profiled"); return PMPI_Send(b, n, t, to, tag, c); }""")
    profiler = compile_program(doctor.directory / "profiler.so", "gcc", code, "-shared", "-fPIC", *link_flags(OPENMPI))
    program = build(doctor.directory, "faults.c", OPENMPI, *[code] * (how == "linked in"))
    report = watch(doctor, program, "early-send", env=ENV | ({"LD_PRELOAD": profiler} if how == "preloaded" else {}))
    assert report.done.stdout == "profiled\n" and places(report, "missing-stream-sync") == {("faults.c", line_of("faults.c", "early-send"))}
    assert [call["count"] for call in report["calls"]] == [1, 1]


def test_threads_at_once(doctor):
    program = small_program(doctor, "", before="""void* work(void* tag) { int* own; cudaMalloc(&own, 64); MPI_Request r;
        for (int i = 0; i < 200; ++i) { if (rank) MPI_Irecv(own, 16, MPI_INT, 0, (long)tag, MPI_COMM_WORLD, &r);
          else MPI_Isend(own, 16, MPI_INT, 1, (long)tag, MPI_COMM_WORLD, &r);
          MPI_Wait(&r, MPI_STATUS_IGNORE); } return 0; }
        #define MPI_Init(a, b) MPI_Init_thread(a, b, MPI_THREAD_MULTIPLE, &rank)
        #define MPI_Finalize() ({ pthread_t t[4]; for (long i = 0; i < 4; ++i) pthread_create(t + i, 0, work, (void*)i); for (int i = 0; i < 4; ++i) pthread_join(t[i], 0); MPI_Finalize(); })
        #include <pthread.h>
        """)
    report = watch(doctor, program, env=ENV | mca(mpi_yield_when_idle=1))
    assert sorted((call["name"], call["count"]) for call in report["calls"]) == [("MPI_Irecv", 800), ("MPI_Isend", 800)] and not report["findings"]


def test_a_place_without_debug_information_and_behind_a_tail_call(doctor):
    before = """
        __attribute__((noinline)) void share(int* buffer) {
        #line 777
          MPI_Bcast(buffer, 4, MPI_INT, 0, MPI_COMM_WORLD); }"""
    for flags, function, line in ((["-O2"], "share", 777), (["-O2", "-gdwarf-4"], "share", 777), (["-g0"], "share", 0), (["-g0", "-s"], "", 0)):
        call, = watch(doctor, small_program(doctor, "share(device);", *flags, before=before), env=ENV)["calls"]
        assert (call["site"]["function"], call["site"]["line"], "offset" in call["site"]) == (function, line, line == 0)


def test_a_weak_reference_to_a_function_that_the_mpi_lacks_stays_null(doctor):
    program = small_program(doctor, 'if (rank == 0) printf("%d", MPI_Send_c != 0);', "-fPIE", "-pie", before="int MPI_Send_c() __attribute__((weak));")
    assert watch(doctor, program, env=ENV).done.stdout == "0"


def test_what_cannot_be_watched_is_never_clean(doctor, faults):
    built_in = 'int MPI_Init() { return 0; } int main() { return MPI_Init() + !"MPI_Init MPI_Finalize"[getpid() % 2]; }'
    cases = {"its MPI is linked statically": [fakes.compile_c(doctor.directory / "inner", built_in, "-w")],
             "it is linked statically": [fakes.compile_c(doctor.directory / "static", built_in, "-w", "-static")],
             "No MPI call was seen": ["env", "-u", "LD_PRELOAD", faults, "early-send"]}
    if os.geteuid() == 0:
        setuid = fakes.compile_c(doctor.directory / "setuid", "int main() { return 0; }")
        os.chown(setuid, 65534, 65534)
        setuid.chmod(0o4755)
        cases["setuid"] = [setuid]
    for words, command in cases.items():
        report = watch(doctor, *command, env=ENV, options=("--mpi", mpi("openmpi-4.1"), "--fail-on", "error"))
        assert (report.done.returncode, report.ids()) == (3, {"program-not-watched"}) and words in report["findings"][0]["summary"]


def driver_with(doctor, code):
    """The environment with a driver that is the emulator's, but for these functions."""
    driver = shutil.copytree(EMULATOR, doctor.directory / "driver")
    real = driver / "libcuda.so.1"
    (driver / "libreal.so.1").write_bytes(real.read_bytes().replace(b"libcuda.so.1", b"libreal.so.1"))
    real.unlink()
    fakes.compile_c(real, code, "-shared", "-fPIC", f"-Wl,-soname,libcuda.so.1,--no-as-needed,-rpath,{driver}", driver / "libreal.so.1")
    return ENV | {"LD_LIBRARY_PATH": f"{driver}:{driver}/cudart-12"}


def test_ranks_on_one_of_two_gpus(doctor, faults):
    env = driver_with(doctor, "int cuDeviceGetCount(int* count) { *count = 2; return 0; }")
    report = watch(doctor, faults, "early-send", "fixed", env=env, options=("--device", "real"))
    assert report.ids() == {"ranks-share-gpu"} and report["findings"][0]["evidence"][0]["text"].endswith("2 ranks use 1 of 2 GPUs")


def test_a_gpu_that_never_comes_to_rest_does_not_hang_the_job(doctor, faults):
    env = driver_with(doctor, "int gettid(), getpid(), pause(); int cuCtxSynchronize() { return gettid() == getpid() ? 0 : pause(); }")
    report = watch(doctor, faults, "write-during-send", "fixed", env=env, options=("--device", "real"))
    assert (report.done.returncode, report["findings"]) == (0, []) and any("could not be made" in line for line in report["job"]["limits"])


@pytest.mark.parametrize("stack", ["openmpi-4", pytest.param("openmpi-5-ucx", marks=pytest.mark.extended)])
def test_random_correct_calls_raise_no_alarm(doctor, stack):
    """The program shares no code with the watcher, and checks its own data."""
    operations = """send_recv isend_irecv bcast alltoall allreduce persistent sendrecv rsend allgather gather scatter alltoallv alltoallw allgatherv gatherv
        scatterv neighbor_allgather neighbor_alltoallv neighbor_alltoallw ibcast ialltoallv igatherv reduce scan reduce_scatter_block pack sendrecv_replace
        strided subarray indexed ssend issend mrecv imrecv""".split()
    program = compile_program(doctor.directory / "random", "gcc", FIXTURES / "random_calls.c", "-O1", *link_flags(STACKS[stack]), "-ldl", "-lm")
    report = watch(doctor, program, 1810, 300, "device", *operations, env=STACKS[stack].env, options=("--ranks", 3))
    assert "all 300 calls passed" in report.done.stdout and report["findings"] == [] and len(report["calls"]) > 30, report.done.stderr


def test_random_counts_overrun_exactly_when_the_arithmetic_says(doctor):
    generator = random.Random(18)
    calls, expected = [], set()
    for line in range(1000, 1060):
        count, offset, gap = generator.randrange(1, 400), generator.randrange(500), generator.randrange(1, 200)
        name, reach = generator.choice([("Allgather", 2 * count), ("Allgatherv", 2 * count + gap), ("Bcast", 3 * count - 2)])
        call = {"Allgather": f"MPI_Allgather_init(host, {count}, MPI_INT, device + {offset}, {count}, MPI_INT",
                "Allgatherv": f"MPI_Allgatherv_init(host, {count}, MPI_INT, device + {offset}, (int[]){{{count}, {count}}}, (int[]){{0, {count + gap}}}, MPI_INT",
                "Bcast": f"MPI_Type_vector({count}, 1, 3, MPI_INT, &type); MPI_Type_commit(&type); MPI_Bcast_init(device + {offset}, 1, type, 0"}[name]
        calls.append(f"\n#line {line}\n{call}, MPI_COMM_WORLD, MPI_INFO_NULL, &request); MPI_Request_free(&request);")
        if offset + reach > 1024:
            expected.add(("small.c", line))
    program = small_program(doctor, "".join(calls), before="int host[400]; MPI_Request request; MPI_Datatype type;", stack=MPICH)
    assert places(watch(doctor, program, env=MPICH.env), "buffer-overrun") == expected and 5 < len(expected) < 55


@pytest.mark.parametrize("benchmark, arguments", [
    ("IMB-MPI1", ["PingPong", "Allreduce", "Alltoallv"]), ("IMB-MPI1-GPU", ["PingPong", "Sendrecv", "Bcast", "Gatherv", "Uniband", "-mem_alloc_type", "device"]),
    *(pytest.param(name, [], marks=pytest.mark.extended) for name in ("IMB-MPI1", "IMB-NBC", "IMB-P2P"))])
def test_intels_benchmarks_get_no_false_finding(doctor, benchmark, arguments):
    prefix = mpi("intel-2021.17")
    report = watch(doctor, prefix / "bin" / benchmark, "-msglog", "10:12", "-iter", "20", *arguments, env={"I_MPI_OFFLOAD": "1"}, options=("--mpi", prefix))
    assert report.done.returncode == 0 and "All processes entering MPI_Finalize" in report.done.stdout
    assert report.ids() == report.ids("info") and bool(report["calls"]) == ("GPU" in benchmark)


@pytest.mark.extended
def test_lammps_gives_the_same_numbers(doctor):
    doctor.write("in.melt", """units lj\nlattice fcc 0.8442\nregion box block 0 8 0 8 0 8\ncreate_box 1 box\ncreate_atoms 1 box\nmass 1 1.0
        velocity all create 3.0 1\npair_style lj/cut 2.5\npair_coeff 1 1 1.0 1.0\nfix 1 all nve\nthermo 50\nrun 200\n""")
    command = [mpi("lammps") / "bin/lmp", "-in", "in.melt"]
    bare = subprocess.run([mpi("lammps") / "bin/mpirun", "--allow-run-as-root", "-n", "2", *command], env=doctor.environment(), cwd=doctor.directory,
                          capture_output=True, text=True, check=True)
    report = watch(doctor, *command)
    table = [text[text.index("   Step"):text.index("Loop time")] for text in (bare.stdout, report.done.stdout)]
    assert table[0] == table[1] and report.done.returncode == 0 and report.ids() == report.ids("info") == {"no-device-buffers"}


def test_an_installation_with_a_blank_in_its_path(doctor, faults):
    moved = shutil.copytree(INSTALLED, doctor.directory / "with space", symlinks=True)
    assert watch(Doctor(doctor.directory, moved / "bin/gpu-mpi-doctor"), faults, "early-send", env=ENV).ids() == {"missing-stream-sync"}


@pytest.mark.parametrize("arguments, env, words", [
    ([], {}, "needs --"), (["./app"], {}, "needs --"), (["--", "./absent"], {}, "does not exist"), (["--", "."], {}, "is a directory"),
    (["--output", "r%r.json", "--", "true"], {}, "%r in --output"), (["--ranks", "4", "--", "true"], {"PMI_RANK": "1"}, "one job for each rank"),
    (["--output", "in.txt", "--", "cat", "in.txt"], {}, "would replace")])
def test_bad_usage(doctor, arguments, env, words):
    doctor.write("in.txt", "input")
    done = doctor.run("run", *arguments, env=env)
    assert done.returncode == 2 and words in done.stderr
