"""The ways to install the tool, each used by someone who is not root."""

import os
import re
import subprocess

import pytest

import debian_roots
import make_shell_files
import package_builds
from harness import BUILD, OTHER_USER, SOURCE, TOOL, Doctor, mpi, unavailable


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def assert_it_works(tool, tmp):
    """As another user, who cannot write to the home directory."""
    doctor = Doctor(tmp, tool)
    doctor.home.chmod(0o555)
    doctor.tmp.chmod(0o1777)
    report = doctor.live(mpi("debian-mpich"), **OTHER_USER)
    assert (report.cuda["verdict"], report.cuda["evidence"]) == ("no", "emulated")


def packed(generator, tmp):
    run("cpack", "-G", generator, "-B", tmp / "package", cwd=BUILD)
    return next((tmp / "package").glob(f"*.{generator.lower()}"))


def test_the_deb(tmp):
    package = packed("DEB", tmp)
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libhwloc" in depends and not re.search("mpi|cuda|ucx|hip", depends)
    run("dpkg-deb", "--extract", package, tmp / "with space")
    assert_it_works(tmp / "with space/usr/bin/gpu-mpi-doctor", tmp)


def test_the_rpm(tmp):
    package = packed("RPM", tmp)
    assert "libhwloc" in run("rpm", "-qp", "--requires", package)
    assert not re.search("libmpi|cuda|hsa|hip|gmd", run("rpm", "-qp", "--requires", "--provides", package))
    run("rpm", "--install", "--nodeps", "--dbpath", tmp / "database", "--prefix", tmp / "with space", package)
    assert_it_works(tmp / "with space/bin/gpu-mpi-doctor", tmp)


def test_the_modulefile(tmp):
    run("cmake", "--install", BUILD, "--prefix", tmp / "prefix")
    (tmp / "site/doctor").mkdir(parents=True)
    (tmp / "site/doctor/1").symlink_to(next((tmp / "prefix/share/gpu-mpi-doctor/modulefiles/gpu-mpi-doctor").iterdir()))
    script = 'eval "$(/usr/share/lmod/lmod/libexec/lmod bash load doctor)"; command -v gpu-mpi-doctor; man -w gpu-mpi-doctor; echo "$LD_LIBRARY_PATH"'
    shown = run("bash", "-c", script, env=Doctor(tmp).environment({"MODULEPATH": tmp / "site"}))
    assert shown.splitlines() == [f"{tmp}/prefix/bin/gpu-mpi-doctor", f"{tmp}/prefix/share/man/man1/gpu-mpi-doctor.1", ""]


def test_every_recipe_has_the_projects_version():
    version = run(TOOL, "--version").split()[-1]
    for pattern in ("conda/recipe.yaml", "spack/*/package.py", "easybuild/*.eb"):
        assert re.search(rf"version\W+{re.escape(version)}\b", next((SOURCE / "packaging").glob(pattern)).read_text())


def test_the_man_page_and_completions_are_current():
    for name, text in make_shell_files.shell_files(TOOL).items():
        assert (SOURCE / "packaging/shell" / name).read_text() == text, "run packaging/make_shell_files.py"
    for command in make_shell_files.read_commands(TOOL):
        listed = set(re.findall(r"^ +(?:-\w,)?(--[\w-]+)", run(TOOL, command.name, "--help"), re.MULTILINE))
        assert {option.names[-1] for option in command.options} == listed
    assert "--launcher LINE" in run("man", "--warnings", "-l", SOURCE / "packaging/shell/gpu-mpi-doctor.1", env=os.environ | {"LC_ALL": "C"})


@pytest.mark.parametrize("typed, wanted", [("tria", "triage"), ("--dep", "--depth"), ("env --shell c", "csh"), ("show --judge", "--judge-again")])
def test_completions(tmp, typed, wanted):
    shell = SOURCE / "packaging/shell"
    words = ["gpu-mpi-doctor", *typed.split()]
    script = f'. {shell}/*.bash; COMP_WORDS=({" ".join(words)}); COMP_CWORD={len(words) - 1}; _gpu_mpi_doctor x {words[-1]} {words[-2]}; echo $COMPREPLY'
    assert run("bash", "-c", script).split() == [wanted]
    env = Doctor(tmp).environment({"PATH": f"{TOOL.parent}:/usr/bin"})
    assert run("fish", "--no-config", "-c", f"source {shell}/*.fish; complete -C 'gpu-mpi-doctor {typed}'", env=env, cwd=tmp).split()[0] == wanted

    (tmp / "_gpu-mpi-doctor").symlink_to(shell / "gpu-mpi-doctor.zsh")
    (tmp / ".zshrc").write_text(f"fpath=({tmp} $fpath); autoload compinit; compinit -u -D; PS1=ready; gpu-mpi-doctor() {{ echo got:$@ end; }}\n")
    session = 'zmodload zsh/zpty; zpty z zsh -di; zpty -r z seen "*ready*"; zpty -w z "$1"; zpty -r z seen "*got:*end*"; print -r $seen; zpty -d z'
    shown = run("zsh", "-fc", session, "-", f"gpu-mpi-doctor {typed}\t", env=env | {"ZDOTDIR": str(tmp), "TERM": "xterm"}, cwd=tmp, timeout=30)
    assert shown.split()[-2].endswith(wanted)


def fetching_project(tmp, *options):
    run("git", "init", "-q", tmp / "origin")
    run("git", "--git-dir", tmp / "origin/.git", "--work-tree", SOURCE, "add", "--all")
    run("git", "-C", tmp / "origin", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "all")
    Doctor(tmp).write("app/CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.20)
project(app C)
include(FetchContent)
FetchContent_Declare(doctor GIT_REPOSITORY file://{tmp}/origin GIT_TAG origin/HEAD)
FetchContent_MakeAvailable(doctor)
find_package(GPUAwareMPI REQUIRED OPTIONAL_COMPONENTS CUDA)
""")
    return run("cmake", "-S", tmp / "app", "-B", tmp / "with space", *options)


def test_fetchcontent_with_an_installed_tool(tmp):
    assert "CUDA no (files)" in fetching_project(tmp, f"-DCMAKE_PREFIX_PATH={BUILD}")


@pytest.mark.extended
def test_fetchcontent_builds_the_tool(tmp):
    assert "CUDA no (files)" in fetching_project(tmp)
    assert_it_works(tmp / "with space/_deps/doctor-build/tool/bin/gpu-mpi-doctor", tmp)


@pytest.mark.extended
@pytest.mark.parametrize("prefix", [package_builds.CLANG_PREFIX, package_builds.CONDA_PREFIX], ids=["clang", "conda"])
def test_builds_on_conda_forges_current_libraries(tmp, prefix):
    if not prefix.exists():
        unavailable("this needs micromamba, mamba or conda")
    assert not list(prefix.glob("lib/libmpi*"))
    for program in ("bin/gpu-mpi-doctor", "libexec/gpu-mpi-doctor/probe"):
        for path in re.findall(r"path: \[(.*)\]", run("readelf", "--dynamic", prefix / program)):
            assert all(entry.startswith("$ORIGIN") or os.path.isdir(entry) for entry in path.split(":")), (program, path)
    assert_it_works(prefix / "bin/gpu-mpi-doctor", tmp)


@pytest.mark.extended
@pytest.mark.parametrize("architecture, root, triplet", [("aarch64", "arm64", "aarch64"), ("ppc64le", "ppc64el", "powerpc64le")])
def test_the_probe_on_another_architecture(tmp, architecture, root, triplet):
    run("cmake", "-S", SOURCE, "-B", tmp, "-GNinja", "-DGMD_PROBES_ONLY=ON", "-DGMD_WARNINGS_AS_ERRORS=ON",
        f"-DCMAKE_TOOLCHAIN_FILE={SOURCE}/packaging/toolchains/{architecture}.cmake")
    run("cmake", "--build", tmp)
    parts = tmp / "libexec/gpu-mpi-doctor"
    loader = next(debian_roots.path(root).glob(f"lib/{triplet}-linux-gnu/ld*.so.*"))  # its usual name is an absolute link
    records = run("mpiexec.hydra", "-n", 2, f"qemu-{architecture}", "-L", debian_roots.path(root), loader, parts / "probe", "nonce=1", "backend=cuda",
                  "stall_seconds=30", "timeout_seconds=120", "steps=1000000000000001", f"library=/usr/lib/{triplet}-linux-gnu/libmpich.so.12",
                  "driver=emulated", f"stand_ins={parts}/emulator/libcuda.so.1", "may_allocate_early=1", env=os.environ | {"UCX_TLS": "posix,self"})
    assert re.search(r" world 1 2 ", records) and " end 0 ok " in records  # host buffers
    assert re.search(r" end 15 (host_access|wrong_data) ", records) and " finished " in records
