"""A real Slurm and a real sshd on loopback. Each node has a stand-in GPU of its own."""

import os
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support import standin
from tests.support.needs import require

SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin"
TURING = standin.RTX_2080_TI, "560.35.03", "12.6"
PASCAL = "Tesla P100-PCIE-16GB|6.0|16384", "470.82.01", "11.4"
# Partition, card, and what slurm.conf says of it. No slurmd runs for "dead".
NODES = {
    "t1": ("mixed", TURING, "Gres=gpu:rtx:1"),
    "t2": ("mixed", TURING, "Gres=gpu:rtx:1"),
    "p1": ("mixed", PASCAL, "Gres=gpu:p100:1"),
    "dead": ("mixed", None, "Gres=gpu:v100:1 State=DOWN"),
    "u1": ("unmanaged", TURING, ""),
    "c1": ("cpu", None, ""),
}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return result


def serve(stack, folder, name, *arguments, env=None):
    log = stack.enter_context((folder / f"{name}.out").open("a"))
    program = shutil.which(name, path=SYSTEM_PATH)
    process = subprocess.Popen([program, *map(str, arguments)], stdout=log, stderr=log, env=env)
    stack.callback(process.wait)
    stack.callback(process.terminate)


def exports(card):
    return "".join(f"export {name}={value}\n" for name, value in standin.variables(*card).items())


@pytest.fixture(scope="session")
def slurm_conf():
    require(shutil.which("slurmctld", path=SYSTEM_PATH) and os.geteuid() == 0, "Slurm, and root")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        control, *ports = free_ports(len(NODES) + 1)
        lines = f"""ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmctldPort={control} SlurmUser=root
            AuthInfo=socket={folder}/munge.sock CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmdSpoolDir={folder}/spool-%n StateSaveLocation={folder}/state SlurmctldPidFile={folder}/ctld.pid
            SlurmdPidFile={folder}/%n.pid ProctrackType=proctrack/linuxproc TaskProlog={folder}/prolog MpiDefault=none
            GresTypes=gpu SelectType=select/cons_tres SchedulerParameters=sched_interval=1,sched_min_interval=0""".split()
        for (node, (_, card, more)), port in zip(NODES.items(), ports, strict=True):
            lines.append(
                f"NodeName={node} NodeAddr=127.0.0.1 NodeHostname=localhost Port={port} {more}"
            )
            (folder / node).write_text(exports(card) if card else "")
        for partition in {each[0] for each in NODES.values()}:
            names = ",".join(node for node, each in NODES.items() if each[0] == partition)
            lines.append(f"PartitionName={partition} Nodes={names} MaxTime=30")
        (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
        (folder / "gres.conf").write_text(
            "NodeName=t1,t2 Name=gpu Type=rtx File=/dev/null\nNodeName=p1 Name=gpu Type=p100 File=/dev/null\n"
        )
        (folder / "prolog").write_text(
            f'#!/bin/sh\necho "$SLURMD_NODENAME $SLURM_STEP_GPUS" >> {folder}/jobs\n/bin/cat {folder}/$SLURMD_NODENAME\n'
        )
        (folder / "prolog").chmod(0o755)
        (folder / "munge.key").write_bytes(os.urandom(64))
        env = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf")}
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        serve(stack, folder, "munged", "-F", "-f", "-S", folder / "munge.sock", *files)
        until((folder / "munge.sock").exists, "munged")
        serve(stack, folder, "slurmctld", "-D", "-c", env=env)
        for node in NODES.keys() - {"dead"}:
            serve(stack, folder, "slurmd", "-D", "-N", node, env=env)
        states = ["sinfo", "-hN", "-o", "%T"]
        until(
            lambda: (
                subprocess.run(states, env=env, capture_output=True).stdout.split().count(b"idle")
                == len(NODES) - 1
            ),
            "the nodes",
        )
        yield folder / "slurm.conf"


@pytest.fixture
def slurm(slurm_conf, monkeypatch):
    """Gives the jobs that have run since the test began, as their node and GPU."""
    monkeypatch.setenv("SLURM_CONF", str(slurm_conf))
    jobs = slurm_conf.with_name("jobs")
    jobs.write_text("")
    return lambda: sorted(line.strip() for line in jobs.read_text().splitlines())


@pytest.fixture
def ssh(request, tmp_path, monkeypatch):
    """The user's configuration knows the hosts "box", "stranger" (an unknown key) and "off"."""
    require(shutil.which("sshd", path=SYSTEM_PATH) and os.path.isdir("/run/sshd"), "sshd")
    folder, (port, closed) = tmp_path / "ssh", free_ports(2)
    folder.mkdir()
    for key in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
        )
    variables = standin.variables(*getattr(request, "param", PASCAL))
    card = " ".join(f'"{name}={value}"' for name, value in variables.items())
    (folder / "sshd").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"StrictModes no\nPidFile none\nSetEnv {card}\n"
    )
    (folder / "known").write_text(f"box {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"Host off\nPort {closed}\nHost box\nHostKeyAlias box\nHost *\nHostName 127.0.0.1\nPort {port}\nBatchMode yes\n"
        f"IdentityFile {folder}/user\nUserKnownHostsFile {folder}/known\nStrictHostKeyChecking yes\n"
    )
    # ssh does not look for its configuration under $HOME.
    (folder / "ssh").write_text(
        f'#!/bin/sh\nexec {shutil.which("ssh")} -F {shlex.quote(str(folder))}/config "$@"\n'
    )
    (folder / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    with ExitStack() as stack:
        serve(stack, folder, "sshd", "-D", "-e", "-f", folder / "sshd")
        until(lambda: "listening" in (folder / "sshd.out").read_text(), "sshd")
        yield
