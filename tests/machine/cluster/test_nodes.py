import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import tomli

from tests.machine.cluster.conftest import TURING, until
from tests.support.registry import PYTHON
from tfenv.base.processes import follow_program
from tfenv.base.progress import SILENT
from tfenv.machine.cluster import jobs as visiting
from tfenv.machine.cluster.model import NodeKind

pytestmark = pytest.mark.xdist_group("cluster")


def queue():
    return subprocess.check_output(["squeue", "-h", "-o", "%j %T"], text=True).splitlines()


@contextmanager
def occupied(node, partition):
    with subprocess.Popen(
        ["srun", "-p", partition, "-w", node, "-J", "other", "--exclusive", "sleep", "100"]
    ) as job:
        until(lambda: "other RUNNING" in queue(), "the other job")
        try:
            yield
        finally:
            subprocess.run(["scancel", "--name=other"], check=True)
            job.wait()


def test_each_kind_of_node_is_asked_once_and_a_dead_one_stops_nothing(tfenv, slurm):
    outcome = tfenv("plan", "--on", "slurm:mixed", "--on", "slurm:unmanaged", "--json")
    nodes = {tuple(each["nodes"]): each for each in outcome.json["nodes"]}
    assert {
        names: each["machine"] and each["machine"]["driver"] for names, each in nodes.items()
    } == {
        ("dead",): None,
        ("p1",): "470.82.01",
        ("t1", "t2"): "560.35.03",
        ("u1",): "560.35.03",
    }
    assert "slurm:mixed (dead) is out of reach: Slurm says that it is down" in outcome.said
    assert [job[0] + job[2:] for job in slurm()] == ["p 0", "t 0", "u"]
    # The P100's old driver holds the whole cluster to CUDA 11.
    assert outcome.json["cuda"].startswith("11.")
    until(lambda: not queue(), "an empty queue")


def test_options_reach_srun_and_bad_targets_are_named(tfenv, slurm):
    refused = tfenv("inspect", "--on", "slurm:cpu", "--srun", "--constraint=absent", "--json")
    assert refused.status == 3 and "Invalid feature specification" in refused.said
    assert "Did you mean mixed?" in tfenv("inspect", "--on", "slurm:mixd").said
    assert [
        tfenv("inspect", "--on", text).status
        for text in ("mixed", "ssh:-oProxyCommand=x", "ssh:a b")
    ] == [2] * 3
    assert "no effect without --on" in tfenv("plan", "--srun=--account=lab").said


def test_a_login_node_stops_and_offers_the_partitions(lock, slurm, project):
    said = lock(status=2).said
    assert "tfenv lock --on slurm:mixed --python" in said and not (project / "envs").exists()
    lock("--cpu")


def test_create_builds_once_and_gives_a_verdict_for_each_kind(create, tfenv, slurm, project):
    result = create("--on", "slurm:unmanaged", "--on", "slurm:cpu", verify=True, status=1)
    machines = tomli.loads((project / "envs/default/tfenv.toml").read_text())["machines"]
    assert [(each["on"], len(each["gpus"])) for each in machines] == [
        ("slurm:unmanaged", 1),
        ("slurm:cpu", 0),
    ]
    # The registry's TensorFlow only says that it cannot be imported.
    assert [(each["nodes"], each["cause"]) for each in result["verify"]["nodes"]] == [
        (["u1"], "ImportError: only a name"),
        (["c1"], "ImportError: only a name"),
    ]
    asked = slurm()
    assert asked == ["c1", "c1", "u1", "u1"]
    assert tfenv("lock", "--check", "--python", PYTHON).status == 0 and slurm() == asked
    assert tfenv("list", "--json").json["environments"][0]["verdict"] == "failed"
    hint = "On the nodes tfenv verify default --on slurm:unmanaged --on slurm:cpu"
    assert hint in tfenv("create", "--no-verify").said


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_queued_job_says_so_and_ends_with_tfenv(slurm, project, ending):
    command = [sys.executable, "-m", "tfenv", "inspect", "--on", "slurm:cpu"]
    with occupied("c1", "cpu"), subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert any("is waiting in the queue" in line for line in run.stderr)
        run.send_signal(ending)
        assert run.wait() == (130 if ending == signal.SIGINT else -ending)
        until(lambda: queue() == ["other RUNNING"], "the job to be cancelled")


def test_a_node_that_fails_while_its_job_waits_is_given_up(tfenv, slurm, monkeypatch):
    monkeypatch.setattr(visiting, "SECONDS_BETWEEN_LOOKS", 0.2)
    change = "scontrol update PartitionName=cpu State="
    when_queued = f"until squeue -h -o %T | grep -q PENDING; do sleep 0.1; done; {change}DOWN"
    with occupied("c1", "cpu"), subprocess.Popen(when_queued, shell=True):
        try:
            outcome = tfenv("inspect", "--on", "slurm:cpu", "--on", "slurm:unmanaged", "--json")
        finally:
            subprocess.run(f"{change}UP", shell=True, check=True)
    assert [each["error"] for each in outcome.json["nodes"]] == ["the partition is down", None]


def test_ssh_keeps_the_user_s_configuration_and_host_key_checks(tfenv, ssh):
    outcome = tfenv(
        "inspect", "--on", "ssh:off", "--on", "ssh:box", "--on", "ssh:stranger", "--json"
    )
    off, box, stranger = outcome.json["nodes"]
    assert (
        outcome.json["gpus"][0]["name"]
        == box["machine"]["gpus"][0]["name"]
        == "Tesla P100-PCIE-16GB"
    )
    assert (
        "Connection refused" in off["error"] and "Host key verification failed" in stranger["error"]
    )


def test_verify_over_ssh_reports_the_host_that_it_could_not_reach(create, tfenv, ssh):
    create()
    outcome = tfenv("verify", "--on", "ssh:box", "--on", "ssh:off", "--json")
    box, off = outcome.json["nodes"]
    assert (outcome.status, box["cause"], off["verdict"]) == (1, "ImportError: only a name", None)
    assert "P100" in box["machine"]


def publish_tensorflow(registry, source):
    files = {
        "tensorflow/__init__.py": f"import os, signal, types\n__version__ = '2.22.0'\n{source}",
        "tensorflow/python/platform/build_info.py": "",
    }
    for name in ("tensorflow", "tensorflow-cpu"):
        registry.add_wheel(name, "2.22.0", ["numpy"], files)
    registry.add_wheel("numpy", "2.0.0", files={"numpy.py": ""})


def test_a_crash_on_a_node_names_its_signal_and_fails_only_its_own_check(
    create, tfenv, registry, slurm, ssh
):
    publish_tensorflow(
        registry,
        "test = types.SimpleNamespace(is_built_with_cuda=lambda: True)\n"
        "def load_op_library(name): os.kill(os.getpid(), signal.SIGILL)\n",
    )
    create("--on", "slurm:unmanaged")
    nodes = tfenv("verify", "--on", "slurm:unmanaged", "--on", "ssh:box", "--json").json["nodes"]
    assert len(nodes) == 2
    for node in nodes:
        assert node["cause"].startswith("Python was killed by SIGILL") and "AVX" in node["remedy"]
        assert {(check["status"], check["detail"]) for check in node["checks"][3:]} == {
            ("skipped", "the job ended at libraries")
        }


@pytest.mark.parametrize("ssh", [(f"Quadro K620|5.0|2048;{TURING[0]}", *TURING[1:])], indirect=True)
def test_an_ignored_card_is_hidden_on_its_node(create, registry, ssh):
    publish_tensorflow(registry, "raise ImportError(os.environ.get('CUDA_VISIBLE_DEVICES'))")
    result = create("--on", "ssh:box", "--ignore-gpu", "0", verify=True, status=1)
    assert result["verify"]["cause"] == "ImportError: 1"


def test_a_launcher_that_ignores_the_request_to_end_is_killed(monkeypatch):
    monkeypatch.setattr(visiting, "SECONDS_BETWEEN_LOOKS", 0.2)
    deaf = ["sh", "-c", "trap '' TERM; exec sleep 100"]
    statuses = []

    def work(kind):
        statuses.append(follow_program(deaf, lambda _: False, env=os.environ).status)

    (result,) = visiting.visit([NodeKind("ssh:deaf", ("deaf",))], work, SILENT, ssh_seconds=1)
    assert (str(result), statuses) == ("no answer within 1 seconds", [-signal.SIGKILL])


def test_a_rebuild_that_fails_on_the_nodes_leaves_the_previous_one_in_use(create, registry, slurm):
    publish_tensorflow(
        registry,
        "import importlib.util\n"
        "assert not importlib.util.find_spec('breaker_stub')\n"
        "raise ImportError('libcuda.so.1: cannot open shared object file')\n",
    )
    registry.add_wheel("breaker", "1.0")
    assert create("--on", "slurm:cpu", verify=True)["verify"]["verdict"] == "untested"
    again = create("--on", "slurm:cpu", "--with", "breaker", verify=True, status=1)
    assert (again["verify"]["verdict"], again["switched"]) == ("failed", False)
