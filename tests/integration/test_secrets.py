"""Each promise on secrets in docs/reports.md. Every secret here holds "Zq", and nothing else does."""

import json
import shlex

import pytest

from formats import every_format
from harness import FIXTURES, ON, mpi

PRINTED = """API_TOKEN=Zq1
export db_password='Zq two Zq'
using apiKey="Zq \\" Zq" now
declare -x LICENCE="Zq Zq"
site_code=Zq and Zq
with PGPASSWORD=Zq, MYSQL_PWD=Zq
Password : Zq
{"client_secret": "Zq Zq"}
MY_KEY: Zq
curl --api-key Zq --Token=Zq -passphrase 'Zq Zq'
setenv AWS_SECRET Zq
https://me:Zq@example.invalid ftp://me:Zq/Zq@Zq@example.invalid/a HTTPS://Zq@example.invalid
https://example.invalid/?access_token=Zq
Authorization: Basic Zq
authorization:Token Zq
-H "Proxy-Authorization: Digest user=Zq, response=Zq"
BEARER Zq
Cookie: a=Zq; b=Zq
ghp_Zq0123456789abcdef github_pat_Zq0123456789_abc glpat-Zq0123456789-abcdefg hf_Zq0123456789abcdefgh
sk-proj-Zq0123456789abcdefgh xoxb-123456789-Zq0123456789 AKIAZq0123456789ABCD eyJZq0123456789abcdef.Zq.Zq
  plm_rsh_agent: login-as me Zq
plm:ssh_lookup on agent passh -p Zq ssh path NULL
with password => "Zq" and secret := Zq
os.environ['HF_TOKEN'] = 'Zq'
AWS_SECRET_ACCESS_KEY Zq25
{"tokens": ["ab", "Zq"]} <password>Zq</password>
sshpass -pZq ssh; sshpass -p Zq ssh""".splitlines()


def assert_hidden(shown):
    assert [line for text in shown.values() for line in text.splitlines() if "Zq" in line] == []


def test_what_a_job_prints(doctor):
    env = {"lower_case": "Zq with Zq\nZq", "AWS_SECRET_ACCESS_KEY": "/Zq/not/a/file", "PIN": "Zq"}
    launcher = doctor.script("launch", f'cat {doctor.write("printed", chr(10).join(PRINTED))}; echo; env; echo "using $AWS_SECRET_ACCESS_KEY"; exit 1')
    shown = every_format(doctor, "--mpi", mpi("debian-mpich"), "--launcher", launcher, "-v", env=env)
    assert_hidden(shown)
    assert shown["json"].count("<hidden>") > len(PRINTED) and "example.invalid/a" in shown["json"]


@pytest.mark.parametrize("words", [
    "-x PIN=Zq -x lower='Zq Zq'", "-genv PIN Zq -env pin=Zq", "--export=ALL,PIN=Zq,db_pass=Zq", "env 'pin=Zq Zq'", "--token=Zq --PASSWORD Zq --key -Zq",
    "--mca site_password Zq", "--mca plm_rsh_agent 'sshpass -p Zq ssh' --prtemca plm_ssh_args '-o Zq'", "-launcher-exec 'login Zq'",
    "sshpass -p Zq", "sshpass -pZq", """sh -c 'run --token "Zq Zq"'"""])
def test_a_launch_line(doctor, words):
    line = f"{doctor.script('launch', 'exit 1')} -x UCX_TLS=sm,self {words} --bind-to none"
    shown = every_format(doctor, "--mpi", mpi("openmpi-4.1"), "--launcher", line, "-v")
    assert_hidden(shown)
    kept = json.loads(shown["json"])["facts"]["launcher"]["words"]
    assert (kept[2], kept[-2:], len(kept)) == ("UCX_TLS=sm,self", ["--bind-to", "none"], len(shlex.split(line)))


@pytest.mark.parametrize("agent", ["sshpass -p Zq ssh", "SSHPASS=Zq sshpass -e ssh", "login-as\tZq : rsh"])
@pytest.mark.parametrize("name", ["plm_rsh_agent", "orte_rsh_agent"])
def test_a_remote_shell(doctor, name, agent):
    arguments = "--mpi", mpi("openmpi-4.1"), "-v"
    assert_hidden(every_format(doctor, *arguments, env={f"OMPI_MCA_{name}": agent}))
    doctor.write("~/.openmpi/mca-params.conf", f"{name} = {agent}\n")
    assert_hidden(every_format(doctor, *arguments))
    assert_hidden(every_format(doctor, "survey", mpi("openmpi-4.1")))


def test_a_remote_shell_in_a_saved_report(doctor):
    saved = json.loads((FIXTURES / "reports/version-1.json").read_text())
    saved["facts"]["settings"].append({"name": "OMPI_MCA_plm_rsh_agent", "value": "login-as me Zq", "source": "environment"})
    assert_hidden(every_format(doctor, "show", doctor.save(saved), "-v"))
    assert_hidden(every_format(doctor, "diff", FIXTURES / "reports/version-1.json", doctor.save(saved)))


@pytest.mark.parametrize("name", ["KEYMAP", "BYPASS_CACHE", "API_KEY", "DB_PASSWORD"])
@pytest.mark.parametrize("value", ["default", "openmpi", "smcuda", "openmpi-4.1", "MPI_Iallreduce"])
def test_an_innocent_value_changes_nothing(doctor, tmp, name, value):
    doctor.write("~/.openmpi/mca-params.conf", "opal_cuda_support = 1\n")
    env = {"LD_PRELOAD": "", "UCX_MODULE_DIR": "/opt/openmpi/hf_training_runs_2024/secret:/usr/lib"}
    for install in ("openmpi-4.1", "mvapich-4.1-cuda"):
        plain = doctor.files(mpi(install), env=env)
        assert doctor.files(mpi(install), env=env | {name: value}) == plain and "<hidden>" not in str(plain)


def test_a_jobs_own_messages_stay(doctor):
    text = "Read -1, expected 8, errno = 14; invalid key: 7, rkey=0x10, status=12 with UCX_TLS=rc and FI_LOG=1, see https://example.invalid/@docs"
    report = doctor.live(mpi("debian-mpich"), "--launcher", doctor.script("launch", f"echo '{text}'; exit 1"), env=ON | {"KEYMAP": "expected"})
    assert report.launches[0]["output"] == text + "\n"


def test_a_remote_shells_arguments_are_hidden_wherever_a_launcher_prints_them(doctor):
    launcher = doctor.script("launch", "echo trying $PRTE_MCA_plm_ssh_agent; exit 1")
    assert_hidden(every_format(doctor, "--mpi", mpi("debian-mpich"), "--launcher", launcher, "-v",
                               env={"PRTE_MCA_plm_ssh_agent": "passh -p  Zq-of-mine ssh"}))


def test_an_error_about_the_launch_line_hides_its_secret(doctor):
    done = doctor.run("--mpi", mpi("debian-mpich"), "--launcher", "API_KEY=Zq mpirun -n 2")
    assert done.returncode == 2 and "API_KEY" in done.stderr and "Zq" not in done.stderr


@pytest.mark.parametrize("text", ["MPI_Comm_split(comm=0x44, color=0, key=0, new_comm=0x7f)", "unexpected token: newline", "HF_TOKEN is not set"])
def test_messages_that_only_look_like_secrets_stay(doctor, text):
    assert text in doctor.run("triage", "--format", "json", input=f"Read -1, expected 8, errno = 14 {text}").stdout
