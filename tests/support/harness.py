"""Runs the tool as a user would, in a clean home, and checks every JSON report against the schema."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

import installs

SOURCE = Path(__file__).resolve().parents[2]
FIXTURES = SOURCE / "tests" / "fixtures"
BUILD = Path(os.environ.get("GMD_BUILD", SOURCE / "build" / "dev"))
INSTALLED = BUILD / "installed"
TOOL = INSTALLED / "bin" / "gpu-mpi-doctor"
EMULATOR = INSTALLED / "libexec" / "gpu-mpi-doctor" / "emulator"
SCHEMA = jsonschema.Draft202012Validator(json.loads((SOURCE / "share/schema/report.schema.json").read_text()))

LOOPBACK = {"OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo", "UCX_NET_DEVICES": "lo",
            "FI_TCP_IFACE": "lo"} if "GMD_LOOPBACK" in os.environ else {}
OTHER_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def mca(**parameters):
    return {f"OMPI_MCA_{name}": str(value) for name, value in parameters.items()}


ON = mca(opal_cuda_support=1)
UCX = mca(pml="ucx", osc="ucx", pml_ucx_tls="any", pml_ucx_devices="any")


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def mpi(name):
    """What to give to --mpi for a real installation."""
    if name in installs.DEBIAN:
        return Path(installs.DEBIAN[name])
    if not installs.is_installed(name):
        unavailable(f"{name} comes from conda-forge, and needs micromamba or conda")
    return installs.prefix_of(name)


class Report(dict):
    @property
    def cuda(self):
        return self["backends"]["cuda"]

    @property
    def rocm(self):
        return self["backends"]["rocm"]

    @property
    def launches(self):
        return [run for run in self["facts"].get("runs", []) if run["purpose"] == "transfer"]

    def ids(self, severity=None):
        return {one["id"] for one in self["findings"] if severity in (None, one["severity"])}

    def finding(self, name):
        return next(one for one in self["findings"] if one["id"] == name)

    def results(self, name, size=None, memory="device", backend="cuda"):
        return {one["result"] for one in self["backends"][backend]["operations"]
                if (one["name"], one["memory"]) == (name, memory) and size in (None, one["bytes"])}


class Doctor:
    def __init__(self, directory, tool=TOOL):
        self.tool = tool
        self.wrapper = []
        self.directory = directory
        self.home = directory / "home"
        self.tmp = directory / "tmp"
        self.home.mkdir(exist_ok=True)
        self.tmp.mkdir(exist_ok=True)

    def environment(self, env=None):
        base = {"PATH": "/usr/bin:/bin", "HOME": self.home, "TMPDIR": self.tmp, **LOOPBACK, **(env or {})}
        return {name: str(value) for name, value in base.items()}

    def run(self, *arguments, env=None, **options):
        return subprocess.run([*self.wrapper, self.tool, *map(str, arguments)], env=self.environment(env), cwd=self.directory,
                              capture_output=True, text=True, errors="replace", timeout=240, **options)

    def report(self, *arguments, env=None, status=0, **options):
        done = self.run(*arguments, "--format", "json", env=env, **options)
        assert done.returncode == status, done.stderr + done.stdout[:2000]
        report = Report(json.loads(done.stdout))
        SCHEMA.validate(report)
        return report

    def files(self, target, *arguments, **options):
        return self.report("--mpi", target, "--depth", "files", *arguments, **options)

    def live(self, target, *arguments, **options):
        return self.report("--mpi", target, "--no-fix", *arguments, **options)

    def write(self, name, text, executable=False):
        path = self.home / name[2:] if str(name).startswith("~/") else self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        if executable:
            path.chmod(0o755)
        return path

    def script(self, name, body):
        return self.write(name, f"#!/bin/bash\n{body}\n", executable=True)

    def save(self, report):
        return self.write("saved.json", json.dumps(report))
